"""Cross-validation of classifiers, paired tests and rater agreement."""

from itertools import product

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from joblib import parallel_config
from scipy import stats

from pressgauge.analysis.problems import evaluation
from pressgauge.analysis.problems.estimators import ENSEMBLES, LEARNERS
from pressgauge.analysis.problems.evaluation import (
    ClassifierConfiguration,
    add_ablation_sets,
    compare_classifiers,
    compute_rater_agreements,
    run_paired_test,
)

pytestmark = pytest.mark.slow

FEATURE_SETS = {"F1": [0, 1], "F1+F2": [0, 1, 2], "F1+F2+F3": [0, 1, 2, 3]}
TREE_CONFIGURATION = ClassifierConfiguration("F1", "tree", "alone")


@pytest.fixture(autouse=True)
def _sequential_backend():
    with parallel_config(backend="sequential"):
        yield


def make_random_terms(term_count=200, feature_count=4):
    """Return random features, and labels that make every fifth term social."""
    return np.random.default_rng(0).random((term_count, feature_count)), np.arange(term_count) % 5 == 0


def test_random_features_score_near_baseline_unless_oversampled_before_the_split():
    features, is_social = make_random_terms(300)
    grid = {"all": range(4)}, ["tree"], ["alone"], 1
    (result,) = compare_classifiers(features, is_social, *grid).results
    (leaky_result,) = compare_classifiers(
        *SMOTE(random_state=0).fit_resample(features, is_social), *grid
    ).results
    assert result.auc < 0.6
    assert leaky_result.auc > 0.72


def test_models_train_on_balanced_classes_and_are_tested_once_on_each_original_term(monkeypatch):
    is_social = np.arange(60) % 5 == 0
    features = np.eye(60)  # a term's column is nonzero in that term, and in any sample synthesized from it
    tested_terms = []

    class SpyClassifier:
        def __init__(self, learner, ensemble, train_features, train_labels, seed):
            assert train_labels.mean() == 0.5
            self.is_training_term = train_features.any(axis=0)

        def predict_proba(self, test_features):
            assert (test_features.sum(axis=1) == 1).all()
            assert not self.is_training_term[test_features.argmax(axis=1)].any()
            tested_terms.extend(test_features.argmax(axis=1))
            return np.full((len(test_features), 2), 0.5)

    monkeypatch.setattr(evaluation, "train_classifier", SpyClassifier)
    compare_classifiers(features, is_social, {"all": range(60)}, ["tree"], ["alone"], 1)
    assert sorted(tested_terms) == list(range(60))


def test_a_discriminative_feature_gives_a_significant_and_reproducible_gain():
    features, is_social = make_random_terms()
    features[:, 2] += 0.7 * is_social
    comparison = compare_classifiers(features, is_social, FEATURE_SETS, ["bayes"], ["alone"], 2)
    assert comparison.results[-1].configuration.features == "F1"
    auc_tests = {
        (test.first.features, test.second.features): test
        for test in comparison.tests
        if test.measure == "auc"
    }
    assert auc_tests["F1", "F1+F2"].gain > 0.3
    assert auc_tests["F1", "F1+F2"].corrected_p < 0.01 < auc_tests["F1+F2", "F1+F2+F3"].corrected_p
    assert comparison == compare_classifiers(features, is_social, FEATURE_SETS, ["bayes"], ["alone"], 2)


def test_the_full_grid_has_the_papers_120_tests_between_techniques():
    grid = [ClassifierConfiguration(*names) for names in product(FEATURE_SETS, LEARNERS, ENSEMBLES)]
    pairs = evaluation._list_comparable_pairs(grid, FEATURE_SETS)
    assert len(grid) == 60
    assert sum(first.features == second.features for first, second in pairs) == 120


def test_ablation_sets_each_omit_one_feature_group():
    assert add_ablation_sets(FEATURE_SETS) == FEATURE_SETS | {"without F1": [2, 3], "without F2": [0, 1, 3]}


def test_paired_tests_match_scipy_and_a_worked_example():
    def run_auc_test(gains):
        return run_paired_test(TREE_CONFIGURATION, TREE_CONFIGURATION, "auc", gains)

    first_aucs, second_aucs = np.random.default_rng(0).random((2, 5, 10))
    result = run_auc_test((second_aucs - first_aucs).ravel())
    expected = tuple(stats.ttest_rel(second_aucs.mean(axis=1), first_aucs.mean(axis=1)))
    assert (result.t, result.p) == pytest.approx(expected)
    # Mean 0.1 and variance 0.1 / 9, so t = 0.1 / sqrt((1/10 + 1/9) × 0.1 / 9) = 2.065 on 9 degrees of freedom.
    single_repeat = run_auc_test(np.array([0, 0.2] * 5))
    assert (single_repeat.t, single_repeat.corrected_p) == (None, pytest.approx(0.069, abs=0.001))
    assert run_auc_test(np.zeros(20)).corrected_p is None


def test_kappa_matches_a_worked_example_and_counts_only_shared_terms():
    # The raters agree on 35 of 50 terms; random labels would agree on 25.
    label_pairs = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    first_labels, second_labels = (
        {str(term): pair[rater] for term, pair in enumerate(label_pairs)} for rater in (0, 1)
    )
    labels_by_rater = {"a": first_labels | {"extra": True}, "b": second_labels, "c": {"unshared": False}}
    (agreement,) = compute_rater_agreements(labels_by_rater)
    assert (agreement.raters, agreement.term_count, agreement.agreed) == (("a", "b"), 50, 0.7)
    assert agreement.kappa == pytest.approx(0.4)


def test_kappa_is_undefined_when_all_labels_are_equal():
    assert compute_rater_agreements({"a": {"x": True}, "b": {"x": True}})[0].kappa is None
