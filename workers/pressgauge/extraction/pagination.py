"""Detection of the link to the next page of the same article.

`rel="next"` alone is no evidence: sites put it on links to the next story too. The URL must be that of the current
page with the next page number.
"""

import re
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from lxml.etree import XPath
from lxml.html import HtmlElement

from pressgauge.extraction.metadata import get_element_text

_PAGE_PARAMETER_PATTERN = re.compile(
    r"page|pg|paged|page_?(?:no|num|number)|pagen_\d+|seite|pagina", re.IGNORECASE
)
_EXTENSION_PATTERN = re.compile(r"\.[a-z]{3,5}$")
_PAGE_SUFFIX_PATTERN = re.compile(r"[-_/,.](?P<label>(?:page|seite|pagina)[-_/]?)?(?P<number>\d{1,2})$")
_NUMBER_PATTERN = re.compile(r"\d+")
_WIDGET_NAME_PATTERN = re.compile(r"comment(?!ary)|related|sidebar", re.IGNORECASE)
_MAX_LABEL_LENGTH = 25  # a longer link text is another story's headline
_MAX_PAGER_LENGTH = 120
_find_candidate_links = XPath(
    "descendant::link[@href][contains(@rel, 'next')]"
    " | descendant::a[@href][contains(@rel, 'next') or contains(@href, 'page') or text()[1] > 1]"
)


def find_next_page_url(tree: HtmlElement, page_url: str | None) -> str | None:
    """Return the `href` in `tree` that leads to the next page of the article at `page_url`, or None."""
    if not page_url:
        return None
    for link in _find_candidate_links(tree):
        href = link.get("href").strip()
        with suppress(ValueError):  # an invalid URL
            if _is_next_page_link(link, page_url, urljoin(page_url, href)):
                return str(href)
    return None


def _is_next_page_link(link: HtmlElement, page_url: str, target_url: str) -> bool:
    target_stem, target_number, is_labeled = _split_page_number(target_url)
    page_stem, page_number, _ = _split_page_number(page_url)
    is_second_page = target_number == 2 and target_stem == _normalize_url(page_url)
    if not is_second_page and (target_stem, target_number) != (page_stem, page_number + 1):
        return False
    if _is_in_widget(link):
        return False
    if is_labeled:
        return True
    label = get_element_text(link) or link.get("title", "")
    if len(label) > _MAX_LABEL_LENGTH:
        return False
    # `/story-2` and `/story-3` may be two stories, unless a pager shows the number of either page.
    pager_text = get_element_text(link.getparent()) if link.tag == "a" else ""
    shows_page_number = len(pager_text) < _MAX_PAGER_LENGTH and str(page_number) in _NUMBER_PATTERN.findall(
        pager_text
    )
    return is_second_page or label == str(target_number) or shows_page_number


def _is_in_widget(link: HtmlElement) -> bool:
    """Return whether `link` is inside a box of comments or of other stories, which may have a pager of its own."""
    return "#comment" in link.get("href", "") or any(
        ancestor.tag == "aside" or _WIDGET_NAME_PATTERN.match(name)
        for ancestor in link.iterancestors("aside", "div", "section", "nav", "ul")
        for name in (ancestor.get("id", ""), ancestor.get("class", ""))
    )


def _normalize_url(url: str) -> tuple[str, str]:
    """Return the host and path of `url` without an extension or a final slash, and its query without tracking."""
    parts = urlsplit(url)
    parameters = sorted(
        pair for pair in parse_qsl(parts.query, keep_blank_values=True) if not pair[0].startswith("utm_")
    )
    return parts.netloc + _EXTENSION_PATTERN.sub("", parts.path.rstrip("/")), urlencode(parameters)


def _split_page_number(url: str) -> tuple[tuple[str, str], int, bool]:
    """Return the normalized `url` without its page number, that number, and whether the URL labels it as a page."""
    path, query = _normalize_url(url)
    parameters = parse_qsl(query, keep_blank_values=True)
    for name, value in parameters:
        if _PAGE_PARAMETER_PATTERN.fullmatch(name) and value.isdecimal():
            return (path, urlencode([pair for pair in parameters if pair[0] != name])), int(value), True
    if "/" in path and (suffix := _PAGE_SUFFIX_PATTERN.search(path)):
        return (path[: suffix.start()], query), int(suffix["number"]), bool(suffix["label"])
    return (path, query), 1, False
