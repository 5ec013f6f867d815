"""Combines every source's opinion of each criterion into the scorer of a scoring version."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pressgauge.analysis.m4a import ahp, topic_weights
from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.scorer import Scorer
from pressgauge.analysis.m4a.scorer_builder import ScorerBuilder
from pressgauge.analysis.m4a.topic_weights import Opinion
from pressgauge.analysis.m4a.weights import ClassWeights, CriterionWeights, DescriptionVectors, DirectWeights
from pressgauge.articles import hash_strings
from pressgauge.config.criteria import Criterion
from pressgauge.config.settings import Settings
from pressgauge.jobs.criteria import opinions, training_sets
from pressgauge.jobs.criteria.opinions import SAMPLE_SIZE, Question
from pressgauge.jobs.criteria.ratings import compute_mean_ratings
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.store import labels, lemmas, ratings, reference_corpora

log = logging.getLogger(__name__)

_LISTED_WORD_WEIGHT = 2.0  # of a listed word in the title or lead


@dataclass(frozen=True)
class Source:
    """A source of topic weights.

    `state` summarizes what it reads besides the settings, so that a change there triggers a rescore. The `name` and
    the `repr` of the state are hashed, so the state must consist of plain lists, tuples and scalars.
    """

    name: str  # as `explain` shows it
    opinion: Callable[[Question], Opinion | None]
    state: Callable[[EvidenceReader, Settings], object] | None = None


SOURCES = [
    Source("description", opinions.compute_description_opinion),
    Source("word lists", opinions.compute_word_list_opinion),
    Source("reference corpus", opinions.compute_reference_opinion, opinions.load_reference_counts),
    Source("outlet groups", opinions.compute_outlet_group_opinion, opinions.compute_group_size_buckets),
]


def create_scorer_builder(reader: EvidenceReader, settings: Settings) -> ScorerBuilder:
    """Return a builder with the prior weights for `settings`, its training sets and a sample of each language."""
    prior = Scorer(
        criteria={name: _compute_criterion_weights(reader, settings, name) for name in settings.criteria},
        classes={
            name: ClassWeights(criteria=ahp.weigh(score_class).weights)
            for name, score_class in settings.classes.items()
        },
    )
    all_training_sets = list(training_sets.load_training_sets(reader, settings))
    labeled_languages = {
        examples.evidence.language
        for training_set in all_training_sets
        if training_set.source == "labels"
        for examples in training_set.examples
    }
    return ScorerBuilder(
        prior,
        all_training_sets,
        _load_evidence_samples(reader, reader.model_ids),
        _load_evidence_samples(reader, labeled_languages - set(reader.model_ids)),
    )


def compute_input_fingerprint(reader: EvidenceReader, settings: Settings) -> str:
    """Return a hash of the scoring inputs, which changes when a new version is due.

    It covers `settings`, the topic models of `reader`, ratings and labels, and changes when other evidence doubles.
    """
    database = reader.database
    states = {source.name: source.state(reader, settings) if source.state else None for source in SOURCES}
    return hash_strings(
        settings.serialize_scoring_settings(),
        labels.compute_label_fingerprint(database),
        repr([reader.model_ids, training_sets.compute_engagement_size_buckets(database, settings), states]),
        *(_serialize_ratings(ratings.load_ratings(database, language)) for language in reader.model_ids),
    )


def log_input_warnings(reader: EvidenceReader, settings: Settings, scorer: Scorer) -> None:
    """Log a warning for each input of the analyst that `scorer` could not use, and for each inconsistent class."""
    if not settings.scoring.encoder and any(criterion.high for criterion in settings.criteria.values()):
        log.warning("No encoder is set, so descriptions are not used")
    for criterion_name, language, document_count in reference_corpora.load_document_counts(reader.database):
        if language not in reader.model_ids:
            log.warning(
                "%d reference documents of %s wait for a topic model in %r",
                document_count,
                criterion_name,
                language,
            )
    for name in sorted(labels.load_used_names(reader.database) - set(settings.score_names)):
        log.warning(
            "Labels, ratings or references of %s are stored but unused: the settings have no such name", name
        )
    word_list_entries = [
        entry
        for criterion in settings.criteria.values()
        for entry in (*criterion.high_words, *criterion.low_words)
    ]
    for language in _get_word_list_languages(reader):
        usable_entries = opinions.lemmatize_word_list(word_list_entries, language).keys()
        for entry in sorted(set(word_list_entries) - usable_entries):
            log.warning(
                "The word list entry %r is not used in %r, where only one of its words would count",
                entry,
                language,
            )
    for name, weights in scorer.criteria.items():
        if not any(weights.shifts.values()) and weights.direct == DirectWeights():
            log.warning(
                "There is no evidence for %s yet, so it has no scores; describe, rate or teach it", name
            )
    for name, score_class in settings.classes.items():
        if ahp.weigh(score_class).worst_judgment:
            log.warning("The judgements of %s contradict each other; see `pressgauge ahp`", name)


def _serialize_ratings(topic_ratings: Iterable[ratings.TopicRating]) -> str:
    """Return the hashed form of `topic_ratings`. Any change to this text rescores every archive."""
    entries = (
        f"Rating(model_id={rating.model_id!r}, topic={rating.topic_number!r}, criterion={rating.criterion!r}, "
        f"rater={rating.rater!r}, rating={rating.rating!r})"
        for rating in topic_ratings
    )
    return f"[{', '.join(entries)}]"


def _load_evidence_samples(reader: EvidenceReader, languages: Iterable[str]) -> dict[str, Evidence]:
    return {
        language: evidence
        for language in languages
        for _, evidence in reader.load_evidence(
            lemmas.sample_article_ids(reader.database, language, SAMPLE_SIZE)
        )
    }


def _compute_criterion_weights(reader: EvidenceReader, settings: Settings, name: str) -> CriterionWeights:
    criterion = settings.criteria[name]
    description = None
    if criterion.high and settings.scoring.encoder:
        description = DescriptionVectors(
            high=reader.encode_texts(criterion.high), low=reader.encode_texts(criterion.low)
        )
    shifts = {}
    for language in reader.model_ids:
        question = Question(reader, settings, name, language, description)
        opinions_by_source = {
            source.name: opinion for source in SOURCES if (opinion := source.opinion(question))
        }
        shifts[language] = topic_weights.blend_opinions(
            opinions_by_source, compute_mean_ratings(reader, language, name)
        )
    if settings.scoring.pure_m4a:
        return CriterionWeights(shifts=shifts)
    cues = _build_word_list_cues(criterion, _get_word_list_languages(reader))
    return CriterionWeights(shifts=shifts, direct=DirectWeights(description=description, cues=cues))


def _get_word_list_languages(reader: EvidenceReader) -> list[str]:
    return sorted({"en", "ru", *reader.model_ids})


def _build_word_list_cues(criterion: Criterion, languages: list[str]) -> dict[str, float]:
    """Return cue weights by lemma. A list may mix languages, so each word is lemmatized in all of `languages`."""
    return {
        stream: sign * _LISTED_WORD_WEIGHT
        for sign, entries in ((-1, criterion.low_words), (1, criterion.high_words))
        for language in languages
        for stream in opinions.lemmatize_word_list(entries, language).values()
        if stream and " " not in stream
    }
