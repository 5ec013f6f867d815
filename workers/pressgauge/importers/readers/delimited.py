"""Reader for CSV, TSV and other delimiter-separated text."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, filterfalse, islice

from pressgauge.importers.readers.records import (
    MAX_HEADER_SEARCH_ROWS,
    MAX_RECORD_LENGTH,
    NumberedRow,
    RecordIterator,
    TableHeader,
    UnreadableFileError,
    build_missing_header_error,
    find_header,
    parse_table_rows,
)

# The first never occurs in text. It is chosen for a one-column header, so that commas in the rows are not split.
_SEPARATORS = ("\x1f", ",", ";", "\t", "|")
_SEPARATOR_DECLARATION_PATTERN = re.compile(r'"?sep=(.)', re.IGNORECASE)
_CODE_FENCE = "```"  # ends a table that was copied from a chat
_ESCAPED_FORMULA_PREFIXES = ("'=", "'+", "'-", "'@", "'\t", "'\r")  # as spreadsheet exports escape them


def read_delimited_records(lines: Iterable[str], columns: frozenset[str]) -> RecordIterator:
    """Yield the rows of `lines`, split by the separator under which the header has the most of `columns`.

    Raise UnreadableFileError if there is no header, or if a quoted cell is not closed.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_LENGTH))
    first_lines, lines = peek_first_lines(lines)
    if not any(map(str.strip, first_lines)):
        return
    declaration = _SEPARATOR_DECLARATION_PATTERN.match(first_lines[0])
    separators = (declaration[1],) if declaration else _SEPARATORS
    headers = {
        candidate: header
        for candidate in separators
        if (header := find_header(_parse_rows_leniently(first_lines, candidate), columns))
    }
    if not headers:
        raise build_missing_header_error(
            (row for candidate in separators for row in _parse_rows_leniently(first_lines[:5], candidate)),
            columns,
        )
    separator = max(headers, key=lambda candidate: _rank_header(headers[candidate]))
    header = headers[separator]
    yield from parse_table_rows(header, _parse_data_rows(header, lines, separator), columns)


def peek_first_lines(lines: Iterable[str]) -> tuple[list[str], Iterator[str]]:
    """Return the leading `lines` that may hold the header, and an iterator over all of `lines`."""
    remaining_lines = iter(lines)
    first_lines = []
    character_count = 0
    for line in islice(remaining_lines, MAX_HEADER_SEARCH_ROWS):
        first_lines.append(line)
        if (character_count := character_count + len(line)) >= MAX_RECORD_LENGTH:
            break
    return first_lines, chain(first_lines, remaining_lines)


def is_table(first_lines: list[str], columns: frozenset[str]) -> bool:
    """Return whether `first_lines` hold a header with one of `columns`, followed by a row of the same width.

    Prose may have a line with `text` between commas, but the next line seldom has as many commas.
    """
    for separator in _SEPARATORS:
        if header := find_header(_parse_rows_leniently(first_lines, separator), columns):
            width = len(header.raw_names)
            row_widths = (
                len(cells)
                for line, cells in _parse_rows_leniently(first_lines, separator)
                if cells and line > header.line
            )
            is_consistent = header.line == 1 if width == 1 else next(row_widths, width) == width
            if is_consistent:
                return True
    return False


def _rank_header(header: TableHeader) -> tuple[int, int, int]:
    """Return a sort key that prefers more matched columns, then an earlier line, then more cells."""
    return header.matched_column_count, -header.line, len(header.raw_names)


def _parse_rows_leniently(lines: list[str], separator: str) -> Iterator[NumberedRow]:
    """Yield each row with its last line number.

    Stop at a CSV error, since a title above the header may be malformed.
    """
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        for cells in reader:
            yield reader.line_num, cells


def _parse_data_rows(header: TableHeader, lines: Iterable[str], separator: str) -> Iterator[NumberedRow]:
    """Yield each row after `header` with its first line number."""
    last_line: deque[str] = deque(maxlen=1)
    # `append` returns None, so every line passes the filter, and the latest one is recorded.
    data_lines = filterfalse(last_line.append, islice(lines, header.line, None))
    reader = csv.reader(data_lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = header.line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Many programs write tab-separated text unquoted, even if a cell begins with a quote.
            cells = last_line[0].rstrip("\r\n").split("\t")
            is_one_line = header.line + reader.line_num == line and "expected after" in str(error)
            if not (separator == "\t" and is_one_line and len(cells) == len(header.raw_names)):
                raise UnreadableFileError(
                    f"line {line}: a quoted cell is not closed, or runs past {MAX_RECORD_LENGTH:,} characters; "
                    'end it with " and write each quote inside it as ""'
                ) from None
        if cells != [_CODE_FENCE]:
            yield line, [cell[1:] if cell.startswith(_ESCAPED_FORMULA_PREFIXES) else cell for cell in cells]
