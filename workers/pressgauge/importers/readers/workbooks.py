"""Reader for the table in a workbook. Unlike a text file, a workbook is loaded into memory in full."""

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import IO
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from pressgauge.importers.readers.records import (
    NumberedRow,
    RecordIterator,
    UnreadableFileError,
    build_missing_header_error,
    find_header,
    parse_table_rows,
)

MAX_CELLS = 50_000_000  # from A1 to the last row and column in use; Excel's full height at 47 columns
MAX_UNCOMPRESSED_BYTES = 2_000_000_000
_SAFE_UNCOMPRESSED_BYTES = 50_000_000  # up to this size, any compression ratio is accepted
_MAX_COMPRESSION_RATIO = 200  # real workbooks have a ratio of 3 to 20
_EXACT_INTEGER_LIMIT = 1e15  # a spreadsheet keeps 15 digits
_CELL_REFERENCE_PATTERN = re.compile(rb"""r=["']([A-Z]{1,7})(\d{1,10})["']""")


def read_workbook_records(file: IO[bytes], columns: frozenset[str]) -> RecordIterator:
    """Yield the rows of the visible sheet in `file` whose header has the most of `columns`. `line` is the row number.

    Raise UnreadableFileError if the workbook is damaged or too large, has no header, or has that header on two
    sheets.
    """
    sheets = _load_visible_sheets(file)
    tables = [(header, sheet) for sheet in sheets if (header := find_header(_iter_rows(sheet), columns))]
    if not tables:
        raise build_missing_header_error(
            (row for sheet in sheets for row in islice(_iter_rows(sheet), 5)), columns
        )
    tables = [(header, sheet) for header, sheet in tables if sheet.end and sheet.end[0] >= header.line]
    if not tables:
        return
    header, sheet = max(
        tables, key=lambda table: (table[0].matched_column_count, len(set(table[0].raw_names) - {""}))
    )
    for other_header, other_sheet in tables:
        if other_sheet is not sheet and other_header.raw_names == header.raw_names:
            raise UnreadableFileError(
                f"the sheets {sheet.name!r} and {other_sheet.name!r} have the same columns; "
                "merge them, or hide one"
            )
    yield from parse_table_rows(header, islice(_iter_rows(sheet), header.line, None), columns)


def _load_visible_sheets(file: IO[bytes]) -> list[CalamineSheet]:
    try:
        if is_zipfile(file):
            _check_size(ZipFile(file))
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as workbook:
            return [
                workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            ]
    except CalamineError, BadZipFile, zlib.error, EOFError, RuntimeError:
        raise UnreadableFileError(
            "it is damaged, has a password or is not a workbook; save it again as xlsx or CSV"
        ) from None


def _check_size(archive: ZipFile) -> None:
    """Raise UnreadableFileError if `archive` would take too much memory.

    Calamine checks no sizes, and allocates memory for every cell up to the last row and column in use.
    """
    members = archive.infolist()
    compressed_bytes = sum(member.compress_size for member in members)
    uncompressed_bytes = sum(member.file_size for member in members)
    max_bytes = min(
        MAX_UNCOMPRESSED_BYTES, max(_SAFE_UNCOMPRESSED_BYTES, compressed_bytes * _MAX_COMPRESSION_RATIO)
    )
    if uncompressed_bytes > max_bytes:
        raise UnreadableFileError(
            f"it decompresses to {uncompressed_bytes:,} bytes, too much for a workbook; save it as CSV"
        )
    for member in members:
        row_count = column_count = 0
        tail = b""  # of the previous chunk, since a cell reference may span two chunks
        with archive.open(member) as content:  # fails on a member that is larger than it declares
            for chunk in iter(partial(content.read, 2**20), b""):
                if references := _CELL_REFERENCE_PATTERN.findall(tail + chunk):
                    column_letters, row_numbers = zip(*references, strict=True)
                    row_count = max(row_count, *map(int, row_numbers))
                    column_count = max(column_count, *map(_parse_column_number, set(column_letters)))
                tail = chunk[-30:]
        if row_count * column_count > MAX_CELLS:
            raise UnreadableFileError(
                f"a sheet spans {row_count:,} rows and {column_count:,} columns, over {MAX_CELLS:,} cells; "
                "delete the rows and columns beyond the table, or save it as CSV"
            )


def _parse_column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**exponent for exponent, letter in enumerate(reversed(letters)))


def _iter_rows(sheet: CalamineSheet) -> Iterator[NumberedRow]:
    if sheet.height:
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
        for row_number, cells in enumerate(rows, start=1):
            is_empty = cells.count("") == len(cells)  # one outlying cell can add a million empty rows
            yield row_number, [] if is_empty else [_convert_cell(cell) for cell in cells]


def _convert_cell(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell) if abs(cell) < _EXACT_INTEGER_LIMIT else f"{cell:.14E}"
    return cell.value if isinstance(cell, CellError) else cell
