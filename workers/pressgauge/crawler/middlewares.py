"""Scrapy's redirect and cookie middlewares, adapted where the crawler's rules differ from theirs."""

from collections.abc import Iterable
from http.cookiejar import Cookie
from urllib.parse import urldefrag, urlsplit

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from pressgauge.crawler.fetch_errors import FetchError
from pressgauge.crawler.fetcher import Fetcher, get_header
from pressgauge.crawler.outlets import split_domain
from pressgauge.crawler.robots import parse_robots_txt
from pressgauge.outcomes import Outcome, OutcomeCode

__all__ = [
    "FetchError",
    "Fetcher",
    "OfflineCookiesMiddleware",
    "ReportingRedirectMiddleware",
    "get_header",
    "parse_robots_txt",
]


class ReportingRedirectMiddleware(RedirectMiddleware):
    """Raises FetchError for a redirect that cannot be followed, and removes the fragment from one that can."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        """Return the request to which `response` redirects `request`, or else `response`."""
        try:
            result = super().process_response(request, response)
        except IgnoreRequest:
            raise FetchError(Outcome(OutcomeCode.TOO_MANY_REDIRECTS)) from None
        except ValueError:
            raise FetchError(Outcome(OutcomeCode.INVALID_URL)) from None
        return result.replace(url=urldefrag(result.url).url) if isinstance(result, Request) else result


class OfflineCookiesMiddleware(CookiesMiddleware):
    """Unlike its base class, does not download the public suffix list, which would block the event loop."""

    def _process_cookies(self, cookies: Iterable[Cookie], *, jar: CookieJar, request: Request) -> None:
        for cookie in cookies:
            domain = cookie.domain.removeprefix(".")
            if split_domain(domain).domain or domain == urlsplit(request.url).hostname:
                jar.set_cookie_if_ok(cookie, request)
