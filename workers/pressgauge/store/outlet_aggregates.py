"""Counts and sums of scores for each outlet and day."""

from collections.abc import Mapping, Sequence
from datetime import date

from pressgauge.articles import Period
from pressgauge.results import OutletDayAggregate
from pressgauge.store.database import Database
from pressgauge.store.scoring_versions import ScoringVersion


def update_outlet_aggregates(
    database: Database, version: ScoringVersion, neutral_range: tuple[float, float], days: Sequence[str]
) -> None:
    """Recompute `outlet_days` for the ISO dates `days`. A score outside `neutral_range` counts as low or high."""
    # Scores have six decimals. Unlike float sums, integer sums do not depend on the order of rows.
    database.execute(
        """
        DELETE FROM outlet_days WHERE version_id = %(version_id)s AND day = ANY(%(days)s::date[]);
        INSERT INTO outlet_days
        SELECT version_id, day, corpus, outlet, score_name,
            count(*), sum((score * 1e6)::bigint)::float / 1e6, sum((score * score * 1e12)::bigint)::float / 1e12,
            count(*) FILTER (WHERE score < %(low_threshold)s), count(*) FILTER (WHERE score > %(high_threshold)s)
        FROM scores, unnest(%(score_names)s::text[], scores.scores) AS named_scores (score_name, score)
        WHERE version_id = %(version_id)s AND day = ANY(%(days)s::date[]) AND score IS NOT NULL
        GROUP BY 1, 2, 3, 4, 5
        """,
        {
            "version_id": version.id,
            "score_names": version.settings.score_names,
            "days": days,
            "low_threshold": neutral_range[0],
            "high_threshold": neutral_range[1],
        },
    )


def load_outlet_totals(
    database: Database, version_id: int, score_name: str, corpus: str, period: Period
) -> list[tuple[str, int, float, float, int, int]]:
    """Return (outlet, article count, sum, sum of squares, low count, high count) of `score_name` over `period`."""
    return database.fetch_rows(
        "SELECT outlet, sum(articles), sum(total), sum(squares), sum(low), sum(high) FROM outlet_days "
        "WHERE version_id = %s AND name = %s AND corpus = %s AND day BETWEEN %s AND %s GROUP BY 1 ORDER BY 1",
        [version_id, score_name, corpus, period.first or date.min, period.last or date.max],
    )


def load_daily_totals(
    database: Database,
    version_id: int,
    score_name: str,
    corpus: str,
    period: Period,
    outlets_by_group: Mapping[str, Sequence[str]],
) -> list[tuple[str | None, date, int, float, int]]:
    """Return (group, day, article count, sum, high count) of `score_name` over `period`, in order of days.

    A group is a key of `outlets_by_group`, or None for all outlets together.
    """
    memberships = [(group, outlet) for group, outlets in outlets_by_group.items() for outlet in outlets]
    return database.fetch_rows(
        """
        WITH period_rows AS (
            SELECT outlet, day, articles, total, high FROM outlet_days
            WHERE version_id = %s AND name = %s AND corpus = %s AND day BETWEEN %s AND %s
        )
        SELECT group_name, day, sum(articles), sum(total), sum(high)
        FROM period_rows JOIN unnest(%s::text[], %s::text[]) AS memberships (group_name, outlet) USING (outlet)
        GROUP BY 1, 2
        UNION ALL SELECT NULL, day, sum(articles), sum(total), sum(high) FROM period_rows GROUP BY 2 ORDER BY 2
        """,
        [
            *(version_id, score_name, corpus, period.first or date.min, period.last or date.max),
            [group for group, _ in memberships],
            [outlet for _, outlet in memberships],
        ],
    )


def list_aggregated_days(database: Database, version_id: int) -> list[str]:
    """Return the sorted ISO dates that have aggregates in `version_id`."""
    return database.fetch_column(
        "SELECT DISTINCT day::text FROM outlet_days WHERE version_id = %s ORDER BY 1", [version_id]
    )


def load_outlet_days(database: Database, version_id: int, days: Sequence[str]) -> list[OutletDayAggregate]:
    """Return the aggregates of `version_id` for the ISO dates `days`, sorted by day, corpus, outlet and score name."""
    rows = database.fetch_rows(
        "SELECT day, corpus, outlet, name, articles, total, low, high FROM outlet_days "
        "WHERE version_id = %s AND day = ANY(%s::date[]) ORDER BY 1, 2, 3, 4",
        [version_id, list(days)],
    )
    return [OutletDayAggregate(*row) for row in rows]
