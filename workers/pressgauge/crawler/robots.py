"""Scrapy's robots.txt middleware, with the rules of RFC 9309 for a file that cannot be read."""

import asyncio
from urllib.parse import urljoin

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.robotstxt import ProtegoRobotParser

from pressgauge.crawler.fetch_errors import FetchError
from pressgauge.crawler.link_sources import MAX_FETCHED_PAGE_BYTES
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.urls import get_host_key

_MAX_ROBOTS_BYTES = 2**19  # the rest is ignored; RFC 9309 requires at least 500 KiB
_MAX_RETRIES = 2  # more than for a page, because a failure forbids the entire site


def parse_robots_txt(body: bytes) -> Protego:
    """Return the rules in the first `_MAX_ROBOTS_BYTES` of `body`."""
    return Protego.parse(body[:_MAX_ROBOTS_BYTES].decode("utf-8-sig", errors="replace"))


class _RobotParser(ProtegoRobotParser):
    """Unlike its base class, keeps the rules of a file that has invalid UTF-8."""

    def __init__(self, body: bytes) -> None:
        self.rp = parse_robots_txt(body)


class StrictRobotsTxtMiddleware(RobotsTxtMiddleware):
    """Forbids a site whose robots.txt is unreachable, which the base class allows.

    It sets the meta key `crawl_delay` of each request that it passes.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # By the URL of robots.txt and the source's host, which decides whether a private IP address is allowed.
        self._parser_tasks: dict[tuple[str, str], asyncio.Task[_RobotParser | FetchError]] = {}

    async def process_request(self, request: Request) -> None:  # type: ignore[override]
        """Raise FetchError if robots.txt forbids `request` or is unreachable."""
        if request.meta.get("dont_obey_robotstxt"):
            return
        parser = await self.robot_parser(request)
        try:
            self.process_request_2(parser, request)
        except IgnoreRequest:
            raise FetchError(Outcome(OutcomeCode.ROBOTS_FORBIDDEN), is_blocked=True) from None
        request.meta["crawl_delay"] = parser.crawl_delay(self.crawler.settings["ROBOTSTXT_USER_AGENT"]) or 0

    async def robot_parser(self, request: Request) -> ProtegoRobotParser:
        """Return the rules for the site of `request`, fetched once per crawl. Raise FetchError if unreachable."""
        robots_url = urljoin(request.url, "/robots.txt")
        key = (robots_url, get_host_key(request.meta["source_url"]))
        if key not in self._parser_tasks:
            meta = {name: request.meta[name] for name in ("source_url", "deadline", "cookiejar")} | {
                "dont_obey_robotstxt": True,
                "max_retry_times": _MAX_RETRIES,
                "download_maxsize": MAX_FETCHED_PAGE_BYTES,
            }
            self._parser_tasks[key] = asyncio.create_task(self._fetch_parser(Request(robots_url, meta=meta)))
        result = await asyncio.shield(self._parser_tasks[key])
        if isinstance(result, FetchError):
            raise FetchError.from_exception(result)
        return result

    async def _fetch_parser(self, request: Request) -> _RobotParser | FetchError:
        """Return the rules, or the error if it is transient. A missing or forbidden robots.txt allows everything."""
        try:
            response = await self.crawler.engine.download_async(request)
        except Exception as exception:
            error = FetchError.from_exception(exception)
        else:
            if 200 <= response.status < 300:
                return _RobotParser(response.body)
            error = FetchError.from_status(response.status)
        if not error.is_transient or error.outcome.http_status == 403:
            return _RobotParser(b"")
        if error.outcome.code is OutcomeCode.HTTP_ERROR:
            error.outcome = Outcome(OutcomeCode.ROBOTS_HTTP_ERROR, http_status=error.outcome.http_status)
        return error
