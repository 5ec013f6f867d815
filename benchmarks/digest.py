"""Measures the digest's false alarm rate and speed on the scored sample news.

    python benchmarks/digest.py WORKSPACE

It modifies temporary copies of the tables, which shadow the real ones for this connection only.
"""

import sys
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import psutil

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import scores
from pressgauge.store.database import Database

LAST_DAY = date(2017, 3, 30)
DAY_COUNT = 30
HISTORY_DAY_COUNT = 14  # the first days only serve as a baseline for later ones
SHUFFLE_COUNT = 10
COPY_COUNT = 26
_ID_COLUMNS_BY_TABLE = {
    "articles": ["id"],
    "scores": ["article_id"],
    "terms": ["article_id"],
    "stories": ["article_id", "story_id"],
}


class WorkspaceWithoutSearches(Workspace):
    """Hides the saved searches, because they query the search index, which has no temporary copy."""

    @property
    def settings(self):
        return super().settings.model_copy(update={"searches": {}})


def copy_to_temporary_tables(database: Database, copy_numbers: range) -> None:
    """Insert a copy of every article, with a new id, into temporary tables for each of `copy_numbers`."""
    for table, id_columns in _ID_COLUMNS_BY_TABLE.items():
        columns = database.fetch_column(
            "SELECT column_name FROM information_schema.columns "
            "WHERE (table_schema, table_name) = ('public', %s) ORDER BY ordinal_position",
            [table],
        )
        select_list = ", ".join(
            f"left(md5({column} || copy), 20)" if column in id_columns else column for column in columns
        )
        database.execute(
            f"CREATE TEMPORARY TABLE IF NOT EXISTS {table} (LIKE public.{table} INCLUDING ALL); "
            f"INSERT INTO {table} SELECT {select_list} FROM public.{table}, unnest(%s) AS copy",
            [list(copy_numbers)],
        )


def shuffle_article_days(workspace: Workspace, seed: int) -> None:
    """Assign each article a random day from `seed`, so that every change that a digest reports is a false alarm."""
    database = workspace.database
    database.execute(
        """
        UPDATE scores SET day = %s - abs(hashtext(article_id || %s) %% %s);
        CREATE TEMPORARY TABLE IF NOT EXISTS outlet_days (LIKE public.outlet_days INCLUDING ALL);
        CREATE TEMPORARY TABLE IF NOT EXISTS topic_days (LIKE public.topic_days INCLUDING ALL);
        CREATE TEMPORARY TABLE IF NOT EXISTS topic_outlets (LIKE public.topic_outlets INCLUDING ALL);
        ANALYZE articles, scores, terms, stories
        """,
        [LAST_DAY, seed, DAY_COUNT],
    )
    version = jobs.results.reading.require_active_version(workspace)
    jobs.scoring.aggregates.aggregate_days(database, version, scores.list_scored_days(database, version.id))


def read_cpu_seconds(database: Database) -> float:
    """Return the total CPU time of this process and of its Postgres backend, which must be on this machine."""
    processes = [psutil.Process(), psutil.Process(database.fetch_value("SELECT pg_backend_pid()"))]
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def measure_digest(workspace: Workspace, period: Period) -> float:
    """Return the CPU seconds, including those of Postgres, to compute and render the digest of `period`."""
    start_cpu_seconds = read_cpu_seconds(workspace.database)
    jobs.digest.composing.render_page(jobs.digest.composing.compute_digest(workspace, period))
    return read_cpu_seconds(workspace.database) - start_cpu_seconds


def main(workspace_directory: Path) -> None:
    """Print the number of shuffled days with a false alarm, and the CPU time of a daily and a weekly digest."""
    with WorkspaceWithoutSearches(workspace_directory) as workspace:
        jobs.scoring.aggregates.update_aggregates(workspace)
        copy_to_temporary_tables(workspace.database, range(1))
        alarm_flags = []
        for seed in range(SHUFFLE_COUNT):
            shuffle_article_days(workspace, seed)
            for day_offset in range(DAY_COUNT - HISTORY_DAY_COUNT):
                period = Period(last=LAST_DAY - timedelta(days=day_offset))
                digest = jobs.digest.composing.compute_digest(workspace, period)
                # A section without a baseline, such as that of events, lists counts and raises no alarm.
                alarm_flags.append(
                    any(section.changes for section in digest.sections if section.needs_baseline)
                )
        print(f"Shuffled days with a false alarm: {sum(alarm_flags)} of {len(alarm_flags)}")

        copy_to_temporary_tables(workspace.database, range(1, COPY_COUNT))
        shuffle_article_days(workspace, 0)
        article_count = workspace.database.fetch_value("SELECT count(*) FROM scores")
        print(f"{article_count:,} articles over {DAY_COUNT} days")
        for day_count in (1, 7):
            period = Period(LAST_DAY - timedelta(days=day_count - 1), LAST_DAY)
            cpu_seconds = median(measure_digest(workspace, period) for _ in range(5))
            print(f"Digest of {day_count} day(s): {cpu_seconds:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
