"""Daily topic coverage, measured in articles: an article with a topic share of 0.5 adds 0.5 to that topic."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from more_itertools import map_reduce

from pressgauge.arrays import Array
from pressgauge.articles import POSTS_CORPUS, Period
from pressgauge.store.database import Database

_MODEL_FILTER_SQL = "version_id = %(version_id)s AND model_id = %(model_id)s"
_PERIOD_FILTER_SQL = "day BETWEEN %(first_day)s AND %(last_day)s"


def update_topic_aggregates(database: Database, version_id: int, days: Sequence[str]) -> None:
    """Recompute `topic_outlets` and `topic_days` for the ISO dates `days`, from the scores of `version_id`."""
    days_filter_sql = "version_id = %(version_id)s AND day = ANY(%(days)s::date[])"
    # Shares have three decimals. Integer sums are fast, and do not depend on the order of rows.
    database.execute(
        f"""
        DELETE FROM topic_outlets WHERE {days_filter_sql};
        DELETE FROM topic_days WHERE {days_filter_sql};
        WITH article_topics AS (
            SELECT day, model_id, outlet COLLATE "C", topics[1] AS main_topic,
                unnest(topics) AS topic, unnest(topic_shares) AS share
            FROM scores WHERE {days_filter_sql} AND corpus <> %(posts_corpus)s
        ), topic_sums AS (
            SELECT day, model_id, outlet, topic, count(*) FILTER (WHERE topic = main_topic) AS article_count,
                sum((share * 1000)::integer) AS thousandths
            FROM article_topics GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
        )
        INSERT INTO topic_outlets SELECT %(version_id)s, day, model_id, outlet, sum(article_count),
            array_agg(topic), array_agg(thousandths)
        FROM topic_sums GROUP BY 2, 3, 4;
        INSERT INTO topic_days SELECT %(version_id)s, day, model_id, topic, sum(topic_thousandths) / 1000.0 FROM (
            SELECT day, model_id, unnest(topics) AS topic, unnest(thousandths) AS topic_thousandths
            FROM topic_outlets WHERE {days_filter_sql}
        ) AS outlet_topics GROUP BY 2, 3, 4
        """,
        {"version_id": version_id, "days": days, "posts_corpus": POSTS_CORPUS},
    )


def load_coverage_by_day(
    database: Database, version_id: int, model_id: str, topic_count: int, period: Period
) -> dict[date, Array]:
    """Return a vector of the coverage of `topic_count` topics for each day in `period` with articles, in order."""
    # One binary value for each day, because a year of 200 topics is slow to read as 73,000 rows.
    rows = database.fetch_rows(
        "SELECT day, string_agg(int4send(topic) || float8send(articles), '') FROM topic_days "
        f"WHERE {_MODEL_FILTER_SQL} AND {_PERIOD_FILTER_SQL} GROUP BY 1 ORDER BY 1",
        _build_parameters(version_id, model_id, period),
    )
    coverage_by_day: dict[date, Array] = {}
    for day, record_bytes in rows:
        records = np.frombuffer(record_bytes, [("topic_number", ">i4"), ("coverage", ">f8")])
        coverage_by_day[day] = np.bincount(records["topic_number"] - 1, records["coverage"], topic_count)
    return coverage_by_day


def load_coverage_by_outlet(
    database: Database, version_id: int, model_id: str, topic_number: int, period: Period
) -> list[tuple[str, float, int, float]]:
    """Return (outlet, coverage of `topic_number`, article count, their ratio) in `period`, highest coverage first."""
    return database.fetch_rows(
        f"""
        SELECT outlet, sum(topic_thousandths) / 1000::float, sum(articles),
            sum(topic_thousandths) / 1000::float / sum(articles)
        FROM (
            SELECT outlet, articles, thousandths[array_position(topics, %(topic_number)s)] AS topic_thousandths
            FROM topic_outlets WHERE {_MODEL_FILTER_SQL} AND {_PERIOD_FILTER_SQL}
            UNION ALL SELECT outlet, 1, (topic_shares[array_position(topics, %(topic_number)s)] * 1000)::integer
            FROM scores WHERE {_MODEL_FILTER_SQL} AND %(include_undated)s AND day IS NULL
                AND corpus <> %(posts_corpus)s AND topics <> '{{}}'
        ) AS outlet_coverage GROUP BY 1 HAVING sum(topic_thousandths) > 0 ORDER BY 2 DESC, 1
        """,
        _build_parameters(version_id, model_id, period)
        | {"topic_number": topic_number, "posts_corpus": POSTS_CORPUS},
    )


def load_typical_article_ids(
    database: Database, version_id: int, model_id: str, topic_number: int, limit: int, period: Period
) -> list[str]:
    """Return up to `limit` ids of articles in `period` with the main topic `topic_number`, highest share first."""
    return database.fetch_column(
        f"SELECT article_id FROM scores WHERE {_MODEL_FILTER_SQL} AND (%(include_undated)s OR {_PERIOD_FILTER_SQL}) "
        "AND topics[1] = %(topic_number)s ORDER BY topic_shares[1] DESC, article_id LIMIT %(limit)s",
        _build_parameters(version_id, model_id, period) | {"topic_number": topic_number, "limit": limit},
    )


def load_topic_headlines(
    database: Database, version_id: int, model_id: str, max_per_topic: int, sample_size: int
) -> dict[int, list[str]]:
    """Return up to `max_per_topic` headlines by topic number, of the articles with the highest share of the topic.

    Only the `sample_size` lowest ids are considered. They are a random sample, because ids are hashes.
    """
    rows = database.fetch_rows(
        f"""
        SELECT topic, (SELECT coalesce(nullif(title, ''), substr(text, 1, 100)) FROM articles WHERE id = article_id)
        FROM (
            SELECT topic, article_id, row_number() OVER (PARTITION BY topic ORDER BY share DESC, article_id)
            FROM (
                SELECT topics[1] AS topic, topic_shares[1] AS share, article_id FROM scores
                WHERE {_MODEL_FILTER_SQL} AND topics <> '{{}}' ORDER BY article_id LIMIT %(sample_size)s
            ) AS article_sample
        ) AS ranking WHERE row_number <= %(max_per_topic)s ORDER BY topic, row_number
        """,
        {
            "version_id": version_id,
            "model_id": model_id,
            "max_per_topic": max_per_topic,
            "sample_size": sample_size,
        },
    )
    return map_reduce(rows, lambda row: row[0], lambda row: row[1])


def _build_parameters(version_id: int, model_id: str, period: Period) -> dict[str, object]:
    return {
        "version_id": version_id,
        "model_id": model_id,
        "first_day": period.first or date.min,
        "last_day": period.last or date.max,
        "include_undated": period == Period(),
    }
