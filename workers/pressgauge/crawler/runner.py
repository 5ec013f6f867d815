"""The entry point of a crawl.

Scrapy runs in a thread of its own while the caller waits. An exception from a signal handler, such as Airflow's
timeout, is thus raised in the wait, and not inside Scrapy, which would swallow it, or during a database write.
"""

import asyncio
import logging
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, InvalidStateError, wait
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from scrapy.crawler import Crawler

from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.pipelines import BatchSavePipeline
from pressgauge.crawler.settings import build_scrapy_settings
from pressgauge.crawler.spider import NewsSpider
from pressgauge.crawler.state import CrawlOptions, SourceReport
from pressgauge.crawler.throttle import ThrottleMiddleware
from pressgauge.extraction.process_pool import ProcessPool

STOP_TIMEOUT_SECONDS = 3  # for saving what was fetched, after which a database write is cancelled
_CANCEL_INTERVAL_SECONDS = 0.1
_MAX_CANCEL_ATTEMPTS = 10
_SIGNAL_POLL_SECONDS = 0.5  # a signal that another thread receives does not interrupt the main thread's wait


def crawl_sources(sources: Sequence[SourceSettings], options: CrawlOptions) -> list[SourceReport]:
    """Save the new articles of `options.period` in `options.state`. Return a report for each of `sources`, in order.

    After SIGTERM, or an exception from a signal handler, it saves the pages that were fetched and then raises.
    """
    result: Future[list[SourceReport]] = Future()
    stop_request: Future[BaseException] = Future()

    def run_event_loop() -> None:
        try:
            result.set_result(asyncio.run(_run_spider(sources, options, pool, stop_request)))
        except BaseException as error:
            result.set_exception(error)

    with _silence_loggers("scrapy", "protego"), _exit_on_sigterm(), ProcessPool() as pool:
        try:
            threading.Thread(target=run_event_loop, name="crawl", daemon=True).start()
            while not result.done():
                wait([result], _SIGNAL_POLL_SECONDS)
        except BaseException as error:
            _request_stop(stop_request, error)
            wait([result], STOP_TIMEOUT_SECONDS)
            for _ in range(_MAX_CANCEL_ATTEMPTS):  # each source's batch may block in turn
                if not result.done():
                    options.state.cancel_operation()
                    wait([result], _CANCEL_INTERVAL_SECONDS)
            raise
    return result.result()


async def _run_spider(
    sources: Sequence[SourceSettings],
    options: CrawlOptions,
    pool: Executor,
    stop_request: Future[BaseException],
) -> list[SourceReport]:
    """Crawl until all `sources` are finished, or until `stop_request` holds an exception, which is then raised."""
    crawler = Crawler(NewsSpider, build_scrapy_settings(options.settings))
    crawl_task = asyncio.create_task(
        crawler.crawl_async(sources, options, pool, lambda error: _request_stop(stop_request, error))
    )
    stop_future: asyncio.Future[Any] = asyncio.wrap_future(stop_request)
    await asyncio.wait([crawl_task, stop_future], return_when=asyncio.FIRST_COMPLETED)
    if not crawl_task.done():
        await _stop_crawler(crawler)
    await crawl_task
    if stop_request.done():
        raise stop_request.result()
    assert isinstance(crawler.spider, NewsSpider)
    return [crawler.spider.reports[index] for index in range(len(sources))]


async def _stop_crawler(crawler: Crawler) -> None:
    """Cancel the downloads of `crawler`. The pages that are being extracted are still saved when it closes."""
    assert isinstance(crawler.spider, NewsSpider)
    crawler.spider.cancel_sources()
    if throttle_middleware := crawler.get_downloader_middleware(ThrottleMiddleware):
        throttle_middleware.cancel_waits()
    if pipeline := crawler.get_item_pipeline(BatchSavePipeline):
        pipeline.save_all_items()  # now, in case closing takes longer than the caller waits
    await crawler.stop_async(mode="fast")


def _request_stop(stop_request: Future[BaseException], error: BaseException) -> None:
    with suppress(InvalidStateError):  # the first error is kept
        stop_request.set_result(error)


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Within the context, make SIGTERM call its previous handler and raise SystemExit. Only the main thread can."""
    previous_handler = signal.getsignal(signal.SIGTERM)
    if threading.current_thread() is not threading.main_thread() or previous_handler in (
        signal.SIG_IGN,
        None,
    ):
        yield
        return

    def raise_exit(signal_number: int, frame: FrameType | None) -> None:
        if callable(previous_handler):
            previous_handler(signal_number, frame)
        raise SystemExit(128 + signal_number)

    signal.signal(signal.SIGTERM, raise_exit)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


@contextmanager
def _silence_loggers(*logger_names: str) -> Iterator[None]:
    """Silence `logger_names` within the context. What they would log about a page is in its fetch record."""
    original_levels = {logger: logger.level for logger in map(logging.getLogger, logger_names)}
    for logger in original_levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in original_levels.items():
            logger.setLevel(level)
