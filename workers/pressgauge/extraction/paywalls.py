"""Detection of a paywall: the subscription offer that interrupts an article, and the metadata that declares one."""

import re

from pressgauge.extraction.blocks import LINK_DENSITY_THRESHOLD, LayoutBox, PageLayout
from pressgauge.extraction.body import ArticleBody, compute_weighted_length
from pressgauge.extraction.metadata import PageMetadata
from pressgauge.extraction.page_types import PRICE_PATTERN

# Sites give these names to the offer, and also to the paid text itself.
_PAYWALL_NAME_PATTERN = re.compile(
    r"pay-?wall|reg-?wall|barrier|piano|premium|subscri(?:ption|ber)|(?<![a-z])(?:gated?|locked|offer|abo)(?![a-z])"
)
_OFFER_NAME_PATTERN = re.compile(
    r"(?:wall|gate)[-_]*(?:offer|message|prompt|notice|cta)|(?<![\w-])barrier(?!\S)"
)
_ACCOUNT_PATTERN = re.compile(
    r"subscri|suscri|abonn|abbona|assinatura|подписк|подписчик|podpisk|\b(?:abo|log-?in|sign-?in|register|checkout)\b",
    re.IGNORECASE,
)
_MAX_OFFER_LENGTH = 1000
_MAX_OFFER_BLOCKS = 25
_MAX_TEASER_LENGTH = 1500
_MAX_OFFER_DISTANCE = 3  # in blocks after the body


def find_offer(layout: PageLayout, body: ArticleBody) -> LayoutBox | None:
    """Return the box of `layout` with a subscription offer that ends `body` or directly follows it, or None."""
    first_index = layout.heading.end if layout.heading and layout.heading.end < body.end else 0
    return next(
        (
            box
            for box in layout.boxes
            if body.end <= box.end
            and first_index <= box.start < min(box.end, body.end + _MAX_OFFER_DISTANCE)
            and _is_offer(layout, body, box)
        ),
        None,
    )


def is_teaser(text: str, metadata: PageMetadata, *, has_offer: bool) -> bool:
    """Return whether `text` is short, and its page `has_offer` or declares a paywall in `metadata`."""
    is_declared = (
        str(metadata.json_ld_item.get("isAccessibleForFree")).lower() == "false"
        or metadata.meta_tags.get("article:content_tier") == "locked"
    )
    # A site declares its paywall to subscribers too, so without an offer only a very short text is a teaser.
    max_length = _MAX_TEASER_LENGTH if has_offer else _MAX_TEASER_LENGTH / 2
    return (has_offer or is_declared) and compute_weighted_length(text) < max_length


def _is_offer(layout: PageLayout, body: ArticleBody, box: LayoutBox) -> bool:
    """Return whether `box` is short, and has a way to subscribe or log in along with a paywall's name or a price."""
    if box.end - box.start > _MAX_OFFER_BLOCKS:
        return False
    blocks = layout.blocks[box.start : box.end]
    text = " ".join(block.text for block in blocks)
    names = f"{box.element.get('class', '')} {box.element.get('id', '')}"[:300].lower()
    if len(text) > _MAX_OFFER_LENGTH or "newsletter" in names:
        return False
    if _OFFER_NAME_PATTERN.search(names):
        return True
    has_account_link = any(_ACCOUNT_PATTERN.search(link.get("href", "")) for link in box.element.iter("a"))
    if _PAYWALL_NAME_PATTERN.search(names):
        has_form = next(box.element.iter("input", "form"), None) is not None
        return has_account_link or has_form or bool(_ACCOUNT_PATTERN.search(text))
    has_button = any(block.link_density >= LINK_DENSITY_THRESHOLD for block in blocks)
    # A box that holds the whole body may be a short article that mentions a price.
    is_separate = box.start > body.start or any(_ACCOUNT_PATTERN.search(block.text) for block in body.blocks)
    return is_separate and has_account_link and has_button and bool(PRICE_PATTERN.search(text))
