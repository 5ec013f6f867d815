"""Approximate sentence scores from stored lemma streams, at a fraction of the cost of tokenizing the articles."""

from collections.abc import Mapping, Sequence

import numpy as np

from pressgauge.arrays import Array
from pressgauge.text.streams import GAP, SENTENCE_END
from pressgauge.text.tokenizer import TokenizedTexts


def estimate_sentence_scores(
    lemma_streams: Sequence[str], term_weights: Mapping[str, float]
) -> tuple[Array, Array]:
    """Return each sentence's sum of `term_weights` over its lemmas and bigrams, and its index in `lemma_streams`."""
    tokens = TokenizedTexts.from_texts([f"{stream} {SENTENCE_END}" for stream in lemma_streams])
    id_by_word = {word: token_id for token_id, word in enumerate(tokens.list_distinct_words())}
    non_gap_positions = np.flatnonzero(tokens.token_ids != id_by_word.get(GAP, len(id_by_word)))
    token_ids = tokens.token_ids[non_gap_positions]
    lemma_weights = np.zeros(len(id_by_word))
    bigram_weights = {}
    starts_bigram, ends_bigram = np.zeros((2, len(id_by_word)), bool)
    for term, weight in term_weights.items():
        match [id_by_word.get(lemma) for lemma in term.split()]:
            case [int(lemma_id)]:
                lemma_weights[lemma_id] = weight
            case [int(first_id), int(second_id)]:
                bigram_weights[first_id, second_id] = weight
                starts_bigram[first_id] = ends_bigram[second_id] = True
    token_weights = lemma_weights[token_ids]
    bigram_positions = np.flatnonzero(starts_bigram[token_ids[:-1]] & ends_bigram[token_ids[1:]])
    bigrams = zip(token_ids[bigram_positions].tolist(), token_ids[bigram_positions + 1].tolist(), strict=True)
    token_weights[bigram_positions] += [bigram_weights.get(bigram, 0.0) for bigram in bigrams]
    sentence_ends = np.flatnonzero(token_ids == id_by_word[SENTENCE_END])
    scores = np.add.reduceat(token_weights, np.append(0, sentence_ends[:-1] + 1))
    return scores, np.searchsorted(tokens.text_offsets, non_gap_positions[sentence_ends], "right") - 1
