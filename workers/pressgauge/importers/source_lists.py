"""Reader for a list of sources: OPML, a table with a `url` column, or one URL per line."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from pressgauge.articles import MAX_NAME_LENGTH, is_http_url
from pressgauge.errors import UserError
from pressgauge.importers.file_import import BadRow, FileRecord, read_records
from pressgauge.importers.readers.charsets import decode_text
from pressgauge.parsing.scalars import parse_language_code, sanitize_text

MAX_LIST_BYTES = 10_000_000  # 1,000 feeds take about 200 kB in OPML
STARTER_LISTS: Mapping[str, Path] = {
    name: Path(__file__).with_name("starter_lists") / f"{name}.csv" for name in ("english", "kazakhstan")
}

_OPML_TAG_PATTERN = re.compile(r"<(opml|outline)[\s>]", re.IGNORECASE)
_BARE_AMPERSAND_PATTERN = re.compile(r"&(?!#?\w+;)")
_SCHEMELESS_URL_PATTERN = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?#].*)?")
_URL_PATTERN = re.compile(rf'"?((https?|feed)://\S+|{_SCHEMELESS_URL_PATTERN.pattern})"?', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class SourceListEntry:
    """A valid entry of a list of sources, and its location in the file."""

    location: str
    url: str
    name: str  # empty where the list gives none
    fields: dict[str, str]  # those of `timezone`, `language` and `corpus` that are given


def read_sources(path: Path) -> Iterator[SourceListEntry | BadRow]:
    """Yield an entry or a BadRow for each source at `path`, in order. Raise UserError if the file cannot be read."""
    for record in _read_source_records(path):
        try:
            yield record if isinstance(record, BadRow) else _parse_source_entry(record)
        except ValueError as error:
            yield BadRow(record.line, str(error), explicit_location=record.explicit_location)


def _read_source_records(path: Path) -> Iterator[FileRecord | BadRow]:
    text = _read_text(path)
    if text.lstrip().startswith("<"):
        return _parse_opml(text, path)
    stripped_lines = enumerate(map(str.strip, text.splitlines()), start=1)
    lines = [(line_number, line) for line_number, line in stripped_lines if line and not line.startswith("#")]
    has_columns = all(re.search("[,;\t]", line) for _, line in lines)
    if not has_columns and _URL_PATTERN.fullmatch(lines[0][1]):
        return (FileRecord(line_number, {"url": line.strip('"')}) for line_number, line in lines)
    return read_records(path, ["url"])


def _read_text(path: Path) -> str:
    """Return an empty string if `path` is unreadable or not text. The table reader then reports the cause."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a file; name an OPML file, a table or a list of URLs.")
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise UserError(
                f"{path} is over {MAX_LIST_BYTES:,} bytes, too long for a list of sources; split it."
            )
        return decode_text(path.read_bytes(), path) or ""
    except OSError:
        return ""


class _OpmlParser(HTMLParser):
    """Collects the outlines of an OPML document as records.

    Feed readers write XML that is not well-formed. The HTML parser accepts it, and expands no declared entity.
    """

    def __init__(self) -> None:
        super().__init__()
        self.records: list[FileRecord | BadRow] = []
        self.has_closing_tag = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Append a record if `tag` is an outline whose `attrs` describe a feed or a link."""
        attributes = dict(attrs)
        line = self.getpos()[0]
        url = attributes.get("xmlurl") or attributes.get("htmlurl") or attributes.get("url")
        # Any other outline only groups feeds.
        if tag == "outline" and (url or attributes.get("type") in ("rss", "atom", "link")):
            location = f"line {line}, entry {len(self.records) + 1}"  # many exports are one long line
            name = attributes.get("text") or attributes.get("title")
            self.records.append(FileRecord(line, {"url": url, "name": name}, location))

    def handle_endtag(self, tag: str) -> None:
        """Record whether `tag` closes the document, which a truncated file never does."""
        self.has_closing_tag |= tag == "opml"


def _parse_opml(text: str, path: Path) -> Iterator[FileRecord | BadRow]:
    if not _OPML_TAG_PATTERN.search(text):
        raise UserError(f"{path} is not OPML; export the list from your feed reader as OPML.")
    if "<![" in text.replace("<![CDATA[", "") or "<!ENTITY" in text:
        raise UserError(f"{path} declares XML entities, which are not read; remove its DOCTYPE.")
    parser = _OpmlParser()
    parser.feed(_BARE_AMPERSAND_PATTERN.sub("&amp;", text))  # otherwise `&section=` is read as `§ion=`
    yield from parser.records
    if not parser.has_closing_tag:
        yield BadRow(parser.getpos()[0], "the list is cut short here; export it again")


def _parse_source_entry(record: FileRecord) -> SourceListEntry:
    cells = {column: sanitize_text(str(cell)) for column, cell in record.fields.items() if cell is not None}
    url = _parse_source_url(cells.get("url", ""))
    name = next(filter(None, map(cells.get, ("name", "source", "title"))), "")
    fields = {}
    if zone := cells.get("timezone") or cells.get("time_zone"):
        if zone.lower() not in _load_time_zone_names():
            raise ValueError(f"timezone: {zone[:40]!r} is not a time zone; write one such as Asia/Almaty")
        fields["timezone"] = _load_time_zone_names()[zone.lower()]
    if language := cells.get("language"):
        if not (code := parse_language_code(language)):
            raise ValueError(
                f"language: {language[:40]!r} is not a language's code; write one such as en or kk"
            )
        fields["language"] = code
    if corpus := cells.get("corpus"):
        fields["corpus"] = corpus
    return SourceListEntry(record.location, url, " ".join(name.split())[:MAX_NAME_LENGTH], fields)


def _parse_source_url(raw_url: str) -> str:
    """Return `raw_url` as an HTTP URL, or raise ValueError. The message omits the URL, which may hold a password."""
    url = re.sub(r"^feed:(?=http)", "", raw_url).replace("feed://", "https://", 1)
    if _SCHEMELESS_URL_PATTERN.fullmatch(url):
        url = f"https://{url}"
    if not is_http_url(url) or re.search(r"\s|[,;]https?://", url) or re.search("[,;]", urlsplit(url).netloc):
        raise ValueError("url: it is not one web address; write it as https://example.org/")
    return url


@cache
def _load_time_zone_names() -> dict[str, str]:
    """Return the IANA time zone names, keyed by their lowercase form."""
    return {zone.lower(): zone for zone in available_timezones()}
