"""The record types that every reader yields, and the mapping of cells to column names."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

from more_itertools import duplicates_everseen, spy

from pressgauge.articles import NEWS_CORPUS
from pressgauge.errors import UserError
from pressgauge.importers.row_mapping import normalize_column_name
from pressgauge.parsing.scalars import sanitize_text

MAX_HEADER_SEARCH_ROWS = 100
MAX_COLUMNS = 16_384  # as in Excel
MAX_RECORD_LENGTH = 20_000_000  # bytes, or characters; a long novel has three million
RECORD_TOO_LARGE_REASON = f"it reaches the limit of {MAX_RECORD_LENGTH:,} characters; shorten or split it"

_COLUMN_SYNONYMS = {
    "title": ("headline",),
    "text": ("body", "content", "full_text", "article_text", "content_text"),
    "url": ("link",),
    "published_at": (
        "date",
        "published",
        "publishedat",
        "publication_date",
        "publish_date",
        "pubdate",
        "date_published",
    ),
    "source": ("outlet",),
    "language": ("lang",),
}
_MAX_LOCATION_LENGTH = 500
_UTC = ZoneInfo("UTC")
_FLOAT_ID_PATTERN = re.compile(r"\d+[.,]0+|\d(?:[.,]\d+)?E\+\d{2,3}")

type NumberedRow = tuple[int, Sequence[object]]  # line number and cells; an empty cell is ""


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """How to read a file. Raises UserError if `encoding` is not a text encoding."""

    columns: frozenset[str]  # the header must have at least one of these
    encoding: str | None = None  # None to detect it
    zone: ZoneInfo = _UTC  # for HTML pages whose dates have no UTC offset

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError, ValueError:
            raise UserError(
                f"There is no encoding {self.encoding!r}; name one such as utf-8, cp1251 or cp1252."
            ) from None


@dataclass(frozen=True, slots=True)
class FileRecord:
    """One row of a file, before its values are parsed."""

    line: int  # in a format without lines, the record number
    fields: Mapping[str, object]  # under normalized column names; an empty cell is absent or None
    explicit_location: str = ""  # set where `line` does not identify the record
    corpus: str = NEWS_CORPUS  # unless the user names one
    date_from: str = "file"  # the origin of `published_at`

    @property
    def location(self) -> str:
        """Where the record is in the file, such as `line 7` or `a/b.html`."""
        return self.explicit_location or f"line {self.line}"


@dataclass(frozen=True, slots=True)
class BadRow:
    """A row that is skipped. Its `reason` is stored in the `skips` table, which is grouped by that text."""

    line: int
    reason: str
    id: object = None  # the raw `id` value, if it could be read
    explicit_location: str = ""

    @property
    def location(self) -> str:
        """Where the row is in the file, such as `line 7`.

        Sanitized and truncated, since it is part of a primary key.
        """
        return sanitize_text(self.explicit_location)[-_MAX_LOCATION_LENGTH:] or f"line {self.line}"


@dataclass(frozen=True, slots=True)
class HtmlDocument:
    """An HTML page whose article has not been extracted yet. `number` is its 1-based position in the input."""

    number: int
    location: str
    html: bytes
    url: str | None = None
    id: str | None = None
    content_type: str | None = None


type RecordIterator = Iterator[FileRecord | BadRow]


class UnreadableFileError(Exception):
    """The file cannot be read any further. The message gives the cause and the fix, without the path."""


@dataclass(frozen=True)
class TableHeader:
    """A table's header row."""

    line: int
    raw_names: tuple[str, ...]
    matched_column_count: int  # how many of the requested columns it has


@lru_cache(maxsize=100)
def resolve_column_names(raw_names: tuple[str, ...], columns: frozenset[str]) -> tuple[str, ...]:
    """Return `raw_names` normalized, with a synonym renamed to its standard column if that column is absent.

    Names in `columns` are never renamed. Raise ValueError if two names could mean the same column.
    """
    names = [normalize_column_name(name) for name in raw_names]
    if duplicate := next(duplicates_everseen(filter(None, names)), None):
        raise ValueError(f"two columns are named `{duplicate[:40]}`; rename or remove one")
    for column, synonyms in _COLUMN_SYNONYMS.items():
        matches = [name for name in names if name in synonyms and name not in columns]
        if matches and column not in names:
            if len(matches) > 1:
                raise ValueError(
                    f"`{matches[0]}` and `{matches[1]}` could both be `{column}`; give one that name"
                )
            names[names.index(matches[0])] = column
    return tuple(names)


def match_columns(raw_names: Iterable[str], columns: frozenset[str]) -> frozenset[str]:
    """Return those of `columns` that occur in `raw_names`, by name or by synonym."""
    names = {normalize_column_name(name[:100]) for name in set(raw_names)}
    return frozenset(
        column for column in columns if not names.isdisjoint((column, *_COLUMN_SYNONYMS.get(column, ())))
    )


def parse_json_record(
    line: int, row: object, columns: frozenset[str], location: str = ""
) -> FileRecord | BadRow:
    """Return the JSON value `row` as a record with resolved column names, or as a BadRow if that is impossible."""
    if not isinstance(row, dict):
        return BadRow(line, 'it is not a JSON object; write each article as {"title": ...}', None, location)
    keys = tuple(row)
    try:
        names = resolve_column_names(keys, columns)
    except ValueError as error:
        return BadRow(line, str(error), row.get("id"), location)
    return FileRecord(line, row if names == keys else dict(zip(names, row.values(), strict=True)), location)


def find_header(rows: Iterable[NumberedRow], columns: frozenset[str]) -> TableHeader | None:
    """Return the first of `rows` that has one of `columns`, or None if the first MAX_HEADER_SEARCH_ROWS have none.

    A row with only one known name, such as "Title, Weekly report", is used only if no later row has more. Raise
    UnreadableFileError if the header has over MAX_COLUMNS cells.
    """
    fallback_header = None
    for line, cells in islice(rows, MAX_HEADER_SEARCH_ROWS):
        raw_names = tuple(map(str, cells[: MAX_COLUMNS + 1]))
        known_columns = match_columns(raw_names, columns.union(_COLUMN_SYNONYMS))
        if match_count := len(known_columns & columns):
            if len(raw_names) > MAX_COLUMNS:
                raise UnreadableFileError(
                    f"line {line} has over {MAX_COLUMNS:,} columns; keep those that are needed"
                )
            if len(known_columns) > 1:
                return TableHeader(line, raw_names, match_count)
            fallback_header = fallback_header or TableHeader(line, raw_names, match_count)
    return fallback_header


def build_missing_header_error(rows: Iterable[NumberedRow], columns: frozenset[str]) -> UnreadableFileError:
    """Return the error for a table without any of `columns`.

    It quotes the first of `rows` with the most nonempty cells, which is the most likely intended header.
    """
    nonempty_cells = (
        [" ".join(str(cell)[:30].split()) for cell in cells[:MAX_COLUMNS] if cell != ""] for _, cells in rows
    )
    actual = ", ".join(map(repr, max(nonempty_cells, key=len, default=[])[:20])) or "nothing"
    expected = " or ".join(f"`{column}`" for column in sorted(columns))
    return UnreadableFileError(
        f"no column is named {expected} (found {actual}); name the columns in the first row"
    )


def parse_table_rows(
    header: TableHeader, rows: Iterable[NumberedRow], columns: frozenset[str]
) -> RecordIterator:
    """Yield a record or a BadRow for each of `rows` under `header`. `columns` is as in `resolve_column_names`.

    Skip empty rows, unnamed columns, and repeats of the header in concatenated files. Raise UnreadableFileError if
    the header is ambiguous.
    """
    try:
        names = resolve_column_names(header.raw_names, columns)
    except ValueError as error:
        raise UnreadableFileError(f"line {header.line}: {error}") from None
    first_rows, nonempty_rows = spy((row for row in rows if any(map(_is_nonempty, row[1]))), 20)
    # Some programs end every row with a separator. An extra cell in only some rows means shifted cells.
    width = max(len(names), min((len(cells) for _, cells in first_rows), default=0))
    for line, cells in nonempty_rows:
        fields = {name: cell for name, cell in zip(names, cells, strict=False) if name and _is_nonempty(cell)}
        if len(cells) > width or any(map(_is_nonempty, cells[len(names) :])):
            reason = (
                f"it has {len(cells)} cells for {len(names)} columns; put text with a separator in quotes"
            )
            yield BadRow(line, reason, fields.get("id") if names[0] == "id" else None)
        elif fields and (len(names) == 1 or tuple(cells) != header.raw_names):
            yield _build_record_with_normalized_id(line, fields)


def _is_nonempty(cell: object) -> bool:
    return bool(cell) and not cell.isspace() if isinstance(cell, str) else True


def _build_record_with_normalized_id(line: int, fields: dict[str, object]) -> FileRecord | BadRow:
    """Restore an id that a spreadsheet wrote as 7.0. Return a BadRow for one that it rounded, such as 1.23457E+15."""
    raw_id = fields.get("id")
    id_text = str(raw_id).upper()
    if not _FLOAT_ID_PATTERN.fullmatch(id_text):
        return FileRecord(line, fields)
    value = Decimal(id_text.replace(",", "."))
    if len(value.as_tuple().digits) <= value.adjusted():
        return BadRow(line, f"id: a spreadsheet rounded it to {id_text}; format the column as text", raw_id)
    return FileRecord(line, fields | {"id": f"{value.to_integral_value():f}"})
