"""### The weekly analyses

Detects social problems in each language, refits each perspective whose corpus has grown, and retrains the
categories. Between runs, the nightly DAG applies the active perspectives and categories to new articles.

If `problems`, `perspectives` or `categories` fails, its last results are still shown: check Postgres and the
worker's memory. `index` still writes the results of the others. If it fails, Kibana shows the old findings
until the next nightly run. `finish` only sets the state of the run.
"""

from airflow.sdk import CronTriggerTimetable, TriggerRule, dag, task
from pressgauge_connections import open_workspace
from pressgauge_defaults import DAG_DEFAULTS, FINDINGS, INDEX, TIMEZONE

from pressgauge import jobs
from pressgauge.feature_registry import Hook, list_features


@task(outlets=[FINDINGS])
def run_weekly_job(feature_name: str) -> None:
    """Run the weekly job of the feature called `feature_name`."""
    with open_workspace() as workspace:
        jobs.pipeline.weekly.run_weekly_job(workspace, feature_name)


@task(task_id="index", outlets=[INDEX], trigger_rule=TriggerRule.ALL_DONE)
def sync_index() -> None:
    """Write the new findings to the search index, even if an analysis failed."""
    with open_workspace() as workspace:
        jobs.indexing.sync_index(workspace)


@task(task_id="finish")
def finish_run() -> None:
    """Do nothing. A run takes the state of its last task, and `index` alone would hide a failed analysis."""


@dag(
    dag_id="pressgauge_analyses",
    schedule=CronTriggerTimetable("0 4 * * MON", timezone=TIMEZONE),
    doc_md=__doc__,
    **DAG_DEFAULTS,
)
def create_analyses_dag() -> None:
    """Define one task for each feature with a weekly job, followed by `index` and `finish`."""
    analysis_tasks = [
        run_weekly_job.override(task_id=feature.name)(feature.name) for feature in list_features(Hook.WEEKLY)
    ]
    index_task = sync_index()
    analysis_tasks >> index_task
    [*analysis_tasks, index_task] >> finish_run()


create_analyses_dag()
