"""Conversion of an exception in the extractor into a rejected page, so that one page cannot fail the others."""

from concurrent.futures import Future

from pressgauge.extraction import ExtractedArticle, RejectedPage
from pressgauge.extraction.process_pool import WorkerLostError
from pressgauge.outcomes import Outcome, OutcomeCode


def build_error_rejection(error: BaseException) -> RejectedPage:
    """Return the rejection of a page whose extraction raised `error`."""
    detail = str(error) if isinstance(error, WorkerLostError) else type(error).__name__
    return RejectedPage(Outcome(OutcomeCode.EXTRACTION_FAILED, detail=detail))


def wait_for_extraction(future: Future[ExtractedArticle | RejectedPage]) -> ExtractedArticle | RejectedPage:
    """Wait for `future`, and return its result, or a rejection if it raised an exception."""
    return build_error_rejection(error) if (error := future.exception()) else future.result()
