"""The staged predictions of a tagging model that is not active yet, in the `sweeps` table."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pressgauge.store.database import Database, DatabaseRow


@dataclass(frozen=True)
class RetagRun:
    """One application of a new model to the stored articles. It resumes under the same `scope` and `model_id`."""

    scope: str  # such as one event; a scope has one run at a time
    model_id: str  # predictions that another model staged in the scope are computed again
    language: str | None = None  # None selects every language
    skip_queued_articles: bool = False  # for a caller that tags the queued articles next


@contextmanager
def open_activation(database: Database) -> Iterator[None]:
    """Open the transaction in which a tagging model is activated or deactivated.

    It waits for the running batches and removals, and blocks new ones until it ends. It locks the queue table,
    since an advisory lock could deadlock with a batch's queued rows, so it must be the outermost transaction.
    """
    with database.open_transaction():
        database.execute("LOCK TABLE pending IN EXCLUSIVE MODE")
        yield


def iter_unprocessed_batches(
    database: Database, retag_run: RetagRun, batch_size: int
) -> Iterator[dict[str, int]]:
    """Yield the preprocessed articles whose current row version `retag_run` has not processed.

    Each batch maps at most `batch_size` article ids to their row versions.
    """
    # A subquery always uses the index. A join would be planned from the statistics of a still empty table.
    query = """
        SELECT article_id, stamp FROM terms
        WHERE article_id > %(last_id)s AND (%(language)s IS NULL OR language = %(language)s)
            AND NOT (%(skip_queued)s AND EXISTS (SELECT FROM pending WHERE stage = 'tag' AND key = article_id))
            AND stamp IS DISTINCT FROM (
                SELECT stamp FROM sweeps
                WHERE (scope, article_id, model) = (%(scope)s, terms.article_id, %(model_id)s)
            )
        ORDER BY article_id LIMIT %(batch_size)s
    """
    return map(dict, _fetch_batches(database, query, retag_run, batch_size))


def save_predictions(
    database: Database, retag_run: RetagRun, predictions: Iterable[tuple[str, int, str | None]]
) -> None:
    """Stage `predictions` for `retag_run`: tuples of (article id, row version, JSON list or None if it is empty)."""
    rows = [
        (retag_run.scope, article_id, retag_run.model_id, row_version, predictions_json)
        for article_id, row_version, predictions_json in predictions
    ]
    database.upsert_rows("sweeps", ["scope", "article_id"], ["model", "stamp", "found"], rows)


def iter_prediction_batches(
    database: Database, retag_run: RetagRun, batch_size: int
) -> Iterator[dict[str, str | None]]:
    """Yield the staged JSON of `retag_run` by article id, in batches of at most `batch_size`.

    Articles that were changed or removed since their prediction are omitted.
    """
    query = """
        SELECT article_id, found FROM sweeps
        WHERE (scope, model) = (%(scope)s, %(model_id)s) AND article_id > %(last_id)s
            AND stamp = (SELECT stamp FROM terms WHERE article_id = sweeps.article_id)
        ORDER BY article_id LIMIT %(batch_size)s
    """
    database.execute("ANALYZE sweeps")
    return map(dict, _fetch_batches(database, query, retag_run, batch_size))


def delete_predictions(database: Database, scope: str) -> None:
    """Delete the staged predictions of `scope`, from any model."""
    database.execute("DELETE FROM sweeps WHERE scope = %s", [scope])


def _fetch_batches(
    database: Database, query: str, retag_run: RetagRun, batch_size: int
) -> Iterator[list[DatabaseRow]]:
    """Yield the rows of `query` page by page, keyed on the article id in its first column."""
    parameters = {
        "scope": retag_run.scope,
        "model_id": retag_run.model_id,
        "language": retag_run.language,
        "skip_queued": retag_run.skip_queued_articles,
        "batch_size": batch_size,
    }
    last_id = ""
    while rows := database.fetch_rows(query, parameters | {"last_id": last_id}):
        yield rows
        last_id = rows[-1][0]
