"""Word vectors and nearest neighbors, with which the ProtestNews paper expands each word by its most similar one."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from more_itertools import chunked
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from pressgauge.arrays import Array, TextEncoderFunction

_MAX_VOCABULARY_SIZE = 20_000
_SIMILARITY_BATCH_SIZE = 1000

# The defaults of word2vec.
_CONTEXT_WINDOW_SIZE = 5
_VECTOR_DIMENSIONS = 100
_CONTEXT_SMOOTHING_EXPONENT = 0.75


def compute_corpus_vectors(texts: Sequence[Sequence[str]]) -> tuple[list[str], Array]:
    """Return the frequent words of `texts` and their unit vectors; no words if none co-occur.

    The vectors factorize positive pointwise mutual information, which word2vec approximates (Levy and Goldberg, 2014).
    """
    words = _list_frequent_words(texts, min_count=2)
    id_by_word = {word: word_id for word_id, word in enumerate(words)}
    padding = [-1] * _CONTEXT_WINDOW_SIZE  # no context window spans two texts
    word_ids = np.array(
        [word_id for text in texts for word_id in [*(id_by_word.get(word, -1) for word in text), *padding]]
    )
    cooccurrences = sparse.csr_array((len(words), len(words)))
    for distance in range(1, _CONTEXT_WINDOW_SIZE + 1):
        left_ids, right_ids = word_ids[:-distance], word_ids[distance:]
        is_word_pair = (left_ids >= 0) & (right_ids >= 0)
        cooccurrences += sparse.coo_array(
            (np.ones(is_word_pair.sum()), (left_ids[is_word_pair], right_ids[is_word_pair])),
            cooccurrences.shape,
        )
    pairs = (cooccurrences + cooccurrences.T).tocoo()
    if not pairs.nnz:
        return [], np.zeros((0, 0), np.float32)
    word_totals = pairs.sum(axis=1)
    smoothed_totals = word_totals**_CONTEXT_SMOOTHING_EXPONENT
    context_probabilities = smoothed_totals / smoothed_totals.sum()
    pairs.data = np.maximum(0, np.log(pairs.data / word_totals[pairs.row] / context_probabilities[pairs.col]))
    vectors, singular_values, _ = randomized_svd(
        pairs.tocsr(), min(_VECTOR_DIMENSIONS, len(words)), random_state=0
    )
    return words, normalize(vectors * np.sqrt(singular_values)).astype(np.float32)


def compute_encoder_vectors(
    texts: Sequence[Sequence[str]], encode: TextEncoderFunction
) -> tuple[list[str], Array]:
    """Return the frequent words of `texts`, and the vectors that `encode` gives them."""
    words = _list_frequent_words(texts, min_count=1)
    return words, encode(words).astype(np.float32)


def find_nearest_words(
    query_words: Sequence[str], vocabulary: Sequence[str], vectors: Array, encode: TextEncoderFunction | None
) -> dict[str, str]:
    """Return the most similar other word of `vocabulary` for each of `query_words`, or "" if there is none.

    `vectors` has a row for each word of `vocabulary`. Any other query word gets its vector from `encode`, if given.
    """
    row_by_word = {word: row for row, word in enumerate(vocabulary)}
    nearest_words = dict.fromkeys(query_words, "")
    for batch in chunked([word for word in query_words if word in row_by_word], _SIMILARITY_BATCH_SIZE):
        query_rows = [row_by_word[word] for word in batch]
        similarity_matrix = vectors[query_rows] @ vectors.T
        similarity_matrix[range(len(batch)), query_rows] = -np.inf
        for word, similarities in zip(batch, similarity_matrix, strict=True):
            nearest_words[word] = vocabulary[similarities.argmax()] if similarities.max() > 0 else ""
    if encode:
        for batch in chunked(
            [word for word in query_words if word not in row_by_word], _SIMILARITY_BATCH_SIZE
        ):
            nearest_rows = (encode(batch) @ vectors.T).argmax(axis=1)
            nearest_words.update(zip(batch, [vocabulary[row] for row in nearest_rows], strict=True))
    return nearest_words


def _list_frequent_words(texts: Sequence[Sequence[str]], min_count: int) -> list[str]:
    word_counts = Counter(chain.from_iterable(texts))
    return sorted(word for word, count in word_counts.most_common(_MAX_VOCABULARY_SIZE) if count >= min_count)
