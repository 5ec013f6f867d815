"""Reader for the HTML pages in a WARC file."""

import io
from collections.abc import Iterator
from typing import IO

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType
from isal.isal_zlib import IsalError

from pressgauge.importers.readers.records import (
    MAX_RECORD_LENGTH,
    RECORD_TOO_LARGE_REASON,
    BadRow,
    HtmlDocument,
)

_METADATA_RECORD_TYPES = (WarcRecordType.warcinfo, WarcRecordType.request, WarcRecordType.metadata)
_HTML_CONTENT_TYPES = ("text/html", "application/xhtml+xml")
_RESPONSE_RECORD_TEMPLATE = (
    b"WARC/1.1\r\nWARC-Type: response\r\nContent-Type: application/http\r\nContent-Length: %d\r\n\r\n%b"
)


def read_warc_pages(content: IO[bytes]) -> Iterator[HtmlDocument | BadRow]:
    """Yield a page or a BadRow for each record in the WARC stream `content`, except metadata and requests.

    A damaged archive ends with one BadRow instead of an error.
    """
    record_number = 0
    try:
        records = ArchiveIterator(content, parse_http=False, stream_detect=False)
        for record_number, record in enumerate(records, start=1):
            if record.record_type not in _METADATA_RECORD_TYPES:
                yield _parse_warc_record(record_number, record)
    except OSError, ValueError, EOFError, IsalError:  # type: ignore[misc]  # isal's stub is wrong
        # An interrupted crawler leaves a truncated archive, whose earlier pages are complete.
        reason = "the archive is damaged or cut short, and nothing further was read; copy it again"
        yield BadRow(record_number + 1, reason, explicit_location=f"after record {record_number}")


def _parse_warc_record(record_number: int, record: WarcRecord) -> HtmlDocument | BadRow:
    url = (record.headers.get("WARC-Target-URI") or "").strip("<>")  # wget writes the brackets
    location = f"record {record_number}, {url[:200]}" if url else f"record {record_number}"
    try:
        response = _parse_http_response(record)
        return HtmlDocument(
            record_number,
            location,
            _read_html(response),
            url or None,
            content_type=response.http_headers.get("Content-Type"),
        )
    except (OSError, ValueError) as error:
        reason = (
            str(error) if isinstance(error, _UnusableRecordError) else "its response is damaged or cut short"
        )
        return BadRow(record_number, reason, None, location)


class _UnusableRecordError(ValueError):
    """The record holds no complete HTML page. The message is the skip reason."""


def _parse_http_response(record: WarcRecord) -> WarcRecord:
    if record.record_type != WarcRecordType.response or not record.is_http:
        raise _UnusableRecordError("it is not an HTTP response")
    if (length := record.content_length) >= MAX_RECORD_LENGTH:
        raise _UnusableRecordError(RECORD_TOO_LARGE_REASON)
    block = record.reader.read(length)
    if len(block) < length or record.headers.get("WARC-Truncated"):
        raise _UnusableRecordError("the archive holds only a part of it")
    # Wrapped in a stream again, because a buffered record decompresses its body at once, with no size limit.
    response = WarcRecord.from_reader(io.BytesIO(_RESPONSE_RECORD_TEMPLATE % (length, block)))
    response.parse_http(auto_decode="all", quirks_mode=True)
    return response


def _read_html(response: WarcRecord) -> bytes:
    if (status := response.http_headers.status_code) != 200:
        raise _UnusableRecordError(f"the site answered {status}")
    if (response.http_content_type or "").lower() not in _HTML_CONTENT_TYPES:
        raise _UnusableRecordError("it is not HTML")
    if len(html := response.reader.read(MAX_RECORD_LENGTH)) == MAX_RECORD_LENGTH:
        raise _UnusableRecordError(RECORD_TOO_LARGE_REASON)
    return html
