"""Extraction of one response: a variant (AMP, print) is replaced by its canonical page, and later pages are joined."""

import asyncio
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from zoneinfo import ZoneInfo

from scrapy.http import Response, TextResponse

from pressgauge.articles import normalize_url
from pressgauge.config.extraction_rules import ExtractionRules
from pressgauge.crawler.fetch_errors import FetchError
from pressgauge.crawler.fetcher import Fetcher, check_status, get_header
from pressgauge.crawler.page_processing import FetchedPage
from pressgauge.extraction import ExtractedArticle, RejectedPage, extract_article
from pressgauge.extraction.errors import build_error_rejection
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.urls import (
    get_section_path,
    is_home_page,
    is_paywall_url,
    is_same_site,
    resolve_http_url,
)

MAX_ARTICLE_PAGES = 20
_CANONICAL_CACHE_SIZE = 4  # pages; enough for a site that declares the same canonical URL on every page
_MIN_WORD_OVERLAP = 0.9


@dataclass
class PageLoader:
    """Fetches the pages of one source, and extracts them in `pool` with the source's time `zone` and `rules`."""

    fetcher: Fetcher
    pool: Executor
    zone: ZoneInfo
    rules: ExtractionRules
    script_page_count: int = 0  # extracted pages that have no text without JavaScript
    _canonical_cache: dict[str, FetchedPage | None] = field(default_factory=dict)

    async def load_page(self, url: str, response: Response) -> FetchedPage:
        """Return the page in `response` to `url`, or its canonical page if that holds the same article.

        Raise FetchError if `response` is an error or a block, the extractor fails, or a later page fails transiently.
        """
        check_status(response)
        page = await self._resolve_canonical_page(await self._extract_page(url, response))
        return await self._join_next_pages(page)

    async def _join_next_pages(self, page: FetchedPage) -> FetchedPage:
        """Return `page` with the text of its article's later pages on the same site, up to `MAX_ARTICLE_PAGES`."""
        if not isinstance(article := page.content, ExtractedArticle):
            return page
        seen_urls = {normalize_url(page.url)}
        next_url = resolve_http_url(page.url, article.next_page_url)
        for _ in range(MAX_ARTICLE_PAGES - 1):
            if not next_url or not is_same_site(next_url, page.url) or normalize_url(next_url) in seen_urls:
                break
            seen_urls.add(normalize_url(next_url))
            try:
                next_page = await self._fetch_page(next_url)
            except FetchError as error:
                if error.is_transient and error.outcome.http_status != 403:  # a 403 here is usually a paywall
                    raise
                break
            if not isinstance(part := next_page.content, ExtractedArticle) or not is_same_site(
                next_page.url, page.url
            ):
                break
            seen_lines = set(article.text.splitlines())  # each page may repeat the lead
            new_lines = [line for line in part.text.splitlines() if line not in seen_lines]
            if not new_lines:
                break
            article = replace(article, text="\n".join([article.text, *new_lines]), is_teaser=part.is_teaser)
            page = replace(page, content=article, is_joined=True)
            next_url = resolve_http_url(next_page.url, part.next_page_url)
        return page

    async def _resolve_canonical_page(self, page: FetchedPage) -> FetchedPage:
        if not isinstance(page.content, ExtractedArticle):
            return page
        canonical_url = resolve_http_url(page.url, page.content.canonical_url)
        if not canonical_url or is_home_page(canonical_url) or not is_same_site(canonical_url, page.url):
            return page
        if normalize_url(canonical_url) == normalize_url(page.url):
            return replace(page, url=canonical_url)
        canonical_page = await self._load_canonical_page(canonical_url)
        return canonical_page if canonical_page and _is_same_article(page, canonical_page) else page

    async def _load_canonical_page(self, url: str) -> FetchedPage | None:
        page = self._canonical_cache.get(url)
        if url not in self._canonical_cache:
            with suppress(FetchError):
                page = await self._fetch_page(url)
            cache_items = [*self._canonical_cache.items(), (url, page)]
            self._canonical_cache = dict(cache_items[-_CANONICAL_CACHE_SIZE:])
        return page

    async def _fetch_page(self, url: str) -> FetchedPage:
        return await self._extract_page(url, await self.fetcher.fetch_url(url))

    async def _extract_page(self, url: str, response: Response) -> FetchedPage:
        if not isinstance(response, TextResponse):
            raise FetchError(Outcome(OutcomeCode.NOT_A_WEB_PAGE))
        if is_home_page(response.url):
            raise FetchError(Outcome(OutcomeCode.HOME_PAGE_REDIRECT))
        if is_paywall_url(response.url) and not is_paywall_url(url):
            raise FetchError(Outcome(OutcomeCode.PAYWALL_REDIRECT))
        content_type = get_header(response, "Content-Type")
        content = await self.extract_content(response.url, response.body, content_type)
        if isinstance(content, RejectedPage) and (
            content.is_blocked or content.outcome.code is OutcomeCode.EXTRACTION_FAILED
        ):
            raise FetchError(content.outcome, is_transient=True, is_blocked=content.is_blocked)
        return FetchedPage(response.url, response.body, content_type, content)

    async def extract_content(
        self, url: str, body: bytes, content_type: str | None = None
    ) -> ExtractedArticle | RejectedPage:
        """Extract the article from `body`, the page at `url`. An exception in the extractor gives a RejectedPage."""
        try:
            content = await asyncio.wrap_future(
                self.pool.submit(extract_article, body, url, self.zone, self.rules, content_type)
            )
        except Exception as error:
            return build_error_rejection(error)
        if isinstance(content, RejectedPage) and content.outcome.code is OutcomeCode.NEEDS_JAVASCRIPT:
            self.script_page_count += 1
        return content


def _is_same_article(variant_page: FetchedPage, canonical_page: FetchedPage) -> bool:
    """A false match would lose an article, so the words may differ only if the URLs are related too."""
    variant = variant_page.content
    canonical = canonical_page.content
    if isinstance(variant, RejectedPage) or isinstance(canonical, RejectedPage):
        return False
    if len({article.published.day for article in (variant, canonical) if article.published}) > 1:
        return (variant.title, variant.text) == (canonical.title, canonical.text)
    if variant.title != canonical.title:
        return variant.text == canonical.text
    variant_path = get_section_path(variant_page.url)
    canonical_path = get_section_path(canonical_page.url)
    canonical_slug = canonical_path.rpartition("/")[2]
    has_related_url = variant_path != canonical_path and canonical_slug in variant_path.split("/")
    min_overlap = _MIN_WORD_OVERLAP if has_related_url else 1
    variant_words = set(variant.text.split())
    canonical_words = set(canonical.text.split())
    return len(variant_words & canonical_words) >= min_overlap * min(len(variant_words), len(canonical_words))
