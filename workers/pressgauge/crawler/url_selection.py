"""Selection of the listed URLs that a crawl should fetch, and their priority."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time

from pressgauge.articles import FetchRecord, Period
from pressgauge.crawler.link_sources import LinkEntry
from pressgauge.crawler.state import CrawlOptions
from pressgauge.outcomes import OutcomeCode
from pressgauge.parsing.urls import looks_like_article, parse_url_period

# More than this indicates a site that updates every page's date whenever it generates its sitemap.
_MAX_EDITS_PER_MINUTE = 10
# Edits and retries may take this share of the page limit before the undated archive.
_MAX_REFETCH_SHARE = 0.25
_UNDATED_SORT_KEY = (2, 0.0)
# A page with one of these outcomes has the priority of a new page.
_NEW_PAGE_CODES = (OutcomeCode.OUTSIDE_PERIOD, OutcomeCode.SECTION_PAGE)


def get_date_sort_key(entry: LinkEntry, period: Period) -> tuple[int, float]:
    """Return the sort key of `entry`: up to the end of `period`, newest first; later, oldest first; then undated.

    The date is that of `entry`, or else the one in its URL.
    """
    if entry.effective_date:
        day, timestamp = entry.effective_date.day, entry.effective_date.at.timestamp()
    elif (url_period := parse_url_period(entry.url)) and url_period.first:
        day, timestamp = url_period.first, datetime.combine(url_period.first, time(), UTC).timestamp()
    else:
        return _UNDATED_SORT_KEY
    return (0, -timestamp) if day <= (period.last or date.max) else (1, timestamp)


def select_due_entries(
    entries: Sequence[LinkEntry], records_by_url: Mapping[str, FetchRecord], options: CrawlOptions
) -> list[LinkEntry]:
    """Return the `entries` that are new, edited or due for a retry according to `records_by_url`, by priority.

    New pages come first, because enough failing pages would otherwise starve them. Edits and retries follow, and
    then the undated pages that nothing shows to be recent, which may be a site's entire archive.
    """
    due_entries = [entry for entry in entries if _is_due(entry, records_by_url.get(entry.url), options)]
    due_entries += _select_edited_entries(entries, records_by_url)
    date_keys = {entry.url: get_date_sort_key(entry, options.period) for entry in due_entries}
    due_entries.sort(
        key=lambda entry: (
            entry.origin != "list" and not looks_like_article(entry.url),
            date_keys[entry.url],
            not entry.is_recent,
            entry.recency_rank,
        )
    )
    new_entries, refetched_entries, archive_entries = [], [], []
    for entry in due_entries:
        record = records_by_url.get(entry.url)
        if record and record.outcome.code not in _NEW_PAGE_CODES and not _is_republished(entry, record):
            refetched_entries.append(entry)
        elif entry.recency_rank and not entry.is_recent and date_keys[entry.url] == _UNDATED_SORT_KEY:
            archive_entries.append(entry)
        else:
            new_entries.append(entry)
    refetch_count = int(options.settings.max_pages_per_source * _MAX_REFETCH_SHARE)
    return (
        new_entries + refetched_entries[:refetch_count] + archive_entries + refetched_entries[refetch_count:]
    )


def _is_republished(entry: LinkEntry, record: FetchRecord) -> bool:
    """Return whether `entry` has a later publication day than `record`, as a live page has when its URL is reused."""
    is_later = entry.published and record.day and entry.published.day > record.day
    return bool(is_later) and _has_changed(entry, record)


def _is_due(entry: LinkEntry, record: FetchRecord | None, options: CrawlOptions) -> bool:
    if record:
        code = record.outcome.code
        if code is OutcomeCode.OUTSIDE_PERIOD and record.day:
            is_republished = _is_republished(entry, record) and entry.may_be_in_period(options.period)
            return is_republished or record.day in options.period
        should_refetch = (
            (record.should_retry and not options.is_polling)
            or code is OutcomeCode.ROBOTS_FORBIDDEN  # rules change, and checking them costs no request
            or (code is OutcomeCode.SECTION_PAGE and entry.origin != "list")
        )
        is_skipped = not record.is_stored and bool(record.url)  # a removed article's record has no URL
        # A backfill retries the skipped pages of its own period.
        if options.period.last and record.day and is_skipped and code is not OutcomeCode.SECTION_PAGE:
            should_refetch |= record.day in options.period
        if not (should_refetch or (is_skipped and _has_changed(entry, record))):
            return False
    return entry.may_be_in_period(options.period)


def _select_edited_entries(
    entries: Sequence[LinkEntry], records_by_url: Mapping[str, FetchRecord]
) -> list[LinkEntry]:
    """Return the `entries` of stored articles that are listed with a newer date, except for bulk date updates."""
    edit_minutes = {
        entry: entry.changed_at.timestamp() // 60
        for entry in entries
        if (record := records_by_url.get(entry.url))
        and record.is_stored
        and entry.changed_at
        and _has_changed(entry, record)
    }
    edit_counts = Counter(edit_minutes.values())
    max_edit_count = max(_MAX_EDITS_PER_MINUTE, len(records_by_url) / 2)
    return [entry for entry, minute in edit_minutes.items() if edit_counts[minute] <= max_edit_count]


def _has_changed(entry: LinkEntry, record: FetchRecord) -> bool:
    return bool(entry.changed_at and (not record.modified_at or entry.changed_at > record.modified_at))
