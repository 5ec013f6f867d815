"""Measures the speed and memory of `backup` and `restore`.

    python -m benchmarks.backup DATA

DATA/news/en_politics is scored once, and then copied in SQL to at least 100,000 articles.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import measure_successful_command
from pressgauge.jobs.workspace import Workspace
from pressgauge.store.database import Database

MIN_ARTICLE_COUNT = 100_000
KEY_COLUMN_BY_TABLE = {
    "articles": "id",
    "vectors": "key",
    "terms": "article_id",
    "scores": "article_id",
    "stories": "article_id",
    "sketches": "article_id",
}


def duplicate_articles(database: Database) -> int:
    """Copy the articles in `database` until there are at least `MIN_ARTICLE_COUNT`. Return the new count."""
    original_count = database.fetch_value("SELECT count(*) FROM articles")
    copy_count = MIN_ARTICLE_COUNT // original_count
    for table, key_column in KEY_COLUMN_BY_TABLE.items():
        columns = database.fetch_column(
            "SELECT column_name::text FROM information_schema.columns "
            "WHERE table_name = %s AND table_schema = 'public' ORDER BY ordinal_position",
            [table],
        )
        select_list = ", ".join(
            f"copy || '-' || {column}" if column == key_column else column for column in columns
        )
        database.execute(
            f"INSERT INTO {table} SELECT {select_list} FROM generate_series(1, {copy_count}) copy, {table}"
        )
    return original_count * (copy_count + 1)


def main(data_directory: Path) -> None:
    """Back up one temporary workspace, restore it into another, and print the measurements of both commands."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        source_directory = Path(temporary_directory) / "original"
        target_directory = Path(temporary_directory) / "restored"
        backup_path = Path(temporary_directory) / "backup.zip"
        news_path = data_directory / "news/en_politics.jsonl.gz"
        try:
            for directory in (source_directory, target_directory):
                measure_successful_command(directory, "init")
            with Workspace(target_directory) as workspace:
                _ = workspace.database, workspace.index  # server startup is not timed
            with Workspace(source_directory) as workspace:
                workspace.edit_settings(
                    lambda settings: {"scoring": settings.scoring.model_copy(update={"encoder": ""})}
                )
                measure_successful_command(source_directory, "import", news_path)
                measure_successful_command(source_directory, "fit", "--topics", "20")
                article_count = duplicate_articles(workspace.database)
            for directory, command in ((source_directory, "backup"), (target_directory, "restore")):
                seconds, megabytes = measure_successful_command(directory, command, backup_path)
                print(
                    f"{command} of {article_count:,} articles, {backup_path.stat().st_size / 1e6:.0f} MB: "
                    f"{seconds:.1f} s, {megabytes:.0f} MB of memory",
                    flush=True,
                )
        finally:
            for directory in (source_directory, target_directory):
                measure_successful_command(directory, "down")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
