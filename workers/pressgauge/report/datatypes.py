"""The contents of a digest. Each count comes with the selection of the articles that it counts.

The baseline is the earlier date range that a digest is compared with. An `alias` is the field's key in `--json`.
"""

from dataclasses import dataclass, field
from datetime import date, datetime

from pressgauge.articles import Period
from pressgauge.results import Selection


@dataclass(frozen=True)
class DateRange:
    """The days from `first` to `last`, both included. Its length is the number of days."""

    first: date
    last: date

    def __len__(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def days(self) -> list[date]:
        """Every day of the range, in order."""
        return [date.fromordinal(self.first.toordinal() + offset) for offset in range(len(self))]

    @property
    def period(self) -> Period:
        """The same days as a `Period`."""
        return Period(self.first, self.last)


@dataclass(frozen=True)
class LinkedCount:
    """A number of articles, and the selection that finds them."""

    count: int
    selection: Selection


@dataclass(frozen=True)
class DigestArticle:
    """An article as a digest lists it. It represents its reprints too."""

    id: str
    headline: str
    url: str | None
    outlet: str
    day: date | None
    score: float | None
    reprint_outlets: list[str] = field(metadata={"alias": "also_in"})  # excludes `outlet`


@dataclass(frozen=True)
class DigestRanking:
    """The articles that rank highest on one score, and how many articles have a high score."""

    score_name: str = field(metadata={"alias": "name"})
    high_articles: LinkedCount = field(metadata={"alias": "high"})
    high_share: float = field(metadata={"alias": "share"})
    baseline_high_share: float | None = field(metadata={"alias": "usual_share"})
    top_articles: list[DigestArticle] = field(metadata={"alias": "stories"})


@dataclass(frozen=True)
class ShareChange:
    """The share of articles that have one item, such as a topic or a word, against its share in the baseline."""

    label: str
    kind: str  # what was counted, in a few words
    articles: LinkedCount
    share: float
    baseline_share: float | None = field(metadata={"alias": "usual_share"})  # None for an empty baseline
    example: DigestArticle | None = None


@dataclass(frozen=True)
class Section:
    """A titled list of changes. `empty_message` is shown if there are none."""

    title: str
    changes: list[ShareChange]
    empty_message: str = field(metadata={"alias": "when_empty"})
    # True if it needs baseline articles.
    needs_baseline: bool = field(default=True, metadata={"alias": "compares"})


@dataclass(frozen=True)
class SearchAlert:
    """The matches of a saved search. `late_count` counts those of earlier days that no digest had reported."""

    name: str
    matches: LinkedCount
    late_count: int = field(metadata={"alias": "late"})
    top_articles: list[DigestArticle] = field(metadata={"alias": "stories"})


@dataclass(frozen=True)
class CoverageGap:
    """A reason why the digest may be incomplete. `subject` names what is affected, such as an outlet."""

    subject: str
    cause: str
    selection: Selection | None = None


@dataclass(frozen=True)
class VolumeBar:
    """One bar of the volume chart: the articles of a day, or of several days in a long digest."""

    date_range: DateRange = field(metadata={"alias": "span"})
    articles: LinkedCount
    high_count: int = field(metadata={"alias": "high"})  # articles that are high on the default score


@dataclass(frozen=True)
class Digest:
    """The report on one date range of a corpus.

    `baseline_article_count` is the baseline's article count for as many days as the digest covers, or None if the
    baseline has no articles.
    """

    date_range: DateRange = field(metadata={"alias": "span"})
    baseline_range: DateRange = field(metadata={"alias": "before"})
    timezone: str
    version_id: int = field(metadata={"alias": "version"})  # of the scoring version
    version_created_at: datetime = field(metadata={"alias": "version_made_at"})
    gaps: list[CoverageGap]
    # Sources with a day that is not recorded as complete, whether or not `gaps` names them.
    unconfirmed_source_count: int = field(default=0, kw_only=True, metadata={"alias": "unconfirmed_sources"})
    articles: LinkedCount
    baseline_article_count: float | None = field(metadata={"alias": "usual_articles"})
    empty_baseline_day_count: int = field(metadata={"alias": "empty_days_before"})
    outlet_count: int = field(metadata={"alias": "outlets"})
    volume_bars: list[VolumeBar] = field(metadata={"alias": "volumes"})
    search_count: int = field(metadata={"alias": "searches"})  # saved searches that were run
    alerts: list[SearchAlert]
    rankings: list[DigestRanking]
    sections: list[Section]
