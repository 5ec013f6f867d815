"""Classifies key nouns as social terms, which name a lasting problem, or as event terms.

Only the terms of the corpus have features, but every labeled term has a vector. So a support vector machine on the
vectors gives each term its initial log-odds, and boosted trees refine them with the features.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC

from pressgauge.analysis.problems.starter_terms import load_starter_labels
from pressgauge.arrays import Array, TextEncoderFunction
from pressgauge.text.language import Part
from pressgauge.text.lemmas import tag_parts_of_speech

# The encoder was trained on sentences, so it embeds a word better in a phrase. An English one suits any language.
_ENCODER_TEMPLATE = "the problem of {}"
# Multiples of scikit-learn's gamma="scale".
_EMBEDDING_GAMMA = 3.0
_CHAR_NGRAM_GAMMA = 0.5
_MARGIN_WEIGHT = 4
_PROPER_NOUN_WEIGHT = -2  # the name of a person or a location indicates an event term
_MIN_LABELS_PER_CLASS = 10


def predict_social_probabilities(
    terms: Sequence[str],
    features: Array,
    user_labels: Mapping[str, bool],
    encode: TextEncoderFunction | None,
    language: str,
) -> Array:
    """Return the probability that each of `terms` is social, from its row of `features` and its vector from `encode`.

    `user_labels` override the starter labels of `language`. A term with either kind of label gets 1 or 0.
    """
    if not terms:
        return np.zeros(0)
    labels = {**load_starter_labels(language), **user_labels}
    classifier = TermClassifier.from_terms(terms, features, list(labels), encode, language)
    predictions = zip(terms, classifier.predict_probabilities(labels), strict=True)
    return np.array([labels.get(term, probability) for term, probability in predictions], dtype=float)


@dataclass(frozen=True, eq=False)
class TermClassifier:
    """All inputs of the classifier except the labels, so that every fold of a validation reuses one encoding."""

    terms: Sequence[str]
    features: Array
    proper_noun_shares: Array  # the share of each term's words that are proper nouns
    kernel_matrix: Array  # (`terms`, then the other labeled terms) × labeled terms
    row_by_term: Mapping[str, int]
    column_by_term: Mapping[str, int]

    @classmethod
    def from_terms(
        cls,
        terms: Sequence[str],
        features: Array,
        labeled_terms: Sequence[str],
        encode: TextEncoderFunction | None,
        language: str,
    ) -> Self:
        """Prepare to classify `terms`, which have `features`, from labels of `labeled_terms`.

        If `encode` is None, a term's vector is the tf-idf of its character n-grams.
        """
        row_by_term = {term: row for row, term in enumerate(dict.fromkeys([*terms, *labeled_terms]))}
        if encode:
            vectors = encode([_ENCODER_TEMPLATE.format(term) for term in row_by_term])
            gamma = _EMBEDDING_GAMMA
        else:
            vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)).fit_transform(row_by_term)
            gamma = _CHAR_NGRAM_GAMMA
        labeled_vectors = vectors[[row_by_term[term] for term in labeled_terms]]
        variance = 1 - np.square(labeled_vectors.mean(axis=0)).sum()  # valid for unit vectors
        kernel_matrix = rbf_kernel(vectors, labeled_vectors, gamma=gamma / variance)
        proper_noun_shares = np.array([_compute_proper_noun_share(term, language) for term in terms])
        column_by_term = {term: column for column, term in enumerate(labeled_terms)}
        return cls(
            terms, np.nan_to_num(features), proper_noun_shares, kernel_matrix, row_by_term, column_by_term
        )

    def predict_probabilities(self, labels: Mapping[str, bool]) -> Array:
        """Train on `labels`, and return the probability that each term is social.

        If too few terms of the corpus are labeled to train the trees, the initial log-odds are used unchanged.
        """
        log_odds = (
            _MARGIN_WEIGHT * self.compute_margins(labels) + _PROPER_NOUN_WEIGHT * self.proper_noun_shares
        )
        labeled_rows = [row for row, term in enumerate(self.terms) if term in labels]
        is_social = np.array([labels[self.terms[row]] for row in labeled_rows], dtype=bool)
        if not _has_enough_labels(is_social):
            return expit(log_odds)
        inputs = np.column_stack([log_odds, self.features])
        trees = create_boosted_trees(_InitialLogOddsEstimator()).fit(inputs[labeled_rows], is_social)
        return trees.predict_proba(inputs)[:, 1]

    def compute_margins(self, labels: Mapping[str, bool]) -> Array:
        """Return each term's margin in a support vector machine trained on `labels`. Above 0 means social.

        A labeled term gets its out-of-fold margin, since the trees would otherwise overrate the margin.
        """
        rows = [self.row_by_term[term] for term in labels]
        columns = [self.column_by_term[term] for term in labels]
        is_social = np.array(list(labels.values()), dtype=bool)
        if not _has_enough_labels(is_social):
            return np.zeros(len(self.terms))
        training_kernel = self.kernel_matrix[np.ix_(rows, columns)]
        svm = SVC(kernel="precomputed")
        splitter = StratifiedKFold(5, shuffle=True, random_state=0)
        margins = svm.fit(training_kernel, is_social).decision_function(self.kernel_matrix[:, columns])
        margins[rows] = cross_val_predict(
            svm, training_kernel, is_social, cv=splitter, method="decision_function"
        )
        return margins[: len(self.terms)]

    def predict_out_of_fold(
        self, labels: Mapping[str, bool], test_terms: Sequence[str], fold_count: int
    ) -> Array:
        """Split `test_terms` into `fold_count` folds, and predict each from the `labels` that are outside it."""
        probabilities = np.zeros(len(test_terms))
        is_social = [labels[term] for term in test_terms]
        splitter = StratifiedKFold(fold_count, shuffle=True, random_state=0)
        for _, fold_indices in splitter.split(is_social, is_social):
            fold_terms = [test_terms[index] for index in fold_indices]
            training_labels = {term: label for term, label in labels.items() if term not in fold_terms}
            fold_rows = [self.row_by_term[term] for term in fold_terms]
            probabilities[fold_indices] = self.predict_probabilities(training_labels)[fold_rows]
        return probabilities


def create_boosted_trees(initial_estimator: BaseEstimator | None = None) -> GradientBoostingClassifier:
    """Return unfitted boosted trees that start from the predictions of `initial_estimator`.

    They are few and shallow, since a corpus seldom has more than a few hundred labeled terms.
    """
    return GradientBoostingClassifier(
        init=initial_estimator,
        n_estimators=40,
        learning_rate=0.03,
        max_depth=2,
        min_samples_leaf=20,
        subsample=0.7,
        max_features=0.3,
        random_state=0,
    )


def _compute_proper_noun_share(term: str, language: str) -> float:
    parts_of_speech = tag_parts_of_speech(term.split(), language)
    return parts_of_speech.count(Part.PROPER_NOUN.value) / len(parts_of_speech)


def _has_enough_labels(is_social: Array) -> bool:
    return bool(min(is_social.sum(), (~is_social).sum()) >= _MIN_LABELS_PER_CLASS)


class _InitialLogOddsEstimator(BaseEstimator):  # type: ignore[misc]
    """Starts the boosting from the log-odds in the first input column."""

    def fit(self, *_: Array) -> Self:
        return self

    def predict_proba(self, inputs: Array) -> Array:
        return expit(np.outer(inputs[:, 0], [-1, 1]))
