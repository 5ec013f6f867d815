"""Conversion of a feed item into a short post, without fetching its page."""

import re

from lxml import etree

from pressgauge.articles import Article
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.link_sources import LinkEntry
from pressgauge.crawler.page_processing import build_article
from pressgauge.extraction import ExtractedArticle
from pressgauge.parsing.scalars import sanitize_text

_LINE_BREAK_PATTERN = re.compile(r"(?=</?(?:p|br|li|div|blockquote|tr)\b)", re.IGNORECASE)
_REDDIT_END_MARKER = "<!-- SC_ON -->"  # what follows is the poster's name and two links
_REDDIT_BYLINE = "submitted by"


def build_post(source: SourceSettings, entry: LinkEntry) -> Article | None:
    """Return the post that the feed item `entry` of `source` holds, or None if it has no title and no text."""
    title = sanitize_text(entry.title)
    text = _strip_html(entry.html.partition(_REDDIT_END_MARKER)[0])
    if text.startswith(_REDDIT_BYLINE) and text.endswith("[comments]"):
        text = ""
    if not title and not text:
        return None
    return build_article(source, entry.url, ExtractedArticle(title, text, None, None), entry.effective_date)


def _strip_html(html: str) -> str:
    tree = etree.fromstring("<div>" + _LINE_BREAK_PATTERN.sub("\n", sanitize_text(html)), etree.HTMLParser())
    etree.strip_elements(tree, "script", "style", with_tail=False)
    lines = (" ".join(line.split()) for line in tree.xpath("string()").splitlines())
    return "\n".join(filter(None, lines))
