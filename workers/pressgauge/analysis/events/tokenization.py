"""Tokenization of articles into sentences and terms, and the vocabulary that turns the terms into features."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, pairwise
from typing import Self

import numpy as np
import regex
from more_itertools import map_reduce
from scipy import sparse

from pressgauge.analysis.events.examples import DetectorInput, WordLists, group_indices_by_language
from pressgauge.arrays import Array
from pressgauge.text.language import Part
from pressgauge.text.languages import UNDETERMINED
from pressgauge.text.lemmas import is_installed, lemmatize, tag_parts_of_speech
from pressgauge.text.sentences import list_sentence_spans
from pressgauge.text.streams import SEPARATOR_TOKENS

# A sentence with N matches of a word list gets the first N of that list's features as extra terms.
# Detectors store these strings in their vocabulary, so they must not change.
CUE_FEATURES = ("<cue>", "<two cues>", "<three cues>")
HINT_FEATURES = ("<hint>", "<two hints>")
RELATED_FEATURES = ("<related>", "<two related>")
_RELATED_IN_LEAD_FEATURE = "<related in the opening>"  # the article's subject, not an incidental mention
COUNT_FEATURES = frozenset((*CUE_FEATURES, *HINT_FEATURES, *RELATED_FEATURES, _RELATED_IN_LEAD_FEATURE))

_MAX_CUE_TERMS = 3  # two lemmas and their bigram
_WORD_PATTERN = re.compile(r"\w+")
_PROPER_NAME_PATTERN = regex.compile(r"(?<=[\w,] )\p{Lu}[\w'’-]*(?: \p{Lu}[\w'’-]*)*")
_CAPITALIZED_NOUN_LANGUAGES = {"de", "lb"}
_LEAD_SENTENCE_COUNT = 2  # the title included
_MAX_FULL_WEIGHT_TERMS = 50  # the terms of a longer sentence are scaled down

# A feature with a larger scale is regularized less.
_COUNT_FEATURE_SCALE = 3.0
_TERM_FEATURE_SCALE = 0.8


@dataclass(frozen=True)
class TokenizedSentence:
    """A sentence at the character offset `start` of an article's text, or of its title if `in_title`."""

    text: str
    start: int
    in_title: bool
    language: str
    terms: frozenset[str]  # lemmas, bigrams of lemmas, and members of `COUNT_FEATURES`

    def mask_names(self) -> str:
        """Return the text with each proper name replaced by "X", as input for the encoder.

        Nothing is masked where capitals do not mark names: in some languages, and in headlines in title case.
        """
        masked_text = _PROPER_NAME_PATTERN.sub("X", self.text)
        if self.language in _CAPITALIZED_NOUN_LANGUAGES or 2 * len(masked_text) < len(self.text):
            return self.text
        return masked_text


type TokenizedText = list[TokenizedSentence]


def tokenize_articles(
    articles: Sequence[DetectorInput],
    word_lists: WordLists,
    discriminative_terms: frozenset[str] | None = None,
) -> list[TokenizedText]:
    """Return the sentences of each of `articles`, with count features for their matches of `word_lists`.

    With `discriminative_terms`, omit each sentence after the lead that has no lemma from it or from `word_lists`.
    """
    tokenized_texts: list[TokenizedText] = [[] for _ in articles]
    for article_language, indices in group_indices_by_language(articles).items():
        language = article_language if is_installed(article_language) else UNDETERMINED
        raw_sentences = [
            (index, title_or_text[start:end], start, in_title)
            for index in indices
            for title_or_text, in_title in ((articles[index].title, True), (articles[index].text, False))
            for start, end in list_sentence_spans(title_or_text, language)
        ]
        matchers = [_WordListMatcher.from_words(words, language) for words in word_lists]
        key_lemmas = None
        if discriminative_terms is not None:
            key_lemmas = discriminative_terms | _select_key_lemmas(word_lists, language)
        streams = lemmatize([text for _, text, _, _ in raw_sentences], language)
        for (index, text, start, in_title), stream in zip(raw_sentences, streams, strict=True):
            is_in_lead = len(tokenized_texts[index]) < _LEAD_SENTENCE_COUNT
            if key_lemmas and not is_in_lead and key_lemmas.isdisjoint(stream.split()):
                continue
            terms = frozenset(_extract_terms(stream))
            lowercase_text = text.lower()
            cue_count, false_cue_count, hint_count, related_count = [
                matcher.count_matches(terms, lowercase_text) for matcher in matchers
            ]
            count_features = (
                CUE_FEATURES[: max(0, cue_count - false_cue_count)]
                + HINT_FEATURES[:hint_count]
                + RELATED_FEATURES[:related_count]
            )
            if is_in_lead and related_count:
                count_features += (_RELATED_IN_LEAD_FEATURE,)
            if count_features:
                terms = terms.union(count_features)
            tokenized_texts[index].append(TokenizedSentence(text, start, in_title, language, terms))
    return tokenized_texts


def _extract_terms(stream: str) -> list[str]:
    """Return the lemmas of `stream`, followed by their bigrams."""
    lemmas = [lemma for lemma in stream.split() if lemma not in SEPARATOR_TOKENS]
    return lemmas + list(map(" ".join, pairwise(lemmas)))


@cache
def _select_key_lemmas(word_lists: WordLists, language: str) -> frozenset[str]:
    """Return one lemma of each cue, hint and related word: the longest, which is the most likely to be rare."""
    cues, _, hints, related_words = word_lists
    streams = lemmatize(list(chain(cues, hints, related_words)), language)
    return frozenset(max(stream.split(), key=len) for stream in streams if stream)


@dataclass(frozen=True)
class _WordListMatcher:
    """Matches the entries of a word list. An entry of one or two words matches in any inflection.

    A longer entry matches literally, as does one with a stop word, such as "walked out".
    """

    terms: frozenset[str]
    phrase_patterns: dict[str, re.Pattern[str]]  # by lowercase phrase

    @staticmethod
    @cache
    def from_words(entries: tuple[str, ...], language: str) -> _WordListMatcher:
        """Return the matcher of `entries`, lemmatized as `language`."""
        terms = set()
        phrase_patterns = {}
        for entry, stream in zip(entries, lemmatize(entries, language), strict=True):
            entry_terms = _extract_terms(stream)
            min_term_count = min(2, len(_WORD_PATTERN.findall(entry)))
            if 0 < min_term_count <= len(entry_terms) <= _MAX_CUE_TERMS:
                terms.add(entry_terms[-1])
            elif entry:
                phrase_patterns[entry.lower()] = re.compile(rf"\b{re.escape(entry.lower())}\b")
        return _WordListMatcher(frozenset(terms), phrase_patterns)

    def count_matches(self, terms: frozenset[str], lowercase_text: str) -> int:
        """Return how many entries match the sentence that has `terms` and `lowercase_text`."""
        match_count = len(self.terms & terms)
        for phrase, pattern in self.phrase_patterns.items():
            if phrase in lowercase_text and pattern.search(lowercase_text):
                match_count += 1
        return match_count


def _detect_proper_names(sentences: Sequence[TokenizedSentence]) -> set[str]:
    """Return the lemmas that the dictionary lacks or lists as names, or that are mostly capitalized mid-sentence."""
    names: set[str] = set()
    for language, group in map_reduce(sentences, lambda sentence: sentence.language).items():
        lemmas = list(
            {term for sentence in group for term in sentence.terms - COUNT_FEATURES if " " not in term}
        )
        parts_of_speech = tag_parts_of_speech(lemmas, language)
        names.update(
            lemma for lemma, part in zip(lemmas, parts_of_speech, strict=True) if part == Part.PROPER_NOUN
        )
        if language in _CAPITALIZED_NOUN_LANGUAGES:
            continue
        word_counts = Counter(
            word
            for sentence in group
            if not sentence.in_title
            for word in _WORD_PATTERN.findall(sentence.text)[1:]
        )
        capitalization_scores: Counter[str] = Counter()
        for (word, count), lemma in zip(
            word_counts.items(), lemmatize(list(word_counts), language), strict=True
        ):
            capitalization_scores[lemma] += count if word[0].isupper() else -2 * count
        names.update(+capitalization_scores)  # unary plus keeps the positive scores
    return names


@dataclass(frozen=True)
class DetectorVocabulary:
    """The terms that a detector has coefficients for, in column order."""

    terms: tuple[str, ...]

    @classmethod
    def from_texts(
        cls, description_texts: Sequence[TokenizedText], labeled_texts: Sequence[TokenizedText]
    ) -> Self:
        """Return the terms of `description_texts` and those in two or more `labeled_texts`, without proper names."""
        document_frequencies = Counter(
            term for text in labeled_texts for term in {term for sentence in text for term in sentence.terms}
        )
        terms = {term for term, frequency in document_frequencies.items() if frequency > 1}
        terms.update(term for text in description_texts for sentence in text for term in sentence.terms)
        names = _detect_proper_names(list(chain(*description_texts, *labeled_texts)))
        return cls(tuple(sorted(COUNT_FEATURES | {term for term in terms if names.isdisjoint(term.split())})))

    @cached_property
    def _column_by_term(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def estimate_term_weights(
        self, coefficients: Array, word_lists: WordLists, language: str
    ) -> tuple[dict[str, float], list[str]]:
        """Return what each term adds to a sentence's score under `coefficients`, or slightly more.

        Also return the phrases of `word_lists` that have no term in `language`, and only match literally.
        """
        coefficient_by_term = dict(zip(self.terms, coefficients.tolist(), strict=True))
        term_weights = {
            term: _TERM_FEATURE_SCALE * coefficient
            for term, coefficient in coefficient_by_term.items()
            if term not in COUNT_FEATURES
        }
        cue_matcher, _, hint_matcher, related_matcher = (
            _WordListMatcher.from_words(words, language) for words in word_lists
        )
        phrases: list[str] = []
        for matcher, features in (
            (cue_matcher, CUE_FEATURES),
            (hint_matcher, HINT_FEATURES),
            (related_matcher, RELATED_FEATURES),
        ):
            max_coefficient = max(0, *(coefficient_by_term[feature] for feature in features))
            if matcher is related_matcher:
                max_coefficient += max(0, coefficient_by_term[_RELATED_IN_LEAD_FEATURE])
            match_weight = _COUNT_FEATURE_SCALE * max_coefficient
            term_weights.update({term: term_weights.get(term, 0.0) + match_weight for term in matcher.terms})
            phrases.extend(matcher.phrase_patterns)
        return term_weights, phrases

    def build_feature_matrix(self, sentences: Sequence[TokenizedSentence]) -> sparse.csr_array:
        """Return a matrix with a row for each of `sentences` and a column for each term."""
        column_by_term = self._column_by_term
        columns_by_row = [
            [column_by_term[term] for term in sentence.terms if term in column_by_term]
            for sentence in sentences
        ]
        term_counts = np.fromiter(map(len, columns_by_row), np.int64)
        columns = np.fromiter(chain.from_iterable(columns_by_row), np.int64)
        row_scales = (
            _TERM_FEATURE_SCALE * _MAX_FULL_WEIGHT_TERMS / np.maximum(term_counts, _MAX_FULL_WEIGHT_TERMS)
        )
        values = np.repeat(row_scales, term_counts)
        values[np.isin(columns, [column_by_term[term] for term in COUNT_FEATURES])] = _COUNT_FEATURE_SCALE
        row_offsets = np.append(0, term_counts.cumsum())
        matrix = sparse.csr_array((values, columns, row_offsets), (len(sentences), len(column_by_term)))
        return matrix.sorted_indices()  # set order varies between runs, and would change the rounding of sums
