"""The sources of a criterion's topic weights (P1), and their blend. Counters and labels are in `fine_tuning`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pressgauge.analysis.m4a.direct_evidence import compute_description_log_odds
from pressgauge.analysis.m4a.weights import DescriptionVectors
from pressgauge.arrays import Array

_TOPIC_GAIN = 1.0
# Word lists that cover this much of a topic's probability mass have a confidence of 0.5.
_HALF_CONFIDENCE_MASS = 0.02


@dataclass(frozen=True)
class Opinion:
    """One source's weight for each topic, from 0 to 1. `say` is its confidence: its weight in the blend."""

    weights: Array
    say: Array | float = 1.0


def build_description_opinion(description: DescriptionVectors, word_vectors: Array) -> Opinion:
    """Return an opinion from the similarity of each topic's top words to the examples in `description`.

    `word_vectors` is topics × words × dimensions, with each topic's most relevant word first.
    """
    topic_vectors = np.einsum("twd,w->td", word_vectors, np.arange(1, word_vectors.shape[1] + 1) ** -0.4)
    topic_vectors /= np.linalg.norm(topic_vectors, axis=1, keepdims=True)
    return Opinion(expit(_TOPIC_GAIN * compute_description_log_odds(description, topic_vectors)))


def build_word_list_opinion(high_mass: Array, low_mass: Array) -> Opinion:
    """Return an opinion from `high_mass` and `low_mass`: each topic's probability of the high and low word lists."""
    mass = high_mass + low_mass + _HALF_CONFIDENCE_MASS
    return Opinion(0.5 + 0.5 * (high_mass - low_mass) / mass, 1 - _HALF_CONFIDENCE_MASS / mass + 1e-6)


def build_asymmetry_opinion(high_shares: Array, low_shares: Array, document_count: int) -> Opinion:
    """Return an opinion from `high_shares` and `low_shares`: each topic's mean share in two corpora.

    A topic that is rare in both stays near neutral. `document_count` is the size of the smaller corpus; a few
    documents give a low confidence.
    """
    smoothing = 1 / len(high_shares) * (0.25 + 10 / document_count)
    weights = (high_shares + smoothing) / (high_shares + low_shares + 2 * smoothing)
    return Opinion(weights, document_count / (document_count + 20))


def blend_opinions(opinions: Mapping[str, Opinion], ratings: Array) -> dict[str, Array]:
    """Return, by source, the shift of each topic's weight from 0.5 in the confidence-weighted mean of `opinions`.

    `ratings` are the raters' means, from 0 to 10, or NaN for an unrated topic. A rating overrides all opinions.
    """
    is_rated = ~np.isnan(ratings)
    total_confidence = sum(opinion.say for opinion in opinions.values())
    shifts = {
        source: np.where(is_rated, 0, (opinion.weights - 0.5) * opinion.say / total_confidence)
        for source, opinion in opinions.items()
    }
    if is_rated.any():
        shifts["ratings"] = np.where(is_rated, ratings / 10 - 0.5, 0)
    return shifts
