"""Detection of the article body: the densest prose near the headline, and the paragraphs with the same markup."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

from pressgauge.extraction.blocks import LINK_DENSITY_THRESHOLD, BoxKind, LayoutBox, PageLayout, TextBlock

HEADING_TAGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_TEXT_TAGS = HEADING_TAGS | {"p", "ul", "ol", "li", "blockquote", "table", "tbody", "tr", "td"}
_SENTENCE_END_PATTERN = re.compile(r"[.!?…。！？।؟۔:][\"'»«”“’)」\]]*$")
_LONG_LINE_LENGTH = 100
_MAX_CARD_LENGTH = 600  # a card is a short box with an image or a link, such as a teaser
_OUTLIER_LINE_PENALTY = 60  # for a block whose markup differs from that of the body
_WEIGHT_BY_KIND = {BoxKind.PLAIN: 1, BoxKind.BOILERPLATE: 0.3, BoxKind.NON_CONTENT: 0.05}
_ANCESTOR_WEIGHTS = (1, 0.5, 0.25)  # the share of a paragraph's score that each enclosing box gets


@dataclass(frozen=True, slots=True)
class ArticleBody:
    """The blocks of an article's text, which are a subset of `PageLayout.blocks[start:end]`."""

    blocks: list[TextBlock]
    start: int
    end: int
    scope: LayoutBox  # the innermost box that contains both the headline and the text
    prose_share: float  # the share of the prose in `scope` that is in `blocks`, NON_CONTENT boxes excluded

    @property
    def length(self) -> float:
        """The weighted length of the text."""
        return sum(compute_weighted_length(block.text) for block in self.blocks)


def find_body(layout: PageLayout) -> ArticleBody | None:
    """Return the article body in `layout`, or None if the page has no prose."""
    blocks = layout.blocks
    prose_scores = [_compute_prose_score(block) for block in blocks]
    heading_path = layout.heading.get_path_to_root() if layout.heading else []
    core_box = _find_core_box(layout, prose_scores, heading_path)
    if not core_box:
        return None
    core_path = core_box.get_path_to_root()
    protected_boxes = set(core_path)  # never dropped, whatever their kind
    heading_boxes = set(heading_path)
    scope = next((box for box in core_path if box in heading_boxes), core_path[-1])

    # The markup signature with the most prose in the core box is that of the article's paragraphs.
    plain_mask = compute_retained_mask(
        layout, lambda box: box.kind != BoxKind.PLAIN and box not in protected_boxes
    )
    scores_by_signature = Counter[tuple[str, ...]]()
    for index in range(core_box.start, core_box.end):
        signature = _get_markup_signature(blocks[index])
        scores_by_signature[signature] += round(prose_scores[index] * plain_mask[index])
    [(body_signature, signature_score)] = scores_by_signature.most_common(1)
    signature_mask = [
        scope.start <= index < scope.end and _get_markup_signature(block) == body_signature
        for index, block in enumerate(blocks)
    ]
    content_mask = _compute_content_mask(
        layout, prose_scores, body_signature, signature_score, protected_boxes
    )

    # The container is the box, from the core box out to the scope, whose blocks have the highest total gain.
    gains = [
        is_content * (score if has_signature else score / 2 - _OUTLIER_LINE_PENALTY)
        for score, has_signature, is_content in zip(prose_scores, signature_mask, content_mask, strict=True)
    ]
    sum_gains = _build_box_summer(gains)
    container = max(core_path[: core_path.index(scope) + 1], key=sum_gains)
    first_index = container.start
    if (
        layout.heading
        and container in heading_boxes
        and 2 * sum(gains[first_index : layout.heading.end]) < sum_gains(container)
    ):
        first_index = layout.heading.end

    # The body runs from the first paragraph to the last, and includes a list or table that follows it.
    content_indices = [index for index in range(first_index, container.end) if content_mask[index]]
    paragraph_indices = [index for index in content_indices if signature_mask[index] or gains[index] > 0]
    if not paragraph_indices:
        return None
    start = paragraph_indices[0]
    end = paragraph_indices[-1] + 1
    while end < container.end and content_mask[end] and blocks[end].box.element.tag in ("li", "td", "th"):
        end += 1
    body_indices = [index for index in content_indices if start <= index < end]

    candidate_mask = compute_retained_mask(
        layout, lambda box: box.kind == BoxKind.NON_CONTENT and box not in protected_boxes
    )
    scope_score = sum(prose_scores[index] for index in range(scope.start, scope.end) if candidate_mask[index])
    body_score = sum(prose_scores[index] for index in body_indices)
    body_blocks = [blocks[index] for index in body_indices]
    return ArticleBody(body_blocks, start, end, scope, body_score / (scope_score or 1))


def compute_weighted_length(text: str) -> float:
    """Return the length of `text`, with a Chinese or Korean character counted as two Latin letters."""
    return (len(text) + len(text.encode())) / 2


def _compute_prose_score(block: TextBlock) -> float:
    """Return the length of the text outside links: a tenth of it for a short non-sentence, and 0 for a heading."""
    if block.link_density >= LINK_DENSITY_THRESHOLD or block.box.element.tag in HEADING_TAGS:
        return 0
    length = compute_weighted_length(block.text) * (1 - block.link_density)
    is_prose = length > _LONG_LINE_LENGTH or _SENTENCE_END_PATTERN.search(block.text[-6:])
    return length if is_prose else length / 10


def _find_core_box(
    layout: PageLayout, prose_scores: list[float], heading_path: list[LayoutBox]
) -> LayoutBox | None:
    """Return the box with the most prose, weighted by its ancestors' kinds and by markup that declares an article."""
    box_scores: dict[LayoutBox, float] = {}
    for block, score in zip(layout.blocks, prose_scores, strict=True):
        box: LayoutBox | None = block.box
        if box and box.element.tag in ("p", "li"):
            score *= _WEIGHT_BY_KIND[box.kind]
            box = box.parent
        for weight in _ANCESTOR_WEIGHTS if score else ():
            if box:
                box_scores[box] = box_scores.get(box, 0) + weight * score
                score *= _WEIGHT_BY_KIND[box.kind]
                box = box.parent
    kind_weights: dict[LayoutBox | None, float] = {None: 1}
    article_weights: dict[LayoutBox | None, float] = {None: 1}
    article_boxes = {box for box in heading_path if box.element.tag == "article"}
    for box in layout.boxes:
        kind_weights[box] = min(kind_weights[box.parent], _WEIGHT_BY_KIND[box.kind])
        is_article = box in article_boxes or box.element.get("itemprop") == "articleBody"
        article_weights[box] = 3 if is_article else article_weights[box.parent]
    return max(
        box_scores, key=lambda box: box_scores[box] * kind_weights[box] * article_weights[box], default=None
    )


def _compute_content_mask(
    layout: PageLayout,
    prose_scores: list[float],
    body_signature: tuple[str, ...],
    signature_score: int,
    protected_boxes: set[LayoutBox],
) -> list[bool]:
    """Return, for each block, whether it is neither a link nor part of a caption, a card or other boilerplate.

    `signature_score` is the prose score of the core box's blocks that have `body_signature`.
    """
    blocks = layout.blocks
    signatures = list(map(_get_markup_signature, blocks))
    scored_signatures = list(zip(prose_scores, signatures, strict=True))
    sum_prose = _build_box_summer(prose_scores)
    sum_matching_prose = _build_box_summer(
        score * (signature == body_signature) for score, signature in scored_signatures
    )
    sum_similar_prose = _build_box_summer(  # the same tag and class, in any parent
        score * (signature[:2] == body_signature[:2]) for score, signature in scored_signatures
    )
    count_links = _build_box_summer(block.link_density >= LINK_DENSITY_THRESHOLD for block in blocks)

    def is_dropped(box: LayoutBox) -> bool:
        if box in protected_boxes or box.start == box.end:
            return False
        if box.kind == BoxKind.BOILERPLATE:
            # An unclosed tag or a paywall may have put much of the article's text in it.
            return sum_similar_prose(box) < max(signature_score / 2, _MAX_CARD_LENGTH)
        is_card = (
            (box.has_image or count_links(box) > 0)
            and not sum_matching_prose(box)
            and sum_prose(box) < _MAX_CARD_LENGTH
        )
        return box.kind == BoxKind.NON_CONTENT or (is_card and box.element.tag not in _TEXT_TAGS)

    retained_mask = compute_retained_mask(layout, is_dropped)
    return [
        is_retained
        and (
            block.link_density < LINK_DENSITY_THRESHOLD
            or (signature == body_signature and bool(_SENTENCE_END_PATTERN.search(block.text[-6:])))
        )
        for block, signature, is_retained in zip(blocks, signatures, retained_mask, strict=True)
    ]


def compute_retained_mask(layout: PageLayout, is_dropped: Callable[[LayoutBox], bool]) -> list[bool]:
    """Return, for each block, whether `is_dropped` is false for every box that contains it."""
    dropped_boxes: set[LayoutBox] = set()
    for box in layout.boxes:
        if box.parent in dropped_boxes or is_dropped(box):
            dropped_boxes.add(box)
    return [block.box not in dropped_boxes for block in layout.blocks]


def _build_box_summer(block_values: Iterable[float]) -> Callable[[LayoutBox], float]:
    """Return a function that sums `block_values` over the blocks of a box in constant time."""
    prefix_sums = [0, *accumulate(block_values)]
    return lambda box: prefix_sums[box.end] - prefix_sums[box.start]


def _get_markup_signature(block: TextBlock) -> tuple[str, ...]:
    """Return the tag and class of the block's box and of its parent, which an article's paragraphs all share."""
    return block.box.tag_and_class + (block.box.parent or block.box).tag_and_class
