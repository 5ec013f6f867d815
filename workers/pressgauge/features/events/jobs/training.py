"""Trains detector versions, and keeps each event's active one in sync with its description, labels and encoder."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from pressgauge.analysis.events import evaluation
from pressgauge.analysis.events.examples import STARTER_NAMES, EventDescription, EventExample, starter
from pressgauge.analysis.events.training import memoize_encoder
from pressgauge.analysis.events.variants import DetectionLevel, DetectorVariant
from pressgauge.arrays import TextEncoderFunction
from pressgauge.articles import hash_strings
from pressgauge.config.events import EventSettings
from pressgauge.errors import UserError
from pressgauge.features.events import store
from pressgauge.features.events.jobs import tagging
from pressgauge.features.events.store import ActiveDetector, DetectorVersion
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import labels, scoring_versions
from pressgauge.store.labels import Label
from pressgauge.text import lemmas
from pressgauge.text.encoder import load_encoder

log = logging.getLogger(__name__)

EVENT_TRAINING_LOCK = "training an event"


class UntrainableError(UserError):
    """An event's description and labels are insufficient to train its detector."""


@dataclass(frozen=True)
class TrainingInputs:
    """The current training inputs of the event `event_name`. Each is loaded on first use, and then cached."""

    workspace: Workspace
    event_name: str

    @cached_property
    def settings(self) -> EventSettings:
        """The event's settings, or the defaults if it has none."""
        return self.workspace.settings.events.get(self.event_name, EventSettings())

    @cached_property
    def encoder_name(self) -> str:
        """The name of the workspace's encoder; empty if it has none."""
        return self.workspace.settings.scoring.encoder

    @cached_property
    def description(self) -> EventDescription:
        """The event's starter description, if it has one, extended by its settings."""
        settings = self.settings
        base_description = (
            starter(self.event_name) if self.event_name in STARTER_NAMES else EventDescription()
        )
        return EventDescription(
            positive=(*base_description.positive, *settings.positive),
            negative=(*base_description.negative, *settings.negative),
            cues=(*base_description.cues, *settings.cues),
            related=(*base_description.related, *settings.related),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the description, the labels, the encoder's name and the lemmatizer's version."""
        label_fingerprint = labels.compute_event_fingerprint(self.workspace.database, self.event_name)
        return hash_strings(
            _serialize_description(self.description),
            label_fingerprint,
            self.encoder_name,
            str(lemmas.LEMMATIZER_VERSION),
        )

    @cached_property
    def examples(self) -> list[EventExample]:
        """The event's stored labels, as examples."""
        return to_examples(labels.load_labels(self.workspace.database, labels.EVENT_PREFIX + self.event_name))

    @cached_property
    def encode_function(self) -> TextEncoderFunction | None:
        """The encoder's memoized encode function; None if there is no encoder."""
        return memoize_encoder(load_encoder(self.encoder_name).encode) if self.encoder_name else None


def to_examples(event_labels: Sequence[Label]) -> list[EventExample]:
    """Return `event_labels` as examples, without those whose target is None because the annotator was unsure."""
    decided_labels = [(label, label.target > 0.5) for label in event_labels if label.target is not None]
    languages = lemmatization.detect_article_languages([label.article for label, _ in decided_labels])
    return [
        EventExample(label.article.title, label.article.text, language, is_positive, label.document_id or "")
        for (label, is_positive), language in zip(decided_labels, languages, strict=True)
    ]


def sync_detector(workspace: Workspace, event_name: str) -> DetectorVersion:
    """Activate and return the version that matches the current inputs of `event_name`, training it if needed.

    Raise UntrainableError if it cannot be trained. The active version then stays, enabled or disabled by the settings.
    """
    database = workspace.database
    with database.acquire_lock(EVENT_TRAINING_LOCK):
        inputs = TrainingInputs(workspace, event_name)
        active_detector = store.load_active_detectors(database).get(event_name)
        try:
            return activate_version(inputs, ensure_current_version(inputs))
        except UntrainableError:
            if active_detector and active_detector.is_applied != inputs.settings.on:
                tagging.activate_detector(database, replace(active_detector, is_applied=inputs.settings.on))
            raise


def ensure_current_version(inputs: TrainingInputs) -> DetectorVersion:
    """Return the active version if `inputs` are unchanged since its activation, so that a rollback persists.

    Otherwise build and return a version of the same variant and level, without activating it.
    """
    workspace = inputs.workspace
    with workspace.database.acquire_lock(EVENT_TRAINING_LOCK):
        active_detector = store.load_active_detectors(workspace.database).get(inputs.event_name)
        if active_detector is None:
            return build_version(inputs)
        version = active_detector.stored_version
        has_same_inputs = active_detector.training_fingerprint == inputs.fingerprint
        if has_same_inputs and not _has_new_encoder_files(workspace, version):
            return version
        return build_version(
            inputs, version.variant, DetectionLevel(version.level) if version.level else None
        )


def build_version(
    inputs: TrainingInputs, variant: str = evaluation.DEFAULT_VARIANT, level: DetectionLevel | None = None
) -> DetectorVersion:
    """Train, store and return a version of `variant` at `level`, or return a stored one that has identical `inputs`.

    Raise UntrainableError if `inputs` are insufficient. The caller must hold `EVENT_TRAINING_LOCK`.
    """
    database = inputs.workspace.database
    event_name = inputs.event_name
    uses_encoder = variant in (evaluation.DEFAULT_VARIANT, DetectorVariant.GENERAL_VECTORS)
    encoder_name = inputs.encoder_name if uses_encoder else ""
    encoder_id = load_encoder(encoder_name).id if encoder_name else None
    input_hash = hash_strings(inputs.fingerprint, variant, str(level), str(encoder_id))
    stored_versions = store.list_versions(database, event_name)
    if matches := [version for version in stored_versions if version.input_hash == input_hash]:
        return matches[0]
    examples = inputs.examples
    encode = inputs.encode_function if encoder_name else None
    try:
        if variant == evaluation.DEFAULT_VARIANT and not examples and not encode:
            detector_bytes = _train_lexical_detector(inputs.description)
        else:
            detector = evaluation.train_detector(variant, examples, inputs.description, encode, level)
            detector_bytes = detector.to_bytes()
    except UserError as error:
        raise UntrainableError(
            f"The event {event_name} cannot be trained yet; its labels are kept. {error}"
        ) from None
    version = DetectorVersion(
        event_name=event_name,
        number=len(stored_versions) + 1,
        variant=variant,
        level=level,
        input_hash=input_hash,
        encoder_name=encoder_name,
        encoder_id=encoder_id,
        label_count=len(examples),
        f1=None,
        trained_at=datetime.now(UTC),
    )
    store.save_version(database, version, detector_bytes)
    encoder_note = f"the encoder {encoder_name}" if encoder_name else "no encoder"
    log.info("Trained version %d of %s, with %s", version.number, event_name, encoder_note)
    return version


def activate_version(inputs: TrainingInputs, version: DetectorVersion) -> DetectorVersion:
    """Activate `version` as current for `inputs`, and return it. The caller must hold `EVENT_TRAINING_LOCK`.

    Articles are retagged only if the version or the event's enabled state changes.
    """
    database = inputs.workspace.database
    old_detector = store.load_active_detectors(database).get(inputs.event_name)
    new_detector = ActiveDetector(version, inputs.fingerprint, inputs.settings.on)
    if (
        old_detector is None
        or old_detector.stored_version.number != version.number
        or old_detector.is_applied != new_detector.is_applied
    ):
        tagging.activate_detector(database, new_detector)
    elif old_detector.training_fingerprint != new_detector.training_fingerprint:
        store.activate_detector(database, new_detector)
    return version


def _serialize_description(description: EventDescription) -> str:
    """Return the hashed form of `description`. Any change to this text retrains every detector."""
    return (
        f"Description(positive={description.positive!r}, negative={description.negative!r}, "
        f"cues={description.cues!r}, related={description.related!r})"
    )


@lru_cache(maxsize=1)
def _train_lexical_detector(description: EventDescription) -> bytes:
    """Return the serialized detector of `description` alone. It is cached, being the same for every workspace."""
    return evaluation.train_detector(evaluation.DEFAULT_VARIANT, [], description, None).to_bytes()


def _has_new_encoder_files(workspace: Workspace, version: DetectorVersion) -> bool:
    """Return whether the encoder of `version` has new files, and the active scoring version already uses them."""
    scoring_version = scoring_versions.find_active_version(workspace.database)
    if (
        scoring_version is None
        or not version.encoder_name
        or scoring_version.settings.scoring.encoder != version.encoder_name
    ):
        return False
    return version.encoder_id != scoring_version.encoder_id == load_encoder(version.encoder_name).id
