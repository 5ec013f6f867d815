"""The SQL queries of the digest. Each reads only the days of its scope."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from pressgauge.articles import Period
from pressgauge.store.database import Database
from pressgauge.store.results import HEADLINE_LEMMAS_SQL
from pressgauge.store.scoring_versions import ScoringVersion
from pressgauge.store.work_queue import Stage

_CORPUS_FILTER_SQL = """version_id = %(version_id)s AND corpus = %(corpus)s
    AND (%(outlets)s::text[] = '{}' OR outlet = ANY(%(outlets)s))"""
_SCOPE_FILTER_SQL = f"{_CORPUS_FILTER_SQL} AND day BETWEEN %(first_day)s AND %(last_day)s"


@dataclass(frozen=True)
class DigestScope:
    """A filter on the rows of `scores`."""

    version: ScoringVersion
    corpus: str
    period: Period
    outlets: Sequence[str] = ()  # empty means all

    def build_parameters(self, **extra_parameters: Any) -> dict[str, Any]:
        """Return the SQL parameters of this filter, together with `extra_parameters`."""
        return {
            "version_id": self.version.id,
            "corpus": self.corpus,
            "outlets": list(self.outlets),
            "first_day": self.period.first or date.min,
            "last_day": self.period.last or date.max,
            **extra_parameters,
        }


class Headline(NamedTuple):
    """The lemmas of one article's headline."""

    article_id: str
    story_id: str  # shared by an article and its reprints
    day: date
    outlet: str
    lemmas: str  # separated by spaces


def find_last_day(database: Database, scope: DigestScope) -> date | None:
    """Return the last day in `scope` that has a scored article, or None."""
    return database.fetch_value(
        f"SELECT day FROM scores WHERE {_SCOPE_FILTER_SQL} ORDER BY day DESC LIMIT 1",
        scope.build_parameters(),
    )


def load_volumes(
    database: Database, scope: DigestScope
) -> list[tuple[date, str | None, str | None, int | None, int]]:
    """Return the daily article counts in `scope`, by outlet and by main topic.

    A row is either (day, outlet, None, None, count) or (day, None, model id, topic number, count).
    """
    return database.fetch_rows(
        f"SELECT day, outlet, model_id, topics[1], count(*) FROM scores WHERE {_SCOPE_FILTER_SQL} "
        "GROUP BY GROUPING SETS ((1, 2), (1, 3, 4))",
        scope.build_parameters(),
    )


def count_unscored_articles(database: Database, scope: DigestScope) -> int:
    """Return how many articles in the corpus and period of `scope` have no scores, or 0 if none is queued."""
    first_key_sql = "SELECT min(key) FROM pending WHERE stage = %s"
    if not any(database.fetch_value(first_key_sql, [stage]) for stage in (Stage.PREPROCESS, Stage.SCORE)):
        return 0
    return database.fetch_value(
        f"""
        SELECT (
            SELECT count(*) FROM articles WHERE corpus = %(corpus)s
                AND published_at >= %(first_day)s::timestamp AT TIME ZONE %(timezone)s
                AND published_at < (%(last_day)s + 1)::timestamp AT TIME ZONE %(timezone)s
        ) - count(*) FROM scores WHERE {_SCOPE_FILTER_SQL}
        """,
        scope.build_parameters(timezone=scope.version.settings.timezone),
    )


def list_top_article_ids(
    database: Database,
    scope: DigestScope,
    score_name: str,
    limit: int,
    topic_key: tuple[str, int] | None = None,
) -> list[str]:
    """Return the ids of up to `limit` articles in `scope`, the highest on `score_name` first.

    With `topic_key`, a (model id, topic number), rank the articles of that main topic by its share instead.
    """
    position = scope.version.settings.score_names.index(score_name) + 1
    if topic_key:
        condition_sql = "(model_id, topics[1]) = %(topic_key)s"
        sort_key_sql = "topic_shares[1]"
    else:
        condition_sql = f"scores[{position}] IS NOT NULL"
        sort_key_sql = f"scores[{position}]"
    return database.fetch_column(
        f"SELECT article_id FROM scores WHERE {_SCOPE_FILTER_SQL} AND {condition_sql} "
        f"ORDER BY {sort_key_sql} DESC, 1 LIMIT %(limit)s",
        scope.build_parameters(limit=limit, topic_key=topic_key),
    )


def rank_article_ids(
    database: Database, version: ScoringVersion, ids: Collection[str], limit: int
) -> list[str]:
    """Return up to `limit` of `ids`, the highest on the default score of `version` first."""
    position = version.settings.score_names.index(version.settings.default_score_name) + 1
    return database.fetch_column(
        "SELECT article_id FROM scores WHERE version_id = %s AND article_id = ANY(%s) "
        f"ORDER BY scores[{position}] DESC NULLS LAST, 1 LIMIT %s",
        [version.id, list(ids), limit],
    )


def load_reprint_outlets(
    database: Database, version: ScoringVersion, story_ids: Sequence[str]
) -> dict[str, list[str]]:
    """Return the sorted outlets of each reprint group in `story_ids`, by story id."""
    return dict(
        database.fetch_rows(
            """
            SELECT story_id, array_agg(DISTINCT outlet ORDER BY outlet) FROM stories JOIN scores USING (article_id)
            WHERE version_id = %(version_id)s
                AND (article_id = ANY(%(story_ids)s) OR (story_id = ANY(%(story_ids)s) AND story_id <> article_id))
            GROUP BY 1
            """,
            {"version_id": version.id, "story_ids": list(story_ids)},
        )
    )


def load_headlines(database: Database, scope: DigestScope, max_per_day: int | None = None) -> list[Headline]:
    """Return the headlines in `scope`. `max_per_day` samples each day's lowest ids, which are hashes."""
    rows = database.fetch_rows(
        f"""
        SELECT id, coalesce((SELECT story_id FROM stories WHERE article_id = id), id), day, outlet,
            coalesce((SELECT {HEADLINE_LEMMAS_SQL} FROM terms WHERE article_id = id), '')
        FROM generate_series(0, %(last_day)s - %(first_day)s) AS days (day_offset), LATERAL (
            SELECT article_id AS id, day, outlet FROM scores
            WHERE {_CORPUS_FILTER_SQL} AND day = %(first_day)s + day_offset
            ORDER BY article_id || '' LIMIT %(limit)s  -- || avoids the primary key index, which would scan every day
        ) AS day_sample
        """,
        scope.build_parameters(limit=max_per_day),
    )
    return list(map(Headline._make, rows))
