"""Settings for the sources to crawl, and for the limits on crawling them."""

import re
from typing import Annotated
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, field_validator

from pressgauge.articles import MAX_NAME_LENGTH, MAX_URL_BYTES, NEWS_CORPUS, is_http_url
from pressgauge.config.base_model import StrictModel
from pressgauge.config.extraction_rules import ExtractionRules

MAX_SOURCES = 20_000

_URL_PASSWORD_PATTERN = re.compile(r"[^/]*//[^/?#]*:[^/?#]+@")


def _validate_timezone_name(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except KeyError, ValueError, OSError:
        raise ValueError(f"{name[:100]!r} is not a time zone; use a name such as Asia/Almaty") from None


TimezoneName = Annotated[str, AfterValidator(_validate_timezone_name)]


class SourceSettings(StrictModel):
    """A `[[sources]]` entry: a home page, section, feed or sitemap.

    `name` is the outlet's, so several sources may share it.
    """

    name: str = Field(min_length=1, max_length=MAX_NAME_LENGTH)
    url: str
    timezone: TimezoneName | None = None  # for times without a UTC offset; None means the workspace's
    language: str | None = Field(default=None, pattern="^[a-z]{2,3}$")  # None detects it per article
    # With "posts", the feed's items are stored as they are, and no page is fetched.
    corpus: str = Field(default=NEWS_CORPUS, min_length=1, max_length=MAX_NAME_LENGTH)
    rules: ExtractionRules = ExtractionRules()
    render: bool = False  # load its pages in Chromium, which runs their JavaScript
    paused: bool = False
    verified: bool = True  # False for a URL from a starter list

    @field_validator("url")
    @classmethod
    def _validate_url(cls, url: str) -> str:
        if _URL_PASSWORD_PATTERN.match(url):
            raise ValueError("the URL contains a password, which would be stored and shown; remove it")
        if len(url.encode()) > MAX_URL_BYTES:
            raise ValueError(f"the URL is over {MAX_URL_BYTES:,} bytes long; give a shorter one")
        if not is_http_url(url) or re.search(r"\s", urlsplit(url).netloc):
            raise ValueError(f"{url[:100]!r} is not an HTTP URL; write it as https://example.org/")
        return url


class CrawlSettings(StrictModel):
    """The `[crawling]` table. A proxy is set in the environment, so that its password stays out of Postgres."""

    contact: str = Field(default="", max_length=200, pattern="^[ -~]*$")  # sent in the User-Agent header
    delay_seconds: float = Field(default=1.0, ge=0)  # between requests to one host; loopback is exempt
    max_pages_per_source: int = Field(default=5000, ge=1)  # per crawl, newest first
    max_minutes_per_source: float = Field(default=120, gt=0)  # per crawl; the next crawl continues
    timeout_seconds: float = Field(default=30, gt=0)  # for one complete response
    keep_pages_days: int = Field(default=30, ge=0, le=36_500)  # for `source reextract`; 0 keeps none
