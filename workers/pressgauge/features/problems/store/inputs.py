"""SQL for the inputs of problem detection: the candidate articles and the raters' term labels."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

from pressgauge.articles import POSTS_CORPUS, Period
from pressgauge.store.database import Database


class CandidateArticle(NamedTuple):
    """An article that detection considers, with its score on the configured criterion."""

    id: str
    title: str
    outlet: str
    day: date | None
    section: str | None
    score: float | None


class TermLabel(NamedTuple):
    """One rater's label of one term."""

    term: str
    rater: str
    is_social: bool


def load_candidate_articles(
    database: Database, version_id: int, score_index: int | None, language: str, period: Period, limit: int
) -> list[CandidateArticle]:
    """Return the latest `limit` articles of `language` in `period`, oldest first and undated last.

    `score_index` selects one of the scores of `version_id`. Posts are returned only if no other article matches.
    """
    for use_posts in (False, True):
        if rows := database.fetch_rows(
            """
            SELECT id, title, outlet, day, section, score FROM (
                SELECT id, title, outlet, day, section, scores[%(score_index)s::integer + 1] AS score, published_at
                FROM articles a JOIN scores s ON (version_id, s.article_id) = (%(version_id)s, id)
                    JOIN terms t ON t.article_id = id
                WHERE t.language = %(language)s AND lemmas <> '' AND (a.corpus = %(posts_corpus)s) = %(use_posts)s
                    AND (%(is_unbounded)s OR day BETWEEN %(first_day)s AND %(last_day)s)
                ORDER BY published_at DESC NULLS LAST, id LIMIT %(limit)s
            ) latest ORDER BY published_at, id
            """,
            {
                "version_id": version_id,
                "score_index": score_index,
                "language": language,
                "posts_corpus": POSTS_CORPUS,
                "use_posts": use_posts,
                "limit": limit,
                "is_unbounded": period == Period(),
                "first_day": period.first or date.min,
                "last_day": period.last or date.max,
            },
        ):
            break
    return list(map(CandidateArticle._make, rows))


def load_term_labels(database: Database, language: str) -> list[TermLabel]:
    """Return all raters' labels in `language`, oldest first."""
    rows = database.fetch_rows(
        "SELECT term, rater, is_social FROM term_labels WHERE language = %s ORDER BY labelled_at, term, rater",
        [language],
    )
    return list(map(TermLabel._make, rows))


def save_term_labels(database: Database, language: str, labels: Iterable[TermLabel]) -> None:
    """Save `labels` in `language`. Each replaces the same rater's earlier label of the term."""
    rows = [(language, label.term, label.rater, label.is_social, datetime.now(UTC)) for label in labels]
    database.upsert_rows("term_labels", ["language", "term", "rater"], ["is_social", "labelled_at"], rows)


def delete_term_labels(database: Database, language: str, terms: Sequence[str], rater: str) -> list[str]:
    """Delete the labels of `rater` for `terms` in `language`, and return the terms that had one."""
    return database.fetch_column(
        "DELETE FROM term_labels WHERE (language, rater) = (%s, %s) AND term = ANY(%s) RETURNING term",
        [language, rater, list(terms)],
    )


def has_articles_before(database: Database, version_id: int, language: str, day: date) -> bool:
    """Return whether `version_id` has scored an article in `language` that was published before `day`."""
    return database.fetch_value(
        "SELECT EXISTS (SELECT FROM scores JOIN terms USING (article_id) "
        "WHERE (version_id, language) = (%s, %s) AND day < %s)",
        [version_id, language, day],
    )


def list_labeled_languages(database: Database) -> list[str]:
    """Return the sorted codes of the languages that have a term label."""
    return database.fetch_column("SELECT DISTINCT language FROM term_labels ORDER BY 1")
