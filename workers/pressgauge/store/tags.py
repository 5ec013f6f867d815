"""The tags that features assign to articles. `feature_registry.TAG_FIELDS` lists the fields."""

from collections.abc import Iterable, Sequence

from pressgauge.store import work_queue
from pressgauge.store.database import Database

_SCOPE_FILTER_SQL = "(field, scope) = (%(field)s, %(scope)s)"


def replace_tags(
    database: Database,
    field: str,
    scope: str,
    tags: Iterable[tuple[str, str]],
    article_ids: Sequence[str] | None = None,
) -> None:
    """Make `tags`, pairs of (article id, value), the only tags of `field` in `scope`.

    With `article_ids`, only the tags of those articles are replaced. Only the articles whose tags change are queued
    for indexing.
    """
    unique_tags = set(tags)
    row_filter = _SCOPE_FILTER_SQL if article_ids is None else "article_id = ANY(%(article_ids)s)"
    # A new scope has no statistics, so the query leaves the planner no plan that would scan the whole scope.
    query = f"""
        WITH stored_tags AS MATERIALIZED (
            SELECT ctid AS row_id, * FROM tags WHERE {row_filter}
        ), differences AS (
            SELECT row_id, article_id, value FROM (SELECT * FROM stored_tags WHERE {_SCOPE_FILTER_SQL}) old_tags
                FULL JOIN unnest(%(tag_article_ids)s::text[], %(tag_values)s::text[]) new_tags (article_id, value)
                USING (article_id, value)
            WHERE row_id IS NULL OR new_tags.value IS NULL
        ), deletions AS (
            DELETE FROM tags WHERE ctid = ANY(ARRAY(SELECT row_id FROM differences WHERE row_id IS NOT NULL))
            RETURNING article_id
        ), insertions AS (
            INSERT INTO tags SELECT article_id, %(field)s, %(scope)s, value FROM differences
            WHERE row_id IS NULL AND (SELECT true FROM articles WHERE id = article_id) ORDER BY 1, 4
            ON CONFLICT DO NOTHING RETURNING article_id
        ) TABLE deletions UNION TABLE insertions
    """
    parameters = {
        "field": field,
        "scope": scope,
        "article_ids": list(article_ids or []),
        "tag_article_ids": [article_id for article_id, _ in unique_tags],
        "tag_values": [value for _, value in unique_tags],
    }
    with database.open_transaction():
        work_queue.enqueue_keys(database, work_queue.Stage.INDEX, database.fetch_column(query, parameters))
