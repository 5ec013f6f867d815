"""Article text that a page carries as data for its scripts: JSON-LD, and application state such as `__NEXT_DATA__`."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lxml.etree import HTMLParser, fromstring
from lxml.html import HtmlElement

from pressgauge.extraction.blocks import BoxKind, build_layout
from pressgauge.extraction.body import compute_weighted_length
from pressgauge.extraction.metadata import PageMetadata, normalize_for_comparison, normalize_whitespace

_STATE_ASSIGNMENT_PATTERN = re.compile(r"\s*(?:window\.|var |let |const )[\w.$]+\s*=\s*(?=\{)")
_BODY_KEY_PATTERN = re.compile(
    r"(?:article|story|full)?_?(?:body|content|text|html|paragraphs|blocks)_?(?:html|text|elements|blocks)?",
    re.IGNORECASE,
)
_TAG_PATTERN = re.compile(r"</[a-z][a-z0-9]*>|<(?:br|p)\b")
_MEDIA_NODE_PATTERN = re.compile(r"image|photo|video|embed|caption|related|promo|advert", re.IGNORECASE)
_PARAGRAPH_NODE_PATTERN = re.compile(r"p|paragraph|block|heading.*|h\d", re.IGNORECASE)
_TITLE_KEYS = ("headline", "title")
_NODE_TYPE_KEYS = ("type", "_type", "nodeType", "__typename")
_NODE_CONTENT_KEYS = ("rendered", "html", "text", "value", "content", "children", "blocks", "json", "data")
_MAX_NODE_DEPTH = 20
_MAX_COMPLETE_BODY_LENGTH = 1500  # a longer visible text is taken for the whole article
_MIN_EMBEDDED_LENGTH = 100
_SAMPLE_LENGTH = 40


@dataclass(frozen=True, slots=True)
class EmbeddedArticle:
    """The title and the text of an article in a page's data."""

    title: str
    text: str


def find_embedded_article(
    scripts: list[HtmlElement], metadata: PageMetadata, visible_text: str
) -> EmbeddedArticle | None:
    """Return the article in `scripts` or in the JSON-LD of `metadata`, or None unless `visible_text` lacks most of it.

    Visible text is preferred, because embedded text often loses its paragraph breaks and includes captions.
    """
    visible_length = compute_weighted_length(visible_text)
    if visible_length > _MAX_COMPLETE_BODY_LENGTH:
        return None
    json_ld_text = _convert_to_text(metadata.json_ld_item.get("articleBody"))
    candidates = [
        EmbeddedArticle(metadata.title, json_ld_text),
        *_find_state_articles(scripts, metadata.title, has_visible_text=bool(visible_text)),
    ]
    article = max(candidates, key=lambda candidate: len(candidate.text))
    length = compute_weighted_length(article.text)
    if length < _MIN_EMBEDDED_LENGTH:
        return None
    if length > 2 * visible_length or (
        length > visible_length / 2 and _are_unrelated(article.text, visible_text)
    ):
        return article
    return None


def _are_unrelated(embedded_text: str, visible_text: str) -> bool:
    """Return whether no run of `_SAMPLE_LENGTH` characters of `visible_text` occurs in `embedded_text`."""
    embedded, visible = map(normalize_for_comparison, (embedded_text, visible_text))
    offsets = range(0, max(len(visible) - _SAMPLE_LENGTH, 1), _SAMPLE_LENGTH)
    return not any(visible[offset : offset + _SAMPLE_LENGTH] in embedded for offset in offsets)


def _find_state_articles(
    scripts: list[HtmlElement], page_title: str, *, has_visible_text: bool
) -> list[EmbeddedArticle]:
    """Return the objects with a body whose title is `page_title`: the state also holds other articles.

    An empty page may have only the site's name as its title. Its article is the only object with a title and a body.
    """
    titled_objects = [
        (normalize_whitespace(html.unescape(title)), state_object)
        for state_object in _iter_state_objects(scripts)
        if (title := _get_title(state_object)) and any(map(_BODY_KEY_PATTERN.fullmatch, state_object))
    ]
    expected_title = normalize_for_comparison(page_title)
    matches = [pair for pair in titled_objects if normalize_for_comparison(pair[0]) == expected_title]
    if not matches and not has_visible_text and len(titled_objects) == 1:
        matches = titled_objects
    return [
        EmbeddedArticle(title, _convert_to_text(value))
        for title, state_object in matches
        for key, value in state_object.items()
        if _BODY_KEY_PATTERN.fullmatch(key)
    ]


def _get_title(state_object: dict[str, Any]) -> str | None:
    for key in _TITLE_KEYS:
        value = state_object.get(key)
        title = value.get("rendered") if isinstance(value, dict) else value
        if title and isinstance(title, str):
            return title
    return None


def _iter_state_objects(scripts: list[HtmlElement]) -> Iterator[dict[str, Any]]:
    """Yield every object, at any depth, of the `scripts` that are JSON or that assign JSON to a variable."""
    queue: list[object] = []
    for script in scripts:
        source = (script.text or "").strip()
        assignment = _STATE_ASSIGNMENT_PATTERN.match(source)
        if assignment or script.get("type") == "application/json":
            with suppress(ValueError, RecursionError):
                queue.append(json.JSONDecoder().raw_decode(source, assignment.end() if assignment else 0)[0])
    for value in queue:
        if isinstance(value, list):
            queue.extend(value)
        elif isinstance(value, dict):
            queue.extend(value.values())
            yield value


def _convert_to_text(value: object) -> str:
    """Return `value`, which is plain text, HTML or a tree of rich-text nodes, with one paragraph per line."""
    source = "\n".join(_iter_node_texts(value, 0))
    if _TAG_PATTERN.search(source):
        markup = "<br>".join(_iter_node_texts(value, 0)).encode(errors="replace").replace(b"\0", b"")
        tree = fromstring(
            b"<body>" + markup, HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
        )
        lines = [block.text for block in build_layout(tree).blocks if block.box.kind == BoxKind.PLAIN]
    else:
        lines = html.unescape(source).splitlines()
    return "\n".join(filter(None, map(normalize_whitespace, lines)))


def _iter_node_texts(node: object, depth: int) -> Iterator[str]:
    """Yield the text of each paragraph in `node`, which is nested `depth` levels deep."""
    if isinstance(node, str):
        yield node
    elif depth > _MAX_NODE_DEPTH:
        return
    elif isinstance(node, list):
        for child in node:
            yield from _iter_node_texts(child, depth + 1)
    elif isinstance(node, dict):
        node_type = str(next(filter(None, map(node.get, _NODE_TYPE_KEYS)), ""))
        if not _MEDIA_NODE_PATTERN.search(node_type):
            texts = _iter_node_texts(next(filter(None, map(node.get, _NODE_CONTENT_KEYS)), None), depth + 1)
            yield from ["".join(texts)] if _PARAGRAPH_NODE_PATTERN.fullmatch(node_type) else texts
