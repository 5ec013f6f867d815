"""The native engine: fits φ by BigARTM's regularized EM algorithm, online or offline, with numba kernels."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from pressgauge.analysis.topics import kernels, simd
from pressgauge.analysis.topics.em_schedule import EmSchedule, build_offline_schedule, build_online_schedule
from pressgauge.analysis.topics.kernels import CsrArrays
from pressgauge.analysis.topics.regularizers import Regularizers
from pressgauge.arrays import Array


def prepare_engine() -> None:
    """Compile the kernels, or load them from numba's cache, by fitting a 1 × 1 model."""
    counts = sparse.csr_array(np.ones((1, 1)))
    zeros = np.zeros(1)
    regularizers = Regularizers(zeros > 0, zeros, zeros, 0, counts)
    fit_phi(counts, np.ones((1, 1)), regularizers, build_offline_schedule(1, 1))


def fit_phi(
    counts: sparse.csr_array,
    initial_phi: Array,
    regularizers: Regularizers,
    schedule: EmSchedule | None = None,
) -> Array:
    """Return φ fitted to `counts` (articles × terms) by EM with `regularizers`, starting from `initial_phi`.

    `schedule` defaults to the online schedule.
    """
    term_count, topic_count = initial_phi.shape
    word_count = float(counts.data.sum())
    schedule = schedule or build_online_schedule(counts.shape[0], word_count, topic_count)
    with ThreadPoolExecutor(kernels.THREAD_COUNT) as pool:
        batches = list(
            pool.map(lambda rows: _build_batch(counts[rows], schedule.leave_one_out), schedule.batches)
        )
    phi = simd.pad_matrix(initial_phi)
    term_topic_counts = simd.pad_matrix(initial_phi)
    term_topic_counts *= word_count / topic_count
    theta = simd.allocate_aligned_zeros(max(rows.stop - rows.start for rows in schedule.batches), topic_count)
    term_batch_sums = simd.allocate_aligned_zeros(-(-term_count // kernels.TERM_BATCH_SIZE), topic_count)
    scale, subject_mask, theta_smoothing, phi_smoothing = (
        simd.pad_matrix(row[None])
        for row in (
            np.ones(topic_count),
            ~regularizers.background_mask,
            regularizers.theta_smoothing,
            regularizers.phi_smoothing,
        )
    )
    phi_regularizers = (
        phi_smoothing,
        subject_mask,
        float(regularizers.decorrelation),
        CsrArrays.from_matrix(regularizers.coherence),
    )
    with kernels.open_kernel_runner(topic_count) as run_kernel:
        for update in schedule.updates:
            decay = 1.0 - update.weight
            weight = update.weight * len(batches) / len(update.batch_indices)
            for batch_index in update.batch_indices:
                counts_by_article, counts_by_term, article_lengths = batches[batch_index]
                run_kernel(
                    kernels.update_theta,
                    counts_by_article,
                    phi,
                    scale,
                    theta_smoothing,
                    update.pass_count,
                    schedule.overrelaxation,
                    theta,
                )
                run_kernel(
                    kernels.accumulate_term_counts,
                    counts_by_term,
                    phi,
                    scale,
                    theta,
                    article_lengths,
                    decay,
                    weight,
                    term_topic_counts,
                )
                decay = 1.0  # earlier counts decay once per update
            run_kernel(kernels.update_phi, term_topic_counts, *phi_regularizers, phi, scale, term_batch_sums)
            column_sums = term_batch_sums.sum(axis=0, dtype=np.float64)
            scale[0] = np.divide(1, column_sums, out=np.zeros_like(column_sums), where=column_sums > 0)
    phi *= scale
    return phi[:, :topic_count]


def _build_batch(counts: sparse.csr_array, include_lengths: bool) -> tuple[CsrArrays, CsrArrays, Array]:
    """Return `counts` by article and by term, and the article lengths, which are empty unless `include_lengths`."""
    article_lengths = counts.sum(axis=1) if include_lengths else ()
    return (
        CsrArrays.from_matrix(counts),
        CsrArrays.from_matrix(counts.T.tocsr()),
        np.asarray(article_lengths, np.float32),
    )
