"""The method as the paper published it, except that keywords retrieve stored posts instead of searching Twitter."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, vstack

from pressgauge.analysis.categories.corpus import (
    CategoryCorpus,
    TrainingStep,
    compute_document_frequencies,
    select_top_columns,
    sum_by_category,
)
from pressgauge.analysis.categories.model import CategoryMatrix, normalize_rows
from pressgauge.arrays import Array

INITIAL_KEYWORD_COUNT = 6
ROUND_KEYWORD_COUNT = 5


def compute_idf(term_counts: csr_array) -> Array:
    """Return each term's inverse document frequency (equation 3). `term_counts` is texts × terms."""
    return np.log10(term_counts.shape[0] / (1 + compute_document_frequencies(term_counts)))


def merge_frequencies(frequencies: Array, term_counts: Array) -> Array:
    """Return `frequencies` plus the normalized `term_counts` of another corpus (TF merging, equation 7).

    Each corpus is normalized separately, so its size does not matter.
    """
    return frequencies + normalize_rows(term_counts)


def retrieve_posts(post_term_counts: csr_array, keyword_columns: list[Array]) -> Array:
    """Return a posts × categories mask: whether the post has a term among the category's `keyword_columns`."""
    return np.column_stack([post_term_counts[:, columns].sum(axis=1) > 0 for columns in keyword_columns])


def iterate_steps(corpus: CategoryCorpus) -> Iterator[TrainingStep]:
    """Yield the initial step for `corpus`, and then one for each round, indefinitely."""
    frequencies = normalize_rows(sum_by_category(corpus.news_category_mask, corpus.news_term_counts))
    category_count = len(frequencies)
    news_idf = compute_idf(corpus.news_term_counts)
    combined_idf = compute_idf(vstack([corpus.news_term_counts, corpus.post_term_counts]))
    keyword_columns = select_top_columns(frequencies * news_idf, INITIAL_KEYWORD_COUNT)
    selected_post_mask = np.zeros((corpus.post_term_counts.shape[0], category_count), bool)
    while True:
        matrix = CategoryMatrix(
            normalize_rows(frequencies), np.zeros((category_count, 0)), np.zeros(category_count)
        )
        yield TrainingStep(matrix, selected_post_mask, keyword_columns)
        selected_post_mask = retrieve_posts(corpus.post_term_counts, keyword_columns)
        frequencies = merge_frequencies(
            frequencies, sum_by_category(selected_post_mask, corpus.post_term_counts)
        )
        keyword_columns = select_top_columns(frequencies * combined_idf, ROUND_KEYWORD_COUNT)
