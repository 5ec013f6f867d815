"""A script that describes the DAGs, calls tasks by id without a scheduler, and writes a JSON report to argv[1]."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

from airflow.dag_processing.dagbag import DagBag
from airflow.sdk.exceptions import AirflowSkipException

from pressgauge.shipped import shipped

RUN_PARAMETERS = {"first_day": "2024-03-05", "last_day": "2024-03-06", "sources": ["The Daily"]}


def describe_dag(dag):
    return {
        "parameters": {name: dag.params.get_param(name).schema["type"] for name in dag.params},
        "assets": {task.task_id: {asset.name: True for asset in task.outlets} for task in dag.tasks},
    }


def call_task(dag, task_id, *arguments):
    """Pass `arguments` by position, since parameter names are not stored. Default to the DAG's arguments."""
    task = dag.get_task(task_id)
    function = task.python_callable
    context = {"params": RUN_PARAMETERS, "dag_run": SimpleNamespace(run_type="manual")}
    function.__globals__["get_current_context"] = lambda: context
    return function(*arguments) if arguments else function(*task.op_args, **task.op_kwargs)


def main(report_path):
    sys.path.append(str(shipped("dags")))
    bag = DagBag(shipped("dags"))
    assert not bag.import_errors, bag.import_errors
    nightly, analyses = bag.dags["pressgauge_nightly"], bag.dags["pressgauge_analyses"]
    shards = call_task(nightly, "plan", False)
    outcomes = [call_task(nightly, "crawl", shard) for shard in shards]
    call_task(nightly, "finish", shards, outcomes)
    with suppress(AirflowSkipException):
        call_task(bag.dags["pressgauge_collect"], "poll")
    for task_id in ("problems", "perspectives", "categories", "index"):
        call_task(analyses, task_id)
    dags = {dag_id: describe_dag(dag) for dag_id, dag in bag.dags.items()}
    report_path.write_text(json.dumps({"dags": dags, "xcoms": {"plan": shards, "crawl": outcomes}}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
