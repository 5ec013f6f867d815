"""A loopback proxy that makes the test search server behave like Elasticsearch 9 with TLS and authentication."""

import json
import ssl
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import trustme

API_KEY = b64encode(b"key-id:key-secret").decode()
URL_CREDENTIALS = "elastic:pa%2Fss%40word"
_ACCEPTED_AUTH_HEADERS = {f"ApiKey {API_KEY}", "Basic " + b64encode(b"elastic:pa/ss@word").decode()}


class _ElasticsearchProxyHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay_request(self):
        request_body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, response_body = self._build_response(request_body)
        self.send_response(status)
        self.send_header("X-Elastic-Product", "Elasticsearch")
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(response_body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response_body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = relay_request  # noqa: N815

    def _build_response(self, body):
        if self.headers.get("Authorization") not in _ACCEPTED_AUTH_HEADERS:
            return 401, b'{"error": {"type": "security_exception"}, "status": 401}'
        if self.path == "/":
            return 200, json.dumps({"version": {"number": self.server.version}}).encode()
        if "_bulk" in self.path and self.server.bulk_failures:
            status, error_type = self.server.bulk_failures.pop(0)
            actions = [json.loads(line) for line in body.splitlines()[::2]]
            failure = {"status": status, "error": {"type": error_type, "reason": error_type}}
            items = [{"index": action["index"] | failure} for action in actions]
            return 200, json.dumps({"errors": True, "items": items}).encode()
        response = self.server.upstream.request(
            self.command, self.path, content=body, headers={"Content-Type": "application/json"}
        )
        return response.status_code, response.content

    def handle(self):
        with suppress(OSError):  # a client that distrusts the certificate closes the connection
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def run_secured_proxy(search_url, ca_file):
    """Yield a running proxy for `search_url`, and write the certificate of its CA to `ca_file`.

    The proxy listens at `address` and reports `version`. Each (status, error type) in its `bulk_failures` fails
    every item of one bulk request.
    """
    authority = trustme.CA()
    ssl_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert("127.0.0.1").configure_cert(ssl_context)
    with (
        httpx.Client(base_url=search_url, timeout=120, trust_env=False) as upstream,
        ThreadingHTTPServer(("127.0.0.1", 0), _ElasticsearchProxyHandler) as server,
    ):
        server.socket = ssl_context.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        server.upstream = upstream
        server.version = "9.0.0"
        server.bulk_failures = []
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
