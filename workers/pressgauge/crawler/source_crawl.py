"""The crawl of one source: which URLs it requests and in what order, and its report."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from datetime import date, datetime

from more_itertools import unique_everseen
from scrapy.crawler import Crawler
from scrapy.http import Response

from pressgauge.articles import POSTS_CORPUS, Period, normalize_url, remove_session_id
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.canonical_pages import PageLoader
from pressgauge.crawler.discovery import UrlDiscovery
from pressgauge.crawler.feed_posts import build_post
from pressgauge.crawler.fetch_errors import FetchError
from pressgauge.crawler.fetcher import Fetcher
from pressgauge.crawler.item_builder import ItemBuilder
from pressgauge.crawler.items import ArticleItem, PageItem, SkippedPageItem
from pressgauge.crawler.link_following import LinkFollower
from pressgauge.crawler.link_sources import LinkEntry, parse_page_links
from pressgauge.crawler.missed_days import MissedDays
from pressgauge.crawler.outlets import OutletResolver
from pressgauge.crawler.page_processing import FetchedPage, get_time_zones
from pressgauge.crawler.pipelines import BatchSavePipeline
from pressgauge.crawler.progress import SourceProgress
from pressgauge.crawler.state import CrawlOptions, SourceReport
from pressgauge.crawler.url_selection import select_due_entries
from pressgauge.extraction import ExtractedArticle
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.urls import looks_like_article

MAX_CONSECUTIVE_FAILURES = 25


class SourceCrawl:
    """One crawl of `source` by `crawler`. Pages are extracted in `pool`."""

    def __init__(
        self, source: SourceSettings, options: CrawlOptions, crawler: Crawler, pool: Executor
    ) -> None:
        period = options.period
        first_day = options.first_days.get(source.url, period.first)
        if period.first:  # a crawl of all days is not narrowed
            options = replace(options, period=Period(first_day, period.last))
        self._source = source
        self._options = options
        pipeline = crawler.get_item_pipeline(BatchSavePipeline)
        assert pipeline
        self._pipeline = pipeline
        self.progress = SourceProgress(source)
        deadline = time.monotonic() + 60 * options.settings.max_minutes_per_source
        self.fetcher = Fetcher(crawler, source.url, deadline, source.render)
        zones = get_time_zones(source, options.zone)
        self._page_loader = PageLoader(self.fetcher, pool, zones.outlet, source.rules)
        self._discovery = UrlDiscovery(source, options, zones, self._page_loader)
        self._link_follower = LinkFollower(source.url, Period())
        self._item_builder = ItemBuilder(self.progress, options)
        self._missed_days = MissedDays(Period(first_day, period.last), datetime.now(options.zone).date())
        self._remaining_page_count = options.settings.max_pages_per_source
        self._excess_urls: set[str] = set()  # normalized URLs over the page limit
        self._consecutive_failure_count = 0
        self._linked_article_count = 0  # found by following links

    async def iter_work(self) -> AsyncIterator[LinkEntry | ArticleItem]:
        """Discover the source's pages. Yield each entry to request, or each post to save, once it has a slot.

        It ends when all are saved.
        """
        await self._discovery.discover_urls()
        entries = list(self._discovery.entries.values())
        if self._source.corpus == POSTS_CORPUS:
            for item in self._build_post_items(entries):
                await self.progress.acquire_slot()
                yield item
            await self._finish_round()
            return
        source_urls = filter(None, [self._source.url, self.fetcher.final_source_url])
        self._item_builder.outlet_resolver = OutletResolver(source_urls, [entry.url for entry in entries])
        for round_entries in self._iter_rounds(entries):
            for entry in self._claim_entries(round_entries):
                await self.progress.acquire_slot()
                if time.monotonic() > self.fetcher.deadline:
                    self._skip_entry(entry, OutcomeCode.TIME_LIMIT)
                elif self._consecutive_failure_count >= MAX_CONSECUTIVE_FAILURES:
                    self._skip_entry(entry, OutcomeCode.FAILURE_LIMIT)
                else:
                    yield entry
                    continue
                self.progress.release_slot()
            await self._finish_round()

    async def build_item(self, entry: LinkEntry, result: Response | FetchError) -> PageItem:
        """Return the item for `entry`, whose request gave `result`."""
        if isinstance(result, FetchError):
            item: PageItem = self._build_failure_item(entry, result)
        else:
            try:
                page = await self._page_loader.load_page(entry.url, result)
            except FetchError as error:
                item = self._build_failure_item(entry, error)
            else:
                self._consecutive_failure_count = 0
                if self._try_queue_section_links(entry, page):
                    item = self._item_builder.build_skipped_item(entry, Outcome(OutcomeCode.SECTION_PAGE))
                else:
                    item = self._item_builder.build_page_item(entry, page)
        self.progress.fetch_records |= {record.url: record for record in item.fetch_records}
        return item

    async def build_report(self) -> SourceReport:
        """Return the report. Call it after `iter_work` has ended."""
        discovery = self._discovery
        builder = self._item_builder
        discovery.update_coverage(
            self.progress.fetch_records, self._link_follower if discovery.link_start_url else None
        )
        failure = None if self._linked_article_count else await discovery.find_failure()
        failure = failure or builder.find_failure()
        link_source_errors = {
            url: error.outcome if error else None for url, error in discovery.errors_by_url.items()
        }
        # Adding counters also drops the counts of zero.
        skip_counts = self.progress.skip_counts + Counter(
            Outcome(OutcomeCode.LINK_SOURCE_FAILED, cause=cause)
            for cause in link_source_errors.values()
            if cause
        )
        has_forbidden_page = Outcome(OutcomeCode.ROBOTS_FORBIDDEN) in skip_counts
        is_all_forbidden = has_forbidden_page and not (builder.has_read_page or builder.has_stored_article)
        script_page_count = self._page_loader.script_page_count
        return SourceReport(
            self._source,
            self.progress.stored_count,
            dict(skip_counts),
            failure=failure.message if failure else None,
            is_blocked=failure.is_blocked if failure else is_all_forbidden,
            listed_count=len(discovery.entries) + self._linked_article_count,
            has_feed_gap=discovery.has_feed_gap,
            median_item_age=discovery.median_item_age,
            link_source_errors=link_source_errors,
            missed_days=self._compute_missed_days(),
            needs_rendering=not self._source.render and script_page_count > builder.article_count,
        )

    def _compute_missed_days(self) -> dict[date, Outcome]:
        """Pages that failed in earlier crawls count too, even if nothing lists them any more."""
        state = self._options.state
        failed_urls = [url for url, record in self.progress.fetch_records.items() if record.should_retry]
        urls = list(unique_everseen([*failed_urls, *state.list_retry_urls(self._source.url)], normalize_url))
        for url, record in state.load_fetch_records(urls).items():  # another source may have stored one
            self._missed_days.add_record(self._get_listed_entry(LinkEntry(url)), record)
        return self._missed_days.compute_causes(self._discovery.find_listing_gap)

    def _get_listed_entry(self, entry: LinkEntry) -> LinkEntry:
        """Return the entry, with its dates, under which a feed or sitemap lists the URL of `entry`, or else `entry`."""
        return self._discovery.entries.get(normalize_url(entry.url), entry)

    def _build_post_items(self, entries: Sequence[LinkEntry]) -> list[ArticleItem]:
        period_entries = [
            entry
            for entry in entries
            if not entry.effective_date or entry.effective_date.day in self._options.period
        ]
        posts = [post for entry in period_entries if (post := build_post(self._source, entry))]
        self.progress.skip_counts[Outcome(OutcomeCode.EMPTY_POST)] = len(period_entries) - len(posts)
        return [ArticleItem(progress=self.progress, article=post) for post in posts]

    def _iter_rounds(self, listed_entries: Sequence[LinkEntry]) -> Iterator[Sequence[LinkEntry]]:
        """Yield the entries to fetch, in rounds. Each round depends on the saved results of the previous ones."""
        source = self._source
        state = self._options.state
        yield self._select_due_entries(listed_entries)
        if start_url := self._discovery.link_start_url:
            yield from self._iter_link_rounds(start_url)
        if self._options.is_polling or self._options.period.last:
            return
        # Where links are followed, a failed page may be a section page.
        retry_entries = [
            LinkEntry(url, origin="link" if start_url else "list")
            for url in state.list_retry_urls(source.url)
        ]
        yield [self._get_listed_entry(entry) for entry in self._select_due_entries(retry_entries)]
        if source.rules.views or source.rules.comments:
            refresh_urls = state.list_engagement_refresh_urls(source.url)
            self.progress.fetch_records |= state.load_fetch_records(refresh_urls)
            yield [LinkEntry(url) for url in refresh_urls]

    def _iter_link_rounds(self, start_url: str) -> Iterator[Sequence[LinkEntry]]:
        period = self._options.period
        fetch_records = self.progress.fetch_records
        self._link_follower = LinkFollower(
            start_url, period, self._discovery.home_page_links, self._discovery.entries
        )
        entries = self._link_follower.select_next_links(should_paginate=True)
        while entries:
            previous_count = self.progress.stored_count
            yield self._select_due_entries(entries)
            article_records = [
                record
                for entry in entries
                if (record := fetch_records.get(entry.url))
                and record.outcome.code in (OutcomeCode.STORED, OutcomeCode.OUTSIDE_PERIOD)
            ]
            unfetched_article_count = sum(
                looks_like_article(entry.url) and entry.url not in fetch_records for entry in entries
            )
            self._linked_article_count += len(article_records) + unfetched_article_count
            newest_day = max((record.day for record in article_records if record.day), default=date.min)
            may_have_more = (
                newest_day >= period.first if period.first else self.progress.stored_count > previous_count
            )
            entries = self._link_follower.select_next_links(may_have_more or not article_records)
        self.progress.skip_counts[Outcome(OutcomeCode.LINK_LIMIT)] = self._link_follower.skipped_count

    async def _finish_round(self) -> None:
        await self.progress.wait_for_pages()
        self._pipeline.save_items(self.progress)
        self.progress.raise_error()

    def _select_due_entries(self, entries: Sequence[LinkEntry]) -> list[LinkEntry]:
        records_by_url = self._options.state.load_fetch_records([entry.url for entry in entries])
        self.progress.fetch_records |= records_by_url
        return select_due_entries(entries, records_by_url, self._options)

    def _claim_entries(self, entries: Sequence[LinkEntry]) -> list[LinkEntry]:
        """Claim and return the `entries` that no source has claimed yet, up to the page limit."""
        claimed_entries = []
        for entry in entries:
            url = normalize_url(remove_session_id(entry.url))
            if url in self._options.claimed_urls or url in self._excess_urls:
                continue
            if self._remaining_page_count:
                self._remaining_page_count -= 1
                self._options.claimed_urls.add(url)
                claimed_entries.append(entry)
            else:
                self._excess_urls.add(url)
                self._skip_entry(entry, OutcomeCode.PAGE_LIMIT)
        return claimed_entries

    def _skip_entry(self, entry: LinkEntry, limit_code: OutcomeCode) -> None:
        self.progress.skip_counts[Outcome(limit_code)] += 1
        record = self.progress.fetch_records.get(entry.url)
        if not (record and record.should_retry):  # such a page counts under its own failure
            self._missed_days.add_unread_page(entry, record, Outcome(limit_code))

    def _build_failure_item(self, entry: LinkEntry, error: FetchError) -> SkippedPageItem:
        if entry.origin == "guess":
            return SkippedPageItem(progress=self.progress)
        self._consecutive_failure_count = self._consecutive_failure_count + 1 if error.is_transient else 0
        item = self._item_builder.build_failure_item(entry, error)
        if not self._is_known_section(entry):
            return item
        # Only this crawl's coverage sees the failure. The page stays a section page, which every crawl reads.
        self.progress.fetch_records |= {record.url: record for record in item.fetch_records}
        return replace(item, fetch_records=())

    def _is_known_section(self, entry: LinkEntry) -> bool:
        record = self.progress.fetch_records.get(entry.url)
        return bool(record and record.outcome.code is OutcomeCode.SECTION_PAGE)

    def _try_queue_section_links(self, entry: LinkEntry, page: FetchedPage) -> bool:
        """Queue the links of `page` if it is a section page, and return whether it is.

        Pages such as `/about` count as sections too: they have text, but no date.
        """
        if entry.origin == "list":
            return False
        content = page.content
        if isinstance(content, ExtractedArticle):
            has_date = content.published and content.published.origin != "url"
            if has_date or looks_like_article(entry.url):
                return False
        elif content.outcome.is_rule_error and looks_like_article(entry.url):
            return False
        links = parse_page_links(page.body, page.url, page.content_type).pages
        return self._link_follower.add_links(entry.url, links) or self._is_known_section(entry)
