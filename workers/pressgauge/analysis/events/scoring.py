"""Two-pass sentence scoring: lexical features for every sentence, then embeddings too for the highest-scoring ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pressgauge.analysis.events.pooling import fit_coefficients, select_top_rows
from pressgauge.analysis.events.tokenization import DetectorVocabulary, TokenizedSentence, TokenizedText
from pressgauge.arrays import Array, TextEncoderFunction

MAX_EVIDENCE_SENTENCES = 3  # for each article, however long it is
MIN_LOG_ODDS_TO_ENCODE = -1.0  # of the lexical score

# A feature with a larger scale is regularized less.
_INTERCEPT_SCALE = 5.0
_EMBEDDING_SCALE = 2.5


@dataclass(frozen=True)
class SentenceBatch:
    """The sentences of several texts, one in each row. The last column of `features` is constant."""

    sentences: Sequence[TokenizedSentence]
    text_indices: Array
    features: sparse.csr_array

    @classmethod
    def from_texts(cls, texts: Sequence[TokenizedText], vocabulary: DetectorVocabulary) -> Self:
        """Return the sentences of `texts`, with a feature for each term of `vocabulary`."""
        sentences = [sentence for text in texts for sentence in text]
        intercept_column = sparse.csr_array(np.full((len(sentences), 1), _INTERCEPT_SCALE))
        features = sparse.hstack([vocabulary.build_feature_matrix(sentences), intercept_column], format="csr")
        return cls(sentences, np.repeat(np.arange(len(texts)), [len(text) for text in texts]), features)

    def select_rows(self, rows: Array) -> SentenceBatch:
        """Return the batch of the sentences at the indices `rows`."""
        return SentenceBatch(
            [self.sentences[row] for row in rows], self.text_indices[rows], self.features[rows]
        )

    def build_combined_features(self, encode: TextEncoderFunction) -> sparse.csr_array:
        """Return the lexical features, followed by the embeddings that `encode` gives with proper names masked."""
        embeddings = _EMBEDDING_SCALE * encode([sentence.mask_names() for sentence in self.sentences])
        return sparse.hstack([self.features, sparse.csr_array(embeddings)], format="csr")


@dataclass(frozen=True)
class SentenceScorer:
    """Two linear models of a sentence's log-odds: a lexical one, and a semantic one that adds the embedding."""

    lexical_coefficients: Array
    semantic_coefficients: Array  # of the combined features; empty if trained without an encoder

    @classmethod
    def fit_scorer(
        cls,
        batch: SentenceBatch,
        labels: Array,
        sample_weights: Array,
        prior: Array,
        encode: TextEncoderFunction | None,
    ) -> Self:
        """Fit both models to `batch`, or only the lexical one if `encode` is None.

        `labels` and `sample_weights` have a value for each text. `prior` is the prior mean of the lexical coefficients.
        """
        lexical_coefficients = fit_coefficients(
            batch.features, batch.text_indices, labels, sample_weights, prior
        )
        if encode is None:
            return cls(lexical_coefficients, np.empty(0))
        top_batch = _select_top_sentences(batch, lexical_coefficients)
        features = top_batch.build_combined_features(encode)
        prior = np.pad(prior, (0, features.shape[1] - len(prior)))
        semantic_coefficients = fit_coefficients(
            features, top_batch.text_indices, labels, sample_weights, prior
        )
        return cls(lexical_coefficients, semantic_coefficients)

    @property
    def intercept(self) -> float:
        """The intercept of the lexical model."""
        return float(_INTERCEPT_SCALE * self.lexical_coefficients[-1])

    def score_top_sentences(
        self, batch: SentenceBatch, encode: TextEncoderFunction | None
    ) -> tuple[SentenceBatch, Array]:
        """Return each text's highest-scoring sentences in `batch`, and their log-odds.

        With `encode`, the semantic model rescores those whose lexical score exceeds `MIN_LOG_ODDS_TO_ENCODE`.
        """
        top_batch = _select_top_sentences(batch, self.lexical_coefficients)
        scores = top_batch.features @ self.lexical_coefficients
        rows_to_encode = np.flatnonzero(scores > MIN_LOG_ODDS_TO_ENCODE)
        if encode and len(self.semantic_coefficients) and len(rows_to_encode):
            features = top_batch.select_rows(rows_to_encode).build_combined_features(encode)
            scores[rows_to_encode] = features @ self.semantic_coefficients
        return top_batch, scores


def _select_top_sentences(batch: SentenceBatch, lexical_coefficients: Array) -> SentenceBatch:
    scores = batch.features @ lexical_coefficients
    return batch.select_rows(select_top_rows(scores, batch.text_indices, MAX_EVIDENCE_SENTENCES))
