"""The noun counts of the negative articles, and each article's key nouns (equations 4–7)."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby, pairwise
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import norm

from pressgauge.analysis.topics.vocabulary import TermVocabulary
from pressgauge.arrays import Array
from pressgauge.text.language import Part
from pressgauge.text.lemmas import tag_parts_of_speech

MAX_KEY_NOUNS = 5


@dataclass(frozen=True, eq=False)
class NounCounts:
    """The nouns of a set of articles. Each row is an article, in order of publication."""

    nouns: Sequence[str]
    counts: sparse.csr_array  # articles × nouns, in title and text
    in_title: sparse.csr_array  # 1 where the noun is in the title
    time_steps: Array  # each article's time step (t), from 0
    sentiment: Array  # each article's score, from -1 to 1

    @classmethod
    def from_streams(
        cls,
        streams: Sequence[str],
        title_streams: Sequence[str],
        outlets: Sequence[str],
        time_steps: Array,
        sentiment: Array,
        language: str,
    ) -> Self:
        """Count the nouns in the lemma `streams` and `title_streams`. Each sequence has one item per article.

        Phrases count as nouns, and the boilerplate of `outlets` is excluded.
        """
        vocabulary = TermVocabulary.from_streams(streams, outlets)
        columns = _select_noun_columns(vocabulary.terms, language)
        counts = vocabulary.count_terms(streams)[:, columns].astype(np.float64)
        in_title = vocabulary.count_terms(title_streams)[:, columns].multiply(counts).sign()
        return cls([vocabulary.terms[column] for column in columns], counts, in_title, time_steps, sentiment)

    def select_key_nouns(self, limit: int = MAX_KEY_NOUNS) -> sparse.csr_array:
        """Return articles × nouns, with only the `limit` highest weights of each article.

        A weight is tf × the idf in the article's time step × (1 in the title, else 0.5).
        """
        presence = self.counts.sign()
        rows, columns, key_weights = [], [], []
        step_boundaries = np.searchsorted(self.time_steps, np.arange(self.time_steps.max() + 2))
        boosted_counts = self.counts + self.counts.multiply(self.in_title)
        for start, end in pairwise(step_boundaries):
            idf = np.log(max(end - start, 1) / np.maximum(presence[start:end].sum(axis=0), 1))
            for row in range(start, end):
                row_slice = slice(*boosted_counts.indptr[row : row + 2])
                noun_columns = boosted_counts.indices[row_slice]
                max_count = self.counts.data[slice(*self.counts.indptr[row : row + 2])].max(initial=1)
                weights = boosted_counts.data[row_slice] / 2 / max_count * idf[noun_columns]
                top_indices = np.lexsort((noun_columns, -weights))[: min(limit, np.count_nonzero(weights))]
                rows += [row] * len(top_indices)
                columns += noun_columns[top_indices].tolist()
                key_weights += weights[top_indices].tolist()
        return sparse.csr_array((key_weights, (rows, columns)), shape=self.counts.shape)

    def compute_tfidf_vectors(self) -> sparse.csr_array:
        """Return articles × nouns: unit rows of tf-idf over the whole period, with the title counted twice.

        Unlike the idf of one time step, this idf keeps a subject that dominates a day's news, such as a pandemic.
        """
        idf = np.log(1 + len(self.time_steps) / np.maximum(self.counts.sign().sum(axis=0), 1))
        weights = (self.counts + self.in_title).sqrt().multiply(idf)
        return weights.multiply(1 / np.maximum(norm(weights, axis=1), 1e-12)[:, None]).tocsr()


def assign_time_steps(days: Sequence[date | None], min_articles: int) -> Array:
    """Return each article's time step, given its day in the sorted `days`.

    Consecutive days share a step until it has `min_articles`; a tail of under half as many joins the last step.
    The paper had 120 articles a day. With only a few, idf cannot separate common words from rare ones.
    """
    time_steps: list[int] = []
    step = step_start = 0
    for _, day_group in groupby(days):
        if len(time_steps) - step_start >= min_articles and len(days) - len(time_steps) >= min_articles / 2:
            step += 1
            step_start = len(time_steps)
        time_steps += [step for _ in day_group]
    return np.array(time_steps, dtype=int)


def _select_noun_columns(terms: Sequence[str], language: str) -> Array:
    """Return the indices of the nouns in `terms`. If `language` has no parts of speech, every term is a noun.

    One-character terms are excluded, since a single Korean syllable is ambiguous.
    """
    parts_of_speech = np.array(tag_parts_of_speech(terms, language), dtype=str)
    is_noun = np.isin(parts_of_speech, [Part.NOUN, Part.PROPER_NOUN]) | np.all(parts_of_speech == Part.OTHER)
    return np.flatnonzero(is_noun & np.array([len(term) > 1 for term in terms], dtype=bool))
