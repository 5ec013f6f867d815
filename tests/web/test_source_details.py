"""Tests of a source's own page: its calendar, its settings form and Crawl now."""

from datetime import UTC, datetime, timedelta

import pytest

from pressgauge import jobs
from pressgauge.crawler.state import SourceReport
from pressgauge.web.host import Role
from tests.crawler.mock_site import MockResponse, MockSite
from tests.jobs.collecting.test_coverage import HTTP_503, get_day, record_reports, travel_to_day
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient

PAGE_PATH = "/sources/details"


@pytest.fixture
def site(user):
    with MockSite() as site:
        site.publish_article("/a/1", "Flood hits town", datetime.now(UTC).isoformat())
        user.run_command("source", "add", site.url, "--name", "Daily")
        yield site


@pytest.fixture
def client(user):
    return WorkbenchClient(user)


def load_form(client, url):
    return dict(client.load_page(PAGE_PATH, url=url).get_element_by_id("settings").form_values())


def test_calendar_gives_each_state_and_cause_as_text(user, workspace):
    source = jobs.collecting.sources.add_source(workspace, "https://daily.example/", INJECTION_PAYLOAD)
    user.import_rows([{"title": "Flood", "source": source.name, "published_at": f"{get_day(-1)}T12:00:00Z"}])
    missed_days = dict.fromkeys([get_day(-2), get_day(-1)], HTTP_503)
    with travel_to_day(0):
        record_reports(workspace, [SourceReport(source, 1, {}, None, missed_days=missed_days)])
    page = WorkbenchClient(user, Role.VIEWER).load_page(PAGE_PATH, url=source.url, until=get_day(0))
    cells = [page.xpath(f".//td[time/@datetime='{get_day(offset)}']")[0] for offset in range(-4, 0)]
    assert [cell.text_content().split()[2:] for cell in cells] == [
        [],
        ["Complete"],
        ["Missing"],
        ["Partial", "1", "article"],
    ]
    assert "missing: HTTP 503" in page.get_element_by_id("days").text_content()
    assert not page.xpath(".//form | .//script | .//img")


def test_crawl_now_shows_that_a_source_is_mended(client, workspace, site):
    pages, site.pages = site.pages, {"/": MockResponse("Error", 500)}
    assert "Broken: HTTP 500" in client.submit_form("/sources/crawl", url=site.url).text_content()
    assert workspace.database.fetch_value("SELECT due_at - now() FROM polls") <= timedelta(minutes=30)
    page = client.submit_form("/sources/change", url=site.url, action="pause")
    assert "Paused: was broken: HTTP 500" in page.text_content()
    assert "is paused" in client.post("/sources/crawl", data={"url": site.url}).text
    client.submit_form("/sources/change", url=site.url, action="resume")
    site.pages = pages
    assert "Healthy" in client.submit_form("/sources/crawl", url=site.url).text_content()


def test_history_and_articles_follow_a_new_url_and_name(user, client, workspace, site):
    client.submit_form("/sources/crawl", url=site.url)
    user.run_command("source", "pause", "Daily")
    expected_days = [
        day | {"url": "https://new.example/"} for day in user.run_json("source", "days", "Daily")
    ]
    changes = {
        "url": "new.example/",
        "name": "Herald",
        "language": "en",
        "body_rule": "main",
        "render": "true",
    }
    client.submit_form("/sources/edit", **load_form(client, site.url) | changes)
    [source] = workspace.settings.sources
    assert (source.language, source.rules.body, source.render, source.paused) == ("en", "main", True, True)
    assert user.run_json("source", "days", "Herald") == expected_days != []
    assert set(workspace.database.fetch_column("SELECT home FROM visits")) == {source.url}
    user.run_command("rescore")
    assert [row["source"] for row in user.run_json_lines("export")] == ["Herald"]
    assert workspace.settings.outlets.get_outlet("Daily") == "Herald"
    assert "changed or removed" in client.get(PAGE_PATH, params={"url": site.url}).text


def test_saving_a_corrected_url_crawls_the_source(user, client, site):
    user.run_command("source", "remove", "Daily")
    url = site.build_url("/typo")
    user.run_command("source", "add", url)
    assert "Broken" in client.submit_form("/sources/crawl", url=url).text_content()
    page = client.submit_form("/sources/edit", **load_form(client, url) | {"url": site.url})
    assert "Healthy" in page.text_content()


def test_stale_or_invalid_form_is_refused_and_keeps_its_input(user, client, workspace):
    url = "https://daily.example/"
    for source_url in (url, "https://other.example/"):
        user.run_command("source", "add", source_url)
    user.run_command("source", "pause", url)
    form = load_form(client, url)
    for key, value, expected_message in [
        ("url", "Valley Post", "is not a web address"),
        ("url", "https://other.example/", "is monitored already"),
        ("timezone", "Mars", "is not a time zone"),
        ("body_rule", "div[", "is not a selector"),
    ]:
        response = client.post("/sources/edit", data=form | {key: value})
        assert response.status_code == 400
        assert expected_message in response.text
        assert f'value="{value}"' in response.text
    client.submit_form("/sources/edit", **form | {"language": "en"})
    assert "after this form was opened" in client.post("/sources/edit", data=form | {"language": "ru"}).text
    assert workspace.settings.sources[0].language == "en"


@pytest.mark.parametrize("name", ["Valley Post", "Guardian", "https://St. Louis Post/"])
def test_name_is_refused_as_a_url(user, client, name):
    for action in ("add", "preview"):
        assert "is not a web address" in user.expect_error("source", action, name)
        assert (
            "is not a web address" in client.post("/sources/add", data={"action": action, "url": name}).text
        )


def test_preview_suggests_rendering(user, client):
    with MockSite() as site:
        for number in range(3):
            site.publish_article(f"/a/{number}", "Flood", datetime.now(UTC).isoformat())
            site.pages[f"/a/{number}"] = (
                '<html><head><title>Daily</title><script src="/app.js"></script></head>'
                '<body><div id="root"></div></body></html>'
            )
        assert "--render" in user.invoke_command("source", "preview", site.url).stderr
        page = client.submit_form("/sources/add", url=site.url)
    assert "only with JavaScript" in page.text_content()
    assert page.xpath(".//input[@name='render']")


@pytest.mark.parametrize("path", ["/sources/edit", "/sources/crawl"])
def test_rater_cannot_edit_or_crawl_a_source(user, site, path):
    assert WorkbenchClient(user, Role.RATER).post(path, data={"url": site.url}).status_code == 403
    assert not site.requested_paths
