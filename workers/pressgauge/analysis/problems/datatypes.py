"""The result types of problem detection.

`Problem`, `ProblemTerm` and `TermLink` are written as JSON, to Postgres and by `--json`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from pressgauge.articles import Period

MIN_SOCIAL_PROBABILITY = 0.5  # a term with a lower probability is an event term


class Trend(StrEnum):
    """How a problem's share of the news changed during a period. The values are printed."""

    RISING = "rising"
    FALLING = "falling"
    STEADY = "steady"


@dataclass(frozen=True)
class ProblemTerm:
    """A noun that is either a social term, which names a lasting problem, or an event term."""

    term: str
    probability: float  # that it is a social term
    article_count: int = field(metadata={"alias": "articles"})  # the number that contain it

    @property
    def is_social(self) -> bool:
        return self.probability >= MIN_SOCIAL_PROBABILITY


@dataclass(frozen=True)
class TermLink:
    """An undirected edge between two terms in a problem's network."""

    source: str
    target: str
    article_count: int = field(metadata={"alias": "articles"})  # the number that contain both terms


@dataclass(frozen=True)
class Problem:
    """An ongoing social problem, with its terms and its coverage."""

    id: str  # such as en-3; valid until the language's next detection run
    language: str
    name: str
    article_count: int = field(metadata={"alias": "articles"})
    social_terms: Sequence[str]  # by descending weight
    event_terms: Sequence[str]
    # The number of article clusters, each about one event or a few.
    topic_count: int = field(metadata={"alias": "topics"})
    outlets: dict[str, int]  # article count by outlet, descending
    days: dict[str, int]  # article count by ISO date, without the undated articles
    trend: Trend | None  # None if there are too few dates
    terms: Sequence[ProblemTerm]  # the nodes of its network
    links: Sequence[TermLink]


@dataclass(frozen=True)
class DetectionRun:
    """The input and the totals of the run that produced one language's problem list."""

    language: str
    period: Period
    article_count: int
    negative_count: int
    topic_count: int
    recent_from: date | None  # a trend compares the days from this date on with the earlier days
    recent_share: float  # the share of the dated articles that are from `recent_from` on
    found_at: datetime


@dataclass(frozen=True)
class ProblemList:
    """The problems that one detection run found."""

    detection_run: DetectionRun
    problems: Sequence[Problem]  # by descending article count
