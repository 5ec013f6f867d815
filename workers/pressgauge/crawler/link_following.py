"""Article discovery by following links, for a site whose feeds and sitemaps are insufficient."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from urllib.parse import urljoin

from pressgauge.articles import FetchRecord, Period, normalize_url
from pressgauge.crawler.link_sources import LinkEntry
from pressgauge.crawler.listing_coverage import (
    MIN_TRUNCATED_ITEM_COUNT,
    Listing,
    find_run_start_day,
    get_article_day,
)
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.urls import (
    get_section_path,
    is_home_page,
    is_pagination_url,
    is_within_section,
    looks_like_article,
    parse_url_day,
    parse_url_period,
    strip_pagination,
)

MAX_LINK_DEPTH = 3  # from the start page; archive and pagination links may go on to MAX_ROUNDS
MAX_ROUNDS = 50
MAX_SECTIONS = 200
_MAX_ARCHIVE_DAYS = 31


@dataclass(frozen=True)
class LinkCoverage:
    """What link following reached."""

    sections: Sequence[Listing]  # those that link dated articles; `urls` holds these
    days_by_url: Mapping[str, date]  # by normalized URL
    archive_days: frozenset[date]  # the days whose own archive page was read
    failures: Sequence[tuple[LinkEntry, Outcome]]  # the section pages that a later crawl may read

    def find_gap(self, day: date, *, is_strict: bool = True) -> Outcome | None:
        """Return why articles of `day` may not have been reached, or None. See `Listing.find_gap` for `is_strict`.

        Every section must go back beyond `day`, or be an excerpt, as a home page is, of sections that do.
        """
        for entry, outcome in self.failures:
            if entry.may_be_in_period(Period(day, day)):
                return outcome
        if day in self.archive_days:
            return None
        covering_urls = {
            url
            for section in self.sections
            if not section.find_gap(day, is_strict=is_strict)
            for url in section.urls
        }
        is_covered = covering_urls and all(
            section.is_short
            or any(
                url in covering_urls and self.days_by_url[url] == section.start_day for url in section.urls
            )
            for section in self.sections
            if section.find_gap(day, is_strict=is_strict)
        )
        return None if is_covered else Outcome(OutcomeCode.LISTING_TOO_SHORT)


class LinkFollower:
    """The frontier of a breadth-first crawl from `start_url`: each round holds the links found in the previous one.

    `links` are those of the start page. `seen_urls` are normalized URLs that need not be visited.
    """

    def __init__(
        self, start_url: str, period: Period, links: Iterable[LinkEntry] = (), seen_urls: Iterable[str] = ()
    ) -> None:
        self._start_url = start_url
        self._period = period
        self._seen_urls = {normalize_url(start_url), *seen_urls}
        self._depth = 0
        self._section_count = 0
        self._should_paginate = True
        self._links_by_page = {start_url: list(links)}  # of the section pages that were read
        self._selected_sections: list[LinkEntry] = []
        self._pending_links = [
            *self._links_by_page[start_url],
            *self._guess_archive_entries(),
        ]  # for the next round
        self.skipped_count = 0  # section pages that a limit excluded

    def _guess_archive_entries(self) -> Iterator[LinkEntry]:
        """Yield the URLs at which many sites serve a past day's archive page without linking to it."""
        first_day, last_day = self._period.first, self._period.last
        if first_day and last_day and not get_section_path(self._start_url):
            for offset in range(min((last_day - first_day).days + 1, _MAX_ARCHIVE_DAYS)):
                day = first_day + timedelta(days=offset)
                for prefix in ("", "/archive"):
                    yield LinkEntry(urljoin(self._start_url, f"{prefix}/{day:%Y/%m/%d}/"), origin="guess")

    def add_links(self, page_url: str, links: Sequence[LinkEntry]) -> bool:
        """Queue the `links` of the non-article page at `page_url`. Return whether later crawls should revisit it."""
        self._links_by_page[page_url] = list(links)
        new_links = [link for link in links if normalize_url(link.url) not in self._seen_urls]
        if not new_links:
            return not looks_like_article(page_url)
        if not looks_like_article(page_url):  # `select_next_links` has checked and counted it as a section
            self._pending_links += new_links
        elif self._can_follow_section(page_url):
            self._section_count += 1
            self._pending_links += new_links
        else:
            self.skipped_count += 1
        return True

    def select_next_links(self, should_paginate: bool) -> list[LinkEntry]:
        """Start the next round, and return the queued links that it should fetch.

        Pass `should_paginate=False` once a round has gone back past the start of the period.
        """
        links, self._pending_links = self._pending_links, []
        self._depth += 1
        self._should_paginate = should_paginate
        next_links = []
        for link in links:
            url = normalize_url(link.url)
            if url in self._seen_urls or is_home_page(link.url) or not link.may_be_in_period(self._period):
                continue
            self._seen_urls.add(url)
            if looks_like_article(link.url):
                next_links.append(link)
            elif not is_within_section(link.url, self._start_url):
                continue
            elif self._can_follow_section(link.url):
                self._section_count += 1
                self._selected_sections.append(link)
                next_links.append(link)
            else:
                self.skipped_count += 1
        return next_links

    def list_article_links(self) -> list[LinkEntry]:
        """Return the distinct links, on the pages that were read, that do not lead to a known section page."""
        links = {link.url: link for links in self._links_by_page.values() for link in links}
        return [
            link
            for url, link in links.items()
            if url not in self._links_by_page and (looks_like_article(url) or not parse_url_period(url))
        ]

    def compute_coverage(
        self, records_by_url: Mapping[str, FetchRecord], listed_days: Mapping[str, date]
    ) -> LinkCoverage:
        """Return what was reached, given the `records_by_url` of the links and `listed_days` by normalized URL."""
        days_by_url = {}
        for link in self.list_article_links():
            url = normalize_url(link.url)
            if (
                day := get_article_day(records_by_url.get(link.url))
                or listed_days.get(url)
                or parse_url_day(link.url)
            ):
                days_by_url[url] = day
        pages_by_section: dict[str, list[str]] = {}
        archive_days = set()
        for page_url, links in self._links_by_page.items():
            if not (archive_day := parse_url_day(page_url)):
                pages_by_section.setdefault(strip_pagination(page_url), []).append(page_url)
            elif any(days_by_url.get(normalize_url(link.url)) == archive_day for link in links):
                archive_days.add(archive_day)
        sections = [self._build_listing(page_urls, days_by_url) for page_urls in pages_by_section.values()]
        return LinkCoverage(
            [section for section in sections if section.urls],
            days_by_url,
            frozenset(archive_days),
            list(self._list_failures(records_by_url)),
        )

    def _build_listing(self, page_urls: Sequence[str], days_by_url: Mapping[str, date]) -> Listing:
        """Return the listing of one section, whose pages at `page_urls` were read."""
        links = [link for page_url in page_urls for link in self._links_by_page[page_url]]
        urls = [url for url in dict.fromkeys(normalize_url(link.url) for link in links) if url in days_by_url]
        if not urls:
            return Listing()
        section_key = strip_pagination(page_urls[0])
        read_urls = set(map(normalize_url, page_urls)) | {section_key}
        has_unread_page = any(
            strip_pagination(link.url) == section_key and normalize_url(link.url) not in read_urls
            for link in links
        )
        if len(page_urls) > 1 and not has_unread_page:
            return Listing(set(urls), date.min)
        start_day = find_run_start_day([days_by_url[url] for url in urls])
        return Listing(
            set(urls), start_day, is_short=len(urls) < MIN_TRUNCATED_ITEM_COUNT and not has_unread_page
        )

    def _list_failures(
        self, records_by_url: Mapping[str, FetchRecord]
    ) -> Iterator[tuple[LinkEntry, Outcome]]:
        """Yield the linked section pages that failed transiently, or that a limit left unread, with the cause."""
        for link in self._selected_sections:
            if link.origin == "guess" or link.url in self._links_by_page:
                continue
            record = records_by_url.get(link.url)
            if not record or record.outcome.code is OutcomeCode.SECTION_PAGE:
                yield link, Outcome(OutcomeCode.LINK_LIMIT)
            elif record.should_retry:
                yield link, record.outcome

    def _can_follow_section(self, url: str) -> bool:
        url_period = parse_url_period(url)
        if self._section_count >= MAX_SECTIONS or self._depth >= MAX_ROUNDS:
            return False
        if url_period and not url_period.overlaps_period(Period(last=datetime.now(UTC).date())):
            return False
        is_backfill_archive = url_period and self._period.first and self._period.last
        return bool(
            self._depth <= MAX_LINK_DEPTH
            or is_backfill_archive
            or (self._should_paginate and is_pagination_url(url))
        )
