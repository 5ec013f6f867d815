"""### Refit the topics

Fits a new topic model for each language while the old one stays active, carries names and ratings over,
scores every article with it, and switches atomically. Trigger it when you want other topics, or to undo the
last switch. The nightly DAG refits by itself when a corpus has doubled or drifted.

If `refit` fails, the old topics and scores are still active: its log says whether the new model was rejected
as clearly worse. If `index` fails, searches show the old scores until the search server is back and either
DAG runs again.
"""

from airflow.sdk import Param, dag, get_current_context, task
from pressgauge_connections import open_workspace
from pressgauge_defaults import DAG_DEFAULTS, INDEX, SCORES

from pressgauge import jobs

DAG_PARAMS = {
    "topics": Param(None, type=["null", "integer"], minimum=2, description="How many. Empty: the setting."),
    "language": Param(None, type=["null", "string"], description="Such as en. Empty: every language."),
    "force": Param(False, type="boolean", description="Switch even to a clearly worse model."),
    "roll_back": Param(False, type="boolean", description="Undo the last switch instead of fitting."),
}


# A rejected model would be rejected again, and a second rollback would undo the first.
@task(task_id="refit", retries=0, outlets=[SCORES])
def refit_topics() -> None:
    """Refit the topic models, or roll back if the run's `roll_back` parameter is set."""
    parameters = get_current_context()["params"]
    with open_workspace() as workspace:
        if parameters["roll_back"]:
            jobs.scoring.versions.roll_back_version(workspace)
        else:
            jobs.topics.training.refit_models(
                workspace, parameters["language"], force=parameters["force"], count=parameters["topics"]
            )


@task(task_id="index", outlets=[INDEX])
def sync_index() -> None:
    """Write the active scoring version to the search index."""
    with open_workspace() as workspace:
        jobs.indexing.sync_index(workspace)


@dag(dag_id="pressgauge_refit", schedule=None, params=DAG_PARAMS, doc_md=__doc__, **DAG_DEFAULTS)
def create_refit_dag() -> None:
    """Define the task `refit`, followed by `index`."""
    refit_topics() >> sync_index()


create_refit_dag()
