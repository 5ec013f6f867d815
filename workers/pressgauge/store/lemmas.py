"""Each article's language and lemma stream, in the `terms` table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from pressgauge.articles import POSTS_CORPUS, Period
from pressgauge.store import work_queue
from pressgauge.store.database import Database


@dataclass(frozen=True, slots=True)
class PreprocessedArticle:
    """The fields that scoring reads, of an article whose lemmas are up to date."""

    id: str
    revision: int  # counts changes to the title or text
    row_version: int  # counts changes to any column
    language: str
    corpus: str
    source: str
    published_at: datetime | None
    section: str | None
    title: str
    lead: str  # the start of the text
    lead_lemmas: str  # the start of the lemma stream


def save_lemmas(database: Database, rows: Iterable[tuple[str, int, str, str | None]]) -> None:
    """Upsert `rows` of (article id, row version, language, lemma stream).

    The stream is None while the extra for the language is not installed.
    """
    database.upsert_rows("terms", ["article_id"], ["stamp", "language", "lemmas"], rows)


def load_preprocessed_articles(
    database: Database, article_ids: Sequence[str], lead_length: int
) -> list[PreprocessedArticle]:
    """Return the articles with `article_ids`, sorted by id, each with `lead_length` characters of text and lemmas.

    With a `lead_length` of 0, only an untitled article gets a lead, which serves as its title. An article edited
    since its preprocessing is omitted: it is queued again.
    """
    rows = database.fetch_rows(
        """
        SELECT id, revision, articles.stamp, terms.language, corpus, source, published_at, section, title,
            CASE WHEN %(lead_length)s > 0 OR title = ''
                THEN substr(text, 1, greatest(%(lead_length)s, 200)) ELSE '' END,
            CASE WHEN %(lead_length)s > 0 THEN coalesce(substr(lemmas, 1, %(lead_length)s), '') ELSE '' END
        FROM articles JOIN terms ON (article_id, terms.stamp) = (id, articles.stamp)
        WHERE id = ANY(%(article_ids)s) AND article_id = ANY(%(article_ids)s) ORDER BY id
        """,
        {"article_ids": list(article_ids), "lead_length": lead_length},
    )
    return [PreprocessedArticle(*row) for row in rows]


def load_lemma_streams(database: Database, article_ids: Sequence[str]) -> list[str]:
    """Return the lemma streams of `article_ids` in that order, with "" for an article that has none."""
    streams_by_id: dict[str, str] = dict(
        database.fetch_rows(
            "SELECT article_id, lemmas FROM terms WHERE article_id = ANY(%s)", [list(article_ids)]
        )
    )
    return [streams_by_id.get(article_id) or "" for article_id in article_ids]


def count_articles_by_language(database: Database) -> dict[str, int]:
    """Return the count of preprocessed articles by language, largest first, omitting the unknown language."""
    return dict(
        database.fetch_rows(
            "SELECT language, count(*) FROM terms WHERE language <> 'und' GROUP BY 1 ORDER BY 2 DESC, 1"
        )
    )


def sample_article_ids(database: Database, language: str, limit: int) -> list[str]:
    """Return the ids of at most `limit` articles in `language`.

    Ids are hashes, so the lowest ones are a uniform sample, and the same one on every call.
    """
    return database.fetch_column(
        "SELECT article_id FROM terms WHERE language = %s ORDER BY article_id LIMIT %s", [language, limit]
    )


def sample_source_article_ids(
    database: Database, language: str, sources: Sequence[str], limit: int
) -> list[str]:
    """Return a uniform sample of at most `limit` ids of the articles of `sources` in `language`."""
    return database.fetch_column(
        "SELECT id FROM articles JOIN terms ON article_id = id "
        "WHERE terms.language = %s AND source = ANY(%s) ORDER BY id LIMIT %s",
        [language, list(sources), limit],
    )


def sample_training_corpus(
    database: Database, language: str, period: Period, timezone: str, limit: int, *, include_posts: bool
) -> list[tuple[str, str]]:
    """Return (lemma stream, source) for a uniform sample of at most `limit` articles in `language`.

    The days of `period` are in `timezone`. Posts are sampled only with `include_posts`.
    """
    return database.fetch_rows(
        """
        SELECT lemmas, source FROM terms JOIN articles ON id = article_id
        WHERE terms.language = %(language)s AND lemmas IS NOT NULL AND (%(include_posts)s OR corpus <> %(posts_corpus)s)
            AND (%(is_unbounded)s OR (published_at AT TIME ZONE %(timezone)s)::date
                BETWEEN %(first_day)s AND %(last_day)s)
        ORDER BY article_id LIMIT %(limit)s
        """,
        {
            "language": language,
            "posts_corpus": POSTS_CORPUS,
            "include_posts": include_posts,
            "is_unbounded": period == Period(),
            "timezone": timezone,
            "first_day": period.first or date.min,
            "last_day": period.last or date.max,
            "limit": limit,
        },
    )


def find_last_publication_day(database: Database, language: str, timezone: str) -> date | None:
    """Return the latest publication day in `timezone` of the articles in `language`, ignoring future dates."""
    return database.fetch_value(
        "SELECT (published_at AT TIME ZONE %s)::date FROM articles JOIN terms ON article_id = id "
        "WHERE terms.language = %s AND published_at <= now() ORDER BY published_at DESC LIMIT 1",
        [timezone, language],
    )


def list_recently_stored_ids(database: Database, language: str, limit: int) -> list[str]:
    """Return the ids of the `limit` most recently stored articles in `language`."""
    return database.fetch_column(
        "SELECT id FROM articles JOIN terms ON article_id = id "
        "WHERE terms.language = %s ORDER BY stored_at DESC, id LIMIT %s",
        [language, limit],
    )


def list_unlemmatized_languages(database: Database) -> list[str]:
    """Return the languages of the articles that got no lemmas because an extra was not installed."""
    return database.fetch_column("SELECT DISTINCT language FROM terms WHERE lemmas IS NULL ORDER BY 1")


def requeue_unlemmatized_articles(database: Database, language: str) -> None:
    """Queue the articles in `language` that have no lemmas for preprocessing again."""
    with database.open_transaction():
        article_ids = database.fetch_column(
            "UPDATE articles SET stamp = stamp + 1 "
            "WHERE id IN (SELECT article_id FROM terms WHERE language = %s AND lemmas IS NULL) RETURNING id",
            [language],
        )
        work_queue.enqueue_keys(database, work_queue.Stage.PREPROCESS, article_ids)
