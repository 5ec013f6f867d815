"""URL discovery: from a source's URL, through its feeds and sitemaps, to the pages that they list.

Each step is taken only while the link sources read so far leave a day uncovered: feeds, sitemaps, the later pages of
feeds, link following. `find_listing_gap` reports the days that stay uncovered, on the same evidence.
"""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from http import HTTPStatus
from statistics import median_low
from urllib.parse import parse_qsl, urljoin, urlsplit

from pressgauge.articles import POSTS_CORPUS, FetchRecord, normalize_url
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.canonical_pages import PageLoader
from pressgauge.crawler.feed_history import Feed, find_start_day
from pressgauge.crawler.link_following import LinkCoverage, LinkFollower
from pressgauge.crawler.link_source_reader import LinkSourceReader, Reading
from pressgauge.crawler.link_sources import LinkEntry, LinkSource, TimeZones
from pressgauge.crawler.listing_coverage import (
    Listing,
    find_common_gap,
    find_run_start_day,
    get_article_day,
    select_main_cause,
)
from pressgauge.crawler.middlewares import FetchError
from pressgauge.crawler.sitemap_structure import SitemapListing, rank_by_recency, select_article_sitemaps
from pressgauge.crawler.state import CrawlOptions, SourceFailure
from pressgauge.extraction import RejectedPage
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.publication_dates import PublicationDate
from pressgauge.parsing.urls import (
    get_section_path,
    is_home_page,
    is_taxonomy_url,
    is_within_section,
    looks_like_article,
    parse_url_day,
    resolve_http_url,
)

MAX_LINK_SOURCES = 500
MAX_ENTRIES = 500_000
MAX_FEED_PAGES = 50
_MAX_LISTING_DELAY = timedelta(hours=2)  # a cached feed or sitemap may lag this far behind the home page
_MAX_QUIET_PERIOD = timedelta(days=14)  # after this long without an item, the site's sections are checked
_DEFAULT_FEED_PATHS = ("/feed", "/rss.xml", "/feed.xml", "/atom.xml")
_DEFAULT_SITEMAP_PATHS = ("/sitemap.xml", "/sitemap_index.xml", "/wp-sitemap.xml", "/sitemap.txt")
_SITE_WIDE_FEED_PATTERN = re.compile(r"([/._-]|rss2?|feeds?|atom|index|all|latest|xml|json|php)*")


class UrlDiscovery:
    """Finds the page URLs of one source. `discover_urls` sets the public attributes."""

    def __init__(
        self, source: SourceSettings, options: CrawlOptions, zones: TimeZones, page_loader: PageLoader
    ) -> None:
        self._source = source
        self._options = options
        self._page_loader = page_loader
        self._reader = LinkSourceReader(source.url, options.state, zones, page_loader)
        self._today = datetime.now(options.zone).date()
        # The first day that must be covered. A period without a start accepts articles of any earlier day too.
        self._first_day = options.period.first or options.first_days.get(source.url)

        self.entries: dict[str, LinkEntry] = {}  # by normalized URL
        # Where link following starts. Set only if feeds and sitemaps are insufficient.
        self.link_start_url: str | None = None
        self.home_page_links: Sequence[LinkEntry] = ()
        self.errors_by_url = self._reader.errors_by_url  # None for a link source that was read
        self.has_feed_gap = False
        self.median_item_age: timedelta | None = None

        self._seen_urls = {source.url}
        self._section_url = urljoin(source.url, "/")  # the pages under it belong to the source
        self._has_read_listing = False  # a link source that leads to no further one was read
        self._feeds: list[Feed] = []
        self._failed_feeds: list[Listing] = []
        self._sitemaps = SitemapListing()
        self._link_coverage: LinkCoverage | None = None
        self._days_by_url: dict[str, date] = {}  # the known publication days, by normalized URL
        self._unlisted_links: list[LinkEntry] = []  # on the start page; possibly newer than every listed page

    async def find_failure(self) -> SourceFailure | None:
        """Return why no link source could be read, or None if one was.

        A captcha or a consent page may have been served in place of the home page or a feed.
        """
        if self._has_read_listing:
            return None
        html_page = self._reader.last_html_page
        if html_page and (rejection := await self._find_rejection()) and rejection.is_blocked:
            return SourceFailure(f"{rejection.outcome} at {html_page[0]}", is_blocked=True)
        for url, error in self.errors_by_url.items():
            if error:
                return SourceFailure(f"{error.outcome} at {url}", is_blocked=error.is_blocked)
        return SourceFailure(f"no feed, sitemap or article found at {self._source.url}")

    def find_listing_gap(self, day: date) -> Outcome | None:
        """Return why the link sources that were read may not list every article of `day`, or None if they do."""
        gaps = self._list_gaps(day)
        if not all(gaps):
            return None
        causes = [
            Outcome(OutcomeCode.LINK_SOURCE_FAILED, cause=error.outcome)
            for url, error in self.errors_by_url.items()
            if error
            and error.outcome.code is not OutcomeCode.LISTING_STALE
            and (url == self._source.url or not self._has_read_listing)
        ]
        cause = select_main_cause([*gaps, *causes])
        if (
            cause and cause.code is OutcomeCode.LISTING_TOO_SHORT
        ):  # nothing failed, so short lists are trusted
            return cause if all(self._list_gaps(day, is_strict=False)) else None
        return cause

    def update_coverage(
        self, records_by_url: Mapping[str, FetchRecord], link_follower: LinkFollower | None = None
    ) -> None:
        """Add the evidence of the fetched pages: their `records_by_url`, and what `link_follower` reached."""
        for url, entry in self.entries.items():
            if day := get_article_day(records_by_url.get(entry.url)):
                self._days_by_url.setdefault(url, day)
        if link_follower:
            self._add_linked_days(link_follower.list_article_links(), records_by_url)
            self._link_coverage = link_follower.compute_coverage(records_by_url, self._days_by_url)
        for feed in self._feeds:
            days = [day for item in feed.items if (day := self._days_by_url.get(normalize_url(item.url)))]
            if days and not find_start_day(feed.items):  # the pages supply the dates that the feed lacks
                feed.listing.start_day = min(feed.listing.start_day or date.max, find_run_start_day(days))
        self._detect_freezes()
        used_feeds = [
            feed for feed in self._feeds if feed.listing.urls
        ]  # one that was always empty has not stopped
        if all(feed.listing.frozen_day for feed in used_feeds):
            for feed in used_feeds:
                self.errors_by_url[feed.url] = FetchError(Outcome(OutcomeCode.LISTING_STALE))

    async def discover_urls(self) -> None:
        """Read the source's URL and the feeds and sitemaps that it leads to, and collect their pages in `entries`."""
        source_entry = LinkEntry(self._source.url)
        reading = await self._reader.read_link_source(source_entry)
        if not reading:
            await self._discover_without_start_page()
        elif reading.link_source.kind != "page":
            await self._read_link_sources(self._add_reading(source_entry, reading), self._sitemaps)
            is_site_wide = (
                self._feeds and _is_site_wide_feed(self._source.url) and _is_site_wide_feed(reading.url)
            )
            if is_site_wide and self._source.corpus != POSTS_CORPUS:
                self._section_url = urljoin(reading.url, "/")
                if self._has_uncovered_days() or (self._is_quiet() and not self._options.is_polling):
                    await self._read_sitemaps()
            await self._read_feed_pages()
        elif await self._is_article_preview(reading.url):
            self._has_read_listing = True
            self._add_entry(LinkEntry(reading.url))
        else:
            await self._discover_from_page(reading.url, reading.link_source, reading)
        self._save_feed_histories()

    async def _is_article_preview(self, url: str) -> bool:
        """Return whether this is a preview of the source's rules on the one article at `url`."""
        if not (self._options.is_preview and looks_like_article(url)):
            return False
        rejection = await self._find_rejection()
        return not rejection or rejection.outcome.is_rule_error

    async def _find_rejection(self) -> RejectedPage | None:
        """Extract the last HTML page, and return its rejection if it holds no article."""
        if not self._reader.last_html_page:
            return None
        content = await self._page_loader.extract_content(*self._reader.last_html_page)
        return content if isinstance(content, RejectedPage) else None

    async def _discover_without_start_page(self) -> None:
        """Read the feeds and sitemaps of a site whose start page answers with an HTTP error."""
        url = self._source.url
        error = self.errors_by_url[url]
        if not error or error.outcome.code is not OutcomeCode.HTTP_ERROR:
            return
        if error.outcome.http_status == HTTPStatus.TOO_MANY_REQUESTS:  # that applies to the entire host
            return
        page = self._reader.load_cached_version(url) or (LinkSource("page") if is_home_page(url) else None)
        if page and page.kind == "page":
            await self._discover_from_page(url, replace(page, pages=()), None)

    async def _discover_from_page(self, start_url: str, page: LinkSource, reading: Reading | None) -> None:
        """Try the feeds of a home or section `page`, then the site's sitemaps, then link following.

        `reading` is None if the page could not be fetched.
        """
        if not get_section_path(self._source.url):  # the entire site, even if it redirects to `/en/`
            start_url = urljoin(start_url, "/")
        self._section_url = start_url
        is_section = bool(get_section_path(start_url))
        query = _parse_query(self._source.url)
        await self._read_feeds(
            feed for feed in page.link_sources if query and query <= _parse_query(feed.url)
        )
        is_query_section = bool(self._feeds)  # as `/?cat=7`, whose pages no path identifies
        if is_section and not self._feeds:
            await self._read_feeds(feed for feed in page.link_sources if not _is_site_wide_feed(feed.url))
        if not self._feeds:
            await self._read_feeds(page.link_sources)
        for guessed_feed in _build_guessed_entries(start_url, _DEFAULT_FEED_PATHS):
            if not (self._feeds or is_section or page.link_sources):
                await self._read_feeds([guessed_feed])
        if self._source.corpus == POSTS_CORPUS or is_query_section:
            await self._read_feed_pages()
            return
        self._compare_with_start_page(page, reading)
        is_full_crawl = not (is_section or self._options.is_polling)  # a feed may omit parts of the site
        if is_full_crawl or not self._feeds or self._has_uncovered_days() or self._may_be_frozen():
            await self._read_sitemaps()
        await self._read_feed_pages()
        for link in page.pages:
            if entry := self.entries.get(url := normalize_url(link.url)):
                self.entries[url] = replace(entry, is_recent=True)
        if reading and self._should_follow_links(is_section):
            self.link_start_url = start_url
            self.home_page_links = page.pages

    def _should_follow_links(self, is_section: bool) -> bool:
        if not self._feeds:
            if not self.entries and any(error and error.is_blocked for error in self.errors_by_url.values()):
                return False
            if is_section:  # a section's articles may have URLs outside its path
                return True
        is_dormant = not self._options.is_polling and self._is_quiet(_MAX_QUIET_PERIOD)
        return self._has_uncovered_days() or self._may_be_frozen() or is_dormant

    def _list_gaps(self, day: date, *, is_strict: bool = True) -> list[Outcome | None]:
        """Return the gap on `day` of the feeds, of the sitemaps and, if they were followed, of the links."""
        feed_listings = [feed.listing for feed in self._feeds] + self._failed_feeds
        gaps = [
            find_common_gap(feed_listings, day, is_strict=is_strict),
            self._sitemaps.find_gap(day, is_strict=is_strict),
        ]
        return (
            [*gaps, self._link_coverage.find_gap(day, is_strict=is_strict)] if self._link_coverage else gaps
        )

    def _has_uncovered_days(self) -> bool:
        """Return whether the link sources read so far leave a day uncovered that this crawl must collect.

        A poll, or a crawl without a first day, must collect only what a feed has dropped since its last reading.
        """
        self._detect_freezes()
        period = self._options.period
        last_day = min(period.last or self._today, self._today)
        first_day = self._first_day
        if self._options.is_polling or not first_day:
            if gap_days := [feed.gap_day for feed in self._feeds if feed.gap_day]:
                return self._sitemaps.find_gap(max(min(gap_days), first_day or date.min)) is not None
            first_day = last_day
            if any(not feed.listing.frozen_day for feed in self._feeds):
                return False
            if self.entries and not self._feeds and not self._sitemaps.frozen_day:
                return False
        days = (first_day + timedelta(days=offset) for offset in range((last_day - first_day).days + 1))
        return any(all(self._list_gaps(day)) for day in days)

    def _list_listings(self) -> list[Listing]:
        return [self._sitemaps, *(feed.listing for feed in self._feeds)]

    def _detect_freezes(self) -> None:
        for listing in self._list_listings():
            if listing is not self._sitemaps or self._sitemaps.sitemap_count:
                listing.detect_freeze(self._days_by_url, self._options.period)

    def _find_newest_date(self) -> PublicationDate | None:
        dates = filter(None, (listing.newest_date for listing in self._list_listings()))
        return max(dates, key=lambda newest_date: newest_date.at, default=None)

    def _is_quiet(self, margin: timedelta = timedelta()) -> bool:
        """Return whether no listed page is dated in the period, or within `margin` before it."""
        newest_date = self._find_newest_date()
        first_day = self._options.period.first
        if not newest_date:
            return not self.entries and not self._sitemaps.start_day
        return bool(first_day and newest_date.day + margin < first_day) and not self._sitemaps.has_later_items

    def _compare_with_start_page(self, page: LinkSource, reading: Reading | None) -> None:
        """Note the days of the articles that `page` links, and the links that may be newer than the feeds."""
        links = [link for link in page.pages if looks_like_article(link.url)]
        links = [link for link in links if is_within_section(link.url, self._section_url)]
        if not (links and reading):
            return
        records_by_url = self._options.state.load_fetch_records([link.url for link in links])
        self._add_linked_days(links, records_by_url)
        previous_page = self._reader.parse_previous_version(reading) or page
        previous_urls = {link.url for link in previous_page.pages}
        self._unlisted_links = [
            replace(link, is_recent=link.url not in previous_urls)
            for link in links
            if link.url not in records_by_url and link.may_be_in_period(self._options.period)
        ]

    def _add_linked_days(self, links: Iterable[LinkEntry], records_by_url: Mapping[str, FetchRecord]) -> None:
        for link in links:
            day = get_article_day(records_by_url.get(link.url)) or parse_url_day(link.url)
            if day and day <= self._today and is_within_section(link.url, self._section_url):
                self._days_by_url.setdefault(normalize_url(link.url), day)

    def _may_be_frozen(self) -> bool:
        """Return whether the start page links unknown articles while the feeds and sitemaps list nothing new."""
        links = [link for link in self._unlisted_links if normalize_url(link.url) not in self.entries]
        newest_date = self._find_newest_date()
        if not (links and newest_date):
            return bool(links)
        period = self._options.period
        if self._sitemaps.has_later_items or newest_date.day > (period.last or date.max):
            return False
        if newest_date.day < (period.first or self._today - _MAX_QUIET_PERIOD):
            return True
        return datetime.now(UTC) - newest_date.at > _MAX_LISTING_DELAY and any(
            link.is_recent for link in links
        )

    async def _read_feeds(self, entries: Iterable[LinkEntry]) -> None:
        """Read the feeds at `entries`. Beside a working feed, one that is permanently missing is no gap."""
        for entry in entries:
            listing = Listing()
            await self._read_link_sources([entry], listing)
            if listing.failures:
                self._failed_feeds.append(listing)

    async def _read_sitemaps(self) -> None:
        """Read the sitemaps in robots.txt and at the default paths."""
        site_url = self._section_url
        urls = (resolve_http_url(site_url, url) for url in await self._reader.list_robots_sitemaps(site_url))
        await self._read_link_sources(
            select_article_sitemaps([LinkEntry(url) for url in urls if url]), self._sitemaps
        )
        for index, guessed_entry in enumerate(_build_guessed_entries(site_url, _DEFAULT_SITEMAP_PATHS)):
            # robots.txt may name only a sitemap of recent news, so the first path is always tried.
            if index and (
                self._sitemaps.sitemap_count or self._sitemaps.start_day or self._sitemaps.failures
            ):
                break
            await self._read_link_sources([guessed_entry], self._sitemaps)

    async def _read_link_sources(self, entries: Sequence[LinkEntry], listing: Listing) -> None:
        """Read the link sources at `entries` and their children, breadth first. Add failures to `listing`.

        A child's failure always counts. That of one of `entries` counts unless the URL does not exist.
        """
        options = self._options
        queue = deque((entry, False) for entry in entries)
        while queue:
            entry, is_child = queue.popleft()
            if options.is_preview and len(self.entries) >= options.settings.max_pages_per_source:
                return
            if entry.url in self._seen_urls:
                continue
            if reading := await self._read_within_limits(entry):
                queue.extend((child, True) for child in self._add_reading(entry, reading))
            elif (error := self.errors_by_url.get(entry.url)) and (is_child or not _is_missing(error)):
                is_optional = entry.origin == "guess" and (
                    self._sitemaps.sitemap_count or listing is not self._sitemaps
                )
                if not is_optional:
                    listing.failures.append((entry, error.outcome))

    async def _read_within_limits(self, entry: LinkEntry) -> Reading | None:
        self._seen_urls.add(entry.url)
        is_over_limit = len(self._seen_urls) > MAX_LINK_SOURCES or len(self.entries) >= MAX_ENTRIES
        if is_over_limit or self._reader.is_past_deadline:
            self.errors_by_url[entry.url] = FetchError(Outcome(OutcomeCode.LINK_SOURCE_LIMIT))
            return None
        return await self._reader.read_link_source(entry)

    def _add_reading(self, entry: LinkEntry, reading: Reading) -> list[LinkEntry]:
        """Add the pages of `reading`, the feed or sitemap at `entry`. Return the child sitemaps to read next."""
        link_source = reading.link_source
        if link_source.link_sources:
            children = self._sitemaps.select_children(link_source.link_sources, self._options.period)
            self._has_read_listing |= not children
            return children
        self._has_read_listing = True
        if link_source.kind == "feed":
            self._add_feed(entry.url, link_source)
        else:
            self._add_sitemap(reading)
        return []

    def _add_sitemap(self, reading: Reading) -> None:
        pages = [
            page
            for page in reading.link_source.pages
            if not (is_home_page(page.url) or is_taxonomy_url(page.url))
            and is_within_section(page.url, self._section_url)
        ]
        if not pages:
            if reading.url == self._source.url:  # the source is this sitemap, and has no articles
                self._sitemaps.start_day = date.min
            return
        if not all(page.effective_date for page in pages):
            previous_version = self._reader.parse_previous_version(reading)
            previous_pages = previous_version.pages if previous_version else None
            pages = rank_by_recency(pages, previous_pages, self._sitemaps.sitemap_count)
        self._sitemaps.add_sitemap({self._add_entry(page): page for page in pages})

    def _add_feed(self, url: str, link_source: LinkSource) -> None:
        feed = Feed(url, self._reader.load_feed_history(url), self._today)
        self._feeds.append(feed)
        self._add_feed_page(feed, link_source)
        if timestamps := [item.effective_date.at for item in feed.items if item.effective_date]:
            median_age = datetime.now(UTC) - median_low(timestamps)
            self.median_item_age = min(median_age, self.median_item_age or median_age)

    def _add_feed_page(self, feed: Feed, page: LinkSource) -> None:
        feed.add_page(page)
        # A crawl that listed the dropped items may have ended before it fetched them. A post needs no fetch.
        dropped_items = () if self._source.corpus == POSTS_CORPUS else feed.history.dropped_items
        for item in [*feed.mark_late_items(page.pages, self._options.period.first), *dropped_items]:
            if not is_home_page(item.url):
                self._add_entry(item)

    async def _read_feed_pages(self) -> None:
        """Read the later pages of each feed, until it reaches the period's first day or its last reading."""
        for feed in self._feeds:
            for page_index in range(1, MAX_FEED_PAGES):
                entry = feed.next_page
                if not entry or entry.url in self._seen_urls or not self._needs_older_items(feed):
                    break
                reading = await self._read_within_limits(entry)
                if error := self.errors_by_url.get(entry.url):
                    feed.listing.truncation_cause = Outcome(
                        OutcomeCode.LINK_SOURCE_FAILED, cause=error.outcome
                    )
                    break
                page = reading.link_source if reading else LinkSource("feed")
                is_repeated = page.pages and {item.url for item in page.pages} <= {
                    item.url for item in feed.items
                }
                if page.kind != "feed" or is_repeated or not (page.pages or page_index > 1 or reading):
                    break  # the server does not support the guessed page parameter
                self._add_feed_page(feed, page)
                if not (page.next_page and page.pages):  # the feed's last page
                    feed.listing.start_day = date.min
                    break

    def _needs_older_items(self, feed: Feed) -> bool:
        options = self._options
        if options.is_preview or not feed.items:
            return False
        is_only_archive = not (feed.previous_history or self._sitemaps.sitemap_count)  # and it was never read
        if not options.period.first and (feed.gap_day or is_only_archive):
            return True
        first_day = self._first_day
        if not first_day or (feed.listing.start_day or date.max) < first_day:
            return False
        may_page = not options.is_polling or feed.gap_day or is_only_archive
        return bool(may_page and self._sitemaps.find_gap(first_day))

    def _save_feed_histories(self) -> None:
        # A backfill stores none of a feed's new items, so the next poll must still detect the items that it missed.
        if self._today not in self._options.period:
            return
        for feed in self._feeds:
            self.has_feed_gap |= bool(feed.gap_day)
            if (history := feed.history) != feed.previous_history:
                self._reader.save_feed_history(feed.url, history)

    def _add_entry(self, entry: LinkEntry) -> str:
        """Add `entry` and return its normalized URL. Of its variants, keep the shortest with the source's scheme."""
        normalized_url = normalize_url(entry.url)
        if existing_entry := self.entries.get(normalized_url):
            scheme = f"{urlsplit(self._source.url).scheme}:"
            url = min(existing_entry.url, entry.url, key=lambda url: (not url.startswith(scheme), len(url)))
            entry = replace(existing_entry.merge_dates(entry), url=url)
        self.entries[normalized_url] = entry
        if entry.published:
            self._days_by_url[normalized_url] = entry.published.day
        return normalized_url


def _is_missing(error: FetchError) -> bool:
    """Return whether `error` shows that a site names a feed or sitemap that it does not have."""
    is_not_found = error.outcome.http_status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
    return is_not_found or error.outcome.code in (OutcomeCode.ROBOTS_FORBIDDEN, OutcomeCode.PRIVATE_ADDRESS)


def _parse_query(url: str) -> set[tuple[str, str]]:
    return set(parse_qsl(normalize_url(url).partition("?")[2]))


def _is_site_wide_feed(feed_url: str) -> bool:
    """Return whether the path and the query values of `feed_url` name only a format, as `/?feed=rss2` does."""
    parts = [urlsplit(feed_url).path, *(value for _, value in _parse_query(feed_url))]
    return all(_SITE_WIDE_FEED_PATTERN.fullmatch(part) for part in parts)


def _build_guessed_entries(base_url: str, paths: Iterable[str]) -> list[LinkEntry]:
    return [LinkEntry(urljoin(base_url, path), origin="guess") for path in paths]
