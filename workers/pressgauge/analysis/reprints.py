"""Reprint detection by MinHash and locality-sensitive hashing.

The share of positions in which two signatures agree estimates the share of lemma bigrams that the two texts have
in common.
"""

from collections.abc import Sequence

import numba
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pressgauge.arrays import Array
from pressgauge.text.streams import GAP, SENTENCE_END
from pressgauge.text.tokenizer import TokenizedTexts

MAX_DAYS_APART = 7

# About 2,000 characters of the original text. A reprint is often truncated, and footers differ.
_MAX_STREAM_CHARACTERS = 1400
# With these bands, texts that share 70% of their bigrams collide in some band with probability 0.99.
_BAND_COUNT = 12
_HASHES_PER_BAND = 3
_HASH_COUNT = 64
_MIN_LEMMAS = 15
_MIN_SIMILARITY = 0.5
# A text that is repeated thousands of times is not compared with every copy.
_MAX_BAND_NEIGHBORS = 100
# Stored signatures depend on these multipliers, so they must never change.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MINHASH_MULTIPLIERS = (
    np.arange(1, 2 * _HASH_COUNT, 2, dtype=np.uint64) ** np.uint64(11) * _HASH_MULTIPLIER
).astype(np.uint32)


def compute_signatures(streams: Sequence[str]) -> list[bytes | None]:
    """Return the MinHash signature of each lemma stream in `streams`.

    The signature is None for a stream too short to distinguish a reprint from a coincidence.
    """
    # The extra first text gives the two separators the token ids 0 and 1.
    tokens = TokenizedTexts.from_texts(
        [f"{GAP} {SENTENCE_END}", *(stream[:_MAX_STREAM_CHARACTERS] for stream in streams)]
    )
    is_lemma = tokens.token_ids > 1
    text_offsets = np.append(0, is_lemma.cumsum())[tokens.text_offsets[1:]]
    lemma_hashes = tokens.hashes[tokens.token_ids[is_lemma]]
    # The high bits of a minimum are mostly zeros, so only the low 16 are kept.
    signatures = _compute_minhashes(lemma_hashes, text_offsets, _MINHASH_MULTIPLIERS).astype("<u2")
    return [
        signature.tobytes() if lemma_count >= _MIN_LEMMAS else None
        for signature, lemma_count in zip(signatures, np.diff(text_offsets), strict=True)
    ]


def group_reprints(signatures: Sequence[bytes], outlets: Sequence[str], timestamps: Sequence[float]) -> Array:
    """Return a group id for each article, which it shares with its reprints, transitively.

    `signatures`, `outlets` and `timestamps` (in seconds) have one element per article. Similar articles of a single
    outlet are templates, such as the daily weather, and are not reprints of each other.
    """
    minhashes = np.frombuffer(b"".join(signatures), "<u2").reshape(-1, _HASH_COUNT)
    outlet_ids = np.unique(outlets, return_inverse=True)[1]
    times = np.array(timestamps)
    group_ids = np.arange(len(minhashes))
    for band in np.split(minhashes[:, : _BAND_COUNT * _HASHES_PER_BAND], _BAND_COUNT, axis=1):
        band_keys = band @ (1 << 16 * np.arange(_HASHES_PER_BAND))
        order = np.lexsort((times, band_keys))
        positions = np.arange(len(minhashes))
        for distance in range(1, _MAX_BAND_NEIGHBORS + 1):
            positions = positions[positions + distance < len(minhashes)]
            first, second = order[positions], order[positions + distance]
            is_recent = times[second] - times[first] <= MAX_DAYS_APART * 86_400
            is_neighbor = (band_keys[first] == band_keys[second]) & is_recent
            if not len(positions := positions[is_neighbor]):
                break
            is_candidate = (
                is_neighbor
                & (outlet_ids[first] != outlet_ids[second])
                & (group_ids[first] != group_ids[second])
            )
            first, second = first[is_candidate], second[is_candidate]
            is_similar = (minhashes[first] == minhashes[second]).mean(axis=1) >= _MIN_SIMILARITY
            group_ids = _merge_groups(group_ids, first[is_similar], second[is_similar])
    return group_ids


def _merge_groups(group_ids: Array, first: Array, second: Array) -> Array:
    """Return new group ids in which articles `first[i]` and `second[i]` share a group, for every i."""
    if not len(first):
        return group_ids
    edges = sparse.coo_array(
        (np.ones(len(first)), (group_ids[first], group_ids[second])), (len(group_ids), len(group_ids))
    )
    return connected_components(edges, directed=False)[1][group_ids]


@numba.njit(cache=True, nogil=True)
def _compute_minhashes(lemma_hashes: Array, text_offsets: Array, multipliers: Array) -> Array:
    """Return texts × multipliers: the minimum of each hash function over each text's bigrams."""
    minhashes = np.full((len(text_offsets) - 1, len(multipliers)), np.iinfo(np.uint32).max, np.uint32)
    for text_index in range(len(minhashes)):
        row = minhashes[text_index]
        for i in range(text_offsets[text_index], text_offsets[text_index + 1] - 1):
            bigram_hash = np.uint32(
                ((lemma_hashes[i] * _HASH_MULTIPLIER + lemma_hashes[i + 1]) * _HASH_MULTIPLIER)
                >> np.uint64(32)
            )
            for column in range(len(multipliers)):
                row[column] = min(row[column], np.uint32(bigram_hash * multipliers[column]))
    return minhashes
