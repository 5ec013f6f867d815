"""Tests of fine-tuning on labels, cross-validation, and the correction of selection bias."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from pressgauge.analysis.m4a.cross_validation import compute_held_out_scores
from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.fine_tuning import (
    PRIOR_STANDARD_DEVIATIONS,
    TrainingExamples,
    fine_tune_criterion,
)
from pressgauge.analysis.m4a.scorer import Scorer
from pressgauge.analysis.m4a.scorer_builder import ScorerBuilder, TrainingSet
from pressgauge.analysis.m4a.weights import ClassWeights, CriterionWeights
from tests.analysis.m4a.synthetic_data import (
    make_criterion_weights,
    make_evidence,
    make_labeled_examples,
    make_unit_vectors,
)

pytestmark = pytest.mark.slow


def compute_log_odds(criterion, evidence):
    return Scorer(criteria={"c": criterion}).compute_log_odds(evidence)[:, 0]


def train_scorer(prior, examples, sample):
    """Return a scorer with the single criterion `prior`, trained on `examples` and the unlabeled `sample`."""
    training_sets = [TrainingSet("c", "labels", [examples])]
    return ScorerBuilder(Scorer(criteria={"c": prior}), training_sets, {"en": sample}).build_scorer()


def test_empty_prior_matches_scikit_learn_logistic_regression():
    rng = np.random.default_rng(0)
    evidence = Evidence("en", np.zeros((300, 0)), make_unit_vectors(rng, 300), [[]] * 300)
    examples = make_labeled_examples(rng, evidence, 6 * evidence.vectors[:, 0] + 1)
    features = np.column_stack(
        [
            evidence.vectors * PRIOR_STANDARD_DEVIATIONS["vector"],
            np.full(300, PRIOR_STANDARD_DEVIATIONS["bias"]),
        ]
    )
    regression = LogisticRegression(fit_intercept=False, tol=1e-8).fit(features, examples.targets)
    expected = regression.decision_function(features)
    criterion = fine_tune_criterion(CriterionWeights(), [examples], "labels")
    assert compute_log_odds(criterion, evidence) == pytest.approx(expected, abs=0.01)


def test_labels_shift_the_weights_of_correlated_topics():
    rng = np.random.default_rng(0)
    evidence = make_evidence(rng, 2000)
    theta = evidence.topic_distributions
    examples = make_labeled_examples(rng, evidence, 3 * (theta[:, 0] - theta[:, 1]))
    weights = fine_tune_criterion(CriterionWeights(), [examples], "labels").compute_topic_weights("en")
    assert weights[0] > 0.8
    assert weights[1] < 0.2
    assert weights[2:] == pytest.approx(0.5, abs=0.15)


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_thirty_labels_barely_degrade_a_correct_prior(seed):
    rng = np.random.default_rng(seed)
    prior = make_criterion_weights(rng)
    training_evidence = make_evidence(rng, 30)
    test_evidence = make_evidence(rng, 2000)
    examples = make_labeled_examples(rng, training_evidence, compute_log_odds(prior, training_evidence))
    criterion = fine_tune_criterion(prior, [examples], "labels")
    prior_log_odds = compute_log_odds(prior, test_evidence)
    true_labels = make_labeled_examples(rng, test_evidence, prior_log_odds).targets
    prior_auc = roc_auc_score(true_labels, prior_log_odds)
    assert roc_auc_score(true_labels, compute_log_odds(criterion, test_evidence)) > prior_auc - 0.06


def test_labels_transfer_across_languages_through_vectors():
    rng = np.random.default_rng(0)
    english_evidence = make_evidence(rng, 300)
    german_evidence = make_evidence(rng, 300, "de", topic_count=0)
    examples = make_labeled_examples(rng, english_evidence, 20 * english_evidence.vectors[:, 0])
    criterion = fine_tune_criterion(CriterionWeights(), [examples], "labels")
    true_labels = german_evidence.vectors[:, 0] > 0
    assert roc_auc_score(true_labels, compute_log_odds(criterion, german_evidence)) > 0.9


@pytest.mark.parametrize("trained_name", ["c", "class"])
def test_memorized_labels_do_not_leak_into_cross_validation(trained_name):
    rng = np.random.default_rng(1)
    evidence = Evidence("en", np.zeros((200, 0)), np.eye(200), [[]] * 200)  # every article can be memorized
    examples = make_labeled_examples(rng, evidence, np.zeros(200))
    prior = Scorer(criteria={"c": CriterionWeights()}, classes={"class": ClassWeights(criteria={"c": 1})})
    builder = ScorerBuilder(prior, [TrainingSet(trained_name, "labels", [examples])], {})
    active_scorer = builder.build_scorer()
    scores, cross_validated_count = compute_held_out_scores(builder, active_scorer, "class", [examples])
    assert roc_auc_score(examples.targets, active_scorer.compute_scores(evidence)[:, 1]) == 1
    assert cross_validated_count == 200
    assert np.isnan(scores).all()  # a held-out article has no evidence


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.sampled_from([(3, 0), (10, 0), (10, 10)]))
def test_labels_that_only_correct_errors_preserve_other_scores(seed, correction_counts):
    top_count, bottom_count = correction_counts
    rng = np.random.default_rng(seed)
    prior = make_criterion_weights(rng)
    sample = make_evidence(rng, 1000)
    old_log_odds = compute_log_odds(prior, sample)
    ranks = old_log_odds.argsort().argsort()
    is_labeled = (ranks >= 1000 - top_count) | (ranks < bottom_count)
    corrections = TrainingExamples(
        sample.select_rows(is_labeled),
        (old_log_odds[is_labeled] < 0).astype(float),
        np.flatnonzero(is_labeled),
    )
    new_log_odds = train_scorer(prior, corrections, sample).compute_log_odds(sample)[:, 0]
    assert np.corrcoef(old_log_odds, new_log_odds)[0, 1] > 0.6
    assert np.mean((old_log_odds > 0) == (new_log_odds > 0)) > 0.7
    assert np.abs(new_log_odds[is_labeled]).mean() < np.abs(old_log_odds[is_labeled]).mean()


def test_random_sample_of_labels_corrects_a_constant_bias():
    rng = np.random.default_rng(0)
    prior = make_criterion_weights(rng)
    sample = make_evidence(rng, 1000)
    prior = prior.model_copy(update={"direct": prior.direct.model_copy(update={"bias": 2.0})})
    old_log_odds = compute_log_odds(prior, sample)
    is_labeled = np.arange(1000) >= 900
    true_labels = old_log_odds > np.quantile(old_log_odds, 0.9)
    examples = TrainingExamples(
        sample.select_rows(is_labeled), true_labels[is_labeled].astype(float), np.flatnonzero(is_labeled)
    )
    new_log_odds = train_scorer(prior, examples, sample).compute_log_odds(sample)[:, 0]
    assert np.mean(old_log_odds > 0) > 0.7
    assert np.mean((new_log_odds > 0) == true_labels) > 0.85


def test_positive_only_labels_raise_only_similar_articles():
    sample = make_evidence(np.random.default_rng(0), 1000)
    ranks = (-sample.topic_distributions[:, 0]).argsort().argsort()
    examples = TrainingExamples(sample.select_rows(ranks < 10), np.ones(10), np.arange(10))
    scores = train_scorer(CriterionWeights(), examples, sample).compute_scores(sample)[:, 0]
    assert scores[(ranks >= 10) & (ranks < 30)].mean() > 0.5
    assert np.median(scores) < 0.5
