"""Writes and imports the experts' rating sheets, and lists their disagreements."""

from dataclasses import dataclass, field
from pathlib import Path

from pressgauge import table_writers
from pressgauge.errors import UserError
from pressgauge.importers.file_import import BadRow, FileRecord, read_records
from pressgauge.importers.row_mapping import normalize_column_name
from pressgauge.jobs.criteria.ratings import (
    compute_rating_range,
    compute_reviewed_mask,
    get_topic_ratings,
    is_disputed,
    load_ratings_by_rater,
)
from pressgauge.jobs.pipeline import steps
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.jobs.results.topics import load_typical_headlines, require_active_models, resolve_topic_id
from pressgauge.jobs.workspace import Workspace
from pressgauge.parsing.scalars import parse_number
from pressgauge.store import ratings, topics
from pressgauge.store.ratings import TopicRating

HEADLINES_PER_TOPIC = 5


@dataclass(frozen=True)
class RatedTopic:
    """The ratings of one active topic on one criterion."""

    topic: str  # its id, such as "en-3"
    name: str
    criterion: str
    ratings: dict[str, float]  # by rater
    mean: float
    is_disputed: bool = field(metadata={"alias": "disputed"})


def write_rating_sheet(
    workspace: Workspace, output_path: Path, language: str | None = None, *, include_reviewed: bool = False
) -> int:
    """Write the topics that await a rating to `output_path`, most covered first, and return the row count.

    `language` selects one model, and `include_reviewed` adds the rated topics. Raise UserError if there is no row
    to write.
    """
    database = workspace.database
    version, model_ids = require_active_models(workspace, language)
    reader = EvidenceReader.from_version(database, version)
    criteria = list(workspace.settings.criteria)
    rows = []
    for language, model_id in model_ids.items():
        headlines_by_topic = load_typical_headlines(database, version, model_id, HEADLINES_PER_TOPIC)
        reviewed_mask = compute_reviewed_mask(reader, language)
        for topic in sorted(topics.load_topics(database, model_id), key=lambda topic: -topic.share):
            if include_reviewed or not reviewed_mask[topic.number - 1]:
                headlines = "\n".join(headlines_by_topic.get(topic.number, []))
                # The id names the model, so a sheet that returns after a refit still identifies these topics.
                rows.append(
                    [
                        topic.name,
                        ", ".join(topic.words),
                        headlines,
                        *[None] * len(criteria),
                        f"{model_id}-{topic.number}",
                    ]
                )
    if not rows:
        raise UserError(
            "Every topic has a rating that still holds; add --all to rate another criterion, or for another rater."
        )
    columns = ["name", "words", "headlines", *(f"{name} 0-10" for name in criteria), "topic"]
    table_writers.write_sheet(output_path, dict.fromkeys(columns, str), rows)
    return len(rows)


def import_ratings(workspace: Workspace, path: Path, rater: str) -> int:
    """Store the ratings in the sheet at `path` as those of `rater`, rescore, and return their count.

    If any row is invalid, or there is no rating, store nothing and raise UserError.
    """
    version, model_ids = require_active_models(workspace)
    topic_counts = topics.count_topics_by_model(workspace.database)
    criteria = workspace.settings.criteria
    criteria_by_column = {
        normalize_column_name(heading): name for name in criteria for heading in (f"{name} 0-10", name)
    }
    sheet_ratings = []
    for record in read_records(path, ["topic"]):
        try:
            sheet_ratings += _parse_ratings(record, criteria_by_column, model_ids, topic_counts, rater)
        except ValueError as error:
            raise UserError(f"{path}: {record.location}: {error}. Nothing was stored.") from None
    if not sheet_ratings:
        raise UserError(
            f"{path} has no rating; write 0 to 10 in a column such as `{version.settings.score_names[0]} 0-10`."
        )
    ratings.save_ratings(workspace.database, sheet_ratings)
    steps.apply_changes(workspace)
    return len(sheet_ratings)


def list_rated_topics(workspace: Workspace) -> list[RatedTopic]:
    """Return each rated pair of an active topic and a criterion, widest disagreement first."""
    version, model_ids = require_active_models(workspace)
    reader = EvidenceReader.from_version(workspace.database, version)
    rated_topics = []
    for language, model_id in model_ids.items():
        topic_records = topics.load_topics(workspace.database, model_id)
        for criterion in version.settings.criteria:
            ratings_by_rater = load_ratings_by_rater(reader, language, criterion)
            for topic_index, topic in enumerate(topic_records):
                if topic_ratings := get_topic_ratings(ratings_by_rater, topic_index):
                    topic_id = f"{language}-{topic.number}"
                    mean = sum(topic_ratings.values()) / len(topic_ratings)
                    rated_topics.append(
                        RatedTopic(
                            topic_id, topic.name, criterion, topic_ratings, mean, is_disputed(topic_ratings)
                        )
                    )
    return sorted(rated_topics, key=lambda rated_topic: -compute_rating_range(rated_topic.ratings))


def _parse_ratings(
    record: FileRecord | BadRow,
    criteria_by_column: dict[str, str],
    model_ids: dict[str, str],
    topic_counts: dict[str, int],
    rater: str,
) -> list[TopicRating]:
    """Return the ratings in one row of a sheet. Raise ValueError if the row is invalid."""
    if isinstance(record, BadRow):
        raise ValueError(record.reason)
    cells = {column: value for column, value in record.fields.items() if value not in (None, "")}
    if unknown_columns := [
        column for column in cells if column.endswith("_0_10") and column not in criteria_by_column
    ]:
        raise ValueError(
            f"there is no criterion {unknown_columns[0].removesuffix('_0_10')!r}; rename that column"
        )
    ratings_by_criterion = {
        criteria_by_column[column]: parse_number(value)
        for column, value in cells.items()
        if column in criteria_by_column
    }
    if not ratings_by_criterion:
        return []
    if not (model_and_number := resolve_topic_id(str(cells.get("topic", "")), model_ids, topic_counts)):
        raise ValueError(
            f"this workspace has no topic {cells.get('topic', '')!r}; keep the sheet's `topic` column"
        )
    if invalid_values := [value for value in ratings_by_criterion.values() if not 0 <= value <= 10]:
        raise ValueError(f"{invalid_values[0]:g} is not a rating; write 0 to 10, where 5 is neutral")
    return [
        TopicRating(*model_and_number, criterion, rater, value)
        for criterion, value in ratings_by_criterion.items()
    ]
