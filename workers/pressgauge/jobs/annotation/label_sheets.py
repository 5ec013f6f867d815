"""Selects articles for users to label, on a page or in sheets that return through `teach` or `validate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from more_itertools import unique_everseen

from pressgauge import table_writers
from pressgauge.analysis.m4a import sampling
from pressgauge.analysis.m4a.evidence import MAX_LEAD_CHARACTERS, Evidence
from pressgauge.arrays import Array
from pressgauge.errors import UserError
from pressgauge.jobs.criteria import training_sets
from pressgauge.jobs.preprocessing.evidence import EvidenceReader, compute_text_key
from pressgauge.jobs.results.reading import require_active_version
from pressgauge.jobs.workspace import Workspace
from pressgauge.results import Result
from pressgauge.store import labels, results, scores
from pressgauge.store.scoring_versions import ScoringVersion

CANDIDATE_COUNT = 5000
_QUEUE_CANDIDATE_COUNT = 300
_QUEUE_DIMENSIONS = 48
_SHEET_COLUMNS = {"label": str, "title": str, "text": str, "source": str, "day": date, "url": str, "id": str}


@dataclass(frozen=True)
class LabelQueue:
    """The articles to label next for one score."""

    articles: list[Result]  # the most informative first
    label_count: int  # stored so far, by any user


def write_active_learning_sheet(workspace: Workspace, name: str, output_path: Path, limit: int) -> int:
    """Write to `output_path` at most `limit` articles whose labels would most improve the score `name`.

    Return the row count. Raise UserError if no unlabeled article has that score.
    """
    database = workspace.database
    version = require_active_version(workspace)
    scores_by_id = _sample_unlabeled_scores(workspace, version, name, CANDIDATE_COUNT)
    reader = EvidenceReader.from_version(database, version)
    evidence_groups = list(reader.load_evidence(list(scores_by_id)))
    article_ids = [article.id for articles, _ in evidence_groups for article in articles]
    labeled_evidence = [
        examples.evidence
        for examples in training_sets.build_label_examples(reader, labels.load_labels(database, name))
    ]
    features = _build_feature_matrix([*(evidence for _, evidence in evidence_groups), *labeled_evidence])
    candidate_scores = np.array([scores_by_id[article_id] for article_id in article_ids])
    rows = sampling.select_informative_rows(
        candidate_scores, features[: len(article_ids)], features[len(article_ids) :], limit
    )
    return _write_label_sheet(workspace, version, [article_ids[row] for row in rows], output_path)


def write_blind_sample(workspace: Workspace, name: str, output_path: Path, limit: int) -> int:
    """Write to `output_path` at most `limit` articles from the top and bottom deciles of the score `name`.

    The rows are shuffled and have no scores. Return the row count. Raise UserError if no unlabeled article has that
    score.
    """
    version = require_active_version(workspace)
    scores_by_id = _sample_unlabeled_scores(workspace, version, name, max(CANDIDATE_COUNT, 10 * limit))
    article_ids = list(scores_by_id)
    rows = sampling.draw_blind_sample(np.array(list(scores_by_id.values())), limit, seed=version.id)
    return _write_label_sheet(workspace, version, [article_ids[row] for row in rows], output_path)


def build_label_queue(workspace: Workspace, name: str, limit: int) -> LabelQueue:
    """Return at most `limit` articles to label for the score `name`. Raise UserError if there are none.

    This is a fast `write_active_learning_sheet` for a page: it considers fewer articles, and only stored vectors.
    """
    database = workspace.database
    version = require_active_version(workspace)
    if workspace.settings.validate_score_name(name) not in version.settings.score_names:
        raise UserError(f"No article has a score for {name} yet; apply the changed criteria first.")
    labeled_titles = labels.load_labeled_titles(database, name)
    scores_by_id, labeled_ids = _sample_candidates(
        workspace,
        version,
        name,
        _QUEUE_CANDIDATE_COUNT + min(len(labeled_titles), CANDIDATE_COUNT),
        labeled_titles,
    )
    sample_ids = [*list(scores_by_id)[:_QUEUE_CANDIDATE_COUNT], *labeled_ids[: _QUEUE_CANDIDATE_COUNT // 2]]
    evidence_groups = list(EvidenceReader.from_version(database, version).load_evidence(sample_ids))
    article_ids = np.array([article.id for articles, _ in evidence_groups for article in articles])
    is_unlabeled = np.isin(article_ids, list(scores_by_id))
    if not is_unlabeled.any():
        raise UserError(
            f"No unlabeled article has a score for {name}; describe it or rate some topics and apply, "
            "or collect more articles."
        )
    features = _reduce_dimensions(_build_feature_matrix([evidence for _, evidence in evidence_groups]))
    article_ids = article_ids[is_unlabeled]
    candidate_scores = np.array([scores_by_id[article_id] for article_id in article_ids])
    rows = sampling.select_informative_rows(
        candidate_scores, features[is_unlabeled], features[~is_unlabeled], limit
    )
    return LabelQueue(
        results.load_results(database, version.id, version.settings, article_ids[rows].tolist()),
        len(labeled_titles),
    )


def _sample_unlabeled_scores(
    workspace: Workspace, version: ScoringVersion, name: str, sample_size: int
) -> dict[str, float]:
    scores_by_id, _ = _sample_candidates(
        workspace, version, name, sample_size, labels.load_labeled_titles(workspace.database, name)
    )
    if not scores_by_id:
        raise UserError(
            f"No unlabeled article has a score for {name}; describe it, or collect more and `run`."
        )
    return scores_by_id


def _sample_candidates(
    workspace: Workspace,
    version: ScoringVersion,
    name: str,
    sample_size: int,
    labeled_titles: Sequence[tuple[str, str]],
) -> tuple[dict[str, float], list[str]]:
    """Return the unlabeled articles' scores by id, and the labeled articles' ids, of a deduplicated uniform sample."""
    score_index = version.settings.score_names.index(version.settings.validate_score_name(name))
    labeled_keys = {compute_text_key(title, text) for title, text in labeled_titles}
    rows = scores.sample_scores(workspace.database, version.id, score_index, sample_size)
    scores_by_id = {}
    labeled_ids = []
    for article_id, title, lead, score in unique_everseen(rows, lambda row: compute_text_key(*row[1:3])):
        if compute_text_key(title, lead) in labeled_keys:
            labeled_ids.append(article_id)
        else:
            scores_by_id[article_id] = score
    return scores_by_id, labeled_ids


def _reduce_dimensions(features: Array) -> Array:
    """Project `features` onto `_QUEUE_DIMENSIONS` columns that preserve most of the similarity between rows."""
    eigenvalues, eigenvectors = np.linalg.eigh(features @ features.T)
    return (eigenvectors * np.sqrt(eigenvalues.clip(min=0)))[:, -_QUEUE_DIMENSIONS:]


def _build_feature_matrix(evidence_groups: Sequence[Evidence]) -> Array:
    """Return one row for each article: its sentence vector, then its topic distribution in its language's columns."""
    topic_counts = {evidence.language: evidence.topic_distributions.shape[1] for evidence in evidence_groups}
    blocks = [
        np.hstack(
            [
                evidence.vectors,
                *(
                    evidence.topic_distributions
                    if language == evidence.language
                    else np.zeros((len(evidence), topic_count))
                    for language, topic_count in topic_counts.items()
                ),
            ]
        )
        for evidence in evidence_groups
    ]
    return np.vstack(blocks).astype(np.float64)


def _write_label_sheet(
    workspace: Workspace, version: ScoringVersion, article_ids: list[str], output_path: Path
) -> int:
    articles = results.load_results(workspace.database, version.id, version.settings, article_ids)
    rows = [
        (
            None,
            article.title,
            article.text[:MAX_LEAD_CHARACTERS],
            article.source,
            article.day,
            article.url,
            article.id,
        )
        for article in articles
    ]
    table_writers.write_sheet(output_path, _SHEET_COLUMNS, rows)
    return len(rows)
