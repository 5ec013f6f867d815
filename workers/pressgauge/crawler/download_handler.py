"""Scrapy's HTTP handler for asyncio, with the checks that must hold at the moment when a request is sent."""

from contextvars import ContextVar
from ipaddress import ip_address

import aiohttp
from aiohttp.connector import Connection
from scrapy import Request
from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler, _ClientResponse, _TCPConnector
from scrapy.core.downloader.handlers._base_streaming import BaseStreamingDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils._ssl import _make_ssl_context

from pressgauge.crawler.address_guard import check_address
from pressgauge.crawler.throttle import BackoffStartedError

_MAX_HEADER_BYTES = 2**16  # for one response header; aiohttp's default is 8,190
_MAX_HEADER_COUNT = 256

_current_request: ContextVar[Request] = ContextVar("current_request")


class _GuardedClientRequest(aiohttp.ClientRequest):
    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        """Check the peer of `conn`, new or reused, and then send the request. A proxy may have any address."""
        if not self.proxy:
            peer = conn.transport.get_extra_info("peername") if conn.transport else None
            if not peer:
                raise aiohttp.ServerDisconnectedError
            check_address(_current_request.get(), ip_address(peer[0]))
        return await super().send(conn)


class GuardedDownloadHandler(AiohttpDownloadHandler):
    """Accepts long response headers, and sends nothing to a private address or to a host that demands a wait."""

    def __init__(self, crawler: Crawler) -> None:
        # Skips the parent's constructor, whose session has no setting for the resolver or the header limits.
        BaseStreamingDownloadHandler.__init__(self, crawler)
        self._ssl_context = _make_ssl_context(crawler.settings)
        self._resolver = None
        connector = _TCPConnector(
            resolver=aiohttp.ThreadedResolver(),  # the system's, which PrivateAddressMiddleware uses too
            limit=self._pool_size_total,
            keepalive_timeout=self._keepalive_timeout,
        )
        self._session = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            response_class=_ClientResponse,
            request_class=_GuardedClientRequest,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=_MAX_HEADER_COUNT,
        )

    async def download_request(self, request: Request) -> Response:
        """Return the response to `request`."""
        if request.meta["host_throttle"].is_backing_off:
            raise BackoffStartedError
        _current_request.set(request)
        return await super().download_request(request)
