"""A whitespace tokenizer that gives each distinct word an integer id, so that later steps avoid strings."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import numba
import numpy as np
from more_itertools import constrained_batches

from pressgauge.arrays import Array

_CHARACTER_BATCH_SIZE = 8_000_000  # per thread-pool task
_THREAD_COUNT = min(4, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
_SPACE, _LINE_FEED, _CARRIAGE_RETURN = b" \n\r"
_IS_WORD_BYTE = np.array([byte > _SPACE and byte not in b',;"()' for byte in range(256)])
# FNV-1a. Saved vocabularies hold these hashes, so they must never change.
_FNV_OFFSET_BASIS = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_ONE = np.uint64(1)  # in numba, adding a plain 1 would change an unsigned index's type


@dataclass(frozen=True)
class TokenizedTexts:
    """Texts as sequences of ids of their distinct words.

    A line break, and each of `,;"()`, is a separate word. Words are distinguished only by their 64-bit hashes.
    """

    token_ids: Array  # every word of every text, as an index into the distinct words
    text_offsets: Array  # text n is token_ids[text_offsets[n] : text_offsets[n + 1]]
    hashes: Array  # of the distinct words
    word_bytes: Array  # the distinct words in UTF-8, each followed by a space
    word_offsets: Array  # distinct word n is word_bytes[word_offsets[n] : word_offsets[n + 1]]

    @classmethod
    def from_texts(cls, texts: Sequence[str]) -> Self:
        """Tokenize `texts`. Word ids follow the order of first occurrence."""
        encoded_texts = [text.encode(errors="replace") for text in texts]
        text_ends = np.cumsum(np.fromiter(map(len, encoded_texts), np.int64, len(encoded_texts)) + 1)
        content = np.frombuffer(b" ".join([*encoded_texts, b""]), np.uint8)
        table_bits = max(10, (len(content) // 40).bit_length())
        while (arrays := _assign_token_ids(content, text_ends, table_bits)) is None:
            table_bits += 2
        return cls(*arrays)

    def list_distinct_words(self, mask: Array | None = None) -> list[str]:
        """Return the distinct words in id order: all of them, or those where the boolean array `mask` is true."""
        word_bytes = self.word_bytes
        if mask is not None:
            word_bytes = word_bytes[np.repeat(mask, np.diff(self.word_offsets))]
        return word_bytes.tobytes().decode().split(" ")[:-1]


def map_text_batches[Result](
    process_batch: Callable[[Sequence[str]], Result], texts: Sequence[str]
) -> Iterator[Result]:
    """Yield `process_batch` of consecutive batches of `texts`, in order, computed on threads.

    There is always at least one batch, even if `texts` is empty.
    """
    batches = list(constrained_batches(texts, _CHARACTER_BATCH_SIZE, strict=False))
    if len(batches) <= 1:
        yield process_batch(texts)
        return
    # numba's own thread pools do not survive a fork, and Airflow forks its tasks.
    with ThreadPoolExecutor(_THREAD_COUNT) as pool:
        yield from pool.map(process_batch, batches)


@numba.njit(nogil=True, cache=True)
def _assign_token_ids(
    content: Array, text_ends: Array, table_bits: int
) -> tuple[Array, Array, Array, Array, Array] | None:
    """Return the fields of TokenizedTexts for `content`, or None if a table of 2 ** `table_bits` slots is too small.

    Indices are unsigned, so that numba omits its check for negative ones.
    """
    capacity = 1 << (table_bits - 1)
    slot_mask = np.uint64((1 << table_bits) - 1)
    shift = np.uint64(64 - table_bits)
    table = np.zeros(1 << table_bits, np.uint32)  # word id + 1, or 0 for an empty slot
    token_ids = np.empty(len(content), np.uint32)
    text_offsets = np.zeros(len(text_ends) + 1, np.int64)
    hashes = np.empty(capacity, np.uint64)
    word_offsets = np.zeros(capacity + 1, np.uint32)
    word_bytes = np.empty(len(content) + capacity, np.uint8)
    position = np.uint64(0)
    token_count = word_count = 0
    for text_index in range(len(text_ends)):
        text_end = np.uint64(text_ends[text_index])
        while position < text_end:
            word_start = position
            byte = content[position]
            position += _ONE
            if byte <= _SPACE and not _LINE_FEED <= byte <= _CARRIAGE_RETURN:
                continue
            word_hash = (_FNV_OFFSET_BASIS ^ np.uint64(byte)) * _FNV_PRIME
            if _IS_WORD_BYTE[byte]:
                while _IS_WORD_BYTE[content[position]]:
                    word_hash = (word_hash ^ np.uint64(content[position])) * _FNV_PRIME
                    position += _ONE
            slot = (word_hash * _HASH_MULTIPLIER) >> shift
            while table[slot] and hashes[table[slot] - _ONE] != word_hash:
                slot = (slot + _ONE) & slot_mask
            if not table[slot]:
                if word_count == capacity:
                    return None
                write_position = np.uint64(word_offsets[word_count])
                for read_position in range(word_start, position):
                    word_bytes[write_position] = content[read_position]
                    write_position += _ONE
                word_bytes[write_position] = _SPACE
                hashes[word_count] = word_hash
                word_count += 1
                word_offsets[word_count] = write_position + _ONE
                table[slot] = word_count
            token_ids[token_count] = table[slot] - _ONE
            token_count += 1
            if content[position] == _SPACE:  # always in range, since a space follows every text
                position += _ONE
        text_offsets[text_index + 1] = token_count
    return (
        token_ids[:token_count].copy(),
        text_offsets,
        hashes[:word_count].copy(),
        word_bytes[: word_offsets[word_count]].copy(),
        word_offsets[: word_count + 1].copy(),
    )
