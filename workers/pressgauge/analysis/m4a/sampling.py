"""Selection of articles for manual labeling: active learning and blind samples."""

import numpy as np

from pressgauge.arrays import Array


def select_informative_rows(scores: Array, features: Array, labeled_features: Array, count: int) -> list[int]:
    """Return the indices of up to `count` candidates to label, given the candidates' `scores` and `features`.

    Each pick most reduces a linear model's variance over all candidates. So it has an uncertain score and resembles
    many candidates, but not earlier picks or `labeled_features`, the features of the articles that have labels.
    """
    uncertainty = scores * (1 - scores)
    covariance = np.linalg.inv(np.eye(features.shape[1]) + labeled_features.T @ labeled_features / 4)
    second_moment = features.T @ features / len(features)
    weight_covariances = features @ covariance  # of each candidate's prediction with the model's weights
    variance = np.einsum("ij,ij->i", weight_covariances, features)
    # The mean squared covariance of each candidate's prediction with those of all candidates.
    influence = np.einsum("ij,ij->i", weight_covariances @ second_moment, weight_covariances)
    selected_rows: list[int] = []
    for _ in range(min(count, len(scores))):
        variance_reduction = uncertainty * influence / (1 + uncertainty * variance)
        variance_reduction[selected_rows] = -1
        best_row = int(variance_reduction.argmax())
        selected_rows.append(best_row)
        # A label is a rank-one update of the covariance, so two products update every row's statistics.
        update = covariance @ features[best_row] / np.sqrt(4 + variance[best_row])
        projections = features @ update
        weighted_update = second_moment @ update
        influence += projections * (
            projections * (update @ weighted_update) - 2 * (features @ (covariance @ weighted_update))
        )
        variance -= projections**2
        covariance -= np.outer(update, update)
    return selected_rows


def draw_blind_sample(scores: Array, count: int, seed: int) -> list[int]:
    """Return up to `count` indices, half from the top and half from the bottom decile of `scores`, as in the paper.

    They are drawn and shuffled with `seed`, so that their order does not reveal the scores.
    """
    rng = np.random.default_rng(seed)
    order = np.argsort(scores, kind="stable")
    decile_size = max(len(scores) // 10, 1)
    strata = [(order[:decile_size], count // 2), (order[-decile_size:], count - count // 2)]
    sample = np.unique(np.concatenate([rng.permutation(rows)[:sample_size] for rows, sample_size in strata]))
    return rng.permutation(sample).tolist()
