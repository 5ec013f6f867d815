"""Compares the accuracy and speed of `pressgauge extract` with those of trafilatura with metadata, and measures
how well it tells articles from listings, collections and products.

    python benchmarks/extraction.py DATA [--runs N]

Each tool runs in a new process, receives the files without their URLs, and is timed including its startup. A hash of
the outlet's name splits the pages in two: extraction was developed on the first split, and the second was held out.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import tarfile
import time
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

TRAFILATURA_SCRIPT = """
import json, multiprocessing, pathlib, sys, trafilatura

def extract_article(path):
    html = pathlib.Path(path).read_bytes()
    output = trafilatura.extract(html, with_metadata=True, include_comments=False, output_format="json")
    article = json.loads(output or "{}")
    return json.dumps({"title": article.get("title"), "text": article.get("text"), "published_at": article.get("date")})

with multiprocessing.get_context("fork").Pool(int(sys.argv[1])) as pool:
    print(*pool.imap(extract_article, sys.argv[2:]), sep="\\n")
"""
COMMAND_BY_TOOL = {
    "pressgauge": [sys.executable, "-m", "pressgauge", "extract"],
    "trafilatura, 1 process": [sys.executable, "-c", TRAFILATURA_SCRIPT, "1"],
    "trafilatura, 2 processes": [sys.executable, "-c", TRAFILATURA_SCRIPT, "2"],
}
PARITIES_BY_SPLIT = {"development": {0}, "held out": {1}, "all": {0, 1}}


@dataclass(frozen=True)
class ExtractionRun:
    """The articles that a tool printed, in the order of its input files, and its elapsed and CPU time."""

    articles: list[dict]
    seconds: float
    cpu_seconds: float


def split_words(text):
    """Return the lowercase words of `text`, which may be None."""
    return re.findall(r"\w+", (text or "").lower())


def count_four_grams(text):
    """Return a Counter of the word 4-grams of `text`."""
    words = split_words(text)
    return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))


def compute_text_f1(actual_text, expected_text):
    """Return the F1 of the word 4-grams of `actual_text` against those of `expected_text`."""
    actual_counts = count_four_grams(actual_text)
    expected_counts = count_four_grams(expected_text)
    total_count = actual_counts.total() + expected_counts.total()
    return 2 * (actual_counts & expected_counts).total() / (total_count or 1)


def compute_outlet_parity(file_name, expected_article):
    """Return 0 or 1: a hash of the outlet, taken from `file_name` or else from the URL of `expected_article`."""
    outlet = file_name.split("_")[1] if "_" in file_name else urlsplit(expected_article["url"]).hostname
    return zlib.crc32((outlet or file_name).encode()) % 2


def format_accuracy(pairs):
    """Return a line on the accuracy of dates, bodies and titles in `pairs` of an actual and an expected article."""
    day_matches = [
        (actual["published_at"] or "")[:10] == expected["published_at"][:10] for actual, expected in pairs
    ]
    line = f"{len(pairs)} pages, day correct {sum(day_matches)} ({mean(day_matches):.1%})"
    if "text" in pairs[0][1]:
        body_f1 = mean(compute_text_f1(actual["text"], expected["text"]) for actual, expected in pairs)
        title_accuracy = mean(
            split_words(actual["title"]) == split_words(expected["title"]) for actual, expected in pairs
        )
        line += f", body F1 {body_f1:.3f}, title {title_accuracy:.1%}"
    return line


def read_child_cpu_seconds():
    """Return the user and system time of all finished child processes."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run_extraction(command):
    """Run `command`, which prints one article per line as JSON, and return its ExtractionRun."""
    start_cpu_seconds = read_child_cpu_seconds()
    start_time = time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=True).stdout
    seconds = time.perf_counter() - start_time
    articles = [json.loads(line) for line in output.splitlines()]
    return ExtractionRun(articles, seconds, read_child_cpu_seconds() - start_cpu_seconds)


def compare_tools(archive_path, run_count):
    """Print each tool's accuracy on the pages in `archive_path`, and its best speed in `run_count` runs."""
    runs_by_tool = {tool: [] for tool in COMMAND_BY_TOOL}
    with TemporaryDirectory() as page_directory, tarfile.open(archive_path) as archive:
        archive.extractall(page_directory, filter="data")
        expected_by_file = json.loads(Path(page_directory, "truth.json").read_bytes())
        page_paths = [Path(page_directory, file_name) for file_name in expected_by_file]
        for _ in range(run_count):
            for tool, command in COMMAND_BY_TOOL.items():
                runs_by_tool[tool].append(run_extraction([*command, *page_paths]))
    for tool, runs in runs_by_tool.items():
        fastest_run = min(runs, key=lambda run: run.seconds)
        print(
            f"{archive_path.name}, {tool}: {len(page_paths) / fastest_run.seconds:.0f} pages/s, "
            f"{fastest_run.cpu_seconds:.1f} s of CPU time"
        )
        actual_by_file = dict(zip(expected_by_file, fastest_run.articles, strict=True))
        for split, parities in PARITIES_BY_SPLIT.items():
            pairs = [
                (actual_by_file[file_name], expected)
                for file_name, expected in expected_by_file.items()
                if compute_outlet_parity(file_name, expected) in parities
            ]
            print(f"  {split}: {format_accuracy(pairs)}")


def measure_page_types(archive_path):
    """Print the share of articles that `pressgauge extract` keeps in `archive_path`, and of other pages it rejects."""
    with TemporaryDirectory() as page_directory, tarfile.open(archive_path) as archive:
        archive.extractall(page_directory, filter="data")
        expected_by_file = json.loads(Path(page_directory, "truth.json").read_bytes())
        page_paths = [Path(page_directory, file_name) for file_name in expected_by_file]
        run = run_extraction([*COMMAND_BY_TOOL["pressgauge"], *page_paths])
    print(f"{archive_path.name}, pressgauge: {run.cpu_seconds:.1f} s of CPU time")
    for split, parities in PARITIES_BY_SPLIT.items():
        matches_by_type = defaultdict(list)
        for (file_name, expected), actual in zip(expected_by_file.items(), run.articles, strict=True):
            if compute_outlet_parity(file_name, expected) in parities:
                is_correct = bool(actual["text"]) == (expected["type"] == "article")
                matches_by_type[expected["type"]].append(is_correct)
        article_matches = matches_by_type.pop("article")
        other_matches = [match for matches in matches_by_type.values() for match in matches]
        details = ", ".join(
            f"{name} {mean(matches):.1%}" for name, matches in sorted(matches_by_type.items())
        )
        print(
            f"  {split}: kept {mean(article_matches):.1%} of {len(article_matches)} articles, "
            f"rejected {mean(other_matches):.1%} of {len(other_matches)} other pages ({details})"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="runs of each tool; the fastest is reported")
    options = parser.parse_args()
    for dataset in ("articles", "dates"):
        compare_tools(options.data / "pages" / f"{dataset}.tar.xz", options.runs)
    measure_page_types(options.data / "pages" / "types.tar.xz")
