"""Tests of the scorer against a worked example of the M4A method."""

import numpy as np
import pytest
from scipy.special import expit, logit

from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.scorer import Scorer
from pressgauge.analysis.m4a.weights import ClassWeights, CriterionWeights, DirectWeights

# The paper's P1, P2, P3, and P6 followed by P5.
TOPIC_WEIGHTS = np.array([[0.9, 0.8, 0.6], [0.2, 0.3, 0.9], [0.5, 0.5, 0.5]])
THETA = np.array([[0.7, 0.2, 0.1], [0, 1, 0]])
AHP_WEIGHTS = {"a": 0.585822, "b": 0.190347, "c": 0.223831}
EXPECTED_SCORES = np.array([[0.735849, 0.675911, 0.646714, 0.682416], [0.2, 0.3, 0.9, 0.371723]])


def make_scorer(**cues_by_criterion):
    """Return the example's scorer, after a round trip through JSON."""
    criteria = {
        name: CriterionWeights(
            shifts={"en": {"ratings": column - 0.5}},
            direct=DirectWeights(cues=cues_by_criterion.get(name, {})),
        )
        for name, column in zip(AHP_WEIGHTS, TOPIC_WEIGHTS.T, strict=True)
    }
    scorer = Scorer(criteria=criteria, classes={"acute": ClassWeights(criteria=AHP_WEIGHTS)})
    return Scorer.model_validate_json(scorer.model_dump_json())


def test_scores_match_worked_example():
    scorer = make_scorer()
    class_topic_weights = scorer.build_topic_weight_matrix("en", 3)[:, 3]
    assert class_topic_weights == pytest.approx([0.791783, 0.371723, 0.5], abs=1e-6)
    scores = scorer.compute_scores(Evidence("en", THETA, np.zeros((2, 0)), [[], []]))
    assert scores == pytest.approx(EXPECTED_SCORES, abs=1e-6)


def test_direct_evidence_adds_to_the_criterion_and_by_ahp_weight_to_the_class():
    evidence = Evidence("en", THETA[:1], np.zeros((1, 0)), [["fire"]])
    scores = make_scorer(a={"fire": 2.0}).compute_scores(evidence)
    expected = expit(logit(EXPECTED_SCORES[0]) + np.array([2, 0, 0, 2 * AHP_WEIGHTS["a"]]))
    assert scores[0] == pytest.approx(expected, abs=1e-5)


def test_score_without_evidence_is_nan():
    evidence = Evidence("de", np.zeros((2, 0)), np.zeros((2, 0)), [["fire"], []])
    scores = make_scorer(a={"fire": 2.0}).compute_scores(evidence)
    assert np.isnan(scores).tolist() == [[False, True, True, False], [True] * 4]
