"""Builds a scoring version while the active one serves, and activates it atomically."""

import logging
from collections.abc import Iterator, Mapping
from enum import Enum, auto

from more_itertools import chunked

from pressgauge.articles import hash_strings
from pressgauge.config.settings import Settings
from pressgauge.errors import UserError
from pressgauge.jobs.criteria import weighing
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.jobs.scoring import aggregates, scorers
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas, parallel, scores, scoring_versions, topic_models, work_queue
from pressgauge.store.database import Database
from pressgauge.store.scoring_versions import ScoringVersion
from pressgauge.store.work_queue import Stage

log = logging.getLogger(__name__)

MODEL_BUILD_LOCK = "building a model or version"
MIN_DEFERRED_ARTICLES = 10_000  # about two minutes' work for the encoder


class RebuildPolicy(Enum):
    """When to build a new scoring version."""

    IF_STALE = auto()  # when the settings, models, ratings or labels have changed, or evidence has doubled
    FORCE = auto()  # also to include a few more articles, or to end a rollback
    FORCE_WITH_ANY_ENCODER = auto()  # even if the encoder's files have changed


def publish_version(
    workspace: Workspace,
    new_model_ids: Mapping[str, str] | None = None,
    policy: RebuildPolicy = RebuildPolicy.IF_STALE,
) -> ScoringVersion:
    """Build, rescore and activate a new version if `policy` requires one, and return the active version.

    `new_model_ids` replaces the topic models of its languages. After a large import the result is topics-only,
    until `deferred_encoding.finish_encoding` has run.
    """
    database = workspace.database
    with database.acquire_lock(MODEL_BUILD_LOCK):
        active_version = scoring_versions.find_active_version(database)
        model_ids = dict(
            sorted({**(active_version.model_ids if active_version else {}), **(new_model_ids or {})}.items())
        )
        topics_only = _should_defer_encoding(database, workspace.settings, active_version, model_ids)
        version, input_fingerprint = _build_version(
            workspace, active_version, model_ids, policy, topics_only=topics_only
        )
        if topics_only:
            work_queue.copy_queue(database, Stage.SCORE, Stage.ENCODE)
        if not active_version or active_version.id != version.id:
            _rescore_and_activate_version(workspace, version, input_fingerprint)
        elif input_fingerprint != scoring_versions.load_active_state(database).fingerprint:
            scoring_versions.activate_version(database, version.id, input_fingerprint)
        return version


def ensure_current_version(workspace: Workspace) -> ScoringVersion:
    """Return the active version or, if it is stale, a new one that is not activated and has no stored scores yet."""
    with workspace.database.acquire_lock(MODEL_BUILD_LOCK):
        active_version = scoring_versions.find_active_version(workspace.database)
        model_ids = active_version.model_ids if active_version else {}
        topics_only = active_version.topics_only if active_version else False
        return _build_version(
            workspace, active_version, model_ids, RebuildPolicy.IF_STALE, topics_only=topics_only
        )[0]


def roll_back_version(workspace: Workspace) -> ScoringVersion:
    """Activate and return the previous version. It stays active until an input changes again.

    The topic models that it does not use are rejected. Raise UserError if there is no previous version.
    """
    database = workspace.database
    settings = workspace.settings
    with database.acquire_lock(MODEL_BUILD_LOCK):
        active_version = scoring_versions.find_active_version(database)
        previous_id = scoring_versions.load_active_state(database).previous_version_id
        if active_version is None or previous_id is None:
            raise UserError(
                "There is no earlier scoring version to go back to; `pressgauge fit` makes another."
            )
        previous_version = scoring_versions.load_version(database, previous_id)
        for model_id in set(active_version.model_ids.values()) - set(previous_version.model_ids.values()):
            topic_models.reject_model(database, model_id, "rolled back")
        reader = EvidenceReader(database, settings.scoring, previous_version.model_ids)
        _rescore_and_activate_version(
            workspace, previous_version, weighing.compute_input_fingerprint(reader, settings)
        )
        return previous_version


def _build_version(
    workspace: Workspace,
    active_version: ScoringVersion | None,
    model_ids: Mapping[str, str],
    policy: RebuildPolicy,
    *,
    topics_only: bool,
) -> tuple[ScoringVersion, str]:
    """Return the version for the current settings, ratings and labels, and the fingerprint of those inputs."""
    database = workspace.database
    revision, settings = workspace.load_latest_settings()
    is_same_encoder = (
        active_version
        and policy != RebuildPolicy.FORCE_WITH_ANY_ENCODER
        and active_version.settings.scoring.encoder == settings.scoring.encoder
    )
    reader = EvidenceReader(
        database,
        settings.scoring,
        model_ids,
        active_version.encoder_id if active_version and is_same_encoder else None,
    )
    input_fingerprint = weighing.compute_input_fingerprint(reader, settings)
    is_unchanged = (
        policy == RebuildPolicy.IF_STALE
        and input_fingerprint == scoring_versions.load_active_state(database).fingerprint
    )
    if active_version and is_unchanged and active_version.topics_only == topics_only:
        return active_version, input_fingerprint
    if topics_only:
        settings = scoring_versions.make_topics_only_settings(settings)
        reader = EvidenceReader(database, settings.scoring, model_ids, reader.encoder_id)
    scorer = weighing.create_scorer_builder(reader, settings).build_scorer()
    weighing.log_input_warnings(reader, settings, scorer)
    scorer_json = scorer.model_dump_json()
    # The same weights are the same version, so a retry resumes where a killed run stopped.
    fingerprint = f"{input_fingerprint} {hash_strings(scorer_json, str(reader.encoder_id), str(topics_only))}"
    version_id = scoring_versions.find_version_id(database, fingerprint) or scoring_versions.save_version(
        database, fingerprint, revision, model_ids, reader.encoder_id, topics_only, scorer_json
    )
    return scoring_versions.load_version(database, version_id), input_fingerprint


def _should_defer_encoding(
    database: Database,
    settings: Settings,
    active_version: ScoringVersion | None,
    model_ids: Mapping[str, str],
) -> bool:
    """Return whether to score by topics first, since encoding takes far longer than scoring and indexing twice."""
    if settings.scoring.pure_m4a or not settings.scoring.encoder or not model_ids:
        return False
    if active_version and active_version.topics_only and work_queue.count_queued_keys(database, Stage.ENCODE):
        return True
    queued_count = work_queue.count_queued_keys(database, Stage.SCORE)
    return (
        queued_count >= MIN_DEFERRED_ARTICLES
        and queued_count >= sum(lemmas.count_articles_by_language(database).values()) / 4
    )


def _rescore_and_activate_version(
    workspace: Workspace, version: ScoringVersion, input_fingerprint: str
) -> None:
    """Score every article under `version`, then catch up with concurrent changes under a lock and activate it."""
    database = workspace.database
    scorer_cache = scorers.ScorerCache()

    def iter_outdated_batches() -> Iterator[list[str]]:
        if article_ids := scores.list_outdated_ids(database, version.id):
            log.info("Scoring %s articles under version %d", f"{len(article_ids):,}", version.id)
        return chunked(article_ids, scorers.SCORING_BATCH_SIZE)

    # An edited article that is not preprocessed yet would get no scores under the new version.
    lemmatization.preprocess_articles(workspace)
    parallel.process_batches_in_parallel(
        database,
        iter_outdated_batches(),
        lambda thread_database, article_ids: scorer_cache.get_or_create_scorer(
            thread_database, version
        ).score_stored_articles(article_ids),
    )
    aggregates.aggregate_all_days(database, version)
    with database.open_transaction():
        scoring_versions.lock_active_state(database)
        work_queue.clear_queue(database, Stage.SCORE)
        for article_ids in iter_outdated_batches():
            aggregates.aggregate_days(
                database,
                version,
                scorer_cache.get_or_create_scorer(database, version).score_and_list_days(article_ids),
            )
        scoring_versions.activate_version(database, version.id, input_fingerprint)
    scoring_versions.prune_inactive_results(database)
