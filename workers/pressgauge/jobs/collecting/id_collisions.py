"""Detection of an import that would overwrite unrelated articles with the same ids, as when files number from 1."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import regex

from pressgauge.articles import Article
from pressgauge.errors import UserError
from pressgauge.report.formatting import format_single_line
from pressgauge.store import articles
from pressgauge.store.database import Database

_MIN_COLLISIONS = 5  # per batch; a single article may legitimately be rewritten
_MIN_WORD_OVERLAP = 0.3  # the share of the shorter text's words that an edit retains
# Shorter words are common to all texts. In scripts without spaces, each character counts as a word.
_WORD_PATTERN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\w{4,}")
_COMPARED_TEXT_LENGTH = 2000  # characters


def check_id_collisions(
    database: Database, path: Path, batches: Iterable[list[Article]]
) -> Iterator[list[Article]]:
    """Yield `batches`, read from `path`. Raise UserError at one whose replacements are mostly unrelated articles."""
    previous_batch: dict[str, Article] = {}  # it may not be stored yet
    for batch in batches:
        rows = [(article.id, article) for article in batch if article.given_id]
        stored_articles = articles.load_articles(
            database, [article_id for article_id, article in rows if not article.normalized_url]
        )
        articles_by_id = {record.id: record.article for record in stored_articles} | previous_batch
        pairs = [(articles_by_id.setdefault(article_id, article), article) for article_id, article in rows]
        # Rows that share both a URL and a given id are the same page, however much it has changed.
        replacements = [
            (old, new)
            for old, new in pairs
            if old is not new and (not new.normalized_url or old.given_id != new.given_id)
        ]
        collisions = [(old, new) for old, new in replacements if _are_unrelated(old, new)]
        if len(collisions) >= max(_MIN_COLLISIONS, len(replacements) / 2):
            raise _build_collision_error(path, *collisions[0])
        previous_batch = dict(rows)
        yield batch


def _build_collision_error(path: Path, old_article: Article, new_article: Article) -> UserError:
    old_title = format_single_line(old_article.title or old_article.text, 40)
    new_title = format_single_line(new_article.title or new_article.text, 40)
    column, value = ("url", new_article.url) if new_article.normalized_url else ("id", new_article.given_id)
    alternative = "" if new_article.normalized_url else ", or give it a `source` or a --corpus of its own"
    return UserError(
        f"{path} would replace other articles with the same {column} ({value!r:.80} is {old_title!r}, and here "
        f"{new_title!r}); drop its `{column}` column{alternative}."
    )


def _are_unrelated(old_article: Article, new_article: Article) -> bool:
    """Return whether the title or the text differs, and the articles share too few words for that to be an edit."""
    value_pairs = [(old_article.title, new_article.title), (old_article.text, new_article.text)]
    if not any(old_value and new_value and old_value != new_value for old_value, new_value in value_pairs):
        return False
    old_words = _extract_words(old_article)
    new_words = _extract_words(new_article)
    return len(old_words & new_words) < _MIN_WORD_OVERLAP * min(len(old_words), len(new_words))


def _extract_words(article: Article) -> set[str]:
    return set(_WORD_PATTERN.findall(f"{article.title} {article.text[:_COMPARED_TEXT_LENGTH]}".lower()))
