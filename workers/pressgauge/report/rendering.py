"""Renders a digest as a self-contained HTML page, as an HTML fragment, or as a plain-text summary."""

import re
from collections.abc import Callable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from pressgauge.report import formatting
from pressgauge.report.datatypes import Digest, DigestArticle
from pressgauge.results import Selection

_HTTP_URL_PATTERN = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)


def sanitize_url(url: str | None) -> str | None:
    """Return `url` if it is an HTTP or HTTPS URL, and thus safe to link to, else None."""
    return url if url and _HTTP_URL_PATTERN.fullmatch(url) else None


def get_original_url(article: DigestArticle) -> str | None:
    """Return the URL of `article` on its outlet's site, or None if it has none that is safe to link to."""
    return sanitize_url(article.url)


def render_body(
    digest: Digest,
    build_selection_url: Callable[[Selection], str] | None = None,
    build_article_url: Callable[[DigestArticle], str | None] = get_original_url,
) -> Markup:
    """Return `digest` as an HTML fragment, with the inline styles that email clients require.

    `build_selection_url` links each count to its articles, and `build_article_url` links each headline.
    """
    template = _get_template_environment().get_template("body.html")
    body = template.render(
        digest=digest, build_selection_url=build_selection_url, build_article_url=build_article_url
    )
    return Markup(body)


def render_page(digest: Digest) -> str:
    """Return `digest` as an HTML page that loads no other resource."""
    template = _get_template_environment().get_template("page.html")
    return template.render(title=format_subject(digest), body=render_body(digest))


def render_summary(digest: Digest) -> str:
    """Return `digest` as plain text for chats and the terminal. Warnings come first, so truncation keeps them."""
    return _get_template_environment().get_template("summary.txt").render(digest=digest).strip()


def format_subject(digest: Digest) -> str:
    """Return the subject line of `digest`. It contains no untrusted text, such as a headline."""
    notes = ["incomplete"] if digest.gaps else []
    notes += [formatting.format_count(len(digest.alerts), "alert")] if digest.alerts else []
    suffix = f": {', '.join(notes)}" if notes else ""
    return f"Pressgauge digest, {formatting.format_date_range(digest.date_range)}{suffix}"


@cache
def _get_template_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=select_autoescape(disabled_extensions=["txt"], default=True),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        escape_markup=formatting.escape_markup,
        format_count=formatting.format_count,
        format_date_range=formatting.format_date_range,
        format_percent=formatting.format_percent,
        format_short_date=formatting.format_short_date,
        format_single_line=formatting.format_single_line,
    )
    return environment
