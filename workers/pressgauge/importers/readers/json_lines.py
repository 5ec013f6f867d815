"""Reader for JSON Lines. An invalid line is skipped without affecting the others."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress

import orjson

from pressgauge.importers.readers.records import BadRow, RecordIterator, parse_json_record

# Inside one JSON value, an object can only follow a comma, a colon or a bracket.
_OBJECT_LINE_PATTERN = re.compile(r"\n[ \t]*\{.*\}[ \t\r]*$", re.MULTILINE)
_LOOKBEHIND_LENGTH = 200


def is_json_lines(sample_text: str) -> bool:
    """Return whether a file that begins with `sample_text` is JSON Lines, rather than one multiline value."""
    preceding_texts = (
        sample_text[max(0, match.start() - _LOOKBEHIND_LENGTH) : match.start()]
        for match in _OBJECT_LINE_PATTERN.finditer(sample_text)
    )
    return any(text.rstrip()[-1:] not in ("", ",", ":", "[") for text in preceding_texts)


def read_line_records(lines: Iterable[bytes], columns: frozenset[str]) -> RecordIterator:
    """Yield a record or a BadRow for each nonblank line of the UTF-8 `lines`. `columns` are never renamed."""
    for line_number, line in enumerate(lines, start=1):
        row = _parse_json_line(line)
        if isinstance(row, dict):
            yield parse_json_record(line_number, row, columns)
        elif line.removeprefix(BOM_UTF8).strip():
            yield BadRow(
                line_number, 'it is not a JSON object; write each article on one line, as {"title": ...}'
            )


def _parse_json_line(line: bytes) -> object:
    """Return the value of `line`, or None if it is invalid.

    The slower standard parser accepts the NaN and lone surrogates that exports contain and orjson rejects.
    """
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        text = line.decode("utf-8-sig")
    with suppress(ValueError, RecursionError):
        return json.loads(text.rstrip().removesuffix(","), strict=False)
    return None
