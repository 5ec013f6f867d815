"""Flags stored articles with a detector: all of them on activation, and the new ones in each nightly run."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

from pydantic import TypeAdapter

from pressgauge.analysis.events import evaluation
from pressgauge.analysis.events.detector import EvidenceSentence
from pressgauge.arrays import TextEncoderFunction
from pressgauge.errors import UserError
from pressgauge.features.events import store
from pressgauge.features.events.store import ActiveDetector, DetectorVersion, EventFlag, EventQuote
from pressgauge.jobs.tagging import retag
from pressgauge.jobs.tagging.retag import Tagger
from pressgauge.store import retag_results
from pressgauge.store.database import Database
from pressgauge.text.encoder import load_encoder

_FLAGS_ADAPTER = TypeAdapter(list[EventFlag])


def load_detector(
    database: Database, version: DetectorVersion
) -> tuple[evaluation.AnyDetector, TextEncoderFunction | None]:
    """Return the detector of `version`, and the encode function of the encoder that it was trained with, if any.

    Raise UserError if that encoder's files have changed.
    """
    detector = evaluation.deserialize_detector(version.variant, store.load_detector_bytes(database, version))
    encoder = load_encoder(version.encoder_name) if version.encoder_name else None
    if encoder and encoder.id != version.encoder_id:
        raise UserError(
            f"The files of the encoder {version.encoder_name} are not those that {version.event_name} was trained "
            f"with; restore those, or run `pressgauge events train {version.event_name}` to use the new ones."
        )
    return detector, encoder.encode if encoder else None


def activate_detector(database: Database, active_detector: ActiveDetector) -> None:
    """Activate `active_detector`, and atomically replace its event's flags; with none unless it `is_applied`.

    Articles in the tagging queue are left to the tagging step, so that none is processed twice.
    """
    version = active_detector.stored_version
    record_activation = partial(store.activate_detector, database, active_detector)
    if active_detector.is_applied:
        retag_run = retag_results.RetagRun(
            f"the event {version.event_name}", version.input_hash, skip_queued_articles=True
        )
        retag.retag_and_activate(
            database, retag_run, create_version_tagger(database, version), record_activation
        )
        return
    with retag_results.open_activation(database):
        record_activation()
        store.save_flags(database, version.event_name, [])


def deactivate_detector(database: Database, event_name: str) -> None:
    """Deactivate the detector of `event_name` and delete its flags, atomically."""
    with retag_results.open_activation(database):
        store.deactivate_detector(database, event_name)


def create_version_tagger(database: Database, version: DetectorVersion) -> Tagger[EventFlag]:
    """Return the tagger that flags articles with the detector of `version`."""
    detector, encode = load_detector(database, version)

    def compute_flags(article_ids: Sequence[str]) -> list[EventFlag]:
        candidates = store.load_event_candidates(database, article_ids)
        lemma_streams = [candidate.lemmas for candidate in candidates]
        candidates = list(compress(candidates, detector.prefilter_articles(candidates, lemma_streams)))
        return [
            EventFlag(candidate.id, detection.probability, list(map(_to_quote, detection.sentences)))
            for candidate, detection in zip(candidates, detector.detect(candidates, encode), strict=True)
            if detection.detected
        ]

    return Tagger(_FLAGS_ADAPTER, compute_flags, partial(store.save_flags, database, version.event_name))


def _to_quote(sentence: EvidenceSentence) -> EventQuote:
    return EventQuote(sentence.text, sentence.start, sentence.end, sentence.probability, sentence.in_title)
