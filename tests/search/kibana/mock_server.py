"""A mock Kibana on loopback that follows Elastic's API reference, and stores the objects that it receives."""

import base64
import email
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


def build_basic_auth_header(user, password):
    """Return the Authorization header value for HTTP Basic authentication as `user` with `password`."""
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class MockServer(ThreadingHTTPServer):
    """An HTTP server on loopback that runs as a context manager. With `ssl_context`, it serves HTTPS."""

    def __init__(self, ssl_context=None):
        super().__init__(("127.0.0.1", 0), _MockHandler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http{'s' if ssl_context else ''}://{self.address}"
        if ssl_context:
            self.socket = ssl_context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def build_response(self, request, body):
        """Return the status, and the content as bytes or a JSON value, for `request` and its `body`."""
        raise NotImplementedError


class _MockHandler(BaseHTTPRequestHandler):
    def serve_request(self):
        request_body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, content = self.server.build_response(self, request_body)
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = serve_request  # noqa: N815

    def log_message(self, *_):
        pass


class MockKibana(MockServer):
    """Implements Kibana's status, import and default data view endpoints."""

    def __init__(self, ssl_context=None):
        super().__init__(ssl_context)
        self.objects = {}  # by (type, id)
        self.default_data_view = None
        self.accepted_auth_headers = None  # None accepts any request
        self.forced_response = None  # (status, content) to return for every request
        self.base_path = ""  # set it to simulate a second Kibana space
        self.unready_response_count = 0  # requests that get 503, as during startup

    def build_response(self, request, body):
        """Return the status and content that Kibana would for `request` and its `body`."""
        url = urlsplit(request.path)
        if self.forced_response:
            return self.forced_response
        if self.unready_response_count:
            self.unready_response_count -= 1
            return 503, b"Kibana server is not ready yet"
        if url.path == "/api/status":
            return 200, {}
        if (
            self.accepted_auth_headers is not None
            and request.headers["Authorization"] not in self.accepted_auth_headers
        ):
            return 401, {"statusCode": 401, "message": "Unauthorized"}
        if not request.headers["kbn-xsrf"]:
            return 400, {"message": "Request must contain a kbn-xsrf header."}
        if (request.command, url.path) == ("POST", f"{self.base_path}/api/saved_objects/_import"):
            form = email.message_from_bytes(
                f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + body
            )
            overwrite = parse_qs(url.query).get("overwrite") == ["true"]
            return self._import_saved_objects(*form.get_payload(), overwrite)
        if (request.command, url.path) == ("POST", f"{self.base_path}/api/data_views/default"):
            payload = json.loads(body)
            if payload["force"] or not self.default_data_view:
                self.default_data_view = payload["data_view_id"]
            return 200, {"acknowledged": True}
        return 404, {"statusCode": 404, "message": "Not Found"}

    def _import_saved_objects(self, file, overwrite):
        form_field = file.get_param("name", header="Content-Disposition")
        if form_field != "file" or not file.get_filename().endswith(".ndjson"):
            return 400, {"message": "Invalid file extension"}
        lines = file.get_payload(decode=True).splitlines()
        new_objects = {
            (saved_object["type"], saved_object["id"]): saved_object
            for saved_object in map(json.loads, lines)
        }
        if len(new_objects) < len(lines):
            return 400, {"message": "Non-unique import objects detected"}
        errors = []
        results = []
        for (object_type, object_id), saved_object in new_objects.items():
            identity = {"type": object_type, "id": object_id}
            references = saved_object["references"]
            if any((reference["type"], reference["id"]) not in new_objects for reference in references):
                errors.append(identity | {"error": {"type": "missing_references"}})
            elif (object_type, object_id) in self.objects and not overwrite:
                errors.append(identity | {"error": {"type": "conflict"}})
            else:
                # An id belongs to one space, so a copy in another space gets a new id.
                results.append(identity | ({"destinationId": f"copy-{object_id}"} if self.base_path else {}))
        if errors:
            return 200, {"success": False, "successCount": len(results), "errors": errors}
        self.objects |= new_objects
        return 200, {"success": True, "successCount": len(results), "successResults": results}
