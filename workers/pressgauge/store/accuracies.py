"""The last measured accuracy of each score, and the counts of the labels to measure it on."""

from dataclasses import dataclass

from pressgauge.store.database import Database

_VALUE_COLUMNS = ["version", "labels", "roc_auc", "roc_auc_low", "roc_auc_high", "f1"]


@dataclass(frozen=True)
class AccuracyRecord:
    """One score's accuracy against its labels, under one scoring version."""

    name: str  # of the criterion or class
    version_id: int
    label_count: int
    roc_auc: float
    roc_auc_low: float  # the bounds of its 95% confidence interval
    roc_auc_high: float
    f1: float


def save_accuracy(database: Database, record: AccuracyRecord) -> None:
    """Store `record`, replacing the earlier one of the same score."""
    row = (
        record.name,
        record.version_id,
        record.label_count,
        record.roc_auc,
        record.roc_auc_low,
        record.roc_auc_high,
        record.f1,
    )
    database.upsert_rows("accuracies", ["name"], _VALUE_COLUMNS, [row])


def load_accuracies(database: Database) -> dict[str, AccuracyRecord]:
    """Return the stored records by score name."""
    rows = database.fetch_rows(f"SELECT name, {', '.join(_VALUE_COLUMNS)} FROM accuracies")
    return {row[0]: AccuracyRecord(*row) for row in rows}


def count_labels(database: Database) -> dict[str, tuple[int, int]]:
    """Return (yes count, no count) by label name. A "cannot tell" label counts as neither."""
    rows = database.fetch_rows(
        "SELECT name, count(*) FILTER (WHERE target > 0.5), count(*) FILTER (WHERE target <= 0.5) "
        "FROM labels GROUP BY name"
    )
    return {name: (yes_count, no_count) for name, yes_count, no_count in rows}
