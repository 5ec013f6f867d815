"""The layout of a page: its block-level elements, and the runs of text that a browser puts on separate lines."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

from lxml.etree import iterwalk, strip_elements
from lxml.html import HtmlElement

LINK_DENSITY_THRESHOLD = 0.7  # a block with at least this link density counts as a link

# `head` is not listed, because the parser leaves the article in it when a page omits `<body>`.
_INVISIBLE_TAG_NAMES = (
    "title meta link script style svg template iframe select textarea button video audio object rt noscript"
)
_INLINE_TAG_NAMES = (
    "abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q rp ruby s samp small span "
    "strike strong sub sup time tt u var wbr"
)
_INLINE_TAGS = frozenset(_INLINE_TAG_NAMES.split())
_NON_CONTENT_TAGS = frozenset(["aside", "dialog", "footer", "menu", "nav"])
_BOILERPLATE_TAGS = frozenset(["figcaption", "figure", "form", "header"])
_NON_CONTENT_ROLES = frozenset(
    ["alertdialog", "banner", "complementary", "contentinfo", "dialog", "navigation"]
)
_NON_CONTENT_NAME_PATTERN = re.compile(
    r"comment(?!ary)|kommentare|disqus|related|recommend|footer|cookie|consent|popup|modal|lightbox"
    r"|read-?(?:more|also|next)|more-(?:news|stories)|popular|trending|outbrain|taboola"
)
_BOILERPLATE_NAME_PATTERN = re.compile(
    r"share|sharing|social|newsletter|promo|advert|sponsor|caption|credit|copyright|byline|author|breadcrumb"
    r"|sidebar|banner|teaser|gallery|slider|carousel|disclaimer|subscribe\b|signup|donat|tooltip|toolbar"
    r"|pagination|sr-only|visually-?hidden"
    r"|\b(?:ads?|nav|navbar|navigation|menu|tags|meta|bio|cta|player|video|poll|date|topbar)\b"
)
_MODIFIER_CLASS_PATTERN = re.compile(r"(?<!\S)(?:(?:has|with|no|is|tag|category)-\S*|\S*[:\[]\S*)|--\S+")
_WORD_BOUNDARY_PATTERN = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_DISPLAY_NONE_PATTERN = re.compile(r"display:\s*none")


class BoxKind(IntEnum):
    """How unlikely an element is to hold article text, judging by its own tag and attributes."""

    PLAIN = 0
    BOILERPLATE = 1  # a caption, a byline, a promotion; sites give such names to an article's wrapper too
    NON_CONTENT = 2  # comments, menus, other articles


@dataclass(eq=False)
class LayoutBox:
    """A block-level element. Its text is in `PageLayout.blocks[start:end]`."""

    element: HtmlElement
    parent: LayoutBox | None
    kind: BoxKind
    start: int
    end: int = 0
    has_image: bool = False  # in itself or in a descendant

    @cached_property
    def tag_and_class(self) -> tuple[str, str]:
        """The element's tag and its first CSS class."""
        return self.element.tag, self.element.get("class", "").strip().partition(" ")[0]

    def get_path_to_root(self) -> list[LayoutBox]:
        """Return this box and its ancestors, innermost first."""
        boxes = [self]
        while parent := boxes[-1].parent:
            boxes.append(parent)
        return boxes


@dataclass(slots=True, eq=False)
class TextBlock:
    """A run of text between two line breaks, directly inside `box`."""

    box: LayoutBox
    text: str
    link_density: float  # the share of its text that is inside links
    time_elements: list[HtmlElement]  # its elements that may hold a machine-readable date


@dataclass(frozen=True, slots=True)
class PageLayout:
    """The text blocks and boxes of a page, in document order."""

    blocks: list[TextBlock]
    boxes: list[LayoutBox]  # parents before their children
    heading: LayoutBox | None  # the box of the headline


def build_layout(tree: HtmlElement, heading: HtmlElement | None = None) -> PageLayout:
    """Return the layout of `tree`, whose headline element is `heading`. Remove invisible elements from `tree`."""
    strip_elements(tree, *_INVISIBLE_TAG_NAMES.split(), with_tail=False)
    heading_path = {tree} if heading is None else {heading, *heading.iterancestors()}
    box = LayoutBox(tree, None, BoxKind.PLAIN, 0)
    boxes = [box]
    heading_box = None
    blocks: list[TextBlock] = []
    link_depth = 0
    # The content of the current block.
    fragments: list[str] = []
    time_elements: list[HtmlElement] = []
    link_text_length = 0
    for event, element in iterwalk(tree, events=("start", "end")):
        tag = element.tag
        is_start = event == "start"
        if tag == "a":
            link_depth += ("href" in element.attrib) * (1 if is_start else -1)
        elif tag == "img":
            box.has_image = True
        elif tag not in _INLINE_TAGS:
            if fragments:
                if block_text := " ".join("".join(fragments).split()):
                    blocks.append(
                        TextBlock(box, block_text, link_text_length / len(block_text), time_elements)
                    )
                    time_elements = []
                fragments = []
                link_text_length = 0
            if tag == "br":
                pass
            elif is_start:
                kind = BoxKind.PLAIN if element in heading_path else _classify_element(element)
                box = LayoutBox(element, box, kind, len(blocks))
                boxes.append(box)
                if element is heading:
                    heading_box = box
            else:
                box.end = len(blocks)
                parent = box.parent or box
                parent.has_image |= box.has_image
                box = parent
        if is_start and (tag in ("time", "abbr") or element.get("itemprop") == "datePublished"):
            time_elements.append(element)
        if fragment := element.text if is_start else element.tail:
            fragments.append(fragment)
            if link_depth:
                link_text_length += len(fragment.strip())
    if block_text := " ".join("".join(fragments).split()):
        blocks.append(TextBlock(box, block_text, 0, time_elements))
    box.end = len(blocks)
    return PageLayout(blocks, boxes, heading_box)


def _classify_element(element: HtmlElement) -> BoxKind:
    tag = element.tag
    if tag in _NON_CONTENT_TAGS:
        return BoxKind.NON_CONTENT
    kind = BoxKind.BOILERPLATE if tag in _BOILERPLATE_TAGS else BoxKind.PLAIN
    for attribute, value in () if tag in ("body", "main") else element.items():
        if attribute in ("class", "id", "data-testid", "data-component"):
            kind = max(kind, _classify_names(value[:300]))
        elif attribute == "role" and value in _NON_CONTENT_ROLES:
            return BoxKind.NON_CONTENT
        elif attribute == "hidden" or (attribute == "style" and _DISPLAY_NONE_PATTERN.search(value)):
            kind = max(kind, BoxKind.BOILERPLATE)
    return kind


@lru_cache(maxsize=20_000)
def _classify_names(names: str) -> BoxKind:
    """Classify `names`, the value of a class or id attribute. Modifiers such as `has-comments` are ignored."""
    words = _MODIFIER_CLASS_PATTERN.sub("", _WORD_BOUNDARY_PATTERN.sub("-", names).lower())
    if _NON_CONTENT_NAME_PATTERN.search(words):
        return BoxKind.NON_CONTENT
    return BoxKind.BOILERPLATE if _BOILERPLATE_NAME_PATTERN.search(words) else BoxKind.PLAIN
