"""Rendering of pages in Chromium, for the sources with `render = true`.

Chromium has no network access of its own. Scrapy downloads the page and every subrequest, so robots.txt, the delays,
the size limits and the address guard apply to them all. scrapy-playwright would let Chromium connect by itself.
"""

import asyncio
import logging
import os
import re
import shutil
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from cachetools import LRUCache
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from pressgauge.crawler.fetch_errors import FetchError
from pressgauge.crawler.fetcher import Fetcher, get_header
from pressgauge.crawler.link_sources import MAX_FETCHED_PAGE_BYTES
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.urls import is_same_site

if TYPE_CHECKING:
    from playwright.async_api import Browser, Page, Route

log = logging.getLogger(__name__)

MAX_SUBREQUESTS = 50  # of one page
_MAX_OPEN_PAGES = 4
_SCRIPT_CACHE_BYTES = 50 * 2**20
_IDLE_SECONDS = 0.5  # without a subrequest or a change of the text, after which a page is complete
_EMPTY_PAGE_IDLE_SECONDS = 3  # the same for a page with under `_MIN_TEXT_LENGTH` characters
_MIN_TEXT_LENGTH = 200
_POLL_SECONDS = 0.1
_TEXT_LENGTH_SCRIPT = "document.body?.innerText.length ?? 0"
_EXECUTABLE_NAMES = ("chromium", "chromium-browser", "google-chrome")
_RESOURCE_TYPES = ("script", "xhr", "fetch")  # the others add no text
_BROWSER_HEADERS = (
    "cookie",
    "user-agent",
    "host",
    "content-length",
    "accept-encoding",
)  # Scrapy sets its own
_CHROMIUM_ARGUMENTS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",  # also applies to IP addresses
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # its name in the headless shell
]
# A feed or sitemap may be served as HTML.
_FIRST_TAG_PATTERN = re.compile(
    rb"<(?:\w+:)?(?:(html|head|body|script)|urlset|sitemapindex|rss|feed|rdf)[\s>/]", re.IGNORECASE
)

type _ScriptCache = LRUCache[tuple[str, str], Response]  # by source URL and script URL


class RenderingMiddleware:
    """Replaces the HTML response to a request that has the meta key `render` with the page after its scripts ran."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._browser: Browser | None = None
        self._launch_lock = asyncio.Lock()
        self._exit_stack = AsyncExitStack()
        self._page_semaphore = asyncio.Semaphore(_MAX_OPEN_PAGES)
        self._script_cache: _ScriptCache = LRUCache(
            _SCRIPT_CACHE_BYTES, lambda script: len(script.body) + 1000
        )
        crawler.signals.connect(self._close_browser, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Return the middleware for `crawler`."""
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Response:
        """Return `response`, rendered if `request` asks for that. Raise FetchError if rendering fails."""
        if not (request.meta.get("render") and response.status == 200 and isinstance(response, HtmlResponse)):
            return response
        if not ((first_tag := _FIRST_TAG_PATTERN.search(response.body)) and first_tag[1]):
            return response
        # The scripts of another site get neither the source's secrets nor access to its private address.
        is_own_page = is_same_site(response.url, request.meta["source_url"])
        source_url = request.meta["source_url"] if is_own_page else ""
        fetcher = Fetcher(self._crawler, source_url, request.meta["deadline"])
        async with self._page_semaphore:
            html = await _PageRenderer(fetcher, response, self._script_cache).render(
                await self._get_browser()
            )
        if len(body := html.encode(errors="replace")) > MAX_FETCHED_PAGE_BYTES:
            raise FetchError(Outcome(OutcomeCode.RESPONSE_TOO_LARGE))
        # The response's validators are dropped: they do not change with the content that scripts load.
        headers = {"Content-Type": "text/html; charset=utf-8"}
        return response.replace(body=body, headers=headers, encoding="utf-8")

    async def _get_browser(self) -> Browser:
        async with self._launch_lock:
            if not self._crawler.engine.running:
                raise FetchError(Outcome(OutcomeCode.TIME_LIMIT), is_transient=True)
            if not (self._browser and self._browser.is_connected()):
                await self._close_browser()
                self._browser = await self._launch_browser()
            return self._browser

    async def _launch_browser(self) -> Browser:
        unavailable_error = FetchError(Outcome(OutcomeCode.RENDERING_UNAVAILABLE), is_transient=True)
        try:
            from playwright.async_api import Error, async_playwright  # noqa: PLC0415 - an optional dependency
        except ImportError:
            raise unavailable_error from None
        if not (executable_path := next(filter(None, map(shutil.which, _EXECUTABLE_NAMES)), None)):
            raise unavailable_error
        playwright = await self._exit_stack.enter_async_context(async_playwright())
        for has_sandbox in (True, False):  # the sandbox cannot start as root, or in most containers
            with suppress(Error):
                browser = await playwright.chromium.launch(
                    executable_path=executable_path,
                    args=_CHROMIUM_ARGUMENTS,
                    chromium_sandbox=has_sandbox,
                    env={name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR") if name in os.environ},
                )
                if not has_sandbox:
                    log.warning("Chromium's sandbox cannot start on this machine; rendering without it")
                return await self._exit_stack.enter_async_context(browser)
        raise unavailable_error

    async def _close_browser(self) -> None:
        await self._exit_stack.aclose()


@dataclass
class _PageRenderer:
    """Renders the page in `response`, and downloads its subrequests with `fetcher`."""

    fetcher: Fetcher
    response: HtmlResponse
    script_cache: _ScriptCache
    _has_navigated: bool = False
    _subrequest_count: int = 0
    _pending_count: int = 0  # of subrequests

    async def render(self, browser: Browser) -> str:
        """Return the HTML of the page once it is idle in `browser`. Raise FetchError if it hangs or crashes."""
        from playwright.async_api import Error  # noqa: PLC0415 - an optional dependency

        settings = self.fetcher.crawler.settings
        timeout_seconds = settings.getfloat("DOWNLOAD_TIMEOUT")
        try:
            async with await browser.new_context(
                user_agent=settings["USER_AGENT"], service_workers="block", accept_downloads=False
            ) as context:
                await context.route("**/*", self._handle_route)
                page = await context.new_page()
                await page.goto(self.response.url, wait_until="commit")
                await self._wait_until_idle(page, timeout_seconds)
                return await asyncio.wait_for(page.content(), timeout_seconds)
        except TimeoutError:
            raise FetchError(Outcome(OutcomeCode.TIMEOUT), is_transient=True) from None
        except Error:
            raise FetchError(Outcome(OutcomeCode.BROKEN_RESPONSE), is_transient=True) from None

    async def _wait_until_idle(self, page: Page, timeout_seconds: float) -> None:
        """Wait until `page` is idle, or has run for `timeout_seconds` apart from waiting for subrequests."""
        idle_seconds = running_seconds = 0.0
        previous_state = None
        while running_seconds < timeout_seconds:
            await asyncio.sleep(_POLL_SECONDS)
            if not self.fetcher.crawler.engine.running or time.monotonic() > self.fetcher.deadline:
                raise FetchError(Outcome(OutcomeCode.TIME_LIMIT), is_transient=True)
            if self._pending_count:  # each has its own timeout
                continue
            text_length = await asyncio.wait_for(page.evaluate(_TEXT_LENGTH_SCRIPT), timeout_seconds)
            state = (text_length, self._subrequest_count)
            idle_seconds = idle_seconds + _POLL_SECONDS if state == previous_state else 0
            running_seconds += _POLL_SECONDS
            previous_state = state
            if idle_seconds >= (
                _IDLE_SECONDS if text_length >= _MIN_TEXT_LENGTH else _EMPTY_PAGE_IDLE_SECONDS
            ):
                return

    async def _handle_route(self, route: Route) -> None:
        from playwright.async_api import Error  # noqa: PLC0415 - an optional dependency

        with suppress(Error):  # the page may have been closed
            if not route.request.is_navigation_request():
                await self._serve_subrequest(route)
            elif self._has_navigated:
                await route.fulfill(status=204)  # the page stays as it is, and a frame stays empty
            else:
                self._has_navigated = True
                await route.fulfill(body=self.response.text, content_type="text/html; charset=utf-8")

    async def _serve_subrequest(self, route: Route) -> None:
        browser_request = route.request
        cache_key = (self.fetcher.source_url, browser_request.url)
        is_script = browser_request.resource_type == "script"
        try:
            if not (response := self.script_cache.get(cache_key) if is_script else None):
                response = await self._download_subrequest(route)
        except FetchError:
            await route.abort()
            return
        if is_script and response.status == 200:
            self.script_cache[cache_key] = response
        content_type = get_header(response, "Content-Type")
        await route.fulfill(status=response.status, body=response.body, content_type=content_type)

    async def _download_subrequest(self, route: Route) -> Response:
        browser_request = route.request
        if (
            browser_request.resource_type not in _RESOURCE_TYPES
            or browser_request.method not in ("GET", "POST")
            or self._subrequest_count >= MAX_SUBREQUESTS
        ):
            raise FetchError(Outcome(OutcomeCode.LINK_LIMIT))
        self._subrequest_count += 1
        headers = {
            name: value for name, value in browser_request.headers.items() if name not in _BROWSER_HEADERS
        }
        request = self.fetcher.build_request(
            browser_request.url,
            method=browser_request.method,
            headers=headers,
            body=browser_request.post_data_buffer,
        )
        self._pending_count += 1
        try:
            return await self.fetcher.download_request(request)
        finally:
            self._pending_count -= 1
