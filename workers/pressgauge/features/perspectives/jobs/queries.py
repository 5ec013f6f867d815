"""Reads a perspective's topics, with their sections, related issues and articles, without loading a model.

An issue is a topic of the general model. `--json` prints the result types.
The functions that take a perspective's `name` raise UserError if it, or the requested topic, does not exist.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from more_itertools import map_reduce

from pressgauge.articles import Period
from pressgauge.errors import UserError
from pressgauge.features.perspectives.jobs.training import load_perspective
from pressgauge.features.perspectives.store import aggregates, models
from pressgauge.features.perspectives.store.aggregates import PerspectiveScope
from pressgauge.jobs.workspace import Workspace
from pressgauge.results import Result
from pressgauge.store import results, scoring_versions, topics


@dataclass(frozen=True)
class TopicCoverage:
    """A perspective's topic, with its article count in a period."""

    number: int
    name: str
    words: list[str]
    article_count: int = field(metadata={"alias": "articles"})
    share: float  # of all the period's articles in the perspective's language


@dataclass(frozen=True)
class SectionShare:
    """The number of a topic's articles in one section."""

    name: str | None  # None for the articles without a section
    article_count: int = field(metadata={"alias": "articles"})
    share: float  # of the topic's articles


@dataclass(frozen=True)
class RelatedIssue:
    """An issue that shares articles with a perspective's topic."""

    id: str  # as `pressgauge topics` shows it
    name: str
    article_count: int = field(metadata={"alias": "articles"})  # the number in both the issue and the topic
    share: float  # of the topic's articles


@dataclass(frozen=True)
class TopicIssues:
    """A topic and its related issues, by descending article count."""

    topic: TopicCoverage
    issues: list[RelatedIssue]


@dataclass(frozen=True)
class TopicBreakdown:
    """A topic's articles, counted by section and by related issue. The paper calls this a package."""

    topic: TopicCoverage
    sections: list[SectionShare]
    issues: list[RelatedIssue]


@dataclass(frozen=True)
class TopicArticlePage:
    """One page of a topic's articles."""

    total_count: int = field(metadata={"alias": "total"})  # the article count of all pages
    results: list[Result]


@dataclass(frozen=True)
class PerspectiveSummary:
    """A row of `pressgauge perspective list`."""

    name: str
    language: str
    topic_count: int = field(metadata={"alias": "topics"})
    # The number of articles in `language` when it was trained.
    article_count_at_fit: int = field(metadata={"alias": "fitted_at_articles"})


def list_perspectives(workspace: Workspace) -> list[PerspectiveSummary]:
    """Return a summary of each perspective, sorted by name."""
    database = workspace.database
    return [
        PerspectiveSummary(
            name, perspective.language, len(models.load_topics(database, name)), perspective.article_count
        )
        for name, perspective in models.load_perspectives(database).items()
    ]


def list_topic_coverage(workspace: Workspace, name: str, period: Period = Period()) -> list[TopicCoverage]:
    """Return the topics of the perspective `name`, by descending article count in `period`.

    An article may be in several topics, or in none.
    """
    with _open_query_scope(workspace, name, None, period) as (scope, _):
        return _compute_topic_coverage(workspace, scope)


def list_topic_issues(workspace: Workspace, name: str, period: Period = Period()) -> list[TopicIssues]:
    """Return each topic of the perspective `name` with its related issues in `period`."""
    with _open_query_scope(workspace, name, None, period) as (scope, issue_names):
        return _compute_topic_issues(workspace, scope, issue_names)


def load_topic_breakdown(
    workspace: Workspace, name: str, topic_number: int, period: Period = Period()
) -> TopicBreakdown:
    """Return the sections and related issues in `period` of topic `topic_number` of the perspective `name`."""
    with _open_query_scope(workspace, name, topic_number, period) as (scope, issue_names):
        (topic_issues,) = _compute_topic_issues(workspace, scope, issue_names)
        sections = [
            SectionShare(section, count, count / topic_issues.topic.article_count)
            for section, count in aggregates.count_by_section(workspace.database, scope)
        ]
        return TopicBreakdown(topic_issues.topic, sections, topic_issues.issues)


def load_topic_articles(
    workspace: Workspace,
    name: str,
    topic_number: int,
    period: Period = Period(),
    *,
    section: str | None = None,
    issue: str | None = None,
    limit: int = 20,
    offset: int = 0,
) -> TopicArticlePage:
    """Return `limit` articles from `offset` of topic `topic_number` in `period`, by descending weight.

    `section` and `issue`, an id such as en-12, restrict them. The section "" selects the articles without one.
    Raise UserError if `issue` does not exist.
    """
    with _open_query_scope(workspace, name, topic_number, period) as (scope, issue_names):
        number_by_id = {f"{scope.language}-{number}": number for number in issue_names}
        issue_number = None if issue is None else number_by_id.get(issue.strip().lower())
        if issue is not None and issue_number is None:
            raise UserError(
                f"There is no issue {issue!r}; copy an id from `pressgauge perspective show {name} {topic_number}`."
            )
        total_count, article_ids = aggregates.load_article_id_page(
            workspace.database, scope, section, issue_number, limit, offset
        )
        return TopicArticlePage(total_count, _load_results(workspace, article_ids))


def load_latest_articles(
    workspace: Workspace, name: str, period: Period = Period(), limit: int = 10
) -> list[Result]:
    """Return the newest `limit` articles of `period` that are in any topic of the perspective `name`."""
    with _open_query_scope(workspace, name, None, period) as (scope, _):
        return _load_results(workspace, aggregates.list_latest_article_ids(workspace.database, scope, limit))


def _load_results(workspace: Workspace, article_ids: list[str]) -> list[Result]:
    return results.load_results(workspace.database, *workspace.load_active_settings(), article_ids)


@contextmanager
def _open_query_scope(
    workspace: Workspace, name: str, topic_number: int | None, period: Period
) -> Iterator[tuple[PerspectiveScope, dict[int, str]]]:
    """Open a database snapshot, and yield the scope to query and the names of the active issues by number."""
    database = workspace.database
    version = scoring_versions.find_active_version(database)
    language = load_perspective(database, name).language
    scope = PerspectiveScope(name, language, topic_number, period, workspace.settings.timezone, None, [])
    issue_names = {}
    if version and (model_id := version.model_ids.get(language)):
        issue_thresholds = aggregates.load_issue_thresholds(database, version.id, model_id)
        scope = replace(scope, version_id=version.id, issue_thresholds=issue_thresholds)
        issue_names = {issue.number: issue.name for issue in topics.load_topics(database, model_id)}
    with aggregates.open_snapshot(database):
        topic_count = len(models.load_topics(database, name))
        if topic_number is not None and not 1 <= topic_number <= topic_count:
            raise UserError(
                f"The perspective {name!r} has no topic {topic_number}; choose from 1 to {topic_count}."
            )
        yield scope, issue_names


def _compute_topic_coverage(workspace: Workspace, scope: PerspectiveScope) -> list[TopicCoverage]:
    database = workspace.database
    counts_by_topic = aggregates.count_by_topic(database, scope)
    total_count = aggregates.count_all_articles(database, scope)
    coverages = []
    for topic in models.load_topics(database, scope.name):
        if scope.topic_number in (None, topic.number):
            article_count = counts_by_topic.get(topic.number, 0)
            share = article_count / (total_count or 1)
            coverages.append(TopicCoverage(topic.number, topic.name, topic.words, article_count, share))
    return sorted(coverages, key=lambda coverage: -coverage.article_count)


def _compute_topic_issues(
    workspace: Workspace, scope: PerspectiveScope, issue_names: dict[int, str]
) -> list[TopicIssues]:
    rows_by_topic = map_reduce(aggregates.count_by_issue(workspace.database, scope), lambda row: row[0])

    def list_related_issues(topic: TopicCoverage) -> list[RelatedIssue]:
        return [
            RelatedIssue(
                f"{scope.language}-{number}", issue_names[number], count, count / topic.article_count
            )
            for _, number, count in rows_by_topic.get(topic.number, [])
        ]

    return [
        TopicIssues(topic, list_related_issues(topic)) for topic in _compute_topic_coverage(workspace, scope)
    ]
