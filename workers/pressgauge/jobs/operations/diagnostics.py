"""The checks of `pressgauge doctor`: everything that a nightly run depends on, with a hint for each problem."""

import shutil
import ssl
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

import httpx
from rich.filesize import decimal

from pressgauge.config import settings_file
from pressgauge.config.servers import ServerSettings
from pressgauge.errors import PressgaugeError, ServerError
from pressgauge.jobs.collecting.health import HealthState, load_source_health
from pressgauge.jobs.operations.servers import get_server_status, redact_url
from pressgauge.jobs.pipeline import housekeeping
from pressgauge.jobs.preprocessing import evidence
from pressgauge.jobs.workspace import Workspace
from pressgauge.search.kibana.api import KibanaClient
from pressgauge.servers import airflow
from pressgauge.servers.ports import LOOPBACK_HOST
from pressgauge.servers.postgres import PostgresServer
from pressgauge.store import nightly_runs, scoring_versions, work_queue
from pressgauge.store.work_queue import Stage

MAX_NIGHTLY_RUN_AGE = timedelta(hours=30)  # one day, plus time for a slow run
LOW_DISK_WARNING_BYTES = 5 * 10**9
MIN_FREE_BYTES = 10**9
_STAGE_LABELS = {
    Stage.PREPROCESS: "preparing",
    Stage.SCORE: "scoring",
    Stage.ENCODE: "encoding",
    Stage.TAG: "the analyses",
    Stage.INDEX: "indexing",
}
_SOURCE_HINTS = {
    HealthState.BLOCKED: "raise delay_seconds, ask the outlet, or `pressgauge source pause` it",
    HealthState.BROKEN: "`pressgauge source preview` its address to see why",
    HealthState.INCOMPLETE: "the next nights try again; `pressgauge source days` lists the days",
    HealthState.QUIET: "check that the outlet still publishes there",
}


class CheckState(StrEnum):
    """The state of a check result. `doctor` prints the values."""

    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class CheckResult:
    """One result of the check `check_name`. `hint` says what to do about it, and may be empty."""

    check_name: str = field(metadata={"alias": "check"})
    state: CheckState
    message: str = field(metadata={"alias": "found"})
    hint: str = field(metadata={"alias": "remedy"})


class _Outcome(NamedTuple):
    """A `CheckResult` without the name of its check."""

    state: CheckState
    message: str
    hint: str = ""


type _CheckFunction = Callable[[Workspace], Iterator[_Outcome]]


def run_checks(workspace: Workspace) -> list[CheckResult]:
    """Run all checks on `workspace`, and return their results. A check may have several, or none.

    A failed or skipped check skips only the checks that depend on it.
    """
    results: list[CheckResult] = []
    passed_names: set[str] = set()
    for name, check, prerequisite in _CHECKS:
        if prerequisite and prerequisite not in passed_names:
            results.append(CheckResult(name, CheckState.SKIPPED, f"it needs {prerequisite}", ""))
            continue
        outcomes = _run_check(check, workspace)
        results += [CheckResult(name, *outcome) for outcome in outcomes]
        if all(outcome.state in (CheckState.OK, CheckState.WARNING) for outcome in outcomes):
            passed_names.add(name)
    return results


def _run_check(check: _CheckFunction, workspace: Workspace) -> list[_Outcome]:
    """Return the outcomes of `check`, or one failed outcome if it raises."""
    try:
        return list(check(workspace))
    except PressgaugeError as error:
        cause, _, hint = str(error).rstrip(".").partition("; ")
        return [_Outcome(CheckState.FAILED, cause, hint)]
    except Exception as error:  # only its type is shown, because its message may hold a secret
        message = f"the check ended in {type(error).__name__}"
        return [_Outcome(CheckState.FAILED, message, "`pressgauge run` shows more")]


def _check_configuration(workspace: Workspace) -> Iterator[_Outcome]:
    _ = workspace.servers  # validates the entire settings file and the environment
    path = workspace.settings_path
    yield _Outcome(CheckState.OK, f"{path} is valid" if path.exists() else "it comes from the environment")
    is_readable_by_others = path.exists() and path.stat().st_mode & 0o044
    if is_readable_by_others and settings_file.read_settings_file(path).servers != ServerSettings():
        message = "other users can read the file, which may hold secrets"
        yield _Outcome(CheckState.WARNING, message, "`chmod 600` it")


def _check_disk_space(workspace: Workspace) -> Iterator[_Outcome]:
    directory = next(path for path in (workspace.directory, *workspace.directory.parents) if path.exists())
    free_bytes = shutil.disk_usage(directory).free
    message = f"{decimal(free_bytes)} free for {directory}"
    if free_bytes >= LOW_DISK_WARNING_BYTES:
        yield _Outcome(CheckState.OK, message)
    else:
        state = CheckState.FAILED if free_bytes < MIN_FREE_BYTES else CheckState.WARNING
        yield _Outcome(state, message, "make room, or lower keep_pages_days and the days under [retention]")


def _check_postgres(workspace: Workspace) -> Iterator[_Outcome]:
    configured_url = workspace.servers.database_url
    if not configured_url and not (workspace.state_directory / PostgresServer.name).exists():
        hint = "`pressgauge source add` a site, or `import` a file"
        yield _Outcome(CheckState.SKIPPED, "nothing is stored yet", hint)
        return
    was_stopped = not (configured_url or workspace.embedded_servers.get_server_addresses()["postgres"])
    workspace.connect_database().close()
    suffix = ", started for these checks" if was_stopped else ""
    yield _Outcome(CheckState.OK, f"{get_server_status(workspace).database_url} answers{suffix}")


def _check_settings(workspace: Workspace) -> Iterator[_Outcome]:
    revision, settings = workspace.load_latest_settings()
    yield _Outcome(CheckState.OK, f"revision {revision}, with days in {settings.timezone}")


def _check_search_server(workspace: Workspace) -> Iterator[_Outcome]:
    url = get_server_status(workspace).search_url
    if not url:
        yield _Outcome(CheckState.OK, "the embedded server is stopped, and starts when it is needed")
        return
    with workspace.index.client.translate_errors():
        has_index = workspace.index.has_active_generation()
    if has_index:
        yield _Outcome(CheckState.OK, f"{url} serves the index")
    else:
        yield _Outcome(CheckState.WARNING, f"{url} answers, and has no index", "`pressgauge run` builds it")


def _check_airflow(workspace: Workspace) -> Iterator[_Outcome]:
    configured_url = workspace.servers.airflow_url
    url = redact_url(configured_url) or workspace.embedded_servers.get_server_addresses()["airflow"]
    if not url:
        hint = "`pressgauge up`, set airflow_url to your own, or call `pressgauge run` from cron"
        yield _Outcome(CheckState.WARNING, "none is running here, so it starts no night", hint)
        return
    hint = "start it again, and check airflow_url" if configured_url else "`pressgauge down`, then `up`"
    health = _fetch_health(workspace, url, airflow.HEALTH_PATH, hint)
    if unhealthy_components := airflow.list_unhealthy_components(health):
        yield _Outcome(CheckState.FAILED, f"{url} has no healthy {' or '.join(unhealthy_components)}", hint)
    else:
        yield _Outcome(CheckState.OK, f"{url} is healthy")


def _check_kibana(workspace: Workspace) -> Iterator[_Outcome]:
    if not workspace.servers.kibana_url:
        return
    url = KibanaClient(workspace.servers, workspace.directory).url
    hint = "see Kibana's log, and check kibana_url"
    health = _fetch_health(workspace, url, "/api/status", hint)
    level = health.get("status", {}).get("overall", {}).get("level")
    if level == "available":
        yield _Outcome(CheckState.OK, f"{url} is available")
    else:
        state = CheckState.WARNING if level == "degraded" else CheckState.FAILED
        yield _Outcome(state, f"{url} is {level or 'not ready'}", hint)


def _check_encoder(workspace: Workspace) -> Iterator[_Outcome]:
    encoder_name = workspace.settings.scoring.encoder
    version = scoring_versions.find_active_version(workspace.database)
    if not encoder_name:
        yield _Outcome(CheckState.OK, "none is set")
    elif version and version.encoder_id and version.settings.scoring.encoder == encoder_name:
        evidence.EvidenceReader.from_version(workspace.database, version).encoder.encode(["A test."])
        yield _Outcome(CheckState.OK, f"{encoder_name} works, and is the one that made the scores")
    else:
        hint = "`pressgauge run` fetches it and does that"
        yield _Outcome(CheckState.WARNING, f"{encoder_name} has made no scores yet", hint)


def _check_backlog(workspace: Workspace) -> Iterator[_Outcome]:
    queued_counts = {
        label: work_queue.count_queued_keys(workspace.database, stage)
        for stage, label in _STAGE_LABELS.items()
    }
    if backlogs := [f"{count:,} await {label}" for label, count in queued_counts.items() if count]:
        hint = "the next night or `pressgauge run` does that"
        yield _Outcome(CheckState.WARNING, f"of the articles, {', '.join(backlogs)}", hint)
    else:
        yield _Outcome(CheckState.OK, "no article is waiting")


def _check_sources(workspace: Workspace) -> Iterator[_Outcome]:
    sources = [source for source in workspace.settings.sources if not source.paused]
    health_reports = load_source_health(workspace, sources)
    if sources and all(
        health.state in (HealthState.BLOCKED, HealthState.BROKEN) for health in health_reports
    ):
        yield _Outcome(CheckState.FAILED, "no source gives articles", "check the network, then each source")
    else:
        healthy_count = sum(health.state == HealthState.HEALTHY for health in health_reports)
        message = f"{healthy_count} of {len(sources)} are healthy" if sources else "none is crawled"
        yield _Outcome(CheckState.OK, message)
    for source, health in zip(sources, health_reports, strict=True):
        if hint := _SOURCE_HINTS.get(health.state):
            yield _Outcome(CheckState.WARNING, f"{source.name} is {health.state}: {health.cause}", hint)


def _check_nightly_run(workspace: Workspace) -> Iterator[_Outcome]:
    database = workspace.database
    last_day = housekeeping.find_last_successful_day(workspace)
    reference_time = nightly_runs.find_last_finish_time(database) or nightly_runs.find_first_source_time(
        database
    )
    is_overdue = reference_time is not None and datetime.now(UTC) - reference_time > MAX_NIGHTLY_RUN_AGE
    hint = "see why in Airflow or cron's log; `pressgauge run` catches up, and `service` outlives reboots"
    if last_day is None and is_overdue:
        yield _Outcome(CheckState.FAILED, "none has ever gone through", hint)
    elif last_day is None:
        yield _Outcome(CheckState.OK, "none is due yet")
    elif is_overdue or last_day < housekeeping.get_yesterday(workspace) - timedelta(days=1):
        yield _Outcome(CheckState.FAILED, f"stale: the last good night covered {last_day}", hint)
    else:
        yield _Outcome(CheckState.OK, f"the last good night covered {last_day}")


def _fetch_health(workspace: Workspace, base_url: str, path: str, hint: str) -> dict[str, Any]:
    """Return the JSON object at `path` of `base_url`, whatever the HTTP status. Raise ServerError if there is none."""
    ssl_context = ssl.create_default_context()
    if workspace.ca_file:
        ssl_context.load_verify_locations(workspace.ca_file)
    try:
        # A proxy cannot reach servers on this machine's loopback interface.
        is_local = httpx.URL(base_url).host in (LOOPBACK_HOST, "localhost")
        url = base_url.rstrip("/") + path
        return dict(httpx.get(url, verify=ssl_context, timeout=10, trust_env=not is_local).json())
    except httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError:
        raise ServerError(f"{base_url} gave no account of its health; {hint}.") from None


# (name, function, name of the check that must pass first), in the order of execution.
_CHECKS: list[tuple[str, _CheckFunction, str | None]] = [
    ("configuration", _check_configuration, None),
    ("disk", _check_disk_space, None),
    ("Postgres", _check_postgres, "configuration"),
    ("search", _check_search_server, "configuration"),
    ("Airflow", _check_airflow, "configuration"),
    ("Kibana", _check_kibana, "configuration"),
    ("settings", _check_settings, "Postgres"),
    ("encoder", _check_encoder, "settings"),
    ("backlog", _check_backlog, "settings"),
    ("sources", _check_sources, "settings"),
    ("night", _check_nightly_run, "settings"),
]
