"""The analyst's operations on an event: train it, delete its labels, activate a version, enable or disable it."""

from dataclasses import dataclass, field
from pathlib import Path

from pressgauge.analysis.accuracy import BinaryAccuracy
from pressgauge.analysis.events import evaluation
from pressgauge.analysis.events.variants import DetectionLevel
from pressgauge.config.criteria import validate_setting_name
from pressgauge.config.events import EventSettings
from pressgauge.config.settings import Settings
from pressgauge.errors import UserError
from pressgauge.features.events import store
from pressgauge.features.events.jobs import queries, tagging, training
from pressgauge.features.events.jobs.training import EVENT_TRAINING_LOCK, TrainingInputs, UntrainableError
from pressgauge.jobs import indexing
from pressgauge.jobs.annotation.label_import import read_labels
from pressgauge.jobs.pipeline.steps import Step, run_steps
from pressgauge.jobs.results.reading import resolve_article_id
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import labels


@dataclass(frozen=True)
class EventTrainingResult:
    """The result of `train_event`. `cross_validated_accuracy` is None if there are too few labels."""

    name: str
    version: int
    variant: str
    positive_count: int = field(metadata={"alias": "yes"})
    negative_count: int = field(metadata={"alias": "no"})
    cross_validated_accuracy: BinaryAccuracy | None = field(metadata={"alias": "cross_validated"})
    flagged_article_count: int = field(metadata={"alias": "articles"})


def train_event(
    workspace: Workspace,
    event_name: str,
    labels_path: Path | None = None,
    variant: str = evaluation.DEFAULT_VARIANT,
    level: str | None = None,
) -> EventTrainingResult:
    """Add the labels in `labels_path` to those of `event_name`, then train and activate `variant` at `level`.

    Raise UntrainableError if the inputs are insufficient. The labels are stored even then.
    """
    database = workspace.database
    detection_level = DetectionLevel(level) if level else None
    if labels_path:
        label_name = labels.EVENT_PREFIX + validate_setting_name(event_name)
        labels.save_labels(database, label_name, read_labels(workspace, event_name, labels_path))
    queries.require_event(workspace, event_name)
    with database.acquire_lock(EVENT_TRAINING_LOCK):
        inputs = TrainingInputs(workspace, event_name)
        version = training.build_version(inputs, variant, detection_level)
        accuracy = None
        if evaluation.can_cross_validate(inputs.examples):
            encode = inputs.encode_function if version.encoder_name else None
            accuracy = evaluation.cross_validate_variant(
                variant, inputs.examples, inputs.description, encode, detection_level
            )
            store.save_f1(database, version, accuracy.f1)
        training.activate_version(inputs, version)
    _tag_and_index_articles(workspace)
    positive_count = sum(example.label for example in inputs.examples)
    negative_count = len(inputs.examples) - positive_count
    flagged_count = store.count_flags(database).get(event_name, 0)
    return EventTrainingResult(
        event_name, version.number, variant, positive_count, negative_count, accuracy, flagged_count
    )


def delete_event_labels(workspace: Workspace, event_name: str, article_reference: str | None = None) -> int:
    """Delete the labels of `event_name` on `article_reference`, or all of them; retrain, and return their number.

    An event with no training data left is deactivated. Raise UserError if the article has no such label.
    """
    database = workspace.database
    label_name = labels.EVENT_PREFIX + queries.require_event(workspace, event_name)
    if article_reference:
        article_id = resolve_article_id(workspace, article_reference)
        deleted_count = labels.delete_document_labels(database, label_name, article_id)
        if not deleted_count:
            raise UserError(f"{event_name} has no label on that article; nothing was changed.")
    else:
        deleted_count = labels.delete_labels(database, label_name)
    with database.acquire_lock(EVENT_TRAINING_LOCK):
        try:
            training.sync_detector(workspace, event_name)
        except UntrainableError:
            _fall_back_to_default(TrainingInputs(workspace, event_name))
    _tag_and_index_articles(workspace)
    return deleted_count


def activate_stored_version(workspace: Workspace, event_name: str, version_number: int) -> None:
    """Activate `version_number` of `event_name` until its inputs next change. Raise UserError if there is none."""
    versions = queries.list_detector_versions(workspace, event_name)
    matches = [version for version in versions if version.number == version_number]
    if not matches:
        raise UserError(
            f"{event_name} has no version {version_number}; `pressgauge events versions {event_name}` lists them."
        )
    with workspace.database.acquire_lock(EVENT_TRAINING_LOCK):
        training.activate_version(TrainingInputs(workspace, event_name), matches[0])
    _tag_and_index_articles(workspace)


def set_event_enabled(workspace: Workspace, event_name: str, *, enabled: bool) -> None:
    """Set the `on` setting of `event_name` to `enabled`, and flag or unflag the stored articles accordingly."""

    def build_changes(settings: Settings) -> dict[str, object]:
        event_settings = settings.events.get(event_name, EventSettings())
        return {"events": settings.events | {event_name: event_settings.model_copy(update={"on": enabled})}}

    if queries.load_enabled_states(workspace)[queries.require_event(workspace, event_name)] != enabled:
        workspace.edit_settings(build_changes)
    _tag_and_index_articles(workspace)


def _fall_back_to_default(inputs: TrainingInputs) -> None:
    """Activate the default variant, or deactivate the event if that cannot be trained either."""
    try:
        training.activate_version(inputs, training.build_version(inputs))
    except UntrainableError:
        tagging.deactivate_detector(inputs.workspace.database, inputs.event_name)


def _tag_and_index_articles(workspace: Workspace) -> None:
    """Preprocess and tag the queued articles, and then sync the search index."""
    run_steps(workspace, {Step.PREPROCESS, Step.TAG})
    indexing.sync_index_if_built(workspace)
