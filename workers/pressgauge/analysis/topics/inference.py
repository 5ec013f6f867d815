"""Inference of articles' topic distributions (θ) under a fixed φ: the E-step of ARTM, as in BigARTM's `transform`."""

import numpy as np
from scipy import sparse

from pressgauge.analysis.topics import kernels, simd
from pressgauge.analysis.topics.em_schedule import DOCUMENT_PASS_COUNT
from pressgauge.arrays import Array


def infer_theta(counts: sparse.csr_array, phi: Array, theta_smoothing: Array | float = 0) -> Array:
    """Return θ (articles × topics, float32) for `counts` (articles × terms) under `phi`.

    `theta_smoothing` is added to each topic's count in each article. A row sums to 1, or is all zeros if the
    article has no known term.
    """
    topic_count = phi.shape[1]
    used_terms = np.flatnonzero(np.bincount(counts.indices))  # a few articles need only a few rows of φ
    articles = kernels.CsrArrays.from_matrix(counts[:, used_terms])
    used_phi = simd.pad_matrix(phi[used_terms])
    scale, smoothing = (simd.pad_matrix(np.full((1, topic_count), row)) for row in (1, theta_smoothing))
    theta = simd.allocate_aligned_zeros(counts.shape[0], topic_count)
    with kernels.open_kernel_runner(topic_count) as run_kernel:
        run_kernel(
            kernels.update_theta, articles, used_phi, scale, smoothing, DOCUMENT_PASS_COUNT, 0.0, theta
        )
    return np.ascontiguousarray(theta[:, :topic_count])
