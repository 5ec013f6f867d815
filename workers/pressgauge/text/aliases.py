"""Recognition of one outlet's article under another URL."""

import hashlib
import re
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

from pressgauge.articles import Article, hash_strings, normalize_url, remove_session_id
from pressgauge.text.revisions import MAX_STUB_LENGTH, split_words

# A site may change its time zone or drop the time when it moves. A daily brief's issues are further apart.
_MAX_DATE_SHIFT = timedelta(hours=15)
_NUMBER_PATTERN = re.compile(r"\d+")
_FILE_SUFFIX_PATTERN = re.compile(r"(/(index|default))?\.[a-z]{3,5}$")
_SLUG_PATTERN = re.compile(r"[\d_-]")


class PageKey(NamedTuple):
    """The parts of a URL that usually stay the same when its page moves."""

    slug: str  # the last path segment, with the query unless the segment identifies the page
    numbers: tuple[str, ...]  # in the path and the slug


class _UrlParts(NamedTuple):
    host: str
    template: str  # the normalized URL with its path's and query's numbers masked
    page_key: PageKey


def get_page_key(url: str) -> PageKey:
    """Return the key of `url`. `/news/x-1` and `/story/x-1.html` have the same one, on any host."""
    return _split_url(url).page_key


def is_named_in_url(title: str, url: str) -> bool:
    """Return whether most words of the slug of `url` are in `title`, so that the page is the one that was linked."""
    slug_words = [word for word in split_words(get_page_key(url).slug) if word.isalpha() and len(word) > 2]
    title_words = set(split_words(title))
    return 2 * sum(word in title_words for word in slug_words) > len(slug_words)


def is_same_outlet(first: Article, second: Article) -> bool:
    """Return whether `first` and `second` have one source name, or else one host and slug, and either has no name."""
    if first.source and first.source == second.source:
        return True
    host, _, page_key = _split_url(first.url or "")
    second_parts = _split_url(second.url or "")
    return (host, page_key.slug) == (second_parts.host, second_parts.page_key.slug) and any(
        source in ("", host, host.partition(":")[0]) for source in (first.source, second.source)
    )


def is_alias(first: Article, second: Article) -> bool:
    """Return whether `first` and `second`, which have the same text, are one article.

    They are not if their outlets, corpora, titles or days differ, as for a reprint or a recurring brief, or if their
    URLs are two numbers of one series. A long text with one publication time may change its title.
    """
    if first.corpus != second.corpus or not is_same_outlet(first, second):
        return False
    if first.title != second.title:  # a new headline often changes the slug
        has_same_date = first.has_page_date and first.published_at == second.published_at
        return has_same_date and len(first.text) > MAX_STUB_LENGTH
    first_parts = _split_url(first.url or "")
    second_parts = _split_url(second.url or "")
    has_same_key = first_parts.page_key == second_parts.page_key
    if not has_same_key and first_parts.template == second_parts.template:
        return False
    # A sitemap gives the time of the move, and a feed may list a moved page as new.
    unreliable_origins = ("sitemap", "feed") if has_same_key else ("sitemap",)
    if first.date_from in unreliable_origins or second.date_from in unreliable_origins:
        return True
    return not (first.published_at and second.published_at) or (
        abs(first.published_at - second.published_at) <= _MAX_DATE_SHIFT
    )


def compute_text_hash(text: str) -> str:
    """Return the MD5 hash of `text` in hexadecimal, as Postgres's `md5` does."""
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def compute_content_keys(article: Article, text_hash: str) -> list[str]:
    """Return hashes that recognize `article`, whose text has `text_hash`, under another URL of its outlet.

    They reveal nothing of the article, so they can be kept after its removal.
    """
    if not article.url or not article.text:
        return []
    parts = _split_url(article.url)
    keys = [
        hash_strings("content", site, article.title, text_hash)
        for site in (article.source, parts.host)
        if site
    ]
    if article.published_at and article.title:  # recognizes a copy that was edited too
        timestamp = str(int(article.published_at.timestamp()))
        keys.append(hash_strings("headline", article.source, article.title, timestamp, parts.page_key.slug))
    return keys


@lru_cache(maxsize=10_000)
def _split_url(url: str) -> _UrlParts:
    location, _, query = normalize_url(remove_session_id(url)).partition("?")
    host, _, path = location.partition("/")
    directory, _, slug = _FILE_SUFFIX_PATTERN.sub("", path).rpartition("/")
    if query and (not _SLUG_PATTERN.search(slug) or _FILE_SUFFIX_PATTERN.search(path) or "id=" in query):
        slug = f"{slug}?{query}"
    page_key = PageKey(slug, tuple(_NUMBER_PATTERN.findall(f"{directory}/{slug}")))
    return _UrlParts(host, host + _NUMBER_PATTERN.sub("#", f"/{path}?{query}"), page_key)
