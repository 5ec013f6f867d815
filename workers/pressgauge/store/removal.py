"""Deletion of articles on request, and the blocklist (the `removed` table) that keeps them from being stored again."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Literal

from pressgauge.articles import list_url_ids
from pressgauge.feature_registry import FEATURES
from pressgauge.outcomes import OutcomeCode
from pressgauge.store import aliases, reprints, scores, scoring_versions, work_queue
from pressgauge.store.articles import load_articles
from pressgauge.store.database import Database
from pressgauge.store.work_queue import Stage
from pressgauge.text.aliases import compute_content_keys, compute_text_hash

type BlocklistKind = Literal["article", "outlet"]

# Held while articles are deleted, in this order: the locks of building a model and of linking reprints.
DELETION_LOCKS = ("building a model or version", "stories")
# The tables whose rows belong to an article, through the column `article_id`.
_ARTICLE_TABLES = (
    "aliases",
    "revisions",
    "pages",
    "terms",
    "stories",
    "sketches",
    "scores",
    "tags",
    *(table for feature in FEATURES for table in feature.article_tables),
    "sweeps",
)


def add_to_blocklist(
    database: Database, kind: BlocklistKind, keys: Collection[str], outlet: str | None = None
) -> None:
    """Insert `keys`, article ids or outlet names according to `kind`, into `removed`.

    `outlet` names the outlet with which articles are removed, so that unblocking it unblocks them too. The table is
    locked first, so that open transactions cannot miss the keys.
    """
    with database.open_transaction():
        database.execute("LOCK TABLE removed IN ACCESS EXCLUSIVE MODE")
        database.execute(
            "INSERT INTO removed SELECT %s, unnest(%s::text[]), %s ON CONFLICT DO NOTHING",
            [kind, list(keys), outlet],
        )


def block_other_copies(database: Database, article_ids: Sequence[str]) -> None:
    """Block the aliases of the blocked `article_ids`, and every revision's content under any URL, by their hashes."""
    articles_by_id = {stored.id: stored.article for stored in load_articles(database, article_ids)}
    ids_by_key = {alias.id: alias.article_id for alias in aliases.load_aliases(database, article_ids)}
    for article_id, _, title, text in load_all_revisions(database, list(articles_by_id)):
        article = replace(articles_by_id[article_id], title=title, text=text)
        keys = compute_content_keys(article, compute_text_hash(text))
        if article.url and article.normalized_url:
            ids_by_key |= dict.fromkeys([*keys, *list_url_ids(article.url)], article_id)
    block_further_keys(database, ids_by_key)


def block_further_keys(database: Database, article_ids_by_key: Mapping[str, str]) -> None:
    """Block each key of `article_ids_by_key` for as long as its article is blocked."""
    if article_ids_by_key:
        database.execute(
            "INSERT INTO removed (kind, key, outlet, removed_with) SELECT kind, further.key, outlet, removed.key "
            "FROM unnest(%s::text[], %s::text[]) AS further (key, article_id) "
            "JOIN removed ON (kind, removed.key) = ('article', article_id) ORDER BY 2 ON CONFLICT DO NOTHING",
            [list(article_ids_by_key), list(article_ids_by_key.values())],
        )


def has_blocked_articles(database: Database) -> bool:
    """Return whether any article is on the blocklist."""
    return bool(database.fetch_value("SELECT EXISTS (SELECT FROM removed WHERE kind = 'article')"))


def load_removed_ids(database: Database, keys: Collection[str]) -> dict[str, str]:
    """Return the id of the removed article for each of `keys`, ids or content hashes, that is blocked."""
    return dict(
        database.fetch_rows(
            "SELECT key, coalesce(removed_with, key) FROM removed WHERE kind = 'article' AND key = ANY(%s)",
            [list(keys)],
        )
    )


def remove_from_blocklist(database: Database, kind: BlocklistKind, keys: Collection[str]) -> int:
    """Delete `keys` of `kind` from `removed`, so that their pages can be crawled again.

    An outlet's articles, and an article's other keys, are unblocked with it. Return the number of deleted entries.
    """
    unblocked_keys = database.fetch_column(
        "DELETE FROM removed WHERE (kind = %(kind)s AND (key = ANY(%(keys)s) OR removed_with = ANY(%(keys)s))) "
        "OR (%(kind)s = 'outlet' AND outlet = ANY(%(keys)s)) RETURNING key",
        {"kind": kind, "keys": list(keys)},
    )
    database.execute(
        "DELETE FROM visits WHERE id = ANY(%s) AND outcome = %s", [unblocked_keys, OutcomeCode.REMOVED.value]
    )
    return len(unblocked_keys)


def load_blocked_outlets(database: Database) -> set[str]:
    """Return the outlet names on the blocklist."""
    return set(database.fetch_column("SELECT key FROM removed WHERE kind = 'outlet'"))


def list_article_ids(database: Database, source_names: Collection[str]) -> list[str]:
    """Return the sorted ids of the articles from `source_names`."""
    return database.fetch_column(
        "SELECT id FROM articles WHERE source = ANY(%s) ORDER BY id", [list(source_names)]
    )


def load_all_revisions(database: Database, article_ids: Sequence[str]) -> list[tuple[str, int, str, str]]:
    """Return (article id, revision number, title, text) for the current and earlier revisions of `article_ids`."""
    return database.fetch_rows(
        "SELECT id, revision, title, text FROM articles WHERE id = ANY(%(ids)s) "
        "UNION ALL SELECT article_id, revision, title, text FROM revisions WHERE article_id = ANY(%(ids)s)",
        {"ids": list(article_ids)},
    )


def delete_articles(database: Database, article_ids: Sequence[str], vector_keys: Sequence[str]) -> None:
    """Delete the articles with `article_ids`, everything copied or computed from them, and the `vector_keys` vectors.

    Their fetch records remain, without the URL, so that the crawler does not fetch them again.
    """
    database.execute(
        """
        DELETE FROM labels USING (
            SELECT title, text FROM articles WHERE id = ANY(%(ids)s)
            UNION SELECT title, text FROM revisions WHERE article_id = ANY(%(ids)s)
        ) AS deleted WHERE (labels.title, labels.text) = (deleted.title, deleted.text);
        DELETE FROM labels WHERE doc = ANY(%(ids)s);
        DELETE FROM vectors WHERE key = ANY(%(keys)s);
        DELETE FROM listings WHERE home IN (SELECT home FROM visits WHERE id = ANY(%(url_ids)s));
        DELETE FROM skips WHERE item IN (
            SELECT url FROM visits WHERE id = ANY(%(url_ids)s) UNION SELECT url FROM articles WHERE id = ANY(%(ids)s)
            UNION SELECT url FROM aliases WHERE article_id = ANY(%(ids)s)
        );
        DELETE FROM pages WHERE article_id = ANY(%(url_ids)s);
        UPDATE visits SET url = '', stored_as = NULL, outcome = %(removed)s, retry = false WHERE id = ANY(%(url_ids)s);
        """,
        {
            "ids": list(article_ids),
            "url_ids": _list_url_ids(database, article_ids),
            "keys": list(vector_keys),
            "removed": OutcomeCode.REMOVED.value,
        },
    )
    _delete_article_rows(database, article_ids)


def queue_deletion(database: Database, article_ids: Sequence[str]) -> None:
    """Cancel the queued work on `article_ids`, and queue the updates that their deletion needs. Call it before."""
    for stage in (Stage.PREPROCESS, Stage.SCORE, Stage.ENCODE, Stage.TAG):
        work_queue.remove_keys(database, stage, article_ids)
    if version_id := scoring_versions.load_active_state(database).version_id:
        days = scores.load_article_days(database, version_id, article_ids)
        work_queue.enqueue_keys(database, Stage.AGGREGATE, map(str, days))
    work_queue.enqueue_keys(database, Stage.INDEX, article_ids)


@contextmanager
def open_withdrawal(database: Database, article_ids: Sequence[str]) -> Iterator[list[str]]:
    """Open a transaction, delete `article_ids` in it, and yield the ids of their URLs.

    Unlike removal, this blocks nothing and keeps labels. The next run updates the index, aggregates and reprints.
    """
    with ExitStack() as stack:
        for lock_name in DELETION_LOCKS if article_ids else ():
            stack.enter_context(database.acquire_lock(lock_name))
        stack.enter_context(database.open_transaction())
        url_ids = _list_url_ids(database, article_ids)
        if article_ids:
            queue_deletion(database, article_ids)
            group_ids = set(reprints.load_group_ids(database, article_ids).values())
            reprint_ids = sorted(reprints.load_group_members(database, group_ids).keys() - set(article_ids))
            database.execute("DELETE FROM stories WHERE article_id = ANY(%s)", [reprint_ids])
            for stage in (Stage.PREPROCESS, Stage.INDEX):  # preprocessing links them again
                work_queue.enqueue_keys(database, stage, reprint_ids)
            # The real article will have the same id and revision number, which key a topic distribution.
            database.execute(
                "DELETE FROM vectors WHERE split_part(key, '.', 1) = ANY(%s)", [list(article_ids)]
            )
            _delete_article_rows(database, article_ids)
        yield url_ids


def _list_url_ids(database: Database, article_ids: Sequence[str]) -> list[str]:
    return [*article_ids, *(alias.id for alias in aliases.load_aliases(database, article_ids))]


def _delete_article_rows(database: Database, article_ids: Sequence[str]) -> None:
    for table in _ARTICLE_TABLES:
        database.execute(f"DELETE FROM {table} WHERE article_id = ANY(%s)", [list(article_ids)])
    database.execute("DELETE FROM articles WHERE id = ANY(%s)", [list(article_ids)])


def delete_crawl_data(
    database: Database, source_names: Collection[str], source_urls: Collection[str]
) -> None:
    """Delete the fetch records, pages, caches, crawls and poll times of `source_names` and `source_urls`."""
    database.execute(
        """
        DELETE FROM listings WHERE home IN (SELECT home FROM visits WHERE source = ANY(%(sources)s));
        DELETE FROM visits WHERE source = ANY(%(sources)s);
        DELETE FROM notices WHERE source = ANY(%(sources)s);
        DELETE FROM skips WHERE origin = ANY(%(sources)s);
        DELETE FROM pages WHERE source = ANY(%(sources)s);
        DELETE FROM crawls WHERE url = ANY(%(urls)s);
        DELETE FROM listings WHERE home = ANY(%(urls)s);
        DELETE FROM source_days WHERE url = ANY(%(urls)s);
        DELETE FROM tracked_sources WHERE url = ANY(%(urls)s);
        DELETE FROM polls WHERE home = ANY(%(urls)s);
        """,
        {"sources": list(source_names), "urls": list(source_urls)},
    )
