"""Decides for each language whether its topic model needs a refit."""

from dataclasses import dataclass, field
from datetime import datetime

from pressgauge.analysis.topics.drift import FitMetrics, compute_fit_metrics
from pressgauge.jobs.preprocessing.evidence import load_topic_model
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas, scoring_versions, topic_models
from pressgauge.store.database import Database
from pressgauge.store.topic_models import TopicModelInfo

MIN_TRAINING_ARTICLES = 300
DRIFT_SAMPLE_SIZE = 1000
_MIN_GROWTH_RATIO = 1.05  # before drift counts: a refit on nearly the same articles would drift as much


@dataclass(frozen=True)
class ModelStaleness:
    """Whether one language needs a new topic model, and how well its active model fits."""

    language: str
    article_count: int = field(metadata={"alias": "articles"})
    refit_reason: str | None = field(metadata={"alias": "due"})  # None if no fit is due
    model_id: str | None = field(default=None, metadata={"alias": "model"})  # None without an active model
    fitted_at: datetime | None = None
    metrics_at_fit: FitMetrics | None = field(default=None, metadata={"alias": "at_fit"})
    new_article_metrics: FitMetrics | None = field(default=None, metadata={"alias": "on_new_articles"})


def check_staleness(workspace: Workspace) -> list[ModelStaleness]:
    """Return the staleness of each language in `workspace`, largest first.

    A fit is due at `MIN_TRAINING_ARTICLES`, when the corpus has doubled, and when new articles have drifted.
    """
    database = workspace.database
    version = scoring_versions.find_active_version(database)
    model_infos = topic_models.load_model_infos(database)
    results = []
    for language, article_count in lemmas.count_articles_by_language(database).items():
        active_model = (
            model_infos[version.model_ids[language]] if version and language in version.model_ids else None
        )
        # A rejected model counts as a fit, so that the same fit is not retried until the corpus has grown again.
        last_fit_article_count = max(
            (
                model.article_count
                for model in model_infos.values()
                if model.language == language and (model is active_model or model.rejection_reason)
            ),
            default=0,
        )
        has_doubled = article_count >= max(MIN_TRAINING_ARTICLES, 2 * last_fit_article_count)
        growth_reason = f"it has {article_count:,} articles" if has_doubled else None
        if active_model is None:
            results.append(ModelStaleness(language, article_count, growth_reason))
            continue
        metrics_at_fit = FitMetrics(active_model.unknown_word_share, active_model.perplexity)
        new_article_metrics = _evaluate_on_new_articles(database, active_model, article_count)
        has_grown = article_count >= max(
            last_fit_article_count + MIN_TRAINING_ARTICLES, _MIN_GROWTH_RATIO * last_fit_article_count
        )
        drift_reason = (
            new_article_metrics.describe_degradation(metrics_at_fit)
            if new_article_metrics and has_grown
            else None
        )
        results.append(
            ModelStaleness(
                language,
                article_count,
                growth_reason or drift_reason,
                active_model.id,
                active_model.fitted_at,
                metrics_at_fit,
                new_article_metrics,
            )
        )
    return results


def _evaluate_on_new_articles(
    database: Database, active_model: TopicModelInfo, article_count: int
) -> FitMetrics | None:
    """Return the metrics of `active_model` on the articles stored since its fit, or None if there are too few."""
    new_count = article_count - active_model.article_count
    if new_count < MIN_TRAINING_ARTICLES:
        return None
    article_ids = lemmas.list_recently_stored_ids(
        database, active_model.language, min(DRIFT_SAMPLE_SIZE, new_count)
    )
    return compute_fit_metrics(
        load_topic_model(database, active_model.id), lemmas.load_lemma_streams(database, article_ids)
    )
