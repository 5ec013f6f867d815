"""The vocabulary of a topic model, and the counting of its terms in articles."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numba
import numpy as np
from scipy import sparse

from pressgauge.analysis.topics import boilerplate, phrases
from pressgauge.analysis.topics.hash_table import (
    build_hash_table,
    combine_hashes,
    find_key_index,
    find_key_indices,
)
from pressgauge.analysis.topics.tokens import SENTENCE_END_TOKEN_ID, LemmaTokens
from pressgauge.arrays import Array
from pressgauge.text.tokenizer import TokenizedTexts, map_text_batches

MAX_VOCABULARY_SIZE = 50_000
_MAX_DOCUMENT_SHARE = 0.8  # a word in nearly every article does not distinguish topics
_MAX_SAMPLE_CHARACTERS = 100_000_000  # a vocabulary is built from a sample of a larger corpus


@dataclass(frozen=True)
class TermVocabulary:
    """The terms that a topic model counts, and the boilerplate that it ignores."""

    terms: Sequence[str]  # lemmas, and phrases of two lemmas separated by a space
    boilerplate_keys: bytes = field(default=b"", repr=False)  # the passages' keys, as little-endian uint64

    @classmethod
    def from_streams(cls, streams: Sequence[str], outlets: Sequence[str] | None = None) -> Self:
        """Return the lemmas and phrases of `streams` that are neither too rare nor too common, most frequent first.

        `outlets` has each stream's outlet, if known, which helps to distinguish boilerplate from news.
        """
        sample_indices = _sample_stream_indices(streams)
        tokens, words = LemmaTokens.tokenize_corpus([streams[index] for index in sample_indices])
        boilerplate_keys = boilerplate.detect_boilerplate(
            tokens, None if outlets is None else [outlets[index] for index in sample_indices]
        )
        table = build_hash_table(boilerplate_keys)
        boilerplate.mask_boilerplate(
            tokens.token_ids, tokens.article_offsets, tokens.hashes, boilerplate_keys, table
        )
        phrase_terms = [
            f"{words[first_id]} {words[second_id]}"
            for first_id, second_id in phrases.detect_phrases(tokens).tolist()
        ]
        # Of two overlapping phrases the earlier in the text is counted, so the order of terms changes no count.
        terms = [*words[SENTENCE_END_TOKEN_ID + 1 :], *phrase_terms]
        document_frequencies = np.bincount(cls(terms)._count_tokens(tokens)[1], minlength=len(terms))
        # A small corpus, or one of headlines, needs its rare words.
        min_frequency = 5 if document_frequencies.sum() > 200_000 else 2
        max_frequency = _MAX_DOCUMENT_SHARE * len(sample_indices)
        term_indices = np.flatnonzero(
            (document_frequencies >= min_frequency) & (document_frequencies <= max_frequency)
        )
        sort_keys = (-document_frequencies[term_indices]).tolist()
        ranking = sorted(zip(sort_keys, (terms[index] for index in term_indices), strict=True))
        return cls(
            tuple(term for _, term in ranking[:MAX_VOCABULARY_SIZE]), boilerplate_keys.astype("<u8").tobytes()
        )

    def count_terms(self, streams: Sequence[str]) -> sparse.csr_array:
        """Return the counts (articles × terms, float32) in lemma `streams`, ignoring boilerplate and unknown words.

        A phrase is counted instead of its words. A row does not depend on the other streams.
        """
        return sparse.vstack(list(map_text_batches(self._count_batch, streams)), format="csr")

    def to_arrays(self) -> dict[str, Array]:
        """Return the vocabulary as arrays by npz key. Model ids hash the keys, which must never change."""
        return {
            "vocabulary_terms": np.frombuffer("\n".join(self.terms).encode(), np.uint8),
            "vocabulary_boilerplate": np.frombuffer(self.boilerplate_keys, np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """Return the vocabulary for which `to_arrays` gave `arrays`. Other keys are ignored."""
        terms = arrays["vocabulary_terms"].tobytes().decode().splitlines()
        return cls(tuple(terms), arrays["vocabulary_boilerplate"].tobytes())

    @cached_property
    def _term_table(self) -> tuple[Array, Array, Array]:
        """The terms' keys, their hash table, and the hashes of the words that start a phrase."""
        tokens = TokenizedTexts.from_texts(self.terms)
        term_keys = _compute_term_keys(tokens.hashes[tokens.token_ids], tokens.text_offsets)
        phrase_offsets = tokens.text_offsets[:-1][np.diff(tokens.text_offsets) > 1]
        return term_keys, build_hash_table(term_keys), tokens.hashes[tokens.token_ids[phrase_offsets]]

    @cached_property
    def _boilerplate_table(self) -> tuple[Array, Array]:
        """The boilerplate keys and their hash table."""
        keys = np.frombuffer(self.boilerplate_keys, "<u8").astype(np.uint64)
        return keys, build_hash_table(keys)

    def _count_batch(self, streams: Sequence[str]) -> sparse.csr_array:
        tokens = LemmaTokens.from_streams(streams)
        boilerplate.mask_boilerplate(
            tokens.token_ids, tokens.article_offsets, tokens.hashes, *self._boilerplate_table
        )
        counts = sparse.csr_array(self._count_tokens(tokens), shape=(len(streams), len(self.terms)))
        return counts.tocsc().tocsr()  # faster than sorting each row's columns

    def _count_tokens(self, tokens: LemmaTokens) -> tuple[Array, Array, Array]:
        term_keys, table, phrase_start_hashes = self._term_table
        word_columns = find_key_indices(tokens.hashes, term_keys, table)
        is_phrase_start = np.isin(tokens.hashes, phrase_start_hashes)
        token_arrays = tokens.token_ids, tokens.article_offsets, tokens.hashes
        return _build_count_arrays(*token_arrays, word_columns, is_phrase_start, term_keys, table)


def _sample_stream_indices(streams: Sequence[str]) -> Sequence[int]:
    """Return the indices of a sample of `streams`, selected by content hash so that their order does not matter."""
    modulus = math.ceil(sum(map(len, streams)) / _MAX_SAMPLE_CHARACTERS)
    if modulus <= 1:
        return range(len(streams))
    return [index for index, stream in enumerate(streams) if zlib.crc32(stream.encode()) % modulus == 0]


@numba.njit(nogil=True, cache=True)
def _compute_term_keys(word_hashes: Array, term_offsets: Array) -> Array:
    keys = np.zeros(len(term_offsets) - 1, np.uint64)
    for term in range(len(keys)):
        for word_hash in word_hashes[term_offsets[term] : term_offsets[term + 1]]:
            keys[term] = combine_hashes(keys[term], word_hash)
    return keys


@numba.njit(nogil=True, cache=True)
def _build_count_arrays(
    token_ids: Array,
    article_offsets: Array,
    hashes: Array,
    word_columns: Array,
    is_phrase_start: Array,
    term_keys: Array,
    table: Array,
) -> tuple[Array, Array, Array]:
    """Return the values, column indices and row offsets of the CSR counts, with columns in order of appearance.

    `word_columns`, which is -1 for a word that is not a term, and `is_phrase_start` are indexed by token id.
    """
    values = np.empty(len(token_ids), np.float32)
    column_indices = np.empty(len(token_ids) + 1, np.int32)
    row_offsets = np.zeros(len(article_offsets), np.int32)
    row_counts = np.zeros(len(term_keys) + 1, np.float32)  # index -1 absorbs separators and unknown words
    entry_count = 0
    for article in range(len(article_offsets) - 1):
        position, end = article_offsets[article], article_offsets[article + 1]
        row_counts[-1] = 1
        while position < end:
            token_id = token_ids[position]
            column = word_columns[token_id]
            position += 1
            if is_phrase_start[token_id] and position < end:
                phrase_key = combine_hashes(hashes[token_id], hashes[token_ids[position]])
                phrase_column = find_key_index(phrase_key, term_keys, table)
                if phrase_column >= 0:
                    column = phrase_column
                    position += 1
            column_indices[entry_count] = column
            entry_count += row_counts[column] == 0
            row_counts[column] += 1
        for entry in range(row_offsets[article], entry_count):
            values[entry] = row_counts[column_indices[entry]]
            row_counts[column_indices[entry]] = 0
        row_offsets[article + 1] = entry_count
    return values[:entry_count], column_indices[:entry_count], row_offsets
