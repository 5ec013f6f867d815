"""Imports labeled articles as training data, and measures scores against labels."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pressgauge.analysis import accuracy
from pressgauge.analysis.m4a.cross_validation import compute_held_out_scores
from pressgauge.articles import Article, compute_url_id
from pressgauge.errors import UserError
from pressgauge.importers import label_columns
from pressgauge.importers.file_import import BadRow, FileRecord, read_records
from pressgauge.importers.row_mapping import get_document_id, to_scorable_article
from pressgauge.jobs.criteria import training_sets, weighing
from pressgauge.jobs.pipeline import steps
from pressgauge.jobs.scoring import versions
from pressgauge.jobs.scoring.scorers import VersionScorer
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import articles, labels, ratings, reference_corpora, scoring_versions
from pressgauge.store.labels import Label

log = logging.getLogger(__name__)

MAX_LABELS = 100_000


@dataclass(frozen=True)
class LabelImportResult:
    """The counts of a file's labels, and the scoring version that was trained on them."""

    yes_count: int
    no_count: int
    unsure_count: int
    version_id: int


@dataclass(frozen=True)
class ValidationResult(accuracy.BinaryAccuracy):
    """The accuracy of one score against a set of labels."""

    name: str  # of the criterion or class
    version_id: int = field(metadata={"alias": "version"})
    # Labels that are in the training data, each scored by a model built without it.
    cross_validated_count: int = field(metadata={"alias": "cross_validated"})
    unsure_count: int = field(metadata={"alias": "cannot_tell"})
    # Rows with no evidence, which count as neutral.
    unscored_count: int = field(metadata={"alias": "unscored"})


def import_labels(workspace: Workspace, name: str, path: Path) -> LabelImportResult:
    """Add the labels in the file at `path` to those of the score `name`, and rescore."""
    database = workspace.database
    file_labels = read_labels(workspace, workspace.settings.validate_score_name(name), path)
    labels.save_labels(database, name, file_labels)
    version_id = steps.apply_changes(workspace)
    answers = [label.target > 0.5 for label in file_labels if label.target is not None]
    yes_count = sum(answers)
    return LabelImportResult(yes_count, len(answers) - yes_count, len(file_labels) - len(answers), version_id)


def delete_training_data(workspace: Workspace, kind: str, name: str) -> None:
    """Delete the training data of `kind` that is stored under `name`, and rescore.

    `name` is a score for the `kind` "labels", a rater for "ratings", and a criterion for "reference". Raise
    UserError if nothing is stored.
    """
    delete_rows = {
        "labels": labels.delete_labels,
        "ratings": ratings.delete_ratings_by_rater,
        "reference": reference_corpora.delete_documents,
    }[kind]
    if not delete_rows(workspace.database, name):
        raise UserError(f"Nothing is stored as the {kind} of {name!r}; check the name.")
    steps.apply_changes(workspace)


def validate_scores(workspace: Workspace, name: str, path: Path | None = None) -> ValidationResult:
    """Measure the score `name` against the labels in the file at `path`, or else against its stored labels.

    The file's labels are not stored. Pending changes are applied first. Raise UserError without both yes and no
    labels, after a rollback, or if no row has a score.
    """
    database = workspace.database
    workspace.settings.validate_score_name(name)
    validation_labels = read_labels(workspace, name, path) if path else labels.load_labels(database, name)
    if len({label.target > 0.5 for label in validation_labels if label.target is not None}) < 2:
        raise UserError(
            f"Accuracy needs both yes and no labels, and {path or name} lacks them; label some of each."
        )
    version = versions.publish_version(workspace)
    if scoring_versions.is_rolled_back(database):
        raise UserError(
            "The active scores were rolled back to other settings or labels; run `pressgauge rescore` first."
        )
    version_scorer = VersionScorer(database, version)
    examples = training_sets.build_label_examples(
        version_scorer.reader, validation_labels, save_vectors=False
    )
    scores, cross_validated_count = compute_held_out_scores(
        weighing.create_scorer_builder(version_scorer.reader, version.settings),
        version_scorer.scorer,
        name,
        examples,
    )
    unscored_count = int(np.isnan(scores).sum())
    if unscored_count == len(scores):
        raise UserError(
            f"No row has a score for {name} yet; describe or teach it, or `pressgauge run` to fit topics."
        )
    metrics = accuracy.compute_binary_accuracy(
        np.concatenate([language_examples.targets for language_examples in examples]) > 0.5,
        np.nan_to_num(scores, nan=0.5),
    )
    return ValidationResult(
        **vars(metrics),
        name=name,
        version_id=version.id,
        cross_validated_count=cross_validated_count,
        unsure_count=len(validation_labels) - len(scores),
        unscored_count=unscored_count,
    )


def read_labels(workspace: Workspace, name: str, path: Path) -> list[Label]:
    """Return the labels for the score `name` in the file at `path`, skipping the rows with an empty label.

    A malformed row or an invalid label raises UserError for the whole file, as do no labels or over `MAX_LABELS`.
    """
    records = []
    for record in read_records(path, ["label"]):
        if isinstance(record, BadRow):
            raise UserError(f"{path}: {record.location}: {record.reason}.")
        if str(record.fields.get("label")).strip().lower() not in ("", "none", "nan"):
            records.append(record)
        if len(records) > MAX_LABELS:
            raise UserError(f"{path} has over {MAX_LABELS:,} labels; use a sample of them.")
    if not records:
        raise UserError(f"{path} has no label; fill its `label` column with yes or no for {name}.")
    rows = zip(
        _resolve_articles(workspace, records, path),
        label_columns.parse_label_targets(records, path),
        records,
        strict=True,
    )
    file_labels = [
        Label(article, target, get_document_id(record.fields)) for article, target, record in rows if article
    ]
    if not file_labels:
        raise UserError(f"{path} has no article to go with its labels; add a `title` or `text` column.")
    return file_labels


def _resolve_articles(workspace: Workspace, records: list[FileRecord], path: Path) -> list[Article | None]:
    """Return the article of each of `records`, or None for an unusable row.

    A row that names a stored article by its id, or by its URL alone, resolves to that whole article.
    """

    def get_article_id(record: FileRecord) -> str:
        fields = record.fields
        has_only_url = fields.get("url") and not (fields.get("title") or fields.get("text"))
        if has_only_url:
            return compute_url_id(str(fields["url"]))
        return str(fields.get("id")).strip().replace("\0", "")

    article_ids = [get_article_id(record) for record in records]
    articles_by_id = {
        stored_article.id: stored_article.article
        for stored_article in articles.load_articles(workspace.database, article_ids)
    }
    record_articles: list[Article | None] = []
    for record, article_id in zip(records, article_ids, strict=True):
        try:
            record_articles.append(articles_by_id.get(article_id) or to_scorable_article(record.fields))
        except ValueError as error:
            log.warning("%s: %s is skipped: %s", path, record.location, error)
            record_articles.append(None)
    return record_articles
