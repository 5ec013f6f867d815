"""Direct evidence: the log-odds that an article's title and lead add to those from its topics."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from pressgauge.analysis.m4a.evidence import Evidence, compute_cue_strengths
from pressgauge.analysis.m4a.weights import DescriptionVectors, DirectWeights
from pressgauge.arrays import Array

# At 0 the similarity to a set of examples is their mean, and at infinity their maximum. In between, an article
# need resemble only some of them: a report of a fire need not resemble one of a fraud.
_INVERSE_TEMPERATURE = 6.0
_LOG_ODDS_PER_COSINE = 7.0


def compute_description_log_odds(description: DescriptionVectors, vectors: Array) -> Array:
    """Return the log-odds that each of `vectors` belongs with the high, not the low, examples of `description`."""
    high_similarity, low_similarity = (
        logsumexp(_INVERSE_TEMPERATURE * _compute_dot_products(vectors, example_vectors), axis=1)
        - np.log(len(example_vectors))
        for example_vectors in (description.high, description.low)
    )
    # Dividing by the distance between the centroids gives a subtle description the same weight as a stark one.
    distance = max(float(np.linalg.norm(description.high.mean(axis=0) - description.low.mean(axis=0))), 0.1)
    return _LOG_ODDS_PER_COSINE * (high_similarity - low_similarity) / _INVERSE_TEMPERATURE / distance


def compute_direct_contributions(weights: DirectWeights, evidence: Evidence) -> dict[str, Array]:
    """Return the log-odds of each article in `evidence`, by each kind of direct evidence that `weights` uses."""
    contributions = {}
    if weights.description:
        contributions["description"] = weights.description_gain * compute_description_log_odds(
            weights.description, evidence.vectors
        )
    if weights.vector is not None:
        contributions["learned meaning"] = _compute_dot_products(evidence.vectors, weights.vector[None])[:, 0]
    if weights.cues:
        contributions["words"] = np.array(
            [sum(compute_cue_contributions(weights, cues).values()) for cues in evidence.cues], np.float64
        )
    return contributions


def compute_cue_contributions(weights: DirectWeights, cues: Sequence[str]) -> dict[str, float]:
    """Return the log-odds that each of one article's `cues` adds, omitting those that `weights` lacks."""
    cue_weights = weights.cues
    return {
        cue: cue_weights[cue] * strength
        for cue, strength in zip(cues, compute_cue_strengths(cues), strict=True)
        if cue in cue_weights
    }


def compute_direct_log_odds(weights: DirectWeights, evidence: Evidence) -> tuple[Array, Array]:
    """Return the direct log-odds under `weights` of each article in `evidence`, and whether it has any evidence.

    The log-odds include the bias, which does not count as evidence.
    """
    contributions = np.array(
        [np.zeros(len(evidence)), *compute_direct_contributions(weights, evidence).values()]
    )
    return contributions.sum(axis=0) + weights.bias, np.abs(contributions).sum(axis=0) > 0


def _compute_dot_products(vectors: Array, reference_vectors: Array) -> Array:
    # Not BLAS, whose rounding depends on the number of rows in the batch.
    return np.einsum("ad,ed->ae", vectors, reference_vectors.astype(vectors.dtype)).astype(np.float64)
