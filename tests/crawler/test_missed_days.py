"""Tests of catching up, retries of failed pages, and the days that a crawl reports as missed."""

from dataclasses import replace
from datetime import datetime, time, timedelta

import pytest

from pressgauge.articles import Period, SavedBatch
from pressgauge.outcomes import Outcome, OutcomeCode
from tests.crawler.crawl_runner import ALMATY, crawl_site, index_articles_by_title
from tests.crawler.mock_site import MockResponse, make_article_html, make_article_text, make_feed


def get_day(age_days):
    return datetime.now(ALMATY).date() - timedelta(days=age_days)


def publish_story(site, age_days):
    published_at = datetime.combine(get_day(age_days), time(), ALMATY).isoformat()
    return site.publish_article(f"/a/{age_days}", f"Story {age_days}", published_at)


def crawl_recent_days(site, crawl_state, **options):
    return crawl_site(site, crawl_state, period=Period(get_day(2)), **options)


def build_http_outcome(status):
    return Outcome(OutcomeCode.HTTP_ERROR, http_status=status)


def set_failure_age(crawl_state, age_days):
    for url_id, record in crawl_state.fetch_records.items():
        if record.should_retry:
            crawl_state.fetch_records[url_id] = replace(record, failed_since=get_day(age_days))


@pytest.fixture(autouse=True)
def daily_stories(site):
    for age_days in range(7):
        publish_story(site, age_days)


def test_source_catches_up_from_its_own_first_day(site, crawl_state):
    report = crawl_recent_days(site, crawl_state, first_days={site.url: get_day(4)})
    assert (report.stored_count, report.missed_days) == (5, {})


def test_first_day_does_not_narrow_a_crawl_of_all_days(site, crawl_state):
    assert crawl_site(site, crawl_state, first_days={site.url: get_day(1)}).stored_count == 7


@pytest.mark.parametrize("status", [202, 401, 402, 404, 405, 406])
def test_failed_page_makes_its_day_missed_until_a_later_crawl_gets_it(site, crawl_state, status):
    article_html = site.pages["/a/1"]
    site.pages["/a/1"] = MockResponse("Wait", status)
    expected_days = {get_day(1): build_http_outcome(status)}
    assert crawl_recent_days(site, crawl_state).missed_days == expected_days
    site.pages["/a/1"] = article_html
    assert crawl_recent_days(site, crawl_state, is_polling=True).missed_days == expected_days
    report = crawl_recent_days(site, crawl_state)
    assert (report.stored_count, report.missed_days) == (1, {})


def test_page_that_stays_not_found_stops_counting(site, crawl_state):
    site.pages |= {"/a/1": MockResponse(status=410), "/a/2": MockResponse(status=500)}
    crawl_recent_days(site, crawl_state)
    set_failure_age(crawl_state, 3)
    assert crawl_recent_days(site, crawl_state).missed_days == {get_day(2): build_http_outcome(500)}


def test_undated_failed_page_counts_against_the_days_up_to_its_first_failure(site, crawl_state):
    site.publish_article("/a/undated", "Undated")
    site.pages["/a/undated"] = MockResponse(status=500)
    assert set(crawl_recent_days(site, crawl_state).missed_days) == set(map(get_day, range(3)))
    set_failure_age(crawl_state, 2)
    assert set(crawl_recent_days(site, crawl_state).missed_days) == {get_day(2)}


def test_pages_over_the_limit_make_their_days_missed(site, crawl_state):
    report = crawl_recent_days(site, crawl_state, max_pages_per_source=2)
    assert report.missed_days == {get_day(2): Outcome(OutcomeCode.PAGE_LIMIT)}


def test_retried_page_is_stored_although_its_day_has_left_the_period_and_the_feed(site, crawl_state):
    article_html = site.pages["/a/5"]
    site.pages["/a/5"] = MockResponse(status=503)
    crawl_site(site, crawl_state)
    site.pages |= {"/a/5": article_html, "/feed.xml": make_feed({})}
    crawl_state.list_retry_urls = lambda _: [site.build_url("/a/5")]
    crawl_recent_days(site, crawl_state)
    assert "Story 5" in index_articles_by_title(crawl_state)


def test_page_that_the_state_rejects_as_a_notice_is_counted_and_missed(site, crawl_state):
    notice = Outcome(OutcomeCode.SITE_NOTICE)
    save_batch = crawl_state.save_batch

    def reject_one_page(articles, fetch_records, pages):
        fetch_records = [
            replace(record, outcome=notice, should_retry=True) if record.url.endswith("/1") else record
            for record in fetch_records
        ]
        return SavedBatch(save_batch(articles, fetch_records, pages).new_count, fetch_records)

    crawl_state.save_batch = reject_one_page
    report = crawl_recent_days(site, crawl_state)
    assert (report.skip_counts, report.missed_days) == ({notice: 1}, {get_day(1): notice})


def test_teaser_is_fetched_again_until_its_paywall_lifts(site, crawl_state):
    article_html = site.pages["/a/1"]
    paywall_tag = (
        '<script type="application/ld+json">{"@type": "NewsArticle", "isAccessibleForFree": false}</script>'
    )
    teaser_text = make_article_text("Story 1").rpartition("\n")[0]
    site.pages["/a/1"] = make_article_html("Story 1", text=teaser_text).replace(
        "</head>", f"{paywall_tag}</head>"
    )
    crawl_recent_days(site, crawl_state)
    assert index_articles_by_title(crawl_state)["Story 1"].is_teaser
    site.pages["/a/1"] = article_html
    crawl_recent_days(site, crawl_state)
    assert index_articles_by_title(crawl_state)["Story 1"].text == make_article_text("Story 1")
    crawl_recent_days(site, crawl_state)
    assert "/a/1" not in site.requested_paths
