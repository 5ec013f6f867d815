"""The `pages` table, which holds fetched pages for a limited time so that they can be extracted again."""

from collections.abc import Iterator, Mapping, Sequence

from pressgauge.articles import StoredPage
from pressgauge.store.database import Database, DatabaseRow

_COLUMNS = ["source", "home", "url", "listed_url", "dates", "content_type", "packed"]
_PAGE_BATCH_SIZE = 100


def save_pages(database: Database, pages_by_id: Mapping[str, StoredPage]) -> None:
    """Upsert `pages_by_id`, keyed by article id, except those whose article or outlet is on the blocklist.

    An update keeps the `dates` that were first listed, because a feed or sitemap changes them on an edit.
    """
    if not pages_by_id:
        return
    rows = [(article_id, *_to_row(page)) for article_id, page in pages_by_id.items()]
    with database.stage_rows("pages", ["article_id", *_COLUMNS], rows) as staging_table:
        database.execute(f"""
            INSERT INTO pages SELECT * FROM {staging_table}
            WHERE NOT EXISTS (SELECT FROM removed WHERE (kind, key) IN (('article', article_id), ('outlet', source)))
            ORDER BY article_id ON CONFLICT (article_id) DO UPDATE
            SET (content_type, packed, fetched_at) = (excluded.content_type, excluded.packed, now())
        """)


def iter_page_batches(
    database: Database, source_name: str, source_url: str, excluded_source_urls: Sequence[str]
) -> Iterator[list[StoredPage]]:
    """Yield batches of the pages stored under `source_name` or `source_url`, but not under `excluded_source_urls`.

    One match suffices, because a source's name or URL may have been edited since the pages were fetched.
    """
    query = (
        f"SELECT article_id, {', '.join(_COLUMNS)} FROM pages "
        "WHERE (source = %s OR home = %s) AND home <> ALL(%s) AND article_id > %s ORDER BY article_id LIMIT %s"
    )
    last_article_id = ""
    while rows := database.fetch_rows(
        query, [source_name, source_url, list(excluded_source_urls), last_article_id, _PAGE_BATCH_SIZE]
    ):
        last_article_id = rows[-1][0]
        yield [_from_row(row[1:]) for row in rows]


def has_refetched_page(database: Database, article_id: str) -> bool:
    """Return whether the page of `article_id` was fetched after the article was stored, as on an edit."""
    return bool(
        database.fetch_value(
            "SELECT fetched_at > stored_at FROM pages JOIN articles ON id = article_id WHERE id = %s",
            [article_id],
        )
    )


def delete_expired_pages(database: Database, retention_days: int) -> None:
    """Delete the pages older than `retention_days`, and the cached link sources unchanged for a year."""
    database.execute(
        "DELETE FROM pages WHERE article_id IN ("
        "SELECT article_id FROM pages WHERE fetched_at < now() - make_interval(days => %s) FOR UPDATE SKIP LOCKED);"
        "DELETE FROM listings WHERE read_at < now() - interval '1 year'",
        [retention_days],
    )


def _to_row(page: StoredPage) -> DatabaseRow:
    return (
        page.source,
        page.source_url,
        page.url,
        page.listed_url,
        page.dates,
        page.content_type,
        page.compressed_body,
    )


def _from_row(row: DatabaseRow) -> StoredPage:
    source, source_url, url, listed_url, dates, content_type, compressed_body = row
    return StoredPage(source, source_url, url, listed_url, dates, content_type, bytes(compressed_body))
