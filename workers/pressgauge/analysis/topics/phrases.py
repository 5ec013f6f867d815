"""Detection of phrases: word pairs that are adjacent often enough to be one term ("white house", "северный поток")."""

import numba
import numpy as np

from pressgauge.analysis.topics.hash_table import count_repeated_keys
from pressgauge.analysis.topics.tokens import SENTENCE_END_TOKEN_ID, LemmaTokens
from pressgauge.arrays import Array

_MIN_OCCURRENCES = 8
_MIN_NPMI = 0.5  # excludes chance pairs of two common words
_MIN_ASSOCIATION = (
    0.2  # the geometric mean, over both words, of the share of occurrences that are in the pair
)


def detect_phrases(tokens: LemmaTokens) -> Array:
    """Return phrases × 2: the token ids of the two words of each phrase in `tokens`."""
    word_counts, pair_keys = _count_words_and_list_pairs(
        tokens.token_ids, tokens.article_offsets, len(tokens.hashes)
    )
    pair_keys, pair_counts = count_repeated_keys(pair_keys, _MIN_OCCURRENCES)
    first_ids, second_ids = np.divmod(pair_keys, len(word_counts))
    count_products = word_counts[first_ids] * word_counts[second_ids]
    total_count = word_counts.sum()
    npmi = np.log(pair_counts * total_count / count_products) / np.log(total_count / pair_counts)
    is_phrase = (npmi >= _MIN_NPMI) & (pair_counts >= _MIN_ASSOCIATION * np.sqrt(count_products))
    return np.column_stack([first_ids[is_phrase], second_ids[is_phrase]])


@numba.njit(nogil=True, cache=True)
def _count_words_and_list_pairs(
    token_ids: Array, article_offsets: Array, vocabulary_size: int
) -> tuple[Array, Array]:
    """Return each word's count, and a key for each adjacent pair: first id · `vocabulary_size` + second id."""
    word_counts = np.zeros(vocabulary_size)
    pair_keys = np.empty(len(token_ids) + 1, np.int64)
    pair_count = 0
    for article in range(len(article_offsets) - 1):
        previous_id = 0
        for token_id in token_ids[article_offsets[article] : article_offsets[article + 1]]:
            word_counts[token_id] += 1
            pair_keys[pair_count] = previous_id * vocabulary_size + token_id
            pair_count += (
                (previous_id > SENTENCE_END_TOKEN_ID)
                & (token_id > SENTENCE_END_TOKEN_ID)
                & (token_id != previous_id)
            )
            previous_id = token_id
    word_counts[: SENTENCE_END_TOKEN_ID + 1] = 0
    return word_counts, pair_keys[:pair_count]
