"""Source previews: a crawl of a few pages that stores nothing."""

from dataclasses import dataclass, field
from threading import BoundedSemaphore

from pressgauge.articles import Article, Period
from pressgauge.config import settings_file
from pressgauge.config.settings import Settings
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.runner import crawl_sources
from pressgauge.crawler.state import CrawlOptions, InMemoryCrawlState
from pressgauge.errors import BusyError, UserError
from pressgauge.extraction.process_pool import ProcessPool, WorkerLostError
from pressgauge.jobs.collecting import sources
from pressgauge.jobs.workspace import Workspace
from pressgauge.parsing.urls import is_same_site, resolve_http_url

MAX_PREVIEW_PAGES = 10
_PREVIEW_CRAWL_LIMITS = {
    "max_pages_per_source": MAX_PREVIEW_PAGES,
    "max_minutes_per_source": 1,
    "keep_pages_days": 0,
}
_MAX_REPORTED_SKIPS = 50  # a sitemap index may list thousands of sitemaps
_SUBPROCESS_TIMEOUT_SECONDS = 100
_subprocess_semaphore = BoundedSemaphore(2)  # each preview blocks one of the web server's threads


@dataclass(frozen=True)
class SkippedUrl:
    """A page or link source that gave no article."""

    url: str
    reason: str  # the text of its outcome, for display only


@dataclass(frozen=True)
class SourcePreview:
    """What a crawl of the source at `url` would store."""

    url: str
    # The pages, feeds and sitemaps that were read for links.
    link_source_urls: list[str] = field(metadata={"alias": "listings"})
    listed_count: int = field(metadata={"alias": "listed"})  # the number of pages that they list
    articles: list[Article]
    skipped: list[SkippedUrl]
    failure: str | None  # the error message, if the entire source failed
    is_blocked: bool = field(metadata={"alias": "blocked"})  # the site refuses the crawler
    needs_rendering: bool = False  # its pages have no text without JavaScript, and `render` is off


def preview_source(workspace: Workspace, name_or_url: str, **overrides: str | bool | None) -> SourcePreview:
    """Preview `name_or_url`: a configured source, with its rules, or any URL. Non-empty `overrides` set its fields.

    No server starts if the settings file exists. Raise UserError if the URL or an override is invalid.
    """
    return _run_preview(*_resolve_source_and_settings(workspace, name_or_url, overrides))


def preview_source_in_subprocess(
    workspace: Workspace, name_or_url: str, **overrides: str | bool | None
) -> SourcePreview:
    """Like `preview_source`, but for a web server: the crawl has its own process, event loop and timeout.

    Raise BusyError if too many previews are running, and UserError if this one crashes or times out.
    """
    source, settings = _resolve_source_and_settings(workspace, name_or_url, overrides)
    if not _subprocess_semaphore.acquire(blocking=False):
        raise BusyError("Other previews are running; try again in a minute.")
    try:
        with ProcessPool(1, _SUBPROCESS_TIMEOUT_SECONDS) as pool:
            return pool.submit(_run_preview, source, settings).result()
    except WorkerLostError:
        raise UserError(
            "The preview did not finish; try again, or give the URL of the site's feed."
        ) from None
    finally:
        _subprocess_semaphore.release()


def _resolve_source_and_settings(
    workspace: Workspace, name_or_url: str, overrides: dict[str, str | bool | None]
) -> tuple[SourceSettings, Settings]:
    settings = (
        settings_file.read_settings_file(workspace.settings_path)
        if workspace.settings_path.exists()
        else workspace.settings
    )
    url = sources.add_default_scheme(name_or_url)
    matches = sources.find_sources(settings.sources, name_or_url)
    if not matches:
        sources.reject_name_as_url(name_or_url)
    # Any other page of a configured site is previewed with that site's rules.
    same_site_fields = (
        dict(source) | {"url": url}
        for source in settings.sources
        if resolve_http_url(url, url) and is_same_site(url, source.url)
    )
    fields = dict(matches[0]) if matches else next(same_site_fields, {"name": url[:200], "url": url})
    fields |= {key: value for key, value in overrides.items() if value}
    return settings_file.validate_document(SourceSettings, fields, "The source"), settings


def _run_preview(source: SourceSettings, settings: Settings) -> SourcePreview:
    state = InMemoryCrawlState()
    crawl_settings = settings.crawling.model_copy(update=_PREVIEW_CRAWL_LIMITS)
    options = CrawlOptions(Period(), settings.zone_info, crawl_settings, state, is_preview=True)
    [report] = crawl_sources([source], options)
    skipped_urls = [SkippedUrl(url, str(error)) for url, error in report.link_source_errors.items() if error]
    skipped_urls += [
        SkippedUrl(record.url, str(record.outcome))
        for record in state.fetch_records.values()
        if not record.is_stored
    ]
    return SourcePreview(
        source.url,
        [url for url, error in report.link_source_errors.items() if not error],
        report.listed_count,
        list(state.articles.values())[:MAX_PREVIEW_PAGES],
        skipped_urls[:_MAX_REPORTED_SKIPS],
        report.failure,
        report.is_blocked,
        report.needs_rendering and not source.render,
    )
