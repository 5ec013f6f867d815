"""The numba kernels of the EM algorithm.

Matrices are padded to a multiple of the SIMD vector width, and a vector is a matrix of one row. The loop index `t`
is the first topic of a SIMD vector. φ is `phi * scale`, which saves a normalization pass. Each row of a result is
summed by one thread in a fixed order, so results do not depend on the number of threads.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numba
import numpy as np
from scipy import sparse

from pressgauge.analysis.topics.simd import (
    VECTOR_WIDTH,
    allocate_aligned_zeros,
    broadcast_scalar,
    load_vector,
    store_vector,
    sum_vector,
    threshold_vector,
)
from pressgauge.arrays import Array

THREAD_COUNT: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
TERM_BATCH_SIZE = 64

_FLUSH_THRESHOLD = 1e-12  # smaller values become zero, since subnormal numbers are very slow to multiply
_ZERO = np.float32(0)
_ONE = np.float32(1)
_EPSILON = np.float32(1e-24)

_compile_kernel = numba.njit(nogil=True, cache=True, error_model="numpy")
_compile_inline = numba.njit(forceinline=True, error_model="numpy")


class CsrArrays(NamedTuple):
    """The three arrays of a compressed sparse row (CSR) matrix, in the dtypes that the kernels take."""

    row_offsets: Array
    column_indices: Array
    values: Array

    @classmethod
    def from_matrix(cls, matrix: sparse.csr_array) -> Self:
        """Return the arrays of `matrix`, which may share its memory."""
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(np.float32, copy=False),
        )


@contextmanager
def open_kernel_runner(topic_count: int) -> Iterator[Callable[..., None]]:
    """Yield a function that runs a kernel on all threads and waits for them.

    It supplies the kernel's first three arguments: `thread_index`, `thread_count`, and `scratch`, a buffer of
    3 × `topic_count` for that thread.
    """
    thread_count = THREAD_COUNT
    scratch_buffers = [allocate_aligned_zeros(3, topic_count) for _ in range(thread_count)]
    # numba's thread pools do not survive a fork, and Airflow forks its tasks.
    with ThreadPoolExecutor(thread_count) as pool:

        def run_kernel(kernel: Callable[..., None], *arguments: Any) -> None:
            futures = [
                pool.submit(kernel, thread_index, thread_count, scratch_buffers[thread_index], *arguments)
                for thread_index in range(1, thread_count)
            ]
            kernel(0, thread_count, scratch_buffers[0], *arguments)
            for future in futures:
                future.result()

        yield run_kernel


@_compile_inline
def _compute_gradient(counts: CsrArrays, row: int, matrix: Array, scratch: Array) -> None:
    """Set `scratch[1]` = Σⱼ `counts[row, j]` · `matrix[j]` / (`matrix[j]` · `scratch[0]`).

    This is the gradient of the log-likelihood, both for an article (`matrix` is φ) and for a term (`matrix` is θ).
    """
    width = matrix.shape[1]
    start, end = counts.row_offsets[row], counts.row_offsets[row + 1]
    for t in range(0, width, VECTOR_WIDTH):
        store_vector(scratch, 1, t, broadcast_scalar(0))
    if start == end:
        return
    # Software pipelining: the dot products of four entries are computed while the previous four are accumulated,
    # so the CPU need not wait for either.
    previous_rows = _get_four_columns(counts.column_indices, start, end)
    weight0 = weight1 = weight2 = weight3 = broadcast_scalar(0)
    for entry in range(start, end + 4, 4):
        current_rows = _get_four_columns(counts.column_indices, entry, end)
        dot0 = dot1 = dot2 = dot3 = broadcast_scalar(0)
        for t in range(0, width, VECTOR_WIDTH):
            estimate = load_vector(scratch, 0, t)
            dot0 = dot0 + estimate * load_vector(matrix, current_rows[0], t)
            dot1 = dot1 + estimate * load_vector(matrix, current_rows[1], t)
            dot2 = dot2 + estimate * load_vector(matrix, current_rows[2], t)
            dot3 = dot3 + estimate * load_vector(matrix, current_rows[3], t)
            gradient = (
                load_vector(scratch, 1, t)
                + weight0 * load_vector(matrix, previous_rows[0], t)
                + weight1 * load_vector(matrix, previous_rows[1], t)
                + weight2 * load_vector(matrix, previous_rows[2], t)
                + weight3 * load_vector(matrix, previous_rows[3], t)
            )
            store_vector(scratch, 1, t, gradient)
        weight0 = _compute_entry_weight(counts.values, entry, end, dot0)
        weight1 = _compute_entry_weight(counts.values, entry + 1, end, dot1)
        weight2 = _compute_entry_weight(counts.values, entry + 2, end, dot2)
        weight3 = _compute_entry_weight(counts.values, entry + 3, end, dot3)
        previous_rows = current_rows


@_compile_inline
def _get_four_columns(column_indices: Array, start: int, end: int) -> tuple[int, int, int, int]:
    """Return four of `column_indices` from `start`, repeating the last one at and beyond `end`."""
    last_entry = end - 1
    # Unsigned indices skip numba's check for negative ones.
    return (
        column_indices[np.uint64(min(start, last_entry))],
        column_indices[np.uint64(min(start + 1, last_entry))],
        column_indices[np.uint64(min(start + 2, last_entry))],
        column_indices[np.uint64(min(start + 3, last_entry))],
    )


@_compile_inline
def _compute_entry_weight(values: Array, entry: int, end: int, probabilities: Any) -> Any:
    """Return a SIMD vector of `values[entry]` / sum(`probabilities`), or of 0 if `entry` is at or beyond `end`."""
    return broadcast_scalar(
        (values[np.uint64(entry)] if entry < end else _ZERO) / (sum_vector(probabilities) + _EPSILON)
    )


@_compile_inline
def _compute_leave_one_out_gradient(
    counts_by_term: CsrArrays, term: int, theta: Array, article_lengths: Array, scratch: Array
) -> None:
    """Like `_compute_gradient`, but in each θ one occurrence of `term` is replaced by a word uniform over topics.

    In a short text one word determines much of θ, and would only reinforce the topic that it already has.
    """
    width = theta.shape[1]
    for t in range(0, width, VECTOR_WIDTH):
        store_vector(scratch, 1, t, broadcast_scalar(0))
    for entry in range(counts_by_term.row_offsets[term], counts_by_term.row_offsets[term + 1]):
        article = counts_by_term.column_indices[entry]
        probabilities = broadcast_scalar(0)
        for t in range(0, width, VECTOR_WIDTH):
            probabilities = probabilities + load_vector(scratch, 0, t) * load_vector(theta, article, t)
        normalizer = broadcast_scalar(_ONE / (sum_vector(probabilities) + _EPSILON))
        length = broadcast_scalar(article_lengths[article])
        probabilities = broadcast_scalar(0)
        for t in range(0, width, VECTOR_WIDTH):
            remaining_counts = threshold_vector(
                load_vector(theta, article, t) * (length - normalizer * load_vector(scratch, 0, t)),
                broadcast_scalar(0),
            ) + broadcast_scalar(1 / width)
            store_vector(scratch, 2, t, remaining_counts)
            probabilities = probabilities + load_vector(scratch, 0, t) * remaining_counts
        weight = broadcast_scalar(counts_by_term.values[entry] / (sum_vector(probabilities) + _EPSILON))
        for t in range(0, width, VECTOR_WIDTH):
            store_vector(scratch, 1, t, load_vector(scratch, 1, t) + weight * load_vector(scratch, 2, t))


@_compile_kernel
def update_theta(
    thread_index: int,
    thread_count: int,
    scratch: Array,
    counts_by_article: CsrArrays,
    phi: Array,
    scale: Array,
    smoothing: Array,
    pass_count: int,
    overrelaxation: float,
    theta: Array,
) -> None:
    """Write to `theta` the θ of each row of `counts_by_article`, after `pass_count` passes from a uniform start.

    `smoothing` is added to each topic's count. In all passes but the last, an increase is amplified by a factor of
    up to 1 + `overrelaxation`.
    """
    width = phi.shape[1]
    for article in range(thread_index, len(counts_by_article.row_offsets) - 1, thread_count):
        for t in range(0, width, VECTOR_WIDTH):
            store_vector(theta, article, t, broadcast_scalar(1 / width))
        for pass_index in range(pass_count):
            for t in range(0, width, VECTOR_WIDTH):
                store_vector(scratch, 0, t, load_vector(theta, article, t) * load_vector(scale, 0, t))
            _compute_gradient(counts_by_article, article, phi, scratch)
            raw_total = smoothed_total = broadcast_scalar(0)
            for t in range(0, width, VECTOR_WIDTH):
                word_counts = load_vector(scratch, 0, t) * load_vector(scratch, 1, t)
                store_vector(scratch, 1, t, word_counts)
                raw_total = raw_total + word_counts
                smoothed_total = smoothed_total + threshold_vector(
                    word_counts + load_vector(smoothing, 0, t), broadcast_scalar(0)
                )
            # Negative smoothing must not remove all topics of a headline, nor positive smoothing give topics
            # to an article without words.
            is_smoothed = sum_vector(smoothed_total) > 0 and sum_vector(raw_total) > 0
            normalizer = broadcast_scalar(
                _ONE / (sum_vector(smoothed_total if is_smoothed else raw_total) + _EPSILON)
            )
            for t in range(0, width, VECTOR_WIDTH):
                pseudocounts = broadcast_scalar(is_smoothed) * load_vector(smoothing, 0, t)
                word_counts = load_vector(scratch, 1, t) + pseudocounts
                shares = threshold_vector(word_counts * normalizer, broadcast_scalar(_FLUSH_THRESHOLD))
                if overrelaxation and pass_index < pass_count - 1:
                    shares = (
                        shares
                        * broadcast_scalar(1 + overrelaxation)
                        * shares
                        / (
                            shares
                            + broadcast_scalar(overrelaxation) * load_vector(theta, article, t)
                            + broadcast_scalar(_EPSILON)
                        )
                    )
                store_vector(theta, article, t, threshold_vector(shares, broadcast_scalar(_FLUSH_THRESHOLD)))


@_compile_kernel
def accumulate_term_counts(
    thread_index: int,
    thread_count: int,
    scratch: Array,
    counts_by_term: CsrArrays,
    phi: Array,
    scale: Array,
    theta: Array,
    article_lengths: Array,
    decay: float,
    weight: float,
    term_topic_counts: Array,
) -> None:
    """Set `term_topic_counts` = `decay` · `term_topic_counts` + `weight` · (`counts_by_term` divided among topics).

    Unless `article_lengths` is empty, each occurrence is left out of its article's row of `theta`.
    """
    width = phi.shape[1]
    for batch_start in range(thread_index * TERM_BATCH_SIZE, len(phi), thread_count * TERM_BATCH_SIZE):
        for term in range(batch_start, min(batch_start + TERM_BATCH_SIZE, len(phi))):
            if decay == 1 and counts_by_term.row_offsets[term] == counts_by_term.row_offsets[term + 1]:
                continue
            for t in range(0, width, VECTOR_WIDTH):
                store_vector(scratch, 0, t, load_vector(phi, term, t) * load_vector(scale, 0, t))
            if len(article_lengths):
                _compute_leave_one_out_gradient(counts_by_term, term, theta, article_lengths, scratch)
            else:
                _compute_gradient(counts_by_term, term, theta, scratch)
            for t in range(0, width, VECTOR_WIDTH):
                increment = broadcast_scalar(weight) * load_vector(scratch, 0, t) * load_vector(scratch, 1, t)
                counts = threshold_vector(
                    broadcast_scalar(decay) * load_vector(term_topic_counts, term, t) + increment,
                    broadcast_scalar(_FLUSH_THRESHOLD),
                )
                store_vector(term_topic_counts, term, t, counts)


@_compile_kernel
def update_phi(
    thread_index: int,
    thread_count: int,
    scratch: Array,
    term_topic_counts: Array,
    smoothing: Array,
    subject_mask: Array,
    decorrelation: float,
    neighbors: CsrArrays,
    phi: Array,
    scale: Array,
    batch_sums: Array,
) -> None:
    """Overwrite `phi` with the regularized `term_topic_counts`, and `batch_sums` with each term batch's column sums.

    `smoothing` applies to all topics. `decorrelation` and `neighbors`, the coherence matrix, apply to those for
    which `subject_mask` is 1, that is, not to background topics.
    """
    width = phi.shape[1]
    for batch in range(thread_index, len(batch_sums), thread_count):
        for t in range(0, width, VECTOR_WIDTH):
            store_vector(batch_sums, batch, t, broadcast_scalar(0))
        for term in range(batch * TERM_BATCH_SIZE, min((batch + 1) * TERM_BATCH_SIZE, len(phi))):
            row_sum = broadcast_scalar(0)
            for t in range(0, width, VECTOR_WIDTH):
                normalized_phi = load_vector(phi, term, t) * load_vector(scale, 0, t)
                store_vector(scratch, 0, t, normalized_phi * load_vector(subject_mask, 0, t))
                row_sum = row_sum + load_vector(scratch, 0, t)
            row_sum = broadcast_scalar(sum_vector(row_sum))
            for t in range(0, width, VECTOR_WIDTH):
                neighbor_counts = broadcast_scalar(0)
                for entry in range(neighbors.row_offsets[term], neighbors.row_offsets[term + 1]):
                    neighbor_weight = broadcast_scalar(neighbors.values[entry])
                    neighbor_counts = neighbor_counts + neighbor_weight * load_vector(
                        term_topic_counts, neighbors.column_indices[entry], t
                    )
                subject_phi = load_vector(scratch, 0, t)
                counts = (
                    load_vector(term_topic_counts, term, t)
                    + load_vector(smoothing, 0, t)
                    + neighbor_counts * load_vector(subject_mask, 0, t)
                )
                counts = threshold_vector(
                    counts - broadcast_scalar(decorrelation) * subject_phi * (row_sum - subject_phi),
                    broadcast_scalar(_FLUSH_THRESHOLD),
                )
                store_vector(phi, term, t, counts)
                store_vector(batch_sums, batch, t, load_vector(batch_sums, batch, t) + counts)
