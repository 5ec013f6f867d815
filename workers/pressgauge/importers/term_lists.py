"""Reader for a list of terms: a text file with one per line, or a table with a `term` column."""

from collections.abc import Iterator
from pathlib import Path

import regex

from pressgauge.errors import UserError
from pressgauge.importers.file_import import BadRow, FileRecord, read_records
from pressgauge.importers.readers.charsets import decode_text

MAX_TERMS = 100_000
MAX_TERM_LENGTH = 200

_MAX_TEXT_FILE_BYTES = 2**22
_UNPRINTABLE_PATTERN = regex.compile(r"[^\P{C}\s]+")  # control and format characters, except whitespace


def read_terms(path: Path) -> Iterator[tuple[str, FileRecord]]:
    """Yield each term at `path` with its record, skipping rows without a term.

    Raise UserError for a bad row, a term over MAX_TERM_LENGTH characters, or more than MAX_TERMS rows.
    """
    records = _read_term_lines(path) if path.suffix.lower() == ".txt" else read_records(path, ["term"])
    for index, record in enumerate(records):
        if isinstance(record, BadRow):
            raise UserError(f"{path}: {record.location}: {record.reason}.")
        if index == MAX_TERMS:
            raise UserError(f"{path} has more than {MAX_TERMS:,} terms; shorten it.")
        term = " ".join(_UNPRINTABLE_PATTERN.sub("", str(record.fields.get("term") or "")).split())
        if len(term) > MAX_TERM_LENGTH:
            raise UserError(f"{path}: {record.location} is too long for a term; write one term on each line.")
        if term:
            yield term, record


def _read_term_lines(path: Path) -> Iterator[FileRecord]:
    with path.open("rb") as file:
        content = file.read(_MAX_TEXT_FILE_BYTES + 1)
    if len(content) > _MAX_TEXT_FILE_BYTES:
        raise UserError(
            f"{path} is over {_MAX_TEXT_FILE_BYTES >> 20} MB, too large for a list of terms; shorten it."
        )
    if (text := decode_text(content, path)) is None:
        raise UserError(f"{path} is not text; save it in UTF-8, with one term on each line.")
    lines = enumerate(text.splitlines(), 1)
    return (
        FileRecord(line_number, {"term": line}) for line_number, line in lines if not line.startswith("#")
    )
