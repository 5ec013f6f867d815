"""The training and held-out term counts of a topic model, which are the same for every engine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from scipy import sparse

from pressgauge.analysis.topics.vocabulary import TermVocabulary
from pressgauge.errors import UserError

MIN_ARTICLES = 20
MIN_TERMS = 10

_HELD_OUT_SHARE = 0.05
_MAX_HELD_OUT_ARTICLES = 2000


@dataclass(frozen=True, eq=False)
class TopicCorpus:
    """A vocabulary, and its counts (articles × terms) split into a training and a held-out set."""

    vocabulary: TermVocabulary
    training_counts: sparse.csr_array  # rows are in random order
    held_out_counts: sparse.csr_array

    @classmethod
    def from_streams(cls, streams: Sequence[str], seed: int, outlets: Sequence[str] | None = None) -> Self:
        """Build a corpus from lemma `streams`, whose order does not matter, and split it with `seed`.

        `outlets` helps to detect boilerplate. Raise UserError if there are too few articles or terms.
        """
        # Duplicates count once: they would form a topic of their own, and leak into the held-out articles.
        outlet_by_stream = dict(sorted(zip(streams, outlets or [""] * len(streams), strict=True)))
        outlet_by_stream.pop("", None)
        distinct_streams = list(outlet_by_stream)
        if len(distinct_streams) < MIN_ARTICLES:
            raise UserError(
                f"Topics need at least {MIN_ARTICLES} different articles with words in them, "
                f"and there are {len(distinct_streams)}: collect or import more."
            )
        vocabulary = TermVocabulary.from_streams(
            distinct_streams, list(outlet_by_stream.values()) if outlets else None
        )
        counts = vocabulary.count_terms(distinct_streams)
        nonempty_rows = np.flatnonzero(counts.count_nonzero(axis=1))
        if len(vocabulary.terms) < MIN_TERMS or len(nonempty_rows) < MIN_ARTICLES:
            raise UserError(
                f"These articles are too short or too alike to fit topics, with {len(vocabulary.terms)} usable "
                f"words in {len(nonempty_rows)} of them: collect or import more, with their full text."
            )
        rows = np.random.default_rng(seed).permutation(nonempty_rows)
        held_out_size = min(math.ceil(_HELD_OUT_SHARE * len(rows)), _MAX_HELD_OUT_ARTICLES)
        return cls(vocabulary, counts[rows[held_out_size:]], counts[rows[:held_out_size]])

    @property
    def max_topic_count(self) -> int:
        """The number of training articles or of terms, whichever is smaller."""
        return int(min(self.training_counts.shape))

    @property
    def common_terms(self) -> list[str]:
        """All terms except those with the lowest document frequency."""
        frequencies = self.training_counts.count_nonzero(axis=0) + self.held_out_counts.count_nonzero(axis=0)
        return list(compress(self.vocabulary.terms, frequencies > frequencies.min()))

    @property
    def default_topic_count(self) -> int:
        """The number of topics to fit when the settings do not give one."""
        return choose_topic_count(
            self.training_counts.shape[0] + self.held_out_counts.shape[0], len(self.vocabulary.terms)
        )


def choose_topic_count(article_count: int, term_count: int) -> int:
    """Return a topic count for `article_count` articles: 8 for 300, 56 for 3,800, the M4A paper's 200 from 20,000.

    It is limited to a tenth of `term_count`, and is at least 2.
    """
    return max(2, min(200, round(200 * (article_count / 20_000) ** 0.77), term_count // 10))
