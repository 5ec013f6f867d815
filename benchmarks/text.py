"""Compares the speed from text to term counts with a baseline, scikit-learn's CountVectorizer.

    python benchmarks/text.py DATA

Each run is a new process with empty caches and no dictionary loaded. Reading the file, importing libraries and
loading numba's compiled code are not timed. The fastest of three alternating runs is reported.
"""

import gzip
import json
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import pymorphy3
from sklearn.feature_extraction.text import CountVectorizer

from pressgauge.analysis.topics.vocabulary import TermVocabulary
from pressgauge.text.languages import detect
from pressgauge.text.lemmas import lemmatize

DATASET_BY_LANGUAGE = {"en": "en_politics", "ru": "ru_long"}
RUN_COUNT = 3


def vectorize_with_pressgauge(texts, outlets, language):
    """Count the terms of `texts`, including lemmas, phrases, and the boilerplate of each of `outlets`."""
    lemma_streams = lemmatize(texts, language)
    TermVocabulary.from_streams(lemma_streams, outlets).count_terms(lemma_streams)


def vectorize_with_baseline(texts, _outlets, language):
    """Count the words of English `texts`, or the cached pymorphy3 lemmas of Russian ones."""
    if language == "en":
        CountVectorizer(stop_words="english", min_df=5, max_df=0.8).fit_transform(texts)
        return
    analyzer = pymorphy3.MorphAnalyzer()
    lemmatize_word = cache(lambda word: analyzer.parse(word)[0].normal_form)
    split_words = re.compile(r"\b\w\w+\b").findall
    vectorizer = CountVectorizer(
        analyzer=lambda text: map(lemmatize_word, split_words(text.lower())), min_df=5, max_df=0.8
    )
    vectorizer.fit_transform(texts)


def detect_languages(texts, _outlets, _language):
    """Detect the language of each of `texts`."""
    detect(texts)


WORKLOADS = {
    "Pressgauge": vectorize_with_pressgauge,
    "baseline": vectorize_with_baseline,
    "language detection": detect_languages,
}


def measure_workload(workload_name, dataset_path, language):
    """Run `workload_name` on `dataset_path`. Return the elapsed seconds, the CPU seconds and the article count."""
    with gzip.open(dataset_path, "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    texts = [f"{row.get('title', '')}\n{row.get('text', '')}" for row in rows]
    outlets = [row.get("source", "") for row in rows]
    vectorize_with_pressgauge(["compiled code"], [""], "und")  # loads numba's code, but no dictionary
    start_time = time.perf_counter()
    start_cpu_time = time.process_time()
    WORKLOADS[workload_name](texts, outlets, language)
    return time.perf_counter() - start_time, time.process_time() - start_cpu_time, len(texts)


def main(data_directory):
    """Print the speed of each workload on each dataset in `data_directory`."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for language, dataset in DATASET_BY_LANGUAGE.items():
            dataset_path = data_directory / "news" / f"{dataset}.jsonl.gz"
            runs_by_workload = {workload_name: [] for workload_name in WORKLOADS}
            for workload_name in ["Pressgauge", "baseline"] * RUN_COUNT + ["language detection"]:
                future = pool.submit(measure_workload, workload_name, dataset_path, language)
                runs_by_workload[workload_name].append(future.result())
            for workload_name, runs in runs_by_workload.items():
                seconds, cpu_seconds, article_count = min(runs)
                print(
                    f"{dataset} {workload_name}: {seconds:.2f} s, {cpu_seconds:.2f} s of CPU, "
                    f"{article_count / seconds:,.0f} articles/s"
                )
            speedup = min(runs_by_workload["baseline"])[0] / min(runs_by_workload["Pressgauge"])[0]
            print(f"{dataset}: {speedup:.1f} times as fast as the baseline", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
