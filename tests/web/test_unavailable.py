"""Tests that pages respond with 503 and the cause, and keep a form's input, when a server is down or busy."""

import socket
from threading import Semaphore

import lxml.html
import pytest

from pressgauge import jobs
from pressgauge.errors import BusyError, ServerError, UserError
from tests.web.client import FakeHost, WorkbenchClient
from tests.web.page_parser import parse_alert_text


@pytest.fixture
def unreachable_host():
    """A loopback `host:port` that refuses connections: the test binds the port, but does not listen on it."""
    with socket.socket() as reserved_socket:
        reserved_socket.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved_socket.getsockname()[1]}"


def parse_unavailable_page(response):
    assert response.status_code == 503
    return lxml.html.fromstring(response.text)


@pytest.mark.parametrize(
    ("method", "path"),
    [
        *(
            ("GET", path)
            for path in ["/", "/search", "/search/export", "/articles/abcd", "/outlets", "/topics"]
        ),
        *(("GET", path) for path in ["/rate", "/label", "/criteria", "/criteria/class", "/sources"]),
        *(
            ("POST", path)
            for path in ["/criteria/edit", "/criteria/class", "/search/alerts", "/topics/en-1/name"]
        ),
    ],
)
def test_page_responds_503_when_postgres_is_down(read_only_user, unreachable_host, monkeypatch, method, path):
    monkeypatch.setenv("PRESSGAUGE_DATABASE_URL", f"postgresql://{unreachable_host}/pressgauge")
    form = {"name": "new"} if method == "POST" else None
    page = parse_unavailable_page(WorkbenchClient(read_only_user).request(method, path, data=form))
    assert f"Postgres at {unreachable_host}" in parse_alert_text(page)


def test_search_keeps_the_query_when_the_search_server_is_down(read_only_user, unreachable_host, monkeypatch):
    monkeypatch.setenv("PRESSGAUGE_SEARCH_URL", f"http://{unreachable_host}")
    parameters = {"q": "police", "source": "grim.example"}
    page = parse_unavailable_page(WorkbenchClient(read_only_user).get("/search", params=parameters))
    assert f"search server at {unreachable_host}" in parse_alert_text(page)
    assert parameters.items() <= dict(page.get_element_by_id("search").form_values()).items()


def test_source_form_keeps_its_input_while_other_previews_run(read_only_user, unreachable_host, monkeypatch):
    monkeypatch.setattr(jobs.collecting.preview, "_subprocess_semaphore", Semaphore(0))
    form = {"url": f"http://{unreachable_host}/", "name": "Daily"}
    page = parse_unavailable_page(WorkbenchClient(read_only_user).post("/sources/add", data=form))
    assert "Other previews are running" in parse_alert_text(page)
    assert form.items() <= dict(page.forms[0].form_values()).items()


def test_criterion_form_keeps_its_input_when_the_preview_fails(read_only_user, monkeypatch):
    def fail_preview(*_):
        raise ServerError("Cannot download the encoder.")

    monkeypatch.setattr(jobs.criteria.preview, "preview_criterion", fail_preview)
    form = {"name": "greenery", "high_words": "rose, tulip", "low_words": "police"}
    page = parse_unavailable_page(WorkbenchClient(read_only_user).post("/criteria/edit", data=form))
    assert parse_alert_text(page) == "Cannot download the encoder."
    assert form.items() <= dict(page.forms[0].form_values()).items()


@pytest.mark.parametrize(("error_type", "expected_status"), [(BusyError, 503), (UserError, 400)])
def test_apply_shows_why_the_rescore_cannot_start(read_only_user, monkeypatch, error_type, expected_status):
    def fail_trigger(*_):
        raise error_type("The DAG cannot be triggered.")

    monkeypatch.setattr(FakeHost, "trigger_rescore", fail_trigger)
    response = WorkbenchClient(read_only_user).post("/apply")
    assert response.status_code == expected_status
    assert parse_alert_text(lxml.html.fromstring(response.text)) == "The DAG cannot be triggered."
