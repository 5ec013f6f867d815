"""Tests of complete crawls: what is stored, skipped, retried and reported."""

import gzip
import logging
import multiprocessing
from datetime import UTC, datetime
from unittest.mock import Mock

import pytest

from pressgauge.errors import UserError
from pressgauge.outcomes import Outcome, OutcomeCode
from tests.crawler.crawl_runner import crawl_site, crawl_sites, index_articles_by_title, list_fetched_paths
from tests.crawler.mock_site import (
    MockResponse,
    MockSite,
    make_article_html,
    make_article_text,
    make_sitemap,
    make_sitemap_index,
)


def test_article_is_stored_in_full_and_fetched_once(site, crawl_state):
    url = site.publish_article("/a/1", "Flood", "2024-05-05T12:00:00")
    assert crawl_site(site, crawl_state).stored_count == 1
    article = index_articles_by_title(crawl_state)["Flood"]
    assert (article.url, article.source, article.text) == (url, "Daily", make_article_text("Flood"))
    assert article.published_at == datetime(2024, 5, 5, 7, tzinfo=UTC)
    second_report = crawl_site(site, crawl_state)
    assert (
        second_report.stored_count,
        second_report.skip_counts,
        second_report.failure,
        list_fetched_paths(site),
    ) == (0, {}, None, [])
    assert all(user_agent.startswith("Pressgauge/") for user_agent in site.user_agents)


def test_feed_dates_exclude_other_days_and_undated_articles_stay_undated(site, crawl_state):
    site.publish_article("/a/1", "Before", "2024-05-04T18:59:00Z")
    site.publish_article("/a/2", "Within", "2024-05-04T19:00:00Z")
    site.publish_article("/a/3", "After", "2024-05-05T19:00:00Z")
    site.publish_article("/a/4", "Undated")
    crawl_site(site, crawl_state, day=5)
    assert list_fetched_paths(site) == ["/a/2", "/a/4"]
    assert index_articles_by_title(crawl_state)["Undated"].published_at is None


def test_backfill_finds_edited_articles_without_refetching_the_site_for_each_day(site, crawl_state):
    edit_days = {1: 1, 5: 20, 6: 6, 7: 7}
    site.pages |= {f"/a/{day}": make_article_html(f"Day {day}", f"2024-05-0{day}") for day in edit_days}
    entries = {
        site.build_url(f"/a/{day}"): f"2024-05-{edit_day:02}T09:00:00Z" for day, edit_day in edit_days.items()
    }
    site.pages["/robots.txt"] = f"Sitemap: {site.build_url('/index')}"
    site.pages["/index"] = make_sitemap_index(
        {site.build_url("/may.gz"): None, site.build_url("/old"): "2023-01-01"}
    )
    site.pages["/may.gz"] = gzip.compress(gzip.compress(b"\n" + make_sitemap(entries).encode()))
    assert crawl_site(site, crawl_state, day=5).skip_counts == {Outcome(OutcomeCode.OUTSIDE_PERIOD): 2}
    assert list(index_articles_by_title(crawl_state)) == ["Day 5"]
    assert crawl_site(site, crawl_state, day=6).stored_count == 1
    assert list_fetched_paths(site) == ["/a/6"]
    assert "/old" not in site.requested_paths


def test_article_whose_page_and_feed_dates_straddle_midnight_is_stored_once(site, crawl_state):
    site.publish_article("/a/1", "Late", "2024-05-06T00:05:00")
    site.pages["/a/1"] = make_article_html("Late", "2024-05-05T23:55:00")
    assert (
        crawl_site(site, crawl_state, day=5).stored_count + crawl_site(site, crawl_state, day=6).stored_count
        == 1
    )


def test_page_limit_takes_the_newest_pages_and_the_next_crawl_the_rest(site, crawl_state):
    for day in (1, 3, 2):
        site.publish_article(f"/a/{day}", f"Day {day}", f"2024-05-0{day}")
    assert crawl_site(site, crawl_state, max_pages_per_source=2).skip_counts == {
        Outcome(OutcomeCode.PAGE_LIMIT): 1
    }
    assert list_fetched_paths(site) == ["/a/2", "/a/3"]
    assert crawl_site(site, crawl_state, max_pages_per_source=2).stored_count == 1


def test_skips_are_counted_and_only_permanent_failures_are_not_retried(site, crawl_state):
    responses = {
        "/a/gone": MockResponse(status=404),
        "/a/down": MockResponse(status=503),
        "/a/empty": "<html><body></body></html>",
        "/a/loop": MockResponse(status=302, headers={"Location": "/a/loop"}),
        "/a/huge": MockResponse(gzip.compress(b" " * 11 * 2**20), headers={"Content-Encoding": "gzip"}),
        "/a/redirect": MockResponse(status=302, headers={"Location": "/secret"}),
    }
    for path in [*responses, "/secret", "/a/good"]:
        site.publish_article(path, path)
    site.pages |= responses | {"/robots.txt": "User-agent: pressgauge\nDisallow: /secret"}
    report = crawl_site(site, crawl_state)
    assert report.skip_counts == {
        Outcome(OutcomeCode.HTTP_ERROR, http_status=404): 1,
        Outcome(OutcomeCode.HTTP_ERROR, http_status=503): 1,
        Outcome(OutcomeCode.NO_TEXT): 1,
        Outcome(OutcomeCode.TOO_MANY_REDIRECTS): 1,
        Outcome(OutcomeCode.RESPONSE_TOO_LARGE): 1,
        Outcome(OutcomeCode.ROBOTS_FORBIDDEN): 2,
    }
    assert "/secret" not in site.requested_paths
    assert crawl_site(site, crawl_state).failure is None
    assert set(list_fetched_paths(site)) == set(responses) - {"/a/huge"}


def test_another_private_host_is_never_requested(site, crawl_state):
    with MockSite() as other_site:
        other_url = other_site.publish_article("/a/1", "Inside")
        site.pages["/sitemap.xml"] = make_sitemap({other_url: None, site.build_url("/a/hop"): None})
        site.pages["/a/hop"] = site.pages["/robots.txt"] = MockResponse(
            status=302, headers={"Location": other_url}
        )
        assert crawl_site(site, crawl_state).skip_counts == {Outcome(OutcomeCode.PRIVATE_ADDRESS): 2}
        assert other_site.requested_paths == []


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"/feed.xml": MockResponse(status=403)}, "HTTP 403 at"),
        (
            {"/": "<html><body>Hello</body></html>", "/feed.xml": MockResponse(status=404)},
            "no feed, sitemap or article found",
        ),
        ({"/robots.txt": MockResponse(status=500)}, "HTTP 500 (robots.txt)"),
        ({"/robots.txt": "User-agent: *\nDisallow: /"}, "forbidden by robots.txt"),
        ({"/a/1": MockResponse(status=500)}, "every page failed: HTTP 500"),
    ],
)
def test_failing_source_reports_its_cause_and_does_not_affect_another(
    site, crawl_state, pages, cause, caplog
):
    site.publish_article("/a/1", "Flood")
    site.pages |= pages
    with MockSite() as empty_site, caplog.at_level(logging.INFO):
        failure_report, empty_report = crawl_sites([site, empty_site], crawl_state)
    assert cause in failure_report.failure
    assert failure_report.is_blocked == ("403" in cause or "forbidden" in cause)
    assert (empty_report.failure, empty_report.is_blocked, empty_report.listed_count) == (None, False, 0)
    assert all(record.name.startswith("pressgauge") for record in caplog.records)


def test_unreachable_site_fails(crawl_state):
    with MockSite() as site:
        pass
    assert crawl_site(site, crawl_state).failure.startswith("could not connect")


def test_error_in_the_crawl_state_stops_the_crawl(site, crawl_state, monkeypatch):
    monkeypatch.setattr("pressgauge.crawler.pipelines.SAVE_BATCH_SIZE", 2)
    for number in range(40):
        site.publish_article(f"/a/{number}", f"Story {number}")
    crawl_state.save_batch = Mock(side_effect=UserError("Cannot use Postgres"))
    with pytest.raises(UserError):
        crawl_site(site, crawl_state)
    assert len(list_fetched_paths(site)) < 20


def test_crawl_runs_in_a_forked_daemon_process(site, crawl_state):
    site.publish_article("/a/1", "Flood")
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(
        target=lambda: results.put(crawl_site(site, crawl_state).stored_count), daemon=True
    )
    child.start()
    assert results.get(timeout=60) == 1
    child.join()


@pytest.mark.parametrize(
    ("response", "first_options", "second_options"),
    [
        (MockResponse("", 302, {"Location": "/subscribe?next=/a/1"}), {}, {"day": 5}),
        (MockResponse("Not yet", 404), {"is_polling": True}, {}),
        (MockResponse("Gone", 404), {}, {"day": 5}),
    ],
    ids=["paywall", "feed lists an unpublished page", "backfill"],
)
def test_unavailable_page_is_retried(site, crawl_state, response, first_options, second_options):
    site.publish_article("/a/1", "Flood", "2024-05-05T12:00:00Z")
    article_html = site.pages["/a/1"]
    site.pages |= {"/a/1": response, "/subscribe?next=/a/1": make_article_html("Subscribe to read on")}
    assert crawl_site(site, crawl_state, **first_options).stored_count == 0
    site.pages["/a/1"] = article_html
    crawl_site(site, crawl_state, **second_options)
    assert set(index_articles_by_title(crawl_state)) == {"Flood"}
