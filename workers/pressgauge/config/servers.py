"""Server URLs, credentials and ports. They are specific to one machine, so they are never stored in Postgres."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from pressgauge.articles import is_http_url
from pressgauge.config.base_model import StrictModel

Port = Annotated[int, Field(ge=1, le=65535)]


class ServerSettings(StrictModel):
    """The `[servers]` table. A server without a URL is embedded, and one without a port takes a free port."""

    database_url: str | None = Field(default=None, repr=False)
    search_url: str | None = Field(default=None, repr=False)  # may hold user:password@
    search_api_key: str | None = Field(default=None, repr=False)  # overrides user:password@
    search_ca_file: str | None = None  # absolute, or relative to the workspace directory
    kibana_url: str | None = Field(default=None, repr=False)
    index_prefix: str = Field(default="pressgauge", pattern=r"^[a-z0-9][a-z0-9_-]*$")
    # Apprise URLs, as a list or as one string separated by spaces.
    notify_urls: str | list[str] = Field(default=[], repr=False)
    heartbeat_url: str | None = Field(default=None, pattern=r"^https?://\S+$", repr=False)
    airflow_url: str | None = Field(default=None, repr=False)  # of an external Airflow, for `doctor`
    postgres_port: Port | None = None
    search_port: Port | None = None
    airflow_port: Port | None = None
    sample_sites_port: Port | None = None  # the first of nine ports; only the demo sets it

    @field_validator(
        "database_url", "search_url", "kibana_url", "heartbeat_url", "airflow_url", mode="before"
    )
    @classmethod
    def _convert_empty_to_none(cls, url: object) -> object:
        return None if url == "" else url

    @field_validator("search_url", "kibana_url", "airflow_url")
    @classmethod
    def _validate_http_url(cls, url: str | None) -> str | None:
        if url and not _is_well_formed_url(url):
            raise ValueError(
                "the URL is malformed; write it as https://user:password@host:port, "
                "with any / ? # in the password as %2F %3F %23"
            )
        return url

    @field_validator("database_url")
    @classmethod
    def _validate_database_url(cls, url: str | None) -> str | None:
        """Reject an unescaped @ or / in the password: libpq would show the rest of it in errors, as host or port."""
        if url and re.match(r"postgres(ql)?://[^/@]*(@[^?]*@|:[^/@]*/[^?]*@)", url):
            raise ValueError("the URL is malformed; write any @ or / in the password as %40 or %2F")
        return url

    @field_validator("search_api_key")
    @classmethod
    def _validate_api_key(cls, api_key: str | None) -> str | None:
        if api_key and not re.fullmatch(r"\s*[!-~]+\s*", api_key):
            raise ValueError("this is not an API key; give its `encoded` value, or id:key")
        return api_key and api_key.strip()


def _is_well_formed_url(url: str) -> bool:
    """Return whether `url` is an HTTP URL with no @ after the host.

    Such an @ means that an unescaped character ended the password early, so part of it would be shown as the host.
    """
    return is_http_url(url) and "@" not in "".join(urlsplit(url)[2:])
