"""The types in which readers get scored articles and daily aggregates, and `Selection`, which filters articles."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from pressgauge.articles import Period


@dataclass(frozen=True, slots=True)
class Result:
    """An article with its scores, main topic and tags. The field names are public: see docs/python.md."""

    id: str
    url: str | None
    source: str  # the outlet's name
    title: str
    text: str
    published_at: datetime | None
    date_from: str | None  # where `published_at` was found
    day: date | None  # `published_at` in the workspace's time zone
    language: str | None
    section: str | None
    corpus: str
    given_id: str | None  # the id in the imported file
    views: int | None
    comments: int | None
    shares: int | None
    story_id: str  # shared by an article and its reprints
    carried_by: int  # the number of outlets that published it or a reprint
    topic_id: str | None  # of its main topic
    topic: str | None  # the main topic's name
    basis: str  # which evidence the scores are based on, or why there are none
    scores: Mapping[str, float]
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by tag field

    @property
    def headline(self) -> str:
        """The title, or the start of the text if there is no title."""
        return self.title or self.text[:100]

    def to_dict(self) -> dict[str, Any]:
        """Return the values under their keys in the search index and in exports. Those keys never change."""
        return {
            "id": self.id,
            "url": self.url,
            "source": self.source,
            "title": self.title,
            "text": self.text,
            "published_at": self.published_at,
            "date_from": self.date_from,
            "day": self.day,
            "language": self.language,
            "section": self.section,
            "corpus": self.corpus,
            "given_id": self.given_id,
            "views": self.views,
            "comments": self.comments,
            "shares": self.shares,
            "story_id": self.story_id,
            "carried_by": self.carried_by,
            "topic_id": self.topic_id,
            "topic": self.topic,
            "basis": self.basis,
            "scores": self.scores,
            "tags": self.tags,
        }


@dataclass(frozen=True)
class OutletDayAggregate:
    """The sums of one score over one outlet's articles of one day."""

    day: date
    corpus: str
    outlet: str
    score_name: str
    article_count: int
    score_sum: float
    low_count: int  # articles below the neutral range
    high_count: int  # articles above the neutral range


@dataclass(frozen=True)
class SourceDayAggregate:
    """The totals of one day's crawls of a source, with its health `state` and the `cause` of that state."""

    day: date
    source: str
    url: str
    state: str
    cause: str
    listed_count: int  # the most links that any one of the crawls found
    stored_count: int
    skipped_count: int
    gap_count: int  # crawls whose feed did not reach back to the previous crawl
    failure_count: int


@dataclass(frozen=True)
class DailyMatchCount:
    """The number of one day's articles that match a search, and the number of all its articles."""

    day: date
    match_count: int
    article_count: int


@dataclass(frozen=True)
class Selection:
    """A filter for the articles that meet all of its conditions. A field at its default is no condition."""

    query: str = ""
    period: Period = field(default_factory=Period)
    sources: Sequence[str] = ()  # outlet names
    corpus: str | None = None
    language: str | None = None
    topic: str | None = None  # the main topic's id
    at_least: Mapping[str, float] = field(default_factory=dict)  # minimum scores by score name
    # A lemma of the headline, as the digest counts them. The index stems differently, so it is given `ids` instead.
    headline: str | None = None
    ids: Sequence[str] | None = None


def quote_query_value(text: str) -> str:
    """Quote and escape `text`, so that a query reads it as one phrase or value."""
    return '"' + re.sub(r'["”\\]', r"\\\g<0>", text) + '"'


def build_field_condition(field: str, *values: str) -> str:
    """Return the query text that matches articles whose `field` has any of `values`."""
    alternatives = " OR ".join(map(quote_query_value, values))
    return f"{field}: {alternatives}" if len(values) == 1 else f"{field}: ({alternatives})"


def combine_conditions(query: str, conditions: Sequence[str]) -> str:
    """Return the query text that requires `query`, unless it is empty, and all of `conditions`."""
    query_parts = [f"({query})" if conditions else query] if query else []
    return " AND ".join([*query_parts, *conditions])
