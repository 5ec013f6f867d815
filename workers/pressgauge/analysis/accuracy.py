"""Accuracy metrics: scores from 0 to 1 against binary labels, and predicted classes against true ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import precision_recall_fscore_support

from pressgauge.arrays import Array

_Z_SCORE_95 = 1.959964


@dataclass(frozen=True)
class BinaryAccuracy:
    """Metrics of scores against binary labels. F1, precision and recall treat a score above 0.5 as positive."""

    label_count: int = field(metadata={"alias": "labels"})
    positive_count: int = field(metadata={"alias": "positives"})
    roc_auc: float
    roc_auc_interval: tuple[float, float]  # 95% confidence
    f1: float
    precision: float
    recall: float
    mae: float  # mean absolute error


def compute_binary_accuracy(labels: Array, scores: Array) -> BinaryAccuracy:
    """Return the metrics of `scores` against the boolean `labels`, which must include both True and False."""
    positive_count = int(labels.sum())
    negative_count = int((~labels).sum())
    auc = float((rankdata(scores)[labels].mean() - (positive_count + 1) / 2) / negative_count)
    precision, recall, f1, _ = precision_recall_fscore_support(
        labels, scores > 0.5, average="binary", zero_division=0
    )
    return BinaryAccuracy(
        label_count=len(labels),
        positive_count=positive_count,
        roc_auc=auc,
        roc_auc_interval=_compute_auc_interval(auc, positive_count, negative_count),
        f1=float(f1),
        precision=float(precision),
        recall=float(recall),
        mae=float(np.abs(scores - labels).mean()),
    )


def _compute_auc_interval(auc: float, positive_count: int, negative_count: int) -> tuple[float, float]:
    """Return Newcombe's score interval: the true values from which `auc` does not differ significantly.

    Unlike a bootstrap interval, it stays wide when a few labels happen to be ranked perfectly.
    """
    true_aucs = np.linspace(0, 1, 10_001)
    mean_class_size = (positive_count + negative_count) / 2
    variances = (
        true_aucs
        * (1 - true_aucs)
        * (1 + (mean_class_size - 1) * ((1 - true_aucs) / (2 - true_aucs) + true_aucs / (1 + true_aucs)))
        / (positive_count * negative_count)
    )
    plausible_aucs = np.append(true_aucs[np.abs(true_aucs - auc) <= _Z_SCORE_95 * np.sqrt(variances)], auc)
    return float(plausible_aucs.min()), float(plausible_aucs.max())


@dataclass(frozen=True)
class ClassMetrics:
    """The metrics of one class in a multiclass evaluation."""

    name: str
    label_count: int = field(metadata={"alias": "labels"})  # number of labels of this class
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class MulticlassAccuracy:
    """Metrics of predicted classes. Precision, recall and F1 are macro averages over the classes that have labels."""

    label_count: int = field(metadata={"alias": "labels"})
    unclassified_count: int = field(metadata={"alias": "unplaced"})
    precision: float
    recall: float
    f1: float
    accuracy: float
    classes: list[ClassMetrics]


def compute_multiclass_accuracy(
    labels: Array, predictions: Array, class_names: Sequence[str]
) -> MulticlassAccuracy:
    """Return the metrics of `predictions` against `labels`. Both hold indices into `class_names`.

    A negative prediction means "unclassified" and counts as an error.
    """
    labeled_classes = np.unique(labels)
    *metric_arrays, label_counts = precision_recall_fscore_support(
        labels, predictions, labels=labeled_classes, zero_division=0
    )
    precision, recall, f1 = (float(metric_array.mean()) for metric_array in metric_arrays)
    class_metrics = map(
        ClassMetrics,
        [class_names[class_index] for class_index in labeled_classes],
        map(int, label_counts),
        *(metric_array.tolist() for metric_array in metric_arrays),
        strict=True,
    )
    accuracy = float((labels == predictions).mean())
    return MulticlassAccuracy(
        len(labels), int((predictions < 0).sum()), precision, recall, f1, accuracy, list(class_metrics)
    )
