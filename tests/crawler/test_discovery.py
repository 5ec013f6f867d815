"""Tests of URL discovery through feeds, sitemaps and links."""

import json
from datetime import date

import pytest

from pressgauge.articles import Period
from pressgauge.outcomes import Outcome, OutcomeCode
from tests.crawler.crawl_runner import crawl_site, index_articles_by_title, list_fetched_paths
from tests.crawler.mock_site import (
    HOME_PAGE_HTML,
    MockResponse,
    make_article_html,
    make_feed,
    make_links_html,
    make_sitemap,
    make_sitemap_index,
)


def test_json_feed_is_discovered_from_the_home_page(site, crawl_state):
    site.pages["/"] = '<html><link rel="alternate" type="application/feed+json" href="/f"></html>'
    site.pages["/f"] = json.dumps({"items": [{"url": "/a/1", "date_published": "2024-05-05T12:00:00Z"}]})
    site.pages["/a/1"] = make_article_html("Flood", "9999-01-01")
    crawl_site(site, crawl_state)
    article = index_articles_by_title(crawl_state)["Flood"]
    assert (article.published_at.isoformat(), article.date_from) == ("2024-05-05T12:00:00+00:00", "feed")


def test_not_modified_feed_still_supplies_the_entries_of_another_day(site, crawl_state):
    for day in (5, 6):
        site.publish_article(f"/a/{day}", f"Day {day}", f"2024-05-0{day}T06:00:00Z")
    assert (
        crawl_site(site, crawl_state, day=5).stored_count
        == crawl_site(site, crawl_state, day=6).stored_count
        == 1
    )
    assert {request.path for request in site.request_log if request.status == 304} == {"/", "/feed.xml"}


def test_dates_in_urls_exclude_the_sitemaps_and_pages_of_other_days(site, crawl_state):
    paths = {day: f"/a/2024/05/{day:02}/flood" for day in (1, 5, 9)}
    site.pages |= {path: make_article_html(f"Day {day}", f"2024-05-0{day}") for day, path in paths.items()}
    site.pages["/sitemap.xml"] = make_sitemap_index(
        {site.build_url(f"/map-2024-0{month}.xml?from=1"): None for month in (1, 5, 9)}
    )
    site.pages["/map-2024-05.xml?from=1"] = make_sitemap(dict.fromkeys(map(site.build_url, paths.values())))
    report = crawl_site(site, crawl_state, day=5)
    assert (report.stored_count, report.skip_counts, list_fetched_paths(site)) == (1, {}, [paths[5]])


def test_poll_reads_sitemaps_only_after_a_feed_gap(site, crawl_state):
    urls = [site.publish_article(f"/a/{number}", f"Story {number}") for number in range(4)]
    site.pages["/sitemap.xml"] = make_sitemap(dict.fromkeys(urls))
    results = []
    for feed_indices in ([0], [0, 1], [3], [3]):
        site.pages["/feed.xml"] = make_feed({urls[number]: None for number in feed_indices})
        report = crawl_site(site, crawl_state, is_polling=True)
        results.append((report.has_feed_gap, report.stored_count, "/sitemap.xml" in site.requested_paths))
    assert results == [(False, 1, False), (False, 1, False), (True, 2, True), (False, 0, False)]


def test_links_are_followed_without_feed_or_sitemap_and_only_sections_are_refetched(site, crawl_state):
    site.pages = {
        "/": make_links_html("/world", "/about", "/a/1", "/photo.jpg", "mailto:desk@example.org"),
        "/world": make_links_html("/a/1", "/a/2"),
        "/about": make_article_html("About us"),
        **{f"/a/{number}": make_article_html(f"Story {number}", "2024-05-05") for number in (1, 2, 4)},
    }
    report = crawl_site(site, crawl_state)
    assert (sorted(index_articles_by_title(crawl_state)), report.failure, report.listed_count) == (
        ["Story 1", "Story 2"],
        None,
        2,
    )
    second_report = crawl_site(site, crawl_state)
    assert (second_report.failure, second_report.skip_counts, list_fetched_paths(site)) == (None, {}, [])
    site.pages["/world"] = make_links_html("/a/2", "/a/4")
    assert (crawl_site(site, crawl_state).stored_count, list_fetched_paths(site)) == (1, ["/a/4"])


@pytest.mark.parametrize(
    "path_template", ["/calendar?month={}", "/calendar/page/{}", "/calendar/{}/", "/2024/05/05/?n={}"]
)
def test_infinite_calendar_stops_at_the_link_limit(site, crawl_state, path_template):
    site.pages = {
        path_template.format(number): make_links_html(
            path_template.format(2 * number), path_template.format(2 * number + 1)
        )
        for number in range(1, 3000)
    }
    site.pages |= {
        "/": make_links_html(path_template.format(1), "/a/1"),
        "/a/1": make_article_html("Flood", "2024-05-05"),
    }
    report = crawl_site(site, crawl_state, day=5)
    assert report.stored_count == 1
    assert report.skip_counts[Outcome(OutcomeCode.LINK_LIMIT)]
    assert len(site.requested_paths) < 450


@pytest.mark.parametrize("is_linked", [True, False])
def test_backfill_finds_articles_through_the_archive_page_of_the_day(site, crawl_state, is_linked):
    site.publish_article("/a/new", "New", "2024-06-20T12:00:00Z")
    path_prefix = "/history" if is_linked else ""
    site.pages |= {
        "/": HOME_PAGE_HTML.replace("</html>", make_links_html("/history") if is_linked else ""),
        "/history": make_links_html("/history/2023/", "/history/2024/"),
        "/history/2024/": make_links_html("/history/2024/05/", "/history/2024/09/"),
        "/history/2024/05/": make_links_html(*(f"/history/2024/05/{day:02}/" for day in (1, 5, 9))),
        **{f"{path_prefix}/2024/05/{day:02}/": make_links_html(f"/a/{day}") for day in (1, 5, 9)},
        **{f"/a/{day}": make_article_html(f"Day {day}", f"2024-05-0{day}") for day in (1, 5, 9)},
    }
    assert (crawl_site(site, crawl_state, day=5).stored_count, list_fetched_paths(site)) == (1, ["/a/5"])
    assert (crawl_site(site, crawl_state, day=9).stored_count, list_fetched_paths(site)) == (1, ["/a/9"])


def test_pagination_stops_after_passing_the_requested_day(site, crawl_state):
    site.pages = {"/": make_links_html("/world?page=1")}
    for number in range(1, 20):
        site.pages[f"/world?page={number}"] = make_links_html(f"/a/{number}", f"/world?page={number + 1}")
        site.pages[f"/a/{number}"] = make_article_html(f"Day {20 - number}", f"2024-05-{20 - number:02}")
    crawl_site(site, crawl_state, day=12)
    assert list(index_articles_by_title(crawl_state)) == ["Day 12"]
    assert "/world?page=12" not in site.requested_paths
    assert (crawl_site(site, crawl_state, day=13).stored_count, list_fetched_paths(site)) == (1, ["/a/7"])


def test_section_source_takes_only_its_own_urls_from_the_sitemap(site, crawl_state):
    site.pages = {
        "/a/": make_links_html(),
        "/a/1": make_article_html("Match"),
        "/b/1": make_article_html("Vote"),
    }
    site.pages["/sitemap.xml"] = make_sitemap({site.build_url("/a/1"): None, site.build_url("/b/1"): None})
    crawl_site(site, crawl_state, source_fields={"url": site.build_url("/a/")})
    assert list(index_articles_by_title(crawl_state)) == ["Match"]


CAPTCHA_HTML = (
    "<html><head><title>Just a moment...</title></head><body><h1>Verify you are human</h1>"
    '<div class="g-recaptcha"></div><p>Please complete the captcha to continue.</p></body></html>'
)


@pytest.mark.parametrize("path", ["/", "/feed.xml", "/a/1"])
@pytest.mark.parametrize("response", [CAPTCHA_HTML, MockResponse(status=451)], ids=["captcha", "451"])
def test_captcha_or_451_at_any_stage_marks_the_source_as_blocked(site, crawl_state, path, response):
    site.publish_article("/a/1", "Flood")
    site.pages[path] = response
    if path == "/":
        del site.pages["/feed.xml"]
    report = crawl_site(site, crawl_state)
    assert (report.is_blocked, bool(report.failure), report.stored_count) == (True, True, 0)


def test_internal_error_is_reported_as_the_failure_of_its_source(site, crawl_state, monkeypatch):
    monkeypatch.setattr("pressgauge.crawler.link_source_reader.parse_link_source", lambda *_: 1 / 0)
    assert crawl_site(site, crawl_state).failure == "a fault in Pressgauge (ZeroDivisionError)"


def test_sitemap_of_recent_days_does_not_prevent_reading_the_archive(site, crawl_state):
    recent_url = site.publish_article("/a/1", "Recent", "2024-05-20T12:00:00Z")
    site.pages["/sitemap.xml"] = make_sitemap({recent_url: "2024-05-20"})
    site.pages |= {
        "/2024/05/05/": make_links_html("/a/2"),
        "/a/2": make_article_html("Old", "2024-05-05T12:00:00Z"),
    }
    crawl_site(site, crawl_state, day=5)
    assert set(index_articles_by_title(crawl_state)) == {"Old"}


def test_stale_sitemap_does_not_prevent_following_home_page_links(site, crawl_state):
    site.pages = {"/": make_links_html("/a/1"), "/a/1": make_article_html("Flood", "2024-05-05T12:00:00Z")}
    site.pages["/sitemap.xml"] = make_sitemap({site.build_url("/about"): "2019-01-01"})
    crawl_site(site, crawl_state, period=Period(first=date(2024, 5, 4)))
    assert set(index_articles_by_title(crawl_state)) == {"Flood"}


def test_section_feed_is_preferred_to_the_site_wide_feed(site, crawl_state):
    site.pages["/sport/feed/"] = make_feed({site.publish_article("/a/1", "Match"): None})
    site.publish_article("/a/2", "Budget")
    feed_link = '<link rel="alternate" type="application/rss+xml" href="/sport/feed/"></head>'
    site.pages["/sport/"] = HOME_PAGE_HTML.replace("</head>", feed_link)
    crawl_site(site, crawl_state, source_fields={"url": site.build_url("/sport/")})
    assert set(index_articles_by_title(crawl_state)) == {"Match"}


def test_backfill_between_two_polls_does_not_hide_a_feed_gap(site, crawl_state):
    urls = [
        site.publish_article(f"/a/{number}", f"Story {number}", "2024-05-20T12:00:00Z") for number in range(4)
    ]
    for start, options in enumerate([{"is_polling": True}, {"day": 5}, {"is_polling": True}]):
        site.pages["/feed.xml"] = make_feed(dict.fromkeys(urls[start : start + 2], "2024-05-20T12:00:00Z"))
        report = crawl_site(site, crawl_state, **options)
    assert report.has_feed_gap


def test_sitemap_index_over_the_limit_is_read_from_both_ends(site, crawl_state, monkeypatch):
    monkeypatch.setattr("pressgauge.crawler.discovery.MAX_LINK_SOURCES", 4)
    site.pages = {f"/map-{number}.xml": make_sitemap({}) for number in range(10)}
    site.pages["/index.xml"] = make_sitemap_index(dict.fromkeys(map(site.build_url, site.pages)))
    site.pages |= {
        "/map-9.xml": make_sitemap({site.build_url("/a/1"): None}),
        "/a/1": make_article_html("Flood"),
    }
    crawl_site(site, crawl_state, source_fields={"url": site.build_url("/index.xml")})
    assert set(index_articles_by_title(crawl_state)) == {"Flood"}
