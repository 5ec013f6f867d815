"""Reference corpora: documents that exemplify a criterion."""

from collections.abc import Sequence

from pressgauge.articles import Article, hash_strings
from pressgauge.store.articles import SaveCounts
from pressgauge.store.database import Database


def save_documents(
    database: Database,
    criterion: str,
    documents: Sequence[Article],
    languages: Sequence[str],
    lemma_streams: Sequence[str],
) -> SaveCounts:
    """Add `documents` to the reference corpus of `criterion`, and return how many were new.

    `languages` and `lemma_streams` are parallel to `documents`. A document's id is a hash of its title and text.
    """
    rows = [
        (
            criterion,
            hash_strings(document.title, document.text),
            document.title,
            document.text,
            language,
            stream,
        )
        for document, language, stream in zip(documents, languages, lemma_streams, strict=True)
    ]
    previous_count = _count_documents(database, criterion)
    database.upsert_rows(
        "reference_documents", ["criterion", "id"], ["title", "text", "language", "lemmas"], rows
    )
    new_count = _count_documents(database, criterion) - previous_count
    return SaveCounts(new_count=new_count, unchanged_count=len(rows) - new_count)


def load_lemma_streams(database: Database, criterion: str, language: str, limit: int) -> list[str]:
    """Return the lemma streams of at most `limit` reference documents of `criterion` in `language`."""
    return database.fetch_column(
        "SELECT lemmas FROM reference_documents WHERE criterion = %s AND language = %s ORDER BY id LIMIT %s",
        [criterion, language, limit],
    )


def load_document_counts(database: Database) -> list[tuple[str, str, int]]:
    """Return sorted (criterion, language, document count) tuples."""
    return database.fetch_rows(
        "SELECT criterion, language, count(*) FROM reference_documents GROUP BY 1, 2 ORDER BY 1, 2"
    )


def _count_documents(database: Database, criterion: str) -> int:
    return database.fetch_value("SELECT count(*) FROM reference_documents WHERE criterion = %s", [criterion])


def delete_documents(database: Database, criterion: str) -> int:
    """Delete the reference corpus of `criterion`, and return its document count."""
    return len(
        database.fetch_rows("DELETE FROM reference_documents WHERE criterion = %s RETURNING 1", [criterion])
    )
