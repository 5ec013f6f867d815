"""Conversion of a row, from any file format, to an article."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from pressgauge.articles import MAX_NAME_LENGTH, NEWS_CORPUS, Article
from pressgauge.parsing.scalars import get_hostname, parse_count, parse_language_code, sanitize_text
from pressgauge.parsing.timestamps import parse_timestamp

_MISSING_VALUES = frozenset({"", "-", "n/a", "#n/a", "na", "nan", "nat", "none", "null", "н/д"})
_TOTALS_ROW_LABELS = frozenset({"total", "totals", "grand total", "sum", "итого", "всего", "общий итог"})
_SERIAL_DATE_PATTERN = re.compile(r"[2-6]\d{4}([.,]\d+)?")  # a spreadsheet's count of days, from 1954 to 2091


def normalize_column_name(raw_name: str) -> str:
    """Return `raw_name` in snake case without invisible characters: `Published At` becomes `published_at`."""
    return re.sub(r"[\s-]+", "_", sanitize_text(re.sub("[\ufeff\u200b]", "", raw_name)).lower())


def to_article(
    fields: Mapping[str, object],
    zone: ZoneInfo,
    corpus: str,
    *,
    day_first: bool | None = None,
    date_from: str = "file",
) -> Article:
    """Return the article of `corpus` that `fields` describe. Raise ValueError with the skip reason if invalid.

    `zone` and `day_first` are as in `parse_timestamp`. `date_from` names the origin of the date, if there is one.
    """
    title = _get_field_text(fields, "title")
    text = _get_field_text(fields, "text")
    if not title and not text:
        raise ValueError("it has neither a title nor a text")
    url = _parse_field(fields, "url", str)
    language = _parse_field(fields, "language", parse_language_code)
    published_at = _parse_field(
        fields, "published_at", lambda cell: _parse_cell_timestamp(cell, zone, day_first, language)
    )
    views, comments, shares = (
        _parse_field(fields, column, parse_count) for column in ("views", "comments", "shares")
    )
    if (views or comments or shares) and not (url or published_at) and _is_totals_label(title + text):
        raise ValueError("it is a row of totals")
    source = _get_field_text(fields, "source") or _parse_field(fields, "url", _parse_hostname) or ""
    if len(source) > MAX_NAME_LENGTH:
        raise ValueError(f"source: it has over {MAX_NAME_LENGTH} characters; write the outlet's name")
    return Article(
        title=title,
        text=text,
        url=url,
        source=source,
        published_at=published_at,
        language=language,
        section=_get_field_text(fields, "section") or None,
        views=views,
        comments=comments,
        shares=shares,
        given_id=_get_field_text(fields, "given_id" if _is_exported(fields) else "id") or None,
        corpus=corpus,
        date_from=date_from if published_at else None,
    )


def to_scorable_article(fields: Mapping[str, object]) -> Article:
    """Return an article of only the `fields` that scoring uses, so that an invalid date or count is ignored."""
    return to_article(
        {column: fields.get(column) for column in ("title", "text", "language", "section")},
        ZoneInfo("UTC"),
        NEWS_CORPUS,
    )


def get_exported_corpus(fields: Mapping[str, object]) -> str:
    """Return the corpus in `fields` if the row comes from `pressgauge export`, otherwise an empty string."""
    return _get_field_text(fields, "corpus")[:MAX_NAME_LENGTH] if _is_exported(fields) else ""


def get_document_id(fields: Mapping[str, object]) -> str | None:
    """Return the `doc` value of `fields`, which groups the labeled sentences of one article, or None if it is empty."""
    raw_value = fields.get("doc")
    if raw_value is None or raw_value != raw_value:  # pandas writes an empty cell as NaN
        return None
    return sanitize_text(str(raw_value)) or None


def _is_exported(fields: Mapping[str, object]) -> bool:
    return "carried_by" in fields and "story_id" in fields  # an export fills both in every row


def _parse_cell_timestamp(
    cell: str, zone: ZoneInfo, day_first: bool | None, language: str | None
) -> datetime:
    if _SERIAL_DATE_PATTERN.fullmatch(cell):
        seconds = round(float(cell.replace(",", ".")) * 86_400)
        return datetime(1899, 12, 30, tzinfo=zone) + timedelta(seconds=seconds)
    return parse_timestamp(cell, zone, day_first=day_first, language=language)


def _is_totals_label(text: str) -> bool:
    return len(text) < 20 and text.lower().rstrip(": ") in _TOTALS_ROW_LABELS


def _parse_hostname(url: str) -> str:
    """Return an empty string if `url` is not a URL, such as the label "Open" that a spreadsheet shows for a link."""
    if "//" in url:
        return get_hostname(url)
    return get_hostname(f"//{url}") if re.match(r"[\w-]+\.\w", url) else ""


def _get_field_text(fields: Mapping[str, object], column: str) -> str:
    value = fields.get(column)
    if isinstance(value, str):
        return sanitize_text(value)
    if value is None or value != value:  # NaN is how pandas writes an empty cell
        return ""
    if column == "source" and isinstance(value, dict) and isinstance(name := value.get("name"), str):
        return sanitize_text(name)  # the format of news APIs
    if (
        column == "text"
        and isinstance(value, list)
        and all(isinstance(paragraph, str) for paragraph in value)
    ):
        return sanitize_text("\n".join(value))
    if isinstance(value, bytes):
        raise ValueError(f"{column} holds bytes that are not UTF-8; save the column as text")
    if isinstance(value, list | dict):
        raise ValueError(f"{column} holds a list or an object; write it as one value")
    return str(value).removesuffix(".0")  # one empty cell makes pandas write a column of ids as floats


def _parse_field[Value](
    fields: Mapping[str, object], column: str, parse: Callable[[str], Value]
) -> Value | None:
    """Return `parse` of the cell in `column`, or None if it is missing. Prefix a ValueError with `column`."""
    if column not in fields:
        return None
    cell = _get_field_text(fields, column)
    try:
        return None if cell.lower() in _MISSING_VALUES else parse(cell)
    except ValueError as error:
        raise ValueError(f"{column}: {error}") from None
