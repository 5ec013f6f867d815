"""The analyzer for languages without a dedicated one."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import regex
import simplemma
import Stemmer
import stopwordsiso
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from pressgauge.text import stop_words
from pressgauge.text.language import Language
from pressgauge.text.streams import GAP

_SIMPLEMMA_CODE_ALIASES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs", "sh": "hbs"}
_SNOWBALL_LANGUAGES = {"eu", "ne", "ta", "yi"}  # of those that simplemma lacks
_UNSPACED_SCRIPTS = r"\p{Han}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_SCRIPT_RUN_PATTERN = regex.compile(
    rf"([{_UNSPACED_SCRIPTS}]+)|(\p{{Hiragana}}+)|([\p{{Katakana}}ー]+|[^{_UNSPACED_SCRIPTS}\p{{Hiragana}}\p{{Katakana}}]+)"
)
_GRAPHEME_PATTERN = regex.compile(r"\X")
_ELISION_PATTERN = regex.compile(r"^(?:[cdjlmnst]|\w*qu|\w*ll|un)'")


class FallbackAnalyzer(Language):
    """Uses simplemma's lemmas for `language_code` if available, else Snowball's stems, else the words unchanged."""

    max_word_length = 10_000  # in a script without spaces, a chunk is a whole clause

    def __init__(self, language_code: str) -> None:
        self._language_code = language_code
        self._stop_words = stopwordsiso.stopwords(language_code) | stop_words.load_stop_words(language_code)
        self._normalize_word = _create_word_normalizer(language_code)

    def lemmas(self, word: str) -> str:
        """Return the lemmas of `word`, with bigrams for its runs of a script that is written without spaces."""
        fragments = []
        for unspaced_run, hiragana_run, spaced_run in _SCRIPT_RUN_PATTERN.findall(word):
            if unspaced_run:
                fragments.append(self._split_into_bigrams(unspaced_run))
            elif hiragana_run:  # mostly endings and particles
                fragments.append(GAP)
            else:
                fragments.append(self._lemmatize_word(spaced_run))
        return " ".join(fragments)

    def _lemmatize_word(self, word: str) -> str:
        lowercase_word = word.lower()
        if self._language_code in {"fr", "it", "ca"}:
            lowercase_word = _ELISION_PATTERN.sub("", lowercase_word)
        if (
            not 2 <= len(lowercase_word) <= Language.max_word_length
            or not lowercase_word[0].isalpha()
            or lowercase_word in self._stop_words
        ):
            return GAP
        lemma = self._normalize_word(lowercase_word).lower()
        if lemma in self._stop_words:
            return GAP
        return lemma if len(lemma) > 1 and not regex.search(r"[\s.,;\"()]", lemma) else lowercase_word

    def _split_into_bigrams(self, run: str) -> str:
        """Return the overlapping character bigrams of `run`, which substitute for words, as in search engines."""
        bigrams = (first + second for first, second in pairwise(_GRAPHEME_PATTERN.findall(run)))
        return f" {GAP} ".join(["", *(bigram for bigram in bigrams if bigram not in self._stop_words), ""])


def _create_word_normalizer(language_code: str) -> Callable[[str], str]:
    if (simplemma_code := _SIMPLEMMA_CODE_ALIASES.get(language_code, language_code)) in SUPPORTED_LANGUAGES:
        return partial(simplemma.lemmatize, lang=simplemma_code)
    if language_code in _SNOWBALL_LANGUAGES:
        return lambda word: Stemmer.Stemmer(language_code, 0).stemWord(word)  # a stemmer is not thread-safe
    return str
