"""The items that the spider yields: one for each page that it requested, and one for each post."""

from collections.abc import Sequence
from dataclasses import dataclass

from pressgauge.articles import Article, FetchRecord, StoredPage
from pressgauge.crawler.progress import SourceProgress


@dataclass(frozen=True, kw_only=True)
class PageItem:
    """What to save for one URL of the source whose crawl has `progress`."""

    progress: SourceProgress
    fetch_records: Sequence[FetchRecord] = ()  # of the listed URL, and of the final URL if that differs
    stored_page: StoredPage | None = None


@dataclass(frozen=True, kw_only=True)
class ArticleItem(PageItem):
    """A page or a feed's post that gave `article`."""

    article: Article


@dataclass(frozen=True, kw_only=True)
class SkippedPageItem(PageItem):
    """A page that gave no article. It has no fetch record if the stored one must stay unchanged."""
