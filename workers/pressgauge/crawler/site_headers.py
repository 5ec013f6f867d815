"""A subscriber's cookies and headers. They are read from the environment, so that they are never stored.

The variable names the site of each secret. Editing a source's URL therefore cannot send a secret elsewhere.
"""

import os
from collections.abc import Mapping
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, TypeAdapter, ValidationError
from scrapy import Request
from w3lib.url import safe_url_string

from pressgauge.articles import is_http_url
from pressgauge.errors import UserError
from pressgauge.parsing.urls import is_same_site

SITE_HEADERS_VARIABLE = "PRESSGAUGE_SITE_HEADERS"

_HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
_HeaderValue = Annotated[str, Field(pattern=r"^[ -~]+$")]
_SITE_HEADERS_ADAPTER = TypeAdapter(dict[str, dict[_HeaderName, _HeaderValue]])


def load_site_headers() -> dict[str, dict[str, str]]:
    """Return the headers in `SITE_HEADERS_VARIABLE` by site URL. Raise UserError, without them, if it is invalid."""
    try:
        headers_by_site = _SITE_HEADERS_ADAPTER.validate_json(os.environ.get(SITE_HEADERS_VARIABLE) or "{}")
    except ValidationError:
        headers_by_site = None
    if headers_by_site is None or not all(map(is_http_url, headers_by_site)):
        raise UserError(
            f"{SITE_HEADERS_VARIABLE} is malformed; write it as JSON with ASCII values, such as "
            '{"https://example.org": {"Cookie": "session=abc"}}.'
        )
    return {safe_url_string(site_url): headers for site_url, headers in headers_by_site.items()}


class SiteHeadersMiddleware:
    """Adds a site's secret headers to the requests for that site from a source on that site.

    It removes them as soon as the download ends, so no redirect, retry or error inherits them.
    """

    def __init__(self) -> None:
        self._headers_by_site = load_site_headers()

    def process_request(self, request: Request) -> None:
        """Add the secret headers to `request`. A cookie that the site has set replaces a secret one of its name."""
        if not (secret_headers := self._find_headers(request)):
            return
        request.meta["public_headers"] = request.headers.copy()
        for name, value in secret_headers.items():
            if name.lower() == "cookie" and (site_cookies := request.headers.get("Cookie")):
                pairs = [pair.strip() for pair in [*value.encode().split(b";"), *site_cookies.split(b";")]]
                request.headers[name] = b"; ".join({pair.partition(b"=")[0]: pair for pair in pairs}.values())
            else:
                request.headers[name] = value

    def process_response[Result](self, request: Request, response: Result) -> Result:
        """Remove the secret headers from `request`, and return `response`."""
        _restore_headers(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        """Remove the secret headers from `request`."""
        _restore_headers(request)

    def _find_headers(self, request: Request) -> Mapping[str, str] | None:
        for site_url, headers in self._headers_by_site.items():
            if (
                is_same_site(request.url, site_url)
                and is_same_site(safe_url_string(request.meta["source_url"]), site_url)
                and urlsplit(request.url).scheme in ("https", urlsplit(site_url).scheme)
            ):
                return headers
        return None


def _restore_headers(request: Request) -> None:
    if (public_headers := request.meta.pop("public_headers", None)) is not None:
        request.headers = public_headers
