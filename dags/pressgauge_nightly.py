"""### The nightly monitor

Crawls the sources, preprocesses, scores and indexes the new articles, aggregates the scores by outlet and
sends the digest.

- **A scheduled run**, or a manual one with an empty form, collects the last three days, and each source's own
  partial or missing days, up to 30 days back.
- **A manual run** with days or sources collects just those, and sends no digest. **Crawl now** in the
  workbench starts one.
- **A backfill** collects one day in each run, sends nothing, and has lower priority than the other runs.

| Failed task | What it means | What to do |
|---|---|---|
| `plan`, `plan_backfill` | Nothing was collected. | Check the form, the Connections and Postgres. |
| `crawl` | A crawl was interrupted. What it stored is still scored. | Check the worker and Postgres. |
| `shards`, `score` | New articles are stored and have no scores yet. | Check Postgres and the worker's memory. |
| `index` | Scores are in Postgres. Searches are stale and no digest was sent. | Check the search server. |
| `digest` | The results are complete, but a recipient did not get the digest. | Check the notification URLs. |
| `finish` | Every source failed, or a run with a form left a gap. No heartbeat was sent. | Its log names them. |
| `backfill` | A source's day stayed incomplete, or a server failed. | Fix it, then backfill the errored runs. |

One failed source does not fail a nightly run: the digest and `pressgauge source list` name it.
Nothing is lost by a failure: clear the task, or leave the work to the next nightly run.
"""

from collections.abc import Sequence
from typing import Any

from airflow.sdk import CronDataIntervalTimetable, Param, TriggerRule, dag, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException
from pressgauge_connections import open_workspace
from pressgauge_defaults import (
    ARTICLES,
    BACKFILL_LIMITS,
    DAG_DEFAULTS,
    FINDINGS,
    INDEX,
    SCORES,
    TIMEZONE,
    is_backfill,
)

from pressgauge import jobs

type JsonObject = dict[str, Any]

DATE_PARAM_SCHEMA: JsonObject = {"type": ["null", "string"], "format": "date"}
DAG_PARAMS = {
    "first_day": Param(
        None,
        title="First day",
        description="Empty: as in a nightly run. Not for a backfill.",
        **DATE_PARAM_SCHEMA,
    ),
    "last_day": Param(
        None, title="Last day", description="Empty: today. Not for a backfill.", **DATE_PARAM_SCHEMA
    ),
    "sources": Param(
        None,
        type=["null", "array"],
        items={"type": "string"},
        title="Sources",
        description="Names or URLs, one on each line. Empty: all.",
    ),
}
SOURCE_NAMES_TEMPLATE = "{{ task.op_kwargs['shard']['names'] | join(', ') | truncate(200) }}"


@task(task_id="plan")
def plan_shards(for_backfill: bool) -> list[JsonObject]:
    """Return the run's crawl shards. Skip the task unless `for_backfill` matches the type of the run.

    A task's limits cannot depend on the run type, so each type has its own tasks and skips those of the other.
    """
    context = get_current_context()
    if for_backfill != is_backfill(context):
        raise AirflowSkipException("This task belongs to another kind of run.")
    parameters = jobs.pipeline.dag_runs.RunParameters.model_validate(dict(context["params"]))
    with open_workspace() as workspace:
        shards = jobs.pipeline.dag_runs.plan_crawl_shards(
            workspace, context.get("data_interval_start"), parameters, is_backfill=for_backfill
        )
    return [shard.model_dump(mode="json") for shard in shards]


@task(task_id="crawl", map_index_template=SOURCE_NAMES_TEMPLATE, outlets=[ARTICLES])
def crawl_shard(shard: JsonObject) -> JsonObject:
    """Crawl the sources of `shard`, and return a serialized `CrawlShardResult`."""
    with open_workspace() as workspace:
        result = jobs.pipeline.dag_runs.crawl_shard(workspace, jobs.pipeline.dag_runs.CrawlShard(**shard))
    return result.model_dump()


@task(task_id="shards", trigger_rule=TriggerRule.ALL_DONE_MIN_ONE_SUCCESS)
def list_scoring_shards() -> list[int]:
    """Return one index for each `score` task that the queued articles need."""
    with open_workspace() as workspace:
        return list(range(jobs.pipeline.dag_runs.count_scoring_shards(workspace)))


@task(task_id="score", outlets=[SCORES, FINDINGS])
def score_shard(shard_index: int) -> None:
    """Score queued articles. The tasks share one queue, so `shard_index` only serves to map the task."""
    with open_workspace() as workspace:
        jobs.pipeline.dag_runs.run_scoring_shard(workspace)


@task(task_id="index", outlets=[INDEX])
def aggregate_and_index() -> None:
    """Update the daily aggregates and the search index."""
    with open_workspace() as workspace:
        jobs.pipeline.steps.run_steps(workspace, jobs.pipeline.steps.PUBLISHING_STEPS)


@task(task_id="digest")
def send_digest(shards: Sequence[JsonObject]) -> None:
    """Send the digest if `shards` belong to a full nightly run."""
    if report_day := jobs.pipeline.dag_runs.CrawlShard(**shards[0]).report_day:
        with open_workspace() as workspace:
            jobs.digest.notifications.send_nightly_digest(workspace, report_day)


@task(task_id="finish")
def finish_run(shards: Sequence[JsonObject], crawl_results: Sequence[JsonObject]) -> None:
    """Fail if `crawl_results` has too many failed sources. If `shards` belong to a nightly run, record it."""
    report_day = jobs.pipeline.dag_runs.CrawlShard(**shards[0]).report_day
    with open_workspace() as workspace:
        jobs.pipeline.dag_runs.check_crawl_results(
            [jobs.pipeline.dag_runs.CrawlShardResult(**result) for result in crawl_results],
            is_nightly_run=report_day is not None,
        )
        if report_day:
            jobs.pipeline.housekeeping.finish_nightly_run(workspace, report_day)


@task(
    task_id="backfill",
    map_index_template=SOURCE_NAMES_TEMPLATE,
    outlets=[ARTICLES, SCORES, FINDINGS, INDEX],
    **BACKFILL_LIMITS,
)
def backfill_shard(shard: JsonObject) -> None:
    """Crawl, score and index the day and sources of `shard` in one task."""
    with open_workspace() as workspace:
        jobs.pipeline.dag_runs.backfill_shard(workspace, jobs.pipeline.dag_runs.CrawlShard(**shard))


@dag(
    dag_id="pressgauge_nightly",
    schedule=CronDataIntervalTimetable("0 0 * * *", timezone=TIMEZONE),
    params=DAG_PARAMS,
    doc_md=__doc__,
    **DAG_DEFAULTS,
)
def create_nightly_dag() -> None:
    """Define two branches: one for scheduled and manual runs, and one for backfills."""
    crawl_shards: Any = plan_shards(for_backfill=False)
    crawl_results: Any = crawl_shard.expand(shard=crawl_shards)
    shard_indices = list_scoring_shards()
    [crawl_shards, crawl_results] >> shard_indices
    (
        score_shard.expand(shard_index=shard_indices)
        >> aggregate_and_index()
        >> send_digest(crawl_shards)
        >> finish_run(crawl_shards, crawl_results)
    )

    backfill_shard.expand(shard=plan_shards.override(task_id="plan_backfill")(for_backfill=True))


create_nightly_dag()
