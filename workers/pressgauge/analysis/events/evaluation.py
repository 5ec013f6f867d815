"""Training and evaluation of any detector variant, the default included, as in the ProtestNews paper's Table 1."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from pressgauge.analysis.accuracy import BinaryAccuracy, compute_binary_accuracy
from pressgauge.analysis.events.detector import EventDetection, EventDetector, cross_validate_detector, train
from pressgauge.analysis.events.examples import EventDescription, EventExample
from pressgauge.analysis.events.training import split_folds
from pressgauge.analysis.events.variants import (
    DetectionLevel,
    DetectorVariant,
    VariantDetector,
    infer_level,
    train_variant,
)
from pressgauge.arrays import Array, TextEncoderFunction

type AnyDetector = EventDetector | VariantDetector

DEFAULT_VARIANT = "default"
FOLD_COUNT = 5


@dataclass(frozen=True)
class EvaluationTask:
    """Examples to train on, and optionally examples from another domain, such as another country, to test on."""

    level: DetectionLevel
    in_domain_examples: Sequence[EventExample]
    cross_domain_examples: Sequence[EventExample] = ()


@dataclass(frozen=True)
class TaskResult:
    """The F1 in domain by cross-validation, and across domains after training on all in-domain examples."""

    level: DetectionLevel
    in_domain_f1: float = field(metadata={"alias": "home"})
    cross_domain_f1: float | None = field(metadata={"alias": "abroad"})
    average_f1: float = field(metadata={"alias": "average"})


@dataclass(frozen=True)
class VariantResult:
    """One variant's results on all tasks: a row of Table 1."""

    variant: str
    task_results: list[TaskResult] = field(metadata={"alias": "tasks"})
    average_f1: float = field(metadata={"alias": "average"})


def train_detector(
    variant: str,
    examples: Sequence[EventExample],
    description: EventDescription,
    encode: TextEncoderFunction | None,
    level: DetectionLevel | None = None,
) -> AnyDetector:
    """Train the detector `variant` on `examples`. Raise UserError if the training data is insufficient.

    The paper's variants ignore `description`. The default ignores `level`, since it learns from both levels at once.
    """
    if variant == DEFAULT_VARIANT:
        return train(examples, description, encode)
    return train_variant(examples, DetectorVariant(variant), encode, level)


def deserialize_detector(variant: str, data: bytes) -> AnyDetector:
    """Return the detector of `variant` that `to_bytes` serialized as `data`."""
    return EventDetector.from_bytes(data) if variant == DEFAULT_VARIANT else VariantDetector.from_bytes(data)


def can_cross_validate(examples: Sequence[EventExample]) -> bool:
    """Return whether each class of `examples` has `FOLD_COUNT` documents or more, and no fold holds an entire class."""
    documents_by_class = [
        {example.document_id or example for example in examples if example.label == label}
        for label in (True, False)
    ]
    return min(map(len, documents_by_class)) >= FOLD_COUNT and all(
        len({example.label for example in _exclude_indices(examples, held_out_indices)}) == 2
        for held_out_indices in split_folds(examples, FOLD_COUNT)
    )


def cross_validate_variant(
    variant: str,
    examples: Sequence[EventExample],
    description: EventDescription,
    encode: TextEncoderFunction | None,
    level: DetectionLevel | None = None,
) -> BinaryAccuracy:
    """Return the out-of-fold accuracy of `variant` on `examples`. The parameters are those of `train_detector`."""
    if variant == DEFAULT_VARIANT:
        return measure_detections(
            examples, cross_validate_detector(examples, description, encode, FOLD_COUNT)
        )
    level = level or infer_level(examples)
    detection_by_index: dict[int, EventDetection] = {}
    for held_out_indices in split_folds(examples, FOLD_COUNT):
        training_examples = _exclude_indices(examples, held_out_indices)
        detector = train_detector(variant, training_examples, description, encode, level)
        detections = detector.detect([examples[index] for index in held_out_indices], encode)
        detection_by_index.update(zip(held_out_indices.tolist(), detections, strict=True))
    return measure_detections(examples, [detection_by_index[index] for index in range(len(examples))])


def measure_detections(
    examples: Sequence[EventExample], detections: Sequence[EventDetection]
) -> BinaryAccuracy:
    """Return the accuracy of `detections` on `examples`, with F1, precision and recall at the detector's threshold."""
    labels = np.array([example.label for example in examples])
    decisions = np.array([float(detection.detected) for detection in detections])
    probabilities = np.array([detection.probability for detection in detections])
    decision_accuracy = compute_binary_accuracy(labels, decisions)
    return replace(
        compute_binary_accuracy(labels, probabilities),
        f1=decision_accuracy.f1,
        precision=decision_accuracy.precision,
        recall=decision_accuracy.recall,
    )


def evaluate_variant(
    variant: str,
    tasks: Sequence[EvaluationTask],
    description: EventDescription,
    encode: TextEncoderFunction | None,
) -> VariantResult:
    """Return the F1 of `variant` on each of `tasks`, and the mean over the tasks."""
    task_results = []
    for task in tasks:
        in_domain_f1 = cross_validate_variant(
            variant, task.in_domain_examples, description, encode, task.level
        ).f1
        cross_domain_f1 = None
        if task.cross_domain_examples:
            detector = train_detector(variant, task.in_domain_examples, description, encode, task.level)
            detections = detector.detect(task.cross_domain_examples, encode)
            cross_domain_f1 = measure_detections(task.cross_domain_examples, detections).f1
        average_f1 = in_domain_f1 if cross_domain_f1 is None else fmean([in_domain_f1, cross_domain_f1])
        task_results.append(TaskResult(task.level, in_domain_f1, cross_domain_f1, average_f1))
    return VariantResult(variant, task_results, fmean(result.average_f1 for result in task_results))


def _exclude_indices(examples: Sequence[EventExample], indices: Array) -> list[EventExample]:
    return [examples[index] for index in np.delete(np.arange(len(examples)), indices).tolist()]
