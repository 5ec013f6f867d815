"""The pages, feeds and sitemaps of a simulated site at one instant, before any outage, block or wall."""

import json
from dataclasses import dataclass, field
from datetime import timedelta
from email.utils import format_datetime
from functools import cached_property
from html import escape
from textwrap import shorten

from tests.simulation.scenario import (
    FEED_ITEM_COUNT,
    FEED_SITE_KINDS,
    SECTIONS,
    START_TIME,
    EventKind,
    SiteKind,
)

LISTING_ITEM_COUNT = 10
POSTS_PER_SITEMAP = 200

_SITEMAP_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
_SITEMAP_PATHS = {
    SiteKind.WORDPRESS: "/wp-sitemap.xml",
    SiteKind.DATED_SITEMAP: "/sitemap.xml",
    SiteKind.UNDATED_SITEMAP: "/sitemap.xml",
}
_STATIC_PAGES = {
    "about": [
        "{name} is an independent newsroom that has covered the towns of the valley for more than forty years.",
        "Our reporters live in the communities that they write about, and our owners take no part in their work.",
        "We are funded by readers and by local advertisers. When we make a mistake, we correct it promptly.",
    ],
    "advertise": [
        "An advertisement in {name} reaches thousands of households each morning, in print and on their phones.",
        "We offer banners, newsletter sponsorships and classified notices, with discounts for yearly bookings.",
        "Our sales team will gladly design a campaign for your budget. Write to us to receive the rate card.",
    ],
}


@dataclass(frozen=True)
class Response:
    """An HTTP response."""

    body: str = ""
    status: int = 200
    content_type: str = "text/html"
    headers: dict = field(default_factory=dict)


def build_redirect(url, status=301):
    """Return a redirect to `url` with `status`."""
    return Response(status=status, headers={"Location": url})


def format_paragraphs(paragraphs):
    """Return `paragraphs` as HTML."""
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)


class SiteContent:
    """What `site` serves from `origin` at `now`. Its links to articles carry `session_id`, if that is set."""

    def __init__(self, site, origin, now, session_id=None):
        self.site = site
        self.origin = origin
        self.now = now
        self.event = site.find_active_event(now)
        self.event_kind = self.event and self.event.kind
        self._query = f"?sid={session_id}" if session_id else ""
        self._is_wordpress = site.kind is SiteKind.WORDPRESS
        self._has_links = site.kind in (SiteKind.WORDPRESS, SiteKind.LINKS_ONLY)

    @cached_property
    def listed_articles(self):
        """The articles that the site lists, newest first."""
        return [
            article
            for article in reversed(self.site.articles)
            if article.published_at <= self.now
            and article.get_change_kind(self.now) not in (EventKind.REMOVAL_GONE, EventKind.URL_REUSE)
        ]

    def find_article(self, slug):
        """Return the latest published article with `slug`, or None."""
        matches = (article for article in reversed(self.site.articles) if article.slug == slug)
        return next((article for article in matches if article.published_at <= self.now), None)

    def get_article_path(self, article):
        """Return the present path of `article`."""
        prefix = "story" if self.site.has_event_started(EventKind.PATH_MOVE, self.now) else "news"
        return f"/{prefix}/{article.slug}/"

    def build_robots_txt(self):
        """Return robots.txt, which names the sitemap if there is one."""
        sitemap_path = _SITEMAP_PATHS.get(self.site.kind)
        sitemap_line = f"Sitemap: {self.origin}{sitemap_path}\n" if sitemap_path else ""
        return Response(f"User-agent: *\nDisallow: /admin/\n{sitemap_line}", content_type="text/plain")

    def build_page(self, title, main_html, head_html="", body_class="page"):
        """Return a page with `title` and `main_html` inside the site's header, sidebar and footer."""
        if self.site.kind in FEED_SITE_KINDS:
            head_html += f'<link rel="alternate" type="application/rss+xml" href="{self.origin}/feed/">'
        if self._is_wordpress:
            head_html += '<meta name="generator" content="WordPress 6.7">'
        menu_html = sidebar_html = ""
        if self._has_links:
            menu_html = "".join(f'<a href="/category/{name}/">{name.title()}</a> ' for name in SECTIONS)
            latest_links = "".join(f"<li>{self._format_link(item)}</li>" for item in self.listed_articles[:4])
            sidebar_html = f"<aside><h3>Latest</h3><ul>{latest_links}</ul></aside>"
        footer_links = "".join(f'<a href="/{name}/">{name.title()}</a> ' for name in _STATIC_PAGES)
        class_attribute = f' class="{body_class}"' if self._is_wordpress else ""
        return Response(
            f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title} | {self.site.name}</title>'
            f'{head_html}</head><body{class_attribute}><header><a href="/">{self.site.name}</a>'
            f"<nav>{menu_html}</nav></header><main>{main_html}</main>{sidebar_html}"
            f"<footer>{footer_links}<p>Copyright {self.site.name}. All rights reserved.</p></footer></body></html>"
        )

    def build_article_page(self, article, body_html, head_html=""):
        """Return the page of `article`, with its headline, byline and metadata around `body_html`."""
        published_at = article.published_at
        main_html = (
            f'<article><h1>{article.title}</h1><div class="byline">By {article.author}, '
            f'<time datetime="{published_at.isoformat()}">{published_at:%B %d, %Y}</time></div>'
            f'<div class="entry-content">{body_html}</div></article>'
        )
        if self.site.kind is not SiteKind.LINKS_ONLY:
            modified_at = article.get_modification_time(self.now)
            head_html += (
                f'<link rel="canonical" href="{self.origin}{self.get_article_path(article)}">'
                f'<meta property="og:type" content="article"><meta property="og:title" content="{article.title}">'
                f'<meta property="article:published_time" content="{published_at.isoformat()}">'
                f'<meta property="article:modified_time" content="{modified_at.isoformat()}">'
            )
        return self.build_page(article.title, main_html, head_html, "single single-post")

    def build_full_article_page(self, article, page_number):
        """Return page `page_number` of `article`, from 1."""
        if self.site.kind is SiteKind.RENDERED:
            script = (
                f"fetch('/api/{article.slug}').then(response => response.json())"
                ".then(data => { document.getElementById('root').innerHTML = data.html })"
            )
            return self.build_article_page(article, f'<div id="root"></div><script>{script}</script>')
        paragraphs = article.get_paragraphs(self.now)
        if article.page_count == 1:
            return self.build_article_page(article, format_paragraphs(paragraphs))
        if page_number > 1:
            return self.build_article_page(article, format_paragraphs(paragraphs[3:]))
        next_url = f"{self.origin}{self.get_article_path(article)}2/"
        page_links = (
            '<div class="page-links">Pages: <span class="post-page-numbers current">1</span> '
            f'<a class="post-page-numbers" href="{next_url}">2</a></div>'
        )
        return self.build_article_page(
            article, format_paragraphs(paragraphs[:3]) + page_links, f'<link rel="next" href="{next_url}">'
        )

    def build_article_json(self, article):
        """Return the text of `article` as the script of a rendered page loads it."""
        body = json.dumps({"html": format_paragraphs(article.get_paragraphs(self.now))})
        return Response(body, content_type="application/json")

    def find_static_page(self, name):
        """Return the static page `name`, or None."""
        if name not in _STATIC_PAGES:
            return None
        paragraphs = [paragraph.format(name=self.site.name) for paragraph in _STATIC_PAGES[name]]
        main_html = f"<article><h1>{name.title()}</h1>{format_paragraphs(paragraphs)}</article>"
        return self.build_page(name.title(), main_html, body_class="page page-template-default")

    def build_home_page(self):
        """Return the home page, which lists articles only if the site has links."""
        if self._has_links:
            return self._find_listing_page("Home", "/", self.listed_articles, 1)
        return self.build_page("Home", f"<h1>{self.site.name}</h1><p>Read us in our app.</p>")

    def find_listing(self, segments, feed_page_number):
        """Return the feed, sitemap or listing page at the path `segments`, or None."""
        page_number = 1
        if segments[-2:-1] == ["page"] and segments[-1].isdigit():
            segments, page_number = segments[:-2], int(segments[-1])
        match segments:
            case ["feed"] if self.site.kind in FEED_SITE_KINDS:
                return self._find_feed(feed_page_number if self._is_wordpress else 1)
            case [name] if name.endswith(".xml"):
                return self._find_sitemap(f"/{name}")
            case [] if self._has_links:
                return self._find_listing_page("Home", "/", self.listed_articles, page_number)
            case ["category" | "tag" | "author" as taxonomy, term] if self._has_links:
                path = f"/{taxonomy}/{term}/"
                articles = [item for item in self.listed_articles if path in _list_archive_paths(item)]
                return self._find_listing_page(term.replace("-", " ").title(), path, articles, page_number)
        return None

    def _get_listed_url(self, article):
        return f"{self.origin}{self.get_article_path(article)}{self._query}"

    def _format_link(self, article):
        return f'<a href="{self._get_listed_url(article)}">{article.title}</a>'

    def _find_listing_page(self, title, path, articles, page_number):
        end_index = page_number * LISTING_ITEM_COUNT
        items_html = "".join(
            f"<article><h2>{self._format_link(article)}</h2>"
            f'<time datetime="{article.published_at.isoformat()}">{article.published_at:%B %d, %Y}</time>'
            f"<p>{_format_excerpt(article)}</p></article>"
            for article in articles[end_index - LISTING_ITEM_COUNT : end_index]
        )
        if not items_html:
            return None
        if end_index < len(articles):
            items_html += f'<nav><a class="next" href="{path}page/{page_number + 1}/">Older posts</a></nav>'
        return self.build_page(title, f"<h1>{title}</h1>{items_html}", body_class="archive")

    def _find_feed(self, page_number):
        articles = self.listed_articles
        if self.event_kind is EventKind.FROZEN_FEED:
            articles = [article for article in articles if article.published_at <= self.event.start]
        page_articles = articles[(page_number - 1) * FEED_ITEM_COUNT : page_number * FEED_ITEM_COUNT]
        if not page_articles:
            return None
        if self.site.has_event_started(EventKind.BURST, self.now) and articles[-1] not in page_articles:
            page_articles.insert(0, articles[-1])
        items_xml = "".join(
            f"<item><title>{article.title}</title><link>{self._get_listed_url(article)}</link>"
            f"<pubDate>{format_datetime(article.published_at)}</pubDate>"
            f"<description>{_format_excerpt(article)}</description></item>"
            for article in page_articles
        )
        generator_xml = "<generator>WordPress 6.7</generator>" if self._is_wordpress else ""
        return Response(
            f'<?xml version="1.0"?><rss version="2.0"><channel><title>{self.site.name}</title>'
            f"<link>{self.origin}/</link>{generator_xml}{items_xml}</channel></rss>",
            content_type="application/rss+xml",
        )

    def _find_sitemap(self, path):
        if self.site.kind not in _SITEMAP_PATHS:
            return None
        is_dated = self.site.kind is not SiteKind.UNDATED_SITEMAP
        entries = [
            (self._get_listed_url(article), article.get_modification_time(self.now) if is_dated else None)
            for article in reversed(self.listed_articles)
        ]
        if not self._is_wordpress:
            return _build_sitemap(entries) if path == _SITEMAP_PATHS[self.site.kind] else None
        sitemaps = {
            f"/wp-sitemap-posts-post-{index // POSTS_PER_SITEMAP + 1}.xml": entries[index:][
                :POSTS_PER_SITEMAP
            ]
            for index in range(0, len(entries), POSTS_PER_SITEMAP)
        }
        # An editor saves the static pages each Monday.
        saved_at = START_TIME + timedelta(weeks=(self.now - START_TIME).days // 7)
        sitemaps["/wp-sitemap-posts-page-1.xml"] = [
            (f"{self.origin}/{name}/", saved_at) for name in _STATIC_PAGES
        ]
        archive_paths = zip(*map(_list_archive_paths, self.listed_articles), strict=True)
        for name, paths in zip(
            ["taxonomies-category", "taxonomies-post_tag", "users"], archive_paths, strict=True
        ):
            sitemaps[f"/wp-sitemap-{name}-1.xml"] = [
                (self.origin + path, None) for path in sorted(set(paths))
            ]
        if path == _SITEMAP_PATHS[self.site.kind]:
            return _build_sitemap(
                [(self.origin + path, None) for path in sitemaps], "sitemapindex", "sitemap"
            )
        return _build_sitemap(sitemaps[path]) if path in sitemaps else None


def _list_archive_paths(article):
    author_slug = article.author.lower().replace(" ", "-")
    return [f"/category/{article.section}/", f"/tag/{article.tag}/", f"/author/{author_slug}/"]


def _format_excerpt(article):
    return escape(shorten(article.paragraphs[0], 140, placeholder=" […]"))


def _build_sitemap(entries, root_tag="urlset", item_tag="url"):
    items_xml = "".join(
        f"<{item_tag}><loc>{url}</loc>{f'<lastmod>{time.isoformat()}</lastmod>' if time else ''}</{item_tag}>"
        for url, time in entries
    )
    body = f'<?xml version="1.0"?><{root_tag} xmlns="{_SITEMAP_NAMESPACE}">{items_xml}</{root_tag}>'
    return Response(body, content_type="application/xml")
