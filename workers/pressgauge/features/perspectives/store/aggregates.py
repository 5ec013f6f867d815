"""SQL that counts a perspective's articles by topic, section and issue, which is a topic of the general model.

Issues are joined from the active scores at query time, so they are correct after any refit, rollback or removal.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pressgauge.articles import Period
from pressgauge.store.database import Database

_THRESHOLD_SAMPLE_SIZE = 20_000  # articles; their ids are hashes, so the first by id are an unbiased sample

_PERIOD_FILTER_SQL = """
    (%(first_day)s IS NULL OR published_at >= %(first_day)s::timestamp AT TIME ZONE %(timezone)s)
    AND (%(last_day)s IS NULL OR published_at < (%(last_day)s::date + 1)::timestamp AT TIME ZONE %(timezone)s)
"""
_SCOPE_FILTER_SQL = (
    f"perspective = %(name)s AND (%(topic)s IS NULL OR m.topic = %(topic)s) AND {_PERIOD_FILTER_SQL}"
)
_SCORES_JOIN_SQL = "scores s ON (s.version_id, s.article_id) = (%(version_id)s, m.article_id)"
_ISSUE_THRESHOLDS_SQL = f"""
    WITH sample AS (
        SELECT topics, topic_shares FROM scores WHERE (version_id, model_id) = (%(version_id)s, %(model_id)s)
        ORDER BY article_id LIMIT {_THRESHOLD_SAMPLE_SIZE}
    ), moments AS (
        SELECT topic, sum(share::float) / (SELECT count(*) FROM sample) AS mean,
            sum(share::float * share) / (SELECT count(*) FROM sample) AS mean_square
        FROM sample, unnest(topics, topic_shares) AS entry (topic, share) GROUP BY 1
    )
    SELECT model_id, number, coalesce(mean + sqrt(greatest(mean_square - mean * mean, 0)), 0)::real
    FROM topics LEFT JOIN moments ON topic = number WHERE model_id = %(model_id)s ORDER BY number
"""


@dataclass(frozen=True)
class PerspectiveScope:
    """The articles of one perspective that a query covers, and the general model that gives their issues."""

    name: str
    language: str
    topic_number: int | None  # None for all topics
    period: Period
    timezone: str
    version_id: int | None  # the active scoring version; None if `language` has no general model
    issue_thresholds: list[float]  # in order of issue number

    def to_sql_parameters(self, **extra_parameters: Any) -> dict[str, Any]:
        """Return the named parameters of this module's SQL fragments, plus `extra_parameters`."""
        return {
            "name": self.name,
            "language": self.language,
            "topic": self.topic_number,
            "first_day": self.period.first,
            "last_day": self.period.last,
            "timezone": self.timezone,
            "version_id": self.version_id,
            "thresholds": self.issue_thresholds,
            **extra_parameters,
        }


@contextmanager
def open_snapshot(database: Database) -> Iterator[None]:
    """Open a repeatable-read transaction, so that either all its queries see a rebuild's activation or none does."""
    with database.open_transaction():
        database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


def load_issue_thresholds(database: Database, version_id: int, model_id: str) -> list[float]:
    """Return the threshold of each topic of the general model `model_id`: its mean share plus one standard deviation.

    If none are stored, compute them from the scores of `version_id`.
    """
    parameters = {"version_id": version_id, "model_id": model_id}
    stored_thresholds = database.fetch_column(
        "SELECT threshold FROM issue_thresholds WHERE model_id = %(model_id)s ORDER BY topic", parameters
    )
    return stored_thresholds or [row[-1] for row in database.fetch_rows(_ISSUE_THRESHOLDS_SQL, parameters)]


def freeze_issue_thresholds(database: Database, version_id: int, model_id: str) -> None:
    """Compute the thresholds of `model_id` from the scores of `version_id` and store them, unless it has some."""
    has_thresholds = database.fetch_value(
        "SELECT EXISTS (SELECT FROM issue_thresholds WHERE model_id = %s)", [model_id]
    )
    if not has_thresholds:
        database.execute(
            f"INSERT INTO issue_thresholds {_ISSUE_THRESHOLDS_SQL} ON CONFLICT DO NOTHING",
            {"version_id": version_id, "model_id": model_id},
        )


def count_all_articles(database: Database, scope: PerspectiveScope) -> int:
    """Return the number of articles in the language and period of `scope`, whether or not they are in a topic."""
    period_join = (
        "" if scope.period == Period() else f"JOIN articles ON id = article_id AND {_PERIOD_FILTER_SQL}"
    )
    query = f"SELECT count(*) FROM terms t {period_join} WHERE t.language = %(language)s"
    return int(database.fetch_value(query, scope.to_sql_parameters()))


def count_by_topic(database: Database, scope: PerspectiveScope) -> dict[int, int]:
    """Return the article count of `scope` by topic number. Topics without articles are absent."""
    query = f"SELECT topic, count(*) FROM perspective_members m WHERE {_SCOPE_FILTER_SQL} GROUP BY 1"
    return dict(database.fetch_rows(query, scope.to_sql_parameters()))


def count_by_section(database: Database, scope: PerspectiveScope) -> list[tuple[str | None, int]]:
    """Return (section, article count) for `scope`, by descending count."""
    return database.fetch_rows(
        f"SELECT section, count(*) FROM perspective_members m WHERE {_SCOPE_FILTER_SQL} GROUP BY 1 ORDER BY 2 DESC, 1",
        scope.to_sql_parameters(),
    )


def count_by_issue(database: Database, scope: PerspectiveScope) -> list[tuple[int, int, int]]:
    """Return (topic number, issue number, articles in both) for `scope`, by descending count.

    This is the product of the two membership matrices.
    """
    return database.fetch_rows(
        f"""
        SELECT m.topic, issue, count(*) FROM perspective_members m JOIN {_SCORES_JOIN_SQL},
            unnest(topics, topic_shares) AS entry (issue, share)
        WHERE {_SCOPE_FILTER_SQL} AND share > (%(thresholds)s::real[])[issue] GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2
        """,
        scope.to_sql_parameters(),
    )


def load_article_id_page(
    database: Database,
    scope: PerspectiveScope,
    section: str | None,
    issue_number: int | None,
    limit: int,
    offset: int,
) -> tuple[int, list[str]]:
    """Return the count of the articles in `scope`, `section` and `issue_number`, and `limit` ids from `offset`.

    The ids are sorted by descending topic weight, multiplied by the issue's share if there is an issue.
    """
    if issue_number is None:
        issue_share = "1"
        issue_join = ""
    else:
        issue_share = "topic_shares[array_position(topics, %(issue)s)]"
        issue_join = f"JOIN {_SCORES_JOIN_SQL} AND {issue_share} > (%(thresholds)s::real[])[%(issue)s]"
    ((total_count, article_ids),) = database.fetch_rows(
        f"""
        SELECT count(*),
            (array_agg(m.article_id ORDER BY weight * {issue_share} DESC, m.article_id))[%(start)s:%(end)s]
        FROM perspective_members m {issue_join}
        WHERE {_SCOPE_FILTER_SQL} AND (%(section)s IS NULL OR coalesce(section, '') = %(section)s)
        """,
        scope.to_sql_parameters(section=section, issue=issue_number, start=offset + 1, end=offset + limit),
    )
    return total_count, article_ids or []


def list_latest_article_ids(database: Database, scope: PerspectiveScope, limit: int) -> list[str]:
    """Return the ids of the newest `limit` articles in `scope`, with the undated ones last."""
    return database.fetch_column(
        f"SELECT article_id FROM perspective_members m WHERE {_SCOPE_FILTER_SQL} GROUP BY published_at, article_id "
        "ORDER BY published_at DESC NULLS LAST, article_id LIMIT %(limit)s",
        scope.to_sql_parameters(limit=limit),
    )
