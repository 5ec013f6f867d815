"""Correction of the selection bias in labels, by adding unlabeled articles with their current scores as targets.

Read as a random sample, ten corrections would imply that the scores are always wrong, and ten positive labels that
every article is positive. But the annotator has also read other articles and accepted their scores.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.special import expit

from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.fine_tuning import TrainingExamples
from pressgauge.arrays import Array

# The number of articles whose scores the annotator is assumed to have accepted.
_UNLABELED_PER_CORRECTION = 50
_UNLABELED_PER_EXCESS_LABEL = 25
# The larger of these two limits applies.
_MAX_UNLABELED_ARTICLES = 250
_MAX_UNLABELED_PER_LABEL = 5
# If this many labels from files contradict the scores, they are meant to reverse them.
_MIN_BULK_LABELS = 50
# Labels beyond this ratio are excess, unless the minority class has at least _MIN_MINORITY_LABELS.
_MAX_LABELS_PER_MINORITY_LABEL = 10
_MIN_MINORITY_LABELS = 5
_UNSCORED_TARGET = 0.4  # a new criterion does not apply to most articles
_ONE_SIDED_Z_SCORE_95 = 1.645


def add_unlabeled_samples(
    example_sets: Sequence[TrainingExamples],
    samples: Mapping[str, Evidence],
    compute_prior_log_odds: Callable[[Evidence], Array],
    *,
    is_interactive: bool,
) -> list[TrainingExamples]:
    """Return `example_sets` with as many articles from `samples`, by language, as their labels imply.

    The added targets come from `compute_prior_log_odds`. Labels that contradict it count as corrections only if
    they are few or `is_interactive` is true.
    """
    targets = np.concatenate([examples.targets for examples in example_sets])
    prior_log_odds = np.concatenate([compute_prior_log_odds(examples.evidence) for examples in example_sets])
    prior_scores = expit(np.nan_to_num(prior_log_odds))
    may_be_corrections = is_interactive or len(targets) < _MIN_BULK_LABELS
    correction_count = _count_net_corrections(targets, prior_scores) if may_be_corrections else 0
    implied_count = max(
        _UNLABELED_PER_CORRECTION * correction_count,
        _UNLABELED_PER_EXCESS_LABEL * _count_excess_labels(targets),
    )
    unlabeled_per_label = min(
        implied_count / len(targets), max(_MAX_UNLABELED_ARTICLES / len(targets), _MAX_UNLABELED_PER_LABEL)
    )

    def extend_examples(examples: TrainingExamples) -> TrainingExamples:
        sample = samples.get(examples.evidence.language)
        unlabeled_count = unlabeled_per_label * len(examples.targets)
        if not sample or unlabeled_count < 1:
            return examples
        extra_rows = sample.select_rows(np.arange(len(sample)) < unlabeled_count)
        extra_targets = np.nan_to_num(expit(compute_prior_log_odds(extra_rows)), nan=_UNSCORED_TARGET)
        return TrainingExamples(
            examples.evidence.concatenate_rows(extra_rows),
            np.append(examples.targets, extra_targets),
            np.append(examples.keys, [""] * len(extra_rows)),
        )

    return list(map(extend_examples, example_sets))


def _count_net_corrections(targets: Array, prior_scores: Array) -> float:
    """Return how many more of `targets` contradict `prior_scores` than confirm them.

    Return 0 if the scores rank positives above negatives by the Mann-Whitney test: they then have only an offset.
    """
    positive_scores = prior_scores[targets > 0.5]
    negative_scores = prior_scores[targets < 0.5]
    pair_count = len(positive_scores) * len(negative_scores)
    u_statistic = np.searchsorted(np.sort(negative_scores), positive_scores).sum()
    if u_statistic - pair_count / 2 > _ONE_SIDED_Z_SCORE_95 * np.sqrt(pair_count * (len(targets) + 1) / 12):
        return 0
    return float(-(2 * targets - 1) @ (2 * prior_scores - 1))


def _count_excess_labels(targets: Array) -> int:
    """Return how many of `targets` are not balanced by enough labels of the minority class. It may be negative."""
    minority_count = int(min((targets > 0.5).sum(), (targets < 0.5).sum()))
    if minority_count >= _MIN_MINORITY_LABELS:
        return 0
    return len(targets) - _MAX_LABELS_PER_MINORITY_LABEL * minority_count
