"""Detection and masking of boilerplate: passages that outlets insert into unrelated articles.

A passage is five consecutive lemmas within a sentence, or all of a shorter sentence. A host of a repeated passage is
an article that has it and also has enough unique text, outside repeated passages. Both boilerplate and reprinted news
repeat. But the words of news recur in the unique text, or there is almost none, whereas "Subscribe to our channel"
is unrelated to the text around it.
"""

from collections.abc import Sequence

import numba
import numpy as np

from pressgauge.analysis.topics.hash_table import (
    build_hash_table,
    combine_hashes,
    count_repeated_keys,
    find_key_index,
)
from pressgauge.analysis.topics.tokens import GAP_TOKEN_ID, SENTENCE_END_TOKEN_ID, LemmaTokens
from pressgauge.arrays import Array

_PASSAGE_LENGTH = 5
_MIN_HOST_ARTICLES = 5
_MIN_HOST_ARTICLE_SHARE = 1 / 3  # of all the articles with the passage; the others are copies
_MIN_UNIQUE_TEXT_SHARE = 0.2  # of a host's lemmas
# The overlap ratio is the share of a passage's lemmas that occur in a host's unique text. A passage that is specific
# to one outlet needs less evidence.
_MAX_OVERLAP_RATIO = 0.2
_MAX_SINGLE_OUTLET_OVERLAP_RATIO = 0.35
_MIN_SINGLE_OUTLET_SHARE = 0.8  # of the hosts, for a passage to be specific to one outlet


def detect_boilerplate(tokens: LemmaTokens, outlets: Sequence[str] | None) -> Array:
    """Return the 64-bit keys of the boilerplate passages in `tokens`. `outlets` has each article's outlet, if known."""
    token_arrays = tokens.token_ids, tokens.article_offsets, tokens.hashes
    keys, _ = count_repeated_keys(_compute_passage_keys(*token_arrays), _MIN_HOST_ARTICLES)
    article_count = len(tokens.article_offsets) - 1
    outlet_names = np.array([""] * article_count if outlets is None else outlets, dtype=object)
    distinct_outlets, outlet_ids = np.unique(outlet_names, return_inverse=True)
    outlet_ids[outlet_names == ""] = -1
    article_order = np.argsort(outlet_ids, kind="stable")
    article_counts, host_counts, overlap_sums, max_outlet_host_counts = _compute_passage_statistics(
        *token_arrays, keys, build_hash_table(keys), article_order, outlet_ids
    )
    is_candidate = host_counts >= _MIN_HOST_ARTICLES
    is_candidate &= host_counts >= _MIN_HOST_ARTICLE_SHARE * article_counts
    max_overlap_ratios = np.where(
        max_outlet_host_counts >= _MIN_SINGLE_OUTLET_SHARE * host_counts,
        _MAX_SINGLE_OUTLET_OVERLAP_RATIO,
        _MAX_OVERLAP_RATIO,
    )
    if any(distinct_outlets):
        is_candidate &= max_outlet_host_counts >= 2  # a passage that each outlet prints once is news
    return keys[is_candidate & (overlap_sums <= max_overlap_ratios * host_counts)]


@numba.njit(nogil=True, cache=True)
def mask_boilerplate(
    token_ids: Array, article_offsets: Array, hashes: Array, boilerplate_keys: Array, table: Array
) -> None:
    """Replace the passages that have `boilerplate_keys` by gaps, in place in `token_ids`.

    The first three arguments are the fields of a `LemmaTokens`, and `table` is the hash table of the keys. A text of
    one sentence is not changed, since it may be a phrase that is being looked up.
    """
    lemma_positions, passage_keys, spans = _allocate_buffers(article_offsets)
    for article in range(len(article_offsets) - 1 if len(boilerplate_keys) else 0):
        article_tokens = token_ids[article_offsets[article] : article_offsets[article + 1]]
        _, passage_count = _extract_passages(article_tokens, hashes, lemma_positions, passage_keys, spans)
        for passage in range(passage_count):
            if (
                find_key_index(passage_keys[passage], boilerplate_keys, table) >= 0
                and SENTENCE_END_TOKEN_ID in article_tokens
            ):
                for lemma in range(spans[passage, 0], spans[passage, 1]):
                    article_tokens[lemma_positions[lemma]] = GAP_TOKEN_ID


@numba.njit(nogil=True, cache=True)
def _allocate_buffers(article_offsets: Array) -> tuple[Array, Array, Array]:
    """Return the three output buffers of `_extract_passages`, sized for the longest article."""
    size = 1
    for article in range(len(article_offsets) - 1):
        size = max(size, article_offsets[article + 1] - article_offsets[article] + 1)
    return np.empty(size, np.uint32), np.empty(size, np.uint64), np.empty((size, 2), np.uint32)


@numba.njit(nogil=True, cache=True)
def _extract_passages(
    article_tokens: Array, hashes: Array, lemma_positions: Array, passage_keys: Array, spans: Array
) -> tuple[int, int]:
    """Fill `lemma_positions`, `passage_keys` and `spans`, and return the numbers of lemmas and of passages.

    A position is an index into `article_tokens`, and a span is a passage's start and end in `lemma_positions`.
    """
    lemma_count = passage_count = sentence_start = 0
    for position in range(len(article_tokens) + 1):
        token_id = article_tokens[position] if position < len(article_tokens) else SENTENCE_END_TOKEN_ID
        lemma_positions[lemma_count] = position
        lemma_count += token_id > SENTENCE_END_TOKEN_ID
        if token_id == SENTENCE_END_TOKEN_ID and lemma_count > sentence_start:
            length = min(_PASSAGE_LENGTH, lemma_count - sentence_start)
            for start in range(sentence_start, lemma_count - length + 1):
                key = np.uint64(0)
                for lemma in range(np.uint64(start), np.uint64(start + length)):
                    key = combine_hashes(key, hashes[article_tokens[lemma_positions[lemma]]])
                passage_keys[passage_count] = key
                spans[passage_count, 0], spans[passage_count, 1] = start, start + length
                passage_count += 1
            sentence_start = lemma_count
    return lemma_count, passage_count


@numba.njit(nogil=True, cache=True)
def _compute_passage_keys(token_ids: Array, article_offsets: Array, hashes: Array) -> Array:
    lemma_positions, _, spans = _allocate_buffers(article_offsets)
    keys = np.empty(len(token_ids), np.uint64)
    key_count = 0
    for article in range(len(article_offsets) - 1):
        article_tokens = token_ids[article_offsets[article] : article_offsets[article + 1]]
        key_count += _extract_passages(article_tokens, hashes, lemma_positions, keys[key_count:], spans)[1]
    return keys[:key_count]


@numba.njit(nogil=True, cache=True)
def _compute_passage_statistics(
    token_ids: Array,
    article_offsets: Array,
    hashes: Array,
    keys: Array,
    table: Array,
    article_order: Array,
    outlet_ids: Array,
) -> tuple[Array, Array, Array, Array]:
    """Return, for each of `keys`: its article count, host count, sum of overlap ratios, and most hosts in one outlet.

    `article_order` must group the articles by `outlet_ids`, in which -1 means unknown.
    """
    statistics = np.zeros((5, len(keys)))
    article_counts, host_counts, overlap_sums, max_outlet_host_counts, outlet_host_counts = statistics
    last_article = np.full(len(keys), -1)
    last_outlet = np.full(len(keys), -1)
    last_unique_use = np.full(len(hashes), -1)  # by token id, the last article with it in its unique text
    lemma_positions, passage_keys, spans = _allocate_buffers(article_offsets)
    key_indices = np.empty(len(lemma_positions), np.int32)
    is_repeated = np.empty(len(lemma_positions), np.bool_)
    for article in article_order:
        article_tokens = token_ids[article_offsets[article] : article_offsets[article + 1]]
        lemma_count, passage_count = _extract_passages(
            article_tokens, hashes, lemma_positions, passage_keys, spans
        )
        is_repeated[:lemma_count] = False
        for passage in range(passage_count):
            key_indices[passage] = find_key_index(passage_keys[passage], keys, table)
            if key_indices[passage] >= 0:
                is_repeated[spans[passage, 0] : spans[passage, 1]] = True
        unique_lemma_count = 0
        for lemma in range(lemma_count):
            if not is_repeated[lemma]:
                last_unique_use[article_tokens[lemma_positions[lemma]]] = article
                unique_lemma_count += 1
        for passage in range(passage_count):
            key_index = key_indices[passage]
            if key_index < 0 or last_article[key_index] == article:
                continue
            last_article[key_index] = article
            article_counts[key_index] += 1
            if unique_lemma_count >= _MIN_UNIQUE_TEXT_SHARE * lemma_count:
                host_counts[key_index] += 1
                start, end = spans[passage, 0], spans[passage, 1]
                for lemma in range(start, end):
                    is_in_unique_text = last_unique_use[article_tokens[lemma_positions[lemma]]] == article
                    overlap_sums[key_index] += is_in_unique_text / (end - start)
                if outlet_ids[article] >= 0:
                    is_same_outlet = last_outlet[key_index] == outlet_ids[article]
                    outlet_host_counts[key_index] = outlet_host_counts[key_index] + 1 if is_same_outlet else 1
                    last_outlet[key_index] = outlet_ids[article]
                    max_outlet_host_counts[key_index] = max(
                        max_outlet_host_counts[key_index], outlet_host_counts[key_index]
                    )
    return article_counts, host_counts, overlap_sums, max_outlet_host_counts
