"""The accuracy of each score on its labels. Cross-validation is slow, so it runs on request and is stored."""

from dataclasses import dataclass

from pressgauge.errors import UserError
from pressgauge.jobs.annotation import label_import
from pressgauge.jobs.criteria import pending_changes
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import accuracies
from pressgauge.store.accuracies import AccuracyRecord


@dataclass(frozen=True)
class LabelStatus:
    """One score's label counts, and its last measured accuracy."""

    yes_count: int
    no_count: int
    accuracy: AccuracyRecord | None


def load_label_statuses(workspace: Workspace) -> dict[str, LabelStatus]:
    """Return the status of every criterion and class of `workspace`, by name."""
    label_counts = accuracies.count_labels(workspace.database)
    records = accuracies.load_accuracies(workspace.database)
    return {
        name: LabelStatus(*label_counts.get(name, (0, 0)), records.get(name))
        for name in workspace.settings.score_names
    }


def measure_accuracy(workspace: Workspace, name: str) -> AccuracyRecord:
    """Cross-validate the score `name` on its stored labels, then store and return the result.

    Raise UserError while changes are pending, since validation would first rescore every article.
    """
    if not pending_changes.load_pending_changes(workspace).in_sync:
        raise UserError("Accuracy is measured on scores that are up to date; apply the changes first.")
    validation = label_import.validate_scores(workspace, name)
    record = AccuracyRecord(
        name,
        validation.version_id,
        validation.label_count,
        validation.roc_auc,
        *validation.roc_auc_interval,
        validation.f1,
    )
    accuracies.save_accuracy(workspace.database, record)
    return record
