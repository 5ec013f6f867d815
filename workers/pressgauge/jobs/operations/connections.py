"""Resolves the workspace of an Airflow task or of the workbench, from the environment and Airflow Connections."""

import os
from contextlib import suppress
from urllib.parse import quote, urlencode, urlsplit

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowNotFoundException

from pressgauge.errors import UserError
from pressgauge.jobs.workspace import Workspace

_HTTP_SCHEMES = ("http", "https")


def resolve_workspace() -> Workspace:
    """Return the workspace of this Airflow process.

    Each server's URL comes from the environment, else from its Connection, else from the settings file. Raise
    UserError if there is no settings file and a URL is missing.
    """
    server_overrides: dict[str, str] = {}
    for variable, connection_id, build_settings in [
        ("PRESSGAUGE_DATABASE_URL", "pressgauge_postgres", build_database_settings),
        ("PRESSGAUGE_SEARCH_URL", "pressgauge_search", build_search_settings),
    ]:
        if not os.environ.get(variable):
            with suppress(AirflowNotFoundException):
                server_overrides |= build_settings(Connection.get(connection_id))
    try:
        workspace = Workspace(server_overrides=server_overrides)
    except UserError:
        raise _build_missing_connection_error("pressgauge_postgres", "PRESSGAUGE_DATABASE_URL") from None
    # With neither, each worker would start its own embedded search server.
    if not (workspace.settings_path.exists() or workspace.servers.search_url):
        raise _build_missing_connection_error("pressgauge_search", "PRESSGAUGE_SEARCH_URL")
    return workspace


def build_database_settings(connection: Connection) -> dict[str, str]:
    """Return the `database_url` setting for `connection`, whose Extra holds libpq parameters such as `sslmode`."""
    host = quote(connection.host or "", safe="") + (f":{connection.port}" if connection.port else "")
    database_name = quote(connection.schema or "", safe="")
    query = urlencode(connection.extra_dejson, quote_via=quote)
    url = f"postgresql://{_format_userinfo(connection)}{host}/{database_name}?{query}"
    return {"database_url": url.removesuffix("?")}


def build_search_settings(connection: Connection) -> dict[str, str]:
    """Return the search settings of [servers] for `connection`.

    A password without a login is an API key. Extra may hold `api_key`, `ca_file` and `index_prefix`.
    """
    host = connection.host or ""
    extra = connection.extra_dejson
    scheme = next(
        (candidate for candidate in (connection.schema, connection.conn_type) if candidate in _HTTP_SCHEMES),
        "https",
    )
    url_parts = urlsplit(host if "://" in host else f"{scheme}://{host}")
    port_suffix = f":{connection.port}" if connection.port and not url_parts.port else ""
    netloc = f"{_format_userinfo(connection)}{url_parts.netloc}{port_suffix}"
    settings = {
        "search_url": url_parts._replace(netloc=netloc).geturl(),
        "search_api_key": extra.get("api_key") or (None if connection.login else connection.password),
        "search_ca_file": extra.get("ca_file"),
        "index_prefix": extra.get("index_prefix"),
    }
    return {key: value for key, value in settings.items() if value}


def _format_userinfo(connection: Connection) -> str:
    credentials = [quote(value, safe="") for value in (connection.login, connection.password) if value]
    return f"{':'.join(credentials)}@" if connection.login else ""


def _build_missing_connection_error(connection_id: str, variable: str) -> UserError:
    return UserError(
        f"Airflow has no workspace directory; add the Connection {connection_id}, or set {variable}."
    )
