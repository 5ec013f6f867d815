"""Ends a nightly run: deletes expired data, records the day, and sends the heartbeat."""

import logging
from datetime import date, datetime, timedelta

import httpx

from pressgauge.jobs.scoring.versions import MODEL_BUILD_LOCK
from pressgauge.jobs.workspace import Workspace
from pressgauge.servers import logs
from pressgauge.store import nightly_runs, pages, retention

log = logging.getLogger(__name__)

_MAX_HEARTBEAT_ATTEMPTS = 3
_HEARTBEAT_TIMEOUT_SECONDS = 10

# httpx logs each request's URL, and `heartbeat_url` is a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)


def finish_nightly_run(workspace: Workspace, day: date) -> None:
    """Apply retention, record `day` as the last full day covered, and send the heartbeat.

    Call this after a successful nightly run, and never for a backfill. A failed heartbeat is only logged.
    """
    apply_retention(workspace)
    nightly_runs.record_nightly_run(workspace.database, day)
    if url := workspace.servers.heartbeat_url:
        _send_heartbeat(url)


def find_last_successful_day(workspace: Workspace) -> date | None:
    """Return the latest day that a successful nightly run covered, or None."""
    return nightly_runs.find_last_run_day(workspace.database)


def get_yesterday(workspace: Workspace) -> date:
    """Return yesterday's date in the time zone of `workspace`."""
    return datetime.now(workspace.settings.zone_info).date() - timedelta(days=1)


def apply_retention(workspace: Workspace) -> None:
    """Delete the expired pages, crawl reports, versions, vectors and logs of `workspace`. Articles stay."""
    database = workspace.database
    settings = workspace.settings
    pages.delete_expired_pages(database, settings.crawling.keep_pages_days)
    retention.expire_crawls(database, [source.url for source in settings.sources])
    if not database.is_locked(MODEL_BUILD_LOCK):  # a refit can be slow, and the next run catches up
        with database.acquire_lock(MODEL_BUILD_LOCK):
            retention.expire_versions(database, settings.retention.versions_days)
            retention.expire_vectors(database)
    logs.rotate_and_expire_logs(workspace.state_directory / "logs", settings.retention.logs_days)


def _send_heartbeat(url: str) -> None:
    for _ in range(_MAX_HEARTBEAT_ATTEMPTS):
        try:
            with httpx.stream(
                "GET", url, timeout=_HEARTBEAT_TIMEOUT_SECONDS, follow_redirects=True
            ) as response:
                if response.is_success:
                    return
                cause = f"status {response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            cause = type(error).__name__  # its message may repeat the URL
    log.warning("The nightly run succeeded, but its heartbeat failed (%s); check heartbeat_url", cause)
