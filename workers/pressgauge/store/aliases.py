"""The `aliases` table, which maps further URLs to their articles, and the lookup of articles by their text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from pressgauge.articles import Article, list_url_ids
from pressgauge.store.database import Database

_MAX_ARTICLES_PER_TEXT = 400  # bounds the cost of a text that thousands of posts share


class AliasKind(StrEnum):
    """How an alias was found. The values are stored."""

    COPY = "copy"  # it was listed, and has the article
    REDIRECT = "redirect"  # it was listed, and redirects to the article
    ORIGIN = "origin"  # the redirect through which the article was first found
    TARGET = "target"  # a listed URL redirects to it


@dataclass(frozen=True, slots=True)
class Alias:
    """A URL that leads to an article whose id is not that URL's."""

    id: str  # of the URL
    article_id: str
    url: str
    kind: AliasKind


def save_aliases(database: Database, aliases: Sequence[Alias]) -> None:
    """Upsert `aliases`."""
    rows = [(alias.id, alias.article_id, alias.url, alias.kind.value) for alias in aliases]
    database.upsert_rows("aliases", ["id"], ["article_id", "url", "kind"], rows)


def load_alias_targets(database: Database, url_ids: Collection[str]) -> dict[str, str]:
    """Return the article id of each of `url_ids` that is an alias."""
    return dict(database.fetch_rows("SELECT id, article_id FROM aliases WHERE id = ANY(%s)", [list(url_ids)]))


def load_aliases(database: Database, article_ids: Collection[str]) -> list[Alias]:
    """Return the aliases of `article_ids`."""
    query = "SELECT id, article_id, url, kind FROM aliases WHERE article_id = ANY(%s) ORDER BY id"
    return [
        Alias(url_id, article_id, url, AliasKind(kind))
        for url_id, article_id, url, kind in database.fetch_rows(query, [list(article_ids)])
    ]


def find_article_id(database: Database, url: str) -> str | None:
    """Return the id of the stored article at `url`, which is the latest one if the URL was reused, or None."""
    return database.fetch_value(
        "SELECT articles.id FROM unnest(%s::text[]) WITH ORDINALITY AS url_ids (id, position) "
        "LEFT JOIN aliases USING (id) JOIN articles ON articles.id = coalesce(article_id, url_ids.id) "
        "ORDER BY position",
        [list_url_ids(url)],
    )


def load_articles_by_text(database: Database, texts_by_hash: dict[str, str]) -> list[tuple[str, Article]]:
    """Return (id, article) for the articles that have a text in `texts_by_hash`, without their counters."""
    rows = database.fetch_rows(
        """
        SELECT hash, matches.* FROM unnest(%s::text[]) AS hash, LATERAL (
            SELECT id, title, url, source, published_at, corpus, date_from FROM articles
            WHERE md5(text)::uuid = hash::uuid AND text <> '' LIMIT %s
        ) AS matches
        """,
        [list(texts_by_hash), _MAX_ARTICLES_PER_TEXT],
    )
    return [
        (
            article_id,
            Article(
                title, texts_by_hash[text_hash], url, source, published_at, corpus=corpus, date_from=date_from
            ),
        )
        for text_hash, article_id, title, url, source, published_at, corpus, date_from in rows
    ]


def list_ids_by_headline(database: Database, articles: Sequence[Article]) -> list[str]:
    """Return the ids of the stored articles that have the source, publication time and title of one of `articles`."""
    return database.fetch_column(
        "SELECT id FROM unnest(%s::text[], %s::timestamptz[], %s::text[]) AS headlines (source, published_at, title) "
        "JOIN articles USING (source, published_at, title)",
        [
            [article.source for article in articles],
            [article.published_at for article in articles],
            [article.title for article in articles],
        ],
    )
