"""Functions that crawl mock sites into an in-memory state, and inspect the result."""

from datetime import date
from zoneinfo import ZoneInfo

from pressgauge.articles import Period
from pressgauge.config.sources import CrawlSettings, SourceSettings
from pressgauge.crawler.runner import crawl_sources
from pressgauge.crawler.state import CrawlOptions

ALMATY = ZoneInfo("Asia/Almaty")


def crawl_sites(
    sites,
    crawl_state,
    day=None,
    source_fields=None,
    is_polling=False,
    period=Period(),
    first_days=None,
    on_report=None,
    **settings,
):
    """Clear the request logs of `sites`, crawl them into `crawl_state`, and return their reports.

    `day`, a day of May 2024, replaces `period`. `source_fields` and `settings` override the defaults of
    `SourceSettings` and `CrawlSettings`.
    """
    for site in sites:
        site.requested_paths.clear()
        site.request_log.clear()
    period = Period(date(2024, 5, day), date(2024, 5, day)) if day else period
    sources = [SourceSettings(**{"name": "Daily", "url": site.url} | (source_fields or {})) for site in sites]
    options = CrawlOptions(
        period,
        ALMATY,
        CrawlSettings(**settings),
        crawl_state,
        is_polling,
        first_days=first_days or {},
        on_report=on_report,
    )
    return crawl_sources(sources, options)


def crawl_site(site, crawl_state, **options):
    """Crawl `site` with the `options` of `crawl_sites`, and return its report."""
    return crawl_sites([site], crawl_state, **options)[0]


def list_fetched_paths(site):
    """Return the sorted article paths, those under `/a/`, that the last crawl requested from `site`."""
    return sorted(path for path in site.requested_paths if path.startswith("/a/"))


def index_articles_by_title(crawl_state):
    """Return the articles in `crawl_state` by title."""
    return {article.title: article for article in crawl_state.articles.values()}
