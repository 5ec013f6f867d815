"""Training targets from engagement counters (views, comments, shares), adjusted for outlet size and article age."""

import numpy as np

from pressgauge.arrays import Array

_PEERS_PER_SIDE = 50
_MIN_PEERS = 10


def compute_engagement_ranks(counters: Array, outlets: Array, timestamps: Array) -> Array:
    """Return the rank, from 0 to 1, of each of `counters` among its peers.

    Peers have equal `outlets` and nearby `timestamps`, so they had the same audience for about as long. Undated
    articles are compared with each other. The rank is NaN for a missing counter, or if the outlet's counters are
    too few or all equal.
    """
    ranks = np.full(len(counters), np.nan)
    group_ids = np.unique(outlets, return_inverse=True)[1] * 2 + np.isnan(timestamps)
    order = np.lexsort((timestamps, group_ids))
    order = order[~np.isnan(counters[order])]
    for rows in np.split(order, np.flatnonzero(np.diff(group_ids[order])) + 1):
        if len(rows) >= _MIN_PEERS and np.ptp(counters[rows]) > 0:
            group_counters = counters[rows, None]
            padded_counters = np.pad(counters[rows], _PEERS_PER_SIDE, constant_values=np.nan)
            peers = np.lib.stride_tricks.sliding_window_view(padded_counters, 2 * _PEERS_PER_SIDE + 1)
            midranks = (peers < group_counters).sum(axis=1) + (peers == group_counters).sum(axis=1) / 2
            ranks[rows] = midranks / (peers >= 0).sum(axis=1)
    return ranks


def convert_ranks_to_targets(ranks: Array) -> list[float | None]:
    """Return each article's training target from `ranks` (counters × articles), or None if it has no rank.

    The mean rank is squared, since resonance concerns the few exceptional articles: the top 30% are above 0.5.
    """
    valid_ranks = np.ma.masked_invalid(ranks)
    # Weighted by variance: a counter that is mostly 0 has ranks near the middle, and would flatten the others.
    weights = np.broadcast_to(valid_ranks.var(axis=1).filled(0)[:, None], valid_ranks.shape)
    return list((np.ma.average(valid_ranks, axis=0, weights=weights) ** 2).tolist())
