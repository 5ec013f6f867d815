"""Thai words, stop words and parts of speech, from PyThaiNLP. Thai words do not inflect."""

import os
import re
from functools import lru_cache
from importlib import import_module

from pressgauge.text import stop_words
from pressgauge.text.language import Language, Part
from pressgauge.text.streams import GAP

# Otherwise importing it creates a directory in the user's home directory.
os.environ.setdefault("PYTHAINLP_READ_ONLY", "1")
_pythainlp = import_module("pythainlp")

_STOP_WORDS = (
    _pythainlp.corpus.thai_stopwords() | stop_words.load_stop_words("th") | stop_words.load_stop_words("en")
)
_PART_OF_SPEECH_BY_TAG = {
    "NOUN": Part.NOUN,
    "PROPN": Part.PROPER_NOUN,
    "VERB": Part.VERB,
    "ADJ": Part.ADJECTIVE,
}
_FUNCTION_WORD_TAGS = {"ADP", "AUX", "CCONJ", "SCONJ", "DET", "PRON", "PART", "NUM"}
_SPLIT_VOWEL_PATTERN = re.compile("\u0e4d([\u0e48-\u0e4b]?)\u0e32")  # NFKC decomposes ำ


class Thai(Language):
    """The Thai analyzer, which segments clauses into words."""

    max_word_length = 10_000  # spaces separate clauses, not words

    def lemmas(self, word: str) -> str:
        """Return the words of the clause `word`, with `GAP` for each stop word and function word."""
        clause = _SPLIT_VOWEL_PATTERN.sub("\\1\u0e33", word).lower()
        return " ".join(map(_lemmatize_word, _pythainlp.word_tokenize(clause, engine="newmm-safe")))

    def part_of_speech(self, lemma: str) -> Part:
        """Return the part of speech of `lemma` from the unigram tagger, or from the perceptron for an unknown word."""
        return _PART_OF_SPEECH_BY_TAG.get(
            _tag_word(lemma, "unigram") or _tag_word(lemma, "perceptron"), Part.OTHER
        )


@lru_cache(maxsize=100_000)
def _lemmatize_word(word: str) -> str:
    is_word = 2 <= len(word) <= Language.max_word_length and word[0].isalpha()
    if not is_word or word in _STOP_WORDS or _tag_word(word, "unigram") in _FUNCTION_WORD_TAGS:
        return GAP
    return word


def _tag_word(word: str, engine: str) -> str:
    return _pythainlp.pos_tag([word], engine=engine, corpus="orchid_ud")[0][1]
