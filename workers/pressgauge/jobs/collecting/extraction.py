"""Article extraction from HTML files, without a workspace."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from pressgauge.extraction import MAX_PAGE_BYTES, ExtractedArticle, RejectedPage, extract_article
from pressgauge.extraction.errors import wait_for_extraction
from pressgauge.extraction.process_pool import ProcessPool
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.publication_dates import PublicationDate

log = logging.getLogger(__name__)

_UNSPECIFIED_ZONE = ZoneInfo("UTC")  # a sentinel, compared by identity: no parsed offset is this object
_PREFETCH_PER_WORKER = 16


@dataclass(frozen=True, slots=True)
class ExtractedFile:
    """One output line of `pressgauge extract`."""

    file: str
    title: str | None
    text: str | None  # None if the file holds no article
    published_at: str | None  # in ISO 8601


def extract_files(paths: Iterable[str]) -> Iterator[ExtractedFile]:
    """Yield one result for each of `paths`, in order. Log the reason for each file that gives no text."""
    with ProcessPool() as pool:
        submissions = ((path, _submit_extraction(pool, path)) for path in paths)
        for path, future in pool.prefetch_items(submissions, _PREFETCH_PER_WORKER):
            yield _build_extracted_file(path, wait_for_extraction(future))


def _submit_extraction(pool: ProcessPool, path: str) -> Future[ExtractedArticle | RejectedPage]:
    try:
        with Path(path).open("rb") as file:
            return pool.submit(extract_article, file.read(MAX_PAGE_BYTES + 1), None, _UNSPECIFIED_ZONE)
    except OSError as error:
        future: Future[ExtractedArticle | RejectedPage] = Future()
        future.set_result(RejectedPage(Outcome(OutcomeCode.OTHER, detail=str(error.strerror))))
        return future


def _build_extracted_file(path: str, content: ExtractedArticle | RejectedPage) -> ExtractedFile:
    if isinstance(content, RejectedPage):
        log.warning("%r gave no text: %s", path, content.reason)
    return ExtractedFile(
        file=path.encode(errors="replace").decode(),  # JSON cannot hold a path that is not valid Unicode
        title=content.title or None,
        text=content.text if isinstance(content, ExtractedArticle) else None,
        published_at=_format_publication_date(content.published) if content.published else None,
    )


def _format_publication_date(publication_date: PublicationDate) -> str:
    """Return the time if the page states its UTC offset and shows the same day, or else only the date."""
    if publication_date.at.tzinfo is _UNSPECIFIED_ZONE:
        return publication_date.at.date().isoformat()
    return (publication_date.outlet_day or publication_date.at).isoformat()
