"""The outlet of a crawled page: its source, or another one if the source aggregates other sites."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from urllib.parse import urlsplit

from tldextract import TLDExtract

from pressgauge.articles import MAX_NAME_LENGTH
from pressgauge.crawler.link_sources import LinkEntry
from pressgauge.parsing.urls import get_host_key

_MIN_OWN_SITE_SHARE = 0.8

# Uses the public suffix list that ships with the library. By default it would download one.
split_domain = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


class OutletResolver:
    """Tells the pages of a source from those of other outlets. `source_urls` are its URL and the redirect's target.

    A site that holds nearly all of `listed_urls` is the source's own, since a feed is often on another domain.
    """

    def __init__(self, source_urls: Iterable[str], listed_urls: Collection[str] = ()) -> None:
        url_counts = Counter(map(_get_publisher_key, listed_urls))
        self._source_keys = set(map(_get_publisher_key, source_urls))
        self._own_keys = self._source_keys | {
            key for key, count in url_counts.items() if count >= _MIN_OWN_SITE_SHARE * len(listed_urls)
        }

    def find_other_outlet(self, entry: LinkEntry, page_url: str, stated_name: str | None) -> str | None:
        """Return the outlet of the page at `page_url`, to which `entry` led, or None if it is the source.

        The outlet is the one that `entry` names, or `stated_name` from the page's metadata, or the host name.
        """
        if entry.outlet_name and _get_publisher_key(page_url) not in self._source_keys:
            return entry.outlet_name[:MAX_NAME_LENGTH]
        page_parts = urlsplit(page_url)
        # A site that has moved keeps its paths, which an aggregator's redirect does not.
        has_same_path = urlsplit(entry.url).path.rstrip("/") == page_parts.path.rstrip("/")
        if _get_publisher_key(page_url) in self._own_keys or (
            has_same_path and _get_publisher_key(entry.url) in self._own_keys
        ):
            return None
        return (stated_name or (page_parts.hostname or "").removeprefix("www."))[:MAX_NAME_LENGTH]


def _get_publisher_key(url: str) -> str:
    return _get_registered_name(get_host_key(url))


@lru_cache(maxsize=1000)
def _get_registered_name(host_key: str) -> str:
    """Return "bbc" for both www.bbc.com and news.bbc.co.uk, and `host_key` itself if it has no public suffix."""
    parts = split_domain(host_key.rpartition(":")[0])
    return parts.domain if parts.suffix else host_key.removeprefix("www.")
