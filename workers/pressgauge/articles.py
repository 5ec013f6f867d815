"""The article and crawl record types, and the URL normalization and hashing that define an article's id."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from pressgauge.outcomes import Outcome, OutcomeCode

NEWS_CORPUS = "news"
POSTS_CORPUS = "posts"  # posts are scored, but excluded from topic model training and topic coverage

# Names and URLs are index keys in Postgres, which limits a key to 2,700 bytes.
MAX_NAME_LENGTH = 200  # of an outlet or a corpus, in characters
MAX_URL_BYTES = 2000

# Matches a complete `name=value` pair of a query string.
_TRACKING_PARAMETER_PATTERN = re.compile(
    r"(utm_\w+|fbclid|gclid|yclid|msclkid|mc_[ce]id|ocid|cmpid|cmp|maca|_ga|xtor|ito|wt_mc|traffic_source"
    r"|(at|ns)_(medium|campaign|mchannel|source))=.*"
    r"|(ref|from|src|source|via)=(rss|feed|atom)[a-z_-]*"
    r"|_?amp=(1|true)?|(output|outputtype|format|view)=amp",
    re.IGNORECASE,
)
_AMP_PATH_PATTERN = re.compile(r"^/amp(?=/.)|(?<=.)[/.]amp(?=(\.html)?$)")
_HOST_AFFIX_PATTERN = re.compile(r"^www\.|^amp\.(?=.+\.)|:(80|443)$")
# A path parameter or a query parameter. The value's length tells a session id from a story id, as in `?sid=12`.
_SESSION_ID_PATTERN = re.compile(
    r";\w*(?:sess(?:ion)?_?id|sid)=[^/?#;]*"
    r"|(?<=[?&])(?:\w*sess(?:ion)?_?id\w*=[^&#]{8,}|(?:sid|session)=(?=\d*[a-z])[0-9a-z]{16,})(?:&|(?=#)|$)",
    re.IGNORECASE,
)
_PATH_DELIMITER_PATTERN = re.compile("[/?#]")


@dataclass(frozen=True, slots=True)
class Article:
    """An article from a site or a file.

    Its strings contain no NUL and no lone surrogate, and `published_at` has a UTC offset.
    """

    title: str = ""
    text: str = ""
    url: str | None = None
    source: str = ""
    published_at: datetime | None = None
    language: str | None = None
    section: str | None = None
    views: int | None = None
    comments: int | None = None
    shares: int | None = None
    given_id: str | None = None  # the `id` column of an imported file
    corpus: str = NEWS_CORPUS
    date_from: str | None = None  # the origin of `published_at`: "page", "feed", "sitemap", "file", ...
    is_teaser: bool = False  # its page says that the text is partial; not stored

    @property
    def has_page_date(self) -> bool:
        """Whether the article's own page states `published_at`, which a notice rarely does."""
        return self.date_from in ("page", "rule")

    @property
    def normalized_url(self) -> str | None:
        """The normalized `url`. None if it is only a host name or a link's label, which many rows may share."""
        if not self.url:
            return None
        url = normalize_url(self.url)
        return url if _PATH_DELIMITER_PATTERN.search(url) else None

    @property
    def id(self) -> str:
        """A hash of the normalized URL, else of the corpus, source and `given_id`, else of the text."""
        if url := self.normalized_url:
            return hash_strings("url", url)
        if self.given_id:
            return hash_strings("id", self.corpus, self.source, self.given_id)
        return hash_strings("text", self.corpus, self.source, self.title, self.text)


@dataclass(frozen=True, slots=True)
class Period:
    """The days from `first` to `last`, inclusive, in the workspace's time zone. An end that is None is unbounded."""

    first: date | None = None
    last: date | None = None

    def overlaps_period(self, period: Period) -> bool:
        """Return whether this period and `period` have a day in common."""
        latest_start = max(self.first or date.min, period.first or date.min)
        earliest_end = min(self.last or date.max, period.last or date.max)
        return latest_start <= earliest_end

    def __contains__(self, day: date) -> bool:
        return (self.first or day) <= day <= (self.last or day)


@dataclass(frozen=True, slots=True)
class FetchRecord:
    """The latest outcome of fetching one URL. Its key is `compute_url_id(url)`."""

    url: str  # as its feed, sitemap or link gave it; empty once the article is removed on request
    source: str
    outcome: Outcome
    day: date | None = None  # of publication, if known
    should_retry: bool = False  # the failure may be transient, so the next crawl fetches the URL again
    source_url: str = ""
    modified_at: datetime | None = None  # the latest date stated for the page; a later one indicates an edit
    article_url: str | None = None  # the URL under which the article is stored, if it differs from `url`
    failed_since: date | None = None  # the day of the first of its consecutive failures

    @property
    def is_stored(self) -> bool:
        """Whether the page's article was stored."""
        return self.outcome.code is OutcomeCode.STORED


@dataclass(frozen=True, slots=True)
class SavedBatch:
    """The result of saving a batch of crawled pages."""

    new_count: int  # of articles
    # As stored. A record differs from the one passed if its page turned out to be a notice, a stub or an alias.
    fetch_records: Sequence[FetchRecord]


@dataclass(frozen=True, slots=True)
class StoredPage:
    """A fetched page, stored so that it can be extracted again without a request."""

    source: str
    source_url: str
    url: str  # the URL under which the article is stored
    listed_url: str  # as its feed, sitemap or link gave it
    dates: str  # the publication and modification dates from its feed or sitemap, as JSON
    content_type: str | None
    compressed_body: bytes


@dataclass(frozen=True, slots=True)
class CachedLinkSource:
    """The last response of a feed, sitemap or home page, with the validators for a conditional request."""

    etag: str | None
    last_modified: str | None
    compressed_body: bytes


def hash_strings(*parts: str) -> str:
    """Return the first 16 hexadecimal digits of the SHA-256 hash of `parts`, joined by NUL."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def is_http_url(url: str) -> bool:
    """Return whether `url` is an HTTP or HTTPS URL with a host, a valid port and at most `MAX_URL_BYTES`."""
    try:
        parts = urlsplit(url)
        is_valid = parts.port != 0 and len(url.encode()) <= MAX_URL_BYTES
    except ValueError:
        return False
    return is_valid and parts.scheme in ("http", "https") and bool(parts.hostname)


def compute_url_id(url: str) -> str:
    """Return the id of the article, and of the fetch record, at `url`."""
    return hash_strings("url", normalize_url(url))


def remove_session_id(url: str) -> str:
    """Return `url` without a session id. `normalize_url` keeps it, because stored ids are hashes of its result."""
    if "=" not in url:
        return url
    stripped_url, match_count = _SESSION_ID_PATTERN.subn("", url)
    return stripped_url.rstrip("?&") if match_count else url


def list_url_ids(url: str) -> list[str]:
    """Return the ids that `url` may be stored under: its own, then that without its session id, if it has one."""
    return [compute_url_id(variant) for variant in dict.fromkeys([url, remove_session_id(url)])]


def normalize_url(url: str) -> str:
    """Return `url` without the parts that do not identify the page, and with its query parameters sorted.

    Those parts are the scheme, `www.`, tracking parameters, AMP markers, the fragment and a trailing slash.
    """
    try:
        parts = urlsplit(url.strip())
    except ValueError:  # not a URL, so there is nothing to remove
        return url
    host = _HOST_AFFIX_PATTERN.sub("", parts.netloc.lower())
    parameters = parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
    query = urlencode(
        sorted(pair for pair in parameters if not _TRACKING_PARAMETER_PATTERN.fullmatch("=".join(pair)))
    )
    path = _AMP_PATH_PATTERN.sub("", unquote(parts.path, errors="backslashreplace").rstrip("/"))
    # A single-page application identifies its pages by the fragment.
    route = parts.fragment.rstrip("/") if parts.fragment.startswith(("/", "!")) else ""
    return host + path + (f"?{query}" if query else "") + (f"#{route}" if route else "")
