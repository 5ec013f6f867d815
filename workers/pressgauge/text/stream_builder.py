"""Assembly of lemma streams from cached fragments.

A chunk is a word as the tokenizer splits it, and its fragment is the lemmas and separator tokens that it yields.
"""

from array import array
from collections.abc import Callable
from itertools import accumulate, pairwise
from threading import Lock

import numba
import numpy as np

from pressgauge.arrays import Array
from pressgauge.text.streams import GAP, SENTENCE_END
from pressgauge.text.tokenizer import TokenizedTexts

_SPACE_BYTE, _GAP_BYTE, _SENTENCE_END_BYTE = f" {GAP}{SENTENCE_END}".encode()
_ONE = np.uint64(1)  # in numba, adding a plain 1 would change an unsigned index's type
_MAX_CACHE_BYTES = 16_000_000  # about 1.5 million fragments, which take 100 MB with their index


class StreamBuilder:
    """Builds lemma streams, calling `analyze_chunk` once per distinct chunk. Thread-safe.

    Fragments are cached in arrays that compiled code reads, so that Python handles only new chunks.
    """

    def __init__(self, analyze_chunk: Callable[[str], str]) -> None:
        self._analyze_chunk = analyze_chunk
        self._lock = Lock()
        self._clear_cache()

    def build_streams(self, tokenized_texts: TokenizedTexts) -> list[str]:
        """Return the lemma stream of each of `tokenized_texts`.

        Consecutive separators collapse to one, and SENTENCE_END takes precedence over GAP.
        """
        with self._lock:
            if len(self._fragment_bytes) > _MAX_CACHE_BYTES:
                self._clear_cache()
            fragment_ids = self._resolve_fragment_ids(tokenized_texts)
            stream_bytes, stream_offsets = _join_fragments(
                tokenized_texts.token_ids,
                tokenized_texts.text_offsets,
                fragment_ids,
                np.asarray(self._fragment_bytes),
                np.asarray(self._fragment_offsets),
            )
        return [
            str(stream_bytes.data[start : max(start, end - 1)], "utf-8")
            for start, end in pairwise(stream_offsets.tolist())
        ]

    def _resolve_fragment_ids(self, tokenized_texts: TokenizedTexts) -> Array:
        """Return the fragment id of each distinct word, analyzing and caching the new ones."""
        fragment_ids = _look_up_fragment_ids(self._fragment_ids, tokenized_texts.hashes)
        is_new = fragment_ids < 0
        new_fragments = [
            f"{self._analyze_chunk(chunk)} ".encode() for chunk in tokenized_texts.list_distinct_words(is_new)
        ]
        fragment_ids[is_new] = np.arange(len(new_fragments)) + len(self._fragment_offsets) - 1
        self._fragment_offsets.extend(
            accumulate(map(len, new_fragments), initial=self._fragment_offsets.pop())
        )
        self._fragment_bytes += b"".join(new_fragments)
        _store_fragment_ids(self._fragment_ids, tokenized_texts.hashes[is_new], fragment_ids[is_new])
        return fragment_ids

    def _clear_cache(self) -> None:
        self._fragment_ids = _create_fragment_index()  # chunk hash -> fragment id
        self._fragment_bytes = bytearray()
        self._fragment_offsets = array("q", [0])  # fragment n spans offsets n to n + 1 of _fragment_bytes


@numba.njit(cache=True)
def _create_fragment_index() -> dict[np.uint64, int]:
    return {np.uint64(0): 0 for _ in range(0)}  # an empty dict whose types numba can infer


@numba.njit(nogil=True, cache=True)
def _look_up_fragment_ids(id_by_hash: dict[np.uint64, int], hashes: Array) -> Array:
    """Return the fragment id for each of `hashes`, or -1 if it is not cached."""
    fragment_ids = np.empty(len(hashes), np.int64)
    for index, chunk_hash in enumerate(hashes):
        fragment_ids[index] = id_by_hash.get(chunk_hash, -1)
    return fragment_ids


@numba.njit(nogil=True, cache=True)
def _store_fragment_ids(id_by_hash: dict[np.uint64, int], hashes: Array, fragment_ids: Array) -> None:
    for index, chunk_hash in enumerate(hashes):
        id_by_hash[chunk_hash] = fragment_ids[index]


@numba.njit(nogil=True, cache=True)
def _join_fragments(
    token_ids: Array, text_offsets: Array, fragment_ids: Array, fragment_bytes: Array, fragment_offsets: Array
) -> tuple[Array, Array]:
    """Return the concatenated streams in UTF-8, with a space after each lemma, and the offset of each stream."""
    fragment_starts = fragment_offsets[fragment_ids].astype(np.uint64)
    fragment_ends = fragment_offsets[fragment_ids + 1].astype(np.uint64)
    byte_count = np.uint64(0)
    for token_id in token_ids:
        byte_count += fragment_ends[token_id] - fragment_starts[token_id]
    stream_bytes = np.empty(np.int64(byte_count), np.uint8)
    stream_offsets = np.zeros(len(text_offsets), np.int64)
    write_position = np.uint64(0)
    for text_index in range(len(text_offsets) - 1):
        stream_start = write_position
        pending_separator = 0
        for token_id in token_ids[text_offsets[text_index] : text_offsets[text_index + 1]]:
            read_position = fragment_starts[token_id]
            while read_position < fragment_ends[token_id]:
                byte = fragment_bytes[read_position]
                if byte == _GAP_BYTE or byte == _SENTENCE_END_BYTE:  # noqa: SIM109
                    pending_separator = max(pending_separator, byte)  # SENTENCE_END has the higher byte value
                elif byte != _SPACE_BYTE:
                    if pending_separator and write_position > stream_start:
                        stream_bytes[write_position] = pending_separator
                        stream_bytes[write_position + _ONE] = _SPACE_BYTE
                        write_position += _ONE + _ONE
                    pending_separator = 0
                    while fragment_bytes[read_position] != _SPACE_BYTE:  # a space ends every fragment
                        stream_bytes[write_position] = fragment_bytes[read_position]
                        write_position += _ONE
                        read_position += _ONE
                    stream_bytes[write_position] = _SPACE_BYTE
                    write_position += _ONE
                read_position += _ONE
        stream_offsets[text_index + 1] = write_position
    return stream_bytes, stream_offsets
