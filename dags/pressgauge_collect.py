"""### Polls the feeds during the day

A busy outlet's feed holds only its last few dozen items. Each run polls the sources that are due:
every 10 minutes for the busiest, every 6 hours for the quietest. It stores articles of the last three days,
and the nightly DAG scores them. A run that finds nothing new shows as skipped.

A source that fails does not fail the task: `pressgauge source list` shows its health. If `poll` fails, check
Postgres. The next run catches up.
"""

from datetime import timedelta

from airflow.sdk import dag, task
from airflow.sdk.exceptions import AirflowSkipException
from pressgauge_connections import open_workspace
from pressgauge_defaults import ARTICLES, DAG_DEFAULTS

from pressgauge import jobs


# The next run is the retry. There is no failure callback, since an outage would notify every ten minutes.
@task(
    task_id="poll",
    retries=0,
    execution_timeout=timedelta(hours=1),
    on_failure_callback=None,
    outlets=[ARTICLES],
)
def poll_sources() -> None:
    """Poll the sources that are due. Skip the task if none has a new article."""
    with open_workspace() as workspace:
        if not jobs.collecting.crawl.poll_due_sources(workspace):
            raise AirflowSkipException("No new article.")  # a skipped task emits no Asset event


@dag(dag_id="pressgauge_collect", schedule="*/10 * * * *", doc_md=__doc__, **DAG_DEFAULTS)
def create_collect_dag() -> None:
    """Define the single task `poll`."""
    poll_sources()


create_collect_dag()
