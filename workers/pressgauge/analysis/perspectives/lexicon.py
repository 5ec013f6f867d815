"""A perspective's lexicon: a term list, or the recurring nouns of a specialist corpus that are rare in the news."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from more_itertools import map_reduce, sliced
from scipy import sparse

from pressgauge.analysis.topics.vocabulary import TermVocabulary
from pressgauge.arrays import Array
from pressgauge.text.language import Part
from pressgauge.text.lemmas import lemmatize, tag_parts_of_speech
from pressgauge.text.streams import GAP, SENTENCE_END

MIN_FREQUENCY_RATIO = 10  # a term's rate in the specialist corpus, divided by its rate in the news
MAX_NEWS_SHARE = 0.1

_MAX_PASSAGE_TOKENS = 200
_LEMMA_SEPARATOR = "_"  # no lemma contains it


@dataclass(frozen=True, slots=True)
class LexiconTerm:
    """A candidate for a lexicon, with its frequencies and whether it is included."""

    key: str  # its lemmas, as in a `TermVocabulary`
    surface_form: str = field(metadata={"alias": "written"})
    corpus_rate: float | None = (
        None  # occurrences per lemma of the specialist corpus; None if from a term list
    )
    corpus_share: float = 0  # the share of that corpus's passages that contain it
    news_share: float = 0  # the share of the articles that contain it
    # Whether the frequency test includes it.
    is_proposed: bool = field(default=True, metadata={"alias": "proposed"})
    # Whether a reviewer includes it; overrides `is_proposed`.
    reviewer_decision: bool | None = field(default=None, metadata={"alias": "decision"})

    @property
    def is_included(self) -> bool:
        return self.is_proposed if self.reviewer_decision is None else self.reviewer_decision


def build_terms_from_list(surface_forms: Sequence[str], language: str) -> list[LexiconTerm]:
    """Return a term for each of `surface_forms`. Its key is empty if it has only stop words and numbers."""
    lemma_lists = [stream.split() for stream in lemmatize(surface_forms, language)]
    return [
        LexiconTerm(" ".join(lemmas) if len(lemmas) <= 2 else _join_lemmas(lemmas), surface_form)
        for surface_form, lemmas in zip(surface_forms, lemma_lists, strict=True)
    ]


def extract_candidate_terms(document_streams: Sequence[str], language: str) -> list[LexiconTerm]:
    """Return the nouns and noun phrases that recur in `document_streams`, with their frequencies there."""
    passages = split_into_passages(document_streams)
    keys = TermVocabulary.from_streams(passages).terms if passages else ()
    nouns = [
        key
        for key, part_of_speech in zip(keys, tag_parts_of_speech(keys, language), strict=True)
        if part_of_speech in (Part.NOUN.value, Part.PROPER_NOUN.value)
    ]
    if not nouns:
        return []
    rates, shares = _compute_frequencies(TermVocabulary(nouns), passages)
    return list(map(LexiconTerm, nouns, nouns, rates.tolist(), shares.tolist(), strict=True))


def classify_terms(
    terms: Iterable[LexiconTerm],
    reviewed_terms: Iterable[LexiconTerm],
    news_streams: Sequence[str],
    boilerplate_keys: bytes = b"",
) -> list[LexiconTerm]:
    """Return `terms` with `news_share` and `proposed` computed from `news_streams`.

    The decisions are those of `reviewed_terms`, which are added if they are not among `terms`.
    """
    terms_by_key = {term.key: replace(term, reviewer_decision=None) for term in terms}
    for term in reviewed_terms:
        new_term = LexiconTerm(term.key, term.surface_form, corpus_rate=0)
        terms_by_key[term.key] = replace(
            terms_by_key.get(term.key, new_term), reviewer_decision=term.reviewer_decision
        )
    rates, shares = _compute_frequencies(TermVocabulary(list(terms_by_key), boilerplate_keys), news_streams)
    return [
        replace(term, news_share=share, is_proposed=_is_specialist_term(term, rate, share))
        for term, rate, share in zip(terms_by_key.values(), rates.tolist(), shares.tolist(), strict=True)
    ]


def split_into_passages(streams: Iterable[str]) -> list[str]:
    """Return the distinct passages of the lemma `streams`, sorted. One long report then counts as many documents."""
    return sorted(
        {" ".join(tokens) for stream in streams for tokens in sliced(stream.split(), _MAX_PASSAGE_TOKENS)}
    )


def count_terms(vocabulary: TermVocabulary, streams: Sequence[str]) -> sparse.csr_array:
    """Return the counts of the terms of `vocabulary` as `streams` × terms.

    A vocabulary matches only words and pairs, so each longer term is first merged into one token.
    """
    long_keys = sorted(
        (key for key in vocabulary.terms if _LEMMA_SEPARATOR in key), key=lambda key: (-len(key), key)
    )
    keys_by_first_lemma = map_reduce(long_keys, lambda key: key.partition(_LEMMA_SEPARATOR)[0])
    return vocabulary.count_terms(
        [_merge_long_terms(stream, keys_by_first_lemma) for stream in streams] if long_keys else streams
    )


def count_lemmas(streams: Sequence[str]) -> Array:
    """Return the number of lemmas in each of `streams`, without the gap and sentence markers."""
    return np.array(
        [stream.count(" ") + 1 - stream.count(GAP) - stream.count(SENTENCE_END) for stream in streams]
    )


def _join_lemmas(lemmas: Sequence[str]) -> str:
    """Return `lemmas` as one token. A GAP becomes an empty string, since the marker would split the token."""
    return _LEMMA_SEPARATOR.join(lemmas).replace(GAP, "")


def _merge_long_terms(stream: str, keys_by_first_lemma: Mapping[str, list[str]]) -> str:
    padded_stream = f" {stream} "
    for first_lemma in sorted(keys_by_first_lemma.keys() & stream.split(), key=stream.find):
        for key in keys_by_first_lemma[first_lemma]:
            phrase = f" {' '.join(lemma or GAP for lemma in key.split(_LEMMA_SEPARATOR))} "
            while phrase in padded_stream:
                padded_stream = padded_stream.replace(phrase, f" {key} ")
    return padded_stream[1:-1]


def _compute_frequencies(vocabulary: TermVocabulary, streams: Sequence[str]) -> tuple[Array, Array]:
    """Return each term's occurrences per lemma of `streams`, and the share of `streams` that contain it."""
    counts = count_terms(vocabulary, streams)
    return counts.sum(axis=0) / count_lemmas(streams).sum(), counts.count_nonzero(axis=0) / len(streams)


def _is_specialist_term(term: LexiconTerm, news_rate: float, news_share: float) -> bool:
    if term.corpus_rate is None:
        return True
    return term.corpus_rate > MIN_FREQUENCY_RATIO * news_rate and news_share <= MAX_NEWS_SHARE
