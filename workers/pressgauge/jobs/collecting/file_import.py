"""Import of articles from files."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from more_itertools import chunked, constrained_batches

from pressgauge.articles import Article
from pressgauge.errors import UserError
from pressgauge.importers.file_import import ArticleRow, BadRow, read_articles
from pressgauge.jobs.collecting import id_collisions, truncated_rows
from pressgauge.jobs.collecting.truncated_rows import ArticleBatch
from pressgauge.jobs.workspace import Workspace
from pressgauge.outcomes import OutcomeCode
from pressgauge.store import articles, skips
from pressgauge.store.articles import SaveCounts
from pressgauge.store.database import Database
from pressgauge.store.identity import ArticleResolver

log = logging.getLogger(__name__)

MAX_BATCH_ROWS = 4000
MAX_BATCH_CHARACTERS = 8_000_000
MAX_REPORTED_BAD_ROWS = 5
_MAX_DEFERRED_ARTICLES = 50_000  # they are held in memory


@dataclass(frozen=True)
class FileImportResult:
    """What the import of one file saved and skipped."""

    save_counts: SaveCounts
    bad_row_count: int
    first_bad_rows: list[BadRow]  # at most MAX_REPORTED_BAD_ROWS


def import_file(workspace: Workspace, path: Path, **options: Any) -> FileImportResult:
    """Store the valid rows of `path` as articles, and record the others as skipped. A second import adds nothing.

    `options` are those of `read_articles`. Raise UserError if no row is valid, or if the file's ids collide with those
    of unrelated articles.
    """

    def save_batches(batches: Iterable[list[Article]]) -> Iterator[SaveCounts]:
        checked_batches = id_collisions.check_id_collisions(workspace.database, path, batches)
        return _save_articles(workspace, _resolve_articles(workspace.database, path, checked_batches))

    return import_rows(workspace, path, options, save_batches)


def import_rows(
    workspace: Workspace,
    path: Path,
    options: dict[str, Any],
    save_batches: Callable[[Iterable[list[Article]]], Iterable[SaveCounts]],
) -> FileImportResult:
    """Pass the valid rows of `path`, read with `options`, to `save_batches`, and record the others as skipped."""
    database = workspace.database
    origin = str(path.resolve())
    bad_row_count = 0
    first_bad_rows: list[BadRow] = []

    def iter_valid_batches() -> Iterator[list[Article]]:
        nonlocal bad_row_count, first_bad_rows
        rows = read_articles(path, workspace.settings.zone_info, **options)
        for batch in constrained_batches(
            rows, MAX_BATCH_CHARACTERS, MAX_BATCH_ROWS, _count_characters, strict=False
        ):
            bad_rows = [row for row in batch if isinstance(row, BadRow)]
            skips.save_skips(database, origin, {row.location: row.reason for row in bad_rows})
            bad_row_count += len(bad_rows)
            first_bad_rows = (first_bad_rows + bad_rows)[:MAX_REPORTED_BAD_ROWS]
            yield [row.article for row in batch if isinstance(row, ArticleRow)]

    skips.delete_skips(database, origin)
    save_counts = sum(save_batches(iter_valid_batches()), SaveCounts())
    if save_counts == SaveCounts():
        cause = next((f"{row.location}: {row.reason}" for row in first_bad_rows), "it has no rows")
        raise UserError(f"{path} holds no article ({cause}); each row needs a `title` or a `text`.")
    return FileImportResult(save_counts, bad_row_count, first_bad_rows)


def _resolve_articles(
    database: Database, path: Path, batches: Iterable[list[Article]]
) -> Iterator[ArticleBatch]:
    """Yield `batches` with ids, aliases resolved. A worse copy loses its text, and is recorded as skipped in `path`."""
    previous_batch: dict[str, Article] = {}  # it may not be stored yet
    worse_copy_count = 0
    for batch in batches:
        resolver = ArticleResolver(database, batch, unsaved_articles=previous_batch)
        resolutions = list(map(resolver.resolve_article, batch))
        resolver.save_aliases()
        worse_copies = [item for item in resolutions if item.code is OutcomeCode.WORSE_COPY]
        reasons = {item.article.url or item.article_id: item.code.value for item in worse_copies}
        skips.save_skips(database, str(path.resolve()), reasons)
        worse_copy_count += len(worse_copies)
        previous_batch = {
            item.article_id: resolver.get_article(item.article_id)
            for item in resolutions
            if item.code is OutcomeCode.STORED
        }
        yield [(item.article_id, item.article) for item in resolutions]
    if worse_copy_count:
        log.warning(
            "%s: kept the stored text for %d far shorter or unrelated rows; `pressgauge skipped` lists them",
            path,
            worse_copy_count,
        )


def _save_articles(workspace: Workspace, batches: Iterable[ArticleBatch]) -> Iterator[SaveCounts]:
    """Write each batch on two connections while the next one is read.

    Rows are partitioned by id, so that the rows of one article are written on the same connection, in order.
    """
    database = workspace.database
    zone = workspace.settings.zone_info
    pending_writes: list[Future[SaveCounts]] = []
    with (
        closing(database.open_new_connection()) as even_connection,
        closing(database.open_new_connection()) as odd_connection,
        ThreadPoolExecutor(2) as pool,
    ):
        for batch in truncated_rows.restore_truncated_rows(
            database, zone, _defer_old_revisions(database, batches)
        ):
            partitions: list[ArticleBatch] = [[], []]
            for article_id, article in batch:
                partitions[int(article_id[0], 16) % 2].append((article_id, article))
            yield from map(Future.result, pending_writes)
            pending_writes = [
                pool.submit(articles.save_articles_by_id, connection, partition)
                for connection, partition in zip((even_connection, odd_connection), partitions, strict=True)
            ]
        yield from map(Future.result, pending_writes)


def _defer_old_revisions(database: Database, batches: Iterable[ArticleBatch]) -> Iterator[ArticleBatch]:
    """Yield `batches`. A row that repeats an old revision waits for its article's next row, or for the end.

    Otherwise every import of a file with two revisions of an article would restore the first and then the second.
    """
    deferred_rows: dict[str, ArticleBatch] = {}
    for rows in batches:
        ready_rows: ArticleBatch = []
        old_revisions = articles.load_replaced_texts(database, [article_id for article_id, _ in rows])
        for article_id, article in rows:
            is_old_revision = old_revisions and (article_id, article.title, article.text) in old_revisions
            if is_old_revision and len(deferred_rows) < _MAX_DEFERRED_ARTICLES:
                deferred_rows.setdefault(article_id, []).append((article_id, article))
            else:
                ready_rows += [*deferred_rows.pop(article_id, ()), (article_id, article)]
        yield ready_rows
    yield from (list(chain(*row_groups)) for row_groups in chunked(deferred_rows.values(), MAX_BATCH_ROWS))


def _count_characters(row: ArticleRow | BadRow) -> int:
    return len(row.article.title) + len(row.article.text) if isinstance(row, ArticleRow) else 0
