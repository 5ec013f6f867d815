"""The setup step of `docker compose up`: Elasticsearch users, the workspace, both schemas and the dashboards.

It runs at every start, and is idempotent. Usage: set_up.py SETUP_JSON
"""

import json
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import httpx

from pressgauge import jobs
from pressgauge.errors import PressgaugeError, ServerError

KIBANA_TIMEOUT_SECONDS = 600


def main(config_path: Path) -> None:
    """Set up the workspace in the current directory. `config_path` is the `setup.json` of `make_secrets.py`."""
    jobs.workspace.create_workspace(Path.cwd())
    config = json.loads(config_path.read_text())
    with jobs.workspace.Workspace() as workspace:
        create_search_users(workspace.servers.index_prefix, config["url"], config["passwords"])
        _ = workspace.settings  # migrates the database and applies pressgauge.toml
        _ = workspace.index  # verifies the new Elasticsearch credentials
        if subprocess.call(["airflow", "db", "migrate"]):
            raise ServerError("Airflow could not migrate its database; the cause is above.")
        wait_for_kibana(str(workspace.servers.kibana_url))
        print("Installed", ", ".join(jobs.operations.kibana.install_dashboards(workspace)))


def create_search_users(index_prefix: str, admin_url: str, passwords: Mapping[str, str]) -> None:
    """Create or update the Elasticsearch users in `passwords`, through the superuser's `admin_url`.

    `pressgauge` can write only the indices under `index_prefix`. `analyst` can read them, and edit in Kibana.
    """
    role = {"cluster": ["monitor"], "indices": [{"names": [f"{index_prefix}-*"], "privileges": ["all"]}]}
    body_by_path = {
        "user/kibana_system/_password": {"password": passwords["kibana_system"]},
        "role/pressgauge": role,
        "user/pressgauge": {"password": passwords["pressgauge"], "roles": ["pressgauge", "kibana_admin"]},
        "user/analyst": {"password": passwords["analyst"], "roles": ["editor"]},
    }
    for path, body in body_by_path.items():
        try:
            status_code = httpx.put(f"{admin_url}/_security/{path}", json=body, timeout=120).status_code
        except httpx.HTTPError:
            raise ServerError(
                "Elasticsearch did not respond; see `docker compose logs elasticsearch`."
            ) from None
        if status_code != 200:
            raise ServerError(
                f"Elasticsearch returned HTTP {status_code} for {path}; see `docker compose logs elasticsearch`."
            )


def wait_for_kibana(url: str) -> None:
    """Block until the Kibana at `url` is available. Raise ServerError after `KIBANA_TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + KIBANA_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(httpx.HTTPError):
            if httpx.get(f"{url}/api/status").is_success:
                return
        time.sleep(1)
    raise ServerError("Kibana has not started; see `docker compose logs kibana`, then start again.")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except PressgaugeError as error:
        sys.exit(f"Error: {error}")
