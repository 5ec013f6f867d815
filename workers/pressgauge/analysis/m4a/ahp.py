"""The analytic hierarchy process (AHP): the weights of a class's criteria (P3) from pairwise comparisons."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from pressgauge.arrays import Array
from pressgauge.config.criteria import AhpMethod, ScoreClass

MAX_CONSISTENCY_RATIO = 0.10

# Saaty's mean consistency index of random matrices, by number of criteria from 3.
_RANDOM_CONSISTENCY_INDICES = [0.58, 0.90, 1.12, 1.24, 1.32, 1.41, 1.45, 1.49, 1.51, 1.48, 1.56, 1.57, 1.59]


@dataclass(frozen=True)
class InconsistentJudgment:
    """A judgment that criterion `more` is `times` as important as `less`, and the ratio that the others imply."""

    more: str
    less: str
    times: float
    implied: float


@dataclass(frozen=True)
class AhpResult:
    """The weights by criterion name, and the consistency of the judgments that they come from."""

    weights: dict[str, float]
    consistency_ratio: float
    # None unless `consistency_ratio` exceeds MAX_CONSISTENCY_RATIO.
    worst_judgment: InconsistentJudgment | None = field(metadata={"alias": "revisit"})


def weigh(score_class: ScoreClass) -> AhpResult:
    """Return the weights of the criteria of `score_class`, which sum to 1, and the consistency of its judgments."""
    matrix = build_comparison_matrix(score_class)
    ratio = compute_consistency_ratio(matrix)
    return AhpResult(
        dict(zip(score_class.criteria, compute_priorities(matrix, score_class.method).tolist(), strict=True)),
        ratio,
        _select_worst_judgment(matrix, score_class.criteria) if ratio > MAX_CONSISTENCY_RATIO else None,
    )


def build_comparison_matrix(score_class: ScoreClass) -> Array:
    """Return criteria × criteria: how many times as important the row is as the column in `score_class`.

    Judgments by several experts are merged by the geometric mean, the only mean that keeps the matrix reciprocal.
    """
    log_ratios_by_cell = defaultdict(list)
    for judgment in score_class.judgements:
        more_index, less_index = map(score_class.criteria.index, (judgment.more, judgment.less))
        log_ratios_by_cell[more_index, less_index].append(np.log(judgment.times))
        log_ratios_by_cell[less_index, more_index].append(-np.log(judgment.times))
    matrix = np.ones((len(score_class.criteria),) * 2)
    for cell, log_ratios in log_ratios_by_cell.items():
        matrix[cell] = np.exp(np.mean(log_ratios))
    return matrix


def compute_priorities(matrix: Array, method: AhpMethod) -> Array:
    """Return the weights that the comparison `matrix` implies, which sum to 1.

    `method` selects the principal eigenvector (Saaty) or the mean of the normalized columns (the M4A paper).
    """
    if method == "columns":
        weights: Array = (matrix / matrix.sum(axis=0)).sum(axis=1)
    else:
        eigenvalues, eigenvectors = np.linalg.eig(matrix)
        weights = np.abs(eigenvectors[:, eigenvalues.real.argmax()].real)
    weights /= weights.sum()
    return weights


def compute_consistency_ratio(matrix: Array) -> float:
    """Return Saaty's consistency ratio of the comparison `matrix`: 0 if consistent, about 1 if random."""
    criterion_count = len(matrix)
    if criterion_count < 3:
        return 0.0
    consistency_index = (np.linalg.eigvals(matrix).real.max() - criterion_count) / (criterion_count - 1)
    return max(float(consistency_index) / _RANDOM_CONSISTENCY_INDICES[criterion_count - 3], 0.0)


def _select_worst_judgment(matrix: Array, criteria: list[str]) -> InconsistentJudgment:
    """Return the judgment in `matrix` that differs most from what the others imply."""
    log_ratios = np.log(matrix)

    def build_judgment(more_index: int, less_index: int) -> InconsistentJudgment:
        indirect_log_ratios = log_ratios[more_index] + log_ratios[:, less_index]
        implied_log_ratio = np.delete(indirect_log_ratios, [more_index, less_index]).mean()
        return InconsistentJudgment(
            criteria[more_index],
            criteria[less_index],
            float(matrix[more_index, less_index]),
            float(np.exp(implied_log_ratio)),
        )

    judgments = [
        build_judgment(*(pair if log_ratios[pair] >= 0 else pair[::-1]))
        for pair in combinations(range(len(log_ratios)), 2)
    ]
    # With three criteria all judgments deviate by the same factor; the most extreme is then the likeliest error.
    return max(
        judgments,
        key=lambda judgment: (round(abs(np.log(judgment.times / judgment.implied)), 9), judgment.times),
    )
