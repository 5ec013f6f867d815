"""Tests of the days that discovery finds covered, and of its fetch order, on a site without a server."""

import asyncio
import json
import math
from datetime import UTC, datetime, time, timedelta
from random import Random
from types import SimpleNamespace
from urllib.parse import urljoin
from zoneinfo import ZoneInfo

import pytest
from scrapy.http import Response

from pressgauge.articles import FetchRecord, Period
from pressgauge.config.sources import CrawlSettings, SourceSettings
from pressgauge.crawler.discovery import UrlDiscovery
from pressgauge.crawler.link_following import LinkFollower
from pressgauge.crawler.link_sources import LinkEntry, TimeZones
from pressgauge.crawler.middlewares import FetchError
from pressgauge.crawler.state import CrawlOptions, InMemoryCrawlState
from pressgauge.crawler.url_selection import select_due_entries
from pressgauge.outcomes import Outcome, OutcomeCode
from tests.crawler.mock_site import (
    HOME_PAGE_HTML,
    make_feed,
    make_links_html,
    make_sitemap,
    make_sitemap_index,
)

BASE_URL = "http://daily.test/"
ZONE = ZoneInfo("UTC")
ZONES = TimeZones(ZONE, ZONE)
TOO_SHORT = Outcome(OutcomeCode.LISTING_TOO_SHORT)
STALE = Outcome(OutcomeCode.LISTING_STALE)
HTTP_500 = Outcome(OutcomeCode.HTTP_ERROR, http_status=500)
SITEMAP_FAILED = Outcome(OutcomeCode.LINK_SOURCE_FAILED, cause=HTTP_500)


def get_day(age_days):
    return datetime.now(UTC).date() - timedelta(days=age_days)


def make_items(*ages_days, start=0):
    """Return feed items by URL, numbered from `start` and published at the start of the days `ages_days` ago."""
    return {
        f"{BASE_URL}a/{number}": datetime.combine(get_day(age), time(), UTC).isoformat()
        for number, age in enumerate(ages_days, start)
    }


def make_home_page(*paths):
    return HOME_PAGE_HTML.replace("</html>", make_links_html(*paths))


def make_record(path, age_days, code=OutcomeCode.STORED, **fields):
    return FetchRecord(urljoin(BASE_URL, path), "Daily", Outcome(code), get_day(age_days), **fields)


def index_records(*records):
    return {record.url: record for record in records}


class StubSite:
    """A fetcher that serves `pages`, which maps a path to a body or an HTTP status."""

    deadline = math.inf

    def __init__(self):
        self.pages = {"/": HOME_PAGE_HTML}
        self.requested_paths = []
        self.state = InMemoryCrawlState()

    async def fetch_url(self, url, *_):
        path = url.removeprefix(BASE_URL[:-1])
        self.requested_paths.append(path)
        body = self.pages.get(path, 404)
        if isinstance(body, int):
            raise FetchError.from_status(body)
        return Response(url, body=body.encode())

    async def load_robots_rules(self, url):
        return SimpleNamespace(sitemaps=[])

    def discover_urls(self, path="/", period=None, **options):
        """Run and return a discovery from `path` for `period`, which by default starts three days ago."""
        self.requested_paths.clear()
        self.options = CrawlOptions(
            period or Period(get_day(3)), ZONE, CrawlSettings(), self.state, **options
        )
        source = SourceSettings(name="Daily", url=urljoin(BASE_URL, path))
        discovery = UrlDiscovery(source, self.options, ZONES, SimpleNamespace(fetcher=self))
        asyncio.run(discovery.discover_urls())
        return discovery

    def list_due_urls(self, records_by_url=None):
        """Run a discovery, and return the URLs to fetch in order."""
        entries = list(self.discover_urls().entries.values())
        return [entry.url for entry in select_due_entries(entries, records_by_url or {}, self.options)]


@pytest.fixture
def site():
    return StubSite()


def list_gaps(discovery):
    """Return the gaps of today and the three days before it."""
    return [discovery.find_listing_gap(get_day(age)) for age in range(4)]


@pytest.mark.parametrize("ages_days", [(400, 0, 0, 1, 1, 1), (0, 0, 1, 1, 1, 400), (2, 0, 0, 1, 1, 1)])
def test_pinned_item_does_not_extend_the_days_that_a_feed_covers(site, ages_days):
    site.pages["/feed.xml"] = make_feed(make_items(*ages_days))
    discovery = site.discover_urls()
    assert list_gaps(discovery) == [None, TOO_SHORT, TOO_SHORT, TOO_SHORT]
    assert discovery.link_start_url == BASE_URL


@pytest.mark.parametrize("is_dated", [True, False])
def test_pinned_item_is_no_overlap_between_two_readings(site, is_dated):
    for start in (0, 20):
        items = make_items(400, start=99) | make_items(0, 0, 0, 0, 0, start=start)
        site.pages["/feed.xml"] = make_feed(items if is_dated else dict.fromkeys(items))
        discovery = site.discover_urls(is_polling=True)
    assert discovery.has_feed_gap
    assert "/sitemap.xml" in site.requested_paths


def test_overlapping_readings_cover_and_list_what_the_feed_has_dropped(site):
    items = list(make_items(*(index // 3 for index in range(15))).items())
    for start in (10, 6, 2, 0):
        site.pages["/feed.xml"] = make_feed(dict(items[start : start + 5]))
        discovery = site.discover_urls(is_polling=True)
    assert (list_gaps(discovery), len(discovery.entries)) == ([None] * 4, 15)


def test_overlap_after_a_gap_does_not_cover_the_missed_days(site):
    items = list(make_items(*(index // 4 for index in range(20))).items())
    for start in (15, 1, 0):
        site.pages["/feed.xml"] = make_feed(dict(items[start : start + 5]))
        discovery = site.discover_urls()
    assert list_gaps(discovery) == [None, TOO_SHORT, TOO_SHORT, TOO_SHORT]


@pytest.mark.parametrize("ages_days", [(), (9,), (8, 9, 30, 31, 90, 91)])
def test_quiet_site_has_no_gap(site, ages_days):
    items = make_items(*ages_days)
    site.pages = {"/": make_home_page(*items), "/feed.xml": make_feed(items)}
    discovery = site.discover_urls()
    discovery.update_coverage({})
    assert list_gaps(discovery) == [None] * 4
    assert bool(discovery.link_start_url) == (not items)  # an empty feed may be an abandoned one
    assert not any(discovery.errors_by_url.values())


@pytest.mark.parametrize("is_polling", [False, True])
def test_frozen_feed_starts_link_following_and_is_reported(site, is_polling):
    site.pages = {"/": make_home_page("/a/50", "/a/51"), "/feed.xml": make_feed(make_items(8, 9, 10, 11, 12))}
    discovery = site.discover_urls(is_polling=is_polling)
    follower = LinkFollower(discovery.link_start_url, Period(), discovery.home_page_links)
    discovery.update_coverage(index_records(make_record("/a/50", 0), make_record("/a/51", 0)), follower)
    assert discovery.errors_by_url[f"{BASE_URL}feed.xml"].outcome == STALE
    assert discovery.find_listing_gap(get_day(2)) == STALE


def test_feed_that_froze_within_the_period_starts_link_following(site):
    site.pages["/feed.xml"] = make_feed(make_items(1, 2, 3, 4, 5))
    assert not site.discover_urls().link_start_url
    site.pages["/"] = make_home_page("/a/50")
    assert site.discover_urls().link_start_url


def test_forbidden_home_page_does_not_hide_feeds_and_sitemaps(site):
    site.pages = {
        "/": 403,
        "/feed": make_feed(make_items(0)),
        "/sitemap.xml": make_sitemap(make_items(1, 9, start=1)),
    }
    discovery = site.discover_urls()
    assert (len(discovery.entries), list_gaps(discovery)) == (3, [None] * 4)


def test_feed_that_a_forbidden_home_page_declared_earlier_is_read(site):
    site.pages = {"/": HOME_PAGE_HTML.replace("feed.xml", "export"), "/export": make_feed(make_items(0))}
    site.discover_urls()
    site.pages["/"] = 403
    assert site.discover_urls().entries


@pytest.mark.parametrize(
    ("path", "expected_count"), [("/?feed=rss2&cat=7", 1), ("/?cat=7", 1), ("/?feed=rss2", 3)]
)
def test_only_a_site_wide_feed_is_completed_from_the_sitemap(site, path, expected_count):
    site.pages = dict.fromkeys(["/?feed=rss2&cat=7", "/?feed=rss2"], make_feed(make_items(0)))
    site.pages["/?cat=7"] = HOME_PAGE_HTML.replace("/feed.xml", "/?feed=rss2&amp;cat=7")
    site.pages["/sitemap.xml"] = make_sitemap(make_items(0, 1, 2))
    assert len(site.discover_urls(path).entries) == expected_count


def test_backfill_whose_sitemap_fails_has_a_gap(site):
    site.pages |= {"/feed.xml": make_feed(make_items(0)), "/sitemap.xml": 500}
    discovery = site.discover_urls(period=Period(get_day(30), get_day(30)))
    assert discovery.find_listing_gap(get_day(30)) == SITEMAP_FAILED


def test_failed_sitemap_is_no_gap_on_the_days_that_the_feed_covers(site):
    site.pages |= {"/feed.xml": make_feed(make_items(0, 0, 1, 1, 2)), "/sitemap.xml": 500}
    assert list_gaps(site.discover_urls()) == [None, None, SITEMAP_FAILED, SITEMAP_FAILED]


def test_failed_child_sitemap_is_a_gap_only_on_the_days_that_it_may_list(site):
    last_modified = {f"{BASE_URL}old.xml": f"{get_day(2)}T12:00:00Z", f"{BASE_URL}new.xml": None}
    site.pages = {
        "/sitemap.xml": make_sitemap_index(last_modified),
        "/old.xml": 500,
        "/new.xml": make_sitemap(make_items(0, 1, 2)),
    }
    assert list_gaps(site.discover_urls("/sitemap.xml")) == [None, None, SITEMAP_FAILED, SITEMAP_FAILED]


@pytest.mark.parametrize(
    ("is_last_page_read", "expected"), [(True, [None] * 4), (False, [HTTP_500] * 4)], ids=["read", "failed"]
)
def test_link_following_covers_the_sections_that_it_read(is_last_page_read, expected):
    def make_links(*paths):
        return [LinkEntry(urljoin(BASE_URL, path), origin="link") for path in paths]

    follower = LinkFollower(BASE_URL, Period(), make_links("/world", "/a/0"))
    follower.select_next_links(should_paginate=True)
    follower.add_links(f"{BASE_URL}world", make_links("/a/0", "/a/1", "/world?page=2"))
    follower.select_next_links(should_paginate=True)
    records = [make_record(f"/a/{age}", age) for age in range(3)]
    if is_last_page_read:
        follower.add_links(f"{BASE_URL}world?page=2", make_links("/a/2", "/world"))
    else:
        records.append(FetchRecord(f"{BASE_URL}world?page=2", "Daily", HTTP_500, should_retry=True))
    coverage = follower.compute_coverage(index_records(*records), {})
    assert [coverage.find_gap(get_day(age)) for age in range(4)] == expected


def test_home_page_alone_covers_back_to_its_oldest_link():
    records = index_records(*(make_record(f"/a/{number}", number // 2) for number in range(6)))
    follower = LinkFollower(BASE_URL, Period(), [LinkEntry(url, origin="link") for url in records])
    coverage = follower.compute_coverage(records, {})
    assert [coverage.find_gap(get_day(age)) for age in range(4)] == [None, None, TOO_SHORT, TOO_SHORT]


def make_next_link_feed(items, next_path):
    link = f'<link xmlns="http://www.w3.org/2005/Atom" rel="next" href="{next_path}"/>'
    return make_feed(items).replace("<channel>", f"<channel>{link}")


def make_json_feed(items, next_path):
    json_items = [{"url": url, "date_published": published_at} for url, published_at in items.items()]
    return json.dumps({"items": json_items, "next_url": next_path})


def make_wordpress_feed(items, _):
    return make_feed(items).replace("<channel>", "<channel><generator>https://wordpress.org/</generator>")


@pytest.mark.parametrize("make_page", [make_next_link_feed, make_json_feed, make_wordpress_feed])
def test_paged_feed_is_read_until_it_covers_the_period(site, make_page):
    for index in range(9):
        path = f"/feed.xml?paged={index + 1}" if index else "/feed.xml"
        site.pages[path] = make_page(
            make_items(*[index] * 5, start=5 * index), f"/feed.xml?paged={index + 2}"
        )
    discovery = site.discover_urls()
    assert (len(discovery.entries), list_gaps(discovery), discovery.link_start_url) == (25, [None] * 4, None)
    site.discover_urls(is_polling=True)
    assert site.requested_paths == ["/", "/feed.xml"]


@pytest.mark.parametrize("is_ignored", [True, False])
def test_unsupported_page_parameter_does_not_complete_a_feed(site, is_ignored):
    site.pages["/feed.xml"] = make_wordpress_feed(make_items(0, 0, 0, 0, 0), None)
    site.pages["/feed.xml?paged=2"] = site.pages["/feed.xml"] if is_ignored else 404
    assert list_gaps(site.discover_urls()) == [TOO_SHORT] * 4


@pytest.mark.parametrize(
    ("post_name", "other_names"),
    [
        ("post-sitemap", ["page-sitemap", "post_tag-sitemap", "author-sitemap", "category-sitemap"]),
        (
            "wp-sitemap-posts-post-1",
            ["wp-sitemap-posts-page-1", "wp-sitemap-taxonomies-post_tag-1", "wp-sitemap-users-1"],
        ),
        ("sitemap-posts", ["sitemap-pages", "sitemap-authors", "sitemap-tags"]),
    ],
)
def test_sitemaps_of_tags_authors_and_static_pages_are_not_read(site, post_name, other_names):
    names = [*other_names, post_name]
    site.pages["/sitemap.xml"] = make_sitemap_index({f"{BASE_URL}{name}.xml": None for name in names})
    site.pages |= {f"/{name}.xml": make_sitemap({f"{BASE_URL}{name}/": None}) for name in names}
    assert site.list_due_urls() == [f"{BASE_URL}{post_name}/"]


def test_numbered_sitemap_pages_are_not_taken_for_static_pages(site):
    names = ["sitemap-news", "sitemap-page-2"]
    site.pages["/sitemap.xml"] = make_sitemap_index({f"{BASE_URL}{name}.xml": None for name in names})
    site.pages |= {f"/{name}.xml": make_sitemap({f"{BASE_URL}{name}/": None}) for name in names}
    assert len(site.list_due_urls()) == 2


def make_slug_url(number):
    return BASE_URL + "story-" + "-".join(chr(ord("a") + int(digit)) for digit in f"{number:04}")


@pytest.mark.parametrize("evidence", ["first", "last", "id", "date", "home page", "last reading"])
def test_newest_url_of_an_undated_sitemap_is_fetched_before_the_archive(site, evidence):
    urls = [f"{BASE_URL}a/{number}" if evidence == "id" else make_slug_url(number) for number in range(300)]
    newest_url = f"{BASE_URL}{get_day(1):%Y/%m/%d}/flood" if evidence == "date" else urls[-1]
    urls.pop()
    Random(0).shuffle(urls)
    if evidence == "last reading":
        site.pages["/sitemap.xml"] = make_sitemap(dict.fromkeys(urls))
        site.discover_urls()
    if evidence == "home page":
        site.pages["/"] = make_links_html(newest_url)
    urls.insert({"first": 0, "last": len(urls)}.get(evidence, 150), newest_url)
    site.pages["/sitemap.xml"] = make_sitemap(dict.fromkeys(urls))
    assert newest_url in site.list_due_urls()[:3]


def test_retry_does_not_wait_behind_the_undated_archive(site):
    site.pages["/sitemap.xml"] = make_sitemap(dict.fromkeys(map(make_slug_url, range(100))))
    record = FetchRecord(make_slug_url(50), "Daily", HTTP_500, should_retry=True)
    assert site.list_due_urls(index_records(record))[0] == record.url


@pytest.mark.parametrize("code", [OutcomeCode.STORED, OutcomeCode.OUTSIDE_PERIOD])
@pytest.mark.parametrize(("listed_age_days", "expected_count"), [(0, 1), (30, 0)])
def test_url_listed_with_a_later_publication_date_is_fetched_again(
    site, code, listed_age_days, expected_count
):
    site.pages["/feed.xml"] = make_feed(make_items(listed_age_days))
    record = make_record("/a/0", 30, code, modified_at=datetime.combine(get_day(30), time(), UTC))
    assert len(site.list_due_urls(index_records(record))) == expected_count


def test_empty_reading_does_not_hide_a_gap_between_the_readings_around_it(site):
    for items in (make_items(8, 8, 9, 9, 9), {}, make_items(0, 0, 0, 1, 1, start=20)):
        site.pages["/feed.xml"] = make_feed(items)
        discovery = site.discover_urls()
    assert (discovery.has_feed_gap, list_gaps(discovery)) == (True, [None, TOO_SHORT, TOO_SHORT, TOO_SHORT])


def test_period_without_a_start_must_cover_the_days_to_catch_up(site):
    site.pages["/feed.xml"] = make_feed(make_items(0, 0, 0, 1, 1))
    assert not site.discover_urls(period=Period()).link_start_url
    assert site.discover_urls(period=Period(), first_days={BASE_URL: get_day(3)}).link_start_url


def test_items_that_a_resumed_feed_lists_after_the_period_began_are_due(site):
    site.pages["/feed.xml"] = make_feed(make_items(9, 10))
    assert site.list_due_urls() == []
    late_items = make_items(0, 5, 6, start=10)
    site.pages["/feed.xml"] = make_feed(late_items | make_items(9, 10))
    assert site.list_due_urls() == list(late_items)
