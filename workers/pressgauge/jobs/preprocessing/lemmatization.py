"""Finds the language, lemmas and reprints of each new or edited article, once."""

import logging
from collections import defaultdict
from collections.abc import Container, Sequence

from pressgauge.articles import Article
from pressgauge.jobs.preprocessing import reprints
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas, scoring_versions, work_queue
from pressgauge.store.articles import load_articles
from pressgauge.store.database import Database
from pressgauge.text.languages import detect
from pressgauge.text.lemmas import is_installed, lemmatize

log = logging.getLogger(__name__)

PREPROCESSING_BATCH_SIZE = 2000


def preprocess_articles(workspace: Workspace) -> int:
    """Drain the preprocessing queue of `workspace`, link the reprints, and return the count of articles processed.

    Articles without lemmas are queued again first, if the extra for their language is now installed.
    """
    for language in filter(is_installed, lemmas.list_unlemmatized_languages(workspace.database)):
        lemmas.requeue_unlemmatized_articles(workspace.database, language)
    article_count = work_queue.drain_queue_in_parallel(
        workspace.database, work_queue.Stage.PREPROCESS, PREPROCESSING_BATCH_SIZE, _preprocess_batch
    )
    reprints.link_reprints(workspace)
    if article_count:
        log.info("Preprocessed %s articles", f"{article_count:,}")
    return article_count


def lemmatize_articles(
    articles: Sequence[Article], required_languages: Container[str] | None = None
) -> tuple[list[str], list[str]]:
    """Return the language and the lemma stream of each of `articles`, as two parallel lists.

    A missing extra is an error for a language in `required_languages`, or for any language if that is None.
    Otherwise the articles in that language get empty streams.
    """
    texts = [f"{article.title}\n{article.text}" for article in articles]
    languages = detect_article_languages(articles)
    streams_by_row: dict[int, str] = {}
    for language, rows in group_rows_by_language(languages).items():
        if required_languages is None or language in required_languages or is_installed(language):
            streams_by_row.update(zip(rows, lemmatize([texts[row] for row in rows], language), strict=True))
    return languages, [streams_by_row.get(row, "") for row in range(len(articles))]


def detect_article_languages(articles: Sequence[Article]) -> list[str]:
    """Return the language of each of `articles`: its own if it has one, or else the detected one."""
    detected_languages = iter(
        detect([f"{article.title}\n{article.text}" for article in articles if not article.language])
    )
    return [article.language or next(detected_languages) for article in articles]


def group_rows_by_language(languages: Sequence[str]) -> dict[str, list[int]]:
    """Return the indices in `languages` at which each language occurs, sorted by language."""
    rows_by_language = defaultdict(list)
    for row, language in enumerate(languages):
        rows_by_language[language].append(row)
    return dict(sorted(rows_by_language.items()))


def _preprocess_batch(database: Database, article_ids: list[str]) -> None:
    stored_articles = load_articles(database, article_ids)
    version = scoring_versions.find_active_version(database)
    languages, streams = lemmatize_articles(
        [stored_article.article for stored_article in stored_articles], version.model_ids if version else ()
    )
    rows = [
        (
            stored_article.id,
            stored_article.row_version,
            language,
            stream if stream or is_installed(language) else None,
        )
        for stored_article, language, stream in zip(stored_articles, languages, streams, strict=True)
    ]
    lemmas.save_lemmas(database, rows)
    days = reprints.update_signatures(database, stored_articles, streams)
    for stage in (work_queue.Stage.SCORE, work_queue.Stage.TAG):
        work_queue.enqueue_keys(database, stage, article_ids)
    # Last, since other workers wait for the same days.
    work_queue.enqueue_keys(database, work_queue.Stage.LINK_REPRINTS, days)
