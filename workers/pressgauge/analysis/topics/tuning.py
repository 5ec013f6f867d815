"""Hyperparameter search over the topic count and the regularizers, for the most coherent model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

from pressgauge.analysis.topics import coherence
from pressgauge.analysis.topics.corpus import TopicCorpus
from pressgauge.analysis.topics.fit import fit_corpus
from pressgauge.config import settings_file
from pressgauge.config.topics import TopicSettings
from pressgauge.errors import UserError

log = logging.getLogger(__name__)

_TOPIC_COUNT_FACTORS = (0.5, 0.75, 1, 1.5, 2)
# The keys are fields of TopicSettings.
_REGULARIZER_GRID = {
    "decorrelation": (0, 0.5, 2),
    "coherence": (0, 0.2),
    "theta_smoothing": (-0.05, 0, 0.15),
    "phi_smoothing": (0.005, 0.02, 0.1),
}


@dataclass(frozen=True)
class TuningTrial:
    """The settings of one fitted model, and its metrics."""

    settings: TopicSettings
    umass: float
    npmi: float
    diversity: float
    perplexity: float
    seconds: float  # spent in the engine


def tune_settings(
    streams: Sequence[str],
    settings: TopicSettings,
    metric: Literal["umass", "npmi"],
    topic_counts: Sequence[int] | None = None,
    outlets: Sequence[str] | None = None,
) -> list[TuningTrial]:
    """Fit variations of `settings` to lemma `streams`, and return all trials, best first by `metric`.

    `topic_counts`, by default those near the corpus's default, are tried first. Then each regularizer is varied in
    turn from the best trial so far. Raise UserError if one of `topic_counts` is invalid or cannot be fitted.
    """
    corpus = TopicCorpus.from_streams(streams, settings.seed, outlets)
    if not topic_counts:
        nearby_counts = {round(factor * corpus.default_topic_count) for factor in _TOPIC_COUNT_FACTORS}
        topic_counts = sorted(
            {min(max(count, settings.background + 2), corpus.max_topic_count) for count in nearby_counts}
        )
    candidates = [_replace_setting(settings, "count", count) for count in dict.fromkeys(topic_counts)]
    trials = {candidate: _run_trial(corpus, candidate) for candidate in candidates}
    for name, values in _REGULARIZER_GRID.items():
        best_settings = max(trials.values(), key=attrgetter(metric)).settings
        for candidate in (_replace_setting(best_settings, name, value) for value in values):
            try:
                trials[candidate] = trials.get(candidate) or _run_trial(corpus, candidate)
            except UserError as error:  # the regularizer is too strong for this corpus
                log.info("Skipped %s = %s. %s", name, getattr(candidate, name), error)
    return sorted(trials.values(), key=attrgetter(metric), reverse=True)


def _replace_setting(settings: TopicSettings, name: str, value: float) -> TopicSettings:
    return settings_file.validate_document(
        TopicSettings, dict(settings) | {name: value}, "The topic settings"
    )


def _run_trial(corpus: TopicCorpus, settings: TopicSettings) -> TuningTrial:
    fit_result = fit_corpus(corpus, settings)
    model = fit_result.model
    subject_count = model.topic_count - model.background_topic_count
    top_terms = model.compute_top_term_indices(coherence.TOP_WORD_COUNT)[:subject_count]
    umass = coherence.compute_mean_umass(corpus.training_counts, top_terms)
    npmi = coherence.compute_mean_npmi(corpus.training_counts, top_terms)
    strengths = ", ".join(f"{name} {getattr(settings, name):g}" for name in _REGULARIZER_GRID)
    log.info("%d topics, %s: UMass %.3f, NPMI %.3f", model.topic_count, strengths, umass, npmi)
    diversity = coherence.compute_diversity(top_terms)
    return TuningTrial(settings, umass, npmi, diversity, fit_result.perplexity, fit_result.engine_seconds)
