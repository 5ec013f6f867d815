"""Properties that can be derived from a URL without fetching it."""

import re
from calendar import monthrange
from datetime import date, timedelta
from urllib.parse import parse_qsl, unquote, urldefrag, urljoin, urlsplit

from pressgauge.articles import Period, is_http_url, normalize_url
from pressgauge.parsing.scalars import sanitize_text

_ONE_DAY = timedelta(days=1)
_URL_DATE_PATTERN = re.compile(
    r"(?<![^/=_-])((?:19|20)\d\d)(?:(?:[/_-]|&m\w*=)([01]?\d)(?:(?:[/_-]|&d\w*=)([0-3]?\d))?)?(?=$|[/.&?])"
)
_LINK_SOURCE_PATH_PATTERN = re.compile(r"sitemap|archive|\.xml", re.IGNORECASE)
_PAGINATION_PATTERN = re.compile(r"(/page/?|[?&](page|paged|pagen_\d+|offset)=)\d+", re.IGNORECASE)
_WORD_PATTERN = re.compile(
    r"[\u3040-\u30ff\u4e00-\u9fff]{2}|[\u0e00-\u0e7f]{4}|[^\s_+.,-]+"
)  # of unspaced scripts too
_FILE_SUFFIX_PATTERN = re.compile(r"\.[a-z]{2,5}$")
# A long number or a hash anywhere, or a last segment of a number and at most one word.
_PATH_ID_PATTERN = re.compile(r"\d{5}|(?:\d[a-z]+){3}|/[a-z]*[_-]?\d+(?:[_-][a-z]+)?$|/\d+[_-][^/]+$")
_ID_PARAMETER_PATTERN = re.compile(
    r"p|n|(?!cat|tag|page|term|user|author|section)\w*(id|no|num)|article|story|news"
)
_ARTICLE_DIRECTORY_PATTERN = re.compile(r"/(news|articles?|story|stories|posts?|blogs?)/")
# The directories of lists, and of pages about the site. Publishing systems use these names in any language.
_NON_ARTICLE_DIRECTORY_PATTERN = re.compile(
    r"/(tags?|categor(y|ies)|topics?|sections?|authors?|by|people|profiles?|staff|users?|channels?|shows?|series"
    r"|programs?|podcasts?|newsletters?|about(-us)?|pages?|help|hc|legal|privacy|account|shop|products?|classifieds)/"
)
_SERVICE_PAGE_PATTERN = re.compile(
    r"\b(about|contact|privacy|terms|cookies?|subscribe|sign-?up|log-?in|newsletters?|advertise|donate|staff|faq)\b"
)
_MIN_HEADLINE_WORDS = 6  # a slug this long is an article's in any directory
_MIN_SLUG_WORDS = 4
# Some sites put articles under `/category/NAME/`, so only a name of up to three words may end the path.
_TAXONOMY_PATH_PATTERN = re.compile(
    r"/(tags?|authors?)/[^/]+(/page/\d+)?/?$|/categor(y|ies)/[^\W\d_]+(-[^\W\d_]+){0,2}(/page/\d+)?/?$"
)
_PAYWALL_PATH_PATTERN = re.compile(
    r"/(log-?in|sign-?in|auth|register|subscribe|subscription|paywall|consent|abo|podpiska)(\.\w+)?/?$",
    re.IGNORECASE,
)
_SUBDOMAIN_PREFIX_PATTERN = re.compile(r"^(www|m|amp)\.")
_INDEX_FILE_PATTERN = re.compile(r"/(index|default|home)\.\w+$")


def resolve_http_url(base_url: str, link: str | None) -> str | None:
    """Return `link` resolved against `base_url`, without its fragment, or None unless that is an HTTP URL."""
    try:
        url = urldefrag(urljoin(base_url, sanitize_text(link or ""))).url
    except ValueError:
        return None
    return url if link and is_http_url(url) else None


def get_host_key(url: str) -> str:
    """Return `host:port` for `url`. The port is empty for 80 and 443, so that HTTP and HTTPS share a key."""
    parts = urlsplit(url)
    return f"{parts.hostname}:{'' if parts.port in (None, 80, 443) else parts.port}"


def is_same_site(first_url: str, second_url: str) -> bool:
    """Return whether `first_url` and `second_url` have one host key, ignoring a leading `www.`, `m.` or `amp.`."""
    return _get_site_key(first_url) == _get_site_key(second_url)


def get_section_path(url: str) -> str:
    """Return the path of `url` without an index file or a trailing slash. It is empty for a site's root."""
    return _INDEX_FILE_PATTERN.sub("", urlsplit(url).path).rstrip("/")


def is_within_section(url: str, section_url: str) -> bool:
    """Return whether the path of `url` is at or under that of `section_url`. Hosts are not compared."""
    return unquote(f"{urlsplit(url).path}/").startswith(unquote(f"{get_section_path(section_url)}/"))


def is_home_page(url: str) -> bool:
    """Return whether `url` is a site's root, with no query left after normalization."""
    return not get_section_path(url) and "?" not in normalize_url(url)


def is_paywall_url(url: str) -> bool:
    """Return whether the path of `url` names a login, subscription or consent page."""
    return bool(_PAYWALL_PATH_PATTERN.search(urlsplit(url).path))


def is_pagination_url(url: str) -> bool:
    """Return whether `url` has a page number or an offset, as the pages of a paginated list do."""
    return bool(_PAGINATION_PATTERN.search(url))


def strip_pagination(url: str) -> str:
    """Return `url` normalized and without its page number, which is the same for all pages of one list."""
    return normalize_url(_PAGINATION_PATTERN.sub(lambda match: "?" if match[0][0] == "?" else "", url))


def is_taxonomy_url(url: str) -> bool:
    """Return whether the path of `url` is that of a tag's, an author's or a category's list of articles."""
    return bool(_TAXONOMY_PATH_PATTERN.search(urlsplit(url).path))


def parse_url_day(url: str) -> date | None:
    """Return the site's day in `url`, or None unless `url` has a year, a month and a day."""
    period = parse_url_period(url)
    if period and period.first and period.last == period.first + 2 * _ONE_DAY:
        return period.first + _ONE_DAY
    return None


def looks_like_article(url: str) -> bool:
    """Return whether `url` has an article's slug, id or dated name, and is not that of a list or a service page."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https", "") or is_pagination_url(url):
        return False
    path = _FILE_SUFFIX_PATTERN.sub("", unquote(get_section_path(url)).lower())
    undated_path = _URL_DATE_PATTERN.sub("", path)
    word_count = max(len(_WORD_PATTERN.findall(segment)) for segment in undated_path.split("/"))
    if word_count >= _MIN_HEADLINE_WORDS:
        return not is_taxonomy_url(url)
    date_match = _URL_DATE_PATTERN.search(path)
    if date_match and date_match[2] and _WORD_PATTERN.search(path[date_match.end() :].strip("/")):
        return True
    if _NON_ARTICLE_DIRECTORY_PATTERN.search(path) or _SERVICE_PAGE_PATTERN.search(path.rpartition("/")[2]):
        return False
    min_word_count = _MIN_SLUG_WORDS - bool(_ARTICLE_DIRECTORY_PATTERN.search(path))
    return (
        word_count >= min_word_count
        or bool(_PATH_ID_PATTERN.search(undated_path))
        or any(
            value.isdecimal() and _ID_PARAMETER_PATTERN.fullmatch(name.lower())
            for name, value in parse_qsl(parts.query)
        )
    )


def parse_url_period(url: str) -> Period | None:
    """Return the day, month or year in `url`, widened by one day at each end for the site's time zone, or None.

    A year alone counts only as the last path segment or as `year=`, since `sitemap-2003.xml` may be the 2003rd
    file. A month at the end of a name counts only in a sitemap or archive URL, since `euro-2020-1` is a slug.
    """
    path_and_query = _get_path_and_query(url)
    for match in _URL_DATE_PATTERN.finditer(path_and_query):
        year, month, day = (int(part or 0) for part in match.groups())
        if not month and (
            looks_like_article(url) or not re.search(rf"/{year}/$|year={year}", path_and_query)
        ):
            continue
        is_name_suffix = path_and_query[: match.start()].endswith(("-", "_"))
        if not day and is_name_suffix and not _LINK_SOURCE_PATH_PATTERN.search(path_and_query):
            continue
        try:
            last_day = date(year, month or 12, day or monthrange(year, month or 12)[1])
            return Period(date(year, month or 1, day or 1) - _ONE_DAY, last_day + _ONE_DAY)
        except ValueError:
            continue
    return None


def _get_site_key(url: str) -> str:
    return _SUBDOMAIN_PREFIX_PATTERN.sub("", get_host_key(url))


def _get_path_and_query(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.path}?{parts.query}" if parts.query else parts.path
