"""Joins reprints across outlets into reprint groups, whatever the order in which they arrive."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from more_itertools import map_reduce
from scipy.cluster.hierarchy import DisjointSet

from pressgauge.analysis import reprints
from pressgauge.config.outlets import OutletSettings
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import reprints as stored_reprints
from pressgauge.store import work_queue
from pressgauge.store.articles import StoredArticle
from pressgauge.store.database import Database
from pressgauge.store.reprints import ReprintGroupMember
from pressgauge.store.work_queue import Stage
from pressgauge.text.streams import SENTENCE_END

REPRINT_LOCK = "stories"  # two workers would each miss the other's half of a group
DAY_BATCH_SIZE = 30


def update_signatures(
    database: Database, articles: Sequence[StoredArticle], lemma_streams: Sequence[str]
) -> set[str]:
    """Store the MinHash signatures of `articles` from their `lemma_streams`, and return the ISO dates to link.

    Titles are excluded, since each outlet writes its own.
    """
    bodies = [
        stream.partition(f" {SENTENCE_END} ")[2] if stored_article.article.title else stream
        for stored_article, stream in zip(articles, lemma_streams, strict=True)
    ]
    rows = [
        (stored_article.id, signature)
        for stored_article, signature in zip(articles, reprints.compute_signatures(bodies), strict=True)
        if signature
    ]
    return set(map(str, stored_reprints.save_signatures(database, rows)))


def link_reprints(workspace: Workspace) -> None:
    """Update the reprint groups around each queued day of `workspace`."""
    database = workspace.database
    with database.acquire_lock(REPRINT_LOCK):
        work_queue.drain_queue(
            database,
            Stage.LINK_REPRINTS,
            DAY_BATCH_SIZE,
            partial(_link_batch, database, workspace.settings.outlets),
        )


def assign_reprint_groups(
    database: Database, outlets: OutletSettings, groups: Iterable[Sequence[ReprintGroupMember]]
) -> None:
    """Store each of `groups` as one reprint group, and queue the articles that changed for indexing.

    `outlets` maps sources to outlets, for each group's outlet count.
    """
    rows = []
    for group in groups:
        group_id = min(member.id for member in group)
        outlet_count = len({outlets.get_outlet(member.source) for member in group})
        rows += [(member.id, group_id, outlet_count) for member in group]
    work_queue.enqueue_keys(database, Stage.INDEX, stored_reprints.save_group_assignments(database, rows))


def _link_batch(database: Database, outlets: OutletSettings, days: list[str]) -> None:
    """Merge the groups that share a reprint near `days`. Groups only grow, so an edited article stays in its own."""
    rows = stored_reprints.load_signatures_near_days(database, days, reprints.MAX_DAYS_APART)
    if not rows:
        return
    article_ids, signatures, sources, timestamps = zip(*rows, strict=True)
    cluster_numbers = reprints.group_reprints(signatures, list(map(outlets.get_outlet, sources)), timestamps)
    clusters_by_article = {
        article_ids[row]: cluster_numbers[row]
        for row in np.flatnonzero(np.bincount(cluster_numbers)[cluster_numbers] > 1)
    }
    stored_group_ids = stored_reprints.load_group_ids(database, clusters_by_article)
    merged_groups = DisjointSet(stored_group_ids.values())
    first_group_by_cluster: dict[int, str] = {}
    for article_id, cluster_number in clusters_by_article.items():
        merged_groups.merge(
            first_group_by_cluster.setdefault(cluster_number, stored_group_ids[article_id]),
            stored_group_ids[article_id],
        )
    members = stored_reprints.load_group_members(database, list(merged_groups)).values()
    groups = map_reduce(members, lambda member: merged_groups[member.group_id])
    assign_reprint_groups(database, outlets, groups.values())
