"""Random evidence, weights and labels whose true log-odds are known."""

import numpy as np
from scipy.special import expit

from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.fine_tuning import TrainingExamples
from pressgauge.analysis.m4a.weights import CriterionWeights, DescriptionVectors, DirectWeights

TOPIC_COUNT = 6
DIMENSION_COUNT = 20


def make_unit_vectors(rng, row_count):
    vectors = rng.normal(size=(row_count, DIMENSION_COUNT))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def make_evidence(rng, row_count, language="en", topic_count=TOPIC_COUNT):
    cues = [[f"word{index}" for index in rng.choice(30, 4, replace=False)] for _ in range(row_count)]
    theta = rng.dirichlet(np.full(topic_count, 0.3), row_count) if topic_count else np.zeros((row_count, 0))
    return Evidence(language, theta, make_unit_vectors(rng, row_count), cues)


def make_criterion_weights(rng):
    shifts = {source: rng.uniform(-0.25, 0.25, TOPIC_COUNT) for source in ("description", "word lists")}
    description = DescriptionVectors(high=make_unit_vectors(rng, 3), low=make_unit_vectors(rng, 3))
    return CriterionWeights(
        shifts={"en": shifts},
        direct=DirectWeights(description=description, cues={"word1": 1.0, "word2": -2.0}),
    )


def make_labeled_examples(rng, evidence, log_odds):
    """Return `evidence` with random keys, and with binary targets drawn according to `log_odds`."""
    keys = np.array([f"{key:016x}" for key in rng.integers(2**62, size=len(evidence))])
    return TrainingExamples(evidence, (rng.random(len(evidence)) < expit(log_odds)).astype(float), keys)
