"""Scores a sample of the stored articles by an unsaved criterion. It stores nothing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from more_itertools import unique_everseen

from pressgauge.arrays import Array
from pressgauge.config import settings_file
from pressgauge.config.criteria import Criterion
from pressgauge.config.settings import Settings
from pressgauge.errors import UserError
from pressgauge.jobs.criteria import weighing
from pressgauge.jobs.preprocessing.evidence import EvidenceReader, compute_text_key
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas, scoring_versions

PREVIEW_SAMPLE_SIZE = 2000
MAX_ARTICLES_PER_LIST = 10  # in each of `top` and `bottom`


@dataclass(frozen=True)
class PreviewArticle:
    """An article with its score under the previewed criterion."""

    id: str
    headline: str
    source: str
    score: float


@dataclass(frozen=True)
class CriterionPreview:
    """The highest and lowest scoring articles of a sample."""

    sample_size: int
    top: list[PreviewArticle]  # the highest first
    bottom: list[PreviewArticle]  # the lowest first


class _ReadOnlyEvidenceReader(EvidenceReader):
    def _load_or_compute_vectors(
        self,
        space: str,
        keys: Sequence[str],
        compute_vectors: Callable[[list[str]], Array],
        *,
        save_vectors: bool,
    ) -> Array:
        return super()._load_or_compute_vectors(space, keys, compute_vectors, save_vectors=False)


def preview_criterion(workspace: Workspace, name: str, criterion: Criterion) -> CriterionPreview:
    """Return the extremes of a sample, scored as they would be if `criterion` were saved as `name` and applied.

    It uses the active topic models and encoder, and any ratings and labels under `name`. Raise UserError if there
    is no scoring version yet.
    """
    database = workspace.database
    active_version = scoring_versions.find_active_version(database)
    if active_version is None:
        raise UserError("No article is scored yet, so there is nothing to preview on; you can still save it.")
    overrides = {"criteria": {name: criterion}, "classes": {}, "scoring": active_version.settings.scoring}
    settings = settings_file.validate_document(Settings, dict(workspace.settings) | overrides, "The settings")
    reader = _ReadOnlyEvidenceReader.from_version(database, active_version)
    scorer = weighing.create_scorer_builder(reader, settings).build_scorer()
    article_counts = lemmas.count_articles_by_language(database)
    article_ids = [
        article_id
        for language, article_count in article_counts.items()
        for article_id in lemmas.sample_article_ids(
            database, language, math.ceil(PREVIEW_SAMPLE_SIZE * article_count / sum(article_counts.values()))
        )
    ]
    scored_articles = [
        PreviewArticle(article.id, article.title or article.lead, article.source, score)
        for articles, evidence in reader.load_evidence(article_ids)
        for article, score in zip(articles, scorer.compute_scores(evidence)[:, 0].tolist(), strict=True)
        if not math.isnan(score)
    ]
    ranking = sorted(
        unique_everseen(scored_articles, lambda article: compute_text_key(article.headline, "")),
        key=lambda article: article.score,
    )
    list_length = min(MAX_ARTICLES_PER_LIST, math.ceil(len(ranking) / 2))
    return CriterionPreview(len(article_ids), ranking[::-1][:list_length], ranking[:list_length])
