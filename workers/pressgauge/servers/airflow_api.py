"""A client of Airflow's REST API that starts DAG runs and waits for them."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from pressgauge.errors import ServerError, UserError

log = logging.getLogger(__name__)

_FINISHED_STATES = {"success", "failed"}
_DAG_PARSE_TIMEOUT_SECONDS = 120
_POLL_INTERVAL_SECONDS = 1
_PAGE_SIZE = 100


@dataclass(frozen=True)
class DagRunResult:
    """A finished DAG run. `task_states` is keyed by `task_id`, or by `task_id[map_index]` for a mapped task."""

    id: str
    state: str
    task_states: dict[str, str]


class AirflowClient:
    """Calls the Airflow at `url` as `username`, with the password in `password_file`.

    A method raises ServerError if a request fails, or if a wait for runs exceeds `timeout_seconds`.
    """

    def __init__(self, url: str, username: str, password_file: Path, timeout_seconds: float = 3600) -> None:
        self._url = url
        self._username = username
        self._password_file = password_file
        self._timeout_seconds = timeout_seconds
        # A proxy from the environment would see the password.
        self._client = httpx.Client(
            base_url=url, timeout=60, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0)
        )

    def run_backfill(self, dag_id: str, first_day: date, last_day: date, max_active_runs: int = 3) -> None:
        """Run `dag_id` for the logical dates from `first_day` to `last_day`, and wait for the runs.

        Days that succeeded earlier are not rerun. Raise UserError if the DAG is paused or a run fails.
        """
        self._wait_for_dag(dag_id)
        start, end = f"{first_day}T00:00:00Z", f"{last_day}T00:00:00Z"
        date_filters = {"logical_date_gte": start, "logical_date_lte": end}
        successful_runs = self._fetch_all_pages(
            f"dags/{dag_id}/dagRuns", "dag_runs", state="success", **date_filters
        )
        if len(successful_runs) > (last_day - first_day).days:
            return
        request_body = {
            "dag_id": dag_id,
            "from_date": start,
            "to_date": end,
            "reprocess_behavior": "failed",
            "max_active_runs": max_active_runs,
        }
        timeout_message = f"An earlier backfill of {dag_id} is still running"
        for _ in self._poll_until_timeout(timeout_message, self._timeout_seconds):
            response = self._send_request("POST", "backfills", json=request_body)
            if response.status_code != httpx.codes.CONFLICT:
                _parse_response(response)
                break
        runs = self._wait_for_runs(dag_id, date_filters)
        if failed_runs := [run for run in runs if run.state != "success"]:
            failed_tasks = sorted(
                {task for run in failed_runs for task, state in run.task_states.items() if state == "failed"}
            )
            raise UserError(
                f"{len(failed_runs)} of {len(runs)} runs of {dag_id} failed (tasks: {', '.join(failed_tasks)}); "
                f"read the logs at {self._url}/dags/{dag_id}/runs or in the workspace's "
                f".pressgauge/logs/airflow/dag_id={dag_id}, then run the command again."
            )

    def run_dag(self, dag_id: str, conf: Mapping[str, object]) -> DagRunResult:
        """Trigger a manual run of `dag_id` with the parameters `conf`, and return it once it succeeds or fails.

        Raise UserError if the DAG is paused.
        """
        self._wait_for_dag(dag_id)
        request_body = {"logical_date": None, "conf": dict(conf)}
        response = self._send_request("POST", f"dags/{dag_id}/dagRuns", json=request_body)
        [run] = self._wait_for_runs(dag_id, {"run_id_pattern": _parse_response(response)["dag_run_id"]})
        return run

    def _wait_for_dag(self, dag_id: str) -> None:
        """Wait until Airflow has parsed `dag_id`. Raise UserError if it is paused."""
        timeout_message = f"Airflow has not found the DAG {dag_id}"
        for _ in self._poll_until_timeout(timeout_message, _DAG_PARSE_TIMEOUT_SECONDS):
            response = self._send_request("GET", f"dags/{dag_id}")
            if response.status_code != httpx.codes.NOT_FOUND and not _parse_response(response)["is_stale"]:
                if response.json()["is_paused"]:
                    raise UserError(f"The DAG {dag_id} is paused; unpause it at {self._url}/dags/{dag_id}.")
                return

    def _wait_for_runs(self, dag_id: str, filters: Mapping[str, str]) -> list[DagRunResult]:
        """Return the runs of `dag_id` that match the query parameters `filters`, once all have finished."""
        logged_progress = ""
        for _ in self._poll_until_timeout(f"The runs of {dag_id} have not finished", self._timeout_seconds):
            runs = self._fetch_all_pages(f"dags/{dag_id}/dagRuns", "dag_runs", **filters)
            state_counts = Counter(run["state"] for run in runs)
            progress = ", ".join(f"{count} {state}" for state, count in sorted(state_counts.items()))
            if progress != logged_progress:
                log.info("Runs of %s: %s", dag_id, progress)
                logged_progress = progress
            if state_counts.keys() <= _FINISHED_STATES:
                break
        return [
            DagRunResult(run["dag_run_id"], run["state"], self._fetch_task_states(dag_id, run["dag_run_id"]))
            for run in runs
        ]

    def _fetch_task_states(self, dag_id: str, run_id: str) -> dict[str, str]:
        tasks = self._fetch_all_pages(
            f"dags/{dag_id}/dagRuns/{quote(run_id, safe='')}/taskInstances", "task_instances"
        )
        return {
            task["task_id"] + (f"[{task['map_index']}]" if task["map_index"] >= 0 else ""): task["state"]
            for task in tasks
        }

    def _poll_until_timeout(self, timeout_message: str, timeout_seconds: float) -> Iterator[None]:
        """Yield once per poll interval. After `timeout_seconds`, raise ServerError with `timeout_message`."""
        deadline = time.monotonic() + timeout_seconds
        while time.monotonic() < deadline:
            yield
            time.sleep(_POLL_INTERVAL_SECONDS)
        raise ServerError(f"{timeout_message} after {timeout_seconds:.0f} seconds; see why at {self._url}.")

    def _fetch_all_pages(self, path: str, items_key: str, **filters: str) -> list[dict[str, Any]]:
        items: list[dict[str, Any]] = []
        while True:
            params = {**filters, "order_by": "id", "limit": _PAGE_SIZE, "offset": len(items)}
            page = _parse_response(self._send_request("GET", path, params=params))[items_key]
            items += page
            if len(page) < _PAGE_SIZE:
                return items

    def _send_request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Send a request to `path` under `/api/v2/`, fetching an access token on first use."""
        try:
            if "Authorization" not in self._client.headers:
                password = self._password_file.read_text().strip()
                credentials = {"username": self._username, "password": password}
                token = _parse_response(self._client.post("/auth/token", json=credentials))["access_token"]
                self._client.headers["Authorization"] = f"Bearer {token}"
            return self._client.request(method, f"/api/v2/{path}", **options)
        except httpx.TransportError as error:
            raise ServerError(f"Airflow does not respond at {self._url}; run `pressgauge up`.") from error


def _parse_response(response: httpx.Response) -> Any:
    """Return the JSON body of `response`. Raise ServerError for a 4xx or 5xx status."""
    if response.is_error:
        reason = " ".join(response.text.split())[:200]
        raise ServerError(
            f"Airflow refused {response.url.path} ({response.status_code} {reason}); "
            "see .pressgauge/logs/airflow.log in the workspace."
        )
    return response.json()
