"""Adds, rebuilds and removes perspectives. The old model serves until the new one is activated atomically."""

import hashlib
import logging
import re
from collections.abc import Sequence
from pathlib import Path

from pressgauge.analysis.perspectives import lexicon
from pressgauge.analysis.perspectives.lexicon import LexiconTerm
from pressgauge.analysis.perspectives.model import fit_perspective_model
from pressgauge.analysis.topics import topic_names
from pressgauge.articles import Period
from pressgauge.errors import UserError, suggest_choice
from pressgauge.features.perspectives.jobs import input_files, tagging
from pressgauge.features.perspectives.store import models
from pressgauge.features.perspectives.store.models import Perspective, PerspectiveTopic
from pressgauge.jobs import indexing
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.preprocessing.evidence import load_topic_model
from pressgauge.jobs.tagging import retag
from pressgauge.jobs.topics import training
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas, retag_results, scoring_versions
from pressgauge.store.database import Database, DatabaseRow

log = logging.getLogger(__name__)

ARTICLE_SAMPLE_SIZE = 24_000  # for classifying terms and evaluating models; the size of the paper's corpus

_NAME_PATTERN = re.compile(r"\w[\w-]{0,39}")
_PERSPECTIVE_BUILD_LOCK = "building a perspective"
_TOP_WORD_COUNT = 15


def add_perspective(
    workspace: Workspace,
    name: str,
    corpus_paths: Sequence[Path] = (),
    term_list_paths: Sequence[Path] = (),
    language: str | None = None,
    topic_count: int | None = None,
    *,
    replace: bool = False,
) -> None:
    """Build the perspective `name` from `corpus_paths` and `term_list_paths`, or else from the starter list `name`.

    `language` is detected, and `topic_count` is chosen from the news, if they are None.
    Raise UserError if `name` is invalid, or if it exists and `replace` is false.
    """
    database = workspace.database
    if not _NAME_PATTERN.fullmatch(name):
        raise UserError("A perspective's name is up to 40 letters, digits and hyphens; choose another.")
    with database.acquire_lock(_PERSPECTIVE_BUILD_LOCK):
        if name in models.load_perspectives(database) and not replace:
            raise UserError(
                f"The perspective {name!r} already exists; add --replace, or choose another name."
            )
        lemmatization.preprocess_articles(workspace)
        training.select_languages(workspace, language)
        if not corpus_paths and not term_list_paths:
            term_list_paths = [input_files.get_starter_path(name)]
        language, candidates = input_files.read_candidate_terms(
            workspace, corpus_paths, term_list_paths, language
        )
        _train_and_activate(workspace, name, language, topic_count, candidates)
    indexing.sync_index_if_built(workspace)


def rebuild_perspective(workspace: Workspace, name: str, topic_count: int | None = None) -> None:
    """Reclassify the terms of the perspective `name` on the current news, apply the review, and train it again.

    `topic_count` defaults to the one last requested. Raise UserError if the news uses too few of the terms.
    """
    database = workspace.database
    with database.acquire_lock(_PERSPECTIVE_BUILD_LOCK):
        perspective = load_perspective(database, name)
        lemmatization.preprocess_articles(workspace)
        topic_count = topic_count or perspective.requested_topic_count
        candidates = load_lexicon_terms(database, name)
        _train_and_activate(workspace, name, perspective.language, topic_count, candidates)
    indexing.sync_index_if_built(workspace)


def remove_perspective(workspace: Workspace, name: str) -> None:
    """Delete the perspective `name` and its tags, but not its review. Raise UserError if it does not exist."""
    database = workspace.database
    with database.acquire_lock(_PERSPECTIVE_BUILD_LOCK), retag_results.open_activation(database):
        load_perspective(database, name)
        models.delete_perspective(database, name)
        tagging.delete_tags(database, name)
    indexing.sync_index_if_built(workspace)


def load_perspective(database: Database, name: str) -> Perspective:
    """Return the perspective `name`. Raise UserError if it does not exist."""
    perspectives = models.load_perspectives(database)
    if name not in perspectives:
        if perspectives:
            hint = suggest_choice(name, list(perspectives))
        else:
            hint = "create one with `pressgauge perspective add`."
        raise UserError(f"There is no perspective {name!r}; {hint}")
    return perspectives[name]


def load_lexicon_terms(database: Database, name: str) -> list[LexiconTerm]:
    """Return the included and excluded terms of the perspective `name`, sorted by key."""
    return [LexiconTerm(*row) for row in models.load_term_rows(database, name)]


def load_news_corpus(workspace: Workspace, language: str) -> tuple[list[str], list[str]]:
    """Return the lemma streams and outlets that the general model of `language` would be trained on.

    Any prefix is an unbiased sample. Raise UserError if there are no articles.
    """
    streams, outlets = training.load_training_corpus(workspace, language, workspace.settings.topics, Period())
    if not streams:
        raise UserError(f"No article is in {language!r}; import or collect some first.")
    return streams, outlets


def _train_and_activate(
    workspace: Workspace, name: str, language: str, topic_count: int | None, candidates: Sequence[LexiconTerm]
) -> None:
    database = workspace.database
    boilerplate_keys = _load_boilerplate_keys(database, language)
    streams, _ = load_news_corpus(workspace, language)
    reviewed_terms = [
        LexiconTerm(key, surface_form, reviewer_decision=decision)
        for key, surface_form, decision in models.load_decisions(database, name)
    ]
    terms = lexicon.classify_terms(
        candidates, reviewed_terms, streams[:ARTICLE_SAMPLE_SIZE], boilerplate_keys
    )
    surface_form_by_key = {term.key: term.surface_form for term in terms if term.is_included}
    log.info("Fitting %r: %s terms, %s articles", name, f"{len(surface_form_by_key):,}", f"{len(streams):,}")
    # The copy keeps a `topic_count` of None, so that the general model's configured count does not apply.
    settings = training.override_topic_settings(workspace, count=topic_count)
    settings = settings.model_copy(update={"count": topic_count})
    model = fit_perspective_model(list(surface_form_by_key), streams, settings, boilerplate_keys)
    topics = []
    for number, keys in enumerate(model.topic_model.top_words(_TOP_WORD_COUNT), 1):
        words = [surface_form_by_key[key] for key in keys]
        topics.append(PerspectiveTopic(number, topic_names.build_topic_name(words), words))

    model_bytes = model.to_bytes()
    model_id = hashlib.sha256(model_bytes).hexdigest()[:16]
    article_count = lemmas.count_articles_by_language(database).get(language, len(streams))
    perspective = Perspective(name, language, topic_count, article_count, model_id)

    def activate_perspective() -> None:
        # Retagging visits only the articles in `language`, so it would leave the tags in a previous language.
        if models.load_perspectives(database).get(name, perspective).language != language:
            tagging.delete_tags(database, name)
        models.save_perspective(database, perspective, model_bytes, topics, map(_build_term_row, terms))

    retag_run = retag_results.RetagRun(f"the perspective {name}", model_id, language)
    tagger = tagging.create_model_tagger(database, perspective, model)
    retag.retag_and_activate(database, retag_run, tagger, activate_perspective)
    models.update_statistics(database)
    tagging.freeze_issue_thresholds(database)


def _load_boilerplate_keys(database: Database, language: str) -> bytes:
    """Return the boilerplate that the active general model of `language` excludes, or none if there is no model."""
    version = scoring_versions.find_active_version(database)
    model_id = version.model_ids.get(language) if version else None
    return load_topic_model(database, model_id).vocabulary.boilerplate_keys if model_id else b""


def _build_term_row(term: LexiconTerm) -> DatabaseRow:
    """Return the values of `term` in the order of `models.TERM_COLUMNS`."""
    return (
        term.key,
        term.surface_form,
        term.corpus_rate,
        term.corpus_share,
        term.news_share,
        term.is_proposed,
        term.reviewer_decision,
    )
