"""The spider: it yields a request for each page that a source has due, and an item for each response or failure."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Executor
from typing import Any

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response
from twisted.python.failure import Failure

from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.fetch_errors import FetchError
from pressgauge.crawler.items import PageItem, SkippedPageItem
from pressgauge.crawler.link_sources import LinkEntry
from pressgauge.crawler.settings import MAX_CONCURRENT_SOURCES
from pressgauge.crawler.source_crawl import SourceCrawl
from pressgauge.crawler.state import CrawlOptions, SourceReport
from pressgauge.errors import PressgaugeError

log = logging.getLogger(__name__)


class NewsSpider(Spider):
    """Crawls `sources` concurrently, and puts their reports in `reports`, by index.

    Feeds and sitemaps are downloaded inline, because a source must list all its URLs before it selects any.
    An error that must end the entire crawl is passed to `on_error`.
    """

    name = "news"

    def __init__(
        self,
        sources: Sequence[SourceSettings],
        options: CrawlOptions,
        pool: Executor,
        on_error: Callable[[BaseException], None],
    ) -> None:
        super().__init__()
        self.options = options
        self.reports: dict[int, SourceReport] = {}
        self._sources = sources
        self._pool = pool
        self._on_error = on_error
        self._sources_task: asyncio.Task[None] | None = None
        self._start_queue: asyncio.Queue[Request | PageItem | None] = asyncio.Queue()  # None ends it

    async def start(self) -> AsyncIterator[Any]:
        """Yield the requests and posts of every source, as each has capacity for them."""
        self._sources_task = asyncio.create_task(self._crawl_sources())
        while output := await self._start_queue.get():
            yield output

    def cancel_sources(self) -> None:
        """Abandon the unfinished sources. They get no report, which would blame them for cancelled downloads."""
        if self._sources_task:
            self._sources_task.cancel()

    async def parse_page(
        self, response: Response, crawl: SourceCrawl, entry: LinkEntry
    ) -> AsyncIterator[PageItem]:
        """Yield the item for `response`, the page of `entry` in `crawl`."""
        yield await _build_item(crawl, entry, response)

    async def handle_failure(self, failure: Failure) -> AsyncIterator[PageItem]:
        """Yield the item for the request that ended in `failure`, unless the crawl's end has cancelled it."""
        if self.crawler.engine.running:
            arguments = failure.request.cb_kwargs  # type: ignore[attr-defined]
            assert failure.value
            yield await _build_item(
                arguments["crawl"], arguments["entry"], FetchError.from_exception(failure.value)
            )

    async def _crawl_sources(self) -> None:
        indexed_sources = enumerate(self._sources)

        async def crawl_next_sources() -> None:
            try:
                for index, source in indexed_sources:
                    self.reports[index] = await self._crawl_source(source)
                    if self.options.on_report:
                        self.options.on_report(self.reports[index])
            except asyncio.CancelledError:
                raise
            except BaseException as error:
                self._on_error(_unwrap_exception_group(error))

        async with asyncio.TaskGroup() as group:
            for _ in self._sources[:MAX_CONCURRENT_SOURCES]:
                group.create_task(crawl_next_sources())
        self._start_queue.put_nowait(None)

    async def _crawl_source(self, source: SourceSettings) -> SourceReport:
        try:
            crawl = SourceCrawl(source, self.options, self.crawler, self._pool)
            async for work in crawl.iter_work():
                output = work if isinstance(work, PageItem) else await self._build_request(crawl, work)
                self._start_queue.put_nowait(output)
            return await crawl.build_report()
        except Exception as error:
            # A bug that one site triggers must not stop the others, but a database outage must.
            if isinstance(cause := _unwrap_exception_group(error), PressgaugeError):
                raise
            log.exception("Internal error in Pressgauge while crawling %s", source.name)
            return SourceReport(source, 0, {}, f"a fault in Pressgauge ({type(cause).__name__})")
        finally:
            if cookies_middleware := self.crawler.get_downloader_middleware(CookiesMiddleware):
                cookies_middleware.jars.pop(source.url, None)

    async def _build_request(self, crawl: SourceCrawl, entry: LinkEntry) -> Request | PageItem:
        """Return the request for `entry`, or the item for its failure if its URL is invalid."""
        try:
            return crawl.fetcher.build_request(
                entry.url,
                callback=self.parse_page,
                errback=self.handle_failure,
                cb_kwargs={"crawl": crawl, "entry": entry},
            )
        except FetchError as error:
            return await crawl.build_item(entry, error)


async def _build_item(crawl: SourceCrawl, entry: LinkEntry, result: Response | FetchError) -> PageItem:
    """Return an item even after an error, since the item releases the page's slot."""
    try:
        return await crawl.build_item(entry, result)
    except Exception as error:
        crawl.progress.error = crawl.progress.error or error
        return SkippedPageItem(progress=crawl.progress)


def _unwrap_exception_group(error: BaseException) -> BaseException:
    return _unwrap_exception_group(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
