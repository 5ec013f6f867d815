"""Articles and their revisions."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from operator import add

from pressgauge.articles import Article
from pressgauge.store import work_queue
from pressgauge.store.database import Database, DatabaseRow

# In the order of the fields of `Article`, and of the values of `_to_row`.
_ARTICLE_COLUMNS = [
    "title",
    "text",
    "url",
    "source",
    "published_at",
    "language",
    "section",
    "views",
    "comments",
    "shares",
    "given_id",
    "corpus",
    "date_from",
]

# A later copy of an article overwrites the columns that it has values for. A bare host does not replace a source name.
_MERGE_SQL_BY_COLUMN = {
    **{column: f"coalesce(nullif(excluded.{column}, ''), articles.{column})" for column in ("title", "text")},
    "source": "CASE WHEN articles.source <> '' AND (excluded.source = '' OR strpos(excluded.source, '.') > 0 "
    "AND strpos(lower(excluded.url), excluded.source) > 0) THEN articles.source ELSE excluded.source END",
    **{
        column: f"coalesce(excluded.{column}, articles.{column})"
        for column in ("published_at", "date_from", "language", "section", "views", "comments", "shares")
    },
}
_TEXT_CHANGED_SQL = "(excluded.title NOT IN ('', articles.title) OR excluded.text NOT IN ('', articles.text))"


@dataclass(frozen=True)
class SaveCounts:
    """How many articles of a batch had each outcome. Instances add up field by field."""

    new_count: int = 0
    changed_count: int = 0
    unchanged_count: int = 0
    blocked_count: int = 0  # on the blocklist, and so not stored

    def __add__(self, other: SaveCounts) -> SaveCounts:
        return SaveCounts(*map(add, astuple(self), astuple(other), strict=True))


@dataclass(frozen=True, slots=True)
class StoredArticle:
    """An article with its id and row version in the database."""

    id: str
    row_version: int  # counts changes to any column
    article: Article


def save_articles(database: Database, articles: Sequence[Article]) -> SaveCounts:
    """Store new `articles` and changes to known ones, queue both for preprocessing, and return the counts."""
    return save_articles_by_id(database, [(article.id, article) for article in articles])


def save_articles_by_id(database: Database, articles: Sequence[tuple[str, Article]]) -> SaveCounts:
    """Run `save_articles` on `articles` given as (id, article) pairs. Copies with the same id are merged in order."""
    articles_by_id: dict[str, Article] = {}
    for article_id, article in articles:
        articles_by_id[article_id] = (
            merge_articles(articles_by_id[article_id], article) if article_id in articles_by_id else article
        )
    columns = ", ".join(["id", *_ARTICLE_COLUMNS])
    merged_values = ", ".join(_MERGE_SQL_BY_COLUMN.values())
    stored_values = ", ".join(f"articles.{column}" for column in _MERGE_SQL_BY_COLUMN)
    rows = [(article_id, *_to_row(article)) for article_id, article in articles_by_id.items()]
    with database.stage_rows("articles", ["id", *_ARTICLE_COLUMNS], rows) as staging_table:
        blocked_rows = database.fetch_rows(
            f"DELETE FROM {staging_table} WHERE EXISTS (SELECT FROM removed WHERE kind = 'article' AND key = id) "
            "OR EXISTS (SELECT FROM removed WHERE kind = 'outlet' AND key = source) RETURNING 1"
        )
        written_rows = database.fetch_rows(f"""
            WITH replaced_revisions AS (
                INSERT INTO revisions (article_id, revision, title, text)
                SELECT id, articles.revision, articles.title, articles.text
                FROM {staging_table} excluded JOIN articles USING (id) WHERE {_TEXT_CHANGED_SQL} ON CONFLICT DO NOTHING
            )
            INSERT INTO articles ({columns}) SELECT {columns} FROM {staging_table} ORDER BY id
            ON CONFLICT (id) DO UPDATE SET
                ({", ".join(_MERGE_SQL_BY_COLUMN)}) = ({merged_values}),
                stamp = articles.stamp + 1,
                revision = articles.revision + {_TEXT_CHANGED_SQL}::integer
            WHERE ({stored_values}) IS DISTINCT FROM ({merged_values})
            RETURNING id, xmax = 0
        """)
        work_queue.enqueue_keys(
            database, work_queue.Stage.PREPROCESS, [article_id for article_id, _ in written_rows]
        )
    new_count = sum(is_insert for _, is_insert in written_rows)
    return SaveCounts(
        new_count=new_count,
        changed_count=len(written_rows) - new_count,
        unchanged_count=len(articles) - len(written_rows) - len(blocked_rows),
        blocked_count=len(blocked_rows),
    )


def merge_articles(earlier: Article, later: Article) -> Article:
    """Return `earlier` updated with the values of `later`, as `_MERGE_SQL_BY_COLUMN` does for a stored article."""
    is_bare_host = "." in later.source and later.source in (later.url or "").lower()
    return replace(
        earlier,
        title=_merge_values(earlier.title, later.title),
        text=_merge_values(earlier.text, later.text),
        source=earlier.source
        if earlier.source and is_bare_host
        else _merge_values(earlier.source, later.source),
        published_at=_merge_values(earlier.published_at, later.published_at),
        date_from=_merge_values(earlier.date_from, later.date_from),
        language=_merge_values(earlier.language, later.language),
        section=_merge_values(earlier.section, later.section),
        views=_merge_values(earlier.views, later.views),
        comments=_merge_values(earlier.comments, later.comments),
        shares=_merge_values(earlier.shares, later.shares),
    )


def _merge_values[Value](earlier: Value, later: Value) -> Value:
    return earlier if later in (None, "") else later


def _to_row(article: Article) -> DatabaseRow:
    return (
        article.title,
        article.text,
        article.url,
        article.source,
        article.published_at,
        article.language,
        article.section,
        article.views,
        article.comments,
        article.shares,
        article.given_id,
        article.corpus,
        article.date_from,
    )


def load_articles(database: Database, article_ids: Sequence[str]) -> list[StoredArticle]:
    """Return those of `article_ids` that are stored, sorted by id."""
    rows = database.fetch_rows(
        f"SELECT id, stamp, {', '.join(_ARTICLE_COLUMNS)} FROM articles WHERE id = ANY(%s) ORDER BY id",
        [list(article_ids)],
    )
    return [
        StoredArticle(article_id, row_version, Article(*values)) for article_id, row_version, *values in rows
    ]


def load_articles_until(database: Database, source: str, latest: datetime, limit: int) -> list[StoredArticle]:
    """Return the last `limit` articles that `source` published until `latest`, sorted by id."""
    query = (
        "SELECT id FROM articles WHERE source = %s AND published_at <= %s ORDER BY published_at DESC LIMIT %s"
    )
    return load_articles(database, database.fetch_column(query, [source, latest, limit]))


def has_articles(database: Database) -> bool:
    """Return whether any article is stored."""
    return bool(database.fetch_value("SELECT EXISTS (SELECT FROM articles)"))


def count_articles_by_source(database: Database) -> dict[str, int]:
    """Return the count of stored articles by source."""
    return dict(database.fetch_rows("SELECT source, count(*) FROM articles GROUP BY source"))


@dataclass(frozen=True, slots=True)
class ArticleEngagement:
    """An article's engagement counters. None means that the counter is unknown."""

    id: str
    source: str
    published_at: datetime | None
    views: int | None
    comments: int | None
    shares: int | None
    reprints: int | None  # the other outlets in its reprint group


def load_recent_engagement(
    database: Database, limit: int, *, by_reprints: bool = False
) -> list[ArticleEngagement]:
    """Return the counters of the newest `limit` preprocessed articles that have views, comments or shares.

    With `by_reprints`, select those that have a signature instead, and so could have been reprinted.
    """
    required_value = "sketches.article_id" if by_reprints else "coalesce(views, comments, shares)"
    rows = database.fetch_rows(
        "SELECT id, articles.source, published_at, views, comments, shares, coalesce(outlets - 1, 0) FROM articles "
        "JOIN terms ON terms.article_id = id LEFT JOIN stories ON stories.article_id = id "
        "LEFT JOIN sketches ON sketches.article_id = id "
        f"WHERE {required_value} IS NOT NULL ORDER BY published_at DESC NULLS LAST, id LIMIT %s",
        [limit],
    )
    return [ArticleEngagement(*row) for row in rows]


@dataclass(frozen=True)
class ArticleRevision:
    """A title and text that an edit replaced."""

    revision: int
    title: str
    text: str
    replaced_at: datetime


def load_earlier_revisions(database: Database, article_id: str) -> list[ArticleRevision]:
    """Return the replaced revisions of `article_id`, oldest first."""
    rows = database.fetch_rows(
        "SELECT revision, title, text, replaced_at FROM revisions WHERE article_id = %s ORDER BY 1",
        [article_id],
    )
    return [ArticleRevision(*row) for row in rows]


def list_revised_ids(database: Database) -> list[str]:
    """Return the sorted ids of the articles that have earlier revisions."""
    return database.fetch_column("SELECT DISTINCT article_id FROM revisions ORDER BY 1")


def load_replaced_texts(database: Database, article_ids: Sequence[str]) -> set[tuple[str, str, str]]:
    """Return (article id, title, text) for each replaced revision of `article_ids`."""
    return set(
        database.fetch_rows(
            "SELECT article_id, title, text FROM revisions WHERE article_id = ANY(%s)", [list(article_ids)]
        )
    )


def find_ids_by_prefix(database: Database, prefix: str) -> list[str]:
    """Return at most two article ids that start with `prefix`, which is enough to detect an ambiguous one."""
    return database.fetch_column(
        "SELECT id FROM articles WHERE starts_with(id, %s) ORDER BY id LIMIT 2", [prefix]
    )
