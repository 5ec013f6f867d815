"""Tests of sources whose pages are rendered in Chromium."""

import json
import shutil

import pytest

from pressgauge.outcomes import Outcome, OutcomeCode
from tests.crawler.crawl_runner import crawl_site, index_articles_by_title
from tests.crawler.mock_site import MockResponse, MockSite, make_article_html, make_article_text

APP_HTML = (
    '<!doctype html><html><head><title>The Daily</title></head><body><div id="root"></div>'
    '<noscript>You need to enable JavaScript to run this app.</noscript><script src="/app.js"></script></body></html>'
)
APP_SCRIPT = """
fetch("/api" + location.pathname).then(response => response.text()).then(html => {
    document.documentElement.innerHTML = html;
});
"""
RENDER_FIELDS = {"render": True}

requires_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on the PATH")


@pytest.fixture(autouse=True)
def single_page_app(site):
    site.publish_article("/a/1", "")
    site.pages |= {
        "/a/1": APP_HTML,
        "/api/a/1": make_article_html("Flood"),
        "/app.js": MockResponse(APP_SCRIPT, headers={"Content-Type": "text/javascript"}),
    }


@pytest.mark.servers
@requires_chromium
def test_page_that_needs_rendering_is_reported_and_then_stored(site, crawl_state):
    report = crawl_site(site, crawl_state)
    assert (report.stored_count, report.needs_rendering) == (0, True)
    report = crawl_site(site, crawl_state, source_fields=RENDER_FIELDS)
    assert (report.stored_count, report.needs_rendering) == (1, False)
    assert index_articles_by_title(crawl_state)["Flood"].text == make_article_text("Flood")
    assert all(user_agent.startswith("Pressgauge/") for user_agent in site.user_agents)


@pytest.mark.servers
@requires_chromium
def test_subrequests_obey_robots_txt_the_address_guard_and_the_limit(site, crawl_state, monkeypatch):
    monkeypatch.setattr("pressgauge.crawler.rendering.MAX_SUBREQUESTS", 10)
    with MockSite() as private_site:
        script = f"""
            const url = {json.dumps(private_site.url)};
            fetch(url); fetch("/hop"); fetch("/secret"); new Image().src = url; window.open(url);
            new WebSocket(url.replace("http", "ws")); navigator.sendBeacon(url);
            new Worker(URL.createObjectURL(new Blob([`fetch("${{url}}")`])));
            document.body.insertAdjacentHTML("beforeend", `<iframe src="${{url}}"></iframe>`);
            {APP_SCRIPT}
            setInterval(() => fetch("/poll"), 20);
        """
        site.pages |= {
            "/robots.txt": "User-agent: *\nDisallow: /secret",
            "/hop": MockResponse(status=302, headers={"Location": private_site.url}),
            "/app.js": MockResponse(script, headers={"Content-Type": "text/javascript"}),
        }
        assert crawl_site(site, crawl_state, source_fields=RENDER_FIELDS).stored_count == 1
    assert private_site.requested_paths == []
    assert "/hop" in site.requested_paths
    assert "/secret" not in site.requested_paths
    assert 0 < site.requested_paths.count("/poll") < 10


@pytest.mark.servers
@requires_chromium
def test_page_whose_script_never_ends_times_out(site, crawl_state):
    site.pages["/app.js"] = MockResponse("while (true) {}", headers={"Content-Type": "text/javascript"})
    source_fields = RENDER_FIELDS | {"url": site.build_url("/feed.xml")}
    report = crawl_site(site, crawl_state, source_fields=source_fields, timeout_seconds=1)
    assert report.skip_counts == {Outcome(OutcomeCode.TIMEOUT): 1}


def test_missing_chromium_fails_the_source_with_that_cause(site, crawl_state, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    report = crawl_site(site, crawl_state, source_fields=RENDER_FIELDS)
    assert OutcomeCode.RENDERING_UNAVAILABLE in report.failure
