"""Article counts that stop at a limit, so that a page can query them at any corpus size."""

from collections.abc import Sequence

from pressgauge.store.database import Database

_PREPROCESSED_ARTICLES_SQL = "SELECT FROM articles JOIN terms ON article_id = id"


def count_source_articles(database: Database, language: str, sources: Sequence[str], limit: int) -> int:
    """Return the count of preprocessed articles of `sources` in `language`, capped at `limit`."""
    return database.fetch_value(
        f"SELECT count(*) FROM ({_PREPROCESSED_ARTICLES_SQL} "
        "WHERE terms.language = %s AND source = ANY(%s) LIMIT %s) AS matches",
        [language, list(sources), limit],
    )


def count_engagement_articles(database: Database, limit: int) -> int:
    """Return the count of preprocessed articles that have views, comments or shares, capped at `limit`."""
    # ORDER BY selects their index. The planner assumes that most articles have counters, and would scan all.
    return database.fetch_value(
        f"SELECT count(*) FROM ({_PREPROCESSED_ARTICLES_SQL} WHERE coalesce(views, comments, shares) IS NOT NULL "
        "ORDER BY published_at DESC NULLS LAST, id LIMIT %s) AS matches",
        [limit],
    )
