"""Ranks a perspective's topics by one domain's documents, and compares the perspective with a general model.

`--json` prints the public result types.
"""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from pressgauge.analysis.perspectives import domains
from pressgauge.analysis.perspectives.domains import DomainEvaluation, TopicTermUsage
from pressgauge.analysis.perspectives.model import PerspectiveModel
from pressgauge.analysis.topics.fit import fit
from pressgauge.arrays import Array
from pressgauge.errors import UserError
from pressgauge.features.perspectives.jobs import input_files, tagging, training
from pressgauge.features.perspectives.store import models
from pressgauge.features.perspectives.store.aggregates import open_snapshot
from pressgauge.jobs.topics.training import override_topic_settings
from pressgauge.jobs.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RankedDomainTopic(TopicTermUsage):
    """A topic's use of the domain's terms, with the topic's name."""

    name: str


@dataclass(frozen=True)
class DomainTopicRanking:
    """The result of `pressgauge perspective rank`."""

    domain_terms: list[str]
    topics: list[RankedDomainTopic]


@dataclass(frozen=True)
class DomainModelComparison:
    """The result of `pressgauge perspective evaluate`."""

    domain_terms: list[str]
    article_count: int = field(metadata={"alias": "articles"})
    topic_count: int = field(metadata={"alias": "topics"})
    min_occurrences: int = field(metadata={"alias": "threshold"})
    perspective: DomainEvaluation
    general: DomainEvaluation


@dataclass(frozen=True, eq=False)
class _DomainInputs:
    """A domain's terms, the perspective's model, and a sample of the news."""

    terms: list[str]
    model: PerspectiveModel
    topic_names: dict[int, str]
    streams: list[str]
    outlets: list[str]
    occurrence_counts: Array  # of the domain's terms, in each of `streams`


def rank_topics(
    workspace: Workspace, name: str, documents_path: Path, section: str | None = None
) -> DomainTopicRanking:
    """Rank the topics of the perspective `name` by how often their articles use the domain's terms.

    The domain is the documents at `documents_path`, only those of `section` if it is set.
    Raise UserError if they use no term of the perspective.
    """
    inputs = _load_domain_inputs(workspace, name, documents_path, section)
    memberships = inputs.model.compute_memberships(inputs.streams)
    topics = [
        RankedDomainTopic(
            topic_number=usage.topic_number,
            article_count=usage.article_count,
            mean_occurrences=usage.mean_occurrences,
            occurrence_std=usage.occurrence_std,
            valid_article_share=usage.valid_article_share,
            name=inputs.topic_names[usage.topic_number],
        )
        for usage in domains.evaluate_topics(memberships, inputs.occurrence_counts).topics
    ]
    return DomainTopicRanking(inputs.terms, topics)


def evaluate_perspective(
    workspace: Workspace,
    name: str,
    documents_path: Path,
    section: str | None = None,
    min_occurrences: int | None = None,
) -> DomainModelComparison:
    """Evaluate the perspective `name` and a general model on the domain of `documents_path` and `section`.

    An article is valid with `min_occurrences` of the domain's terms. Both measures depend on the number of topics,
    so a general model with the same number is fitted for the comparison.
    """
    inputs = _load_domain_inputs(workspace, name, documents_path, section)
    min_occurrences = min_occurrences or domains.MIN_TERM_OCCURRENCES
    topic_count = inputs.model.topic_model.topic_count
    log.info("Fitting %d general topics to compare with", topic_count)
    settings = override_topic_settings(workspace, count=topic_count, background=0)
    general_model = fit(inputs.streams, settings, inputs.outlets).model
    perspective_memberships = inputs.model.compute_memberships(inputs.streams)
    general_memberships = domains.compute_general_memberships(general_model, inputs.streams)
    return DomainModelComparison(
        inputs.terms,
        len(inputs.streams),
        topic_count,
        min_occurrences,
        perspective=domains.evaluate_topics(
            perspective_memberships, inputs.occurrence_counts, min_occurrences
        ),
        general=domains.evaluate_topics(general_memberships, inputs.occurrence_counts, min_occurrences),
    )


def _load_domain_inputs(
    workspace: Workspace, name: str, documents_path: Path, section: str | None
) -> _DomainInputs:
    database = workspace.database
    with open_snapshot(database):
        language = training.load_perspective(database, name).language
        model = tagging.load_model(database, name)
        lexicon_terms = training.load_lexicon_terms(database, name)
        topic_names = {topic.number: topic.name for topic in models.load_topics(database, name)}
    _, document_streams = input_files.lemmatize_documents(workspace, [documents_path], language, section)
    terms = domains.select_domain_terms(lexicon_terms, document_streams)
    if not terms:
        raise UserError(
            f"{documents_path} uses no term of the perspective {name!r}; choose documents from its field."
        )
    streams, outlets = training.load_news_corpus(workspace, language)
    streams, outlets = streams[: training.ARTICLE_SAMPLE_SIZE], outlets[: training.ARTICLE_SAMPLE_SIZE]
    boilerplate_keys = model.topic_model.vocabulary.boilerplate_keys
    occurrence_counts = domains.count_term_occurrences(terms, streams, boilerplate_keys)
    surface_forms = [term.surface_form for term in terms]
    return _DomainInputs(surface_forms, model, topic_names, streams, outlets, occurrence_counts)
