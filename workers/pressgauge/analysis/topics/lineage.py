"""Matching of the topics of two models by their terms, so that ratings and names follow content, not topic numbers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import optimize

from pressgauge.analysis.topics.model import TopicModel
from pressgauge.arrays import Array

type TopicOrigin = Literal["same", "split", "merged", "doubtful", "new"]

MIN_CONFIDENT_SIMILARITY = 0.6  # below this, a topic's origin is "doubtful"
MIN_PARENT_SIMILARITY = 0.4  # below this, a topic is "new" and has no parents
_MAX_PARENT_CANDIDATES = 5
_MIN_PARENT_SHARE = 0.2


@dataclass(frozen=True)
class TopicLineage:
    """How the topics of a new model derive from those of an old model, their parents."""

    parent_weights: Array  # new topics × old topics; a row sums to 1, or to 0 for a topic without parents
    similarity: Array  # of each new topic to the combination of its nearest old ones, from 0 to 1

    def classify_origins(self) -> list[TopicOrigin]:
        """Return the origin of each topic of the new model."""
        is_parent = self.parent_weights > 0
        main_parents = self.parent_weights.argmax(axis=1)
        child_counts = np.bincount(
            main_parents[self.similarity >= MIN_CONFIDENT_SIMILARITY], minlength=self.parent_weights.shape[1]
        )
        conditions = [
            self.similarity < MIN_PARENT_SIMILARITY,
            self.similarity < MIN_CONFIDENT_SIMILARITY,
            is_parent.sum(axis=1) > 1,
            child_counts[main_parents] > 1,
        ]
        return np.select(conditions, ["new", "doubtful", "merged", "split"], "same").tolist()

    def inherit_values(self, values: Array) -> Array:
        """Return each new topic's weighted mean of its parents' `values`, in which NaN means missing.

        The mean is NaN unless the parents that have a value carry at least half of the weight.
        """
        covered_weights = self.parent_weights @ ~np.isnan(values)
        means = self.parent_weights @ np.nan_to_num(values) / np.maximum(covered_weights, 1e-9)
        return np.where(covered_weights >= 0.5, means, np.nan)


def compute_lineage(old_model: TopicModel, new_model: TopicModel) -> TopicLineage:
    """Express each topic of `new_model` as a non-negative combination of topics of `old_model`.

    A parent may have several children, and a child several parents.
    """
    _, old_term_indices, new_term_indices = np.intersect1d(
        old_model.vocabulary.terms, new_model.vocabulary.terms, return_indices=True
    )
    old_profiles = _compute_topic_profiles(old_model)
    new_profiles = np.zeros((len(old_model.phi), new_model.topic_count), np.float32)
    new_profiles[old_term_indices] = _compute_topic_profiles(new_model)[new_term_indices]
    old_topic_order = np.argsort(-(new_profiles.T @ old_profiles), axis=1, kind="stable")
    parent_weights = np.zeros((new_model.topic_count, old_model.topic_count))
    similarity = np.zeros(new_model.topic_count)
    for topic, candidates in enumerate(old_topic_order[:, :_MAX_PARENT_CANDIDATES]):
        coefficients = optimize.nnls(old_profiles[:, candidates], new_profiles[:, topic])[0]
        coefficients[coefficients < min(_MIN_PARENT_SHARE * coefficients.sum(), coefficients.max())] = 0
        combination = old_profiles[:, candidates] @ coefficients
        if coefficients.any():
            similarity[topic] = new_profiles[:, topic] @ combination / np.linalg.norm(combination)
            has_parents = similarity[topic] >= MIN_PARENT_SIMILARITY
            parent_weights[topic, candidates] = coefficients / coefficients.sum() * has_parents
    return TopicLineage(parent_weights, similarity)


def _compute_topic_profiles(model: TopicModel) -> Array:
    """Return terms × topics: unit vectors of each topic's excess over the corpus's term distribution."""
    excess = np.maximum(np.sqrt(model.phi) - np.sqrt(model.phi @ model.shares)[:, None], 0)
    return excess / np.maximum(np.linalg.norm(excess, axis=0), 1e-12)
