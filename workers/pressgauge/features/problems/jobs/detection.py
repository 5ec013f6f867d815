"""Detects the ongoing social problems of a period, stores them, and tags their articles."""

import logging
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import numpy as np
from more_itertools import map_reduce

from pressgauge.analysis.problems import grouping, trend
from pressgauge.analysis.problems.classifier import predict_social_probabilities
from pressgauge.analysis.problems.datatypes import (
    MIN_SOCIAL_PROBABILITY,
    DetectionRun,
    ProblemList,
    ProblemTerm,
)
from pressgauge.analysis.problems.features import TermFeatureTable, get_key_noun_columns
from pressgauge.analysis.problems.starter_terms import load_starter_labels
from pressgauge.arrays import Array
from pressgauge.articles import Period
from pressgauge.errors import ServerError, UserError
from pressgauge.features.problems.jobs import negative_topics, queries
from pressgauge.features.problems.jobs.negative_topics import (
    NegativeTopics,
    NoArticlesError,
    TooFewArticlesError,
)
from pressgauge.features.problems.store import inputs, lists
from pressgauge.jobs import indexing
from pressgauge.jobs.pipeline import steps
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.jobs.results.reading import NO_ARTICLES_MESSAGE, require_active_version
from pressgauge.jobs.scoring import versions
from pressgauge.jobs.topics import staleness
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import articles, lemmas, tags, work_queue
from pressgauge.store.scoring_versions import ScoringVersion, find_active_version

log = logging.getLogger(__name__)

LOOKBACK_WINDOW = timedelta(days=364)


def detect_problems(
    workspace: Workspace, period: Period = Period(), language: str | None = None
) -> list[ProblemList]:
    """Score the queued articles, then replace and return the problem lists for `period`.

    Without `language`, use each language that has enough articles, or all if none has. A language with too few
    negative articles gets a warning and no list. Raise UserError if no article matches at all.
    """
    version = _sync_scoring_version(workspace)
    article_counts = lemmas.count_articles_by_language(workspace.database)
    if language and language not in article_counts:
        raise UserError(f"No article is in {language!r}; choose from {', '.join(article_counts) or 'none'}.")
    languages = [language] if language else _list_eligible_languages(workspace) or list(article_counts)
    problem_lists, errors = _detect_per_language(workspace, version, dict.fromkeys(languages, period))
    if not problem_lists and all(isinstance(error, NoArticlesError) for error in errors):
        if errors:
            raise errors[0]
        raise UserError("No article's language is known; import a `language` column.")
    for error in errors:
        log.warning("%s", error)
    return problem_lists


def detect_last_year_problems(workspace: Workspace) -> list[ProblemList]:
    """Replace and return the problem list of each language with enough articles, for its last year of news."""
    if not articles.has_articles(workspace.database):
        return []
    version = _sync_scoring_version(workspace)
    periods = {
        language: _compute_lookback_period(workspace, version, language)
        for language in _list_eligible_languages(workspace)
    }
    problem_lists, errors = _detect_per_language(workspace, version, periods)
    for error in errors:
        log.info("Skipped the detection of social problems. %s", error)
    return problem_lists


def refresh_problem_list(workspace: Workspace, language: str) -> None:
    """Detect the problems of `language` again, for the same period and with the current labels, if it has a list."""
    if detection_run := lists.load_detection_runs(workspace.database).get(language):
        _detect_per_language(workspace, require_active_version(workspace), {language: detection_run.period})


def build_term_table(workspace: Workspace, period: Period, language: str) -> TermFeatureTable:
    """Return the key nouns of the negative topics of `period` in `language`, with their features. Nothing is stored."""
    version = require_active_version(workspace)
    return negative_topics.detect_negative_topics(workspace, version, period, language).build_term_table()


def compute_majority_labels(labels: Sequence[inputs.TermLabel]) -> dict[str, bool]:
    """Return whether each term is social by the majority of `labels`. In a tie, its last label decides."""
    votes_by_term = map_reduce(labels, lambda label: label.term, lambda label: label.is_social)
    return {
        term: votes[-1] if 2 * sum(votes) == len(votes) else 2 * sum(votes) > len(votes)
        for term, votes in votes_by_term.items()
    }


def _sync_scoring_version(workspace: Workspace) -> ScoringVersion:
    """Preprocess and score the queued articles, and return the active scoring version."""
    database = workspace.database
    if not articles.has_articles(database):
        raise UserError(NO_ARTICLES_MESSAGE)
    lemmatization.preprocess_articles(workspace)
    if work_queue.count_queued_keys(database, work_queue.Stage.SCORE) or not find_active_version(database):
        steps.run_steps(workspace, steps.SCORING_STEPS)
    return require_active_version(workspace)


def _list_eligible_languages(workspace: Workspace) -> list[str]:
    article_counts = lemmas.count_articles_by_language(workspace.database)
    return [
        language for language, count in article_counts.items() if count >= staleness.MIN_TRAINING_ARTICLES
    ]


def _compute_lookback_period(workspace: Workspace, version: ScoringVersion, language: str) -> Period:
    """Return the last year of news, or an unbounded period if no article is older, so that undated ones count."""
    database = workspace.database
    last_day = lemmas.find_last_publication_day(database, language, version.settings.timezone)
    if last_day and inputs.has_articles_before(database, version.id, language, last_day - LOOKBACK_WINDOW):
        return Period(last_day - LOOKBACK_WINDOW)
    return Period()


def _detect_per_language(
    workspace: Workspace, version: ScoringVersion, period_by_language: Mapping[str, Period]
) -> tuple[list[ProblemList], list[TooFewArticlesError]]:
    """Return the new problem lists, and the errors of the languages that have too few articles."""
    problem_lists, errors = [], []
    for language, period in period_by_language.items():
        try:
            with workspace.database.acquire_lock(f"problems {language}"):
                _detect_and_save_problems(workspace, version, period, language)
                problem_lists += queries.load_problem_lists(workspace, language)
        except TooFewArticlesError as error:
            errors.append(error)
    try:
        indexing.sync_index_if_built(workspace)
    except ServerError as error:
        log.warning("The index will get the problems' tags later. %s", error)
    return problem_lists, errors


def _detect_and_save_problems(
    workspace: Workspace, version: ScoringVersion, period: Period, language: str
) -> None:
    database = workspace.database
    topic_result = negative_topics.detect_negative_topics(workspace, version, period, language)
    nouns = topic_result.noun_counts.nouns
    article_ids = [article.id for article in topic_result.negative_articles]
    probabilities = _predict_noun_probabilities(workspace, version, topic_result, language)
    groups = grouping.group_topics(
        nouns,
        topic_result.noun_counts.compute_tfidf_vectors(),
        topic_result.topics,
        topic_result.article_count_cutoff,
        probabilities,
    )
    recent_from, recent_share = trend.find_recent_window(
        [article.day for article in topic_result.candidates if article.day]
    )
    document_frequencies = topic_result.key_nouns.sign().sum(axis=0)
    key_nouns = [
        ProblemTerm(nouns[column], probabilities[column], int(document_frequencies[column]))
        for column in np.flatnonzero(~np.isnan(probabilities)).tolist()
    ]
    problem_rows = [
        lists.ProblemRow(number, group.name, group.topic_count, group.terms, group.links)
        for number, group in enumerate(groups, 1)
    ]
    memberships = [
        (article_ids[row], number, similarity)
        for number, group in enumerate(groups, 1)
        for row, similarity in zip(group.article_rows, group.similarities, strict=True)
    ]
    problem_tags = [(article_ids[row], group.name) for group in groups for row in group.article_rows]
    key_noun_entries = topic_result.key_nouns.tocoo()
    is_social = probabilities[key_noun_entries.col] >= MIN_SOCIAL_PROBABILITY
    term_tags = [
        (article_ids[row], nouns[column])
        for row, column in zip(key_noun_entries.row[is_social], key_noun_entries.col[is_social], strict=True)
    ]
    # Removal takes this lock too, so no article is deleted between the check that it exists and the commit.
    with database.acquire_lock(versions.MODEL_BUILD_LOCK), database.open_transaction():
        detection_run = DetectionRun(
            language,
            topic_result.period,
            len(topic_result.candidates),
            len(article_ids),
            len(topic_result.large_topics.sizes),
            recent_from,
            recent_share,
            datetime.now(UTC),
        )
        lists.replace_problem_list(database, detection_run, key_nouns, problem_rows, memberships)
        tags.replace_tags(database, "problem", language, problem_tags)
        tags.replace_tags(database, "social_term", language, term_tags)


def _predict_noun_probabilities(
    workspace: Workspace, version: ScoringVersion, topic_result: NegativeTopics, language: str
) -> Array:
    """Return each noun's probability of being social: NaN if it is unlabeled and in no large topic's centroid."""
    table = topic_result.build_term_table()
    user_labels = compute_majority_labels(inputs.load_term_labels(workspace.database, language))
    labels = {**load_starter_labels(language), **user_labels}
    probabilities = np.array(
        [labels.get(noun, np.nan) for noun in topic_result.noun_counts.nouns], dtype=float
    )
    if table.terms:
        reader = EvidenceReader.from_version(workspace.database, version)
        encode = reader.encoder.encode if reader.scoring.encoder else None
        predictions = predict_social_probabilities(table.terms, table.features, user_labels, encode, language)
        columns = get_key_noun_columns(topic_result.large_topics)
        probabilities[columns] = grouping.downweight_proper_nouns(table.terms, predictions, language)
    return probabilities
