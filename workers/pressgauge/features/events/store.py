"""SQL for the versions of event detectors, and for the articles that the active ones flag."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple

from pressgauge.articles import Period
from pressgauge.serialization import from_record, to_record
from pressgauge.store import tags
from pressgauge.store.active_versions import ActiveVersionTable
from pressgauge.store.database import Database


@dataclass(frozen=True)
class DetectorVersion:
    """A stored version of one event's detector, without its arrays."""

    event_name: str = field(metadata={"alias": "name"})
    number: int = field(metadata={"alias": "version"})
    variant: str
    level: str | None
    input_hash: str = field(metadata={"alias": "recipe"})
    encoder_name: str = field(metadata={"alias": "encoder"})  # empty if trained without an encoder
    encoder_id: str | None
    label_count: int = field(metadata={"alias": "labels"})
    f1: float | None  # None unless cross-validated
    trained_at: datetime


@dataclass(frozen=True)
class ActiveDetector:
    """The active version of one event's detector."""

    stored_version: DetectorVersion
    training_fingerprint: str  # of the event's training inputs at the time of activation
    is_applied: bool  # whether it flags the stored articles; false for a disabled event


class EventCandidate(NamedTuple):
    """A stored article to run a detector on, with its lemma stream."""

    id: str
    title: str
    text: str
    language: str
    lemmas: str


@dataclass(frozen=True)
class EventQuote:
    """A stored evidence sentence: `text[start:end]` of the article, or of its title if `in_title`."""

    text: str
    start: int
    end: int
    probability: float
    in_title: bool


class EventFlag(NamedTuple):
    """The detection of an event in one stored article."""

    article_id: str
    probability: float
    sentences: list[EventQuote]


class EventMention(NamedTuple):
    """A flagged article, with only the fields that counting needs."""

    article_id: str
    reprint_group_id: str
    day: date | None
    source: str
    probability: float


ACTIVE_VERSIONS = ActiveVersionTable[str, int]("events", "name", "version")

# In the order of the fields of `DetectorVersion` and of `EventFlag`.
_VERSION_COLUMNS = [
    "name",
    "version",
    "variant",
    "level",
    "recipe",
    "encoder",
    "encoder_id",
    "labels",
    "f1",
    "trained_at",
]
_FLAG_COLUMNS = ["article_id", "probability", "sentences"]
_VERSION_COLUMNS_SQL = ", ".join(_VERSION_COLUMNS)


def load_active_detectors(database: Database) -> dict[str, ActiveDetector]:
    """Return the active detector of each event that has one, by event name."""
    rows = database.fetch_rows(
        f"SELECT inputs, applied, {_VERSION_COLUMNS_SQL} "
        "FROM events JOIN event_detectors USING (name, version) ORDER BY name"
    )
    return {
        event_name: ActiveDetector(DetectorVersion(event_name, *version_values), fingerprint, is_applied)
        for fingerprint, is_applied, event_name, *version_values in rows
    }


def list_versions(database: Database, event_name: str) -> list[DetectorVersion]:
    """Return the stored versions of the event `event_name`, the oldest first."""
    rows = database.fetch_rows(
        f"SELECT {_VERSION_COLUMNS_SQL} FROM event_detectors WHERE name = %s ORDER BY version", [event_name]
    )
    return [DetectorVersion(*row) for row in rows]


def load_detector_bytes(database: Database, version: DetectorVersion) -> bytes:
    """Return the serialized detector of `version`."""
    return database.fetch_blob(
        "SELECT arrays FROM event_detectors WHERE (name, version) = (%s, %s)",
        [version.event_name, version.number],
    )


def save_version(database: Database, version: DetectorVersion, detector_bytes: bytes) -> None:
    """Store `version` with its serialized detector `detector_bytes`, without activating it."""
    row = (
        version.event_name,
        version.number,
        version.variant,
        version.level,
        version.input_hash,
        version.encoder_name,
        version.encoder_id,
        version.label_count,
        version.f1,
        version.trained_at,
        detector_bytes,
    )
    database.copy_rows("event_detectors", [*_VERSION_COLUMNS, "arrays"], [row])


def save_f1(database: Database, version: DetectorVersion, f1: float) -> None:
    """Store `f1` as the cross-validated F1 of `version`."""
    database.execute(
        "UPDATE event_detectors SET f1 = %s WHERE (name, version) = (%s, %s)",
        [f1, version.event_name, version.number],
    )


def activate_detector(database: Database, active_detector: ActiveDetector) -> None:
    """Record `active_detector` as the active detector of its event. The flags are unchanged."""
    version = active_detector.stored_version
    values = {"inputs": active_detector.training_fingerprint, "applied": active_detector.is_applied}
    ACTIVE_VERSIONS.activate_version(database, version.event_name, version.number, values)


def deactivate_detector(database: Database, event_name: str) -> None:
    """Deactivate the detector of `event_name`, and delete its flags. Its versions stay stored."""
    ACTIVE_VERSIONS.deactivate_scope(database, event_name)
    save_flags(database, event_name, [])


def load_event_candidates(database: Database, article_ids: Sequence[str]) -> list[EventCandidate]:
    """Return those of `article_ids` that are preprocessed, in a language that can be lemmatized."""
    rows = database.fetch_rows(
        "SELECT id, title, text, t.language, lemmas FROM terms t JOIN articles ON id = article_id "
        "WHERE article_id = ANY(%(ids)s) AND id = ANY(%(ids)s) AND lemmas IS NOT NULL",
        {"ids": list(article_ids)},
    )
    return [EventCandidate(*row) for row in rows]


def save_flags(
    database: Database, event_name: str, flags: Sequence[EventFlag], article_ids: Sequence[str] | None = None
) -> None:
    """Replace the flags and tags of `event_name` with `flags`, on `article_ids`, or on all articles if None."""
    database.execute(
        "DELETE FROM event_articles WHERE name = %s AND (%s OR article_id = ANY(%s))",
        [event_name, article_ids is None, list(article_ids or [])],
    )
    rows = [
        (event_name, flag.article_id, flag.probability, json.dumps(flag.sentences, default=to_record))
        for flag in flags
    ]
    if rows:
        with database.stage_rows("event_articles", ["name", *_FLAG_COLUMNS], rows) as staging_table:
            database.execute(f"""
                INSERT INTO event_articles SELECT name, id, probability, sentences, a.corpus, a.source, a.published_at
                FROM {staging_table}, LATERAL (SELECT * FROM articles WHERE id = article_id OFFSET 0) AS a
            """)
    tags.replace_tags(
        database, "event", event_name, [(flag.article_id, event_name) for flag in flags], article_ids
    )


def count_flags(database: Database) -> dict[str, int]:
    """Return the number of flagged articles by event name."""
    return dict(database.fetch_rows("SELECT name, count(*) FROM event_articles GROUP BY 1"))


def load_flags(database: Database, article_ids: Iterable[str]) -> list[tuple[str, EventFlag]]:
    """Return (event name, flag) for each flag of `article_ids`."""
    rows = database.fetch_rows(
        f"SELECT name, {', '.join(_FLAG_COLUMNS)} FROM event_articles WHERE article_id = ANY(%s) ORDER BY 1, 2",
        [list(article_ids)],
    )
    return [
        (
            event_name,
            EventFlag(article_id, probability, [from_record(EventQuote, record) for record in records]),
        )
        for event_name, article_id, probability, records in rows
    ]


def load_mentions(
    database: Database, event_name: str, corpus: str, timezone: str, period: Period
) -> list[EventMention]:
    """Return the articles of `corpus` in `period` that are flagged for `event_name`, with their days in `timezone`.

    The earliest come first, and the undated last.
    """
    rows = database.fetch_rows(
        """
        SELECT article_id, coalesce(story_id, article_id),
            (published_at AT TIME ZONE %(zone)s)::date, source, probability
        FROM event_articles LEFT JOIN stories USING (article_id)
        WHERE name = %(name)s AND corpus = %(corpus)s
            AND (%(first)s IS NULL OR published_at >= %(first)s::timestamp AT TIME ZONE %(zone)s)
            AND (%(last)s IS NULL OR published_at < (%(last)s::date + 1)::timestamp AT TIME ZONE %(zone)s)
        ORDER BY published_at, article_id
        """,
        {"name": event_name, "corpus": corpus, "zone": timezone, "first": period.first, "last": period.last},
    )
    return [EventMention(*row) for row in rows]


def load_earlier_mentions(
    database: Database,
    event_name: str,
    corpus: str,
    timezone: str,
    day: date,
    reprint_group_ids: Iterable[str],
) -> list[tuple[str, str]]:
    """Return (reprint group id, source) of each flagged article of `reprint_group_ids` published before `day`."""
    return database.fetch_rows(
        """
        SELECT story_id, source FROM (
            SELECT story_id, article_id FROM stories WHERE story_id = ANY(%(stories)s) AND story_id <> article_id
            UNION ALL SELECT story_id, story_id FROM unnest(%(stories)s::text[]) story_id
        ) members JOIN event_articles USING (article_id)
        WHERE name = %(name)s AND corpus = %(corpus)s AND published_at < %(day)s::timestamp AT TIME ZONE %(zone)s
        """,
        {
            "name": event_name,
            "corpus": corpus,
            "zone": timezone,
            "day": day,
            "stories": list(reprint_group_ids),
        },
    )
