"""Describes the active topics and their coverage, which is the sum of a topic's shares of articles.

Coverage is read from the aggregates of the last run, so a backfill does not block a reader.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

import numpy as np
from more_itertools import map_reduce, unique_everseen

from pressgauge.analysis.m4a.weights import ScorerCriteria
from pressgauge.analysis.topics import trends
from pressgauge.analysis.topics.trends import TopicTrend
from pressgauge.arrays import Array
from pressgauge.articles import Period
from pressgauge.errors import UserError
from pressgauge.jobs.results.reading import require_active_version
from pressgauge.jobs.workspace import Workspace
from pressgauge.results import Result
from pressgauge.store import lemmas, results, scoring_versions, topic_aggregates, topic_models, topics
from pressgauge.store.database import Database
from pressgauge.store.scoring_versions import ScoringVersion

_TREND_DAYS = trends.DAYS_PER_WEEK * trends.HISTORY_WEEKS
_TYPICAL_ARTICLE_COUNT = 8
_NEW_WORD_SAMPLE_SIZE = 200
_HEADLINE_SAMPLE_SIZE = 20_000


@dataclass(frozen=True)
class ListedTopic:
    """An active topic with its share and trend in a period."""

    id: str  # language and number, as in `en-12`
    language: str
    name: str
    share: float  # of the coverage in its language
    words: list[str]
    weights: dict[str, float]  # by criterion name
    origin: str | None  # how it relates to the topics of the previous model
    trend: TopicTrend | None
    new_words: list[str]  # empty unless the topic is rising

    @property
    def number(self) -> int:
        """The topic's 1-based number in its model."""
        return int(self.id.rpartition("-")[2])


@dataclass(frozen=True)
class CoverageEntry:
    """A topic's coverage on one day or in one outlet."""

    day_or_outlet: str = field(metadata={"alias": "of"})  # a day is an ISO date
    weighted_article_count: float = field(metadata={"alias": "articles"})  # the topic's coverage, in articles
    total_article_count: float = field(metadata={"alias": "total"})  # the coverage of all topics
    share: float


@dataclass(frozen=True)
class TopicReport:
    """One topic with its typical articles, and its coverage by day and by outlet."""

    topic: ListedTopic
    key: str  # model id and number: unlike `topic.id`, it identifies the same topic after a refit
    parents: list[str]  # names of the previous model's topics that it derives from
    typical_articles: list[Result]
    by_day: list[CoverageEntry]
    by_outlet: list[CoverageEntry]


def group_coverage_by_period(
    daily_entries: Sequence[CoverageEntry], choose_period_length: Callable[[int], int]
) -> list[tuple[Period, CoverageEntry]]:
    """Sum the sorted `daily_entries` into periods that are aligned to the last day, as the weeks of a trend are.

    `choose_period_length` maps the total number of days to the days per period. A period without articles is omitted.
    """
    if not daily_entries:
        return []
    first_day = date.fromisoformat(daily_entries[0].day_or_outlet)
    last_day = date.fromisoformat(daily_entries[-1].day_or_outlet)
    days_per_period = choose_period_length((last_day - first_day).days + 1)
    entries_by_offset = map_reduce(
        daily_entries,
        lambda entry: (last_day - date.fromisoformat(entry.day_or_outlet)).days // days_per_period,
    )
    period_entries = []
    for offset, entries in entries_by_offset.items():
        end = last_day - timedelta(days=offset * days_per_period)
        start = end - timedelta(days=min(days_per_period - 1, (end - first_day).days))
        coverage = sum(entry.weighted_article_count for entry in entries)
        total = sum(entry.total_article_count for entry in entries)
        period_entries.append(
            (Period(start, end), CoverageEntry(str(start), coverage, total, coverage / total))
        )
    return period_entries


def require_active_models(
    workspace: Workspace, language: str | None = None
) -> tuple[ScoringVersion, dict[str, str]]:
    """Return the active scoring version and its topic model ids by language, limited to `language` if given.

    Raise UserError if there is no such model.
    """
    version = require_active_version(workspace)
    model_ids = {
        model_language: model_id
        for model_language, model_id in version.model_ids.items()
        if language in (None, model_language)
    }
    if not model_ids:
        raise UserError(
            "There is no such topic model yet; one is fitted at 300 articles, or by `pressgauge fit`."
        )
    return version, model_ids


def list_topics(
    workspace: Workspace,
    language: str | None = None,
    period: Period = Period(),
    *,
    include_new_words: bool = True,
) -> list[ListedTopic]:
    """Return the topics of `language`, or of each language in turn, the most covered in `period` first.

    Trends are as of the period's last day with articles. `include_new_words` reads hundreds of articles for each
    rising topic.
    """
    database = workspace.database
    version, model_ids = require_active_models(workspace, language)
    listed_topics = []
    for model_language in model_ids:
        days, _, model_topics = _load_topics_with_coverage(database, version, model_language, period)
        if include_new_words:
            model_topics = [_add_new_words(database, version, topic, days) for topic in model_topics]
        listed_topics += sorted(model_topics, key=lambda topic: -topic.share)
    return listed_topics


def build_topic_report(workspace: Workspace, topic_id: str, period: Period = Period()) -> TopicReport:
    """Return the report for `period` on the active topic whose id or key is `topic_id`, or raise UserError."""
    database = workspace.database
    version, language, topic_number = require_active_topic(workspace, topic_id)
    topic_index = topic_number - 1
    model_id = version.model_ids[language]
    parent_numbers = topics.load_topics(database, model_id)[topic_index].parents
    parent_model_id = topic_models.load_model_infos(database)[model_id].parent_id
    previous_topics = topics.load_topics(database, parent_model_id) if parent_model_id else []
    days, coverage_matrix, listed_topics = _load_topics_with_coverage(database, version, language, period)
    daily_coverage = coverage_matrix[:, topic_index].tolist()
    daily_totals = coverage_matrix.sum(axis=1).tolist()
    typical_ids = topic_aggregates.load_typical_article_ids(
        database, version.id, model_id, topic_number, 3 * _TYPICAL_ARTICLE_COUNT, period
    )
    typical_articles = unique_everseen(
        results.load_results(database, version.id, version.settings, typical_ids),
        lambda article: article.headline,
    )
    outlet_rows = topic_aggregates.load_coverage_by_outlet(
        database, version.id, model_id, topic_number, period
    )
    return TopicReport(
        topic=_add_new_words(database, version, listed_topics[topic_index], days),
        key=f"{model_id}-{topic_number}",
        parents=[topic.name for topic in previous_topics if topic.number in parent_numbers],
        typical_articles=list(typical_articles)[:_TYPICAL_ARTICLE_COUNT],
        by_day=[
            CoverageEntry(str(day), coverage, total, coverage / total)
            for day, coverage, total in zip(days, daily_coverage, daily_totals, strict=True)
            if total and day in period
        ],
        by_outlet=[CoverageEntry(*row) for row in outlet_rows],
    )


def load_typical_headlines(
    database: Database, version: ScoringVersion, model_id: str, max_per_topic: int
) -> dict[int, list[str]]:
    """Return up to `max_per_topic` distinct typical headlines for each topic of `model_id`, by topic number."""
    headlines_by_topic = topic_aggregates.load_topic_headlines(
        database, version.id, model_id, 3 * max_per_topic, _HEADLINE_SAMPLE_SIZE
    )
    return {
        topic_number: list(unique_everseen(headlines))[:max_per_topic]
        for topic_number, headlines in headlines_by_topic.items()
    }


def require_active_topic(workspace: Workspace, topic_id: str) -> tuple[ScoringVersion, str, int]:
    """Return the active scoring version, and the language and number of the topic whose id or key is `topic_id`.

    Raise UserError if there is no such topic, or if its model is no longer active.
    """
    version, active_model_ids = require_active_models(workspace)
    topic_key = resolve_topic_id(topic_id, active_model_ids, topics.count_topics_by_model(workspace.database))
    if not topic_key:
        raise UserError(f"There is no topic {topic_id!r}; copy an id such as en-12 from `pressgauge topics`.")
    model_id, topic_number = topic_key
    for language, active_model_id in active_model_ids.items():
        if active_model_id == model_id:
            return version, language, topic_number
    raise UserError("The topics have been fitted anew since; look this one up again among them.")


def resolve_topic_id(
    topic_id: str, active_model_ids: Mapping[str, str], topic_counts: Mapping[str, int]
) -> tuple[str, int] | None:
    """Return the model id and topic number that `topic_id` refers to, or None if there is no such topic.

    An id such as `en-12` refers to its language's model in `active_model_ids`, and a key starts with a model id.
    `topic_counts` is keyed by model id.
    """
    prefix, _, suffix = topic_id.strip().lower().rpartition("-")
    model_id = active_model_ids.get(prefix, prefix)
    is_known = suffix.isdecimal() and len(suffix) < 10 and 1 <= int(suffix) <= topic_counts.get(model_id, 0)
    return (model_id, int(suffix)) if is_known else None


def _load_topics_with_coverage(
    database: Database, version: ScoringVersion, language: str, period: Period
) -> tuple[list[date], Array, list[ListedTopic]]:
    """Return the days and matrix of `_load_daily_coverage` up to the end of `period`, and the topics by number."""
    stored_topics = topics.load_topics(database, version.model_ids[language])
    scorer_json = scoring_versions.load_scorer_json(database, version.id)
    criteria = ScorerCriteria.model_validate_json(scorer_json).criteria
    weights_by_criterion = {
        name: criterion.compute_topic_weights(language) for name, criterion in criteria.items()
    }
    days, coverage_matrix = _load_daily_coverage(
        database, version, language, len(stored_topics), Period(last=period.last)
    )
    topic_trends = trends.compute_trends(coverage_matrix[-_TREND_DAYS:]) if days else None
    period_coverage = coverage_matrix[[day in period for day in days]].sum(axis=0)
    if period == Period() and not period_coverage.any():  # no article has a date
        shares = [topic.share for topic in stored_topics]
    else:
        shares = (period_coverage / (period_coverage.sum() or 1)).tolist()
    listed_topics = [
        ListedTopic(
            id=f"{language}-{topic.number}",
            language=language,
            name=topic.name,
            share=shares[index],
            words=topic.words,
            weights={
                name: float(weights[index])
                for name, weights in weights_by_criterion.items()
                if weights is not None
            },
            origin=topic.origin,
            trend=topic_trends[index] if topic_trends else None,
            new_words=[],
        )
        for index, topic in enumerate(stored_topics)
    ]
    return days, coverage_matrix, listed_topics


def _load_daily_coverage(
    database: Database, version: ScoringVersion, language: str, topic_count: int, period: Period
) -> tuple[list[date], Array]:
    """Return the days with articles plus the empty days that a trend reads, and their coverage as days × topics."""
    # Future days are excluded, so that a mistyped year does not become the last week.
    today = datetime.now(version.settings.zone_info).date()
    past_period = Period(period.first, min(period.last or today, today))
    coverage_by_day = topic_aggregates.load_coverage_by_day(
        database, version.id, version.model_ids[language], topic_count, past_period
    )
    first_day = min(coverage_by_day, default=today)
    last_day = max(coverage_by_day, default=date.min)
    trend_day_count = min((last_day - first_day).days + 1, _TREND_DAYS)
    days = sorted(
        {*coverage_by_day, *(last_day - timedelta(days=offset) for offset in range(trend_day_count))}
    )
    zero_coverage = np.zeros(topic_count)
    return days, np.array([coverage_by_day.get(day, zero_coverage) for day in days]).reshape(-1, topic_count)


def _add_new_words(
    database: Database, version: ScoringVersion, topic: ListedTopic, days: list[date]
) -> ListedTopic:
    """Return `topic` with the words that emerged in the last week of `days`, if it is rising."""
    if not (topic.trend and topic.trend.is_rising):
        return topic
    model_id = version.model_ids[topic.language]
    baseline_end = days[-1] - timedelta(days=trends.DAYS_PER_WEEK)
    recent_streams, baseline_streams = (
        lemmas.load_lemma_streams(
            database,
            topic_aggregates.load_typical_article_ids(
                database, version.id, model_id, topic.number, _NEW_WORD_SAMPLE_SIZE, period
            ),
        )
        for period in (
            Period(baseline_end + timedelta(days=1), days[-1]),
            Period(baseline_end - timedelta(weeks=trends.HISTORY_WEEKS), baseline_end),
        )
    )
    return replace(topic, new_words=trends.extract_emerging_words(recent_streams, baseline_streams))
