"""Applies a feature's new model to the stored articles while the old one serves, then activates it atomically."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

from more_itertools import map_reduce
from pydantic import TypeAdapter

from pressgauge.store import retag_results
from pressgauge.store.database import Database
from pressgauge.store.retag_results import RetagRun

log = logging.getLogger(__name__)

READ_BATCH_SIZE = 4000
WRITE_BATCH_SIZE = 20_000
_LOG_INTERVAL_BATCHES = 5


class Prediction(Protocol):
    """A model's output for one article."""

    @property
    def article_id(self) -> str: ...


@dataclass(frozen=True)
class Tagger[PredictionType: Prediction]:
    """A loaded model's functions.

    `predict_articles` takes article ids. `save_predictions` takes predictions and article ids, and replaces the
    results of those articles.
    """

    type_adapter: TypeAdapter[list[PredictionType]]  # serializes the predictions for staging
    predict_articles: Callable[[Sequence[str]], list[PredictionType]]
    save_predictions: Callable[[list[PredictionType], Sequence[str]], None]

    def tag_articles(self, article_ids: Sequence[str]) -> None:
        """Predict `article_ids`, and replace their stored results."""
        self.save_predictions(self.predict_articles(article_ids), article_ids)


def retag_and_activate[PredictionType: Prediction](
    database: Database,
    retag_run: RetagRun,
    tagger: Tagger[PredictionType],
    activate_model: Callable[[], None],
) -> None:
    """Stage the predictions of `tagger`, then call `activate_model` and save them in one transaction.

    After a kill, the same `retag_run` resumes. Articles that arrived or changed during staging are predicted inside
    that transaction, which blocks the pipeline.
    """
    _stage_predictions(database, retag_run, tagger)
    with retag_results.open_activation(database):
        _stage_predictions(database, retag_run, tagger)
        activate_model()
        for batch in retag_results.iter_prediction_batches(database, retag_run, WRITE_BATCH_SIZE):
            prediction_lists = map(tagger.type_adapter.validate_json, filter(None, batch.values()))
            tagger.save_predictions(list(chain.from_iterable(prediction_lists)), list(batch))
        retag_results.delete_predictions(database, retag_run.scope)


def _stage_predictions[PredictionType: Prediction](
    database: Database, retag_run: RetagRun, tagger: Tagger[PredictionType]
) -> None:
    batches = retag_results.iter_unprocessed_batches(database, retag_run, READ_BATCH_SIZE)
    for batch_index, row_versions in enumerate(batches):
        if batch_index and batch_index % _LOG_INTERVAL_BATCHES == 0:
            log.info("Applying %s: %s articles so far", retag_run.scope, f"{batch_index * READ_BATCH_SIZE:,}")
        predictions_by_id = map_reduce(
            tagger.predict_articles(list(row_versions)), lambda prediction: prediction.article_id
        )
        json_by_id = {
            article_id: tagger.type_adapter.dump_json(predictions, by_alias=True).decode()
            for article_id, predictions in predictions_by_id.items()
        }
        rows = [
            (article_id, row_version, json_by_id.get(article_id))
            for article_id, row_version in row_versions.items()
        ]
        retag_results.save_predictions(database, retag_run, rows)
