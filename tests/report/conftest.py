"""An SMTP server and a webhook on loopback that record the messages they receive."""

import json
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from aiosmtpd.controller import Controller

from pressgauge.servers.ports import find_free_port


@dataclass
class Inbox:
    """The messages sent to the Apprise URL `url`. A webhook responds with `response_status`."""

    url: str = ""
    messages: list = field(default_factory=list)
    response_status: int = 200

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.fixture
def mail_inbox():
    """The inbox of a running SMTP server."""
    port = find_free_port()
    inbox = Inbox(f"mailto://127.0.0.1:{port}?from=gauge@example.org&to=desk@example.org")
    server = Controller(inbox, hostname="127.0.0.1", port=port, server_hostname="localhost", ready_timeout=60)
    server.start()
    yield inbox
    server.stop()


@pytest.fixture
def webhook_inbox():
    """The inbox of a running webhook. Its URL holds secrets, and an error response repeats the one in the path."""
    inbox = Inbox()

    class WebhookHandler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if inbox.response_status == 200:
                inbox.messages.append(body)
            self.send_response(inbox.response_status)
            self.end_headers()
            self.wfile.write(b"ok" if inbox.response_status == 200 else self.path.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), WebhookHandler) as server:
        inbox.url = f"json://desk:hunter2@127.0.0.1:{server.server_port}/hooks/s3cr3t"
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield inbox
        server.shutdown()
