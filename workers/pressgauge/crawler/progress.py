"""The progress of one source's crawl, which the spider and the item pipeline share."""

import asyncio
from collections import Counter

from pressgauge.articles import FetchRecord
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.settings import MAX_CONCURRENT_PAGES
from pressgauge.outcomes import Outcome


class SourceProgress:
    """The counts and fetch records of `source`, and the limit on its pages in progress.

    A page holds a slot from its request until the pipeline has its item, which bounds the source's memory.
    """

    def __init__(self, source: SourceSettings) -> None:
        self.source = source
        self.stored_count = 0
        self.skip_counts = Counter[Outcome]()
        self.fetch_records: dict[str, FetchRecord] = {}  # by URL, from this crawl and earlier ones
        # From a callback or the pipeline, where Scrapy would only log it. `raise_error` ends the crawl with it.
        self.error: BaseException | None = None
        self._slots = asyncio.Semaphore(MAX_CONCURRENT_PAGES)

    async def acquire_slot(self) -> None:
        """Wait until another page may be in progress. Raise `error` if it is set."""
        await self._slots.acquire()
        self.raise_error()

    def release_slot(self) -> None:
        """Record that a page is no longer in progress."""
        self._slots.release()

    async def wait_for_pages(self) -> None:
        """Wait until no page is in progress. Raise `error` if it is set."""
        for _ in range(MAX_CONCURRENT_PAGES):
            await self.acquire_slot()
        for _ in range(MAX_CONCURRENT_PAGES):
            self.release_slot()

    def raise_error(self) -> None:
        """Raise `error` if it is set."""
        if self.error:
            raise self.error
