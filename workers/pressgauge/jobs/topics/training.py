"""Fits a topic model for each language while the active one serves, and activates it."""

import logging
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from more_itertools import map_reduce

from pressgauge.analysis.topics import drift, topic_names
from pressgauge.analysis.topics.fit import fit
from pressgauge.analysis.topics.lineage import compute_lineage
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.articles import Period
from pressgauge.config import settings_file
from pressgauge.config.topics import TopicSettings
from pressgauge.errors import UserError
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.preprocessing.evidence import load_topic_model
from pressgauge.jobs.scoring import deferred_encoding, versions
from pressgauge.jobs.topics import staleness
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas, scoring_versions, topic_models, topics
from pressgauge.store.database import Database
from pressgauge.store.scoring_versions import ScoringVersion
from pressgauge.text.lemmas import lemmatize

log = logging.getLogger(__name__)

TOP_WORD_COUNT = 25
MAX_TRAINING_ARTICLES = 100_000  # a larger corpus is fitted on a sample this size


@dataclass(frozen=True)
class TopicTrainingResult:
    """The summary of one fit."""

    language: str
    model_id: str = field(metadata={"alias": "model"})
    article_count: int = field(metadata={"alias": "articles"})  # in the training corpus
    topic_count: int = field(metadata={"alias": "topics"})
    fit_seconds: float
    perplexity: float
    # The share of coverage whose topics continue the parent model's; None without a parent.
    continued_share: float | None = field(metadata={"alias": "carried"})
    # How it is clearly worse than the active model; None if it is not.
    rejection_reason: str | None = field(metadata={"alias": "worse"})


def refit_models(
    workspace: Workspace,
    language: str | None = None,
    period: Period = Period(),
    *,
    force: bool = False,
    **overrides: Any,
) -> list[TopicTrainingResult]:
    """Fit and activate models on the articles of `period`, and return the results, largest language first.

    `select_languages` resolves `language`. `overrides` replace topic settings for this call only. Unless `force` is
    set, a clearly worse model is rejected, and UserError is raised once the others are active.
    """
    settings = override_topic_settings(workspace, **overrides)
    lemmatization.preprocess_articles(workspace)
    with workspace.database.acquire_lock(versions.MODEL_BUILD_LOCK):
        training_results = [
            _fit_model(workspace, selected_language, settings, period)
            for selected_language in select_languages(workspace, language)
        ]
        active_version = versions.publish_version(
            workspace, _accept_or_reject_models(workspace, training_results, force=force)
        )
    deferred_encoding.finish_encoding(workspace, active_version)
    if not force and (
        rejected_result := next((result for result in training_results if result.rejection_reason), None)
    ):
        raise UserError(
            f"The new {rejected_result.language!r} model was refused: {rejected_result.rejection_reason}; "
            "force it, or change its settings."
        )
    return training_results


def fit_stale_models(
    workspace: Workspace, policy: versions.RebuildPolicy = versions.RebuildPolicy.IF_STALE
) -> ScoringVersion:
    """Refit the stale languages, publish a scoring version under `policy`, and return the active version.

    A language that cannot be fitted, or whose new model is clearly worse, is only logged.
    """
    training_results = []
    with workspace.database.acquire_lock(versions.MODEL_BUILD_LOCK):
        for status in staleness.check_staleness(workspace):
            if status.refit_reason:
                log.info("Topics for %r are due: %s", status.language, status.refit_reason)
                try:
                    training_results.append(
                        _fit_model(workspace, status.language, workspace.settings.topics, Period())
                    )
                except UserError as error:  # one language's small corpus must not stop the run
                    log.warning("No new topics for %r. %s", status.language, error)
        active_version = versions.publish_version(
            workspace, _accept_or_reject_models(workspace, training_results, force=False), policy
        )
    return deferred_encoding.finish_encoding(workspace, active_version)


def override_topic_settings(workspace: Workspace, **overrides: Any) -> TopicSettings:
    """Return the topic settings with the `overrides` that are not None. Raise UserError if they are invalid."""
    values = {key: value for key, value in overrides.items() if value is not None}
    return settings_file.validate_document(
        TopicSettings,
        dict(workspace.settings.topics) | values,
        "The topic settings",
    )


def select_languages(workspace: Workspace, language: str | None) -> list[str]:
    """Return `language` or, if it is None, every language with enough articles, or else the largest one.

    Raise UserError if there are no articles, or none in `language`.
    """
    article_counts = lemmas.count_articles_by_language(workspace.database)
    if not article_counts:
        raise UserError(
            "There are no articles to fit; `pressgauge import` a file, or add a source and `run`."
        )
    if language and language not in article_counts:
        raise UserError(f"No article is in {language!r}; choose from {', '.join(article_counts)}.")
    large_languages = [
        code
        for code, article_count in article_counts.items()
        if article_count >= staleness.MIN_TRAINING_ARTICLES
    ]
    return [language] if language else large_languages or list(article_counts)[:1]


def load_training_corpus(
    workspace: Workspace, language: str, settings: TopicSettings, period: Period
) -> tuple[list[str], list[str]]:
    """Return the lemma streams and the outlets of the articles in `language` to fit on, as parallel lists.

    An unbounded `period` becomes the last `settings.window_days`, if that is set. Posts are included only when
    there are too few other articles.
    """
    database = workspace.database
    outlets = workspace.settings.outlets
    timezone = workspace.settings.timezone
    lemmatize([""], language)  # raises an error that names the extra, if the language needs a missing one
    if (
        period == Period()
        and settings.window_days
        and (last_day := lemmas.find_last_publication_day(database, language, timezone))
    ):
        period = Period(first=last_day - timedelta(days=settings.window_days - 1))
    rows = lemmas.sample_training_corpus(
        database, language, period, timezone, MAX_TRAINING_ARTICLES, include_posts=False
    )
    if len(rows) < staleness.MIN_TRAINING_ARTICLES:
        rows = lemmas.sample_training_corpus(
            database, language, period, timezone, MAX_TRAINING_ARTICLES, include_posts=True
        )
    return [stream for stream, _ in rows], [outlets.get_outlet(source) for _, source in rows]


def _fit_model(
    workspace: Workspace, language: str, settings: TopicSettings, period: Period
) -> TopicTrainingResult:
    """Fit and store a model with its topics, without activating it."""
    database = workspace.database
    version = scoring_versions.find_active_version(database)
    streams, outlets = load_training_corpus(workspace, language, settings, period)
    log.info("Fitting topics to %s articles in %r", f"{len(streams):,}", language)
    fit_result = fit(streams, settings, outlets)
    active_model_id = version.model_ids.get(language) if version else None
    active_model = load_topic_model(database, active_model_id) if active_model_id else None
    # The new model is evaluated on a sample of all the language's articles, not only on its training corpus.
    evaluation_streams = []
    if active_model:
        sample_ids = lemmas.sample_article_ids(database, language, staleness.DRIFT_SAMPLE_SIZE)
        evaluation_streams = lemmas.load_lemma_streams(database, sample_ids)
    unknown_word_share = drift.compute_unknown_word_share(
        fit_result.common_terms, streams[: staleness.DRIFT_SAMPLE_SIZE]
    )
    model_bytes = fit_result.model.to_bytes()
    article_count = lemmas.count_articles_by_language(database)[language]
    model_id = topic_models.compute_model_id(language, model_bytes)
    # A repeated fit gives the active model again, which keeps its parent.
    parent_id = (
        topic_models.load_model_infos(database)[model_id].parent_id
        if model_id == active_model_id
        else active_model_id
    )
    topic_records = _describe_topics(
        database, language, fit_result.model, load_topic_model(database, parent_id) if parent_id else None
    )
    with database.open_transaction():
        model_info = topic_models.TopicModelInfo(
            model_id,
            language,
            article_count,
            fit_result.perplexity,
            unknown_word_share,
            parent_id,
            None,
            datetime.now(UTC),
        )
        topic_models.save_model(database, model_info, model_bytes)
        topics.save_topics(database, model_id, topic_records)
    continued_share = sum(
        topic.share for topic in topic_records if topic.origin in ("same", "split", "merged")
    )
    return TopicTrainingResult(
        language,
        model_id,
        len(streams),
        fit_result.model.topic_count,
        fit_result.engine_seconds,
        fit_result.perplexity,
        continued_share=continued_share if parent_id else None,
        rejection_reason=drift.describe_model_degradation(fit_result.model, active_model, evaluation_streams)
        if active_model
        else None,
    )


def _describe_topics(
    database: Database, language: str, model: TopicModel, parent_model: TopicModel | None
) -> list[topics.TopicRecord]:
    """Return the topics of `model`, with their lineage from `parent_model` and the custom names that they inherit."""
    top_words = model.top_words(TOP_WORD_COUNT)
    inherited_names: dict[int, str] = {}
    rows_by_model = map_reduce(topics.load_custom_names(database, language), lambda row: row[0])
    for old_model_id, name_rows in rows_by_model.items():
        names_by_index = {number - 1: name for _, number, name in name_rows}
        inherited_names |= topic_names.inherit_topic_names(
            compute_lineage(load_topic_model(database, old_model_id), model), names_by_index, top_words
        )
    lineage = compute_lineage(parent_model, model) if parent_model else None
    origins = lineage.classify_origins() if lineage else [None] * model.topic_count
    return [
        topics.TopicRecord(
            number=topic_index + 1,
            name=inherited_names.get(topic_index) or topic_names.build_topic_name(top_words[topic_index]),
            words=top_words[topic_index],
            share=float(model.shares[topic_index]),
            origin=origins[topic_index],
            parents=(np.flatnonzero(lineage.parent_weights[topic_index]) + 1).tolist() if lineage else [],
        )
        for topic_index in range(model.topic_count)
    ]


def _accept_or_reject_models(
    workspace: Workspace, training_results: list[TopicTrainingResult], *, force: bool
) -> dict[str, str]:
    """Mark the clearly worse models as rejected unless `force` is set, and return the others' ids by language."""
    for result in training_results:
        if result.rejection_reason and force:
            log.warning(
                "The new %r model is worse (%s); `pressgauge rollback` undoes it",
                result.language,
                result.rejection_reason,
            )
        elif result.rejection_reason:
            log.warning("The new %r model was refused: %s", result.language, result.rejection_reason)
            topic_models.reject_model(
                workspace.database, result.model_id, f"refused: {result.rejection_reason}"
            )
    return {
        result.language: result.model_id
        for result in training_results
        if force or not result.rejection_reason
    }
