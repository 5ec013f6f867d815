"""Conversion of an extracted page into the records to store, both during a crawl and on re-extraction."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

from pressgauge.articles import Article, FetchRecord, StoredPage, normalize_url
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.compression import compress_body, decompress_body
from pressgauge.crawler.link_sources import LinkEntry, TimeZones
from pressgauge.crawler.outlets import OutletResolver
from pressgauge.extraction import ExtractedArticle, RejectedPage, extract_article
from pressgauge.extraction.errors import wait_for_extraction
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.publication_dates import PublicationDate, choose_publication_date

_DATES_ADAPTER = TypeAdapter(tuple[PublicationDate | None, PublicationDate | None])


@dataclass(frozen=True)
class FetchedPage:
    """A response, and the result of extracting it."""

    url: str  # after redirects
    body: bytes
    content_type: str | None
    content: ExtractedArticle | RejectedPage
    is_joined: bool = False  # `content` includes the article's later pages, which `body` does not


def get_time_zones(source: SourceSettings, workspace_zone: ZoneInfo) -> TimeZones:
    """Return the zones for the dates of `source`. The outlet's zone defaults to `workspace_zone`."""
    return TimeZones(ZoneInfo(source.timezone) if source.timezone else workspace_zone, workspace_zone)


def resolve_publication_date(
    content: ExtractedArticle, entry: LinkEntry, zones: TimeZones
) -> PublicationDate | None:
    """Choose between the publication dates of `content` and `entry`, or else take the modification date of `entry`."""
    page_date = zones.convert_to_workspace_zone(content.published)
    return choose_publication_date(page_date, entry.published) or entry.modified


def build_article(
    source: SourceSettings, url: str, content: ExtractedArticle, publication_date: PublicationDate | None
) -> Article:
    """Return the article of `source` at `url`, with the extracted `content` and `publication_date`."""
    return Article(
        content.title,
        content.text,
        url,
        source.name,
        published_at=publication_date.at if publication_date else None,
        date_from=publication_date.origin if publication_date else None,
        language=source.language,
        section=content.section,
        views=content.views,
        comments=content.comments,
        corpus=source.corpus,
        is_teaser=content.is_teaser,
    )


def build_fetch_record(
    source: SourceSettings, entry: LinkEntry, publication_date: PublicationDate | None
) -> FetchRecord:
    """Return the record that marks `entry` of `source` as stored, with the day of `publication_date`."""
    published_at = publication_date.at if publication_date else None
    return FetchRecord(
        entry.url,
        source.name,
        Outcome(OutcomeCode.STORED),
        publication_date.day if publication_date else None,
        source_url=source.url,
        modified_at=max(filter(None, [entry.changed_at, published_at]), default=None),
    )


def link_to_article(article_url: str, record: FetchRecord) -> FetchRecord:
    """Return `record` with `article_url` set, or cleared if that is the record's own URL."""
    is_same_url = normalize_url(article_url) == normalize_url(record.url)
    return replace(record, article_url=None if is_same_url else article_url)


def build_stored_page(source: SourceSettings, page: FetchedPage, entry: LinkEntry) -> StoredPage:
    """Return `page` of `source` in its stored form, with the URL and dates of `entry` that re-extraction needs."""
    dates_json = _DATES_ADAPTER.dump_json((entry.published, entry.modified), by_alias=True).decode()
    return StoredPage(
        source.name, source.url, page.url, entry.url, dates_json, page.content_type, compress_body(page.body)
    )


def reextract_pages(
    pages: Sequence[StoredPage], source: SourceSettings, workspace_zone: ZoneInfo, pool: Executor
) -> Iterator[tuple[Article, FetchRecord] | RejectedPage]:
    """Extract `pages` in `pool` with the current rules of `source`, and yield one result per page, in order."""
    zones = get_time_zones(source, workspace_zone)
    futures = [
        pool.submit(
            extract_article,
            decompress_body(page.compressed_body),
            page.url,
            zones.outlet,
            source.rules,
            page.content_type,
        )
        for page in pages
    ]
    outlet_resolver = OutletResolver([source.url], [page.listed_url for page in pages])
    for page, future in zip(pages, futures, strict=True):
        content = wait_for_extraction(future)
        if isinstance(content, RejectedPage):
            yield content
            continue
        entry = LinkEntry(page.listed_url, *_DATES_ADAPTER.validate_json(page.dates))
        publication_date = resolve_publication_date(content, entry, zones)
        article = build_article(source, page.url, content, publication_date)
        # This outlet is a host name, which never replaces the outlet of a stored article.
        if outlet := outlet_resolver.find_other_outlet(entry, page.url, None):
            article = replace(article, source=outlet, language=None)
        yield (
            article,
            link_to_article(page.url, build_fetch_record(source, entry, publication_date)),
        )
