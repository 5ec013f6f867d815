"""The requests of one source: how they are built for the middlewares, and how they are downloaded inline."""

from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from pressgauge.crawler.fetch_errors import FetchError
from pressgauge.crawler.link_sources import MAX_FETCHED_PAGE_BYTES
from pressgauge.crawler.robots import StrictRobotsTxtMiddleware
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.scalars import sanitize_text
from pressgauge.parsing.urls import resolve_http_url


def get_header(response: Response, name: str) -> str | None:
    """Return the header `name` of `response` as sanitized text, or None if it is missing or empty."""
    return sanitize_text((response.headers.get(name) or b"").decode(errors="replace")) or None


def check_status(response: Response) -> None:
    """Raise FetchError unless the status of `response` is 2xx. A 202 has no content yet, so it is a failure too."""
    if not 200 <= response.status < 300 or response.status == HTTPStatus.ACCEPTED:
        raise FetchError.from_status(response.status)


@dataclass
class Fetcher:
    """Builds and downloads the requests of the source at `source_url` through the middlewares of `crawler`."""

    crawler: Crawler
    source_url: str
    deadline: float  # a value of `time.monotonic`
    should_render: bool = False
    final_source_url: str | None = None  # where `source_url` redirected to, once it has been fetched

    def build_request(self, url: str, max_bytes: int = MAX_FETCHED_PAGE_BYTES, **arguments: Any) -> Request:
        """Return the request for `url`, with the further `arguments` of `Request`. Raise FetchError if it is invalid.

        Its response may have up to `max_bytes`.
        """
        meta = {
            "source_url": self.source_url,
            "deadline": self.deadline,
            "render": self.should_render,
            "cookiejar": self.source_url,
            "download_maxsize": max_bytes,
        }
        try:
            request = Request(resolve_http_url(url, url) or "", meta=meta, dont_filter=True, **arguments)
        except ValueError:
            raise FetchError(Outcome(OutcomeCode.INVALID_URL)) from None
        return request

    async def download_request(self, request: Request) -> Response:
        """Return the response to `request`, whatever its status. Raise FetchError if there is none."""
        try:
            return await self.crawler.engine.download_async(request)
        except Exception as error:  # whatever a site does must fail only this request, not the crawl
            if not self.crawler.engine.running:  # the crawl is stopping, and has cancelled the download
                raise FetchError(Outcome(OutcomeCode.TIME_LIMIT), is_transient=True) from None
            raise FetchError.from_exception(error) from None

    async def fetch_url(
        self, url: str, max_bytes: int = MAX_FETCHED_PAGE_BYTES, conditional_headers: Mapping[str, str] = {}
    ) -> Response:
        """Fetch `url`, following redirects. Return a 2xx response, or a 304 if `conditional_headers` were sent.

        Raise FetchError in every other case, including a body larger than `max_bytes`.
        """
        request = self.build_request(url, max_bytes, headers=dict(conditional_headers))
        response = await self.download_request(request)
        if not (conditional_headers and response.status == HTTPStatus.NOT_MODIFIED):
            check_status(response)
        if url == self.source_url:
            self.final_source_url = response.url
        return response

    async def load_robots_rules(self, url: str) -> Protego:
        """Return the robots.txt rules for `url`, fetched once per crawl. Raise FetchError if they are unreachable."""
        middleware = self.crawler.get_downloader_middleware(StrictRobotsTxtMiddleware)
        assert middleware
        return (await middleware.robot_parser(self.build_request(url))).rp
