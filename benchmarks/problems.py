"""Measures the detection of social problems in the most frequent language of a scored workspace.

    python benchmarks/problems.py speed|topics WORKSPACE

`speed` grows the corpus to the paper's size in temporary tables, which shadow the real ones for this connection only.
`topics` compares settings of the paper's Algorithm 1 by the purity of the topics against the articles' sections.
"""

import math
import os
import resource
import sys
import time
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from digest import copy_to_temporary_tables, read_cpu_seconds

from pressgauge.analysis.problems.clustering import cluster_vectors
from pressgauge.analysis.problems.noun_counts import assign_time_steps
from pressgauge.articles import Period
from pressgauge.features.problems.jobs.detection import detect_problems
from pressgauge.features.problems.jobs.negative_topics import detect_negative_topics
from pressgauge.features.problems.store.lists import load_key_nouns
from pressgauge.jobs.results.reading import require_active_version
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas

PAPER_ARTICLE_COUNT = 126_000
_OUTPUT_TABLES = ["problem_lists", "key_nouns", "problems", "problem_articles", "tags", "pending"]


def measure_speed(workspace: Workspace, language: str) -> None:
    """Copy the articles, assign each copy a random day of one year, and print the cost of detection in `language`."""
    database = workspace.database
    article_count = lemmas.count_articles_by_language(database)[language]
    copy_to_temporary_tables(database, range(math.ceil(PAPER_ARTICLE_COUNT / article_count)))
    for table in _OUTPUT_TABLES:
        database.execute(f"CREATE TEMPORARY TABLE {table} (LIKE public.{table} INCLUDING ALL)")
    database.execute(
        """
        CREATE TEMPORARY TABLE live AS TABLE public.live;
        UPDATE live SET index_version_id = NULL;
        UPDATE scores SET day = date '2019-01-01' + abs(hashtext(article_id) % 365);
        UPDATE articles SET published_at = date '2019-01-01' + abs(hashtext(id) % 365);
        ANALYZE articles, scores, terms
        """
    )
    start_cpu_seconds = read_cpu_seconds(database)
    start_time = time.perf_counter()
    (problem_list,) = detect_problems(workspace, language=language)
    seconds = time.perf_counter() - start_time
    cpu_seconds = read_cpu_seconds(database) - start_cpu_seconds
    peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    detection_run = problem_list.detection_run
    print(
        f"{detection_run.article_count:,} articles, {detection_run.negative_count:,} negative, "
        f"{detection_run.topic_count:,} topics, {len(load_key_nouns(database, language)):,} key nouns, "
        f"{len(problem_list.problems):,} problems: {seconds:.0f} s, {cpu_seconds:.0f} s of CPU with Postgres's, "
        f"{peak_gigabytes:.1f} GB, load {os.getloadavg()[0]:.1f}"
    )


def measure_topic_purity(workspace: Workspace, language: str) -> None:
    """Print, for each clustering setting, the share of `language`'s articles in their topic's most common section."""
    negative_topics = detect_negative_topics(workspace, require_active_version(workspace), Period(), language)
    sections = np.array([article.section for article in negative_topics.negative_articles])
    days = [article.day for article in negative_topics.negative_articles]
    for articles_per_step, move_halfway in product((1, 100, 1000), (True, False)):
        time_steps = assign_time_steps(days, articles_per_step)
        vectors = replace(negative_topics.noun_counts, time_steps=time_steps).select_key_nouns()
        topics = cluster_vectors(
            vectors, min_similarity=0.3, max_centroid_terms=20, move_halfway=move_halfway
        )
        large_topics = topics.filter_topics(topics.sizes > 10)
        topic_count = len(large_topics.sizes)
        article_count = large_topics.sizes.sum()
        main_section_count = sum(
            max(Counter(sections[large_topics.assignments == index]).values()) for index in range(topic_count)
        )
        print(
            f"step_articles {articles_per_step}, halving {move_halfway}: {topic_count} topics of {article_count:,} "
            f"articles, {main_section_count / article_count:.1%} in their topic's main section"
        )


def main(benchmark_name: str, workspace_directory: str) -> None:
    """Run `benchmark_name`, "speed" or "topics", on the most frequent language in `workspace_directory`."""
    run_benchmark = {"speed": measure_speed, "topics": measure_topic_purity}[benchmark_name]
    with Workspace(Path(workspace_directory)) as workspace:
        run_benchmark(workspace, next(iter(lemmas.count_articles_by_language(workspace.database))))


if __name__ == "__main__":
    main(*sys.argv[1:])
