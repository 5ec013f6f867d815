"""The paper's cross-validated comparison of feature sets and classifiers, and the agreement between raters.

`--json` prints the result types.
"""

import logging
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise, product

import numpy as np
from imblearn.over_sampling import SMOTE
from joblib import Parallel, delayed
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

from pressgauge.analysis.accuracy import compute_binary_accuracy
from pressgauge.analysis.problems.estimators import train_classifier
from pressgauge.arrays import Array

log = logging.getLogger(__name__)

FOLD_COUNT = 10
METRIC_NAMES = ("accuracy", "f1", "auc")

FeatureSets = Mapping[str, Sequence[int]]  # column indices by set name


@dataclass(frozen=True)
class ClassifierConfiguration:
    """The names of a feature set, a learner and an ensemble."""

    features: str
    learner: str
    ensemble: str


@dataclass(frozen=True)
class ClassifierPerformance:
    """One configuration's metrics, averaged over all folds."""

    configuration: ClassifierConfiguration
    accuracy: float
    f1: float
    auc: float
    auc_deviation: float  # the standard deviation between folds


@dataclass(frozen=True)
class PairedTest:
    """A t-test of whether `second` differs from `first` in one metric. A statistic is None at zero variance.

    `t` and `p` pair the repeats, as the paper does, so enough repeats make any difference significant.
    `corrected_p` pairs the folds and corrects for their shared training terms (Nadeau and Bengio, 2003).
    """

    first: ClassifierConfiguration
    second: ClassifierConfiguration
    measure: str  # one of METRIC_NAMES
    gain: float  # the mean of `second` minus `first`
    t: float | None
    p: float | None
    corrected_p: float | None


@dataclass(frozen=True)
class ClassifierComparison:
    """The metrics of every configuration, and the tests between comparable ones."""

    results: list[ClassifierPerformance]  # by descending AUC
    tests: list[PairedTest]


@dataclass(frozen=True)
class RaterAgreement:
    """The agreement of two raters on the terms that both labeled."""

    raters: tuple[str, str]
    term_count: int = field(metadata={"alias": "terms"})
    agreed: float  # the share of those terms with equal labels
    kappa: float | None  # None if all their labels are of one class


def compare_classifiers(
    features: Array,
    is_social: Array,
    feature_sets: FeatureSets,
    learners: Sequence[str],
    ensembles: Sequence[str],
    repeat_count: int,
) -> ClassifierComparison:
    """Cross-validate every combination of `feature_sets`, `learners` and `ensembles`, `repeat_count` times.

    `features` is terms × features, and `is_social` must have FOLD_COUNT terms of each class.
    All configurations use the same folds, which run in parallel on all cores.
    """
    techniques = list(product(learners, ensembles))
    splitter = RepeatedStratifiedKFold(n_splits=FOLD_COUNT, n_repeats=repeat_count, random_state=0)
    tasks = (
        delayed(_evaluate_fold)(
            np.nan_to_num(features), is_social, train_rows, test_rows, feature_sets, techniques, seed
        )
        for seed, (train_rows, test_rows) in enumerate(splitter.split(features, is_social))
    )
    fold_results = []
    for fold_result in Parallel(n_jobs=-1, return_as="generator")(tasks):
        fold_results.append(fold_result)
        log.info("Validated fold %d of %d", len(fold_results), repeat_count * FOLD_COUNT)
    metrics = {  # folds × METRIC_NAMES
        configuration: np.array([fold_result[configuration] for fold_result in fold_results])
        for configuration in fold_results[0]
    }
    results = [_summarize_folds(configuration, values) for configuration, values in metrics.items()]
    tests = [
        run_paired_test(first, second, metric_name, gains)
        for first, second in _list_comparable_pairs(list(metrics), feature_sets)
        for metric_name, gains in zip(METRIC_NAMES, (metrics[second] - metrics[first]).T, strict=True)
    ]
    return ClassifierComparison(sorted(results, key=lambda result: -result.auc), tests)


def add_ablation_sets(feature_sets: FeatureSets) -> FeatureSets:
    """Return `feature_sets` plus, for each feature group but the last, the full set without that group.

    Each of `feature_sets` must extend the previous one by one group.
    """
    *_, all_columns = feature_sets.values()
    groups = [set(larger) - set(smaller) for smaller, larger in pairwise([(), *feature_sets.values()])]
    ablation_sets = {
        f"without F{number}": [column for column in all_columns if column not in group]
        for number, group in enumerate(groups[:-1], 1)
    }
    return {**feature_sets, **ablation_sets}


def run_paired_test(
    first: ClassifierConfiguration, second: ClassifierConfiguration, metric_name: str, gains: Array
) -> PairedTest:
    """Test `gains`: the metric of `second` minus that of `first` in each fold, ordered by repeat."""
    t_statistic = p_value = corrected_p_value = None
    repeat_gains = gains.reshape(-1, FOLD_COUNT).mean(axis=1)
    if not np.allclose(repeat_gains, repeat_gains[0]):
        t_statistic, p_value = map(float, stats.ttest_1samp(repeat_gains, 0))
    if not np.allclose(gains, gains[0]):
        standard_error = np.sqrt((1 / len(gains) + 1 / (FOLD_COUNT - 1)) * gains.var(ddof=1))
        corrected_p_value = float(2 * stats.t.sf(abs(gains.mean()) / standard_error, len(gains) - 1))
    return PairedTest(
        first, second, metric_name, float(gains.mean()), t_statistic, p_value, corrected_p_value
    )


def compute_rater_agreements(labels_by_rater: Mapping[str, Mapping[str, bool]]) -> list[RaterAgreement]:
    """Return Cohen's kappa for each pair of raters in `labels_by_rater` who labeled a common term."""
    agreements = []
    for first_rater, second_rater in combinations(sorted(labels_by_rater), 2):
        if shared_terms := labels_by_rater[first_rater].keys() & labels_by_rater[second_rater].keys():
            raters = first_rater, second_rater
            labels = np.array([[labels_by_rater[rater][term] for term in shared_terms] for rater in raters])
            kappa = float(cohen_kappa_score(*labels)) if labels.any() and not labels.all() else None
            agreed_share = float(np.equal(*labels).mean())
            agreements.append(RaterAgreement(raters, len(shared_terms), agreed_share, kappa))
    return agreements


def _evaluate_fold(
    features: Array,
    is_social: Array,
    train_rows: Array,
    test_rows: Array,
    feature_sets: FeatureSets,
    techniques: Sequence[tuple[str, str]],
    seed: int,
) -> dict[ClassifierConfiguration, tuple[float, float, float]]:
    """Return each configuration's METRIC_NAMES on `test_rows`. `techniques` are (learner, ensemble) pairs.

    Scaling and SMOTE use only `train_rows`. The paper oversamples before it splits, so it tests on near copies.
    """
    metrics = {}
    scaled_features = MinMaxScaler(clip=True).fit(features[train_rows]).transform(features)
    test_labels = is_social[test_rows]
    # The networks stop after a fixed number of steps, and naive Bayes divides by zero on constant features.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        np.errstate(divide="ignore", invalid="ignore"),
    ):
        for set_name, columns in feature_sets.items():
            train_features, train_labels = SMOTE(random_state=seed).fit_resample(
                scaled_features[train_rows][:, columns], is_social[train_rows]
            )
            test_features = scaled_features[test_rows][:, columns]
            for learner, ensemble in techniques:
                model = train_classifier(learner, ensemble, train_features, train_labels, seed)
                probabilities = np.nan_to_num(model.predict_proba(test_features)[:, 1], nan=0.5)
                accuracy = compute_binary_accuracy(test_labels, probabilities)
                is_correct = (probabilities > 0.5) == test_labels
                configuration = ClassifierConfiguration(set_name, learner, ensemble)
                metrics[configuration] = is_correct.mean(), accuracy.f1, accuracy.roc_auc
    return metrics


def _summarize_folds(configuration: ClassifierConfiguration, fold_metrics: Array) -> ClassifierPerformance:
    accuracy, f1, auc = map(float, fold_metrics.mean(axis=0))
    return ClassifierPerformance(configuration, accuracy, f1, auc, float(fold_metrics[:, -1].std(ddof=1)))


def _list_comparable_pairs(
    configurations: list[ClassifierConfiguration], feature_sets: FeatureSets
) -> list[tuple[ClassifierConfiguration, ClassifierConfiguration]]:
    """Return the pairs that differ only by added features, by single learner or by ensemble, as in the paper."""
    pairs = []
    for first, second in combinations(configurations, 2):
        if first.features == second.features:
            if first.learner == second.learner or first.ensemble == second.ensemble == "alone":
                pairs.append((first, second))
        elif (first.learner, first.ensemble) == (second.learner, second.ensemble):
            smaller, larger = sorted(
                (first, second), key=lambda configuration: len(feature_sets[configuration.features])
            )
            if set(feature_sets[smaller.features]) < set(feature_sets[larger.features]):
                pairs.append((smaller, larger))
    return pairs
