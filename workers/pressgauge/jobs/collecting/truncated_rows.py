"""Protection of an article's full text and time of day from an imported row that has only a snippet or a date."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, time, tzinfo

from pressgauge.articles import Article
from pressgauge.store import articles
from pressgauge.store.database import Database

_MAX_SNIPPET_LENGTH = 1000  # characters
_TRUNCATION_MARKER_PATTERN = re.compile(r"(…|\.\.\.)\]?$|\[\+\d+ chars\]$")

type ArticleBatch = list[tuple[str, Article]]  # each article with its id


def restore_truncated_rows(
    database: Database, zone: tzinfo, batches: Iterable[ArticleBatch]
) -> Iterator[ArticleBatch]:
    """Yield `batches`, with each snippet and each date without a time completed from the existing article.

    Midnight in `zone` counts as a date without a time.
    """
    previous_batch: dict[str, Article] = {}  # it may not be stored yet
    for batch in batches:
        candidate_ids = [
            article_id
            for article_id, article in batch
            if _is_short(article.text) or not _has_time(article.published_at, zone)
        ]
        stored_articles = articles.load_articles(database, candidate_ids)
        articles_by_id = {record.id: record.article for record in stored_articles} | previous_batch
        restored_batch: ArticleBatch = []
        for article_id, article in batch:
            if old_article := articles_by_id.get(article_id):
                article = _restore_text_and_time(old_article, article, zone)
                articles_by_id[article_id] = articles.merge_articles(old_article, article)
            else:
                articles_by_id[article_id] = article
            restored_batch.append((article_id, article))
        previous_batch = {article_id: articles_by_id[article_id] for article_id, _ in batch}
        yield restored_batch


def _restore_text_and_time(old_article: Article, new_article: Article, zone: tzinfo) -> Article:
    if new_article.text and _is_snippet(new_article.text, old_article.text):
        new_article = replace(new_article, text=old_article.text)
    old_time = old_article.published_at
    new_time = new_article.published_at
    if (
        old_time
        and new_time
        and not _has_time(new_time, zone)
        and old_time.astimezone(zone).date() == new_time.astimezone(zone).date()
    ):
        return replace(new_article, published_at=old_time, date_from=old_article.date_from)
    return new_article


def _is_snippet(text: str, full_text: str) -> bool:
    """A snippet must be under half as long as `full_text`, because an edit may drop the last paragraph."""
    if not _is_short(text) or len(text) >= len(full_text) / 2:
        return False
    has_marker = bool(_TRUNCATION_MARKER_PATTERN.search(text))
    return has_marker or " ".join(text.split()) in " ".join(full_text.split())


def _is_short(text: str) -> bool:
    return len(text) <= _MAX_SNIPPET_LENGTH


def _has_time(published_at: datetime | None, zone: tzinfo) -> bool:
    return published_at is not None and published_at.astimezone(zone).time() != time.min
