"""Fitted topic models."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from pressgauge.store.database import Database

_COLUMNS = ["language", "articles", "perplexity", "unknown_words", "parent_id", "set_aside", "fitted_at"]


@dataclass(frozen=True)
class TopicModelInfo:
    """A stored topic model's metadata, without its arrays."""

    id: str
    language: str
    article_count: int  # in the language when it was fitted, which can exceed the training sample
    perplexity: float
    unknown_word_share: float
    parent_id: str | None  # the model that was active when it was fitted
    rejection_reason: str | None  # set when it was refused or rolled back
    fitted_at: datetime


def compute_model_id(language: str, model_bytes: bytes) -> str:
    """Return the id of a model: its `language` and a hash of `model_bytes`, its serialized arrays."""
    return f"{language}-{hashlib.sha256(model_bytes).hexdigest()[:8]}"


def save_model(database: Database, model_info: TopicModelInfo, model_bytes: bytes) -> None:
    """Store `model_bytes` with `model_info`. Saving an id again replaces its metadata, which lifts a rejection."""
    row = (
        model_info.id,
        model_info.language,
        model_info.article_count,
        model_info.perplexity,
        model_info.unknown_word_share,
        model_info.parent_id,
        model_info.rejection_reason,
        model_info.fitted_at,
    )
    columns = ", ".join(_COLUMNS)
    new_values = ", ".join(f"excluded.{column}" for column in _COLUMNS)
    with database.stage_blob(model_bytes) as staging_table:
        database.execute(
            f"INSERT INTO models (id, {columns}, arrays) VALUES ({'%s, ' * len(row)} (TABLE {staging_table})) "
            f"ON CONFLICT (id) DO UPDATE SET ({columns}) = ({new_values})",
            row,
        )


def reject_model(database: Database, model_id: str, reason: str) -> None:
    """Mark the model `model_id` as rejected for `reason`."""
    database.execute("UPDATE models SET set_aside = %s WHERE id = %s", [reason, model_id])


def load_model_bytes(database: Database, model_id: str) -> bytes:
    """Return the serialized arrays of the model `model_id`."""
    return database.fetch_blob("SELECT arrays FROM models WHERE id = %s", [model_id])


def load_model_infos(database: Database) -> dict[str, TopicModelInfo]:
    """Return the metadata of every model by id, oldest first."""
    rows = database.fetch_rows(f"SELECT id, {', '.join(_COLUMNS)} FROM models ORDER BY fitted_at")
    return {row[0]: TopicModelInfo(*row) for row in rows}
