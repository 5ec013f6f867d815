"""Lemma streams as arrays of token ids: the input of phrase detection, boilerplate detection and term counting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pressgauge.arrays import Array
from pressgauge.text.streams import GAP, SENTENCE_END
from pressgauge.text.tokenizer import TokenizedTexts, map_text_batches

# `_tokenize_streams` puts the two separators first, so they always have these ids.
GAP_TOKEN_ID = 0
SENTENCE_END_TOKEN_ID = 1


@dataclass(frozen=True)
class LemmaTokens:
    """The concatenated tokens of a sequence of articles."""

    token_ids: Array  # indices into `hashes`; boilerplate is masked in place
    article_offsets: Array  # article n is token_ids[article_offsets[n] : article_offsets[n + 1]]
    hashes: Array  # of each distinct word

    @classmethod
    def from_streams(cls, streams: Sequence[str]) -> Self:
        """Tokenize lemma `streams` as one batch."""
        batch = _tokenize_streams(streams)
        return cls(batch.token_ids, batch.text_offsets[1:], batch.hashes)

    @classmethod
    def tokenize_corpus(cls, streams: Sequence[str]) -> tuple[Self, list[str]]:
        """Tokenize lemma `streams` in batches. Return the tokens, and the distinct words indexed by token id."""
        ids_by_word: dict[str, int] = {}
        token_id_batches = []
        length_batches = []
        for batch in map_text_batches(_tokenize_streams, streams):
            corpus_ids = np.array(
                [ids_by_word.setdefault(word, len(ids_by_word)) for word in batch.list_distinct_words()],
                np.uint32,
            )
            token_id_batches.append(corpus_ids.take(batch.token_ids[batch.text_offsets[1] :]))
            length_batches.append(np.diff(batch.text_offsets[1:]))
        words = list(ids_by_word)
        tokens = cls(
            np.concatenate(token_id_batches),
            np.cumsum(np.concatenate([[0], *length_batches])),
            TokenizedTexts.from_texts(words).hashes,
        )
        return tokens, words


def _tokenize_streams(streams: Sequence[str]) -> TokenizedTexts:
    return TokenizedTexts.from_texts([f"{GAP} {SENTENCE_END}", *streams])
