"""The training loop: runs a method's rounds, records the result of each, and stops without using labeled posts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from scipy.sparse import csr_array

from pressgauge.analysis.accuracy import MulticlassAccuracy, compute_multiclass_accuracy
from pressgauge.analysis.categories import blended_method, published_method
from pressgauge.analysis.categories.corpus import (
    CategoryCorpus,
    TrainingStep,
    compute_document_frequencies,
    select_top_columns,
    sum_by_category,
)
from pressgauge.analysis.categories.model import (
    NO_CATEGORY,
    CategoryMatrix,
    CategoryModel,
    weight_term_counts,
)
from pressgauge.analysis.categories.texts import Texts, build_vocabulary, count_terms
from pressgauge.arrays import Array
from pressgauge.config.categories import CategorySettings

MAX_VOCABULARY_SIZE = 50_000
HELD_OUT_STRIDE = 10  # every tenth article of each category is held out
CONVERGENCE_THRESHOLD = 0.01  # training stops when a smaller share of the posts changes category
MAX_ACCURACY_DROP = 0.03  # on the held-out articles, from that of the initial matrix

_MAX_NEW_TERMS = 10
_MIN_POSTS_PER_NEW_TERM = 2


class StopReason(StrEnum):
    """Why training stopped. Each value is the template of a stored and hashed message, so it must not change."""

    NO_POSTS = "there are no posts to learn from"
    ROUND_LIMIT = "the set number of rounds was reached"
    CONVERGED = "the posts kept their categories"
    ACCURACY_DROPPED = "round {round_number} made held-out articles worse, and was dropped"


@dataclass(frozen=True)
class CategoryUpdate:
    """What one round added to one category. A new word or hashtag is one that occurs in no training article."""

    category: str
    post_count: int = field(metadata={"alias": "posts"})
    keywords: list[str]
    new_words: list[str]
    new_hashtags: list[str]


@dataclass(frozen=True)
class TrainingRound:
    """The record of one round. `held_out_accuracy` takes the held-out articles' sections as their labels."""

    number: int  # 0 is the initial matrix
    category_updates: list[CategoryUpdate] = field(metadata={"alias": "categories"})
    held_out_accuracy: MulticlassAccuracy | None = field(metadata={"alias": "held_out"})


@dataclass(frozen=True)
class CategoryTrainingResult:
    """A trained model, with the record of each round that it has a matrix of."""

    model: CategoryModel
    rounds: list[TrainingRound]
    stop_reason: StopReason

    @property
    def stop_message(self) -> str:
        """The text of `stop_reason`, with the number of the discarded round if there is one."""
        return self.stop_reason.format(round_number=len(self.rounds))


def train(
    news: Texts,
    labels: Array,
    posts: Texts,
    categories: Texts,
    settings: CategorySettings,
    outlets: Sequence[str] = (),
) -> CategoryTrainingResult:
    """Train a model on `news`, whose `labels` are indices into `categories`, and then on the unlabeled `posts`.

    `categories` holds two or more names, each with at least one article. If articles substitute for the posts,
    `outlets` gives their outlets: a term that only one outlet uses is its house style, and is not reported as new.
    """
    category_names = categories.terms
    is_published = settings.method == "published"
    is_held_out = _build_held_out_mask(labels)
    terms = build_vocabulary([*news.terms, *posts.terms], MAX_VOCABULARY_SIZE)
    column_by_term = {term: column for column, term in enumerate(terms)}
    news_term_counts = count_terms(news.terms, column_by_term)
    category_mask = labels[:, None] == np.arange(len(category_names))
    corpus = CategoryCorpus(
        news_term_counts[~is_held_out],
        news.vectors[~is_held_out],
        category_mask[~is_held_out],
        count_terms(posts.terms, column_by_term),
        posts.vectors,
        categories.vectors,
    )
    idf = np.zeros(0) if is_published else blended_method.compute_idf(corpus)
    held_out_features = weight_term_counts(news_term_counts[is_held_out], idf)
    post_features = weight_term_counts(corpus.post_term_counts, idf)

    is_unseen_term = compute_document_frequencies(news_term_counts) == 0
    if outlets:
        _, outlet_indices = np.unique(outlets, return_inverse=True)
        outlet_mask = csr_array((np.ones(len(outlets)), (outlet_indices, np.arange(len(outlets)))))
        is_unseen_term &= compute_document_frequencies(outlet_mask @ corpus.post_term_counts) > 1

    method = published_method if is_published else blended_method
    matrices: list[CategoryMatrix] = []
    rounds: list[TrainingRound] = []
    post_predictions = np.full(len(posts.terms), NO_CATEGORY)
    for round_number, step in enumerate(method.iterate_steps(corpus)):
        held_out_predictions, _ = step.matrix.predict_categories(
            held_out_features, news.vectors[is_held_out], settings.least_fit
        )
        accuracy = None
        if is_held_out.any():
            accuracy = compute_multiclass_accuracy(labels[is_held_out], held_out_predictions, category_names)
        if rounds and not is_published and _has_accuracy_dropped(rounds[0].held_out_accuracy, accuracy):
            stop_reason = StopReason.ACCURACY_DROPPED
            break
        new_term_counts = _count_new_terms(corpus, step, is_unseen_term)
        is_unseen_term[new_term_counts.any(axis=0)] = False
        matrices.append(step.matrix)
        updates = _build_category_updates(step, new_term_counts, category_names, terms)
        rounds.append(TrainingRound(round_number, updates, accuracy))
        previous_predictions = post_predictions
        post_predictions, _ = step.matrix.predict_categories(post_features, posts.vectors, settings.least_fit)
        has_changed = previous_predictions != post_predictions
        if not posts.terms:
            stop_reason = StopReason.NO_POSTS
        elif round_number == settings.rounds:
            stop_reason = StopReason.ROUND_LIMIT
        elif round_number and not is_published and has_changed.mean() < CONVERGENCE_THRESHOLD:
            stop_reason = StopReason.CONVERGED
        else:
            continue
        break
    return CategoryTrainingResult(
        CategoryModel(terms, idf, settings.least_fit, matrices), rounds, stop_reason
    )


def _build_held_out_mask(labels: Array) -> Array:
    is_held_out = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        is_held_out[np.flatnonzero(labels == label)[HELD_OUT_STRIDE - 1 :: HELD_OUT_STRIDE]] = True
    return is_held_out


def _has_accuracy_dropped(initial: MulticlassAccuracy | None, current: MulticlassAccuracy | None) -> bool:
    """Return whether `current` is too far below `initial`. A difference of one article always counts as noise."""
    return bool(
        initial
        and current
        and initial.accuracy - current.accuracy > max(MAX_ACCURACY_DROP, 1.5 / current.label_count)
    )


def _count_new_terms(corpus: CategoryCorpus, step: TrainingStep, is_unseen_term: Array) -> Array:
    """Return the categories × terms post counts of each new term, under the category with the majority of its posts."""
    post_counts = sum_by_category(step.selected_post_mask, corpus.post_term_counts.sign())
    is_majority = post_counts > post_counts.sum(axis=0) / 2
    return post_counts * (is_unseen_term & (post_counts >= _MIN_POSTS_PER_NEW_TERM) & is_majority)


def _build_category_updates(
    step: TrainingStep, new_term_counts: Array, category_names: Sequence[str], terms: Sequence[str]
) -> list[CategoryUpdate]:
    def get_terms(columns_by_category: list[Array]) -> list[list[str]]:
        return [[terms[column] for column in columns] for columns in columns_by_category]

    vocabulary = set(terms)
    is_hashtag = np.array([term.startswith("#") for term in terms], bool)
    is_word = ~is_hashtag & np.array([f"#{term}" not in vocabulary for term in terms], bool)
    post_counts = step.selected_post_mask.sum(axis=0).tolist()
    keywords = get_terms(step.keyword_columns)
    new_words = get_terms(select_top_columns(new_term_counts * is_word, _MAX_NEW_TERMS))
    new_hashtags = get_terms(select_top_columns(new_term_counts * is_hashtag, _MAX_NEW_TERMS))
    return list(
        map(CategoryUpdate, category_names, post_counts, keywords, new_words, new_hashtags, strict=True)
    )
