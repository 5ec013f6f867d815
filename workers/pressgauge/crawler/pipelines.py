"""The item pipeline, which saves each source's items in batches."""

import asyncio
import logging
from collections import defaultdict
from typing import Self

from scrapy.crawler import Crawler

from pressgauge.crawler.items import ArticleItem, PageItem
from pressgauge.crawler.progress import SourceProgress
from pressgauge.crawler.state import CrawlState

log = logging.getLogger(__name__)

SAVE_BATCH_SIZE = 100
SAVE_INTERVAL_SECONDS = 30


class BatchSavePipeline:
    """Saves a source's items to `state`: at `SAVE_BATCH_SIZE`, every `SAVE_INTERVAL_SECONDS`, and at the end."""

    def __init__(self, state: CrawlState) -> None:
        self._state = state
        self._items_by_source: defaultdict[SourceProgress, list[PageItem]] = defaultdict(list)
        self._timer_task: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Return the pipeline for `crawler`, whose spider has the crawl's `options`."""
        return cls(crawler.spider.options.state)  # type: ignore[union-attr]

    def open_spider(self) -> None:
        """Start saving periodically."""
        self._timer_task = asyncio.create_task(self._save_periodically())

    def close_spider(self) -> None:
        """Save the remaining items, which exist only if the crawl was stopped."""
        assert self._timer_task
        self._timer_task.cancel()
        self.save_all_items()

    def process_item(self, item: PageItem) -> PageItem:
        """Add `item` to the batch of its source, save the batch if it is full, and return `item`."""
        items = self._items_by_source[item.progress]
        items.append(item)
        if len(items) >= SAVE_BATCH_SIZE:
            self.save_items(item.progress)
        item.progress.release_slot()
        return item

    def save_all_items(self) -> None:
        """Save the pending items of every source."""
        for progress in list(self._items_by_source):
            self.save_items(progress)

    def save_items(self, progress: SourceProgress) -> None:
        """Save the pending items of the source with `progress`, and record the result or the error there."""
        items = self._items_by_source.pop(progress, [])
        articles = [item.article for item in items if isinstance(item, ArticleItem)]
        fetch_records = [record for item in items for record in item.fetch_records]
        if not (articles or fetch_records):
            return
        pages = [item.stored_page for item in items if item.stored_page]
        try:
            batch = self._state.save_batch(articles, fetch_records, pages)
        except BaseException as error:  # Scrapy would log it and continue
            progress.error = progress.error or error
            return
        progress.stored_count += batch.new_count
        # The store may find that an article is a notice or a stub, even one of an earlier batch.
        outcomes_by_article_url = {}
        for record in batch.fetch_records:
            passed_record = progress.fetch_records.get(record.url)
            if passed_record and passed_record.is_stored and not record.is_stored:
                outcomes_by_article_url[passed_record.article_url or record.url] = record.outcome
            progress.fetch_records[record.url] = record
        progress.skip_counts.update(outcomes_by_article_url.values())
        log.info("%s: %d articles so far", progress.source.name, progress.stored_count)

    async def _save_periodically(self) -> None:
        while True:
            await asyncio.sleep(SAVE_INTERVAL_SECONDS)
            self.save_all_items()
