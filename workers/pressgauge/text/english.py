"""English lemmas and parts of speech, from LemmInflect's lexicon, and simplemma's for the words it lacks."""

import re

from lemminflect import config
from lemminflect.codecs.LemmaLUCodec import LemmaLUCodec
from simplemma.strategies import DefaultDictionaryFactory

from pressgauge.text import stop_words
from pressgauge.text.language import Language, Part
from pressgauge.text.streams import GAP


def _parse_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_STOP_WORDS = stop_words.load_stop_words("en")
# Only capitalization distinguishes these from other words.
_CASE_SENSITIVE_LEMMAS = {"US": "us", "WHO": "who", "May": "may", "March": GAP}
# The lexicons' choice for these is the rarer one in news.
_LEMMA_OVERRIDES = {
    "felt": "feel",
    "shot": "shoot",
    "rose": "rise",
    "fell": "fall",
    "saw": "see",
    "found": "find",
}
_INVARIANT_WORDS = _parse_word_set(
    "media united aids doping ground wound bound lower building hearing meeting shooting funding spending "
    "housing training warming wedding manning fleming harding reading boeing fed laden maria briefing"
)
# In news these are names far more often than plurals.
_PROPER_NOUNS = _parse_word_set(
    "pence sanders wilders rogers peters roberts williams adams edwards matthews phillips stephens stevens "
    "daniels collins jones evans harris lewis davis hughes simmons reynolds richards andrews jacobs walters "
    "watts hicks coons dulles wales philippines netherlands emirates maldives bahamas reuters forbes isis "
    "morales rhodes reeves bates samuels mohammad"
)
# These may be either; `disambiguate_lemmas` decides from the article.
_PROPER_NOUNS_OR_PLURALS = _parse_word_set(
    "sessions gates jobs banks waters brooks graves meadows coats woods fields rivers wells mills summers "
    "powers burns spears sparks parks sands stokes cummings hastings yates johns queens flowers shields"
)
_AMBIGUITY_MARKER = "\x7f"  # prefixed to such a word until it is resolved
_AMBIGUOUS_WORD_PATTERN = re.compile(f"{_AMBIGUITY_MARKER}([a-z]+)")
_LOWERCASE_WORD_PATTERN = re.compile(r" ([a-z]+)")
_CONTEXT_CHARACTERS = 80
_HYPHEN_PATTERN = re.compile(r"-(?!\d)")  # "Covid-19" is one word, "Trump-Russia" two
_CLITIC_PATTERN = re.compile(r"'(?:s|d|m|ll|re|ve)$", re.IGNORECASE)
_PART_OF_SPEECH_BY_TAG = {"NOUN": Part.NOUN, "VERB": Part.VERB, "ADJ": Part.ADJECTIVE}


class English(Language):
    """The English analyzer. It splits hyphenated words, and keeps names that look like plurals."""

    abbreviations = _parse_word_set(
        "mr mrs ms dr prof st jr sr sen rep gov gen lt col sgt capt rev inc corp co ltd vs "
        "jan feb aug sept oct nov dec"
    )

    def __init__(self) -> None:
        # The library's own lookup copies each entry, which would dominate the run time.
        self._lexicon: dict[str, dict[str, tuple[str, ...]]] = LemmaLUCodec.load(config.lemma_lu_fn)
        self._dictionary = DefaultDictionaryFactory().get_dictionary("en")

    def lemmas(self, word: str) -> str:
        """Return the lemma of `word`, or of each of its hyphenated parts."""
        if "-" in word:
            return " ".join(map(self._lemmatize_word, _HYPHEN_PATTERN.split(word)))
        return self._lemmatize_word(word)

    def part_of_speech(self, lemma: str) -> Part:
        """Return the part of speech of `lemma`. A word that neither lexicon knows is a proper noun."""
        if lemma in _PROPER_NOUNS or lemma in _PROPER_NOUNS_OR_PLURALS:
            return Part.PROPER_NOUN
        if entry := self._lexicon.get(lemma):
            return next((part for tag, part in _PART_OF_SPEECH_BY_TAG.items() if tag in entry), Part.OTHER)
        return Part.NOUN if self._dictionary.get(lemma, "").islower() else Part.PROPER_NOUN

    def disambiguate_lemmas(self, text: str, stream: str) -> str:
        """Return `stream` with each marked word kept if `text` uses it as a name, and otherwise lemmatized."""
        if _AMBIGUITY_MARKER in stream:
            for word in set(_AMBIGUOUS_WORD_PATTERN.findall(stream)):
                lemma = word if _is_proper_noun(word.title(), text) else self._look_up_lemma(word)
                stream = stream.replace(_AMBIGUITY_MARKER + word, lemma)
        return stream

    def _lemmatize_word(self, word: str) -> str:
        if "'" in word:
            word = _CLITIC_PATTERN.sub("", word)
        if word in _CASE_SENSITIVE_LEMMAS:
            return _CASE_SENSITIVE_LEMMAS[word]
        lowercase_word = word.lower()
        if len(word) < 2 or lowercase_word in _STOP_WORDS or lowercase_word.endswith("n't"):
            return GAP
        if lowercase_word in _PROPER_NOUNS_OR_PLURALS and word != lowercase_word:
            return _AMBIGUITY_MARKER + lowercase_word
        lemma = self._look_up_lemma(lowercase_word)
        return GAP if lemma in _STOP_WORDS else lemma

    def _look_up_lemma(self, word: str) -> str:
        if word in _INVARIANT_WORDS or word in _PROPER_NOUNS:
            return word
        if word in _LEMMA_OVERRIDES:
            return _LEMMA_OVERRIDES[word]
        if entry := self._lexicon.get(word):
            is_inflected_verb = "VERB" in entry and word.endswith(("ed", "ing"))
            forms = entry["VERB"] if is_inflected_verb else entry.get("NOUN") or entry.get("VERB")
            lemma = (forms or next(iter(entry.values())))[0]
        elif word.endswith(("ians", "ists")):
            lemma = word[:-1]
        elif len(word) > 4:  # a shorter unknown word is mostly an acronym
            lemma = self._dictionary.get(word) or self._dictionary.get(word.title(), word)
        else:
            lemma = word
        return lemma.lower() if lemma.isalpha() else word


def _is_proper_noun(word: str, text: str) -> bool:
    """Return whether `text` has the capitalized `word` in mid-sentence, outside a title-case headline.

    A line is not in title case if a nearby word that a headline would capitalize is in lowercase.
    """
    for match in re.finditer(rf"{word}\b(?<=[\w,] {word})", text):
        text_before = text[max(0, match.start() - _CONTEXT_CHARACTERS) : match.start()].rpartition("\n")[2]
        text_after = text[match.end() : match.end() + _CONTEXT_CHARACTERS].partition("\n")[0]
        lowercase_words = _LOWERCASE_WORD_PATTERN.findall(text_before + text_after)
        if "said" in lowercase_words or not _STOP_WORDS.issuperset(lowercase_words):
            return True
    return False
