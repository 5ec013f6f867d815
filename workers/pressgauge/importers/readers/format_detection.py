"""Detection of a file's format from its content, and dispatch to the reader for that format."""

import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from isal import igzip, isal_zlib
from more_itertools import chunked

from pressgauge.errors import UserError
from pressgauge.importers import readers
from pressgauge.importers.readers import directories, json_lines, telegram
from pressgauge.importers.readers.charsets import ENCODING_HINT, SAMPLE_BYTES, resolve_encoding
from pressgauge.importers.readers.delimited import is_table, peek_first_lines, read_delimited_records
from pressgauge.importers.readers.json_cursor import JsonCursor
from pressgauge.importers.readers.json_documents import read_json_records
from pressgauge.importers.readers.records import (
    MAX_RECORD_LENGTH,
    ReadOptions,
    RecordIterator,
    UnreadableFileError,
)
from pressgauge.importers.readers.workbooks import read_workbook_records

_LINE_BATCH_SIZE = 16
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# JSON is UTF-8 by its standard. With detection, one invalid byte would garble every row.
_UTF8_JSON_START_PATTERN = re.compile(rb"""(\xef\xbb\xbf)?\s*(\{(?!\0)|\[\s*\{)""")
_JSON_START_PATTERN = re.compile(r"\s*(\{|\[\s*(\{|\]\s*$))")
_JSON_SUFFIXES = frozenset({".jsonl", ".ndjson", ".json"})


def read_file_records(path: Path, options: ReadOptions) -> RecordIterator:
    """Yield the records of the file or directory at `path`, read with `options`.

    Raise UserError if it is unreadable.
    """
    try:
        if path.is_dir():
            yield from directories.read_directory_records(path, options)
            return
        with path.open("rb") as file:
            yield from _read_by_format(file, path, options)
    except UnreadableFileError as error:
        raise UserError(f"{path}: {error}.") from None
    except UnicodeError:
        raise UserError(
            f"{path} is not text in {options.encoding or 'one encoding'}; {ENCODING_HINT}."
        ) from None
    except EOFError, isal_zlib.IsalError, igzip.BadGzipFile:  # type: ignore[misc]  # isal's stub is wrong
        raise UserError(f"{path} is a damaged or incomplete gzip file; copy or compress it again.") from None
    except OSError as error:
        raise UserError(
            f"Cannot read {path} ({error.strerror or error}); name a file that you have permission to read."
        ) from None


def _read_by_format(file: io.BufferedReader, path: Path, options: ReadOptions) -> RecordIterator:
    signature = file.peek(8)
    if signature.startswith(_WORKBOOK_SIGNATURES):
        return read_workbook_records(file, options.columns)
    if signature.startswith(b"PAR1"):
        return readers.parquet.read_parquet_records(file, options.columns)
    content = io.BufferedReader(
        igzip.IGzipFile(fileobj=file) if signature.startswith(b"\x1f\x8b") else file, SAMPLE_BYTES
    )
    sample = content.peek(SAMPLE_BYTES)
    if sample.startswith(b"WARC/"):
        return readers.html_pages.extract_page_records(readers.warc.read_warc_pages(content), options.zone)
    if sample.startswith((b"PAR1", *_WORKBOOK_SIGNATURES)):
        raise UnreadableFileError(
            "a workbook or a Parquet file cannot be read through gzip; decompress it first"
        )
    if directories.is_html(sample):
        return directories.read_html_file(content, path, options)
    return _read_text_records(content, sample, path, options)


def _read_text_records(content: IO[bytes], sample: bytes, path: Path, options: ReadOptions) -> RecordIterator:
    json_encoding = "utf-8" if _UTF8_JSON_START_PATTERN.match(sample) else None
    encoding = resolve_encoding(sample, path, options.encoding or json_encoding)
    sample_text = sample.decode(encoding, "ignore")
    is_json = bool(_JSON_START_PATTERN.match(sample_text))
    if is_json and not json_lines.is_json_lines(sample_text):
        cursor = JsonCursor(io.TextIOWrapper(content, encoding))
        if telegram.is_export(sample_text):
            return telegram.read_posts(cursor)
        return read_json_records(cursor, options.columns)
    if is_json and encoding == "utf-8-sig":
        return json_lines.read_line_records(_iter_lines(content), options.columns)
    first_lines, lines = peek_first_lines(_iter_lines(io.TextIOWrapper(content, encoding, newline="")))
    if is_json or (_JSON_SUFFIXES.intersection(path.suffixes) and not is_table(first_lines, options.columns)):
        return json_lines.read_line_records(map(str.encode, lines), options.columns)
    if (
        "text" in options.columns
        and directories.is_document(path)
        and not is_table(first_lines, options.columns)
    ):
        return directories.read_text_file(lines, path)
    return read_delimited_records(lines, options.columns)


def _iter_lines[AnyStr: (bytes, str)](content: IO[AnyStr]) -> Iterator[AnyStr]:
    """Yield the lines of `content`. Raise UnreadableFileError at one that reaches MAX_RECORD_LENGTH.

    Lengths are checked per batch: an article in CSV has dozens of lines, and a Python loop over each is slow.
    """
    return chain.from_iterable(_iter_line_batches(content))


def _iter_line_batches[AnyStr: (bytes, str)](content: IO[AnyStr]) -> Iterator[list[AnyStr]]:
    lines = iter(partial(content.readline, MAX_RECORD_LENGTH), content.read(0))
    for batch_index, batch in enumerate(chunked(lines, _LINE_BATCH_SIZE)):
        if max(map(len, batch)) == MAX_RECORD_LENGTH:
            line = batch_index * _LINE_BATCH_SIZE + list(map(len, batch)).index(MAX_RECORD_LENGTH) + 1
            raise UnreadableFileError(
                f"line {line} reaches the limit of {MAX_RECORD_LENGTH:,} characters; "
                "put each row on a line of its own"
            )
        yield batch
