"""The item for each fetched or failed page of one source, and what the pages together show about the source."""

from collections import Counter
from dataclasses import replace
from datetime import date, datetime, timedelta

from pressgauge.articles import FetchRecord, Period, StoredPage, normalize_url
from pressgauge.crawler import page_processing
from pressgauge.crawler.fetch_errors import FetchError
from pressgauge.crawler.items import ArticleItem, PageItem, SkippedPageItem
from pressgauge.crawler.link_sources import LinkEntry
from pressgauge.crawler.missed_days import MAX_RETRY_AGE, PERMANENT_CODES
from pressgauge.crawler.outlets import OutletResolver
from pressgauge.crawler.page_processing import FetchedPage
from pressgauge.crawler.progress import SourceProgress
from pressgauge.crawler.state import CrawlOptions, SourceFailure
from pressgauge.extraction import ExtractedArticle
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.urls import looks_like_article

_MAX_TEASER_RETRY_AGE = timedelta(days=7)  # since publication; a paywall may lift, or a subscriber log in
_MAX_DEAD_LINKS = 2  # a working site may have this many in one crawl
# These restrict access to a page. They do not show that the site is failing.
_RESTRICTION_CODES = (OutcomeCode.ROBOTS_FORBIDDEN, OutcomeCode.PRIVATE_ADDRESS, OutcomeCode.PAYWALL_REDIRECT)
# A page that is rejected for these reasons may be a placeholder, or readable once the source is set to render.
_RETRIED_REJECTION_CODES = (
    OutcomeCode.NOT_FOUND_PAGE,
    OutcomeCode.NEEDS_JAVASCRIPT,
    OutcomeCode.NO_TEXT,
    OutcomeCode.SITE_NOTICE,
)


class ItemBuilder:
    """Builds the items of the source with `progress`, in a crawl with `options`, and counts their outcomes."""

    def __init__(self, progress: SourceProgress, options: CrawlOptions) -> None:
        self._progress = progress
        self._source = progress.source
        self._options = options
        self._zones = page_processing.get_time_zones(self._source, options.zone)
        self._today = datetime.now(options.zone).date()
        self._page_errors: list[FetchError] = []
        self._has_new_failure = False
        self._rejected_count = 0
        self.article_count = 0  # extracted, whether or not they are new and of the period
        self.outlet_resolver = OutletResolver([self._source.url])

    @property
    def has_read_page(self) -> bool:
        """Whether a page other than a section page was fetched and extracted."""
        return bool(self.article_count or self._rejected_count)

    @property
    def has_stored_article(self) -> bool:
        """Whether any page that the crawl came across has its article stored."""
        return any(record.is_stored for record in self._progress.fetch_records.values())

    def find_failure(self) -> SourceFailure | None:
        """Return the failure if every page failed. Dead links and old failures do not fail a working site."""
        if (
            not self._page_errors
            or self.has_read_page
            or (self.has_stored_article and not self._has_new_failure)
        ):
            return None
        [(outcome, _)] = Counter(error.outcome for error in self._page_errors).most_common(1)
        is_blocked = any(error.is_blocked for error in self._page_errors if error.outcome == outcome)
        return SourceFailure(f"every page failed: {outcome}", is_blocked)

    def build_page_item(self, entry: LinkEntry, page: FetchedPage) -> PageItem:
        """Return the item for `page`, which was fetched for `entry` and is no section page."""
        if isinstance(page.content, ExtractedArticle):
            self.article_count += 1
            return self._build_article_item(entry, page, page.content)
        self._rejected_count += 1
        outcome = page.content.outcome
        is_transient = outcome.is_rule_error or outcome.code is OutcomeCode.SITE_NOTICE
        should_retry = outcome.is_rule_error or (
            outcome.code in _RETRIED_REJECTION_CODES and _is_article_entry(entry) and self._can_retry(entry)
        )
        item = self.build_skipped_item(entry, outcome, should_retry=should_retry, is_transient=is_transient)
        return replace(
            item, stored_page=self._build_stored_page(entry, page)
        )  # a later rule may find an article

    def build_failure_item(self, entry: LinkEntry, error: FetchError) -> SkippedPageItem:
        """Return the item for `entry`, whose page could not be fetched because of `error`."""
        last_record = self._progress.fetch_records.get(entry.url)
        code = error.outcome.code
        if (
            _is_article_entry(entry)
            and code not in _RESTRICTION_CODES
            and not (last_record and last_record.is_stored)
        ):
            self._page_errors.append(error)
            self._has_new_failure |= not last_record and (
                error.is_transient or len(self._page_errors) > _MAX_DEAD_LINKS
            )
        should_retry = error.is_transient or (
            _is_article_entry(entry) and code not in PERMANENT_CODES and self._can_retry(entry)
        )
        return self.build_skipped_item(
            entry, error.outcome, should_retry=should_retry, is_transient=error.is_transient
        )

    def build_skipped_item(
        self, entry: LinkEntry, outcome: Outcome, *, should_retry: bool = False, is_transient: bool = False
    ) -> SkippedPageItem:
        """Return the item for `entry`, which gave no article because of `outcome`.

        `should_retry` applies to a page without a stored article. An edit is retried only if `is_transient`.
        """
        last_record = self._progress.fetch_records.get(entry.url)
        # Every crawl reads a section page again, so only the first one counts it.
        self._progress.skip_counts[outcome] += outcome.code is not OutcomeCode.SECTION_PAGE or not last_record
        if last_record and last_record.is_stored:
            record = replace(
                last_record,
                modified_at=entry.changed_at or last_record.modified_at,
                should_retry=last_record.should_retry and self._may_paywall_lift(last_record),
            )
            return SkippedPageItem(progress=self._progress, fetch_records=[] if is_transient else [record])
        record = FetchRecord(
            entry.url,
            self._source.name,
            outcome,
            entry.published.day if entry.published else last_record.day if last_record else None,
            should_retry=should_retry,
            source_url=self._source.url,
            modified_at=entry.changed_at,
            failed_since=self._get_first_failure_day(entry) if should_retry else None,
        )
        return SkippedPageItem(progress=self._progress, fetch_records=[record])

    def _get_first_failure_day(self, entry: LinkEntry) -> date:
        last_record = self._progress.fetch_records.get(entry.url)
        return (last_record and last_record.failed_since) or self._today

    def _can_retry(self, entry: LinkEntry) -> bool:
        return self._today - self._get_first_failure_day(entry) < MAX_RETRY_AGE

    def _may_paywall_lift(self, record: FetchRecord) -> bool:
        return bool(record.day and self._today - record.day < _MAX_TEASER_RETRY_AGE)

    def _build_article_item(self, entry: LinkEntry, page: FetchedPage, content: ExtractedArticle) -> PageItem:
        """The article is passed as seen. The store decides whether it is an edit, an alias or another story."""
        publication_date = page_processing.resolve_publication_date(content, entry, self._zones)
        record = page_processing.build_fetch_record(self._source, entry, publication_date)
        last_record = self._progress.fetch_records.get(entry.url)
        period = self._options.period
        if last_record and last_record.is_stored:
            period = Period()
            modified_at = max(filter(None, [record.modified_at, last_record.modified_at]), default=None)
            record = replace(record, modified_at=modified_at)
        elif not period.last and (entry.is_late or (last_record and last_record.should_retry)):
            period = Period()  # the crawls of its own day could not get it
        if publication_date and publication_date.day not in period:
            outcome = Outcome(OutcomeCode.OUTSIDE_PERIOD)
            self._progress.skip_counts[outcome] += 1
            return SkippedPageItem(progress=self._progress, fetch_records=[replace(record, outcome=outcome)])
        record = replace(record, should_retry=content.is_teaser and self._may_paywall_lift(record))
        article = page_processing.build_article(self._source, page.url, content, publication_date)
        # Without a stated name the outlet is a host name, which never replaces the outlet of a stored article.
        stated_name = None if last_record and last_record.is_stored else content.outlet_name
        if outlet := self.outlet_resolver.find_other_outlet(entry, page.url, stated_name):
            article = replace(article, source=outlet, language=None)
        distinct_urls = {normalize_url(url): url for url in (page.url, entry.url)}.values()
        return ArticleItem(
            progress=self._progress,
            article=article,
            fetch_records=[
                page_processing.link_to_article(page.url, replace(record, url=url)) for url in distinct_urls
            ],
            stored_page=self._build_stored_page(entry, page),
        )

    def _build_stored_page(self, entry: LinkEntry, page: FetchedPage) -> StoredPage | None:
        """A joined article has none: extracting its first page again would truncate its text."""
        if not self._options.settings.keep_pages_days or page.is_joined:
            return None
        return page_processing.build_stored_page(self._source, page, entry)


def _is_article_entry(entry: LinkEntry) -> bool:
    return entry.origin == "list" or looks_like_article(entry.url)
