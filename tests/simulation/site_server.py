"""Serves a simulated site on loopback, with the outages, blocks, walls, removals and moves of the present time."""

import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, quote, urlsplit
from zlib import crc32

from tests.simulation.scenario import EventKind, SiteKind
from tests.simulation.site_content import Response, SiteContent, build_redirect, format_paragraphs

_CONSENT_PARAGRAPHS = [
    "We and our 214 partners store and read information on your device, and process personal data such as "
    "unique identifiers, in order to select advertising and content and to measure how they perform.",
    "With your permission, we and our partners may use precise location data and scan the characteristics of "
    "your device. You may agree to this processing, or review the details and change your preferences first.",
    "Some partners do not ask for your agreement, and rely on their legitimate interest instead. You have the "
    "right to object to that, for each purpose and for each partner, in the list below.",
    "Your choices apply to this website only, and are kept for thirteen months. You can withdraw them at any "
    "time by returning to this site and following the link at the bottom of any page.",
    "Some technologies are strictly necessary for security, for the prevention of fraud and for the delivery of "
    "pages. They cannot be switched off, and they do not identify you to any other company.",
]
_MAINTENANCE_PARAGRAPHS = [
    "Sorry for the inconvenience. Our engineers are upgrading the systems that run this website, and the work "
    "is taking somewhat longer than we had planned.",
    "Everything will return shortly, and no account or saved item is affected. In the meantime, the printed "
    "edition is on sale as usual. Thank you for bearing with us.",
]
_OFFER_PARAGRAPH = (
    "The rest of this story is for members. Join today for one dollar a week, and get unlimited access to "
    "local reporting on every device. Already a member? Sign in."
)
_REMOVAL_PARAGRAPH = (
    "This story is no longer available. It was withdrawn by the editors because it did not meet our standards, "
    "or because our right to publish it has expired. We apologize to our readers."
)
_SITE_WIDE_RESPONSES = {
    EventKind.OUTAGE: Response("<h1>Service Unavailable</h1>", 503),
    EventKind.BLOCK: Response("<h1>Forbidden</h1>", 403),
    EventKind.RATE_LIMIT: Response("<h1>Too Many Requests</h1>", 429, headers={"Retry-After": "3600"}),
    EventKind.MAINTENANCE: Response(
        "<!doctype html><html><head><title>We'll be back soon</title></head><body><article>"
        f"<h1>We'll be back soon</h1>{format_paragraphs(_MAINTENANCE_PARAGRAPHS)}</article></body></html>"
    ),
}
_NOT_FOUND_RESPONSE = Response("<h1>Not Found</h1>", 404)


@contextmanager
def serve_site(site):
    """Serve `site` on two loopback ports, for before and after a host move, and yield its first home page URL."""
    origins = []
    handler = partial(_SiteRequestHandler, site, origins, count())
    with (
        _SiteServer(("127.0.0.1", 0), handler) as old_server,
        _SiteServer(("127.0.0.1", 0), handler) as new_server,
    ):
        for server in (old_server, new_server):
            origins.append(f"http://127.0.0.1:{server.server_port}")
            threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield f"{origins[0]}/"
        finally:
            old_server.shutdown()
            new_server.shutdown()


def build_response(content, target):
    """Return the response of the `SiteContent` `content` to a request for `target`, a path and a query."""
    event_kind = content.event_kind
    if event_kind in _SITE_WIDE_RESPONSES:
        return _SITE_WIDE_RESPONSES[event_kind]
    url = urlsplit(target)
    segments = [segment for segment in url.path.split("/") if segment]
    match segments:
        case ["robots.txt"] if event_kind is EventKind.ROBOTS_ERRORS:
            return _SITE_WIDE_RESPONSES[EventKind.OUTAGE]
        case ["robots.txt"]:
            return content.build_robots_txt()
        case [] if event_kind is EventKind.HOME_PAGE_BLOCK:
            return _SITE_WIDE_RESPONSES[EventKind.BLOCK]
        case []:
            return content.build_home_page()
        case ["consent"]:
            return _build_consent_page(content)
        case ["news" | "story", slug] if article := content.find_article(slug):
            return _build_article_response(content, article, url.path, 1)
        case ["news" | "story", slug, "2"] if (
            article := content.find_article(slug)
        ) and article.page_count > 1:
            return _build_article_response(content, article, url.path, 2)
        case ["api", slug] if content.site.kind is SiteKind.RENDERED and (
            article := content.find_article(slug)
        ):
            return content.build_article_json(article)
        case [name] if page := content.find_static_page(name):
            return page
    listing = content.find_listing(segments, int(parse_qs(url.query).get("paged", ["1"])[0]))
    if listing and event_kind is EventKind.LISTING_ERRORS:
        return Response("<h1>Internal Server Error</h1>", 500)
    return listing or _NOT_FOUND_RESPONSE


def _build_article_response(content, article, requested_path, page_number):
    path = content.get_article_path(article) + ("2/" if page_number > 1 else "")
    if requested_path != path:
        return build_redirect(content.origin + path)
    match content.event_kind:
        case EventKind.ARTICLE_ERRORS:
            return Response(status=content.event.http_status)
        case EventKind.CONSENT_WALL:
            return _build_consent_page(content)
        case EventKind.CONSENT_REDIRECT:
            return build_redirect(f"{content.origin}/consent/?return={quote(path, safe='')}", 302)
    match article.get_change_kind(content.now):
        case EventKind.REMOVAL_GONE:
            return Response("<h1>Gone</h1>", 410)
        case EventKind.REMOVAL_STUB:
            return content.build_article_page(article, format_paragraphs([_REMOVAL_PARAGRAPH]))
        case EventKind.REMOVAL_REDIRECT:
            other_article = next(other for other in content.listed_articles if not other.change)
            return build_redirect(content.origin + content.get_article_path(other_article))
    if content.event_kind is EventKind.PAYWALL:
        offer_html = (
            f'<div class="paywall"><p>{_OFFER_PARAGRAPH}</p><a href="/subscribe/">Subscribe</a></div>'
        )
        head_html = '<meta property="article:content_tier" content="locked">'
        return content.build_article_page(
            article, format_paragraphs(article.paragraphs[:1]) + offer_html, head_html
        )
    if content.event_kind is EventKind.UNMARKED_PAYWALL:
        return content.build_article_page(
            article, format_paragraphs([article.paragraphs[0], _OFFER_PARAGRAPH])
        )
    return content.build_full_article_page(article, page_number)


def _build_consent_page(content):
    form_html = '<form method="post"><button>Agree</button> <button>Review choices</button></form>'
    main_html = f"<h1>Before you continue</h1>{format_paragraphs(_CONSENT_PARAGRAPHS)}{form_html}"
    return content.build_page("Before you continue", main_html)


class _SiteServer(ThreadingHTTPServer):
    request_queue_size = 128


class _SiteRequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, site, origins, request_numbers, *handler_arguments):
        self._site = site
        self._origins = origins
        self._request_numbers = request_numbers
        with suppress(ConnectionError):
            super().__init__(*handler_arguments)

    def do_GET(self):
        now = datetime.now(UTC)
        event = self._site.find_active_event(now)
        event_kind = event and event.kind
        origin = self._origins[self._site.has_event_started(EventKind.HOST_MOVE, now)]
        if event_kind is EventKind.DROPPED_CONNECTIONS:
            self.close_connection = True
        elif urlsplit(origin).port != self.server.server_port:
            self._send_response(build_redirect(origin + self.path))
        else:
            session_id = self._create_session_id() if event_kind is EventKind.SESSION_IDS else None
            self._send_response(build_response(SiteContent(self._site, origin, now, session_id), self.path))

    def log_message(self, *_):
        pass

    def _create_session_id(self):
        return sha256(str(next(self._request_numbers)).encode()).hexdigest()[:32]

    def _send_response(self, response):
        status, body = response.status, response.body.encode()
        headers = {"Content-Type": f"{response.content_type}; charset=utf-8", **response.headers}
        if status == 200:
            headers["ETag"] = f'"{crc32(body)}"'
            if self.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
