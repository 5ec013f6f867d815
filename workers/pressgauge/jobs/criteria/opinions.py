"""The sources of topic weights. Each returns its opinion on a `Question`, or None if it has no evidence."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pressgauge.analysis.m4a import topic_weights
from pressgauge.analysis.m4a.topic_weights import Opinion
from pressgauge.analysis.m4a.weights import DescriptionVectors
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.arrays import Array
from pressgauge.config.criteria import Criterion
from pressgauge.config.settings import Settings
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.store import bounded_counts, lemmas, reference_corpora
from pressgauge.text.lemmas import lemmatize

log = logging.getLogger(__name__)

SAMPLE_SIZE = 5000  # articles that represent a language, a group of outlets or a reference corpus
_TOP_WORD_COUNT = 25


@dataclass(frozen=True)
class Question:
    """A request for the weights of one language's topics on one criterion."""

    reader: EvidenceReader
    settings: Settings
    name: str  # of the criterion
    language: str
    description: DescriptionVectors | None  # the criterion's, encoded

    @property
    def criterion(self) -> Criterion:
        return self.settings.criteria[self.name]

    @property
    def model(self) -> TopicModel:
        return self.reader.load_model(self.reader.model_ids[self.language])


def compute_description_opinion(question: Question) -> Opinion | None:
    """Weigh the topics by how similar their top words are to the description in `question`."""
    if not question.description:
        return None
    top_words = question.model.top_words(_TOP_WORD_COUNT)
    vectors = question.reader.encode_texts([word for topic_words in top_words for word in topic_words])
    return topic_weights.build_description_opinion(
        question.description, vectors.reshape(len(top_words), len(top_words[0]), -1)
    )


def compute_word_list_opinion(question: Question) -> Opinion | None:
    """Weigh the topics by the probability that they give the high and low words of the criterion in `question`."""
    model = question.model

    def compute_topic_mass(entries: Sequence[str]) -> Array:
        streams = list(lemmatize_word_list(entries, question.language).values())
        return np.minimum(model.vocabulary.count_terms(streams).sum(axis=0), 1) @ model.phi

    high_mass = compute_topic_mass(question.criterion.high_words)
    low_mass = compute_topic_mass(question.criterion.low_words)
    return (
        topic_weights.build_word_list_opinion(high_mass, low_mass)
        if high_mass.any() or low_mass.any()
        else None
    )


def lemmatize_word_list(entries: Sequence[str], language: str) -> dict[str, str]:
    """Return the lemma stream in `language` of each of `entries`.

    A phrase that stop words reduce to one lemma is omitted, since "no casualties" is not "casualty".
    """
    pairs = zip(entries, lemmatize(entries, language) if entries else [], strict=True)
    return {entry: stream for entry, stream in pairs if len(entry.split()) == 1 or " " in stream}


def compute_reference_opinion(question: Question) -> Opinion | None:
    """Weigh the topics by their shares in the reference corpus for `question`, against those in the whole corpus."""
    streams = reference_corpora.load_lemma_streams(
        question.reader.database, question.name, question.language, SAMPLE_SIZE
    )
    if not streams:
        return None
    topic_shares = question.model.infer(streams).mean(axis=0)
    return topic_weights.build_asymmetry_opinion(topic_shares, question.model.shares, len(streams))


def load_reference_counts(reader: EvidenceReader, _: Settings) -> object:
    """Return the state of the reference corpora for the input fingerprint: their document counts."""
    return reference_corpora.load_document_counts(reader.database)


def compute_outlet_group_opinion(question: Question) -> Opinion | None:
    """Weigh the topics by their shares in the high outlet group of `question`, against those in its low group.

    With only one group, the comparison is against the whole corpus.
    """
    database = question.reader.database
    samples = [
        lemmas.sample_source_article_ids(database, question.language, sources, SAMPLE_SIZE)
        for sources in _list_source_groups(question.settings, question.criterion)
    ]
    if not samples:
        return None
    if not all(samples):
        log.warning(
            "A group of outlets of %s has no article in %r; check its names", question.name, question.language
        )
        return None
    group_shares = [
        question.model.infer(lemmas.load_lemma_streams(database, article_ids)).mean(axis=0)
        for article_ids in samples
    ]
    high_shares, low_shares = [*group_shares, question.model.shares][:2]
    return topic_weights.build_asymmetry_opinion(high_shares, low_shares, min(map(len, samples)))


def compute_group_size_buckets(reader: EvidenceReader, settings: Settings) -> object:
    """Return the state of the outlet groups for the input fingerprint. It changes when a group's sample doubles."""
    return [
        bounded_counts.count_source_articles(reader.database, language, sources, SAMPLE_SIZE).bit_length()
        for language in reader.model_ids
        for criterion in settings.criteria.values()
        for sources in _list_source_groups(settings, criterion)
    ]


def _list_source_groups(settings: Settings, criterion: Criterion) -> list[list[str]]:
    return [
        settings.outlets.list_group_sources(group_name)
        for group_name in (criterion.high_outlets, criterion.low_outlets)
        if group_name
    ]
