"""Readers for directories and for files that each hold one article, as text or as HTML."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO
from unicodedata import normalize

from more_itertools import before_and_after, spy

from pressgauge.importers import readers
from pressgauge.importers.readers.charsets import ENCODING_HINT, decode_text
from pressgauge.importers.readers.records import (
    MAX_RECORD_LENGTH,
    RECORD_TOO_LARGE_REASON,
    BadRow,
    FileRecord,
    HtmlDocument,
    ReadOptions,
    RecordIterator,
    UnreadableFileError,
)

MAX_DIRECTORY_DEPTH = 50

_DOCUMENT_SUFFIXES = frozenset({".txt", ".text", ".md", ".html", ".htm", ".xhtml", ".shtml"})
_HTML_START_PATTERN = re.compile(
    rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*"
    rb"<(!doctype html|!--|\?xml[^>]*>\s*<(!doctype )?html|(html|head|body|meta|title|article|div|h1|p)[\s>])",
    re.IGNORECASE,
)
_HEADLINE_PATTERN = re.compile(r"(?:#+ )?(.{1,200})\n\s*\n(?=\s*\S)")


def is_html(content: bytes) -> bool:
    """Return whether `content` begins like an HTML document, in UTF-16 or an ASCII-compatible encoding."""
    return bool(_HTML_START_PATTERN.match(content[:2000].replace(b"\0", b"")))  # UTF-16 pads ASCII with zeros


def is_document(path: Path) -> bool:
    """Return whether `path` has the suffix of a text, Markdown or HTML file."""
    return path.suffix.lower() in _DOCUMENT_SUFFIXES


def read_directory_records(directory: Path, options: ReadOptions) -> RecordIterator:
    """Yield a record or a BadRow for each file under `directory`, sorted by name and read with `options`.

    A record's id is the file's path, starting at the name of `directory`.
    """
    items = (
        _read_directory_entry(file_number, path, directory, options)
        for file_number, path in enumerate(_iter_files(directory, 0), start=1)
    )
    # The extractor is slow to import, so it is loaded only at the first HTML file.
    text_records, remaining_items = before_and_after(lambda item: not isinstance(item, HtmlDocument), items)
    yield from (record for record in text_records if not isinstance(record, HtmlDocument))
    next_items, remaining_items = spy(remaining_items)
    if next_items:
        yield from readers.html_pages.extract_page_records(remaining_items, options.zone)


def read_html_file(content: IO[bytes], path: Path, options: ReadOptions) -> RecordIterator:
    """Yield the article of the HTML stream `content`, or a BadRow. `path` gives its id."""
    item = _parse_document(1, content.read(MAX_RECORD_LENGTH), path, path.parent, options)
    return readers.html_pages.extract_page_records([item], options.zone)


def read_text_file(lines: Iterable[str], path: Path) -> RecordIterator:
    """Yield `lines` as one record, whose id comes from `path`. Raise UnreadableFileError if the text is too long."""
    buffer = io.StringIO()
    for line in lines:
        buffer.write(line)
        if buffer.tell() >= MAX_RECORD_LENGTH:
            raise UnreadableFileError(RECORD_TOO_LARGE_REASON)
    yield _build_text_record(1, buffer.getvalue(), *_get_id_and_location(path, path.parent))


def _iter_files(directory: Path, depth: int) -> Iterator[Path]:
    """Yield the files under `directory`, and each subdirectory that cannot be entered, to be counted as skipped."""
    for name in sorted(path.name for path in directory.iterdir() if not path.name.startswith(".")):
        path = directory / name
        if (
            path.is_dir()
            and not path.is_symlink()
            and depth < MAX_DIRECTORY_DEPTH
            and os.access(path, os.R_OK | os.X_OK)
        ):
            yield from _iter_files(path, depth + 1)
        else:
            yield path


def _read_directory_entry(
    file_number: int, path: Path, directory: Path, options: ReadOptions
) -> FileRecord | BadRow | HtmlDocument:
    record_id, location = _get_id_and_location(path, directory)
    if path.is_symlink():
        reason = "it is a link, which may lead out of the folder; import it by name"
    elif path.is_dir():
        reason = (
            f"it is a folder that you may not read, or over {MAX_DIRECTORY_DEPTH} deep; import it by name"
        )
    elif not path.is_file():
        reason = "it is not a file"
    else:
        try:
            with path.open("rb") as file:
                if is_document(path) or is_html(file.peek()):
                    return _parse_document(
                        file_number, file.read(MAX_RECORD_LENGTH), path, directory, options
                    )
            reason = "it is neither a .txt file nor HTML; if it holds articles, import it by name"
        except OSError as error:
            reason = f"it cannot be read ({error.strerror})"
    return BadRow(file_number, reason, record_id, location)


def _parse_document(
    file_number: int, content: bytes, path: Path, directory: Path, options: ReadOptions
) -> FileRecord | BadRow | HtmlDocument:
    record_id, location = _get_id_and_location(path, directory)
    if len(content) == MAX_RECORD_LENGTH:
        return BadRow(file_number, RECORD_TOO_LARGE_REASON, record_id, location)
    if is_html(content) or ("htm" in path.suffix.lower() and b"</" in content):
        content_type = options.encoding and f"text/html; charset={options.encoding}"
        return HtmlDocument(file_number, location, content, id=record_id, content_type=content_type)
    if (text := decode_text(content, path, options.encoding)) is None:
        reason = f"it is not text in {options.encoding or 'one encoding'}; {ENCODING_HINT}"
        return BadRow(file_number, reason, record_id, location)
    return _build_text_record(file_number, text, record_id, location)


def _build_text_record(file_number: int, text: str, record_id: str, location: str) -> FileRecord:
    """Return `text` as a record. A short first line followed by an empty line is the title."""
    text = re.sub(r"\r\n?", "\n", text).strip()
    headline = _HEADLINE_PATTERN.match(text)
    title, body = (headline[1], text[headline.end() :]) if headline else ("", text)
    return FileRecord(file_number, {"id": record_id, "title": title, "text": body}, location)


def _get_id_and_location(path: Path, directory: Path) -> tuple[str, str]:
    """Return `path` relative to `directory`, first with and then without the name of `directory`.

    Both are normalized and escaped, because macOS decomposes accented letters and a file name need not be UTF-8.
    """
    record_id = normalize("NFC", f"{directory.resolve().name}/{path.relative_to(directory).as_posix()}")
    record_id = record_id.encode(errors="backslashreplace").decode()
    return record_id, record_id.partition("/")[2]
