"""Scrapy's settings for a crawl."""

from importlib.metadata import version
from typing import Any

from pressgauge.config.sources import CrawlSettings

MAX_CONCURRENT_SOURCES = 50
MAX_CONCURRENT_PAGES = 4  # of one source, from the request to the end of extraction

_USER_AGENT_TOKEN = "Pressgauge"
_DOWNLOAD_HANDLER = "pressgauge.crawler.download_handler.GuardedDownloadHandler"

_STATIC_SETTINGS = {
    "TWISTED_REACTOR_ENABLED": False,  # a reactor can start only once, and a process runs many crawls
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "EXTENSIONS_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},  # the spider records every status itself, and sends no Referer
    "DOWNLOADER_MIDDLEWARES": {
        "pressgauge.crawler.rendering.RenderingMiddleware": 60,
        "pressgauge.crawler.address_guard.PrivateAddressMiddleware": 90,
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "pressgauge.crawler.robots.StrictRobotsTxtMiddleware": 100,
        "scrapy.downloadermiddlewares.jsonvalidation.JsonValidationMiddleware": None,
        "pressgauge.crawler.throttle.ThrottleMiddleware": 570,  # sees a 503 before RetryMiddleware does
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
        "pressgauge.crawler.middlewares.ReportingRedirectMiddleware": 600,
        "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
        "pressgauge.crawler.middlewares.OfflineCookiesMiddleware": 700,
        "pressgauge.crawler.site_headers.SiteHeadersMiddleware": 950,
    },
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
    "DOWNLOAD_HANDLERS": {"http": _DOWNLOAD_HANDLER, "https": _DOWNLOAD_HANDLER},
    "ITEM_PIPELINES": {"pressgauge.crawler.pipelines.BatchSavePipeline": 100},
    "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xml;q=0.9,*/*;q=0.8"},  # no Accept-Language
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_DELAY_JITTER": 0,
    "ROBOTSTXT_OBEY": True,
    "ROBOTSTXT_USER_AGENT": _USER_AGENT_TOKEN,
    "REDIRECT_MAX_TIMES": 9,
    "METAREFRESH_ENABLED": False,
    "RETRY_TIMES": 1,  # the next crawl retries too
    "RETRY_HTTP_CODES": [408, 500, 502, 503, 504, 522, 524],  # ThrottleMiddleware retries a 429
    # Each source bounds its own requests and orders them by priority. With a shared limit, the requests that wait
    # for one host could delay the other hosts.
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "CONCURRENT_REQUESTS": 0,
    "CONCURRENT_CONNECTIONS_PER_HANDLER": 2 * MAX_CONCURRENT_SOURCES * MAX_CONCURRENT_PAGES,
    "CONCURRENT_REQUESTS_PER_DOMAIN": MAX_CONCURRENT_PAGES,
    "CONCURRENT_ITEMS": 1,  # a response gives one item
    "RESPONSE_MAX_ACTIVE_SIZE": 0,
}


def build_scrapy_settings(settings: CrawlSettings) -> dict[str, Any]:
    """Return Scrapy's settings for a crawl with the workspace's `settings`."""
    comment = "; ".join(filter(None, ["media monitoring", settings.contact]))
    return _STATIC_SETTINGS | {
        "DOWNLOAD_DELAY": settings.delay_seconds,
        "DOWNLOAD_TIMEOUT": settings.timeout_seconds,
        "USER_AGENT": f"{_USER_AGENT_TOKEN}/{version('pressgauge')} ({comment})",
    }
