"""Decomposition of an article's scores into contributions that sum exactly, in log-odds before rescaling."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pressgauge.analysis.m4a import bayes
from pressgauge.analysis.m4a.direct_evidence import compute_cue_contributions, compute_direct_contributions
from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.scorer import Scorer
from pressgauge.analysis.m4a.weights import DirectWeights
from pressgauge.arrays import Array


@dataclass(frozen=True)
class TopicContribution:
    """The log-odds that one topic adds to a score."""

    topic_number: int = field(metadata={"alias": "topic"})  # numbered from 1
    name: str
    share: float  # the topic's share of the article
    weight: float
    log_odds: float
    sources: dict[str, float]  # how far each source shifted a criterion's weight from 0.5


@dataclass(frozen=True)
class DirectContribution:
    """The log-odds that one kind of direct evidence adds to a score. For a class, `source` names a criterion."""

    source: str
    log_odds: float
    words: dict[str, float] = field(default_factory=dict)  # log-odds by cue, if `source` is "words"


@dataclass(frozen=True)
class CriterionContribution:
    """The log-odds that one criterion adds to a class's score."""

    criterion: str
    weight: float  # by AHP
    log_odds: float


@dataclass(frozen=True)
class ScoreExplanation:
    """One score of one article, and its contributions.

    `topics`, `direct` and `correction` sum to `log_odds`. For a class, so do `criteria` and `correction`.
    """

    score: float
    log_odds: float
    topics: list[TopicContribution]
    direct: list[DirectContribution]
    criteria: list[CriterionContribution]
    correction: float  # the log-odds added by fine-tuning on a class's labels


def explain_scores(
    scorer: Scorer, article: Evidence, topic_names: Sequence[str]
) -> dict[str, ScoreExplanation]:
    """Return, by name, an explanation of each score that `scorer` gives to `article`, which has a single row.

    `topic_names` is indexed by topic. A score without evidence is omitted.
    """
    theta = article.topic_distributions[0].astype(np.float64)
    topic_weights = scorer.build_topic_weight_matrix(article.language, len(theta))
    topic_log_odds = bayes.compute_contributions(theta[:, None], topic_weights)
    direct_contributions = {
        name: _list_direct_contributions(criterion.direct, article)
        for name, criterion in scorer.criteria.items()
    }
    total_log_odds = scorer.compute_log_odds(article)[0]
    scores = scorer.compute_scores(article)[0]

    def list_topic_contributions(column: int, shifts: dict[str, Array]) -> list[TopicContribution]:
        return [
            TopicContribution(
                topic_number=topic + 1,
                name=topic_names[topic],
                share=float(theta[topic]),
                weight=float(topic_weights[topic, column]),
                log_odds=float(topic_log_odds[topic, column]),
                sources={source: float(shift[topic]) for source, shift in shifts.items() if shift[topic]},
            )
            for topic in np.argsort(-np.abs(topic_log_odds[:, column]), kind="stable").tolist()
            if theta[topic]
        ]

    def explain_class(name: str, column: int) -> ScoreExplanation:
        ahp_weights = scorer.classes[name].criteria
        criterion_count = len(scorer.criteria)
        # A topic's log-odds are divided among the criteria in proportion to their terms in its class weight (P4).
        weight_terms = bayes.compute_contributions(
            scorer.build_class_weight_matrix()[:, column - criterion_count],
            topic_weights[:, :criterion_count],
        )
        weight_log_odds = weight_terms.sum(axis=1)
        topic_factors = np.divide(
            topic_log_odds[:, column], weight_log_odds, out=theta.copy(), where=abs(weight_log_odds) > 1e-9
        )
        topic_totals = dict(zip(scorer.criteria, topic_factors @ weight_terms, strict=True))
        direct_totals = {
            criterion: weight * sum(contribution.log_odds for contribution in direct_contributions[criterion])
            for criterion, weight in ahp_weights.items()
        }
        criterion_contributions = [
            CriterionContribution(
                criterion, weight, float(topic_totals[criterion]) + direct_totals[criterion]
            )
            for criterion, weight in ahp_weights.items()
        ]
        correction = (
            total_log_odds[column] - sum(contribution.log_odds for contribution in criterion_contributions)
            if scorer.classes[name].correction
            else 0
        )
        return ScoreExplanation(
            float(scores[column]),
            float(total_log_odds[column]),
            list_topic_contributions(column, {}),
            [DirectContribution(criterion, total) for criterion, total in direct_totals.items() if total],
            criterion_contributions,
            float(correction),
        )

    def explain_criterion(name: str, column: int) -> ScoreExplanation:
        topics = list_topic_contributions(column, scorer.criteria[name].shifts.get(article.language, {}))
        return ScoreExplanation(
            float(scores[column]), float(total_log_odds[column]), topics, direct_contributions[name], [], 0.0
        )

    return {
        name: (explain_class if name in scorer.classes else explain_criterion)(name, column)
        for column, name in enumerate(scorer.score_names)
        if not np.isnan(total_log_odds[column])
    }


def _list_direct_contributions(weights: DirectWeights, article: Evidence) -> list[DirectContribution]:
    cue_log_odds = dict(
        sorted(compute_cue_contributions(weights, article.cues[0]).items(), key=lambda item: -abs(item[1]))
    )
    log_odds_by_source = {
        source: float(log_odds[0])
        for source, log_odds in compute_direct_contributions(weights, article).items()
    }
    return [
        DirectContribution(source, log_odds, cue_log_odds if source == "words" else {})
        for source, log_odds in (log_odds_by_source | {"learned base rate": weights.bias}).items()
        if log_odds
    ]
