"""`pressgauge kibana install` against a mock Kibana."""

import json
import ssl

import pytest
import trustme

from pressgauge.servers.ports import find_free_port
from tests.search.kibana.mock_server import MockKibana, build_basic_auth_header


@pytest.fixture
def kibana(monkeypatch):
    with MockKibana() as kibana:
        monkeypatch.setenv("PRESSGAUGE_KIBANA_URL", kibana.url)
        yield kibana


def list_dashboard_ids(kibana):
    return [object_id for object_type, object_id in kibana.objects if object_type == "dashboard"]


def test_install_is_idempotent_and_matches_the_export(read_only_user, kibana, tmp_path):
    output = read_only_user.run_command("kibana", "install")
    initial_objects = dict(kibana.objects)
    assert read_only_user.run_command("kibana", "install") == output
    assert kibana.objects == initial_objects
    assert all(f"{kibana.url}/app/dashboards#/view/{id}" in output for id in list_dashboard_ids(kibana))
    read_only_user.run_command("kibana", "export", tmp_path / "a.ndjson")
    assert list(map(json.loads, (tmp_path / "a.ndjson").read_text().splitlines())) == list(
        initial_objects.values()
    )
    assert ".ndjson" in read_only_user.expect_error("kibana", "export", tmp_path / "a.json")


def test_the_default_data_view_is_all_articles_unless_one_is_already_set(read_only_user, kibana):
    read_only_user.run_command("kibana", "install")
    view = kibana.objects["index-pattern", kibana.default_data_view]["attributes"]
    assert view["title"].endswith("-articles")
    assert "timeFieldName" not in view
    kibana.default_data_view = "custom-view"
    read_only_user.run_command("kibana", "install")
    assert kibana.default_data_view == "custom-view"


def test_two_workspaces_share_a_kibana_and_one_without_scores_is_warned(read_only_user, user, kibana):
    read_only_user.run_command("kibana", "install")
    objects_per_workspace = len(kibana.objects)
    assert "Nothing is scored yet" in user.invoke_command("kibana", "install").stderr
    assert len(kibana.objects) == 2 * objects_per_workspace


def test_a_browser_url_of_another_space_installs_copies_with_new_ids(read_only_user, kibana, monkeypatch):
    kibana.base_path = "/s/press"
    monkeypatch.setenv("PRESSGAUGE_KIBANA_URL", f"{kibana.url}/s/press/app/home#/")
    output = read_only_user.run_command("kibana", "install")
    assert f"{kibana.url}/s/press/app/dashboards#/view/copy-" in output
    assert kibana.default_data_view.startswith("copy-")


@pytest.mark.parametrize(
    ("credentials", "api_key", "expected_header"),
    [
        ("operator:p%40ss@", "a2V5", build_basic_auth_header("operator", "p@ss")),
        ("", "a2V5", "ApiKey a2V5"),
        ("", "id:key", "ApiKey aWQ6a2V5"),
        ("", "", build_basic_auth_header("indexer", "hidden")),
    ],
)
def test_kibana_credentials_take_precedence_over_those_of_the_search_server(
    read_only_user, kibana, monkeypatch, credentials, api_key, expected_header
):
    monkeypatch.setenv("PRESSGAUGE_KIBANA_URL", f"http://{credentials}{kibana.address}")
    monkeypatch.setenv("PRESSGAUGE_SEARCH_URL", f"http://indexer:hidden@{kibana.address}")
    monkeypatch.setenv("PRESSGAUGE_SEARCH_API_KEY", api_key)
    kibana.accepted_auth_headers = []
    output = read_only_user.expect_error("kibana", "install")
    assert "401" in output
    kibana.accepted_auth_headers = [expected_header]
    output += read_only_user.run_command("kibana", "install")
    assert not any(secret in output for secret in ("p%40ss", "p@ss", "a2V5", "hidden"))


@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        ((200, {"errors": [{"id": "one", "error": {"type": "conflict"}}]}), "first one (conflict)"),
        ((200, {}), "did not confirm"),
        ((200, b"<html>Sign in</html>"), "Kibana's base URL"),
        ((302, b""), "Kibana's base URL"),
        (
            (403, {"message": "Unable to bulk_create dashboard"}),
            "Unable to bulk_create dashboard; use a login",
        ),
        ((503, b"Kibana server is not ready yet"), "wait until it has started"),
    ],
)
def test_a_failed_import_gives_a_one_line_error(read_only_user, kibana, response, expected_message):
    kibana.forced_response = response
    assert expected_message in read_only_user.expect_error("kibana", "install")


@pytest.mark.parametrize(
    ("url", "expected_message"),
    [
        ("", "set kibana_url"),
        ("127.0.0.1:{}", "malformed"),
        ("http://127.0.0.1:x", "malformed"),
        ("http://127.0.0.1:{}", "no answer"),
    ],
)
def test_an_invalid_or_unreachable_url_gives_a_one_line_error(
    read_only_user, monkeypatch, url, expected_message
):
    monkeypatch.setenv("PRESSGAUGE_KIBANA_URL", url.format(find_free_port()))
    assert expected_message in read_only_user.expect_error("kibana", "install")


def test_a_private_ca_is_trusted_only_if_configured(user, monkeypatch):
    authority = trustme.CA()
    ssl_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(ssl_context)
    with MockKibana(ssl_context) as kibana:
        monkeypatch.setenv("PRESSGAUGE_KIBANA_URL", kibana.url)
        assert "not trusted" in user.expect_error("kibana", "install")
        monkeypatch.setenv("PRESSGAUGE_SEARCH_CA_FILE", "ca.pem")
        assert "correct search_ca_file" in user.expect_error("kibana", "install")
        authority.cert_pem.write_to_path(user.directory / "ca.pem")
        user.run_command("kibana", "install")
        assert kibana.objects
