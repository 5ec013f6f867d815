"""Calls each weekly analysis task without a scheduler, and prints how it fails as one line of JSON.

`test_retries.py` runs this file in a subprocess, since importing Airflow reconfigures logging.
"""

import json
import sys
from unittest.mock import patch

from airflow.dag_processing.dagbag import DagBag
from airflow.sdk.exceptions import AirflowFailException

from pressgauge.errors import BusyError, ServerError, UserError
from pressgauge.feature_registry import Hook, load_hooks
from pressgauge.shipped import shipped


def describe_failure(task):
    """Call `task`, and return its exception's type, message and cause, and whether Airflow would retry it."""
    try:
        task.python_callable(*task.op_args, **task.op_kwargs)
    except Exception as error:
        return {
            "type": type(error).__name__,
            "message": str(error),
            "cause": error.__cause__ and type(error.__cause__).__name__,
            "is_retried": task.retries > 0 and not isinstance(error, AirflowFailException),
        }
    raise AssertionError(f"the task {task.task_id} did not fail")


def describe_failures():
    """Return the failures by feature name and then by scenario: `no_database`, or the injected error's type."""
    sys.path.append(str(shipped("dags")))
    dag = DagBag(shipped("dags")).dags["pressgauge_analyses"]
    failures = {}
    for feature_name, hook in load_hooks(Hook.WEEKLY).items():
        task = dag.get_task(feature_name)
        failures[feature_name] = {"no_database": describe_failure(task)}
        for error_type in (UserError, ServerError, BusyError, RuntimeError):
            with patch.object(hook, "run_weekly", side_effect=error_type("Injected.")):
                failures[feature_name][error_type.__name__] = describe_failure(task)
    return failures


if __name__ == "__main__":
    print(json.dumps(describe_failures()))
