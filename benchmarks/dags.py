"""Measures a manual run of each DAG on a workspace of `benchmarks.scale`, which it modifies.

    python -m benchmarks.dags WORKSPACE ARTICLES_FILE [DAG...]

ARTICLES_FILE is imported before the nightly DAG runs. Durations are from the trigger to the end of the run, so they
include the scheduler's latency.
"""

import sys
import time
from pathlib import Path

from benchmarks.timing import measure_successful_command
from pressgauge.jobs.operations import servers
from pressgauge.jobs.workspace import Workspace
from pressgauge.servers.airflow_api import AirflowClient

PARAMETERS_BY_DAG = {"nightly": {}, "collect": {}, "rescore": {}, "analyses": {}, "refit": {"topics": 190}}


def main(workspace_directory: str, articles_path: str, *dag_names: str) -> None:
    """Import `articles_path`, and print the state and duration of each of `dag_names` (by default, all DAGs)."""
    try:
        with Workspace(Path(workspace_directory)) as workspace:
            airflow_url = servers.start_servers(workspace)
            airflow = AirflowClient(airflow_url, *workspace.embedded_servers.get_airflow_credentials())
        # A new scheduler starts a nightly run. This untimed run ends after that one.
        airflow.run_dag("pressgauge_nightly", {})
        measure_successful_command(workspace_directory, "import", articles_path)
        for dag_name in dag_names or PARAMETERS_BY_DAG:
            start_time = time.perf_counter()
            dag_run = airflow.run_dag(f"pressgauge_{dag_name}", PARAMETERS_BY_DAG[dag_name])
            print(f"{dag_name}: {dag_run.state} in {time.perf_counter() - start_time:.0f} s", flush=True)
    finally:
        measure_successful_command(workspace_directory, "down")


if __name__ == "__main__":
    main(*sys.argv[1:])
