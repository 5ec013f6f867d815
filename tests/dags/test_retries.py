"""Which errors `open_workspace` lets Airflow retry, tested on the weekly analysis tasks without a scheduler."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pressgauge.feature_registry import Hook, list_features
from pressgauge.servers.ports import LOOPBACK_HOST, build_local_url, find_free_port

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def failures_by_feature(tmp_path_factory):
    """The output of `retry_probe.py`, with server URLs on which nothing listens."""
    directory = tmp_path_factory.mktemp("retries")
    closed_port = find_free_port()
    environment = os.environ | {
        "AIRFLOW_HOME": str(directory),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "PRESSGAUGE_DATABASE_URL": f"postgresql://me@{LOOPBACK_HOST}:{closed_port}/news",
        "PRESSGAUGE_SEARCH_URL": build_local_url(closed_port),
    }
    command = [sys.executable, "-P", Path(__file__).with_name("retry_probe.py")]
    process = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


@pytest.fixture(params=[feature.name for feature in list_features(Hook.WEEKLY)])
def failures(request, failures_by_feature):
    """The failures of one feature's task, by scenario."""
    return failures_by_feature[request.param]


def test_a_user_error_fails_the_task_without_a_retry(failures):
    assert failures["UserError"] == {
        "type": "AirflowFailException",
        "message": "Injected.",
        "cause": "UserError",  # `report_failure` reads the message from it
        "is_retried": False,
    }


@pytest.mark.parametrize("error_type", ["ServerError", "BusyError", "RuntimeError"])
def test_any_other_error_propagates_and_is_retried(failures, error_type):
    assert failures[error_type] == {
        "type": error_type,
        "message": "Injected.",
        "cause": None,
        "is_retried": True,
    }


def test_a_database_outage_in_a_weekly_analysis_is_retried(failures):
    failure = failures["no_database"]
    assert (failure["type"], failure["is_retried"]) == ("ServerError", True)
