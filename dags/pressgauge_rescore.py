"""### Apply ratings, labels and criteria

Recomputes the scores from the current settings, ratings and labels, now rather than tonight. **Apply** in the
workbench triggers it, and `pressgauge rescore` does the same without the scheduler.

If `rescore` fails, no rating or label is lost, and the next nightly run applies them. Its log has the cause:
check Postgres, the search server and the worker's memory.
"""

from airflow.sdk import dag, task
from pressgauge_connections import open_workspace
from pressgauge_defaults import DAG_DEFAULTS, FINDINGS, INDEX, SCORES

from pressgauge import jobs


# A user is waiting for it, so it is a single task with the highest priority and only one retry.
@task(task_id="rescore", retries=1, priority_weight=3, outlets=[SCORES, FINDINGS, INDEX])
def rescore_articles() -> None:
    """Apply the pending changes to the scores, and sync the search index."""
    with open_workspace() as workspace:
        jobs.pipeline.steps.apply_changes(workspace)
        jobs.indexing.sync_index(workspace)


@dag(
    dag_id="pressgauge_rescore", schedule=None, is_paused_upon_creation=False, doc_md=__doc__, **DAG_DEFAULTS
)
def create_rescore_dag() -> None:
    """Define the single task `rescore`."""
    rescore_articles()


create_rescore_dag()
