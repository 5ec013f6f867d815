"""Measures the whole pipeline through its commands, with pure M4A and 200 topics, on corpora of several sizes.

    python -m benchmarks.scale DATA OUTPUT_DIRECTORY [SIZE...] [--peer-at SIZE] [--encoder]

Each size gets a workspace in OUTPUT_DIRECTORY, which remains for `benchmarks.commands` and `benchmarks.workbench`.
Server startup is not timed. Three nightly runs of 2,000 articles follow, interleaved across the sizes, because a
machine's speed drifts.
"""

import argparse
import re
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from itertools import product
from pathlib import Path

import psutil

from benchmarks.timing import measure_successful_command
from pressgauge.jobs.workspace import Workspace

NIGHTLY_ARTICLE_COUNT = 2000
NIGHTLY_RUN_COUNT = 3


def run_benchmark_module(module_name, *arguments):
    """Run `benchmarks.<module_name>` with `arguments` in a subprocess, and return the elapsed seconds."""
    start_time = time.perf_counter()
    subprocess.run([sys.executable, "-m", f"benchmarks.{module_name}", *map(str, arguments)], check=True)
    return time.perf_counter() - start_time


def ensure_corpus(data_directory, output_directory, article_count, night_number=0):
    """Return the path of a file of `article_count` synthetic articles, and generate it if it is missing."""
    corpus_path = output_directory / f"{article_count}-{night_number}.jsonl"
    if not corpus_path.exists():
        temporary_path = corpus_path.with_suffix(".part")
        arguments = [data_directory, temporary_path, article_count, "--night", night_number]
        run_benchmark_module("synthetic_news", *arguments)
        temporary_path.rename(corpus_path)
    return corpus_path


def measure_step(workspace_directory, label, *arguments):
    """Run the command `arguments`, print its duration and memory under `label`, and return its seconds."""
    seconds, megabytes = measure_successful_command(workspace_directory, *arguments)
    server_megabytes = read_peak_server_megabytes(workspace_directory)
    print(f"  {label}: {seconds:.1f} s, {megabytes:,.0f} MB; server {server_megabytes:,.0f} MB", flush=True)
    return seconds


def read_peak_server_megabytes(workspace_directory):
    """Return the highest peak memory, with mapped files, of the processes in `workspace_directory`. Linux only."""
    peak_kilobytes = []
    for process in psutil.process_iter(["cwd"]):
        if Path(process.info["cwd"] or "/").is_relative_to(workspace_directory.resolve()):
            with suppress(OSError):  # the process may have exited
                process_status = Path(f"/proc/{process.pid}/status").read_text()
                peak_kilobytes += re.findall(r"VmHWM:\s*(\d+)", process_status)
    return max(map(int, peak_kilobytes)) / 1024


def start_workspace(workspace_directory, use_encoder):
    """Initialize `workspace_directory`, start its servers, and return the search server's URL.

    Scoring is pure M4A unless `use_encoder` is true.
    """
    measure_successful_command(workspace_directory, "init")
    settings_path = workspace_directory / "pressgauge.toml"
    settings_text = settings_path.read_text().replace("# count = 200", "count = 200")
    if not use_encoder:
        settings_text = re.sub(r"(?m)^encoder = .*", 'encoder = ""', settings_text)
        settings_text = settings_text.replace("pure_m4a = false", "pure_m4a = true")
    settings_path.write_text(settings_text)
    measure_successful_command(workspace_directory, "source", "list")  # starts Postgres
    return Workspace(workspace_directory).embedded_servers.start_search_server()


def measure_pipeline(corpus_path, workspace_directory, search_url, include_baseline):
    """Print the measurements of each step on `corpus_path`, and with `include_baseline` those of the baseline."""
    total_seconds = (
        measure_step(workspace_directory, "import", "import", corpus_path)
        + measure_step(workspace_directory, "terms, fit and scores", "fit")
        + measure_step(workspace_directory, "index", "index", "rebuild")
        + measure_step(workspace_directory, "outlets", "outlets")
    )
    print(f"  end to end: {total_seconds:.1f} s", flush=True)
    measure_step(workspace_directory, "protests and the first digest", "run")
    if include_baseline:
        baseline_seconds = run_benchmark_module("obvious_pipeline", corpus_path, search_url)
        ratio = baseline_seconds / total_seconds
        print(f"  obvious end to end: {baseline_seconds:.1f} s, {ratio:.1f} times Pressgauge's", flush=True)


def measure_nightly_runs(data_directory, output_directory, sizes):
    """Print the median duration of importing and processing one night's articles, for each of `sizes`."""
    durations_by_size = {size: [] for size in sizes}
    for night_number, size in product(range(1, NIGHTLY_RUN_COUNT + 1), sizes):
        corpus_path = ensure_corpus(data_directory, output_directory, NIGHTLY_ARTICLE_COUNT, night_number)
        workspace_directory = output_directory / str(size)
        print(f"Night {night_number} on {size:,} articles", flush=True)
        import_seconds = measure_step(workspace_directory, "import", "import", corpus_path)
        run_seconds = measure_step(workspace_directory, "run", "run")
        durations_by_size[size].append(import_seconds + run_seconds)
    for size, durations in durations_by_size.items():
        print(f"The median night on {size:,} articles: {statistics.median(durations):.1f} s")


def main():
    """Measure each size on the command line, and stop the servers of all workspaces afterwards."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("sizes", type=int, nargs="*", default=[8000, 80_000, 800_000])
    parser.add_argument("--peer-at", type=int, default=80_000, help="the size at which the baseline runs too")
    parser.add_argument("--encoder", action="store_true", help="keep the default scoring, with the encoder")
    options = parser.parse_args()
    options.output_directory.mkdir(parents=True, exist_ok=True)
    with ExitStack() as exit_stack:
        for size in options.sizes:
            corpus_path = ensure_corpus(options.data, options.output_directory, size)
            workspace_directory = options.output_directory / str(size)
            workspace_directory.mkdir()
            exit_stack.callback(measure_successful_command, workspace_directory, "down")
            search_url = start_workspace(workspace_directory, options.encoder)
            print(f"{size:,} articles", flush=True)
            measure_pipeline(corpus_path, workspace_directory, search_url, size == options.peer_at)
        measure_nightly_runs(options.data, options.output_directory, options.sizes)


if __name__ == "__main__":
    main()
