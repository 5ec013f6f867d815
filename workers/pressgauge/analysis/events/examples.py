"""A detector's inputs: texts, labeled examples, and the description of a kind of event."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Protocol

from more_itertools import map_reduce

from pressgauge.errors import UserError, suggest_choice

type WordLists = tuple[tuple[str, ...], ...]  # cues, false cues, hints and related words, in that order

STARTER_NAMES = ("protest",)
_STARTERS_DIRECTORY = files("pressgauge.analysis.events") / "starters"


class DetectorInput(Protocol):
    """Any text that a detector can score."""

    @property
    def title(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def language(self) -> str: ...


@dataclass(frozen=True)
class Passage:
    """An article or a sentence, with the code of its language. `title` may be empty."""

    title: str
    text: str
    language: str


@dataclass(frozen=True)
class EventExample(Passage):
    """A labeled article or sentence. Examples that share a `document_id` stay in one fold."""

    label: bool  # whether it reports the event
    document_id: str = ""


@dataclass(frozen=True)
class EventDescription:
    """Sentences that report the event (`positive`), sentences that only seem to (`negative`), and its cue words.

    A cue that ends in "?" is only a hint. One that begins with "-" is a false cue, which cancels a cue: "-air strike".
    `related` words name similar events, which count only if the labels say so. Languages may be mixed.
    """

    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    related: tuple[str, ...] = ()

    @property
    def word_lists(self) -> WordLists:
        """The cues, the false cues, the hints and the related words, without their markers."""
        false_cues = tuple(cue[1:] for cue in self.cues if cue.startswith("-"))
        hints = tuple(cue[:-1] for cue in self.cues if cue.endswith("?"))
        unmarked_cues = tuple(cue for cue in self.cues if not cue.startswith("-") and not cue.endswith("?"))
        return unmarked_cues, false_cues, hints, self.related


def starter(name: str) -> EventDescription:
    """Return the built-in description of the event `name`. Raise UserError if it has none.

    A language model wrote and labeled its sentences.
    """
    if name not in STARTER_NAMES:
        raise UserError(f"There is no starter for {name!r}; {suggest_choice(name, STARTER_NAMES)}")
    documents = [
        tomllib.loads((_STARTERS_DIRECTORY / f"{name}.{language}.toml").read_text("utf-8"))
        for language in ("en", "ru")
    ]

    def parse_entries(key: str, separator: str) -> tuple[str, ...]:
        return tuple(
            entry.strip() for document in documents for entry in document[key].strip().split(separator)
        )

    cues = (
        *parse_entries("cues", ","),
        *(f"{hint}?" for hint in parse_entries("hints", ",")),
        *(f"-{cue}" for cue in parse_entries("false_cues", ",")),
    )
    return EventDescription(
        parse_entries("positive", "\n"), parse_entries("negative", "\n"), cues, parse_entries("related", ",")
    )


def load_background_sentences() -> list[str]:
    """Return the built-in sentences that report no particular event. A language model wrote them."""
    return (_STARTERS_DIRECTORY / "ordinary.txt").read_text("utf-8").splitlines()


def group_indices_by_language(texts: Sequence[DetectorInput]) -> dict[str, list[int]]:
    """Return the indices of `texts` by language code."""
    return map_reduce(range(len(texts)), lambda index: texts[index].language)
