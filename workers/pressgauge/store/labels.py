"""Users' labels of articles. A label's `name` is a criterion, a score class, or `EVENT_PREFIX` and an event."""

from collections.abc import Iterable
from dataclasses import dataclass

from pressgauge.articles import Article, hash_strings
from pressgauge.store.articles import StoredArticle
from pressgauge.store.database import Database

EVENT_PREFIX = "event:"  # starts the name of an event's labels, which no score depends on

_COLUMNS = ["target", "title", "text", "language", "section", "doc"]


@dataclass(frozen=True)
class Label:
    """A user's answer on whether a criterion, class or event applies to a text."""

    article: Article
    target: float | None  # from 0 (no) to 1 (yes); None is "cannot tell"
    document_id: str | None = None  # of the document that the text is, or is a part of


def save_labels(database: Database, name: str, labels: Iterable[Label]) -> None:
    """Store `labels` under `name`. Each replaces the label of the same title and text.

    Ids do not identify a label, since the ids of different files collide.
    """
    rows = [
        (
            name,
            _compute_label_key(label.article),
            label.target,
            label.article.title,
            label.article.text,
            label.article.language,
            label.article.section,
            label.document_id,
        )
        for label in labels
    ]
    database.upsert_rows("labels", ["name", "key"], _COLUMNS, rows)


def save_article_label(
    database: Database, name: str, stored_article: StoredArticle, target: float | None
) -> None:
    """Label `stored_article` with `target` under `name`, replacing the labels of its earlier revisions too."""
    with database.open_transaction():
        delete_document_labels(database, name, stored_article.id)
        save_labels(database, name, [Label(stored_article.article, target, stored_article.id)])


def load_article_labels(
    database: Database, names: list[str], stored_article: StoredArticle
) -> dict[str, float | None]:
    """Return the targets of `stored_article` for those of `names` that it has a label under.

    A label of its current revision takes precedence over that of an earlier one.
    """
    return dict(
        database.fetch_rows(
            "SELECT name, target FROM labels WHERE name = ANY(%(names)s) AND (key = %(key)s OR doc = %(article_id)s) "
            "ORDER BY key = %(key)s",
            {
                "names": names,
                "key": _compute_label_key(stored_article.article),
                "article_id": stored_article.id,
            },
        )
    )


def delete_labels(database: Database, name: str) -> int:
    """Delete every label under `name`, and return their count."""
    return len(database.fetch_rows("DELETE FROM labels WHERE name = %s RETURNING 1", [name]))


def delete_document_labels(database: Database, name: str, document_id: str) -> int:
    """Delete the labels of `document_id` under `name`, and return their count.

    If a stored article has that id, any label with its title and text is deleted too.
    """
    return len(
        database.fetch_rows(
            "DELETE FROM labels WHERE name = %(name)s AND (doc = %(document_id)s "
            "OR (title, text) IN (SELECT title, text FROM articles WHERE id = %(document_id)s)) RETURNING 1",
            {"name": name, "document_id": document_id},
        )
    )


def load_labels(database: Database, name: str) -> list[Label]:
    """Return the labels under `name`, in a stable order."""
    rows = database.fetch_rows(
        f"SELECT {', '.join(_COLUMNS)} FROM labels WHERE name = %s ORDER BY key", [name]
    )
    return [
        Label(Article(title=title, text=text, language=language, section=section), target, document_id)
        for target, title, text, language, section, document_id in rows
    ]


def load_labeled_titles(database: Database, name: str) -> list[tuple[str, str]]:
    """Return (title, lead) for each label under `name`. The lead is empty unless the title is blank."""
    return database.fetch_rows(
        "SELECT title, CASE WHEN trim(title) = '' THEN substr(text, 1, 200) ELSE '' END FROM labels WHERE name = %s",
        [name],
    )


def compute_label_fingerprint(database: Database) -> str:
    """Return a hash of the labels of all criteria and classes, which changes when any of them does."""
    return database.fetch_value(
        "SELECT md5(concat(string_agg(concat_ws(' ', name, key, target), ' ' ORDER BY name, key))) FROM labels "
        "WHERE NOT starts_with(name, %s)",
        [EVENT_PREFIX],
    )


def compute_event_fingerprint(database: Database, event: str) -> str:
    """Return a hash of the labels of `event`, which changes when any of them does."""
    return database.fetch_value(
        "SELECT md5(concat(string_agg(concat_ws(' ', key, target, doc), ' ' ORDER BY key))) "
        "FROM labels WHERE name = %s",
        [EVENT_PREFIX + event],
    )


def count_event_labels(database: Database) -> dict[str, int]:
    """Return the label count by event name."""
    rows = database.fetch_rows(
        "SELECT name, count(*) FROM labels WHERE starts_with(name, %s) GROUP BY 1", [EVENT_PREFIX]
    )
    return {name.removeprefix(EVENT_PREFIX): label_count for name, label_count in rows}


def load_used_names(database: Database) -> set[str]:
    """Return the criterion and class names that labels, ratings or reference documents are stored under."""
    return set(
        database.fetch_column(
            "SELECT name FROM labels WHERE NOT starts_with(name, %s) UNION SELECT criterion FROM ratings "
            "UNION SELECT criterion FROM reference_documents",
            [EVENT_PREFIX],
        )
    )


def _compute_label_key(article: Article) -> str:
    return hash_strings(article.title, article.text)
