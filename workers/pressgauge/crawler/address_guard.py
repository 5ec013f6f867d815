"""The guard against private networks: only a source's own host may have a private IP address."""

import asyncio
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from scrapy import Request
from w3lib.url import safe_url_string

from pressgauge.articles import is_http_url
from pressgauge.crawler.fetch_errors import FetchError
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.urls import get_host_key

type IPAddress = IPv4Address | IPv6Address


def is_public_address(address: IPAddress) -> bool:
    """Return whether any source may lead to `address`."""
    return address.is_global


def check_address(request: Request, address: IPAddress) -> None:
    """Raise FetchError if `address` is private, unless `request` is for the host of its own source."""
    if is_public_address(address):
        return
    if get_host_key(request.url) != get_host_key(safe_url_string(request.meta["source_url"])):
        raise FetchError(Outcome(OutcomeCode.PRIVATE_ADDRESS))


class PrivateAddressMiddleware:
    """Resolves the host of every request and redirect, and refuses a private address before any connection.

    The download handler checks the connected address again, because a name server can change its answer.
    This middleware sets the meta key `is_loopback`.
    """

    def __init__(self) -> None:
        self._addresses_by_hostname: dict[str, list[IPAddress]] = {}

    async def process_request(self, request: Request) -> None:
        """Raise FetchError if the URL of `request` is invalid, or its host is unknown or private."""
        if not is_http_url(request.url):
            raise FetchError(Outcome(OutcomeCode.INVALID_URL))
        addresses = await self._resolve_host(request.url)
        for address in addresses:
            check_address(request, address)
        request.meta["is_loopback"] = any(address.is_loopback for address in addresses)
        if request.meta["is_loopback"]:
            request.meta["proxy"] = None
        elif not request.meta.get(
            "proxy"
        ):  # a redirect from loopback inherits None, which disables the proxy
            request.meta.pop("proxy", None)

    async def _resolve_host(self, url: str) -> list[IPAddress]:
        hostname = urlsplit(url).hostname or ""
        if hostname not in self._addresses_by_hostname:
            try:
                address_infos = await asyncio.get_running_loop().getaddrinfo(hostname, None)
            except OSError, ValueError:
                if urlsplit(url).scheme in getproxies() and not proxy_bypass(hostname):
                    return []  # the proxy may be able to resolve it
                raise FetchError(Outcome(OutcomeCode.UNKNOWN_HOST), is_transient=True) from None
            self._addresses_by_hostname[hostname] = [*{ip_address(info[4][0]) for info in address_infos}]
        return self._addresses_by_hostname[hostname]
