"""The training data and the per-round result that both methods share, with operations on their matrices."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pressgauge.analysis.categories.model import CategoryMatrix
from pressgauge.arrays import Array


@dataclass(frozen=True)
class CategoryCorpus:
    """Labeled news articles and unlabeled posts. Without an encoder, the vectors have no columns."""

    news_term_counts: csr_array  # articles × terms
    news_vectors: Array
    news_category_mask: Array  # articles × categories, boolean
    post_term_counts: csr_array  # posts × terms
    post_vectors: Array
    name_vectors: Array  # of the categories' names


@dataclass(frozen=True)
class TrainingStep:
    """The result of one round of a method."""

    matrix: CategoryMatrix
    selected_post_mask: Array  # posts × categories: the posts that this round added to each category
    keyword_columns: list[Array]  # for each category, the columns of its keywords, the best first


def sum_by_category(category_mask: Array, rows: csr_array | Array) -> Array:
    """Return the sum of each category's `rows`. `category_mask` is rows × categories."""
    return np.asarray(category_mask.T.astype(np.float32) @ rows)


def compute_document_frequencies(term_counts: csr_array) -> Array:
    """Return how many texts contain each term. `term_counts` is texts × terms."""
    return np.bincount(term_counts.indices, minlength=term_counts.shape[1])


def select_top_columns(weights: Array, max_count: int) -> list[Array]:
    """Return for each row of `weights` the columns of its `max_count` largest positive values, the largest first."""
    top_columns = np.argsort(-weights, axis=1, kind="stable")[:, :max_count]
    return [columns[row[columns] > 0] for row, columns in zip(weights, top_columns, strict=True)]
