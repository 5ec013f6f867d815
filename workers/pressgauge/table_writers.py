"""Streaming writers for CSV, xlsx and Parquet tables. A spreadsheet never evaluates their text as a formula."""

import csv
import io
import itertools
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pyarrow
import pyarrow.parquet
import xlsxwriter
from more_itertools import chunked
from xlsxwriter.exceptions import FileCreateError

from pressgauge.atomic_files import open_atomic
from pressgauge.errors import UserError

type TableRows = Iterable[Sequence[Any]]

_MAX_EXCEL_ROWS = 1_048_576
_MAX_EXCEL_CELL_LENGTH = 32_767
_WIDE_COLUMNS = {"title", "text", "words", "headlines"}
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
_ARROW_TYPES = {
    str: pyarrow.string(),
    int: pyarrow.int64(),
    float: pyarrow.float64(),
    date: pyarrow.date32(),
    datetime: pyarrow.timestamp("us", "UTC"),
}


def write_csv(file: IO[bytes], columns: Mapping[str, type], rows: TableRows) -> None:
    """Write the names in `columns` and then `rows` to `file` as UTF-8 CSV, escaping text that looks like a formula."""
    # The byte-order mark tells Excel that this is UTF-8.
    file.write("\N{BYTE ORDER MARK}".encode())
    for batch in chunked(itertools.chain([list(columns)], rows), 1000):
        buffer = io.StringIO()
        csv.writer(buffer).writerows([_format_csv_cell(value) for value in row] for row in batch)
        file.write(buffer.getvalue().encode())


def write_xlsx(
    file: IO[bytes], columns: Mapping[str, type], rows: TableRows, *, wrap_text: bool = False
) -> None:
    """Write the names in `columns` and then `rows` to `file` as a workbook. `wrap_text` wraps text in its cell.

    Excel has no time zones, so a datetime is written as its local time. A text too long for a cell is truncated and
    ends in an ellipsis. Raise UserError if `rows` exceeds Excel's limit.
    """
    with TemporaryDirectory() as temporary_directory:
        options = {
            "constant_memory": True,
            "remove_timezone": True,
            "use_zip64": True,
            "tmpdir": temporary_directory,
        }
        workbook_path = Path(temporary_directory) / "book.xlsx"
        workbook = xlsxwriter.Workbook(workbook_path, options)
        _write_worksheet(workbook, columns, rows, wrap_text=wrap_text)
        # A `with` block would close it after a failure too, and so write a valid workbook of partial rows.
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the underlying OSError
        with workbook_path.open("rb") as workbook_file:
            shutil.copyfileobj(workbook_file, file)


def _write_worksheet(
    workbook: xlsxwriter.Workbook, columns: Mapping[str, type], rows: TableRows, *, wrap_text: bool
) -> None:
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)
    column_format = workbook.add_format({"text_wrap": wrap_text, "valign": "top"})
    for column_index, name in enumerate(columns):
        sheet.set_column(column_index, column_index, 60 if name in _WIDE_COLUMNS else 18, column_format)
    formats_by_type = {
        date: workbook.add_format({"num_format": "yyyy-mm-dd"}),
        datetime: workbook.add_format({"num_format": "yyyy-mm-dd hh:mm"}),
    }
    for row_index, row in enumerate(itertools.chain([list(columns)], rows)):
        if row_index == _MAX_EXCEL_ROWS:
            raise UserError(f"Excel holds {_MAX_EXCEL_ROWS:,} rows at most; choose fewer, or another format.")
        for column_index, value in enumerate(row):
            if isinstance(value, str):
                sheet.write_string(row_index, column_index, _truncate_cell_text(value))
            else:
                sheet.write(row_index, column_index, value, formats_by_type.get(type(value)))


def _truncate_cell_text(text: str) -> str:
    return text if len(text) <= _MAX_EXCEL_CELL_LENGTH else text[: _MAX_EXCEL_CELL_LENGTH - 1] + "…"


def write_parquet(file: IO[bytes], columns: Mapping[str, type], rows: TableRows) -> None:
    """Write `rows` to `file` as Parquet, with the names and types in `columns`.

    Arrow writes a valid footer even after an exception, so it writes to a buffer, and the footer is copied to
    `file` only on success.
    """
    schema = pyarrow.schema({name: _ARROW_TYPES[column_type] for name, column_type in columns.items()})
    buffer = io.BytesIO()
    with pyarrow.parquet.ParquetWriter(buffer, schema, compression="zstd") as writer:
        for batch in chunked(rows, 10_000):
            writer.write_batch(pyarrow.record_batch(list(zip(*batch, strict=True)), schema=schema))
            file.write(buffer.getvalue())
            buffer.truncate(buffer.seek(0))
    file.write(buffer.getvalue())


TABLE_WRITERS: dict[str, Callable[..., None]] = {
    "csv": write_csv,
    "xlsx": write_xlsx,
    "parquet": write_parquet,
}


def write_sheet(path: Path, columns: Mapping[str, type], rows: TableRows) -> None:
    """Write `columns` and `rows` atomically to `path`, as a sheet for a user to fill in.

    Raise UserError unless `path` ends in .xlsx or .csv, or if it exists, since it may hold a user's work.
    """
    extension = path.suffix.lower()[1:]
    if extension not in ("xlsx", "csv"):
        raise UserError(f"A sheet must be an .xlsx or .csv file; rename {path.name}.")
    if path.exists():
        raise UserError(f"{path} exists already, and may be filled in; name a new file.")
    with open_atomic(path) as file:
        if extension == "xlsx":
            write_xlsx(file, columns, rows, wrap_text=True)
        else:
            write_csv(file, columns, rows)


def _format_csv_cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_PREFIXES) else value
