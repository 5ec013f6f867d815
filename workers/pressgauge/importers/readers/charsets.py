"""Decoding of text files, with chardet detecting the encoding where the user names none."""

import codecs
import logging
from pathlib import Path

import chardet

from pressgauge.importers.readers.records import UnreadableFileError

SAMPLE_BYTES = 2**20  # the start of a file, from which its format and its encoding are detected
ENCODING_HINT = "save it in UTF-8, or give `import` its --encoding"

log = logging.getLogger(__name__)


def resolve_encoding(sample: bytes, path: Path, encoding: str | None = None) -> str:
    """Return the codec name for `encoding`, or for the encoding detected in `sample`, the start of `path`.

    UTF-8 and its subset ASCII are returned as `utf-8-sig`, which drops a byte order mark. Log a warning if the
    detection has low confidence. Raise UnreadableFileError if `sample` is binary.
    """
    codec_name = codecs.lookup(encoding or _detect_encoding(sample, path)).name
    return "utf-8-sig" if codec_name in ("utf-8", "ascii") else codec_name


def decode_text(content: bytes, path: Path, encoding: str | None = None) -> str | None:
    """Return `content`, all of `path`, decoded as `resolve_encoding` determines, or None if that fails."""
    try:
        return content.decode(resolve_encoding(content, path, encoding))
    except UnreadableFileError, UnicodeError:
        return None


def _detect_encoding(sample: bytes, path: Path) -> str:
    # ASCII text can be valid UTF-7 or HZ by chance, and nobody saves a table in those.
    detection = chardet.detect(sample, max_bytes=SAMPLE_BYTES, exclude_encodings=["utf-7", "hz"])
    if (encoding := detection["encoding"]) is None:
        raise UnreadableFileError("it is neither text nor a workbook; save it as CSV, xlsx or JSON Lines")
    if sample and detection["confidence"] < chardet.MINIMUM_THRESHOLD:
        log.warning(
            "%s is read as %s, a low-confidence guess; if its letters look wrong, %s.",
            path,
            encoding,
            ENCODING_HINT,
        )
    return encoding
