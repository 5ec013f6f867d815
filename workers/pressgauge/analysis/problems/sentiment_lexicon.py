"""Sentiment words by part of speech, and the paper's sentiment scores of articles and nouns (equations 3, 17–20)."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from statistics import fmean
from typing import Self

import lemminflect
import numpy as np
import Stemmer
from more_itertools import map_reduce

from pressgauge.arrays import Array
from pressgauge.text.lemmas import lemmatize, tag_parts_of_speech

SENTIMENT_PARTS_OF_SPEECH = ("verb", "adverb", "adjective")

_PART_OF_SPEECH_BY_TAG = {"VERB": "verb", "ADV": "adverb", "ADJ": "adjective"}
_MAX_VADER_RATING = 4


@dataclass(frozen=True)
class SentimentLexicon:
    """The sentiment words of one language. As in the paper, it has no nouns."""

    language: str
    scores: Mapping[str, Mapping[str, float]]  # from -1 to 1, by lemma and then by part of speech

    @classmethod
    def from_words(cls, negative_words: Sequence[str], positive_words: Sequence[str], language: str) -> Self:
        """Score `negative_words` as -1 and `positive_words` as 1, for a `language` that has no rated lexicon."""
        scores = {}
        for words, score in ((positive_words, 1.0), (negative_words, -1.0)):
            lemmas = lemmatize(words, language) if words else []
            for lemma, part_of_speech in zip(lemmas, tag_parts_of_speech(lemmas, language), strict=True):
                if part_of_speech in SENTIMENT_PARTS_OF_SPEECH:
                    scores[lemma] = {part_of_speech: score}
        return cls(language, scores)

    def score_articles(self, streams: Sequence[str], *, negative_only: bool = False) -> Array:
        """Return, for each of the lemma `streams`, a third of the mean score of its distinct sentiment words.

        A stream without any scores 0. With `negative_only`, positive words count as 0.
        """
        scores_by_lemma = {
            lemma: [min(score, 0) if negative_only else score for score in entry.values()]
            for lemma, entry in self.scores.items()
        }
        sentiment_lemmas = frozenset(scores_by_lemma)
        article_scores = np.zeros(len(streams))
        for row, stream in enumerate(streams):
            lemmas = sentiment_lemmas.intersection(stream.split())
            if word_scores := [score for lemma in lemmas for score in scores_by_lemma[lemma]]:
                article_scores[row] = fmean(word_scores) / len(SENTIMENT_PARTS_OF_SPEECH)
        return article_scores

    def score_nouns(self, nouns: Sequence[str]) -> Array:
        """Return `nouns` × (verb, adverb, adjective, their mean): the mean scores of the words with the noun's stem."""
        entries_by_stem = map_reduce(self.scores, self._stem_word, self.scores.__getitem__)
        noun_scores = np.zeros((len(nouns), len(SENTIMENT_PARTS_OF_SPEECH)))
        for row, noun in enumerate(nouns):
            stems = map(self._stem_word, noun.split())
            entries = [entry for stem in stems for entry in entries_by_stem.get(stem, [])]
            noun_scores[row] = [
                fmean([entry[part_of_speech] for entry in entries if part_of_speech in entry] or [0])
                for part_of_speech in SENTIMENT_PARTS_OF_SPEECH
            ]
        return np.column_stack([noun_scores, noun_scores.mean(axis=1)])

    def _stem_word(self, word: str) -> str:
        stemmer = _find_stemmer(self.language)
        return stemmer.stemWord(word) if stemmer else word


@cache
def load_english_lexicon() -> SentimentLexicon:
    """Return VADER's ratings (Hutto and Gilbert, 2014; MIT license), with parts of speech from LemmInflect."""
    lines = files("vaderSentiment").joinpath("vader_lexicon.txt").read_text("utf-8").splitlines()
    ratings: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for word, rating, *_ in (line.split("\t") for line in lines if line):
        for tag, lemmas in lemminflect.getAllLemmas(word).items():
            if tag in _PART_OF_SPEECH_BY_TAG:
                ratings[lemmas[0]][_PART_OF_SPEECH_BY_TAG[tag]].append(float(rating) / _MAX_VADER_RATING)
    scores = {
        lemma: {part_of_speech: fmean(values) for part_of_speech, values in entry.items()}
        for lemma, entry in ratings.items()
    }
    return SentimentLexicon("en", scores)


@cache
def _find_stemmer(language: str) -> Stemmer.Stemmer | None:
    try:
        return Stemmer.Stemmer(language)
    except KeyError:
        return None
