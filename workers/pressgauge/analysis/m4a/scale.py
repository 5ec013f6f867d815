"""Rescaling of probabilities to scores: each side of 0.5 is scaled separately, by a scoring version's bounds."""

import numpy as np

from pressgauge.arrays import Array

# A bound maps to this fraction of its side. The remainder preserves the order of articles beyond the bound.
_SCALED_BOUND = 0.98
# Limits the scale factor to 10, so that a side with almost no evidence is not amplified into certainty.
_MIN_BOUND = _SCALED_BOUND / 10


def find_bounds(probabilities: Array) -> Array:
    """Return 2 × columns: the largest |2p − 1| below and above neutral in each column of `probabilities`.

    With no rows, return bounds under which `rescale` is the identity.
    """
    if not len(probabilities):
        return np.full((2, probabilities.shape[1]), _SCALED_BOUND)
    deviations = np.nan_to_num(2 * probabilities - 1)
    return np.clip([-deviations.min(axis=0), deviations.max(axis=0)], _MIN_BOUND, _SCALED_BOUND)


def rescale(probabilities: Array, bounds: Array) -> Array:
    """Return `probabilities` scaled so that `bounds`, from `find_bounds`, map to 0.01 and 0.99, and 0.5 to itself."""
    deviations = 2 * probabilities - 1
    magnitudes = np.abs(deviations)
    bound = np.where(deviations < 0, bounds[0], bounds[1])
    within_bound = _SCALED_BOUND * magnitudes / bound
    beyond_bound = _SCALED_BOUND + (1 - _SCALED_BOUND) * (magnitudes - bound) / (1 - bound)
    scores: Array = 0.5 + 0.5 * np.sign(deviations) * np.where(
        magnitudes <= bound, within_bound, beyond_bound
    )
    return scores
