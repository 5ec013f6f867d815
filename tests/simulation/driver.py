"""Runs the DAGs' collecting jobs on simulated sites, night by night, under a simulated clock."""

import shutil
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from importlib.util import find_spec
from unittest.mock import patch

import time_machine

from pressgauge.config.sources import SourceSettings
from pressgauge.crawler import address_guard
from pressgauge.errors import UserError
from pressgauge.extraction.process_pool import ProcessPool
from pressgauge.jobs.collecting import crawl
from pressgauge.jobs.pipeline import dag_runs, housekeeping
from pressgauge.jobs.workspace import Workspace, create_workspace
from pressgauge.store.database import Database
from tests.simulation.measurement import load_complete_days, measure_corpus
from tests.simulation.scenario import ONE_DAY, START_TIME, SiteKind
from tests.simulation.site_server import serve_site

# With pg_catalog last in the search path, these functions replace the built-in ones, also in column defaults.
_CLOCK_SQL = """
    CREATE SCHEMA simulation;
    CREATE TABLE simulation.clock AS SELECT interval '0' AS shift;
    CREATE FUNCTION simulation.now() RETURNS timestamptz STABLE
        RETURN pg_catalog.now() + (SELECT shift FROM simulation.clock);
    CREATE FUNCTION simulation.clock_timestamp() RETURNS timestamptz
        RETURN pg_catalog.clock_timestamp() + (SELECT shift FROM simulation.clock);
    DO $$ BEGIN
        EXECUTE format('ALTER DATABASE %I SET search_path = public, simulation, pg_catalog', current_database());
        EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database());
    END $$
"""


def is_rendering_available():
    """Return whether Chromium and the `render` extra are installed."""
    return bool(shutil.which("chromium") and find_spec("playwright"))


def run_simulation(sites, day_count, directory, database_url, daily_poll_count=1, on_night=None):
    """Collect from `sites` for `day_count` days, and return the `Measurement` of the result.

    The workspace is created in `directory`, on the empty database at `database_url`. Each day has
    `daily_poll_count` evenly spaced polls and then the nightly run, after which `on_night` is called with the
    number of days done.
    """
    with ExitStack() as stack:
        set_time = _install_clock(stack, database_url)
        # Worker processes would have the real clock, and starting them would be most of a night's cost.
        stack.enter_context(patch.object(ProcessPool, "submit", _call_inline))
        # The sites stand for public ones, which may redirect to another host. They link only to their own ports.
        stack.enter_context(
            patch.object(address_guard, "is_public_address", lambda address: address.is_loopback)
        )
        sources = [
            SourceSettings(
                name=site.name,
                url=stack.enter_context(serve_site(site)),
                render=site.kind is SiteKind.RENDERED,
            )
            for site in sites
        ]
        create_workspace(directory)
        workspace = stack.enter_context(Workspace(directory, {"database_url": database_url}))
        workspace.edit_settings(lambda _: {"sources": sources})
        completion_days = {}
        for day_index in range(day_count):
            day_start = START_TIME + day_index * ONE_DAY
            for poll_number in range(1, daily_poll_count + 1):
                set_time(day_start + ONE_DAY * poll_number / (daily_poll_count + 1))
                crawl.poll_due_sources(workspace)
            set_time(day_start + ONE_DAY + timedelta(minutes=1))
            _run_nightly_dag(workspace, day_start)
            today = (day_start + ONE_DAY).date()
            for source in sources:
                for day in load_complete_days(workspace, source, today - 7 * ONE_DAY, today):
                    completion_days.setdefault((source.name, day), today)
            if on_night:
                on_night(day_index + 1)
        return measure_corpus(workspace, sites, day_count, completion_days)


def _run_nightly_dag(workspace, interval_start):
    """Run the tasks `plan`, `crawl` and `finish` of the scheduled run that begins at `interval_start`."""
    shards = dag_runs.plan_crawl_shards(
        workspace, interval_start, dag_runs.RunParameters(), is_backfill=False
    )
    # Airflow passes a shard between tasks as JSON.
    shards = [dag_runs.CrawlShard(**shard.model_dump(mode="json")) for shard in shards]
    results = [dag_runs.crawl_shard(workspace, shard) for shard in shards]
    with suppress(UserError):  # the task fails when every source does, and nobody clears it
        dag_runs.check_crawl_results(results, is_nightly_run=True)
        housekeeping.finish_nightly_run(workspace, shards[0].report_day)


def _install_clock(stack, database_url):
    """Move Python and the database to `START_TIME` until `stack` closes. Return a function that sets their time."""
    database = stack.enter_context(closing(Database(database_url)))
    database.execute(_CLOCK_SQL)
    traveller = stack.enter_context(time_machine.travel(START_TIME.timestamp()))

    def set_time(now):
        traveller.move_to(now.timestamp())
        database.execute("UPDATE simulation.clock SET shift = %s - pg_catalog.now()", [now])

    set_time(START_TIME)
    return set_time


def _call_inline(_pool, function, /, *args, **kwargs):
    future = Future()
    try:
        future.set_result(function(*args, **kwargs))
    except Exception as error:
        future.set_exception(error)
    return future
