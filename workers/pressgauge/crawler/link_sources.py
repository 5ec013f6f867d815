"""Parsers for link sources (feeds, sitemaps and HTML pages): from bytes to URLs and dates, without I/O."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from html import escape
from typing import Any, Literal
from urllib.parse import urlsplit
from xml.sax import SAXException
from zoneinfo import ZoneInfo

import feedparser
import orjson
from lxml import etree
from w3lib.encoding import html_to_unicode
from w3lib.url import add_or_replace_parameter, url_query_parameter

from pressgauge.articles import Period
from pressgauge.outcomes import OutcomeCode
from pressgauge.parsing.publication_dates import PublicationDate, parse_first_date
from pressgauge.parsing.scalars import sanitize_text
from pressgauge.parsing.urls import is_same_site, parse_url_period, resolve_http_url

# These sizes apply after decompression.
MAX_FETCHED_PAGE_BYTES = 10 * 2**20
MAX_LINK_SOURCE_BYTES = 50 * 2**20  # the sitemap protocol's own limit
_MAX_FEED_BYTES = 20 * 2**20
_MAX_LINKS = 2000
_ROOT_TAG_PATTERN = re.compile(rb"<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF|html|head|body)[\s>/]")
_FEED_LINKS_XPATH = (
    "//link[contains(@rel, 'alternate')][contains(@type, 'rss') or contains(@type, 'atom') or contains(@type, "
    "'feed+json') or (@type='application/json' and contains(@href, 'feed'))]"
    "[not(contains(@href, '/comments/') or contains(@href, 'feed=comments'))]/@href"
)
_TEXT_SITEMAP_PATTERN = re.compile(rb"https?://[^\s<>]+[ \t]*(?:[\r\n]|$)")
_XML_DECLARATION_PATTERN = re.compile(r"^\s*<\?xml[^>]*>")
_WORDPRESS_FEED_PATTERN = re.compile(r"/feed/(\?|$)|[?&]feed=(rss2?|atom)\b")
_FEED_URL_PATTERN = re.compile(r"(/(rss|feed|atom)(\.xml|\.json)?/?|\.rss|\.atom)$")
_NON_HTML_SUFFIX_PATTERN = re.compile(
    r"\.(jpe?g|png|gif|webp|svg|ico|pdf|docx?|xlsx?|zip|mp[34]|css|js|xml|json|rss)$", re.I
)


class LinkSourceError(ValueError):
    """A link source cannot be parsed, for the reason in `code`."""

    def __init__(self, code: OutcomeCode) -> None:
        super().__init__(code)
        self.code = code


@dataclass(frozen=True)
class TimeZones:
    """A time without a UTC offset is read in the `outlet` zone. Days are counted in the `workspace` zone."""

    outlet: ZoneInfo
    workspace: ZoneInfo

    def convert_to_workspace_zone(self, outlet_date: PublicationDate | None) -> PublicationDate | None:
        """Return `outlet_date` with its day in the workspace's zone. A date without a time keeps its day."""
        if not outlet_date or self.outlet == self.workspace:
            return outlet_date
        if outlet_date.has_time:
            return replace(outlet_date, day=outlet_date.at.astimezone(self.workspace).date())
        return replace(outlet_date, at=datetime.combine(outlet_date.day, time(), self.workspace))

    def parse_date(self, raw_value: object, origin: str) -> PublicationDate | None:
        """Parse `raw_value` as a date from `origin`. Return None unless it is a string that holds a valid date."""
        if not isinstance(raw_value, str):
            return None
        return self.convert_to_workspace_zone(parse_first_date([raw_value], self.outlet, origin))


@dataclass(frozen=True, slots=True)
class LinkEntry:
    """A URL to fetch, with what its link source states about it."""

    url: str
    published: PublicationDate | None = None
    modified: PublicationDate | None = None
    # "list": from a feed or sitemap. "link": from a page, so it may be no article. "guess": it may not exist.
    origin: Literal["list", "link", "guess"] = "list"
    title: str = ""
    html: str = ""  # a feed item's content
    outlet_name: str | None = None  # the outlet that a feed item credits in `<source>`, as aggregators do
    # Its feed listed it only after its day, as a frozen feed does on resuming. It belongs to any period with no end.
    is_late: bool = False
    # These two order the entries that have no date.
    is_recent: bool = False  # new since its sitemap was last read, or linked from the start page
    recency_rank: int = 0  # estimated from its position and id; the lowest is the newest

    @property
    def effective_date(self) -> PublicationDate | None:
        """The publication date, or else the modification date."""
        return self.published or self.modified

    @property
    def changed_at(self) -> datetime | None:
        """The later of the publication and modification times."""
        dates = filter(None, [self.published, self.modified])
        return max((entry_date.at for entry_date in dates), default=None)

    def may_be_in_period(self, period: Period) -> bool:
        """Return whether the page may have been published in `period`, by its dates or else by its URL.

        A modification before `period` rules that out. A modification after it does not.
        """
        if self.is_late and not period.last:
            return True
        if period.first and self.effective_date and self.effective_date.latest_day < period.first:
            return False
        if self.published:
            return self.published.earliest_day <= (period.last or date.max)
        if self.modified and self.modified.earliest_day <= (period.last or date.max):
            return True
        url_period = parse_url_period(self.url)
        return not url_period or url_period.overlaps_period(period)

    def merge_dates(self, duplicate: LinkEntry) -> LinkEntry:
        """Return this entry with the later modification date and publication day of itself and `duplicate`."""
        published_dates = filter(None, [self.published, duplicate.published])
        published = max(published_dates, key=lambda published_date: published_date.earliest_day, default=None)
        modified_dates = filter(None, [self.modified, duplicate.modified])
        latest_date = max(modified_dates, key=lambda modified_date: modified_date.at, default=None)
        return replace(self, published=published, modified=latest_date)


@dataclass(frozen=True)
class LinkSource:
    """A parsed feed, sitemap or HTML page."""

    kind: Literal["page", "feed", "sitemap"]
    pages: Sequence[LinkEntry] = ()
    link_sources: Sequence[LinkEntry] = ()  # the feeds of a page, or the sitemaps of a sitemap index
    next_page: LinkEntry | None = None  # of a paged feed; a guess if the feed does not declare it


def parse_link_source(body: bytes, url: str, zones: TimeZones, content_type: str | None = None) -> LinkSource:
    """Parse `body`, the response from `url`. Raise LinkSourceError if it is malformed or too large.

    The format is detected from `body`, because sites mislabel feeds and sitemaps. `content_type` gives only the
    encoding of an HTML page.
    """
    body = _decompress_gzip(_decompress_gzip(body))  # some servers compress a .gz file again
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # the patterns below match ASCII bytes
        body = _XML_DECLARATION_PATTERN.sub("", body.decode("utf-16", errors="replace")).encode("utf-8-sig")
    content = body.removeprefix(codecs.BOM_UTF8).lstrip()
    if content.startswith(b"{"):
        return _parse_json_feed(_check_size(content, _MAX_FEED_BYTES), url, zones)
    if _TEXT_SITEMAP_PATTERN.match(content):
        return LinkSource("sitemap", pages=list(_parse_text_sitemap(content, url)))
    root_match = _ROOT_TAG_PATTERN.search(content[: 2**16].replace(b"\0", b""))  # UTF-16 pads ASCII with NUL
    try:
        match root_match and root_match[1]:
            case b"urlset":
                return LinkSource("sitemap", pages=list(_parse_sitemap(content, url, zones)))
            case b"sitemapindex":
                return LinkSource("sitemap", link_sources=list(_parse_sitemap(content, url, zones)))
            case b"rss" | b"feed" | b"RDF":
                return _parse_xml_feed(_check_size(content, _MAX_FEED_BYTES), url, zones)
    except etree.LxmlError:
        raise LinkSourceError(OutcomeCode.INVALID_XML) from None
    return parse_page_links(_check_size(body, MAX_FETCHED_PAGE_BYTES), url, content_type)


def parse_page_links(body: bytes, url: str, content_type: str | None) -> LinkSource:
    """Return the same-site links of `body`, the HTML page at `url`, and its feeds.

    If the page declares no feed, the links that look like feed URLs are returned as guesses.
    """
    html = html_to_unicode(content_type, body)[1].encode()
    tree = etree.fromstring(html, etree.HTMLParser(encoding="utf-8")) if html.strip() else None
    if tree is None:
        return LinkSource("page")
    base_url = resolve_http_url(url, tree.xpath("string(//base/@href)")) or url

    def select_urls(xpath: str) -> list[str]:
        urls = (resolve_http_url(base_url, href) for href in tree.xpath(xpath)[:_MAX_LINKS])
        return list(dict.fromkeys(filter(None, urls)))

    links = [link for link in select_urls("//a/@href | //link[@rel='next']/@href") if is_same_site(link, url)]
    declared_feeds = [LinkEntry(link) for link in select_urls(_FEED_LINKS_XPATH)]
    guessed_feeds = [LinkEntry(link, origin="guess") for link in links if _FEED_URL_PATTERN.search(link)]
    pages = [
        LinkEntry(link, origin="link")
        for link in links
        if not (_FEED_URL_PATTERN.search(link) or _NON_HTML_SUFFIX_PATTERN.search(urlsplit(link).path))
    ]
    return LinkSource("page", pages, declared_feeds or guessed_feeds)


def _decompress_gzip(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_LINK_SOURCE_BYTES + 1)
    except OSError, EOFError, zlib.error:
        raise LinkSourceError(OutcomeCode.INVALID_GZIP) from None
    return _check_size(body, MAX_LINK_SOURCE_BYTES)


def _check_size(body: bytes, max_bytes: int) -> bytes:
    if len(body) > max_bytes:
        raise LinkSourceError(OutcomeCode.RESPONSE_TOO_LARGE)
    return body


def _escape_ampersands(xml: bytes, entity_name_pattern: bytes) -> bytes:
    """Escape each `&` outside CDATA that starts neither a character reference nor one to `entity_name_pattern`.

    After one such error, libxml2 drops every later `&amp;` of the document.
    """
    if b"\0" in xml[:4]:  # UTF-16 without a byte order mark
        return xml
    pattern = rb"(?s)(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:#\d+|#x[\da-fA-F]+|%b);)" % entity_name_pattern
    return re.sub(pattern, lambda match: match[1] or b"&amp;", xml)


def _parse_text_sitemap(body: bytes, base_url: str) -> Iterator[LinkEntry]:
    for line in map(str.strip, body.decode(errors="replace").splitlines()):
        if line.startswith(("http://", "https://")) and (url := resolve_http_url(base_url, line)):
            yield LinkEntry(url)


def _parse_sitemap(body: bytes, base_url: str, zones: TimeZones) -> Iterator[LinkEntry]:
    xml = _escape_ampersands(body, rb"amp|lt|gt|quot|apos")
    events = etree.iterparse(
        io.BytesIO(xml), tag=("{*}url", "{*}sitemap"), recover=True, resolve_entities=False
    )
    for _, element in events:
        if url := resolve_http_url(base_url, _find_element_text(element, "{*}loc")):
            yield LinkEntry(
                url,
                zones.parse_date(_find_element_text(element, "{*}news/{*}publication_date"), "sitemap"),
                zones.parse_date(_find_element_text(element, "{*}lastmod"), "sitemap"),
            )
        element.clear()


def _find_element_text(element: etree._Element, path: str) -> str | None:
    try:
        return element.findtext(path)
    except UnicodeDecodeError:  # the parser accepts a reference to a lone surrogate, such as &#xD83D;
        return None


def _parse_xml_feed(body: bytes, base_url: str, zones: TimeZones) -> LinkSource:
    xml = _escape_ampersands(body, rb"\w+")  # feedparser resolves HTML's entities
    try:
        feed = feedparser.parse(io.BytesIO(xml), sanitize_html=False, resolve_relative_uris=False)
    except ValueError, OverflowError:  # for example, a reference to a code point that does not exist
        raise LinkSourceError(OutcomeCode.INVALID_FEED) from None
    if isinstance(feed.get("bozo_exception"), SAXException) and not feed.entries:
        raise LinkSourceError(OutcomeCode.INVALID_FEED)
    site_url = resolve_http_url(base_url, feed.feed.get("link")) or base_url
    entries = list(_parse_xml_items(feed.entries, base_url, site_url, zones))
    return LinkSource("feed", entries, next_page=_find_next_page(feed.feed, base_url))


def _find_next_page(channel: Mapping[str, Any], feed_url: str) -> LinkEntry | None:
    """Return the next page that `channel` declares (RFC 5005), or else the one that WordPress would serve."""
    for link in channel.get("links", []):
        is_next = link.get("rel") in ("next", "prev-archive")
        if is_next and (url := resolve_http_url(feed_url, link.get("href"))):
            return LinkEntry(url)
    if "wordpress" in channel.get("generator", "").lower() or _WORDPRESS_FEED_PATTERN.search(feed_url):
        page_number = url_query_parameter(feed_url, "paged") or "1"
        if page_number.isdecimal():
            url = add_or_replace_parameter(feed_url, "paged", str(int(page_number) + 1))
            return LinkEntry(url, origin="guess")
    return None


def _parse_xml_items(
    items: Sequence[Mapping[str, Any]], base_url: str, site_url: str, zones: TimeZones
) -> Iterator[LinkEntry]:
    for item in items:
        # feedparser's own mapping returns `published` for a missing `updated`, with a warning.
        fields = dict(item.items())
        link = fields.get("feedburner_origlink") or fields.get("link")
        # feedparser returns any id as the link, and resolving it would turn it into a URL.
        if (link != fields.get("id") or _looks_like_url(link)) and (url := resolve_http_url(base_url, link)):
            content = next(iter(fields.get("content", [])), fields.get("summary_detail", {}))
            html = content.get("value", "")
            yield LinkEntry(
                url,
                zones.parse_date(fields.get("published"), "feed"),
                zones.parse_date(fields.get("updated"), "feed"),
                title=fields.get("title", ""),
                html=escape(html) if content.get("type") == "text/plain" else html,
                outlet_name=_find_outlet_name(fields.get("source"), site_url),
            )


def _find_outlet_name(source: object, site_url: str) -> str | None:
    """Return the title of an item's `<source>` element, unless that element points to the feed's own `site_url`."""
    if not isinstance(source, Mapping):
        return None
    source_url = resolve_http_url(site_url, source.get("href") or source.get("link"))
    if source_url and is_same_site(source_url, site_url):
        return None
    return sanitize_text(source.get("title") or "") or None


def _parse_json_feed(body: bytes, base_url: str, zones: TimeZones) -> LinkSource:
    try:
        feed = orjson.loads(body)
    except orjson.JSONDecodeError:
        raise LinkSourceError(OutcomeCode.INVALID_FEED) from None
    if not isinstance(feed.get("items"), list):
        raise LinkSourceError(OutcomeCode.NOT_A_LINK_SOURCE)
    entries = list(_parse_json_items(feed["items"], base_url, zones))
    next_url = resolve_http_url(base_url, _filter_string_fields(feed).get("next_url"))
    return LinkSource("feed", entries, next_page=LinkEntry(next_url) if next_url else None)


def _parse_json_items(items: Sequence[object], base_url: str, zones: TimeZones) -> Iterator[LinkEntry]:
    for item in items:
        fields = _filter_string_fields(item) if isinstance(item, dict) else {}
        link = fields.get("url") or (fields["id"] if _looks_like_url(fields.get("id")) else None)
        if url := resolve_http_url(base_url, link):
            yield LinkEntry(
                url,
                zones.parse_date(fields.get("date_published"), "feed"),
                zones.parse_date(fields.get("date_modified"), "feed"),
                title=fields.get("title", ""),
                html=fields.get("content_html") or escape(fields.get("content_text", "")),
            )


def _filter_string_fields(item: Mapping[str, Any]) -> dict[str, str]:
    return {key: value for key, value in item.items() if isinstance(value, str)}


def _looks_like_url(link: str | None) -> bool:
    return bool(link and link.startswith(("http://", "https://", "/")))
