"""Measures the duration and peak memory of each command on a scored English workspace, which it modifies.

    python -m benchmarks.commands WORKSPACE [PATTERN] [--limit SECONDS]

PATTERN is a regular expression that selects command lines. Labels and ratings are random, so that each run has
something to rescore. The memory of the servers is not included.
"""

import argparse
import contextlib
import json
import random
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from benchmarks.timing import build_command, measure_command

# {month} is the last 30 days that have articles. File names are relative to a temporary directory.
READ_COMMANDS = """
    --help
    status
    search
    search police
    search 'court OR trade' --by negativity --fold
    search --topic en-1 {month}
    show {id}
    explain {id}
    outlets
    outlets {month}
    topics
    topics --rising
    topics show en-1
    models
    ahp
    skipped
    source list
    score labels.jsonl
    ratings sheet sheet.xlsx --all
    teach negativity --suggest suggested.xlsx
    validate negativity --blind-sample blind.xlsx
    validate negativity labels.jsonl
    digest -o digest.html
    digest {month} -o digest.html
    events list
    events show protest
    events counts protest
    doctor
    export 'police election court' -o found.csv
    export {month} -o month.xlsx
    export
    export -o all.parquet
    index check
    backup backup.zip
    restore backup.zip --workspace restored
    down --workspace restored
"""
WRITE_COMMANDS = """
    run
    topics rename en-1 Renamed
    searches add timed police --replace
    digest -o alerts.html
    searches remove timed
    problems
    problems show en-1
    perspective add health --replace
    perspective show health
    perspective articles health 1
    perspective map health
    categories train
    categories list
    events detect protest labels.jsonl
    events train protest labels.jsonl
    remove {id} --yes
    ratings add ratings.csv --rater benchmark
    ratings list
    teach negativity labels.jsonl
    validate negativity
    rollback
    rescore
    index rebuild
"""


def prepare_inputs(workspace_directory: Path, input_directory: Path) -> dict[str, str]:
    """Write the commands' input files to `input_directory`, and return the values of their placeholders."""

    def run_json_command(*arguments):
        return json.loads(subprocess.check_output(build_command(workspace_directory, *arguments, "--json")))

    articles = run_json_command("search", "--limit", "200")
    label_lines = [
        json.dumps({"title": article["title"], "text": article["text"], "label": random.randint(0, 1)})
        for article in articles
    ]
    (input_directory / "labels.jsonl").write_text("\n".join(label_lines))
    rating_lines = [f"en-{topic_number},{random.randint(0, 10)}" for topic_number in range(1, 11)]
    (input_directory / "ratings.csv").write_text("\n".join(["topic,negativity", *rating_lines]))
    days = [row["of"] for row in run_json_command("topics", "show", "en-1")["by_day"]][-30:]
    return {"id": articles[0]["id"], "month": f"--from {days[0]} --to {days[-1]}"}


def main(workspace_directory: Path, pattern: str, timeout_seconds: float) -> None:
    """Print the measurements of each command line that matches `pattern`. Kill it after `timeout_seconds`."""
    workspace_directory = workspace_directory.resolve()
    command_lines = [line.strip() for line in (READ_COMMANDS + WRITE_COMMANDS).splitlines() if line]
    with tempfile.TemporaryDirectory() as temporary_directory, contextlib.chdir(temporary_directory):
        placeholders = prepare_inputs(workspace_directory, Path())
        for line in filter(re.compile(pattern).search, command_lines):
            arguments = shlex.split(line.format(**placeholders))
            seconds, megabytes, error_message = measure_command(
                workspace_directory, *arguments, timeout_seconds=timeout_seconds
            )
            print(f"{line:50}{seconds:7.1f} s{megabytes:7,.0f} MB  {error_message}".rstrip(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--limit", type=float, default=900, help="timeout of each command, in seconds")
    options = parser.parse_args()
    main(options.workspace, options.pattern, options.limit)
