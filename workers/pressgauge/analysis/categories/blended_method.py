"""The default method: discriminative terms and encoder vectors together, self-trained on the most confident posts.

Each round starts again from the news and adds only that round's posts, so errors do not accumulate.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import vstack

from pressgauge.analysis.categories.corpus import (
    CategoryCorpus,
    TrainingStep,
    compute_document_frequencies,
    select_top_columns,
    sum_by_category,
)
from pressgauge.analysis.categories.model import CategoryMatrix, normalize_rows, weight_term_counts
from pressgauge.arrays import Array

_KEYWORD_COUNT = 10
_WORD_WEIGHT = 0.06  # of a term's log-ratio, relative to the cosine of the vectors
_TERM_SMOOTHING = 1  # as a multiple of a term's mean share
_COVARIANCE_SHRINKAGE = 10  # as a multiple of the mean variance
_CONFIDENT_POST_SHARE = 0.7  # the share of a category's posts that it is trained on
_HALF_WEIGHT_POST_COUNT = 10  # this many posts of a category have half of the posts' full weight

# Relative to a weight of 1 for the news articles.
_POST_WORD_WEIGHT = 0.3
_POST_VECTOR_WEIGHT = 0.3
_CATEGORY_NAME_WEIGHT = 0.3


def compute_idf(corpus: CategoryCorpus) -> Array:
    """Return the smoothed inverse document frequency of each term, over the articles and posts of `corpus`."""
    term_counts = vstack([corpus.news_term_counts, corpus.post_term_counts])
    document_frequencies = compute_document_frequencies(term_counts)
    return (1 + np.log((1 + term_counts.shape[0]) / (1 + document_frequencies))).astype(np.float32)


def iterate_steps(corpus: CategoryCorpus) -> Iterator[TrainingStep]:
    """Yield the initial step for `corpus`, and then one for each round, indefinitely."""
    idf = compute_idf(corpus)
    post_features = weight_term_counts(corpus.post_term_counts, idf)
    post_vectors = corpus.post_vectors
    news_term_shares = _normalize_row_sums(
        sum_by_category(corpus.news_category_mask, weight_term_counts(corpus.news_term_counts, idf))
    )
    directions, offsets = _compute_discriminants(corpus)
    selected_post_mask = np.zeros((len(post_vectors), len(news_term_shares)), bool)
    step = _build_step(news_term_shares, directions, offsets, selected_post_mask)
    while True:
        yield step
        selected_post_mask = _select_confident_posts(step.matrix.compute_fits(post_features, post_vectors))
        post_counts = selected_post_mask.sum(axis=0)[:, None]
        confidences = post_counts / (post_counts + _HALF_WEIGHT_POST_COUNT)
        centroids = sum_by_category(selected_post_mask, post_vectors) / np.maximum(post_counts, 1)
        center = (confidences * centroids).sum(axis=0) / max(confidences.sum(), 1e-12)
        adjustments = _POST_VECTOR_WEIGHT * confidences * normalize_rows(centroids - center)
        post_term_shares = _normalize_row_sums(sum_by_category(selected_post_mask, post_features))
        term_shares = news_term_shares + _POST_WORD_WEIGHT * confidences * post_term_shares
        step = _build_step(
            term_shares, directions + adjustments, offsets - adjustments @ center, selected_post_mask
        )


def _build_step(
    term_shares: Array, directions: Array, offsets: Array, selected_post_mask: Array
) -> TrainingStep:
    """Return the step whose term weights are log-ratios of a term's share in one category to its share in all."""
    log_shares = np.log1p(_normalize_row_sums(term_shares) * term_shares.shape[1] / _TERM_SMOOTHING)
    log_ratios = log_shares - log_shares.mean(axis=0)
    keyword_columns = select_top_columns(log_ratios * np.sqrt(term_shares), _KEYWORD_COUNT)
    matrix = CategoryMatrix(_WORD_WEIGHT * log_ratios, directions, offsets)
    return TrainingStep(matrix, selected_post_mask, keyword_columns)


def _normalize_row_sums(matrix: Array) -> Array:
    return matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-12)


def _compute_discriminants(corpus: CategoryCorpus) -> tuple[Array, Array]:
    """Return Fisher's directions and offsets, shrunk strongly toward the centroids, which transfer better to posts."""
    vectors = corpus.news_vectors
    category_mask = corpus.news_category_mask
    centroids = sum_by_category(category_mask, vectors) / category_mask.sum(axis=0)[:, None]
    if not (dimension_count := vectors.shape[1]):
        return centroids, np.zeros(len(centroids))
    residuals = vectors - category_mask @ centroids
    scatter = residuals.T @ residuals
    scatter += (_COVARIANCE_SHRINKAGE * np.trace(scatter) / dimension_count + 1e-6) * np.eye(dimension_count)
    center = centroids.mean(axis=0)
    directions = normalize_rows(np.linalg.solve(scatter, (centroids - center).T).T)
    name_directions = normalize_rows(corpus.name_vectors - corpus.name_vectors.mean(axis=0))
    directions = normalize_rows(directions + _CATEGORY_NAME_WEIGHT * name_directions)
    return directions, -directions @ center


def _select_confident_posts(fits: Array) -> Array:
    """Return a posts × categories mask of the posts with the largest margins.

    Each category has a separate cutoff, so that a large one cannot absorb the others.
    """
    second_best_fits, best_fits = np.sort(fits, axis=1)[:, -2:].T
    margins = np.where(fits == best_fits[:, None], (best_fits - second_best_fits)[:, None], 0)
    selected_post_mask = margins > 0
    for is_selected, category_margins in zip(selected_post_mask.T, margins.T, strict=True):
        if is_selected.any():
            is_selected &= category_margins >= np.quantile(
                category_margins[is_selected], 1 - _CONFIDENT_POST_SHARE
            )
    return selected_post_mask
