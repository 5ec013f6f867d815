"""The trained category model: one matrix for each round, of which the last is used by default."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from pressgauge.analysis.categories.texts import Texts, count_terms
from pressgauge.arrays import Array, deserialize_arrays, serialize_arrays

NO_CATEGORY = -1  # the category index of a text that fits none

# An encoder gives any string a vector, so a text without a vocabulary term needs this many times the minimum fit.
_NO_WORDS_THRESHOLD_FACTOR = 3


def normalize_rows(rows: Array) -> Array:
    """Return `rows` scaled to unit Euclidean length (the paper's equations 5 and 6). A row of zeros is unchanged."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def weight_term_counts(term_counts: csr_array, idf: Array) -> csr_array:
    """Return unit rows of log `term_counts` times `idf`, or of the raw counts if `idf` is empty."""
    features = term_counts.copy()
    if idf.size:
        features.data = (1 + np.log(features.data)) * idf[features.indices]
    features.data /= np.repeat(np.sqrt(features.power(2).sum(axis=1)), np.diff(features.indptr))
    return features


@dataclass(frozen=True)
class CategoryMatrix:
    """A linear classifier with a row for each category. A text's score for a category is called its fit.

    In the published method, `term_weights` has unit rows and the other fields add nothing, so a fit is a cosine.
    """

    term_weights: Array
    directions: Array  # in the encoder's vector space
    offsets: Array

    def compute_fits(self, term_features: csr_array, vectors: Array) -> Array:
        """Return the texts × categories fits, from the texts' `term_features` and encoder `vectors`."""
        return term_features @ self.term_weights.T + vectors @ self.directions.T + self.offsets

    def predict_categories(
        self, term_features: csr_array, vectors: Array, min_fit: float
    ) -> tuple[Array, Array]:
        """Return each text's category index or `NO_CATEGORY`, and its best fit.

        The best fit must exceed `min_fit` if the matrix uses encoder `vectors`, and otherwise zero.
        """
        fits = self.compute_fits(term_features, vectors)
        best_fits = fits.max(axis=1)
        has_terms = term_features @ self.term_weights.any(axis=0) > 0
        thresholds = (
            np.where(has_terms, min_fit, _NO_WORDS_THRESHOLD_FACTOR * min_fit) if self.directions.size else 0
        )
        return np.where(best_fits > thresholds, fits.argmax(axis=1), NO_CATEGORY), best_fits


@dataclass(frozen=True)
class CategoryModel:
    """A vocabulary, and the matrix after each round of training."""

    terms: Sequence[str]
    idf: Array  # empty in the published method
    min_fit: float
    matrices: Sequence[CategoryMatrix]  # the paper's i-WAM, then m-WAM 1, 2, ...

    @cached_property
    def _column_by_term(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def classify(self, texts: Texts, after_round: int = -1) -> tuple[Array, Array]:
        """Return the category index or `NO_CATEGORY` of each of `texts`, and its best fit.

        `after_round` selects the matrix, by default the last. A text's result does not depend on the other texts.
        """
        term_features = weight_term_counts(count_terms(texts.terms, self._column_by_term), self.idf)
        return self.matrices[after_round].predict_categories(term_features, texts.vectors, self.min_fit)

    def to_bytes(self) -> bytes:
        """Return the model as an npz archive. It is stored and hashed, so its keys and their order must not change."""
        return serialize_arrays(
            {
                "terms": np.frombuffer(" ".join(self.terms).encode(), np.uint8),
                "idf": self.idf,
                "least_fit": np.array(self.min_fit),
                "words": np.array([matrix.term_weights for matrix in self.matrices], np.float32),
                "directions": np.array([matrix.directions for matrix in self.matrices], np.float32),
                "offsets": np.array([matrix.offsets for matrix in self.matrices], np.float32),
            }
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Return the model that `to_bytes` serialized as `data`."""
        arrays = deserialize_arrays(data)
        terms = arrays["terms"].tobytes().decode().split(" ")
        matrices = list(
            map(CategoryMatrix, arrays["words"], arrays["directions"], arrays["offsets"], strict=True)
        )
        return cls(terms, arrays["idf"], float(arrays["least_fit"]), matrices)
