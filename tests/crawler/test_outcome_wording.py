"""Tests that a crawl's decisions depend on outcome codes, and not on the text of an outcome."""

import pytest

from pressgauge.outcomes import Outcome, OutcomeCode
from tests.crawler.crawl_runner import crawl_site, list_fetched_paths
from tests.crawler.mock_site import MockResponse, make_article_html

# Code that matched on text would either miss its outcome, or mistake every outcome for one of these.
MISLEADING_TEXTS = [
    "reworded",
    "stored",
    "HTTP 403",
    "rule for the body matches nothing",
    "extraction failed",
]


@pytest.fixture(autouse=True, params=MISLEADING_TEXTS)
def reworded_outcomes(request, monkeypatch):
    """Give every outcome the same text."""
    monkeypatch.setattr(Outcome, "__str__", lambda _: request.param)


def test_only_failures_and_rule_errors_are_retried(site, crawl_state):
    for path in ("/a/good", "/a/gone", "/a/down", "/a/new-layout", "/a/not-found", "/a/image"):
        site.publish_article(path, path)
    site.pages |= {
        "/a/image": MockResponse(b"\x89PNG\r\n\x1a\n", headers={"Content-Type": "image/png"}),
        "/a/gone": MockResponse(status=404),
        "/a/down": MockResponse(status=503),
        "/a/new-layout": make_article_html("Flood").replace("article>", "main>"),
        "/a/not-found": make_article_html("Page not found"),
    }
    source_fields = {"rules": {"body": "article"}}
    assert crawl_site(site, crawl_state, source_fields=source_fields).stored_count == 1
    crawl_site(site, crawl_state, source_fields=source_fields)
    assert set(list_fetched_paths(site)) == {"/a/gone", "/a/down", "/a/new-layout", "/a/not-found"}


def test_403_for_robots_txt_or_a_guessed_sitemap_is_ignored(site, crawl_state):
    site.publish_article("/a/1", "Flood")
    site.pages |= dict.fromkeys(["/robots.txt", "/sitemap.xml"], MockResponse(status=403))
    report = crawl_site(site, crawl_state)
    assert (report.stored_count, report.skip_counts) == (1, {})


def test_500_for_robots_txt_fails_the_source(site, crawl_state):
    site.pages["/robots.txt"] = MockResponse(status=500)
    report = crawl_site(site, crawl_state)
    assert report.failure
    assert report.link_source_errors == {site.url: Outcome(OutcomeCode.ROBOTS_HTTP_ERROR, http_status=500)}
