"""Measures how well the classifier separates social terms from event terms, excluding the starter terms.

    python benchmarks/social_terms.py DEMO_WORKSPACE [OTHER_WORKSPACE OTHER_LABELS.csv]

The labels have the columns `term` and `label`. A language model wrote them without access to the starter terms or to
any prediction. The classifier was developed on the demo's terms whose CRC-32 is even, so those are excluded too.
"""

import csv
import sys
import zlib
from pathlib import Path

import numpy as np
from imblearn.over_sampling import SMOTE
from sklearn.preprocessing import minmax_scale

from pressgauge.analysis.accuracy import compute_binary_accuracy
from pressgauge.analysis.problems.classifier import TermClassifier, create_boosted_trees
from pressgauge.analysis.problems.evaluation import FOLD_COUNT, compare_classifiers
from pressgauge.analysis.problems.starter_terms import load_starter_labels
from pressgauge.articles import Period
from pressgauge.features.problems.jobs.detection import build_term_table
from pressgauge.jobs.workspace import Workspace
from pressgauge.text.encoder import load_encoder

DEMO_LABELS_PATH = Path(__file__).with_name("social_terms.model-labelled.csv")
STARTER_LABELS = load_starter_labels("en")


def load_labels(path):
    """Return whether each term in the CSV file `path` is social."""
    with Path(path).open(encoding="utf-8") as file:
        return {row["term"]: row["label"] == "1" for row in csv.DictReader(file)}


def select_labeled_rows(terms, labels):
    """Return the indices of the `terms` that are in `labels`, and an array of their labels."""
    rows = [row for row, term in enumerate(terms) if term in labels]
    return rows, np.array([labels[terms[row]] for row in rows])


def print_accuracy(method, is_social, probabilities):
    """Print the ROC AUC with its interval, the precision and the recall of `probabilities` against `is_social`."""
    accuracy = compute_binary_accuracy(is_social, probabilities)
    lower_bound, upper_bound = accuracy.roc_auc_interval
    print(
        f"  {method:42} AUC {accuracy.roc_auc:.3f} ({lower_bound:.3f} to {upper_bound:.3f})"
        f"  precision {accuracy.precision:.2f}  recall {accuracy.recall:.2f}"
    )


def compare_oversampling(features, is_social):
    """Print the accuracy of the paper's boosted tree on `features`, with SMOTE inside and before cross-validation."""
    print(
        f"  The paper's boosted tree on the 52 features, in ten folds of all {len(features)} labeled terms:"
    )
    features = minmax_scale(features)
    feature_sets = {"all": range(features.shape[1])}
    for method, dataset in (
        ("SMOTE inside the folds", (features, is_social)),
        ("SMOTE first, as in the paper", SMOTE(random_state=0).fit_resample(features, is_social)),
    ):
        (result,) = compare_classifiers(*dataset, feature_sets, ["tree"], ["boosting"], 1).results
        print(f"  {method:42} AUC {result.auc:.3f}  accuracy {result.accuracy:.3f}")


def evaluate_workspace(workspace_directory, labels, development_terms):
    """Print the accuracy of the classifier and its ablations on `labels`, excluding `development_terms`."""
    with Workspace(Path(workspace_directory)) as workspace:
        table = build_term_table(workspace, Period(), "en")
        encoder = load_encoder(workspace.settings.scoring.encoder)

    def build_classifier(training_labels, encode=encoder.encode) -> TermClassifier:
        return TermClassifier.from_terms(table.terms, table.features, list(training_labels), encode, "en")

    test_labels = {term: labels[term] for term in labels.keys() - STARTER_LABELS.keys() - development_terms}
    test_rows, is_social = select_labeled_rows(table.terms, test_labels)
    starter_rows, is_starter_social = select_labeled_rows(table.terms, STARTER_LABELS)
    print(
        f"{workspace_directory}: {len(test_rows)} unseen terms, {is_social.sum()} social; "
        f"{len(starter_rows)} starter terms occur"
    )
    default_classifier = build_classifier(STARTER_LABELS)
    boosted_trees = create_boosted_trees().fit(table.features[starter_rows], is_starter_social)
    non_english_labels = {**load_starter_labels("ru"), **load_starter_labels("ko")}
    non_english_classifier = build_classifier(non_english_labels)
    for method, probabilities in (
        ("as shipped", default_classifier.predict_probabilities(STARTER_LABELS)),
        ("the vector alone", default_classifier.compute_margins(STARTER_LABELS) + 0.5),
        ("the 52 features alone", boosted_trees.predict_proba(table.features)[:, 1]),
        ("no encoder", build_classifier(STARTER_LABELS, None).predict_probabilities(STARTER_LABELS)),
        (
            "Russian and Korean starter terms only",
            non_english_classifier.predict_probabilities(non_english_labels),
        ),
    ):
        print_accuracy(method, is_social, probabilities[test_rows])
    all_labels = {**STARTER_LABELS, **labels}
    test_terms = [table.terms[row] for row in test_rows]
    probabilities = build_classifier(all_labels).predict_out_of_fold(all_labels, test_terms, FOLD_COUNT)
    print_accuracy("with the other labels, in ten folds", is_social, probabilities)

    labeled_rows, is_social = select_labeled_rows(table.terms, labels)
    compare_oversampling(table.features[labeled_rows], is_social)


if __name__ == "__main__":
    demo_labels = load_labels(DEMO_LABELS_PATH)
    even_terms = {term for term in demo_labels if zlib.crc32(term.encode()) % 2 == 0}
    evaluate_workspace(sys.argv[1], demo_labels, even_terms)
    if len(sys.argv) > 2:
        evaluate_workspace(sys.argv[2], load_labels(sys.argv[3]), even_terms)
