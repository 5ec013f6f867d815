"""Conditional requests for one source's feeds, sitemaps and start page, and what is cached of their last reading."""

import time
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

from pydantic import TypeAdapter

from pressgauge.articles import CachedLinkSource
from pressgauge.crawler.canonical_pages import PageLoader
from pressgauge.crawler.compression import compress_body, decompress_body
from pressgauge.crawler.feed_history import FeedHistory
from pressgauge.crawler.link_sources import (
    MAX_LINK_SOURCE_BYTES,
    LinkEntry,
    LinkSource,
    LinkSourceError,
    TimeZones,
    parse_link_source,
)
from pressgauge.crawler.middlewares import FetchError, get_header
from pressgauge.crawler.state import CrawlState
from pressgauge.outcomes import Outcome, OutcomeCode

_HISTORY_ADAPTER = TypeAdapter(FeedHistory)
_HISTORY_KEY_SUFFIX = "#history"  # no link source's URL has a fragment


@dataclass(frozen=True)
class Reading:
    """A link source as it was fetched."""

    url: str  # after redirects
    link_source: LinkSource
    previous_body: bytes | None  # None if it is unchanged, or was not read before


class LinkSourceReader:
    """Reads the link sources of the source at `source_url`, and records each result in `errors_by_url`."""

    def __init__(self, source_url: str, state: CrawlState, zones: TimeZones, page_loader: PageLoader) -> None:
        self._source_url = source_url
        self._state = state
        self._zones = zones
        self._fetcher = page_loader.fetcher
        self.errors_by_url: dict[str, FetchError | None] = {}  # None for a link source that was read
        # The URL and body of the last link source that turned out to be HTML, guessed URLs excluded.
        self.last_html_page: tuple[str, bytes] | None = None

    @property
    def is_past_deadline(self) -> bool:
        """Whether the source's time limit has passed."""
        return time.monotonic() > self._fetcher.deadline

    async def read_link_source(self, entry: LinkEntry) -> Reading | None:
        """Return the link source at `entry`, or None if it cannot be read."""
        try:
            reading = await self._fetch_link_source(entry)
        except FetchError as error:
            # A guessed URL usually does not exist, and some servers report that with a 403.
            is_forbidden = error.outcome.http_status == HTTPStatus.FORBIDDEN
            if entry.origin != "guess" or (error.is_transient and not is_forbidden):
                self.errors_by_url[entry.url] = error
            return None
        self.errors_by_url[entry.url] = None
        return reading

    async def list_robots_sitemaps(self, site_url: str) -> list[str]:
        """Return the sitemap URLs in the robots.txt of `site_url`, or none if it is unreachable."""
        with suppress(FetchError):  # the requests for the default sitemap paths record the same error
            return list((await self._fetcher.load_robots_rules(site_url)).sitemaps)
        return []

    def parse_previous_version(self, reading: Reading) -> LinkSource | None:
        """Return the link source of `reading` as it was last read, or None if it is unchanged or new."""
        return self._parse_cached_body(reading.previous_body, reading.url) if reading.previous_body else None

    def load_cached_version(self, url: str) -> LinkSource | None:
        """Return the link source that was last read at `url`, or None."""
        body = self._load_cached_body(url)
        return self._parse_cached_body(body, url) if body else None

    def load_feed_history(self, feed_url: str) -> FeedHistory | None:
        """Return the history of the feed at `feed_url`, or None if there is no valid one."""
        with suppress(ValueError):
            return _HISTORY_ADAPTER.validate_json(self._load_cached_body(feed_url + _HISTORY_KEY_SUFFIX))
        return None

    def save_feed_history(self, feed_url: str, history: FeedHistory) -> None:
        """Cache `history` for the feed at `feed_url`."""
        body = compress_body(_HISTORY_ADAPTER.dump_json(history, by_alias=True, exclude_defaults=True))
        self._state.cache_link_source(
            self._source_url, feed_url + _HISTORY_KEY_SUFFIX, CachedLinkSource(None, None, body)
        )

    def _load_cached_body(self, url: str) -> bytes:
        cached_copy = self._state.load_cached_link_source(self._source_url, url)
        return decompress_body(cached_copy.compressed_body) if cached_copy else b""

    def _parse_cached_body(self, body: bytes, url: str) -> LinkSource | None:
        with suppress(ValueError):
            return parse_link_source(body, url, self._zones)
        return None

    async def _fetch_link_source(self, entry: LinkEntry) -> Reading:
        """Fetch and cache the link source at `entry`. Raise FetchError on failure.

        After a 304 the cached body is parsed again, because an earlier crawl may have left some of its entries.
        """
        cached_copy = self._state.load_cached_link_source(self._source_url, entry.url)
        validators = (
            {"If-None-Match": cached_copy.etag, "If-Modified-Since": cached_copy.last_modified}
            if cached_copy
            else {}
        )
        response = await self._fetcher.fetch_url(
            entry.url, MAX_LINK_SOURCE_BYTES, {name: value for name, value in validators.items() if value}
        )
        cached_body = decompress_body(cached_copy.compressed_body) if cached_copy else None
        body = (cached_body or b"") if response.status == HTTPStatus.NOT_MODIFIED else response.body
        content_type = get_header(response, "Content-Type")
        try:
            link_source = parse_link_source(body, response.url, self._zones, content_type)
        except LinkSourceError as error:
            raise FetchError(Outcome(error.code)) from None
        except ValueError as error:  # from a parsing library
            raise FetchError(Outcome(OutcomeCode.OTHER, detail=str(error))) from None
        if link_source.kind == "page" and entry.origin != "guess":
            self.last_html_page = response.url, body
        if link_source.kind == "page" and entry.url != self._source_url:
            raise FetchError(Outcome(OutcomeCode.NOT_A_LINK_SOURCE))
        if response.status != HTTPStatus.NOT_MODIFIED:
            new_copy = CachedLinkSource(
                get_header(response, "ETag"), get_header(response, "Last-Modified"), compress_body(body)
            )
            if new_copy != cached_copy:
                self._state.cache_link_source(self._source_url, entry.url, new_copy)
        return Reading(response.url, link_source, None if body == cached_body else cached_body)
