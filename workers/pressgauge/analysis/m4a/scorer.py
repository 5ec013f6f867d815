"""The scorer: frozen weights that score articles by a sum of log-odds over topics and direct evidence."""

import numpy as np
from pydantic import Field
from scipy.special import expit

from pressgauge.analysis.m4a import bayes
from pressgauge.analysis.m4a.direct_evidence import compute_direct_log_odds
from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.scale import rescale
from pressgauge.analysis.m4a.weights import ClassCorrection, ClassWeights, ScorerCriteria, SerializableArray
from pressgauge.arrays import Array


class Scorer(ScorerCriteria):
    """The weights of a scoring version. The field names are stored and hashed as JSON keys.

    Results have a column for each of `score_names`, with NaN where an article has no evidence.
    """

    classes: dict[str, ClassWeights] = Field(default={})
    # By language. A language without bounds is not rescaled.
    bounds: dict[str, SerializableArray] = Field(default={})

    @property
    def score_names(self) -> list[str]:
        """The names of the criteria, followed by those of the classes."""
        return [*self.criteria, *self.classes]

    def build_class_weight_matrix(self) -> Array:
        """Return criteria × classes: the weight of each criterion in each class (the paper's P3)."""
        return np.array(
            [
                [score_class.criteria.get(name, 0.0) for score_class in self.classes.values()]
                for name in self.criteria
            ]
        )

    def build_topic_weight_matrix(self, language: str, topic_count: int) -> Array:
        """Return `topic_count` × scores: the topic weights in `language` of the criteria (P1) and classes (P4).

        A criterion that has no weights for `language` gets the neutral 0.5.
        """
        columns = [criterion.compute_topic_weights(language) for criterion in self.criteria.values()]
        criterion_weights = np.array(
            [np.full(topic_count, 0.5) if column is None else column for column in columns]
        )
        class_weights = expit(bayes.log_odds(self.build_class_weight_matrix().T, criterion_weights))
        return np.vstack([criterion_weights, class_weights]).T

    def compute_log_odds(self, evidence: Evidence) -> Array:
        """Return articles × scores: the log-odds of `evidence` for the criteria (P6) and classes (P5).

        They include direct evidence and class corrections.
        """
        language = evidence.language
        theta = evidence.topic_distributions
        log_odds = bayes.log_odds(theta, self.build_topic_weight_matrix(language, theta.shape[1]))
        has_evidence = np.zeros(log_odds.shape, bool)
        has_topics = theta.any(axis=1)
        # Criteria × scores: the weight of each criterion in each score.
        score_weights = np.hstack([np.eye(len(self.criteria)), self.build_class_weight_matrix()])
        for criterion, weights in zip(self.criteria.values(), score_weights, strict=True):
            direct_log_odds, has_direct_evidence = compute_direct_log_odds(criterion.direct, evidence)
            log_odds += np.outer(direct_log_odds, weights)
            has_topic_evidence = has_topics & bool(criterion.shifts.get(language))
            has_evidence |= np.outer(has_direct_evidence | has_topic_evidence, weights > 0)
        for column, score_class in enumerate(self.classes.values(), start=len(self.criteria)):
            if correction := score_class.correction:
                extra_log_odds, has_extra_evidence = compute_correction_log_odds(correction, evidence)
                log_odds[:, column] = correction.gain * log_odds[:, column] + extra_log_odds
                has_evidence[:, column] |= has_extra_evidence
        return np.where(has_evidence, log_odds, np.nan)

    def compute_scores(self, evidence: Evidence) -> Array:
        """Return articles × scores: the rescaled scores of `evidence`, from 0 to 1, rounded to six decimals."""
        probabilities = expit(self.compute_log_odds(evidence))
        bounds = self.bounds.get(evidence.language)
        return (probabilities if bounds is None else rescale(probabilities, bounds)).round(6)


def compute_correction_log_odds(correction: ClassCorrection, evidence: Evidence) -> tuple[Array, Array]:
    """Return the log-odds that `correction` adds to each article in `evidence`, and whether it has any evidence."""
    direct_log_odds, has_direct_evidence = compute_direct_log_odds(correction.direct, evidence)
    if evidence.language not in correction.topics:
        return direct_log_odds, has_direct_evidence
    topic_log_odds = (evidence.topic_distributions * correction.topics[evidence.language]).sum(axis=1)
    return direct_log_odds + topic_log_odds, has_direct_evidence | (topic_log_odds != 0)
