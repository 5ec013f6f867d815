"""Measures the accuracy and speed of the protest detector.

    python benchmarks/protests.py accuracy|transfer|skimming DATA
    python benchmarks/protests.py speed

DATA/labels contains `protest_documents`, `protest_sentences` (GLOCON) and `event_types` (CASE 2021) as `.jsonl.gz`.
The detector was developed on the documents whose `doc` has an even CRC-32, so the odd half is reported separately.
`skimming` measures the prefilter.
"""

import gzip
import json
import random
import sys
import time
import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from sklearn.metrics import brier_score_loss, precision_recall_fscore_support, roc_auc_score

from pressgauge.analysis.events.detector import (
    EventDetection,
    EventExample,
    Passage,
    cross_validate_detector,
    starter,
    train,
)
from pressgauge.analysis.events.training import memoize_encoder
from pressgauge.config.criteria import ScoringSettings
from pressgauge.servers import sample_news
from pressgauge.text.encoder import load_encoder
from pressgauge.text.lemmas import lemmatize

# GLOCON's positive label, and the four protest types of CASE 2021.
POSITIVE_LABELS = {1, "PEACE_PROTEST", "VIOL_DEMONSTR", "FORCE_AGAINST_PROTEST", "PROTEST_WITH_INTER"}
DESCRIPTION = starter("protest")
ENCODER = load_encoder(ScoringSettings().encoder)
encode_texts = memoize_encoder(ENCODER.encode)


def load_examples(data_directory: str, dataset: str) -> list[EventExample]:
    """Return the labeled examples of `dataset` in `data_directory`."""
    with gzip.open(Path(data_directory) / "labels" / f"{dataset}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return [
        EventExample(
            "", row["text"], row["language"], row["label"] in POSITIVE_LABELS, str(row.get("doc", ""))
        )
        for row in rows
    ]


def is_held_out(example: EventExample) -> bool:
    """Return whether `example` is in the odd half, which took no part in development."""
    return zlib.crc32(example.document_id.encode()) % 2 == 1


def split_examples(examples: list[EventExample]) -> tuple[list[EventExample], list[EventExample]]:
    """Return the even (development) half and the odd (held-out) half of `examples`."""
    return [example for example in examples if not is_held_out(example)], list(filter(is_held_out, examples))


def lemmatize_articles(articles: Sequence[Passage | EventExample]) -> list[str]:
    """Return the English lemma stream of each of `articles`."""
    return lemmatize([f"{article.title}\n{article.text}" for article in articles], "en")


def print_metrics(title: str, examples: list[EventExample], detections: list[EventDetection]) -> None:
    """Print the F1, precision, recall, ROC AUC and Brier score of `detections` against the labels of `examples`."""
    labels = [example.label for example in examples]
    probabilities = [detection.probability for detection in detections]
    predictions = [detection.detected for detection in detections]
    precision, recall, f1, _ = precision_recall_fscore_support(labels, predictions, average="binary")
    print(
        f"{title:44} {sum(labels):3}/{len(labels):<4} F1 {f1:.3f}  P {precision:.2f}  R {recall:.2f}",
        f"AUC {roc_auc_score(labels, probabilities):.3f}  Brier {brier_score_loss(labels, probabilities):.3f}",
        f"(base rate {np.var(labels):.3f})",
        flush=True,
    )


def print_split_metrics(title: str, examples: list[EventExample], detections: list[EventDetection]) -> None:
    """Print the metrics of `detections` on all `examples`, and then on the held-out half."""
    print_metrics(title, examples, detections)
    mask = [is_held_out(example) for example in examples]
    print_metrics("  odd half", list(compress(examples, mask)), list(compress(detections, mask)))


def measure_accuracy(data_directory: str) -> None:
    """Print the metrics on GLOCON: untrained, cross-validated, and without the encoder or the description."""
    untrained_detector = train([], DESCRIPTION, encode_texts)
    for dataset in ("protest_documents", "protest_sentences"):
        examples = load_examples(data_directory, dataset)
        detections = untrained_detector.detect(examples, encode_texts)
        print_split_metrics(f"{dataset}, untrained", examples, detections)
        detections = cross_validate_detector(examples, DESCRIPTION, encode_texts)
        print_split_metrics(f"{dataset}, cross-validated", examples, detections)
        detections = cross_validate_detector(examples, DESCRIPTION, None)
        print_metrics(f"{dataset}, no encoder", examples, detections)
        detections = cross_validate_detector(examples, None, encode_texts)
        print_metrics(f"{dataset}, no description", examples, detections)


def measure_transfer(data_directory: str) -> None:
    """Print the metrics on another dataset, with few labels, with corrections only, and on longer articles."""

    def evaluate_training(title, training_examples, test_examples):
        detector = train(training_examples, DESCRIPTION, encode_texts)
        print_metrics(title, test_examples, detector.detect(test_examples, encode_texts))

    documents = load_examples(data_directory, "protest_documents")
    snippets = load_examples(data_directory, "event_types")
    evaluate_training("event_types, untrained", [], snippets)
    evaluate_training("event_types, trained on documents", documents, snippets)

    even_half, odd_half = split_examples(documents)
    for seed in range(5):
        sample = random.Random(seed).sample(even_half, 30)
        evaluate_training(f"30 even labels to odd, draw {seed}", sample, odd_half)

    untrained_detections = train([], DESCRIPTION, encode_texts).detect(even_half, encode_texts)
    misclassified_examples = [
        example
        for example, detection in zip(even_half, untrained_detections, strict=True)
        if detection.detected != example.label
    ]
    for error_kind, labels in (("misses", {True}), ("false alarms", {False}), ("errors", {True, False})):
        corrections = [example for example in misclassified_examples if example.label in labels]
        evaluate_training(f"the {len(corrections)} even {error_kind} to odd", corrections, odd_half)

    detector = train(even_half, DESCRIPTION, encode_texts)
    rng = random.Random(0)
    negative_texts = [example.text for example in odd_half if not example.label]
    padded_examples = [
        replace(example, text="\n".join([*rng.sample(negative_texts, 3), example.text]))
        for example in odd_half
    ]
    print_metrics("even to odd", odd_half, detector.detect(odd_half, encode_texts))
    detections = detector.detect(padded_examples, encode_texts)
    print_metrics("even to odd, each after three negatives", padded_examples, detections)


def measure_prefilter_recall(data_directory: str) -> None:
    """Print how many articles pass the prefilter, which stored articles go through, and how many detections remain."""
    documents = load_examples(data_directory, "protest_documents")
    even_half, odd_half = split_examples(documents)
    for title, training_examples, test_examples in (
        ("untrained", [], documents),
        ("even to odd", even_half, odd_half),
    ):
        for encode in (None, encode_texts):
            detector = train(training_examples, DESCRIPTION, encode)
            is_detected = np.array(
                [detection.detected for detection in detector.detect(test_examples, encode)]
            )
            is_candidate = np.array(
                detector.prefilter_articles(test_examples, lemmatize_articles(test_examples))
            )
            print(
                f"{title}, {'encoder' if encode else 'words'}: {is_candidate.sum()} of {len(is_candidate)} read,",
                f"{(is_detected & is_candidate).sum()} of {is_detected.sum()} detections kept",
            )


def measure_speed() -> None:
    """Print the CPU time of detection on the sample news, with and without the encoder and the prefilter."""
    articles = [Passage(article.title, article.text, "en") for article in sample_news.load_sample_articles()]
    lemma_streams = lemmatize_articles(articles)
    encoded_sentences = []

    def encode_and_record(sentences):
        encoded_sentences.extend(sentences)
        return ENCODER.encode(sentences)

    for title, encode in (("words", None), ("encoder", encode_and_record)):
        detector = train([], DESCRIPTION, encode)
        for use_prefilter in (False, True):
            encoded_sentences.clear()
            start_cpu_time = time.process_time()
            candidates = articles
            if use_prefilter:
                candidates = list(compress(articles, detector.prefilter_articles(articles, lemma_streams)))
            detections = detector.detect(candidates, encode)
            cpu_seconds = time.process_time() - start_cpu_time
            detected_count = sum(detection.detected for detection in detections)
            print(
                f"{title}: {len(candidates)} of {len(articles)} read in {cpu_seconds:.1f} s of CPU time,",
                f"{len(encoded_sentences)} sentences encoded, {detected_count} detected",
            )


BENCHMARKS = {
    "accuracy": measure_accuracy,
    "transfer": measure_transfer,
    "skimming": measure_prefilter_recall,
    "speed": measure_speed,
}

if __name__ == "__main__":
    BENCHMARKS[sys.argv[1]](*sys.argv[2:])
