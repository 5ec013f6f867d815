"""The pages, feed and sitemaps of one sample news site."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from email.utils import format_datetime
from html import escape
from itertools import groupby
from typing import NamedTuple

from pressgauge.articles import Article

_LATEST_ARTICLE_COUNT = 30
_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_SITEMAP_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
_INVALID_XML_PATTERN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class SamplePage(NamedTuple):
    """The content of one HTTP response."""

    content_type: str
    body: str


class _SampleArticle(NamedTuple):
    """An article with its URL path, and its texts escaped for HTML and XML."""

    published_at: datetime
    path: str
    title: str
    text: str
    section: str

    @property
    def iso_date(self) -> str:
        return self.published_at.date().isoformat()


def render_site(outlet: str, origin: str, articles: Iterable[Article]) -> dict[str, SamplePage]:
    """Return, by URL path, every page of the site of `outlet` at `origin` that publishes `articles`.

    An article's path consists of its date and id, so it is stable.
    """
    site_articles = sorted(
        (
            _SampleArticle(
                published_at,
                f"/news/{published_at:%Y/%m/%d}/{article.given_id}",
                _escape_text(article.title),
                _escape_text(article.text),
                _escape_text(article.section or ""),
            )
            for article in articles
            if (published_at := article.published_at)
        ),
        reverse=True,
    )
    latest_articles = site_articles[:_LATEST_ARTICLE_COUNT]
    site_name = _escape_text(outlet)
    headlines_html = "".join(
        f'<li><a href="{article.path}">{article.title}</a></li>\n' for article in latest_articles
    )
    about_html = "<h1>About</h1><p>A local copy of sample articles, served for the Pressgauge demo.</p>"
    return {
        "/": _render_html_page(
            site_name, site_name, "", f"<h1>{site_name}</h1>\n<ul>\n{headlines_html}</ul>"
        ),
        "/about": _render_html_page(site_name, "About", "", about_html),
        "/robots.txt": SamplePage(
            "text/plain", f"User-agent: *\nDisallow: /account/\n\nSitemap: {origin}/sitemap.xml\n"
        ),
        "/feed.xml": _render_feed(site_name, origin, latest_articles),
        **_render_sitemaps(origin, site_articles),
        **{article.path: _render_article(site_name, origin, article) for article in site_articles},
    }


def _escape_text(text: str) -> str:
    return escape(_INVALID_XML_PATTERN.sub(" ", text))


def _render_html_page(site_name: str, title: str, head_html: str, main_html: str) -> SamplePage:
    return SamplePage(
        "text/html",
        f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>{title}</title>
<meta property="og:site_name" content="{site_name}">
<link rel="alternate" type="application/rss+xml" title="{site_name}" href="/feed.xml">
{head_html}
</head>
<body>
<nav><a href="/">Home</a> <a href="/about">About</a> <a href="/account/">Sign in</a></nav>
<main>{main_html}</main>
<footer><a href="/feed.xml">RSS</a> <a href="/sitemap.xml">Sitemap</a></footer>
</body>
</html>
""",
    )


def _render_article(site_name: str, origin: str, article: _SampleArticle) -> SamplePage:
    head_html = f"""<link rel="canonical" href="{origin}{article.path}">
<meta property="og:type" content="article">
<meta property="og:title" content="{article.title}">
<meta property="article:published_time" content="{article.iso_date}">"""
    if article.section:
        head_html += f'\n<meta property="article:section" content="{article.section}">'
    main_html = f"<article><h1>{article.title}</h1>\n<p>{article.text}</p></article>"
    return _render_html_page(site_name, article.title, head_html, main_html)


def _render_feed(site_name: str, origin: str, articles: Sequence[_SampleArticle]) -> SamplePage:
    items = "".join(
        f"<item><title>{article.title}</title><link>{origin}{article.path}</link><guid>{origin}{article.path}</guid>"
        f"<pubDate>{format_datetime(article.published_at)}</pubDate></item>\n"
        for article in articles
    )
    channel = (
        f"<title>{site_name}</title><link>{origin}/</link><description>Latest news</description>\n{items}"
    )
    return SamplePage(
        "application/rss+xml", f'{_XML_DECLARATION}<rss version="2.0"><channel>{channel}</channel></rss>\n'
    )


def _render_sitemaps(origin: str, articles: Sequence[_SampleArticle]) -> dict[str, SamplePage]:
    """Return one sitemap per month, and their index, by URL path. `articles` must be sorted newest first."""
    articles_by_sitemap = {
        path: list(group)
        for path, group in groupby(articles, lambda article: f"/sitemap-{article.published_at:%Y-%m}.xml")
    }
    sitemaps = {
        path: _render_sitemap("urlset", "url", {origin + article.path: article.iso_date for article in group})
        for path, group in articles_by_sitemap.items()
    }
    index_entries = {origin + path: group[0].iso_date for path, group in articles_by_sitemap.items()}
    return {**sitemaps, "/sitemap.xml": _render_sitemap("sitemapindex", "sitemap", index_entries)}


def _render_sitemap(root_tag: str, entry_tag: str, lastmod_by_url: dict[str, str]) -> SamplePage:
    entries = "".join(
        f"<{entry_tag}><loc>{url}</loc><lastmod>{lastmod}</lastmod></{entry_tag}>\n"
        for url, lastmod in lastmod_by_url.items()
    )
    return SamplePage(
        "application/xml",
        f'{_XML_DECLARATION}<{root_tag} xmlns="{_SITEMAP_NAMESPACE}">\n{entries}</{root_tag}>\n',
    )
