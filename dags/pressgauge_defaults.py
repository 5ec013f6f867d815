"""What the Pressgauge DAGs share: their limits, their Assets and their failure callback.

The DAGs need no Airflow pool or Variable. A DAG file opens no connection, so its configuration comes from
environment variables, which must be the same for the DAG processor and the workers.
"""

import os
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import Asset, Context
from pressgauge_connections import open_workspace

from pressgauge import jobs
from pressgauge.errors import PressgaugeError

TIMEZONE = os.environ.get("PRESSGAUGE_TIMEZONE") or "UTC"
POOL = os.environ.get("PRESSGAUGE_POOL") or "default_pool"
MAX_CONCURRENT_BACKFILL_TASKS = int(os.environ.get("PRESSGAUGE_BACKFILL_TASKS") or 2)

ARTICLES = Asset("pressgauge_articles", group="pressgauge")
SCORES = Asset("pressgauge_scores", group="pressgauge")
FINDINGS = Asset("pressgauge_findings", group="pressgauge")
INDEX = Asset("pressgauge_index", group="pressgauge")


def is_backfill(context: Context) -> bool:
    """Return whether the task with `context` belongs to a backfill run."""
    return context["dag_run"].run_type == "backfill"


def report_failure(context: Context) -> None:
    """Notify `notify_urls` that the task with `context` has failed its last attempt.

    A backfill is not reported: the user who started it monitors it, and it could fail once for each of its days.
    """
    if is_backfill(context):
        return
    task_instance = context["ti"]
    exception = context.get("exception")
    exception_chain = (exception, getattr(exception, "__cause__", None))
    # Only the message of a PressgaugeError is known to contain no secret.
    safe_error = next((error for error in exception_chain if isinstance(error, PressgaugeError)), None)
    with open_workspace() as workspace:
        jobs.digest.notifications.send_failure(
            workspace,
            f"{task_instance.dag_id} failed at {task_instance.task_id}",
            f"{safe_error or 'The log of the task in Airflow has the cause.'}\nRun: {task_instance.run_id}",
        )


DAG_DEFAULTS: dict[str, Any] = {
    "start_date": datetime(1990, 1, 1, tzinfo=UTC),  # the earliest day that a backfill can ask for
    "catchup": False,
    "max_active_runs": 1,
    "tags": ["pressgauge"],
    "default_args": {
        "owner": "pressgauge",
        # Every job is idempotent. The early retries cover a lost worker, and the later ones a server outage.
        "retries": 4,
        "retry_delay": timedelta(seconds=10),
        "retry_exponential_backoff": 3,
        "execution_timeout": timedelta(hours=6),
        "pool": POOL,
        "priority_weight": 2,
        "weight_rule": "absolute",
        "on_failure_callback": report_failure,
    },
}

# At equal priority Airflow schedules the oldest day first, so a nightly run would wait for an entire backfill.
BACKFILL_LIMITS: dict[str, Any] = {
    "priority_weight": 1,
    "max_active_tis_per_dag": MAX_CONCURRENT_BACKFILL_TASKS,
}
