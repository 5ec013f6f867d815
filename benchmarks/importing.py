"""Measures the speed and memory of the `import` command, on copies of DATA/news/en_politics with distinct URLs.

python -m benchmarks.importing DATA
"""

import gzip
import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import measure_successful_command

COPY_COUNTS = (1, 10)


def write_article_copies(input_path: Path, output_path: Path, copy_count: int) -> int:
    """Write `copy_count` copies of each article in `input_path` to `output_path`. Return the row count."""
    row_count = 0
    with output_path.open("w") as output_file:
        for copy_index in range(copy_count):
            with gzip.open(input_path) as input_file:
                for row in map(json.loads, input_file):
                    row["url"] = f"https://example.org/{copy_index}/{row['id']}"
                    print(json.dumps(row, ensure_ascii=False), file=output_file)
                    row_count += 1
    return row_count


def main(data_directory: Path) -> None:
    """Import a file of each size twice into a temporary workspace, and print the measurements."""
    news_path = data_directory / "news/en_politics.jsonl.gz"
    for copy_count in COPY_COUNTS:
        with tempfile.TemporaryDirectory() as workspace_directory:
            import_path = Path(workspace_directory) / "news.jsonl"
            article_count = write_article_copies(news_path, import_path, copy_count)
            os.sync()
            measure_successful_command(workspace_directory, "init")
            try:
                measure_successful_command(workspace_directory, "source", "list")  # starts Postgres
                for attempt in ("first", "repeated"):
                    seconds, megabytes = measure_successful_command(
                        workspace_directory, "import", import_path
                    )
                    print(
                        f"{article_count:,} articles, {attempt} import: {seconds:.1f} s, "
                        f"{article_count / seconds:,.0f} articles/s, {megabytes:.0f} MB"
                    )
            finally:
                measure_successful_command(workspace_directory, "down")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
