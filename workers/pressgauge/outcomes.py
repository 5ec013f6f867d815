"""The outcome of fetching and extracting a page: a code, with the values that some codes carry.

Behavior depends on `Outcome.code` and the other fields, never on an outcome's text. The text is what users read and
what the tables `visits`, `crawls` and `skips` store. `parse_outcome` is the only code that interprets it.
"""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache


class OutcomeCode(StrEnum):
    """The kind of an outcome. Its value is the stored text, in which `{name}` stands for that field of `Outcome`.

    Existing workspaces hold these texts, so changing a value needs a migration.
    """

    STORED = "stored"
    REMOVED = "removed on request"

    # The page was read, and the crawl has no use for it.
    OUTSIDE_PERIOD = "outside the days asked for"
    SECTION_PAGE = "not an article, but a page of links"
    EMPTY_POST = "a post without words"

    # The page gave a text, and the site's other pages or the stored article show that it is not the article's.
    SITE_NOTICE = "a notice that the site shows under many URLs"
    WORSE_COPY = "a stub or another text in place of the stored article"

    # The crawl reached one of its own limits before it requested the URL.
    PAGE_LIMIT = "over the page limit for one crawl"
    TIME_LIMIT = "over the time limit for one crawl"
    LINK_LIMIT = "over the limit on following links"
    LINK_SOURCE_LIMIT = "over the limit for one crawl"
    FAILURE_LIMIT = "left for the next crawl after repeated failures"

    # The request was not allowed, or it failed.
    INVALID_URL = "not a web address"
    PRIVATE_ADDRESS = "a private address"
    ROBOTS_FORBIDDEN = "forbidden by robots.txt"
    UNKNOWN_HOST = "unknown host"
    CONNECTION_REFUSED = "could not connect"
    TIMEOUT = "timed out"
    CERTIFICATE_ERROR = "invalid TLS certificate"
    RENDERING_UNAVAILABLE = "needs Chromium and the extra `render`"
    BROKEN_RESPONSE = "broken response"
    RESPONSE_TOO_LARGE = "too large"
    HTTP_ERROR = "HTTP {http_status}"
    ROBOTS_HTTP_ERROR = "HTTP {http_status} (robots.txt)"
    TOO_MANY_REDIRECTS = "too many redirects"
    HOME_PAGE_REDIRECT = "redirects to the home page"
    PAYWALL_REDIRECT = "redirects to a login or subscription page"
    NOT_A_WEB_PAGE = "not a web page"

    # A feed or sitemap could not be read.
    NOT_A_LINK_SOURCE = "not a feed or sitemap"
    INVALID_GZIP = "damaged gzip"
    INVALID_XML = "damaged XML"
    INVALID_FEED = "damaged feed"
    LINK_SOURCE_FAILED = "feed or sitemap: {cause}"  # distinguishes it from pages in a crawl's skip counts

    # The link sources were read, and may not list every article of a day.
    LISTING_TOO_SHORT = "its feeds, sitemaps and sections do not reach back to that day"
    LISTING_STALE = "its feeds and sitemaps have stopped updating"

    # Extraction found no article in the page.
    PAGE_TOO_LARGE = "too large a page"
    NO_TEXT = "no article text"
    NOT_FOUND_PAGE = "a 'not found' page"
    ARTICLE_LIST = "a list of articles"
    NOT_AN_ARTICLE = "not an article, by its metadata and structure"
    NEEDS_JAVASCRIPT = "no text without JavaScript"
    CAPTCHA = "a captcha"
    CONSENT_PAGE = "a cookie wall"
    BODY_RULE_UNMATCHED = "rule for the body matches nothing"
    TITLE_RULE_UNMATCHED = "rule for the title matches nothing"
    DATE_RULE_UNMATCHED = "rule for the date matches nothing"
    EXTRACTION_FAILED = "extraction failed ({detail})"

    OTHER = "{detail}"  # a message from a library or the operating system, or an unrecognized stored text


@dataclass(frozen=True, slots=True)
class Outcome:
    """What happened to a URL. `str(outcome)` is its text, for display and storage."""

    code: OutcomeCode
    http_status: int | None = None  # set for HTTP_ERROR and ROBOTS_HTTP_ERROR
    detail: str = ""  # set for EXTRACTION_FAILED and OTHER
    cause: Outcome | None = None  # set for LINK_SOURCE_FAILED

    @property
    def is_rule_error(self) -> bool:
        """Whether one of the source's extraction rules matched nothing."""
        return self.code in (
            OutcomeCode.BODY_RULE_UNMATCHED,
            OutcomeCode.TITLE_RULE_UNMATCHED,
            OutcomeCode.DATE_RULE_UNMATCHED,
        )

    def __str__(self) -> str:
        return self.code.value.format(http_status=self.http_status, detail=self.detail, cause=self.cause)


@lru_cache(maxsize=1000)  # a crawl loads up to 500,000 rows, which hold few distinct texts
def parse_outcome(text: str) -> Outcome:
    """Return the outcome that was stored as `text`, so that `str(parse_outcome(text)) == text`.

    An unrecognized `text` gets the code OTHER.
    """
    if "{" not in text and text in OutcomeCode:
        return Outcome(OutcomeCode(text))
    if match := re.fullmatch(r"HTTP ([1-9][0-9]*)", text):
        return Outcome(OutcomeCode.HTTP_ERROR, http_status=int(match[1]))
    if match := re.fullmatch(r"HTTP ([1-9][0-9]*) \(robots\.txt\)", text):
        return Outcome(OutcomeCode.ROBOTS_HTTP_ERROR, http_status=int(match[1]))
    if match := re.fullmatch(r"extraction failed \((.*)\)", text, re.DOTALL):
        return Outcome(OutcomeCode.EXTRACTION_FAILED, detail=match[1])
    if match := re.fullmatch(r"feed or sitemap: (.*)", text, re.DOTALL):
        return Outcome(OutcomeCode.LINK_SOURCE_FAILED, cause=parse_outcome(match[1]))
    return Outcome(OutcomeCode.OTHER, detail=text)
