"""An open-addressing hash table of 64-bit keys, as a plain array that numba code can read."""

import numba
import numpy as np

from pressgauge.arrays import Array

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF_KEY_BITS = np.uint64(32)


@numba.njit(nogil=True, cache=True)
def build_hash_table(keys: Array) -> Array:
    """Return the hash table of `keys`. Each slot holds an index into `keys`, or -1 if it is empty."""
    size = 16
    while size < 8 * len(keys):  # most lookups miss, and at a low load factor a miss takes one probe
        size *= 2
    table = np.full(size, -1, np.int32)
    for index in range(len(keys)):
        slot = ((keys[index] * _HASH_MULTIPLIER) >> _HALF_KEY_BITS) & np.uint64(size - 1)
        while table[slot] >= 0:
            slot = (slot + np.uint64(1)) & np.uint64(size - 1)
        table[slot] = index
    return table


@numba.njit(nogil=True, cache=True, inline="always")
def find_key_index(key: np.uint64, keys: Array, table: Array) -> int:
    """Return the index of `key` in `keys`, or -1. `table` is the hash table of `keys`."""
    slot_mask = np.uint64(len(table) - 1)
    slot = ((key * _HASH_MULTIPLIER) >> _HALF_KEY_BITS) & slot_mask
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + np.uint64(1)) & slot_mask
    return table[slot]


@numba.njit(nogil=True, cache=True)
def find_key_indices(query_keys: Array, keys: Array, table: Array) -> Array:
    """Return the index in `keys` of each of `query_keys`, or -1. `table` is the hash table of `keys`."""
    key_indices = np.empty(len(query_keys), np.int32)
    for index in range(len(query_keys)):
        key_indices[index] = find_key_index(query_keys[index], keys, table)
    return key_indices


@numba.njit(nogil=True, cache=True, inline="always")
def combine_hashes(prefix_key: np.uint64, word_hash: np.uint64) -> np.uint64:
    """Return the key of a word sequence from `word_hash`, of its last word, and `prefix_key`, of the rest.

    Stored vocabularies depend on this function, so it must never change.
    """
    return (prefix_key ^ (prefix_key >> _HALF_KEY_BITS)) * _HASH_MULTIPLIER + word_hash


def count_repeated_keys(keys: Array, min_count: int) -> tuple[Array, Array]:
    """Return the values that occur at least `min_count` times in `keys`, and their counts. Sort `keys` in place."""
    keys.sort()
    shifted_keys = keys[min_count - 1 :]
    repeated_keys, counts = np.unique(
        shifted_keys[shifted_keys == keys[: len(shifted_keys)]], return_counts=True
    )
    return repeated_keys, counts + min_count - 1
