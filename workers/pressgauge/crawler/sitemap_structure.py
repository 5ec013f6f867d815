"""What the structure of sitemaps shows: which hold articles, which URLs are newest, and which days are covered."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from urllib.parse import urlsplit

from more_itertools import interleave

from pressgauge.articles import Period
from pressgauge.crawler.link_sources import LinkEntry
from pressgauge.crawler.listing_coverage import Listing
from pressgauge.crawler.url_selection import get_date_sort_key
from pressgauge.parsing.urls import looks_like_article

# File names by content type, as WordPress, its SEO plugins and Ghost generate them.
_POST_SITEMAP_PATTERN = re.compile(r"(^|[_-])posts?([_.-]|\d)")
_OTHER_TYPES = (
    r"(pages?|(post_)?tags?|categor(y|ies)|authors?|users?|attachments?|post_format|product\w*|misc)"
)
_OTHER_SITEMAP_PATTERN = re.compile(
    rf"^{_OTHER_TYPES}[_-]sitemap|^(wp-sitemap-(posts-)?|sitemap[_-](pt-|posttype-)?){_OTHER_TYPES}[_.-]"
    r"|sitemap-tax(onomy|onomies)?-"
)
_ID_PATTERN = re.compile(r"\d{1,18}")
_MIN_TRUNCATED_URL_COUNT = 100


@dataclass
class SitemapListing(Listing):
    """What all sitemaps of a site list."""

    sitemap_count: int = 0  # of those that were read and list pages

    def select_children(self, sitemaps: Sequence[LinkEntry], period: Period) -> list[LinkEntry]:
        """Return those of an index's `sitemaps` that may list articles of `period`, the most recent first."""
        children = []
        for sitemap in select_article_sitemaps(sitemaps):
            if sitemap.may_be_in_period(period):
                children.append(sitemap)
            elif sitemap.may_be_in_period(Period(last=period.last)):  # it ends before the period
                self.start_day = date.min
                self.update_newest_date([sitemap])
            else:
                self.has_later_items = True
        # An undated index may have its newest sitemaps at either end, and be too long to read in full.
        children = list(interleave(children, reversed(children)))[: len(children)]
        return sorted(children, key=lambda child: get_date_sort_key(child, period))

    def add_sitemap(self, pages_by_url: Mapping[str, LinkEntry]) -> None:
        """Add a sitemap that lists `pages_by_url`, by normalized URL. An undated one covers every day."""
        self.sitemap_count += 1
        self.urls.update(pages_by_url)
        self.is_short = len(self.urls) < _MIN_TRUNCATED_URL_COUNT
        # The dates of static pages show neither how far back a sitemap goes nor whether it is updated.
        pages = list(pages_by_url.values())
        articles = [page for page in pages if page.published or looks_like_article(page.url)] or pages
        start_day = min(page.effective_date.day if page.effective_date else date.min for page in articles)
        self.start_day = min(start_day, self.start_day or date.max)
        if all(page.effective_date for page in articles):
            self.update_newest_date(articles)


def select_article_sitemaps(sitemaps: Sequence[LinkEntry]) -> list[LinkEntry]:
    """Return `sitemaps` without those of tags, authors and static pages, if another one is named for posts."""
    names = {sitemap.url: urlsplit(sitemap.url).path.rpartition("/")[2].lower() for sitemap in sitemaps}
    selected = [sitemap for sitemap in sitemaps if not _OTHER_SITEMAP_PATTERN.search(names[sitemap.url])]
    has_post_sitemap = any(_POST_SITEMAP_PATTERN.search(names[sitemap.url]) for sitemap in selected)
    return selected if has_post_sitemap else list(sitemaps)


def rank_by_recency(
    entries: Sequence[LinkEntry], previous_entries: Sequence[LinkEntry] | None, sitemap_index: int
) -> list[LinkEntry]:
    """Return a sitemap's `entries` with `is_recent` and `recency_rank` set.

    The newest URL may be the first, the last or the one with the highest id, so these three orders are interleaved.
    `previous_entries` are those of the last reading, if there was one. `sitemap_index` counts the sitemaps that were
    read before this one, which are more likely to hold the newest URLs.
    """
    previous_urls = {entry.url for entry in (entries if previous_entries is None else previous_entries)}
    ids = {entry.url: url_id for entry in entries if (url_id := _parse_id(entry.url))}
    id_ranks = {url: rank for rank, url in enumerate(sorted(ids, key=ids.__getitem__, reverse=True))}
    return [
        replace(
            entry,
            is_recent=entry.url not in previous_urls,
            recency_rank=(1 + min(index, len(entries) - 1 - index, id_ranks.get(entry.url, index)))
            * (1 + sitemap_index),
        )
        for index, entry in enumerate(entries)
    ]


def _parse_id(url: str) -> int:
    """Return the largest number after the host of `url`, or 0."""
    return max(map(int, _ID_PATTERN.findall(url.split("/", 3)[-1])), default=0)
