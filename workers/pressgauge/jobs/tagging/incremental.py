"""Applies the features' active models to new and edited articles."""

import logging
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from itertools import count
from typing import Any, Protocol

from pressgauge.feature_registry import Hook, load_hooks
from pressgauge.jobs import indexing
from pressgauge.jobs.tagging.retag import Tagger
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import work_queue

log = logging.getLogger(__name__)

TAGGING_BATCH_SIZE = 2000
LONG_QUEUE_ARTICLES = 20_000  # about a minute's work for the encoder


class FeatureTagger[Version: Hashable]:
    """Tags articles with every active model of one feature.

    `list_active_versions` runs for each batch, since another process can activate a version between two batches.
    `load_tagger` runs once for each version.
    """

    def __init__(
        self,
        list_active_versions: Callable[[], Iterable[Version]],
        load_tagger: Callable[[Version], Tagger[Any]],
    ) -> None:
        self._list_active_versions = list_active_versions
        self._load_tagger = cache(load_tagger)

    def tag_articles(self, article_ids: Sequence[str]) -> None:
        """Replace the feature's results for `article_ids`, which are preprocessed."""
        for version in self._list_active_versions():
            self._load_tagger(version).tag_articles(article_ids)


class TaggerHook(Protocol):
    """A feature's `tagger` module."""

    def create_tagger(self, workspace: Workspace) -> FeatureTagger[Any]:
        """Return the feature's tagger. This runs once for each pipeline run, so it may train a stale model first."""


def tag_pending_articles(workspace: Workspace) -> None:
    """Drain the tagging queue of `workspace` through every feature's tagger."""
    database = workspace.database
    if (
        workspace.settings.scoring.encoder
        and work_queue.count_queued_keys(database, work_queue.Stage.TAG) > LONG_QUEUE_ARTICLES
    ):
        indexing.try_sync_index(workspace)  # the articles that get a tag are indexed again
    hooks: dict[str, TaggerHook] = load_hooks(Hook.TAGGER)
    taggers = [hook.create_tagger(workspace) for hook in hooks.values()]
    batch_numbers = count(1)

    def tag_batch(article_ids: list[str]) -> None:
        for tagger in taggers:
            tagger.tag_articles(article_ids)
        if (tagged_count := TAGGING_BATCH_SIZE * next(batch_numbers)) % LONG_QUEUE_ARTICLES == 0:
            log.info("Tagged %s articles so far", f"{tagged_count:,}")

    work_queue.drain_queue(database, work_queue.Stage.TAG, TAGGING_BATCH_SIZE, tag_batch)
