"""Page metadata from meta tags, JSON-LD and headings."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import urljoin, urlsplit

import orjson
from lxml.html import HtmlElement

from pressgauge.parsing.scalars import sanitize_text

_TITLE_SEPARATOR_PATTERN = re.compile(r" (?:[-|–—·•»/]|::) |\s?[|｜]\s?")
_ARTICLE_TYPE_PATTERN = re.compile(r"Article|Posting|Report")
_NON_WORD_PATTERN = re.compile(r"\W+")
_LONG_WORD_PATTERN = re.compile(r"\w{4,}")
_MAX_VALUE_LENGTH = 1000
_MAX_TEXT_NODES = 200
_MAX_HEADINGS = 60


@dataclass(frozen=True, slots=True)
class PageMetadata:
    """What a page declares about itself."""

    meta_tags: dict[str, str]  # content by lowercase name
    json_ld_item: dict[str, Any]  # the JSON-LD item that describes this page
    json_ld_scripts: list[str]  # all JSON-LD as text, because it is often malformed
    language: str
    title: str
    heading: HtmlElement | None  # the element that displays the title
    canonical_url: str | None
    schema_types: frozenset[str]  # of the top-level JSON-LD items
    body_classes: frozenset[str]  # by which a content management system names the page's template
    outlet_name: str | None

    @property
    def is_article(self) -> bool:
        """Whether the page declares itself an article."""
        return (
            is_article_item(self.json_ld_item)
            or "article:published_time" in self.meta_tags
            or "single-post" in self.body_classes
        )

    @property
    def open_graph_type(self) -> str:
        """The lowercase `og:type`. Many sites declare "article" or "website" on every page."""
        return self.meta_tags.get("og:type", "").lower()

    @property
    def section(self) -> str | None:
        """The section of the site that the page declares."""
        return (
            self.meta_tags.get("article:section")
            or _parse_text_value(self.json_ld_item.get("articleSection"))
            or None
        )


def normalize_whitespace(text: str) -> str:
    """Return `text` sanitized and stripped, with each run of whitespace replaced by one space."""
    return " ".join(sanitize_text(text).split())


def get_element_text(element: HtmlElement) -> str:
    """Return the text of `element`, truncated if it is far longer than a headline or a metadata value."""
    return normalize_whitespace(
        "".join(text[:_MAX_VALUE_LENGTH] for text in islice(element.itertext(), _MAX_TEXT_NODES))
    )


def normalize_for_comparison(text: str) -> str:
    """Return `text` without differences of case, punctuation and spacing."""
    return _NON_WORD_PATTERN.sub("", text).casefold()


def read_metadata(tree: HtmlElement, url: str | None) -> PageMetadata:
    """Return the metadata of `tree`. A relative canonical URL is resolved against `url`."""
    meta_tags: dict[str, str] = {}
    for element in tree.iter("meta"):
        if content := normalize_whitespace(element.get("content", "")[:_MAX_VALUE_LENGTH]):
            for name in filter(None, map(element.get, ("property", "name", "itemprop"))):
                meta_tags.setdefault(name.lower(), content)
    scripts = [script.text or "" for script in tree.iter("script") if "ld+json" in script.get("type", "")]
    items = list(_iter_json_ld_items(scripts))
    page_item = max(items, key=lambda item: (is_article_item(item), "datePublished" in item), default={})
    title, heading = _extract_title(tree, meta_tags, _parse_text_value(page_item.get("headline")))
    language = (tree.get("lang") or meta_tags.get("og:locale", ""))[:2].lower()
    canonical_url = _find_canonical_url(tree, url)
    body_element = tree.find("body")
    return PageMetadata(
        meta_tags,
        page_item,
        scripts,
        language,
        title,
        heading,
        canonical_url,
        schema_types=frozenset(name for item in items for name in _list_schema_types(item)),
        body_classes=frozenset(() if body_element is None else body_element.get("class", "").split()),
        outlet_name=_find_outlet_name(meta_tags, page_item, items),
    )


def _list_schema_types(item: dict[str, Any]) -> list[str]:
    value = item.get("@type")
    names = value if isinstance(value, list) else [value]
    return [name.rpartition("/")[2] for name in names if isinstance(name, str)]


def _find_outlet_name(
    meta_tags: dict[str, str], page_item: dict[str, Any], items: list[dict[str, Any]]
) -> str | None:
    """Return the site's name. The publisher of `page_item` ranks below it, because it may be a parent company."""
    publisher = page_item.get("publisher")
    names = (
        meta_tags.get("og:site_name"),
        *(item.get("name") for item in items if "WebSite" in _list_schema_types(item)),
        publisher.get("name") if isinstance(publisher, dict) else publisher,
        meta_tags.get("application-name"),
    )
    return next((name for name in map(_parse_text_value, names) if name and "://" not in name), None)


def _iter_json_ld_items(scripts: list[str]) -> Iterator[dict[str, Any]]:
    for script in scripts:
        with suppress(orjson.JSONDecodeError):
            queue = [orjson.loads(script.replace("\n", " "))]
            for item in queue:
                if isinstance(item, list):
                    queue.extend(item)
                elif isinstance(item, dict):
                    queue.extend((item.get("@graph"), item.get("mainEntity")))
                    yield item


def is_article_item(item: dict[str, Any]) -> bool:
    """Return whether the JSON-LD `item` has an article type, such as NewsArticle or BlogPosting."""
    return bool(_ARTICLE_TYPE_PATTERN.search(str(item.get("@type"))))


def _parse_text_value(value: object) -> str:
    """Return the text of `value`, a string or a list that starts with one. Return "" for any other value."""
    text = value[0] if isinstance(value, list) and value else value
    return normalize_whitespace(html.unescape(text[:_MAX_VALUE_LENGTH])) if isinstance(text, str) else ""


def _find_canonical_url(tree: HtmlElement, page_url: str | None) -> str | None:
    for link in tree.iter("link"):
        is_canonical = link.get("rel", "").lower() == "canonical"
        if is_canonical and (href := normalize_whitespace(link.get("href", ""))):
            with suppress(ValueError):
                canonical_url = urljoin(page_url or "", href)
                if urlsplit(canonical_url).scheme in ("http", "https"):
                    return canonical_url
    return None


def _extract_title(
    tree: HtmlElement, meta_tags: dict[str, str], json_ld_title: str
) -> tuple[str, HtmlElement | None]:
    """Return the title without the site's name, and its heading element. Prefer a heading that metadata confirms."""
    site_name = meta_tags.get("og:site_name", "")
    og_title = _parse_text_value(meta_tags.get("og:title"))
    document_title = _parse_text_value(tree.findtext(".//title"))
    titles = [
        _strip_site_name(og_title, site_name),
        json_ld_title,
        _strip_site_name(document_title, site_name, guess_suffix=True),
    ]
    titles = [title for title in titles if title and title != site_name]
    # A logo can be a heading too, but is not the longest part of the title.
    longest_parts = [
        normalize_for_comparison(max(_TITLE_SEPARATOR_PATTERN.split(title), key=len)) for title in titles
    ]
    full_titles = [normalize_for_comparison(title) for title in (og_title, json_ld_title, document_title)]
    h1_headings = [(text, element) for text, element in _list_headings(tree, "h1") if text != site_name]
    for text, element in (*h1_headings, *_list_headings(tree, "h2", "h3")):
        normalized_text = normalize_for_comparison(text)
        if any(part and part in normalized_text for part in longest_parts):
            if any(normalized_text in full_title for full_title in full_titles):
                return text, element
            if element.tag == "h1":  # the title with a kicker or a label
                matches = (title for title in titles if normalize_for_comparison(title) in normalized_text)
                return next(matches, text), element
    best_title = next(iter(titles), document_title)
    title_words = set(_LONG_WORD_PATTERN.findall(" ".join(titles).lower()))

    def score_heading(heading: tuple[str, HtmlElement]) -> tuple[int, bool]:
        text, element = heading
        shared_words = title_words.intersection(_LONG_WORD_PATTERN.findall(text.lower()))
        return len(shared_words), bool(element.xpath("ancestor::article"))

    unlinked_headings = [
        (text, element) for text, element in h1_headings if not element.xpath("ancestor::a | .//a[@href='/']")
    ]
    if unlinked_headings:
        text, element = max(unlinked_headings, key=score_heading)
        shared_word_count, is_in_article = score_heading((text, element))
        has_metadata_title = bool(og_title or json_ld_title)
        if shared_word_count and has_metadata_title:
            return best_title, element
        if shared_word_count or is_in_article or not (titles and has_metadata_title):
            return text, element
    return best_title, None


def _list_headings(tree: HtmlElement, *tags: str) -> list[tuple[str, HtmlElement]]:
    headings = ((get_element_text(element), element) for element in islice(tree.iter(*tags), _MAX_HEADINGS))
    return [(text, element) for text, element in headings if 0 < len(text) < _MAX_VALUE_LENGTH / 2]


def _strip_site_name(title: str, site_name: str, *, guess_suffix: bool = False) -> str:
    """Remove `site_name` from either end of `title`.

    A last part that is shorter than the rest counts as a site name after `|`, or with `guess_suffix` after any
    separator.
    """
    separators = list(_TITLE_SEPARATOR_PATTERN.finditer(title))
    if not separators:
        return title
    if title[: separators[0].start()] == site_name:
        return title[separators[0].end() :]
    prefix = title[: separators[-1].start()]
    suffix = title[separators[-1].end() :]
    is_site_name = normalize_for_comparison(suffix) == normalize_for_comparison(site_name)
    looks_like_site_name = (guess_suffix or "|" in separators[-1][0]) and len(suffix) < len(prefix)
    return prefix if is_site_name or looks_like_site_name else title
