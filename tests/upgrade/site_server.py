"""Serves the recorded responses of the site that a fixture's sources point to."""

import errno
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

# Article and visit ids are hashes of URLs, so the port is fixed. It is below the ephemeral range.
SITE_ADDRESS = ("127.0.0.1", 18473)
SITE_URL = "http://{}:{}".format(*SITE_ADDRESS)
WEBHOOK_URL = "json://{}:{}/hook".format(*SITE_ADDRESS)
_BIND_TIMEOUT_SECONDS = 300


@contextmanager
def serve_site(responses):
    """Serve `responses`, which maps a path to its status, headers and body. Yield the requested paths.

    Every command that crawls or sends must run inside this context, so that it reaches no other server on the port.
    """
    requested_paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requested_paths.append(self.path)
            response = responses.get(self.path, {"status": 404})
            body = response.get("body", "").encode()
            self.send_response(response.get("status", 200))
            headers = {"Content-Type": "text/html", "Content-Length": len(body)} | response.get("headers", {})
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET()

        def log_message(self, *_):
            pass

    with _bind_server(Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield requested_paths
        finally:
            server.shutdown()


def _bind_server(handler):
    """Retry while a parallel test process has the port."""
    deadline = time.monotonic() + _BIND_TIMEOUT_SECONDS
    while True:
        try:
            return ThreadingHTTPServer(SITE_ADDRESS, handler)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                raise
            time.sleep(0.1)
