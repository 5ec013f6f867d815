"""Tests of the Sources pages."""

from concurrent.futures import ThreadPoolExecutor
from html import escape
from threading import Event

import pytest

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.state import SourceReport
from pressgauge.web.host import Role
from tests.crawler.mock_site import HOME_PAGE_HTML, MockSite
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient


def parse_source_rows(page):
    return [" ".join(item.text_content().split()) for item in page.xpath(".//ul[@class='sources']/li")]


def test_running_preview_does_not_block_other_pages(user):
    request_received, response_allowed = Event(), Event()

    def serve_delayed_home_page():
        request_received.set()
        response_allowed.wait(60)
        return HOME_PAGE_HTML

    with MockSite() as site, WorkbenchClient(user) as client, ThreadPoolExecutor() as executor:
        site.publish_article("/flood", f"Flood {INJECTION_PAYLOAD}", "2024-05-05T12:00:00Z")
        site.pages["/"] = serve_delayed_home_page
        preview_future = executor.submit(client.submit_form, "/sources/add", url=site.url)
        assert request_received.wait(60)
        assert "No site is monitored yet" in client.load_page("/sources").text_content()
        response_allowed.set()
        preview = preview_future.result().get_element_by_id("preview")
    assert "Flood" in preview.text_content()
    assert "2024-05-05" in preview.text_content()
    assert not preview.xpath(".//script | .//img")
    assert user.run_json("source", "list") == []


def test_source_is_added_paused_resumed_and_removed(user):
    client = WorkbenchClient(user)
    url = "https://news.example/"
    page = client.submit_form("/sources/add", action="add", url=url, name=INJECTION_PAYLOAD, language="en")
    assert INJECTION_PAYLOAD in parse_source_rows(page)[0]
    assert "listed already" in client.submit_form("/sources/add", action="add", url=url).text_content()
    for action, expected_state, expected_batches in (
        ("pause", "Paused", []),
        ("resume", "Not crawled", [[INJECTION_PAYLOAD]]),
    ):
        assert (
            expected_state
            in parse_source_rows(client.submit_form("/sources/change", url=url, action=action))[0]
        )
        with user.open_workspace() as workspace:
            assert jobs.collecting.sources.plan_crawl_batches(workspace) == expected_batches
    client.submit_form("/sources/change", url=url, action="remove")
    assert user.run_json("source", "list") == []
    assert "There is no source" in client.post("/sources/change", data={"url": url, "action": "pause"}).text

    for action in ("add", "preview"):
        for invalid_url in ("ftp://typo.example", "http://[", ""):
            response = client.post("/sources/add", data={"action": action, "url": invalid_url})
            assert response.status_code == 400
            assert f'value="{escape(invalid_url)}"' in response.text


def test_starter_list_is_added_but_a_file_path_is_rejected(user):
    client = WorkbenchClient(user)
    csv_path = user.directory / "list.csv"
    csv_path.write_text("url\nhttps://news.example/\n")
    assert client.post("/sources/starter", data={"name": str(csv_path)}).status_code == 400
    page = client.submit_form("/sources/starter", name="english")
    assert len(parse_source_rows(page)) == len(user.run_json("source", "list")) > 10


def test_least_healthy_sources_come_first_with_their_causes(user):
    sources = [
        SourceSettings(name=f"Daily {number:02}", url=f"https://{number}.example/") for number in range(60)
    ]
    with user.open_workspace() as workspace:
        jobs.collecting.sources.append_sources(workspace, sources)
        report = SourceReport(
            sources[55], 0, {INJECTION_PAYLOAD: 2, "HTTP 404": 7}, f"HTTP 500 {INJECTION_PAYLOAD}"
        )
        jobs.collecting.health.save_crawl_reports(workspace, [report], Period())
    client = WorkbenchClient(user, Role.VIEWER)
    page = client.load_page("/sources")
    assert f"Broken: HTTP 500 {INJECTION_PAYLOAD}" in parse_source_rows(page)[0]
    assert f"7 × HTTP 4042 × {INJECTION_PAYLOAD}" in parse_source_rows(page)[0]
    assert not page.xpath(".//form[@method='post']")
    assert [
        len(parse_source_rows(client.load_page("/sources", **parameters)))
        for parameters in ({}, {"page": 2}, {"state": "broken"}, {"q": "daily 1"}, {"q": INJECTION_PAYLOAD})
    ] == [50, 10, 1, 10, 0]


@pytest.mark.parametrize("path", ["/sources/add", "/sources/change", "/sources/starter"])
def test_rater_cannot_change_or_preview_sources(read_only_user, path):
    with MockSite() as site:
        response = WorkbenchClient(read_only_user, Role.RATER).post(path, data={"url": site.url})
    assert response.status_code == 403
    assert not site.requested_paths
