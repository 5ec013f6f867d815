"""Extraction of a page's publication date, ignoring copyright lines, header clocks and other articles' dates.

In every function, `zone` is the time zone in which a time without a UTC offset is read.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from lxml.html import HtmlElement

from pressgauge.extraction.blocks import BoxKind, LayoutBox, PageLayout
from pressgauge.extraction.body import ArticleBody
from pressgauge.extraction.metadata import PageMetadata, get_element_text, is_article_item
from pressgauge.parsing.date_notation import normalize_numbers
from pressgauge.parsing.natural_dates import find_natural_date, find_natural_dates
from pressgauge.parsing.publication_dates import PublicationDate, parse_first_date

_PUBLISHED_NAME_PATTERN = re.compile(
    r"publi(?!sher)|pub[-_.]?(?:date|time)|issued|release[-_]?date", re.IGNORECASE
)
_DATE_NAME_PATTERN = re.compile(r"date|time|created")
_UNRELATED_DATE_NAME_PATTERN = re.compile(
    r"last|edit|cache|render|current|valid|server|build|generat|event|start|end"
)
_MODIFIED_PATTERN = re.compile(
    r"modif|updat|revis|expir|aktualis|geändert|обновл|жаңарт|actualiz|mis à jour", re.IGNORECASE
)
_NON_BYLINE_PATTERN = re.compile(
    r"©|copyright|\btoday is\b|\bсегодня\b|\bбүгін\b|\bheute ist\b", re.IGNORECASE
)
_JSON_LD_DATE_PATTERN = re.compile(r'"datePublished"\s*:\s*"([^"]{8,60})"')
_SCRIPT_DATE_PATTERN = re.compile(
    r"""(?:ublished(?:_?(?:at|date|time))?|ubli(?:sh|cation)[-_]?(?:date|time)|irst[-_]?publi[a-z]{2,6}|ub_?date)"""
    r"""\\?["']?\s*[:=]\s*\\?["'](\d{4}-\d\d-\d\d[\dT :.+Z-]{0,25})""",
    re.IGNORECASE,
)
_URL_DATE_PATTERN = re.compile(r"[/_-]((?:19|20)\d\d)([/_-]?)([01]\d)\2([0-3]\d)(?=[/_.-]|$)")
_TWO_DIGITS_PATTERN = re.compile(r"\d\d")
_UNIX_TIME_PATTERN = re.compile(r"1\d{9}(?:\d{3})?")
_MAX_BYLINE_LENGTH = 160
_MAX_BYLINE_SEARCH_LINES = 25
_MAX_DATE_SEARCH_LINES = 300
_UTC_OFFSET_BOUNDS_HOURS = (-8, 10)  # covers all but a few outlets
_MAX_CANDIDATES = 50
# Among the dates in a byline, the lowest rank wins.
_PUBLISHED_RANK = 0
_UNLABELED_RANK = 1
_MODIFIED_RANK = 2
_MAX_NEIGHBOR_DISTANCE = 2  # blocks between two dates of one byline, which leaves room for a label
_MAX_LABELED_DATE_LENGTH = 60


@dataclass(frozen=True, slots=True)
class _DateCandidate:
    """A date in the block at `block_index`, as `text` that `parse_first_date` reads."""

    text: str
    rank: int
    block_index: int
    is_attribute: bool  # False for visible text


def normalize_date_text(text: str | None, language: str) -> str | None:
    """Return the date in `text`, written in `language`, in a format that `parse_first_date` reads, if there is one."""
    if not text or _UNIX_TIME_PATTERN.fullmatch(text := text.strip()):
        return text
    with suppress(ValueError):
        datetime.fromisoformat(normalize_numbers(text))
        return text
    return find_natural_date(text, language)


def find_metadata_date(tree: HtmlElement, metadata: PageMetadata, zone: ZoneInfo) -> PublicationDate | None:
    """Return the date in the JSON-LD and meta tags of `metadata` or in the microdata of `tree`, or None."""
    date_texts = (
        normalize_date_text(text, metadata.language) for text in _iter_metadata_dates(tree, metadata)
    )
    return _select_best_date(date_texts, zone)


def _iter_metadata_dates(tree: HtmlElement, metadata: PageMetadata) -> Iterator[str | None]:
    """Yield the candidate date texts, most reliable first."""
    tags = {name: value for name, value in metadata.meta_tags.items() if not _MODIFIED_PATTERN.search(name)}
    json_ld_date = str(metadata.json_ld_item.get("datePublished", ""))
    yield json_ld_date if is_article_item(metadata.json_ld_item) else None
    yield tags.get("article:published_time")
    yield json_ld_date
    yield from (value for name, value in tags.items() if _PUBLISHED_NAME_PATTERN.search(name))
    yield from _iter_microdata_dates(tree)
    yield from (
        value
        for name, value in tags.items()
        if _DATE_NAME_PATTERN.search(name) and not _UNRELATED_DATE_NAME_PATTERN.search(name)
    )
    yield str(metadata.json_ld_item.get("dateCreated", ""))
    nested_dates = {
        text for script in metadata.json_ld_scripts for text in _JSON_LD_DATE_PATTERN.findall(script)
    }
    if len(nested_dates) == 1:
        yield from nested_dates


def find_script_date(tree: HtmlElement, zone: ZoneInfo) -> PublicationDate | None:
    """Return the publication date in the scripts of `tree`, or None unless they all give the same day."""
    date_texts = [
        text for script in tree.iter("script") for text in _SCRIPT_DATE_PATTERN.findall(script.text or "")
    ]
    return (
        _select_best_date((normalize_date_text(text, "") for text in date_texts), zone)
        if _have_one_day(date_texts)
        else None
    )


def find_byline_date(
    layout: PageLayout, body: ArticleBody | None, language: str, zone: ZoneInfo
) -> PublicationDate | None:
    """Return the date near the headline of `layout` or at the end of `body`, or None. An update's date ranks last."""
    candidates = [
        candidate
        for index in _list_candidate_block_indices(layout, body)
        for candidate in _iter_date_candidates(layout, index, language)
    ]
    candidates.sort(key=lambda candidate: candidate.rank)
    date_by_candidate = {
        candidate: parsed_date
        for candidate in candidates[:_MAX_CANDIDATES]
        if (parsed_date := parse_first_date([candidate.text], zone, "page"))
    }
    if not date_by_candidate:
        return None
    earliest = _select_earliest_in_byline(layout, date_by_candidate)
    return _select_best_date((candidate.text for candidate in (earliest, *date_by_candidate)), zone)


def _select_earliest_in_byline(
    layout: PageLayout, date_by_candidate: dict[_DateCandidate, PublicationDate]
) -> _DateCandidate:
    """Return the first key of `date_by_candidate`, or an earlier date in the same byline of `layout`.

    Publication precedes every update, so this needs no label and works in any language.
    """
    first = earliest = next(iter(date_by_candidate))
    if first.rank == _PUBLISHED_RANK:
        return first
    for candidate, parsed_date in date_by_candidate.items():
        earliest_date = date_by_candidate[earliest]
        if candidate.is_attribute != earliest.is_attribute:
            # An attribute and its visible text may state one instant in two time zones.
            is_earlier = earliest_date.at - parsed_date.at > timedelta(days=2)
        elif parsed_date.has_time and earliest_date.has_time:
            is_earlier = parsed_date.at < earliest_date.at
        else:
            is_earlier = parsed_date.at.date() < earliest_date.at.date()
        if is_earlier and _is_same_byline(layout, first, candidate):
            earliest = candidate
    return earliest


def _is_same_byline(layout: PageLayout, first: _DateCandidate, second: _DateCandidate) -> bool:
    """Return whether the dates are in one block, or in short sibling blocks with no headline or link among them."""
    start, end = sorted((first.block_index, second.block_index))
    if start == end:
        return True
    blocks = layout.blocks[start : end + 1]
    return (
        end - start <= _MAX_NEIGHBOR_DISTANCE
        and first.rank >= second.rank
        and blocks[0].box.parent is blocks[-1].box.parent
        and blocks[0].box.element.tag == blocks[-1].box.element.tag
        and all(
            len(block.text) <= _MAX_LABELED_DATE_LENGTH
            and not block.link_density
            and block.box is not layout.heading
            for block in blocks
        )
    )


def find_unique_visible_date(
    layout: PageLayout, body: ArticleBody | None, language: str, zone: ZoneInfo
) -> PublicationDate | None:
    """Return the date below the headline of `layout`, within the scope of `body`, or None unless just one day shows."""
    if not body:
        return None
    article_boxes = set(layout.blocks[body.start].box.get_path_to_root())
    start = min(layout.heading.end, body.start) if layout.heading else body.start
    end = min(max(body.end, body.scope.end), start + _MAX_DATE_SEARCH_LINES)
    date_texts = [
        candidate.text
        for index in range(start, end)
        for candidate in _iter_date_candidates(layout, index, language)
        if not _is_outside_article(layout.blocks[index].box, article_boxes)
    ]
    return _select_best_date(date_texts, zone) if _have_one_day(date_texts) else None


def find_url_date(urls: Iterable[str | None], zone: ZoneInfo) -> PublicationDate | None:
    """Return the first valid date in `urls`, as in `/2024/05/06/`, or None."""
    matches = (_URL_DATE_PATTERN.search(url) for url in urls if url)
    return parse_first_date((f"{match[1]}-{match[3]}-{match[4]}" for match in matches if match), zone, "url")


def add_outlet_day(
    metadata_date: PublicationDate, local_date: PublicationDate | None, zone: ZoneInfo
) -> PublicationDate:
    """Return `metadata_date`, with the day of `local_date` (from the URL or the byline) as its `outlet_day`.

    The day is added only if `metadata_date` is stated in UTC and a time zone explains why the two days differ.
    """
    stated_at = metadata_date.at
    is_stated_in_utc = stated_at.tzinfo is not zone and not stated_at.utcoffset()
    if not local_date or not is_stated_in_utc or local_date.at.date() == stated_at.date():
        return metadata_date
    possible_days = {(stated_at + timedelta(hours=offset)).date() for offset in _UTC_OFFSET_BOUNDS_HOURS}
    may_be_same_instant = not local_date.has_time or (local_date.at.minute - stated_at.minute) % 30 == 0
    if may_be_same_instant and local_date.at.date() in possible_days:
        return replace(metadata_date, outlet_day=local_date.at.date())
    return metadata_date


def _have_one_day(iso_dates: Iterable[str]) -> bool:
    return len({text[:10] for text in iso_dates}) == 1


def _iter_microdata_dates(tree: HtmlElement) -> Iterator[str]:
    """Yield the `datePublished` value only if it is unique: further ones belong to comments or other articles."""
    elements = tree.xpath("//@itemprop[contains(., 'datePublished')]/parent::*[not(ancestor::aside)]")
    date_texts = {
        element.get("datetime") or element.get("content") or get_element_text(element)
        for element in elements[:_MAX_CANDIDATES]
    }
    if len(date_texts) == 1:
        yield from date_texts


def _select_best_date(date_texts: Iterable[str | None], zone: ZoneInfo) -> PublicationDate | None:
    """Return the first valid date, or a later form of it that adds a time or the outlet's own UTC offset."""
    best_date = None
    for text in islice(filter(None, date_texts), _MAX_CANDIDATES):
        if candidate := parse_first_date([text], zone, "page"):
            best_date = best_date or candidate
            is_same_day = candidate.at.date() == best_date.at.date()
            adds_time = candidate.has_time and not best_date.has_time and is_same_day
            if adds_time or (
                _has_explicit_nonzero_offset(candidate, zone)
                and abs(candidate.at - best_date.at) < timedelta(minutes=1)
            ):
                best_date = candidate
            if _has_explicit_nonzero_offset(best_date, zone):
                break
    return best_date


def _has_explicit_nonzero_offset(publication_date: PublicationDate, zone: ZoneInfo) -> bool:
    return publication_date.at.tzinfo is not zone and bool(publication_date.at.utcoffset())


def _list_candidate_block_indices(layout: PageLayout, body: ArticleBody | None) -> list[int]:
    """Return the indices of the blocks that may hold the byline, most likely first."""
    heading = layout.heading
    if not heading and not body:
        return []
    anchor_index = heading.end if heading else body.start if body else 0
    scope = body.scope if body else layout.boxes[0]
    search_end = body.start + 2 if body and body.start >= anchor_index else scope.end
    search_start = _compute_search_start_index(layout, body, anchor_index)
    indices_below = range(anchor_index, min(anchor_index + _MAX_BYLINE_SEARCH_LINES, search_end))
    indices_above = range(anchor_index - 1, max(anchor_index - 8, search_start - 1), -1)
    ending_indices = range(max(body.end - 2, body.start), min(body.end + 8, scope.end)) if body else ()
    byline_indices = range(anchor_index, min(body.start, anchor_index + 8)) if heading and body else ()
    article_boxes = {
        *(heading.get_path_to_root() if heading else ()),
        *(layout.blocks[body.start].box.get_path_to_root() if body else ()),
    }
    indices = (*indices_below[:4], *indices_above[:3], *indices_below, *indices_above, *ending_indices)
    return [
        index
        for index in dict.fromkeys(indices)
        if 0 <= index < len(layout.blocks)
        and not _is_outside_article(
            layout.blocks[index].box, article_boxes, is_in_byline=index in byline_indices
        )
    ]


def _compute_search_start_index(layout: PageLayout, body: ArticleBody | None, anchor_index: int) -> int:
    """Return the index of the first block to search above the headline, which ends at `anchor_index`.

    Only blocks that share a box with the article count, because the top of the page may show the current date.
    """
    anchor_box = layout.heading or (layout.blocks[body.start].box if body else None)
    start_indices = [
        box.start
        for box in (anchor_box.get_path_to_root() if anchor_box else ())
        if box.element.tag not in ("html", "body")
        and box.start >= anchor_index - 12
        and (box.start > 0 or box is (body and body.scope))
    ]
    return min(start_indices, default=anchor_index)


def _is_outside_article(box: LayoutBox, article_boxes: set[LayoutBox], *, is_in_byline: bool = False) -> bool:
    """Return whether `box` is in a caption, another article or navigation, below its ancestors in `article_boxes`.

    With `is_in_byline` only tags count, because sites give a byline's box every kind of class name.
    """
    for ancestor in box.get_path_to_root():
        if ancestor in article_boxes:
            return False
        tag = ancestor.element.tag
        if is_in_byline and tag not in ("figure", "figcaption", "aside", "nav"):
            continue
        if tag in ("figure", "figcaption", "article") or (
            ancestor.kind == BoxKind.NON_CONTENT and tag not in ("footer", "aside")
        ):
            return True
        if tag in ("header", "footer", "aside") and ancestor.parent and ancestor.parent.element.tag == "body":
            return True
    return False


def _iter_date_candidates(layout: PageLayout, block_index: int, language: str) -> Iterator[_DateCandidate]:
    """Yield the dates in the attributes and the text, written in `language`, of the block at `block_index`."""
    block = layout.blocks[block_index]
    if len(block.text) > _MAX_BYLINE_LENGTH:
        return
    update_label = _MODIFIED_PATTERN.search(block.text)
    is_update = update_label and not _TWO_DIGITS_PATTERN.search(block.text[: update_label.start()])
    block_rank = _MODIFIED_RANK if is_update else _UNLABELED_RANK
    for element in block.time_elements:
        names = f"{element.get('itemprop')} {element.get('class')}"
        attribute = element.get("datetime") or element.get("content") or element.get("title")
        if _PUBLISHED_NAME_PATTERN.search(names):
            rank = _PUBLISHED_RANK
        else:
            rank = _MODIFIED_RANK if _MODIFIED_PATTERN.search(names) else block_rank
        if date_text := normalize_date_text(attribute, language):
            yield _DateCandidate(date_text, rank, block_index, is_attribute=True)
    if (
        _TWO_DIGITS_PATTERN.search(block.text)
        and not _NON_BYLINE_PATTERN.search(block.text)
        and not _is_sentence(block.text)  # a date in a sentence is that of an event
    ):
        for date_text in find_natural_dates(block.text, language):
            yield _DateCandidate(date_text, block_rank, block_index, is_attribute=False)


def _is_sentence(text: str) -> bool:
    ends_with_full_stop = text.endswith((".", "。")) and not text.lower().endswith(("a.m.", "p.m."))
    return ends_with_full_stop and len(re.findall(r"[^\W\d]{2,}", text)) > 4
