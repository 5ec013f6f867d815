"""Extraction of articles from saved HTML pages, in parallel and in input order."""

import re
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import replace
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo

from pressgauge.extraction import ExtractedArticle, RejectedPage, extract_article
from pressgauge.extraction.errors import wait_for_extraction
from pressgauge.extraction.process_pool import ProcessPool
from pressgauge.importers.readers.records import BadRow, FileRecord, HtmlDocument, RecordIterator

_PREFETCH_PER_WORKER = 4  # pages
_ID_OR_SLUG_PATTERN = re.compile(r"\d|[-_][^/_-]+[-_]")


def extract_page_records(
    items: Iterable[HtmlDocument | FileRecord | BadRow], zone: ZoneInfo
) -> RecordIterator:
    """Yield a record or a BadRow for each HtmlDocument in `items`, and the other items unchanged, in order.

    Dates without a UTC offset are in `zone`.
    """
    with ProcessPool() as pool:

        def submit_page(page: HtmlDocument) -> tuple[HtmlDocument, Future[ExtractedArticle | RejectedPage]]:
            return page, pool.submit(
                extract_article, page.html, page.url, zone, content_type=page.content_type
            )

        submitted_items = (submit_page(item) if isinstance(item, HtmlDocument) else item for item in items)
        for item in pool.prefetch_items(submitted_items, _PREFETCH_PER_WORKER):
            yield _build_record(*item) if isinstance(item, tuple) else item


def _build_record(page: HtmlDocument, future: Future[ExtractedArticle | RejectedPage]) -> FileRecord | BadRow:
    extraction = wait_for_extraction(future)
    if isinstance(extraction, RejectedPage):
        return BadRow(page.number, extraction.reason, page.id, page.location)
    fields = {
        "id": page.id,
        "url": extraction.canonical_url if _is_article_url(extraction.canonical_url) else page.url,
        "title": extraction.title,
        "text": extraction.text,
        "section": extraction.section,
        "published_at": extraction.published.at.isoformat() if extraction.published else None,
    }
    record = FileRecord(page.number, fields, page.location)
    return replace(record, date_from=extraction.published.origin) if extraction.published else record


def _is_article_url(canonical_url: str | None) -> bool:
    """Return whether `canonical_url` has an id or a slug.

    Some sites give their home page or a section as every article's canonical URL, and an import cannot fetch it to
    check.
    """
    parts = urlsplit(canonical_url or "")
    return bool(parts.netloc and _ID_OR_SLUG_PATTERN.search(unquote(parts.path + parts.query)))
