"""Starts, supervises and stops a workspace's servers, and reports their status."""

import logging
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pressgauge.config.servers import ServerSettings
from pressgauge.errors import PressgaugeError, UserError
from pressgauge.jobs.workspace import Workspace
from pressgauge.servers import supervisor
from pressgauge.servers.embedded import EmbeddedServers

log = logging.getLogger(__name__)

POLL_INTERVAL_SECONDS = 5.0
RETRY_DELAY_SECONDS = 30.0

_URL_PATTERN = re.compile(r"(?P<scheme>\w+://)([^/?#]*@)?(?P<host_and_path>[^@?#/][^@?#]*)([?#][^@]*)?")


@dataclass(frozen=True)
class ServerStatus:
    """A workspace's directory and its servers' URLs, without credentials. A stopped embedded server has None."""

    workspace_directory: str = field(metadata={"alias": "workspace"})
    database_url: str | None = field(metadata={"alias": "database"})  # `host:port` for the embedded server
    search_url: str | None
    airflow_url: str | None
    workbench_url: str | None
    sample_sites_url: str | None


def start_servers(workspace: Workspace) -> str:
    """Start Airflow and the other embedded servers that `workspace` uses, and return Airflow's URL."""
    task_env = {
        "PRESSGAUGE_WORKSPACE": str(workspace.directory),
        "PRESSGAUGE_TIMEZONE": workspace.settings.timezone,
    }
    if workspace.servers.sample_sites_port:
        workspace.embedded_servers.start_sample_sites()
    with ThreadPoolExecutor() as pool:
        airflow_future = pool.submit(workspace.embedded_servers.start_airflow, task_env)
        _ = workspace.index  # starts the embedded search server, or checks that the configured one responds
        return airflow_future.result()


def supervise_servers(workspace: Workspace) -> None:
    """Start the servers of `workspace` and restart any that exits. On SIGTERM or SIGINT, stop them all and return.

    Raise UserError if another process already supervises them.
    """
    with supervisor.acquire_supervisor_lock(workspace.state_directory):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with suppress(KeyboardInterrupt):
                while True:
                    _run_until_server_exits(workspace.directory)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            _stop_embedded_servers(workspace)


def stop_servers(workspace: Workspace) -> None:
    """Stop the supervisor of `workspace`, if there is one, and its embedded servers."""
    supervisor.stop_supervisor(workspace.state_directory)
    _stop_embedded_servers(workspace)


def build_service_unit(workspace: Workspace) -> str:
    """Return a systemd unit that runs `up --watch` on `workspace`. Raise UserError if it has no settings file."""
    if not workspace.settings_path.exists():
        raise UserError(
            f"A service needs a workspace directory; run `pressgauge init` in {workspace.directory}."
        )
    if omitted_variables := supervisor.list_omitted_variables():
        log.warning(
            "The service will not see %s; put that under [servers] instead", ", ".join(omitted_variables)
        )
    return supervisor.render_systemd_unit(workspace.directory)


def get_server_status(workspace: Workspace) -> ServerStatus:
    """Return the configured or embedded servers of `workspace`, without starting or contacting any."""
    server_settings = workspace.servers
    embedded_addresses = workspace.embedded_servers.get_server_addresses()
    airflow_url = embedded_addresses["airflow"] or _find_external_airflow_url(server_settings)
    return ServerStatus(
        workspace_directory=str(workspace.directory),
        database_url=redact_url(server_settings.database_url) or embedded_addresses["postgres"],
        search_url=redact_url(server_settings.search_url) or embedded_addresses["search"],
        airflow_url=airflow_url,
        workbench_url=f"{airflow_url.rstrip('/')}/pressgauge/" if airflow_url else None,
        sample_sites_url=embedded_addresses["sample_sites"],
    )


def _find_external_airflow_url(server_settings: ServerSettings) -> str | None:
    """Return the URL for browsers: Airflow's `base_url` if set, because in a container `airflow_url` is internal."""
    if not server_settings.airflow_url:
        return None
    return redact_url(os.environ.get("AIRFLOW__API__BASE_URL") or server_settings.airflow_url)


def _run_until_server_exits(directory: Path) -> None:
    """Start the servers of the workspace in `directory`. Return when one stops, or a delay after a failed start."""
    try:
        # A new Workspace is needed, because a Postgres exit breaks the previous one's connection.
        with Workspace(directory) as workspace:
            log.info("Airflow is at %s", start_servers(workspace))
    except PressgaugeError as error:
        log.error("%s Trying again in %.0f seconds.", error, RETRY_DELAY_SECONDS)
        time.sleep(RETRY_DELAY_SECONDS)
        return
    while not (stopped_names := _list_stopped_servers(workspace)):
        time.sleep(POLL_INTERVAL_SECONDS)
    log.warning("Found stopped: %s", ", ".join(stopped_names))


def _list_stopped_servers(workspace: Workspace) -> list[str]:
    """Return the names of the embedded servers that `workspace` needs and that are not running."""
    settings = workspace.servers
    is_unused = {"search": bool(settings.search_url), "sample_sites": not settings.sample_sites_port}
    addresses = workspace.embedded_servers.get_server_addresses()
    return [name for name, address in addresses.items() if not (address or is_unused.get(name))]


def _stop_embedded_servers(workspace: Workspace) -> None:
    """Stop the servers without reading the settings, so that an invalid file cannot leave them running."""
    EmbeddedServers(workspace.state_directory, ServerSettings()).stop_servers()


def redact_url(url: str | None) -> str | None:
    """Return `url` without credentials, query and fragment, or "external" if their extent is ambiguous."""
    if url is None:
        return None
    match = _URL_PATTERN.fullmatch(url)
    return match["scheme"] + match["host_and_path"] if match else "external"
