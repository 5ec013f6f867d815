"""The DAG files without a scheduler. Airflow is imported in a subprocess, since it reconfigures logging."""

import json
import os
import subprocess
import sys

import pytest
from psycopg2.extensions import parse_dsn

from pressgauge.shipped import shipped

pytestmark = pytest.mark.slow

PARSE_SCRIPT = """
import json, socket, sys
from airflow import plugins_manager
from airflow.dag_processing.dagbag import DagBag
from airflow.sdk import Connection

def refuse_connection(*_):
    raise AssertionError("a DAG file opened a connection")

socket.socket.connect = refuse_connection
sys.path.append(sys.argv[1])
dag_bag = DagBag(sys.argv[1])
assert not dag_bag.import_errors, dag_bag.import_errors
assert "pressgauge" in [plugin["name"] for plugin in plugins_manager.get_plugin_info()]
assert not {"numba", "scrapy", "pressgauge.jobs.workspace", "pressgauge.web"} & sys.modules.keys()

from pressgauge.jobs.operations import connections

def describe_task(task):
    return {"pool": task.pool, "priority": task.priority_weight, "has_timeout": bool(task.execution_timeout)}

print(json.dumps({
    "docs": {dag_id: dag.doc_md for dag_id, dag in dag_bag.dags.items()},
    "tasks": {
        dag_id: {task.task_id: describe_task(task) for task in dag.tasks} for dag_id, dag in dag_bag.dags.items()
    },
    "settings": {
        name: getattr(connections, f"build_{name.split()[0]}_settings")(Connection(conn_id="any", **fields))
        for name, fields in json.loads(sys.argv[2]).items()
    },
}))
"""

SPECIAL_CHARACTER_PASSWORD = "p@ss/w:rd%+ #?"
CONNECTIONS = {
    "database": {
        "host": "db.example",
        "port": 6432,
        "login": "me",
        "password": SPECIAL_CHARACTER_PASSWORD,
        "schema": "news",
        "extra": '{"sslmode": "require", "options": "-c a=b"}',
    },
    "search by login": {"uri": "http://me:a%40b@es.example:9200"},
    "search by key": {"host": "es.example", "password": "a2V5", "extra": '{"ca_file": "/ca.pem"}'},
    "search by extra": {
        "host": "http://es.example/path",
        "port": 81,
        "extra": '{"api_key": "a2V5", "index_prefix": "kz"}',
    },
}


@pytest.fixture(scope="module")
def parse_result(tmp_path_factory):
    """The JSON that `PARSE_SCRIPT` prints: each DAG's docs and tasks, and the settings for `CONNECTIONS`."""
    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path_factory.mktemp("airflow")),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(shipped("plugins")),
        "PRESSGAUGE_POOL": "news",
    }
    command = [sys.executable, "-c", PARSE_SCRIPT, shipped("dags"), json.dumps(CONNECTIONS)]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


def test_dags_and_the_plugin_load_without_connections_or_jobs_and_document_every_task(parse_result):
    assert {"pressgauge_collect", "pressgauge_nightly", "pressgauge_refit"} <= parse_result["docs"].keys()
    for dag_id, tasks in parse_result["tasks"].items():
        assert [task_id for task_id in tasks if f"`{task_id}`" not in parse_result["docs"][dag_id]] == []


def test_every_task_has_a_timeout_and_the_configured_pool_and_backfill_has_the_lowest_priority(parse_result):
    tasks = [task for tasks in parse_result["tasks"].values() for task in tasks.values()]
    assert {(task["pool"], task["has_timeout"]) for task in tasks} == {("news", True)}
    nightly_tasks = dict(parse_result["tasks"]["pressgauge_nightly"])
    assert nightly_tasks.pop("backfill")["priority"] < min(
        task["priority"] for task in nightly_tasks.values()
    )


def test_a_postgres_connection_preserves_special_characters_in_the_password_and_its_parameters(parse_result):
    assert parse_dsn(parse_result["settings"]["database"]["database_url"]) == {
        "host": "db.example",
        "port": "6432",
        "user": "me",
        "password": SPECIAL_CHARACTER_PASSWORD,
        "dbname": "news",
        "sslmode": "require",
        "options": "-c a=b",
    }


def test_a_search_connection_gives_a_login_or_an_api_key_and_defaults_to_https(parse_result):
    assert [parse_result["settings"][f"search by {variant}"] for variant in ("login", "key", "extra")] == [
        {"search_url": "http://me:a%40b@es.example:9200"},
        {"search_url": "https://es.example", "search_api_key": "a2V5", "search_ca_file": "/ca.pem"},
        {"search_url": "http://es.example:81/path", "search_api_key": "a2V5", "index_prefix": "kz"},
    ]
