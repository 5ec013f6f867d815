"""Accesses a workspace from outside the product: by the command line, SQL and the search server's HTTP API."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import httpx
import platformdirs
import psycopg2
from click.testing import CliRunner

from pressgauge.cli import main

# The other index settings are assigned by the server.
_PORTABLE_INDEX_SETTINGS = ("analysis", "mapping", "number_of_shards", "auto_expand_replicas", "query")
_MAX_DOCUMENT_COUNT = 10_000


@dataclass(frozen=True)
class WorkspaceClient:
    directory: Path
    database_url: str
    search_url: str
    index_prefix: str

    def run_command(self, *arguments, check=True):
        return run_command(self.directory, *arguments, check=check)

    def run_json_command(self, *arguments):
        return json.loads(self.run_command(*arguments, "--json"))

    def run_airflow_tasks(self):
        """Run `airflow_probe.py` in a subprocess, because Airflow reconfigures logging, and return its report."""
        with tempfile.TemporaryDirectory() as airflow_home:
            report_path = Path(airflow_home) / "report.json"
            environment = os.environ | {
                "AIRFLOW_HOME": airflow_home,
                "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
                "PRESSGAUGE_DATABASE_URL": self.database_url,
                "PRESSGAUGE_SEARCH_URL": self.search_url,
                "PRESSGAUGE_INDEX_PREFIX": self.index_prefix,
            }
            command = [sys.executable, "-P", Path(__file__).with_name("airflow_probe.py"), report_path]
            process = subprocess.run(command, env=environment, cwd=airflow_home, capture_output=True)
            assert process.returncode == 0, process.stderr.decode()
            return json.loads(report_path.read_text())

    def execute_sql(self, statement):
        """Commit `statement` and return its rows, if it has any."""
        with closing(psycopg2.connect(self.database_url)) as connection, connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def list_columns(self):
        """Return the column names of each table except `migrations`."""
        return dict(
            self.execute_sql("""
                SELECT table_name, array_agg(column_name::text) FROM information_schema.columns
                WHERE table_schema = 'public' AND table_name <> 'migrations' GROUP BY 1 ORDER BY 1
            """)
        )

    def read_rows(self, columns_by_table):
        """Return the sorted rows of each table, as text."""
        rows_by_table = {}
        for table, columns in columns_by_table.items():
            column_list = ", ".join(f'"{column}"' for column in columns)
            rows = self.execute_sql(f'SELECT ROW({column_list})::text FROM "{table}"')
            rows_by_table[table] = sorted(row for (row,) in rows)
        return rows_by_table

    def dump_database(self):
        return self._run_postgres_program("pg_dump", "--no-owner", "--no-privileges")

    def load_database(self, dump):
        self._run_postgres_program("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "-1", "-f-", stdin=dump)

    def dump_indices(self):
        """Return each index's definition and documents, by its name without the prefix."""
        prefix, indices = f"{self.index_prefix}-", {}
        for name, index in sorted(self._request("GET", f"{prefix}*").items()):
            hits = self._request("GET", f"{name}/_search?size={_MAX_DOCUMENT_COUNT}")["hits"]["hits"]
            settings = index["settings"]["index"]
            indices[name.removeprefix(prefix)] = {
                "aliases": [alias.removeprefix(prefix) for alias in index["aliases"]],
                "settings": {key: settings[key] for key in _PORTABLE_INDEX_SETTINGS if key in settings},
                "mappings": index["mappings"],
                "documents": {hit["_id"]: hit["_source"] for hit in hits},
            }
        return indices

    def load_indices(self, indices):
        """Create the indices that `dump_indices` returned, under this workspace's prefix."""
        prefix = f"{self.index_prefix}-"
        for name, index in indices.items():
            aliases = {prefix + alias: {} for alias in index["aliases"]}
            definition = {"aliases": aliases, "settings": index["settings"], "mappings": index["mappings"]}
            self._request("PUT", prefix + name, json.dumps(definition))
            lines = [
                json.dumps(line) + "\n"
                for document_id, document in index["documents"].items()
                for line in ({"index": {"_id": document_id}}, document)
            ]
            assert not self._request("POST", f"{prefix}{name}/_bulk?refresh=true", "".join(lines))["errors"]

    def _request(self, method, path, body=None):
        url, headers = f"{self.search_url.rstrip('/')}/{path}", {"Content-Type": "application/json"}
        response = httpx.request(method, url, content=body, headers=headers, timeout=60, trust_env=False)
        assert response.is_success, response.text
        return response.json()

    def _run_postgres_program(self, name, *options, stdin=None):
        """Use the programs that are installed with the embedded server."""
        program = max(platformdirs.user_cache_path("pressgauge").glob(f"postgresql-*/bin/{name}"))
        process = subprocess.run([program, *options, self.database_url], input=stdin, capture_output=True)
        assert process.returncode == 0, process.stderr.decode()
        return process.stdout


def run_command(directory, *arguments, check=True):
    """Run `pressgauge` in the workspace `directory` and return its output. `check` requires exit code 0."""
    arguments = [*map(str, arguments), "--workspace", str(directory)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0 or not check, f"{arguments}: {result.stderr}"
    return result.stdout
