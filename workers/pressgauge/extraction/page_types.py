"""Classification of a page as an article, a listing, a product or a static page, by its metadata and structure.

A lost article costs more than a stored listing, so structure alone never overrules a page that declares an article.
"""

import re
from string import digits

from lxml.html import HtmlElement

from pressgauge.extraction.blocks import LINK_DENSITY_THRESHOLD, BoxKind, PageLayout, TextBlock
from pressgauge.extraction.body import (
    HEADING_TAGS,
    ArticleBody,
    compute_retained_mask,
    compute_weighted_length,
)
from pressgauge.extraction.metadata import PageMetadata
from pressgauge.outcomes import OutcomeCode

PRICE_PATTERN = re.compile(r"[$£¥₠-⃀]\s?\d|\d\s?(?:[$£¥₠-⃀円元원]|zł|Kč|kr\b|руб|грн|тг\b|USD|EUR|CHF)")

_ARTICLE_SCHEMA_TYPES = frozenset(["Article", "BlogPosting", "NewsArticle", "Review"])
_LISTING_SCHEMA_TYPES = frozenset(["CollectionPage", "ProfilePage", "SearchResultsPage", "OfferCatalog"])
_OTHER_SCHEMA_TYPES = frozenset(["AboutPage", "ContactPage", "Product", "ProductGroup", "SomeProducts"])
# Each set is a combination of `<body>` classes by which WordPress, Ghost or Shopify names the page's template.
_LISTING_CLASS_SETS = (
    *(
        {"archive", name}
        for name in ("author", "category", "date", "post-type-archive", "tag", "woocommerce")
    ),
    {"home", "blog"},
    {"home", "page"},
    {"search", "search-results"},
    {"author-template"},
    {"home-template"},
    {"tag-template"},
    {"template-collection"},
)
_PRODUCT_CLASSES = frozenset(["single-product", "template-product"])
_ELLIPSIS_PATTERN = re.compile(r"(?:…|\.\.\.)\]?[^.]{0,25}$")  # may precede a "Read more" link
_MAX_TEASER_LENGTH = 600
_MAX_MENU_ITEM_LENGTH = 25
_MAX_PRICE_LABEL_LENGTH = 60
_MAX_CARD_HEADER_BLOCKS = 3
_MIN_TEASERS = 4
_MIN_GRID_ITEMS = 10
_MIN_LONG_BODY_LENGTH = 5000


def detect_non_article(
    layout: PageLayout,
    body: ArticleBody | None,
    metadata: PageMetadata,
    *,
    has_date: bool,
    has_embedded_text: bool,
) -> OutcomeCode | None:
    """Return ARTICLE_LIST or NOT_AN_ARTICLE if the page with `layout`, `body` and `metadata` is one, or else None.

    `has_date` tells whether the page or its URL states a publication date, and `has_embedded_text` whether its
    article is in its scripts instead of `layout`.
    """
    if any("NewsArticle" in schema_type for schema_type in metadata.schema_types):
        return None
    classes = metadata.body_classes
    if "single" not in classes and any(class_set <= classes for class_set in _LISTING_CLASS_SETS):
        return OutcomeCode.ARTICLE_LIST
    if classes & _PRODUCT_CLASSES or (
        _has_static_template(metadata) and not _is_feature(layout, body, classes)
    ):
        return OutcomeCode.NOT_AN_ARTICLE
    if metadata.is_article:
        return None
    if not has_embedded_text and any(
        is_list(layout, body) for is_list in (_is_teaser_list, _is_excerpt, _is_card)
    ):
        return OutcomeCode.ARTICLE_LIST
    page_types = metadata.schema_types | _find_microdata_types(layout, body)
    if page_types & _ARTICLE_SCHEMA_TYPES and has_date:
        return None
    if metadata.open_graph_type.startswith("product") or page_types & _OTHER_SCHEMA_TYPES:
        return OutcomeCode.NOT_AN_ARTICLE
    if page_types & _LISTING_SCHEMA_TYPES or (metadata.open_graph_type == "profile" and not has_date):
        return OutcomeCode.ARTICLE_LIST
    return _detect_grid(layout, body, metadata, has_date=has_date) if body and not has_embedded_text else None


def _has_static_template(metadata: PageMetadata) -> bool:
    """Return whether the `<body>` classes in `metadata` are those of a static page, such as "About us".

    Other systems use some of these classes on every page, so only the full set overrules a declared article.
    """
    classes = metadata.body_classes
    marker_count = (
        ("page" in classes)
        + any(name.startswith("page-id-") for name in classes)
        + any(name.startswith("page-template") for name in classes)
    )
    return marker_count >= (3 if metadata.is_article else 2) or {"attachment", "single-attachment"} <= classes


def _is_feature(layout: PageLayout, body: ArticleBody | None, classes: frozenset[str]) -> bool:
    """Return whether `body` is long and, unlike a legal text, has images or many links.

    Sites publish such features in the template of static pages. `classes` are those of `<body>`.
    """
    if not body or body.length < _MIN_LONG_BODY_LENGTH or "privacy-policy" in classes:
        return False
    return sum(block.link_density > 0 for block in body.blocks) >= _MIN_GRID_ITEMS or any(
        box.has_image for box in layout.boxes if body.start <= box.start and box.end <= body.end
    )


def _is_excerpt(layout: PageLayout, body: ArticleBody | None) -> bool:
    """Return whether `body` is truncated text under a link to another headline, as on the page of a rare tag."""
    if not body or not layout.heading or not _ELLIPSIS_PATTERN.search(body.blocks[0].text):
        return False
    return body.length < _MIN_TEASERS * _MAX_TEASER_LENGTH and any(
        _is_headline_link(block) and block.box.element.tag in HEADING_TAGS
        for block in layout.blocks[layout.heading.end : body.start]
    )


def _is_card(layout: PageLayout, body: ArticleBody | None) -> bool:
    """Return whether `body` starts in one of many like `<article>` elements, each under a link to its own page."""
    path = body.blocks[0].box.get_path_to_root() if body else []
    card = next((box for box in path if box.element.tag == "article"), None)
    if not card:
        return False
    linked_cards = [
        box
        for box in layout.boxes
        if box.element.tag == "article"
        and box.tag_and_class[1].rstrip(digits) == card.tag_and_class[1].rstrip(digits)  # as in `post-17`
        and any(
            map(
                _is_headline_link,
                layout.blocks[box.start : min(box.end, box.start + _MAX_CARD_HEADER_BLOCKS)],
            )
        )
    ]
    has_headline = layout.heading is not None and card in layout.heading.get_path_to_root()
    return not has_headline and card in linked_cards and len(linked_cards) >= _MIN_TEASERS


def _find_microdata_types(layout: PageLayout, body: ArticleBody | None) -> set[str]:
    """Return the schema.org types of the elements around the headline or `body`. Other elements describe cards."""
    boxes = (layout.heading, body.blocks[0].box if body else None)
    elements: list[HtmlElement] = [
        parent.element for box in boxes if box for parent in box.get_path_to_root()
    ]
    return {element.get("itemtype", "").rpartition("/")[2] for element in elements}


def _detect_grid(
    layout: PageLayout, body: ArticleBody, metadata: PageMetadata, *, has_date: bool
) -> OutcomeCode | None:
    """Return a code if `body` is only the introduction, the footnote or one card of a grid of links or prices."""
    blocks = layout.blocks
    content_mask = compute_retained_mask(layout, lambda box: box.kind == BoxKind.NON_CONTENT)
    heading_end = layout.heading.end if layout.heading else 0
    leading_blocks = [blocks[index] for index in range(heading_end, body.start) if content_mask[index]]
    is_under_headline = (
        layout.heading is not None
        and heading_end < body.end
        and sum(map(_is_headline_link, leading_blocks)) < _MIN_GRID_ITEMS
        and sum(map(_is_price_label, leading_blocks)) < _MIN_TEASERS
    )
    is_marked_as_article = metadata.open_graph_type == "article" or any(
        box.element.tag == "article" for box in body.scope.get_path_to_root()
    )
    if (is_under_headline and (has_date or is_marked_as_article)) or (has_date and is_marked_as_article):
        return None
    body_blocks = set(body.blocks)
    other_blocks = [
        block
        for block, is_content in zip(blocks, content_mask, strict=True)
        if is_content and block not in body_blocks
    ]
    other_length = sum(compute_weighted_length(block.text) for block in other_blocks)
    is_long = body.length >= _MIN_LONG_BODY_LENGTH
    if is_long and (is_under_headline or body.length > 2 * other_length):
        return None
    if sum(map(_is_price_label, other_blocks)) >= (_MIN_GRID_ITEMS if has_date else _MIN_TEASERS):
        return OutcomeCode.NOT_AN_ARTICLE
    if metadata.open_graph_type == "website" and not has_date and body.length < _MAX_TEASER_LENGTH:
        return OutcomeCode.NOT_AN_ARTICLE
    # Without a headline to go by, a date is the only sign of an article among the links of its sidebars.
    may_be_article = is_under_headline or (has_date and not layout.heading)
    max_minor_length = other_length
    if may_be_article:
        max_minor_length = _MAX_TEASER_LENGTH if has_date else max(_MAX_TEASER_LENGTH, other_length / 3)
    if body.length < max_minor_length and sum(map(_is_headline_link, other_blocks)) >= _MIN_GRID_ITEMS:
        return OutcomeCode.ARTICLE_LIST
    return None


def _is_price_label(block: TextBlock) -> bool:
    return len(block.text) < _MAX_PRICE_LABEL_LENGTH and bool(PRICE_PATTERN.search(block.text))


def _is_teaser_list(layout: PageLayout, body: ArticleBody | None) -> bool:
    """Return whether the text around `body` in `layout` consists of short teasers, each under a headline link."""
    blocks = layout.blocks
    if not body:
        return sum(map(_is_headline_link, blocks)) >= _MIN_TEASERS
    heading_end = layout.heading.end if layout.heading else len(blocks)
    if heading_end <= body.start and not any(map(_is_headline_link, blocks[heading_end : body.end])):
        return False
    body_blocks = set(body.blocks)
    paragraph_markup = max(body.blocks, key=lambda block: len(block.text)).box.tag_and_class
    segment_lengths = [0.0]  # of the text before the first headline link, and after each one
    for block in blocks[max(body.scope.start, body.start - 40) : min(body.scope.end, body.end + 40)]:
        if _is_headline_link(block):
            segment_lengths.append(0)
        elif block in body_blocks or block.box.tag_and_class == paragraph_markup:
            segment_lengths[-1] += compute_weighted_length(block.text)
    teaser_lengths = [length for length in segment_lengths[1:] if length]
    return (
        len(teaser_lengths) >= _MIN_TEASERS
        and max(segment_lengths) < _MAX_TEASER_LENGTH
        and sum(teaser_lengths) > 2 * segment_lengths[0]
    )


def _is_headline_link(block: TextBlock) -> bool:
    is_long = len(block.text) > _MAX_MENU_ITEM_LENGTH
    return block.link_density >= LINK_DENSITY_THRESHOLD and (is_long or block.box.element.tag in HEADING_TAGS)
