"""Reader for Parquet, in small batches of rows."""

from contextlib import suppress
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from pressgauge.importers.readers.records import (
    MAX_RECORD_LENGTH,
    RECORD_TOO_LARGE_REASON,
    BadRow,
    FileRecord,
    RecordIterator,
    UnreadableFileError,
    build_missing_header_error,
    match_columns,
    resolve_column_names,
)

_ROW_BATCH_SIZE = 128
_BUFFER_BYTES = 2**20  # without a buffer, Arrow loads a whole row group
_MAX_ROW_BYTES = 4 * MAX_RECORD_LENGTH  # even a skipped row is decompressed, into several times its size


def read_parquet_records(file: IO[bytes], columns: frozenset[str]) -> RecordIterator:
    """Yield a record or a BadRow for each row of `file`.

    Raise UnreadableFileError if it is damaged, has none of `columns`, or has oversized rows.
    """
    try:
        yield from _read_table_records(
            pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False), columns
        )
    except pa.ArrowException, OSError, OverflowError:
        raise UnreadableFileError(
            "it is a damaged or incomplete Parquet file; copy or save it again"
        ) from None


def _read_table_records(parquet_file: pq.ParquetFile, columns: frozenset[str]) -> RecordIterator:
    raw_names = tuple(parquet_file.schema_arrow.names)
    if not match_columns(raw_names, columns):
        raise build_missing_header_error([(1, raw_names)], columns)
    try:
        names = resolve_column_names(raw_names, columns)
    except ValueError as error:
        raise UnreadableFileError(str(error)) from None
    row_groups = map(parquet_file.metadata.row_group, range(parquet_file.num_row_groups))
    max_mean_row_bytes = max(
        (group.total_byte_size // (group.num_rows or 1) for group in row_groups), default=0
    )
    if max_mean_row_bytes > _MAX_ROW_BYTES:
        raise UnreadableFileError(
            f"its rows far exceed the limit of {MAX_RECORD_LENGTH:,} characters; shorten them"
        )
    batch_size = max(1, min(_ROW_BATCH_SIZE, MAX_RECORD_LENGTH // (max_mean_row_bytes + 1)))
    batches = parquet_file.iter_batches(batch_size, use_threads=False)
    rows = (row for batch in batches for row in zip(*map(_convert_column, batch.columns), strict=True))
    for row_number, row in enumerate(rows, start=1):
        fields = dict(zip(names, row, strict=True))
        location = f"row {row_number}"
        if sum(len(cell) for cell in row if isinstance(cell, str)) >= MAX_RECORD_LENGTH:
            yield BadRow(row_number, RECORD_TOO_LARGE_REASON, fields.get("id"), location)
        else:
            yield FileRecord(row_number, fields, location)


def _convert_column(column: pa.Array) -> list[Any]:
    """Return the values of `column` as JSON types. Timestamps become strings, since `datetime` has no nanoseconds."""
    column_type = column.type
    if (
        pa.types.is_timestamp(column_type)
        or pa.types.is_date(column_type)
        or pa.types.is_decimal(column_type)
    ):
        return column.cast(pa.string()).to_pylist()
    if pa.types.is_binary(column_type) or pa.types.is_large_binary(
        column_type
    ):  # how Hive and Impala write text
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.string()).to_pylist()
    return column.to_pylist()
