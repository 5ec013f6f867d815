"""Serves the sample sites on consecutive ports: `python -m pressgauge.servers.sample_http FIRST_PORT`."""

import sys
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

from pressgauge.servers.ports import LOOPBACK_HOST, build_local_url
from pressgauge.servers.sample_news import SAMPLE_OUTLETS, load_sample_articles
from pressgauge.servers.sample_pages import SamplePage, render_site

_NOT_FOUND_PAGE = SamplePage("text/plain", "Not found\n")


class _SampleHttpServer(ThreadingHTTPServer):
    request_queue_size = 128  # a crawler opens many connections at once


class _SampleRequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, pages: dict[str, SamplePage], *handler_arguments: Any) -> None:
        self._pages = pages
        super().__init__(*handler_arguments)

    def do_GET(self) -> None:
        page = self._pages.get(self.path.partition("?")[0], _NOT_FOUND_PAGE)
        body = page.body.encode()
        self.send_response(HTTPStatus.NOT_FOUND if page is _NOT_FOUND_PAGE else HTTPStatus.OK)
        self.send_header("Content-Type", f"{page.content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self) -> None:
        self.do_GET()

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Suppress the access log, so that only errors are logged."""


def serve_sample_sites(first_port: int) -> None:
    """Start one server thread per sample outlet, on consecutive ports from `first_port`."""
    articles = load_sample_articles()
    servers = []
    for port, outlet in enumerate(SAMPLE_OUTLETS, first_port):
        outlet_articles = (article for article in articles if article.source == outlet)
        pages = render_site(outlet, build_local_url(port), outlet_articles)
        servers.append(_SampleHttpServer((LOOPBACK_HOST, port), partial(_SampleRequestHandler, pages)))
    # Threads start only after every port is bound: a running thread would keep the process alive after a failed bind.
    for server in servers:
        Thread(target=server.serve_forever, args=[60]).start()


if __name__ == "__main__":
    serve_sample_sites(int(sys.argv[1]))
