"""Compares the speed and quality of the native topic engine with BigARTM, tomotopy and scikit-learn's NMF.

    python benchmarks/topics.py DATA [--corpus ru_long] [--topics 50] [--part same default quality]

All engines get the same term counts and threads. No duration includes compiling, or converting the counts to another
engine's format.
"""

import argparse
import gzip
import json
import time
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import tomotopy
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfTransformer

from pressgauge.analysis.topics import bigartm, coherence, native_engine
from pressgauge.analysis.topics.corpus import TopicCorpus
from pressgauge.analysis.topics.em_schedule import build_offline_schedule, build_online_schedule
from pressgauge.analysis.topics.fit import compute_mean_theta
from pressgauge.analysis.topics.initialization import initialize_phi
from pressgauge.analysis.topics.kernels import THREAD_COUNT
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.analysis.topics.perplexity import compute_perplexity
from pressgauge.analysis.topics.regularizers import Regularizers
from pressgauge.config.topics import TopicSettings
from pressgauge.text.lemmas import lemmatize

LANGUAGE_BY_DATASET = {"ru_long": "ru", "en_politics": "en"}
TOMOTOPY_TIMEOUT_FACTOR = 15  # a multiple of the native engine's duration
MIN_TOMOTOPY_ITERATIONS = 100  # so that its topics are good enough to evaluate
NMF_ITERATION_COUNT = 20


def time_call(function, *arguments):
    """Call `function` with `arguments`. Return its result and the elapsed seconds."""
    start_time = time.perf_counter()
    return function(*arguments), time.perf_counter() - start_time


class EngineComparison:
    """Fits `topic_count` topics to `corpus` with the native engine, and compares other engines with it.

    The default fit uses online EM. The offline fit makes BigARTM's passes, and sets the target perplexity.
    """

    def __init__(self, corpus: TopicCorpus, topic_count: int):
        self.corpus = corpus
        self.term_counts = corpus.training_counts
        self.topic_count = topic_count
        self.regularizers = Regularizers.from_settings(TopicSettings(), self.term_counts, topic_count)
        self.initial_phi, self.initialization_seconds = time_call(
            initialize_phi, self.term_counts, topic_count
        )
        fit_arguments = (self.term_counts, self.initial_phi, self.regularizers)
        self.default_phi, self.default_seconds = time_call(native_engine.fit_phi, *fit_arguments)
        schedule = build_offline_schedule(self.term_counts.shape[0], bigartm.EPOCH_COUNT)
        self.offline_phi, self.offline_seconds = time_call(native_engine.fit_phi, *fit_arguments, schedule)
        # BigARTM reaches the same perplexity, as `compare_same_passes` shows.
        self.target_perplexity = self.compute_perplexity(self.offline_phi)
        self.phi_by_baseline = {}

    def compute_perplexity(self, phi):
        """Return the perplexity of `phi` on the held-out articles."""
        return compute_perplexity(self.corpus.held_out_counts, phi)

    def compare_same_passes(self):
        """Print the duration and perplexity of BigARTM and the offline fit, from the same φ with the same passes."""
        with bigartm.open_artm_model(self.initial_phi, self.regularizers) as model:
            batches = bigartm.add_batches(model, self.term_counts, 2 * THREAD_COUNT)
            _, seconds = time_call(
                model.master.fit_offline, batches, [1.0] * len(batches), bigartm.EPOCH_COUNT
            )
            phi = bigartm.get_phi(model)
        print(
            f"  same passes: BigARTM {seconds:.1f} s, native {self.offline_seconds:.2f} s, "
            f"{seconds / self.offline_seconds:.1f}×; "
            f"perplexity {self.compute_perplexity(phi):.0f} and {self.target_perplexity:.0f}; "
            f"topics differ by {np.abs(phi - self.offline_phi).sum(axis=0).max():.0e} at most in L1"
        )
        print(f"  default fit against those passes of BigARTM: {seconds / self.default_seconds:.0f}×")

    def compare_default_fit(self):
        """Print the time that the default fit, online BigARTM and tomotopy take to reach the target perplexity."""
        print(
            f"  default fit: {self.default_seconds:.2f} s after {self.initialization_seconds:.2f} s of initialization, "
            f"perplexity {self.compute_perplexity(self.default_phi):.0f} for a target of {self.target_perplexity:.0f}"
        )
        seconds, perplexity = self.fit_online_bigartm()
        self.print_speedup(
            "BigARTM online, from the same initial φ", seconds, perplexity, self.default_seconds
        )
        total_seconds = self.default_seconds + self.initialization_seconds
        seconds, perplexity = self.fit_tomotopy(TOMOTOPY_TIMEOUT_FACTOR * total_seconds)
        self.print_speedup("tomotopy, against initialization and fit", seconds, perplexity, total_seconds)

    def print_speedup(self, baseline, seconds, perplexity, native_seconds):
        """Print the ratio of `seconds` to `native_seconds`: a lower bound, if `perplexity` misses the target."""
        qualifier = "" if perplexity <= self.target_perplexity else "short of the target, so over "
        speedup = seconds / native_seconds
        print(f"  {baseline}: perplexity {perplexity:.0f} in {seconds:.1f} s, {qualifier}{speedup:.1f}×")

    def fit_online_bigartm(self):
        """Fit BigARTM until the first epoch that reaches the target. Return the seconds and the perplexity.

        Its fastest known configuration is the native engine's update schedule, with its own 10 passes for θ.
        """
        article_count = self.term_counts.shape[0]
        schedule = build_online_schedule(article_count, self.term_counts.sum(), self.topic_count)
        total_seconds = 0
        with bigartm.open_artm_model(self.initial_phi, self.regularizers) as model:
            # BigARTM processes a batch on one thread, so each batch of the schedule is split by thread.
            batch_names = bigartm.add_batches(model, self.term_counts, THREAD_COUNT * len(schedule.batches))
            for update_index, update in enumerate([*schedule.updates, *schedule.updates[-1:] * 2]):
                batches = [
                    batch_names[THREAD_COUNT * batch_index + thread_index]
                    for batch_index in update.batch_indices
                    for thread_index in range(THREAD_COUNT)
                ]
                scale = len(batch_names) / len(batches)
                weight = update.weight if update_index else 1
                _, seconds = time_call(
                    model.master.fit_online,
                    batches,
                    [1.0] * len(batches),
                    [len(batches)],
                    [weight * scale],
                    [1 - weight],
                    False,
                )
                total_seconds += seconds
                is_epoch_end = (
                    update_index >= len(schedule.updates)
                    or update.batch_indices[0] == update.batch_indices.step - 1
                )
                if is_epoch_end:
                    perplexity = self.compute_perplexity(bigartm.get_phi(model))
                    if perplexity <= self.target_perplexity:
                        break
        return total_seconds, perplexity

    def fit_tomotopy(self, timeout_seconds):
        """Fit tomotopy's LDA until the target or `timeout_seconds`. Return the seconds and the perplexity.

        The timeout applies only after `MIN_TOMOTOPY_ITERATIONS`. The fitted φ is added to `phi_by_baseline`.
        """
        model = tomotopy.LDAModel(k=self.topic_count, seed=0)
        term_names = np.arange(self.term_counts.shape[1]).astype(str).astype(object)
        for start, end in pairwise(self.term_counts.indptr):
            article_terms = term_names[self.term_counts.indices[start:end]]
            model.add_doc(article_terms.repeat(self.term_counts.data[start:end].astype(int)))
        model.train(0, workers=THREAD_COUNT)
        total_seconds = 0
        perplexity = np.inf
        while perplexity > self.target_perplexity and (
            total_seconds < timeout_seconds or model.global_step < MIN_TOMOTOPY_ITERATIONS
        ):
            _, seconds = time_call(model.train, 20, THREAD_COUNT)
            total_seconds += seconds
            phi = np.zeros_like(self.initial_phi)
            phi[list(map(int, model.used_vocabs))] = np.transpose(
                [model.get_topic_word_dist(topic_index) for topic_index in range(model.k)]
            )
            perplexity = self.compute_perplexity(phi)
        self.phi_by_baseline["tomotopy"] = phi
        return total_seconds, perplexity

    def compare_quality(self):
        """Print the NPMI and diversity of the top words of each engine's topics."""
        if "tomotopy" not in self.phi_by_baseline:
            self.fit_tomotopy(timeout_seconds=0)
        # BigARTM initializes φ randomly. The tests show that the native offline EM gives its φ, minutes sooner.
        random_phi = np.random.default_rng(0).random(self.initial_phi.shape, np.float32)
        paper_settings = TopicSettings(preset="paper")
        regularizers = Regularizers.from_settings(paper_settings, self.term_counts, self.topic_count)
        schedule = build_offline_schedule(self.term_counts.shape[0], 2 * bigartm.EPOCH_COUNT)
        self.phi_by_baseline["ARTM, paper's settings"] = native_engine.fit_phi(
            self.term_counts, random_phi / random_phi.sum(axis=0), regularizers, schedule
        )
        nmf = NMF(self.topic_count, init="nndsvd", max_iter=NMF_ITERATION_COUNT, random_state=0)
        self.phi_by_baseline["NMF"] = nmf.fit(
            TfidfTransformer().fit_transform(self.term_counts)
        ).components_.T
        print(
            "  NPMI and diversity: of the 10 most probable words | of the 10 words that Pressgauge would show"
        )
        for engine, phi in {"native": self.default_phi, **self.phi_by_baseline}.items():
            phi = phi / np.maximum(phi.sum(axis=0), 1e-12)
            model = TopicModel(self.corpus.vocabulary, phi, compute_mean_theta(self.term_counts, phi))
            most_probable_indices = np.argsort(-phi.T, axis=1)[:, : coherence.TOP_WORD_COUNT]
            displayed_indices = model.compute_top_term_indices(coherence.TOP_WORD_COUNT)
            columns = [
                f"{coherence.compute_mean_npmi(self.term_counts, term_indices):.3f} "
                f"{coherence.compute_diversity(term_indices):.2f}"
                for term_indices in (most_probable_indices, displayed_indices)
            ]
            print(f"    {engine:24}", " | ".join(columns))


COMPARISONS = {
    "same": EngineComparison.compare_same_passes,
    "default": EngineComparison.compare_default_fit,
    "quality": EngineComparison.compare_quality,
}


def main():
    """Run the comparisons on the command line, for each corpus and topic count."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", nargs="+", choices=LANGUAGE_BY_DATASET, default=list(LANGUAGE_BY_DATASET))
    parser.add_argument("--topics", nargs="+", type=int, default=[50, 200])
    parser.add_argument("--part", nargs="+", choices=COMPARISONS, default=list(COMPARISONS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # NMF warns about convergence, and tomotopy about threads and seeds
    native_engine.prepare_engine()
    for dataset in options.corpus:
        with gzip.open(options.data / "news" / f"{dataset}.jsonl.gz") as file:
            rows = [json.loads(line) for line in file]
        texts = [f"{row.get('title', '')}\n{row['text']}" for row in rows]
        lemma_streams = lemmatize(texts, LANGUAGE_BY_DATASET[dataset])
        corpus = TopicCorpus.from_streams(lemma_streams, 0, [row.get("source", "") for row in rows])
        article_count, term_count = corpus.training_counts.shape
        for topic_count in options.topics:
            print(
                f"{dataset}: {article_count:,} articles, {term_count:,} terms, {topic_count} topics, "
                f"{THREAD_COUNT} threads",
                flush=True,
            )
            comparison = EngineComparison(corpus, topic_count)
            for part in options.part:
                COMPARISONS[part](comparison)


if __name__ == "__main__":
    main()
