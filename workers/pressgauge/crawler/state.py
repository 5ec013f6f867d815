"""A crawl's options, persistent state and reports. Importing this module does not load Scrapy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Protocol
from zoneinfo import ZoneInfo

from pressgauge.articles import (
    Article,
    CachedLinkSource,
    FetchRecord,
    Period,
    SavedBatch,
    StoredPage,
    compute_url_id,
)
from pressgauge.config.sources import CrawlSettings, SourceSettings
from pressgauge.outcomes import Outcome


class CrawlState(Protocol):
    """What persists between crawls. One thread calls its methods, while the caller of `crawl_sources` waits."""

    def load_fetch_records(self, urls: Sequence[str]) -> dict[str, FetchRecord]:
        """Return the record of each of `urls` that has one, keyed by the URL as passed."""

    def save_batch(
        self, articles: Sequence[Article], fetch_records: Sequence[FetchRecord], pages: Sequence[StoredPage]
    ) -> SavedBatch:
        """Save `articles`, `fetch_records` and `pages` in one transaction, and return what was saved."""

    def load_cached_link_source(self, source_url: str, url: str) -> CachedLinkSource | None:
        """Return the response from `url` that was cached for the source at `source_url`, or None."""

    def cache_link_source(self, source_url: str, url: str, link_source: CachedLinkSource) -> None:
        """Cache `link_source` as the response from `url` for the source at `source_url`."""

    def list_retry_urls(self, source_url: str) -> list[str]:
        """Return the last week's URLs of `source_url` that failed transiently. Their feed may have dropped them."""

    def list_engagement_refresh_urls(self, source_url: str) -> list[str]:
        """Return the article URLs of `source_url` that turned 7 or 30 days old since their last fetch."""

    def cancel_operation(self) -> None:
        """Make the call that is in progress, if any, raise. This method alone is called from another thread."""


@dataclass
class InMemoryCrawlState:
    """A `CrawlState` that persists nothing, for previews and tests."""

    articles: dict[str, Article] = field(default_factory=dict)  # by id
    fetch_records: dict[str, FetchRecord] = field(default_factory=dict)  # by URL id
    cached_link_sources: dict[tuple[str, str], CachedLinkSource] = field(default_factory=dict)

    def load_fetch_records(self, urls: Sequence[str]) -> dict[str, FetchRecord]:
        """Return the record of each of `urls` that has one, keyed by the URL as passed."""
        return {url: record for url in urls if (record := self.fetch_records.get(compute_url_id(url)))}

    def save_batch(
        self, articles: Sequence[Article], fetch_records: Sequence[FetchRecord], pages: Sequence[StoredPage]
    ) -> SavedBatch:
        """Save `articles` and `fetch_records` as they are, and discard `pages`."""
        previous_count = len(self.articles)
        self.articles |= {article.id: article for article in articles}
        self.fetch_records |= {compute_url_id(record.url): record for record in fetch_records}
        return SavedBatch(len(self.articles) - previous_count, fetch_records)

    def load_cached_link_source(self, source_url: str, url: str) -> CachedLinkSource | None:
        """Return the response from `url` that was cached for the source at `source_url`, or None."""
        return self.cached_link_sources.get((source_url, url))

    def cache_link_source(self, source_url: str, url: str, link_source: CachedLinkSource) -> None:
        """Cache `link_source` as the response from `url` for the source at `source_url`."""
        self.cached_link_sources[source_url, url] = link_source

    def list_retry_urls(self, source_url: str) -> list[str]:
        """Return no URLs: a page is retried only while a link source lists it."""
        return []

    def list_engagement_refresh_urls(self, source_url: str) -> list[str]:
        """Return no URLs: this state does not record when a page was fetched."""
        return []

    def cancel_operation(self) -> None:
        """Do nothing: no call of this state can block."""


@dataclass(frozen=True)
class CrawlOptions:
    """The options and the state that all sources of one crawl share."""

    period: Period
    zone: ZoneInfo  # the workspace's
    settings: CrawlSettings
    state: CrawlState
    is_polling: bool = False  # read only feeds where they suffice, and retry no page
    is_preview: bool = False  # stop reading link sources once they list `max_pages_per_source` pages
    # By source URL: the day from which a source that has missed days catches up, in place of `period.first`.
    first_days: Mapping[str, date] = field(default_factory=dict)
    # Called with each report as soon as its source is finished, by the thread that uses `state`.
    on_report: Callable[[SourceReport], None] | None = None
    # Normalized URLs that a source has queued, so that a page that two sources list is fetched once.
    claimed_urls: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class SourceFailure:
    """Why an entire source failed."""

    message: str  # for display only
    is_blocked: bool = False


@dataclass(frozen=True)
class SourceReport:
    """The result of crawling one source."""

    source: SourceSettings
    stored_count: int  # new articles
    # Excludes the pages that an earlier crawl finished with, and those listed with a date outside the period.
    skip_counts: Mapping[Outcome, int]
    failure: str | None  # the error message, if no link source could be read or every page failed
    # The site refuses the crawler: HTTP 401, 403, 429 or 451, robots.txt, a captcha or a consent page.
    is_blocked: bool = False
    listed_count: int = 0  # pages that its feeds, sitemaps and sections list, new or not
    has_feed_gap: bool = False  # a feed had no item in common with its previous version
    median_item_age: timedelta | None = None  # in the feed with the newest items
    # By URL, for every link source that was tried. None for one that was read.
    link_source_errors: Mapping[str, Outcome | None] = field(default_factory=dict)
    # The days of the crawled period that may lack articles, each with the main cause. A day is here if its articles
    # may not all have been listed, or if a listed page that may be of that day was not read and could be later.
    # With `failure` set, every day of the period may lack articles.
    missed_days: Mapping[date, Outcome] = field(default_factory=dict)
    needs_rendering: bool = False  # its pages have their text only after JavaScript has run
