"""One client for Elasticsearch and OpenSearch. Elastic's library rejects OpenSearch, so each server gets its own."""

import logging
import re
import ssl
from base64 import b64encode
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import lazy_loader
import orjson
from more_itertools import chunked

from pressgauge.errors import ServerError, UserError

# Each takes a large fraction of a second to import, and most commands need neither.
elasticsearch = lazy_loader.load("elasticsearch")
opensearchpy = lazy_loader.load("opensearchpy")

REQUEST_TIMEOUT_SECONDS = 120
MIN_ELASTICSEARCH_VERSION = 9

_WRITER_THREAD_COUNT = 2  # for each call of `write_documents`
_DOCUMENT_BATCH_SIZE = 500
_MAX_BULK_BYTES = 10_000_000
# Permanent errors of one document. Status 400 does not identify them, because a closed index returns it too.
_DOCUMENT_ERROR_TYPES = {
    "document_parsing_exception",
    "mapper_parsing_exception",
    "strict_dynamic_mapping_exception",
}

# Both libraries log each failed request with a traceback; `translate_errors` reports it in one line.
for _logger_name in ("opensearch", "elastic_transport"):
    logging.getLogger(_logger_name).setLevel(logging.ERROR)


class SearchClient:
    """A connection to the search server. `api` is the library's client, and takes the same request bodies in both."""

    def __init__(self, url: str, api_key: str | None = None, ca_file: Path | None = None) -> None:
        """Connect to `url`. Raise ServerError if the server is unusable, and UserError if `ca_file` is invalid."""
        url_parts = urlsplit(url)
        is_https = url_parts.scheme == "https"
        self._netloc = url_parts.netloc.rpartition("@")[2]
        port_suffix = "" if url_parts.port else f":{443 if is_https else 80}"
        # Without the credentials, so that neither library can put the password in an error or a log.
        base_url = f"{url_parts.scheme}://{self._netloc}{port_suffix}{url_parts.path.rstrip('/')}"
        options: dict[str, Any] = {"headers": build_authorization_header(url, api_key)}
        if ca_file and is_https:
            options["ca_certs"] = _validate_ca_file(ca_file)
        self.api: Any = opensearchpy.OpenSearch(
            base_url, timeout=REQUEST_TIMEOUT_SECONDS, pool_maxsize=10, **options
        )
        self._helpers: Any = opensearchpy.helpers
        self._error_types: tuple[type[Exception], ...] = (opensearchpy.OpenSearchException,)
        if self._is_elasticsearch():
            self.api.close()
            self.api = elasticsearch.Elasticsearch(
                base_url, request_timeout=REQUEST_TIMEOUT_SECONDS, **options
            )
            self._helpers = import_module("elasticsearch.helpers")
            self._error_types = (
                elasticsearch.TransportError,
                elasticsearch.ApiError,
                self._helpers.ScanError,
            )

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        """Convert the client library's exceptions to ServerError."""
        try:
            yield
        except self._error_types as error:
            raise self._build_server_error(*_diagnose_error(error)) from error

    def write_documents(
        self, index_name: str, documents: Iterable[tuple[str, dict[str, Any] | None]]
    ) -> dict[str, str]:
        """Write the (id, document) pairs `documents` to `index_name`. A document of None deletes its id.

        Return the reasons for permanently rejected documents, by id. An item rejected for overload is retried.
        Raise ServerError if any failure may be transient.
        """
        actions = (
            {"_index": index_name, "_id": id}
            | ({"_source": orjson.dumps(document).decode()} if document else {"_op_type": "delete"})
            for id, document in documents
        )
        with ThreadPoolExecutor(_WRITER_THREAD_COUNT) as pool:
            batch_rejections = pool.map(self._write_batch, chunked(actions, _DOCUMENT_BATCH_SIZE))
            return {id: reason for rejections in batch_rejections for id, reason in rejections.items()}

    def scan_ids(self, index_name: str, query: dict[str, Any]) -> Iterator[str]:
        """Yield the id of every document in `index_name` that matches `query`, in no particular order."""
        body = {"query": query, "_source": False}
        for hit in self._helpers.scan(self.api, index=index_name, query=body, size=5000):
            yield hit["_id"]

    def _write_batch(self, actions: list[dict[str, Any]]) -> dict[str, str]:
        rejections = {}
        for _, action_result in self._helpers.streaming_bulk(
            self.api,
            actions,
            max_chunk_bytes=_MAX_BULK_BYTES,
            raise_on_error=False,
            yield_ok=False,
            max_retries=5,
            initial_backoff=0.5,
            filter_path="items.*._id,items.*.status,items.*.error",
        ):
            (item,) = action_result.values()
            if "error" not in item:  # the deletion of a document that does not exist
                continue
            error = item["error"] if isinstance(item["error"], dict) else {"reason": item["error"]}
            reason = str(error.get("reason"))
            if error.get("type") not in _DOCUMENT_ERROR_TYPES:
                raise self._build_server_error(f"it is not accepting documents: {reason[:200]}", "fix that")
            rejections[item["_id"]] = reason
        return rejections

    def _is_elasticsearch(self) -> bool:
        """Return True for a supported Elasticsearch and False for OpenSearch. Raise ServerError for any other."""
        with self.translate_errors():
            server_info = self.api.info(request_timeout=10)
        match server_info:
            case {"version": {"distribution": "opensearch"}}:
                return False
            case {"version": {"number": str(version)}} if major_match := re.match(r"\d+", version):
                if int(major_match[0]) >= MIN_ELASTICSEARCH_VERSION:
                    return True
                raise self._build_server_error(
                    f"it is Elasticsearch {major_match[0]}",
                    f"use version {MIN_ELASTICSEARCH_VERSION} or later",
                )
        raise self._build_server_error("it is neither Elasticsearch nor OpenSearch", "check search_url")

    def _build_server_error(self, cause: str, hint: str) -> ServerError:
        return ServerError(
            f"Cannot use the search server at {self._netloc} ({cause}); {hint}, then try again. "
            "Postgres has kept everything."
        )


def build_authorization_header(url: str, api_key: str | None = None) -> dict[str, str]:
    """Return the Authorization header for `api_key` (base64 or `id:key`), else for any credentials in `url`."""
    if api_key:
        return {"Authorization": f"ApiKey {_encode_base64(api_key) if ':' in api_key else api_key}"}
    url_parts = urlsplit(url)
    if url_parts.username:
        credentials = unquote(f"{url_parts.username}:{url_parts.password or ''}")
        return {"Authorization": f"Basic {_encode_base64(credentials)}"}
    return {}


def _encode_base64(secret: str) -> str:
    return b64encode(secret.encode()).decode()


def _validate_ca_file(path: Path) -> str:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UserError(
            f"Cannot read {path} ({cause}); set search_ca_file to the search server's CA certificate."
        ) from error
    return str(path)


def _diagnose_error(error: Exception) -> tuple[str, str]:
    """Return the cause and the hint for an `error` of either library."""
    error_class_name = type(error).__name__
    status = getattr(error, "status_code", None)
    default_hint = "check that it is running and that search_url is right"
    if status == 401:
        return "it refused the credentials", "check search_api_key, or the user and password in search_url"
    if status == 429:
        return "it is overloaded, or short of memory or disk", "wait, or add memory or disk space"
    if status == 503:
        return "it is still starting, or its disk is full", "wait, or free disk space"
    if error_class_name in ("SSLError", "TlsError"):
        return "no trusted TLS connection", "check the scheme and host in search_url, and search_ca_file"
    if "Connection" in error_class_name:
        return "no answer", default_hint
    cause = str(error).partition("\n")[0][:200]
    return cause, "grant the privileges listed in docs/operations.md" if status == 403 else default_hint
