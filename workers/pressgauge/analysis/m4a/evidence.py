"""The features of articles that a scorer reads: topic distributions, embedding vectors and cues."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from pressgauge.arrays import Array
from pressgauge.text.streams import SEPARATOR_TOKENS

MAX_LEAD_CHARACTERS = 600
_MAX_MAIN_TOPICS = 8
_MIN_MAIN_TOPIC_SHARE = 0.05
_MAX_CUE_LEMMAS = 40
_TITLE_TOKEN_PATTERN = re.compile(r"(\w{1,5})\w*|([^\w\s])")


@dataclass(frozen=True)
class Evidence:
    """The features of articles in one language, a row each. An unused feature has no columns, or no cues."""

    language: str
    topic_distributions: Array  # θ, the paper's P2
    vectors: Array  # embeddings of the title and lead
    cues: Sequence[Sequence[str]]

    def __len__(self) -> int:
        return len(self.cues)

    def select_rows(self, mask: Array) -> Self:
        """Return the articles for which the boolean `mask` is true."""
        cues = list(compress(self.cues, mask))
        return replace(
            self, topic_distributions=self.topic_distributions[mask], vectors=self.vectors[mask], cues=cues
        )

    def concatenate_rows(self, extra_rows: Self) -> Self:
        """Return these articles followed by those of `extra_rows`."""
        return replace(
            self,
            topic_distributions=np.vstack([self.topic_distributions, extra_rows.topic_distributions]),
            vectors=np.vstack([self.vectors, extra_rows.vectors]),
            cues=[*self.cues, *extra_rows.cues],
        )

    def compute_main_topics(self) -> list[tuple[list[int], list[float]]]:
        """Return each article's largest topics, numbered from 1, and their shares, renormalized to sum to 1.

        The smaller topics are mostly noise.
        """
        remaining_shares = self.topic_distributions.copy()
        top_indices = np.empty(remaining_shares[:, :_MAX_MAIN_TOPICS].shape, int)
        for column in top_indices.T:  # much faster than sorting all the topics
            column[:] = remaining_shares.argmax(axis=1)
            remaining_shares[np.arange(len(remaining_shares)), column] = -1
        shares = np.take_along_axis(self.topic_distributions, top_indices, axis=1).astype(np.float64)
        shares[shares < np.minimum(_MIN_MAIN_TOPIC_SHARE, shares[:, :1])] = 0
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-12)
        topic_counts = (shares > 0).sum(axis=1)
        rows = zip((top_indices + 1).tolist(), shares.round(3).tolist(), topic_counts.tolist(), strict=True)
        return [(topic_numbers[:count], topic_shares[:count]) for topic_numbers, topic_shares, count in rows]


def join_title_and_lead(title: str, text: str) -> str:
    """Return `title` and the lead of `text` as one line, which is the encoder's input."""
    title = title.strip()
    lead = text[:MAX_LEAD_CHARACTERS].strip().removeprefix(f"{title}\n")
    punctuation = "." if lead and title[-1:].isalnum() else ""
    return " ".join(f"{title}{punctuation} {lead}".split())


def extract_cues(title: str, lemma_stream: str, section: str | None) -> list[str]:
    """Return an article's distinct cues: the first lemmas of `lemma_stream`, word prefixes of `title`, and `section`.

    The title's cues include its stop words and punctuation marks.
    """
    lemmas = [
        lemma
        for lemma in lemma_stream[:MAX_LEAD_CHARACTERS].split()[:_MAX_CUE_LEMMAS]
        if lemma not in SEPARATOR_TOKENS
    ]
    title_tokens = _TITLE_TOKEN_PATTERN.findall(title[:300].lower())
    title_cues = [f"title: {prefix or punctuation}" for prefix, punctuation in title_tokens]
    return list(dict.fromkeys([*lemmas, *title_cues, *([f"section: {section.lower()}"] if section else [])]))


def compute_cue_strengths(cues: Sequence[str]) -> list[float]:
    """Return the feature value of each of one article's `cues`: 1 for the section, otherwise 1 / √len(`cues`)."""
    word_strength = len(cues) ** -0.5 if cues else 0.0
    return [1.0 if cue.startswith("section: ") else word_strength for cue in cues]
