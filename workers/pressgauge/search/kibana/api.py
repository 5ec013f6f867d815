"""Imports saved objects into a running Kibana."""

import ssl
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx

from pressgauge.config.servers import ServerSettings
from pressgauge.errors import ServerError, UserError
from pressgauge.search.client import build_authorization_header
from pressgauge.search.kibana.saved_objects import JsonObject, serialize_ndjson

REQUEST_TIMEOUT = httpx.Timeout(120, connect=10)

_WRONG_URL_HINT = "check that kibana_url is Kibana's base URL, with its base path if it has one"
_HINTS_BY_STATUS = {
    401: "write kibana_url as https://user:password@host:5601, or set search_api_key",
    403: "use a login or key that may manage saved objects and data views",
    413: "raise server.maxPayload in Kibana and the limit of any proxy in front of it",
    503: "wait until it has started, then try again",
}


class KibanaClient:
    """A client of Kibana's HTTP API.

    It authenticates with the credentials in `kibana_url`, else with the search server's, whose users Kibana shares.
    """

    def __init__(self, servers: ServerSettings, workspace_directory: Path) -> None:
        """Raise UserError if `servers` has no `kibana_url`. `search_ca_file` is relative to `workspace_directory`."""
        if not servers.kibana_url:
            raise UserError(
                "No Kibana is configured; set kibana_url under [servers] or PRESSGAUGE_KIBANA_URL, "
                "or import the file from `pressgauge kibana export` by hand."
            )
        self.url = _parse_base_url(servers.kibana_url)
        self._headers = {"kbn-xsrf": "true"}
        self._credentials = _parse_credentials(servers.kibana_url)
        if not self._credentials and servers.search_api_key:
            self._headers |= build_authorization_header(self.url, servers.search_api_key)
        elif not self._credentials:
            self._credentials = _parse_credentials(servers.search_url or "")
        ca_file = servers.search_ca_file
        self._ca_file = workspace_directory / Path(ca_file).expanduser() if ca_file else None

    def import_objects(self, objects: Sequence[JsonObject]) -> dict[str, str]:
        """Import `objects`, overwriting those with the same ids. Raise UserError if Kibana rejects any.

        Return each object's id in Kibana by its id in `objects`. They differ in a second Kibana space.
        """
        file = ("pressgauge.ndjson", serialize_ndjson(objects), "application/ndjson")
        body = self._post_request("/api/saved_objects/_import?overwrite=true", files={"file": file})
        if errors := body.get("errors"):  # the status is 200 even then
            first_error = errors[0]
            cause = first_error["error"].get("message") or first_error["error"]["type"]
            raise UserError(
                f"Kibana at {self.url} refused {len(errors)} of {len(objects)} objects, first {first_error['id']} "
                f"({cause[:200]}); check that it is version 8.14 or later, then try again."
            )
        if body.get("successCount") != len(objects):
            raise UserError(f"{self.url} did not confirm the import; {_WRONG_URL_HINT}.")
        return {result["id"]: result.get("destinationId", result["id"]) for result in body["successResults"]}

    def set_default_view_if_unset(self, view_id: str) -> None:
        """Make `view_id` the data view that Discover opens, unless Kibana already has a default."""
        self._post_request("/api/data_views/default", json={"data_view_id": view_id, "force": False})

    def _post_request(self, path: str, **request_options: Any) -> JsonObject:
        """Return the JSON body of the response. Raise ServerError if Kibana is unreachable, else UserError."""
        try:
            response = httpx.post(
                self.url + path,
                headers=self._headers,
                auth=self._credentials,
                verify=_create_ssl_context(self._ca_file),
                timeout=REQUEST_TIMEOUT,
                **request_options,
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise UserError(
                    f"The certificate of {self.url} is not trusted; set search_ca_file to its CA certificate."
                ) from None
            raise ServerError(
                f"Kibana at {self.url} gave no answer; check that it is running there."
            ) from None
        try:
            body = response.json()
        except ValueError:
            body = None
        if response.is_success and isinstance(body, dict):
            return body
        detail = f": {str(body['message'])[:200]}" if isinstance(body, dict) and "message" in body else ""
        hint = _HINTS_BY_STATUS.get(response.status_code, _WRONG_URL_HINT)
        raise UserError(f"Kibana at {self.url} answered {response.status_code}{detail}; {hint}.")


def _parse_base_url(url: str) -> str:
    """Return `url` without credentials, and without the `/app/` path of a URL that was copied from a browser."""
    url_parts = urlsplit(url)
    base_path = url_parts.path.partition("/app/")[0].rstrip("/")
    return f"{url_parts.scheme}://{url_parts.netloc.rpartition('@')[2]}{base_path}"


def _parse_credentials(url: str) -> tuple[str, str] | None:
    url_parts = urlsplit(url)
    return (unquote(url_parts.username), unquote(url_parts.password or "")) if url_parts.username else None


def _create_ssl_context(ca_file: Path | None) -> ssl.SSLContext:
    """Trust the default CAs as well as `ca_file`: Kibana often has a public certificate when its cluster does not."""
    context = httpx.create_ssl_context()
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError:
            raise UserError(f"{ca_file} is not a certificate in PEM form; correct search_ca_file.") from None
    return context
