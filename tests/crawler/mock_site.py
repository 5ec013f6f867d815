"""A mock news site on the loopback interface, and builders for its pages, feeds and sitemaps.

with MockSite() as site:
    site.publish_article("/flood", "Flood hits town", "2024-05-05T12:00:00Z")
    ...  # crawl site.url, then inspect site.requested_paths
"""

import threading
import time
from collections import namedtuple
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32

HOME_PAGE_HTML = (
    '<html><head><link rel="alternate" type="application/rss+xml" href="/feed.xml"></head></html>'
)
SITEMAP_NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'

RequestLogEntry = namedtuple("RequestLogEntry", "path status timestamp headers")


@dataclass
class MockResponse:
    """An HTTP response. A `body` that is neither str nor bytes is streamed chunk by chunk, without Content-Length."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def make_article_text(title):
    """Return three paragraphs of article text that begin with `title`."""
    return (
        f"{title}, officials said at a meeting that lasted well into the evening and drew a large crowd.\n"
        "Residents asked many questions about the cost, and were promised answers within a week.\n"
        "The council will meet again next month to hear the engineers and to vote on the revised budget."
    )


def make_article_html(title, published_at=None, text=None, canonical_url=None):
    """Return an article page with `title` and `text`, declaring `published_at` and `canonical_url` if they are set."""
    head_tags = f'<meta property="article:published_time" content="{published_at}">' if published_at else ""
    head_tags += f'<link rel="canonical" href="{canonical_url}">' if canonical_url else ""
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in (text or make_article_text(title)).splitlines())
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{escape(title)} | The Daily</title>{head_tags}'
        '</head><body><nav><a href="/">Home</a></nav>'
        f"<article><h1>{escape(title)}</h1>{paragraphs}</article><footer>© 2019</footer></body></html>"
    )


def make_feed(entries):
    """Return an RSS feed of `entries`, which maps each URL to its publication date or to None."""
    items = "".join(
        f"<item><link>{escape(url)}</link>{_format_element('pubDate', date_text)}</item>"
        for url, date_text in entries.items()
    )
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>The Daily</title>{items}</channel></rss>'


def make_sitemap(entries, root_tag="urlset", item_tag="url"):
    """Return a sitemap of `entries`, which maps each URL to its modification date or to None."""
    items = "".join(
        f"<{item_tag}><loc>{escape(url)}</loc>{_format_element('lastmod', date_text)}</{item_tag}>"
        for url, date_text in entries.items()
    )
    return f'<?xml version="1.0"?><{root_tag} {SITEMAP_NAMESPACE}>{items}</{root_tag}>'


def make_sitemap_index(entries):
    """Return a sitemap index of `entries`, which maps each sitemap's URL to its modification date or to None."""
    return make_sitemap(entries, "sitemapindex", "sitemap")


def make_links_html(*paths):
    """Return a page that holds only links to `paths`."""
    items = "".join(f'<li><a href="{path}">Read about {path}</a></li>' for path in paths)
    return f"<html><head><title>The Daily</title></head><body><ul>{items}</ul></body></html>"


def _format_element(name, value):
    return f"<{name}>{value}</{name}>" if value else ""


class MockSite:
    """An HTTP server that runs within its context. It starts with a home page and an empty feed.

    `pages` maps a path to a str, bytes, a MockResponse, or a function that returns one of those.
    With `ssl_context`, it serves HTTPS.
    """

    def __init__(self, ssl_context=None):
        self.pages = {"/": HOME_PAGE_HTML, "/feed.xml": make_feed({})}
        self.requested_paths = []
        self.user_agents = set()
        self.request_log = []  # a RequestLogEntry per request
        self.request_headers = {}  # of the latest request
        self._feed_entries = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _SiteHandler)
        self._server.site = self
        self._scheme = "https" if ssl_context else "http"
        if ssl_context:
            self._server.socket = ssl_context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.build_url("/")

    def build_url(self, path):
        """Return the URL of `path` on this site."""
        return f"{self._scheme}://127.0.0.1:{self._server.server_port}{path}"

    def publish_article(self, path, title, published_at=None, text=None):
        """Serve an article at `path`, add it to the feed, and return its URL."""
        self.pages[path] = make_article_html(title, published_at, text)
        self._feed_entries[self.build_url(path)] = published_at
        self.pages["/feed.xml"] = make_feed(self._feed_entries)
        return self.build_url(path)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _SiteHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        site.requested_paths.append(self.path)
        site.request_headers = self.headers
        site.user_agents.add(self.headers["User-Agent"])
        response = site.pages.get(self.path, MockResponse("Not found", 404))
        response = response() if callable(response) else response
        response = response if isinstance(response, MockResponse) else MockResponse(response)
        status = response.status
        headers = {"Content-Type": "text/html"}
        body = response.body.encode() if isinstance(response.body, str) else response.body
        if isinstance(body, bytes):
            headers["ETag"] = f'"{crc32(body)}"'
            if status == 200 and self.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
            headers["Content-Length"] = len(body)
            body = [body]
        site.request_log.append(RequestLogEntry(self.path, status, time.time(), self.headers))
        self.send_response(status)
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):
            for chunk in body:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass
