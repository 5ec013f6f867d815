"""The extractor's entry point: from a page's bytes to its article, or to the reason why it has none."""

import re
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import lazy_loader
from lxml.etree import HTMLParser, fromstring, tostring
from lxml.html import HtmlElement
from w3lib.encoding import html_to_unicode

from pressgauge.config.extraction_rules import ExtractionRules
from pressgauge.extraction import date_extraction, non_articles, paywalls
from pressgauge.extraction.blocks import PageLayout, build_layout
from pressgauge.extraction.body import ArticleBody, find_body
from pressgauge.extraction.embedded_text import find_embedded_article
from pressgauge.extraction.metadata import normalize_for_comparison, read_metadata
from pressgauge.extraction.page_types import detect_non_article
from pressgauge.extraction.pagination import find_next_page_url
from pressgauge.extraction.rule_selectors import apply_rules
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.publication_dates import PublicationDate

trafilatura = lazy_loader.load("trafilatura")  # few pages need it, and it doubles a worker's startup time

MAX_PAGE_BYTES = 20_000_000
# lxml stops parsing at a premature end tag, whereas browsers continue.
_DOCUMENT_END_TAG_PATTERN = re.compile(rb"</(?:html|body|HTML|BODY)>")
_MAX_TAGS = 300_000
_MAX_TRAFILATURA_BOXES = 5000
_MIN_BODY_PROSE_SHARE = 0.35
_NO_RULES = ExtractionRules.model_construct()


@dataclass(frozen=True, slots=True)
class ExtractedArticle:
    """The article in a page.

    It has no language, which is detected later: a site's template declares one whatever the article's language is.
    """

    title: str
    text: str
    published: PublicationDate | None
    section: str | None
    canonical_url: str | None = None
    views: int | None = None
    comments: int | None = None
    next_page_url: str | None = None  # as written in the page, if the article continues on another one
    is_teaser: bool = False  # a paywall withholds the rest of `text`
    outlet_name: str | None = None  # as the page's metadata states it


@dataclass(frozen=True, slots=True)
class RejectedPage:
    """A page that holds no article, with the title and date that were found in it anyway."""

    outcome: Outcome
    title: str | None = None
    published: PublicationDate | None = None

    @property
    def reason(self) -> str:
        """The text of `outcome`, for display only."""
        return str(self.outcome)

    @property
    def is_blocked(self) -> bool:
        """Whether the site served a captcha or a consent page instead of the article."""
        return self.outcome.code in (OutcomeCode.CAPTCHA, OutcomeCode.CONSENT_PAGE)


def extract_article(
    page: bytes,
    url: str | None,
    zone: ZoneInfo,
    rules: ExtractionRules = _NO_RULES,
    content_type: str | None = None,
) -> ExtractedArticle | RejectedPage:
    """Return the article in `page`, the HTML at `url`, or the reason why it has none.

    A time without a UTC offset is read in `zone`. The selectors in `rules` override the heuristics. `content_type` is
    the HTTP header, if there was one.
    """
    if len(page) > MAX_PAGE_BYTES or page.count(b"<") > _MAX_TAGS:
        return RejectedPage(Outcome(OutcomeCode.PAGE_TOO_LARGE))
    _, html = html_to_unicode(content_type, page)
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    tree = fromstring(_DOCUMENT_END_TAG_PATTERN.sub(b"", html.encode().replace(b"\0", b"")) or b" ", parser)
    if tree is None:
        return RejectedPage(Outcome(OutcomeCode.NO_TEXT))

    # These read the elements that `build_layout` removes from the tree.
    metadata = read_metadata(tree, url)
    rule_matches = apply_rules(tree, rules, metadata.language, zone)
    publication_date = rule_matches.date or date_extraction.find_metadata_date(tree, metadata, zone)
    script_date = None if publication_date else date_extraction.find_script_date(tree, zone)
    next_page_url = find_next_page_url(tree, url or metadata.canonical_url)
    button_counts = non_articles.count_choice_buttons(tree)
    scripts = list(tree.iter("script"))

    layout, body, has_offer = _find_body_without_offer(tree, metadata.heading)
    if template_code := non_articles.detect_template_text(body) if body else None:
        body = None
    urls = (url, metadata.canonical_url, metadata.meta_tags.get("og:url"))
    url_date = date_extraction.find_url_date(urls, zone)
    byline_date = date_extraction.find_byline_date(layout, body, metadata.language, zone)
    if publication_date:
        publication_date = date_extraction.add_outlet_day(publication_date, url_date or byline_date, zone)
    else:
        text_date = (
            byline_date
            or script_date
            or date_extraction.find_unique_visible_date(layout, body, metadata.language, zone)
        )
        # A date in the page's text may be that of an update or an event. The date in the URL is neither.
        agrees_with_url = not url_date or (
            text_date and url_date.earliest_day <= text_date.day <= url_date.latest_day
        )
        publication_date = text_date if agrees_with_url else url_date
    has_page_date = bool(publication_date and publication_date is not url_date)
    title = rule_matches.title or metadata.title

    text = rule_matches.body or _extract_body_text(tree, layout, body, title)
    embedded = None if rules.body else find_embedded_article(scripts, metadata, text)
    if embedded:
        title, text = rule_matches.title or embedded.title, embedded.text

    visible_text = text or "\n".join(block.text for block in layout.blocks)
    code = non_articles.detect_interstitial(title, visible_text, has_date=has_page_date)
    if not rule_matches.body:  # a body rule that matches overrides the page's type
        if body and not (embedded or has_page_date or metadata.is_article):
            code = code or non_articles.detect_notice(layout, body, metadata, button_counts)
        code = code or detect_non_article(
            layout, body, metadata, has_date=bool(publication_date), has_embedded_text=bool(embedded)
        )
    if not text and not code:
        if template_code is OutcomeCode.CONSENT_PAGE:
            code = template_code
        elif not has_offer and non_articles.is_script_shell(layout, scripts):
            code = OutcomeCode.NEEDS_JAVASCRIPT
    code = code or rule_matches.find_rule_error(rules)
    if code or not text:
        return RejectedPage(Outcome(code or OutcomeCode.NO_TEXT), title, publication_date)
    return ExtractedArticle(
        title,
        text,
        publication_date,
        section=rule_matches.section or metadata.section,
        canonical_url=metadata.canonical_url,
        views=rule_matches.views,
        comments=rule_matches.comments,
        next_page_url=next_page_url,
        is_teaser=paywalls.is_teaser(text, metadata, has_offer=has_offer and not embedded),
        outlet_name=metadata.outlet_name,
    )


def _find_body_without_offer(
    tree: HtmlElement, heading: HtmlElement | None
) -> tuple[PageLayout, ArticleBody | None, bool]:
    """Return the layout and the body of `tree`, and whether it has a subscription offer, which the body excludes."""
    layout = build_layout(tree, heading)
    body = find_body(layout)
    offer = paywalls.find_offer(layout, body) if body else None
    if body and offer and offer.start < body.end:
        offer.element.clear(keep_tail=True)
        layout = build_layout(tree, heading)
        body = find_body(layout)
    return layout, body, offer is not None


def _extract_body_text(tree: HtmlElement, layout: PageLayout, body: ArticleBody | None, title: str) -> str:
    """Return the text of `body`. Fall back on trafilatura if `body` omits most of the prose around the headline."""
    if not body:
        return ""
    lines = [block.text for block in body.blocks]
    if body.prose_share < _MIN_BODY_PROSE_SHARE and len(layout.boxes) < _MAX_TRAFILATURA_BOXES:
        html = tostring(tree, encoding=str, method="html")
        fallback_text = trafilatura.extract(html, include_comments=False) or ""
        if len(fallback_text) > 2 * sum(map(len, lines)):
            lines = fallback_text.splitlines()
    starts_with_title = normalize_for_comparison(lines[0]) == normalize_for_comparison(title)
    return "\n".join(lines[1:] if starts_with_title else lines)
