"""Tests of the decomposition of scores into contributions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressgauge.analysis.m4a.explanation import explain_scores
from pressgauge.analysis.m4a.scorer import Scorer
from pressgauge.analysis.m4a.scorer_builder import ScorerBuilder, TrainingSet
from pressgauge.analysis.m4a.weights import ClassWeights
from tests.analysis.m4a.synthetic_data import make_criterion_weights, make_evidence, make_labeled_examples


def sum_log_odds(contributions):
    return sum(contribution.log_odds for contribution in contributions)


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sets(st.sampled_from(["a", "class"])))
def test_contributions_sum_to_the_log_odds_of_the_score(seed, trained_names):
    rng = np.random.default_rng(seed)
    criteria = {name: make_criterion_weights(rng) for name in "abc"}
    prior = Scorer(criteria=criteria, classes={"class": ClassWeights(criteria={"c": 0.3, "a": 0.7})})
    examples = make_labeled_examples(rng, make_evidence(rng, 40), np.zeros(40))
    training_sets = [TrainingSet(name, "labels", [examples]) for name in sorted(trained_names)]
    scorer = ScorerBuilder(prior, training_sets, {"en": examples.evidence}).build_scorer()
    article = make_evidence(rng, 1)
    explanations = explain_scores(scorer, article, list("uvwxyz"))

    expected_scores = scorer.compute_scores(article)[0].tolist()
    assert [explanation.score for explanation in explanations.values()] == expected_scores
    for explanation in explanations.values():
        total = sum_log_odds([*explanation.topics, *explanation.direct]) + explanation.correction
        assert total == pytest.approx(explanation.log_odds)
    class_explanation = explanations["class"]
    class_total = sum_log_odds(class_explanation.criteria) + class_explanation.correction
    assert class_total == pytest.approx(class_explanation.log_odds)
    assert bool(class_explanation.correction) == ("class" in trained_names)
    for topic in explanations["a"].topics:
        assert 0.5 + sum(topic.sources.values()) == pytest.approx(topic.weight)
        assert ("labels" in topic.sources) == ("a" in trained_names)
