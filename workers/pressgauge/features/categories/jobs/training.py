"""Trains each language's categories while the active version keeps serving, and activates versions atomically."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
from more_itertools import map_reduce

from pressgauge.analysis.categories import training
from pressgauge.analysis.categories.sections import assign_sections, normalize_section_name
from pressgauge.analysis.categories.texts import MAX_TEXT_LENGTH
from pressgauge.articles import POSTS_CORPUS
from pressgauge.config import settings_file
from pressgauge.config.categories import CategorySettings
from pressgauge.config.criteria import ScoringSettings
from pressgauge.errors import UserError, suggest_choice
from pressgauge.features.categories import store
from pressgauge.features.categories.jobs import tagging
from pressgauge.features.categories.jobs.tagging import CategoryModelMetadata, ClassifierInput
from pressgauge.jobs import indexing
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.jobs.tagging import retag
from pressgauge.jobs.topics.training import select_languages
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas, retag_results, tags
from pressgauge.store.database import Database

log = logging.getLogger(__name__)

MAX_TRAINING_ARTICLES = 20_000
MAX_TRAINING_POSTS = 20_000

_CATEGORY_TRAINING_LOCK = "training categories"


def train_categories(workspace: Workspace, language: str | None = None, **overrides: Any) -> list[str]:
    """Train and activate the categories of `language`, or of every language, and return the trained languages.

    `overrides` that are not None replace category settings. A language with fewer than two categories is skipped.
    Raise UserError if no language can be trained.
    """
    database = workspace.database
    overrides = {name: value for name, value in overrides.items() if value is not None}
    settings = settings_file.validate_document(
        CategorySettings, dict(workspace.settings.categories) | overrides, "The options"
    )
    with database.acquire_lock(_CATEGORY_TRAINING_LOCK):
        lemmatization.preprocess_articles(workspace)
        languages = (
            select_languages(workspace, language) if language else lemmas.count_articles_by_language(database)
        )
        trained_languages = []
        for language_code in languages:
            assignments = assign_sections(store.count_section_articles(database, language_code), settings)
            sections_by_category = map_reduce(
                [assignment for assignment in assignments if assignment.category],
                lambda assignment: str(assignment.category),
                lambda assignment: assignment.name,
            )
            if len(sections_by_category) >= 2:
                version = _train_version(
                    workspace, language_code, dict(sorted(sections_by_category.items())), settings
                )
                _activate_version(database, language_code, version)
                trained_languages.append(language_code)
            elif assignments:
                log.info(
                    "Skipping the language %r: its sections make fewer than two categories", language_code
                )
    if not trained_languages:
        raise UserError(
            f"Categories need two sections with {settings.least_articles} articles each in one language; "
            "import or collect news with sections, or see `pressgauge categories sections` and merge small ones."
        )
    indexing.sync_index_if_built(workspace)
    return trained_languages


def activate_stored_version(workspace: Workspace, version: int) -> str:
    """Activate the stored `version`, older or newer, and return its language. Raise UserError if there is none."""
    database = workspace.database
    with database.acquire_lock(_CATEGORY_TRAINING_LOCK):
        language_by_version = {entry.version: entry.language for entry in store.list_versions(database)}
        if version not in language_by_version:
            raise UserError(f"There is no version {version}; see `pressgauge categories versions`.")
        _activate_version(database, language_by_version[version], version)
    indexing.sync_index_if_built(workspace)
    return language_by_version[version]


def deactivate_categories(workspace: Workspace, language: str) -> None:
    """Deactivate the categories of `language`, and delete their tags. Its newest versions stay stored."""
    database = workspace.database
    with database.acquire_lock(_CATEGORY_TRAINING_LOCK), retag_results.open_activation(database):
        require_active_versions(database, language)
        store.ACTIVE_VERSIONS.deactivate_scope(database, language)
        store.prune_inactive_versions(database, language)
        tags.replace_tags(database, store.TAG_FIELD, language, [])
    indexing.sync_index_if_built(workspace)


def require_active_versions(database: Database, language: str | None = None) -> dict[str, int]:
    """Return the active version by language, of `language` only if it is given. Raise UserError if there is none."""
    active_versions = store.ACTIVE_VERSIONS.load_versions(database)
    if not active_versions:
        raise UserError("There are no categories yet; run `pressgauge categories train`.")
    if language and language not in active_versions:
        raise UserError(
            f"There are no categories in {language!r}; {suggest_choice(language, list(active_versions))}"
        )
    return {language: active_versions[language]} if language else active_versions


def _train_version(
    workspace: Workspace,
    language: str,
    sections_by_category: dict[str, list[str]],
    settings: CategorySettings,
) -> int:
    """Train and store a model without activating it, and return its version number."""
    database = workspace.database
    category_names = list(sections_by_category)

    def load_articles(article_ids: list[str]) -> list[lemmas.PreprocessedArticle]:
        return lemmas.load_preprocessed_articles(database, article_ids, MAX_TEXT_LENGTH)

    sample_size = MAX_TRAINING_ARTICLES // len(category_names)
    samples = [
        load_articles(store.sample_article_ids(database, language, sections, sample_size))
        for sections in sections_by_category.values()
    ]
    news = [article for sample in samples for article in sample]
    labels = np.repeat(np.arange(len(category_names)), list(map(len, samples)))
    posts = load_articles(store.list_latest_post_ids(database, language, MAX_TRAINING_POSTS))
    # Empty unless articles without a section substitute for the posts.
    outlets = [
        workspace.settings.outlets.get_outlet(post.source) for post in posts if post.corpus != POSTS_CORPUS
    ]
    log.info("Training %s categories in %r on %s articles", len(category_names), language, f"{len(news):,}")

    encoder_name = workspace.settings.scoring.encoder if settings.method == "blended" else ""
    reader = EvidenceReader(database, ScoringSettings(encoder=encoder_name), {})
    texts = tagging.extract_features(
        reader, list(map(tagging.to_classifier_input, news + posts)), save_vectors=True
    )
    name_inputs = [ClassifierInput(name, "", "") for name in category_names]
    name_texts = replace(
        tagging.extract_features(reader, name_inputs, save_vectors=False), terms=category_names
    )
    result = training.train(texts[: len(news)], labels, texts[len(news) :], name_texts, settings, outlets)

    category_by_section = {
        normalize_section_name(section): category
        for category, sections in sections_by_category.items()
        for section in [category, *sections]
    }
    category_by_section |= {
        normalize_section_name(section): category
        for category in category_names
        for section in settings.merge.get(category, [])
    }
    metadata = CategoryModelMetadata(
        settings,
        encoder_name,
        reader.encoder_id,
        category_names,
        dict(sorted(category_by_section.items())),
        len(news),
        len(posts),
        result.rounds,
        result.stop_message,
    )
    metadata_json = tagging.METADATA_ADAPTER.dump_json(metadata, by_alias=True).decode()
    return store.save_version(database, language, metadata_json, result.model.to_bytes())


def _activate_version(database: Database, language: str, version: int) -> None:
    if store.ACTIVE_VERSIONS.load_versions(database).get(language) == version:
        return
    retag_run = retag_results.RetagRun(f"the categories of {language}", str(version), language)

    def activate_and_prune() -> None:
        store.ACTIVE_VERSIONS.activate_version(database, language, version)
        store.prune_inactive_versions(database, language)

    tagger = tagging.create_version_tagger(database, language, version)
    retag.retag_and_activate(database, retag_run, tagger, activate_and_prune)
