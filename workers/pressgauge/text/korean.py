"""Korean morphemes and parts of speech, from Kiwi, which analyzes words in context."""

import unicodedata
import warnings

from kiwipiepy import Kiwi
from more_itertools import sliced

from pressgauge.text import stop_words
from pressgauge.text.language import Language, Part
from pressgauge.text.streams import GAP, SENTENCE_END

_STOP_WORDS = stop_words.load_stop_words("ko") | stop_words.load_stop_words("en")
_PART_OF_SPEECH_BY_TAG = {
    "NNG": Part.NOUN,
    "NNP": Part.PROPER_NOUN,
    "SL": Part.PROPER_NOUN,  # in Latin letters
    "VV": Part.VERB,
    "VA": Part.ADJECTIVE,
    "XR": Part.ADJECTIVE,  # a root, as in 깨끗하다
}
_MAX_LINE_LENGTH = 5000  # a longer line is analyzed in slices


class Korean(Language):
    """The Korean analyzer. `preprocess_text` does the morphological analysis."""

    def __init__(self) -> None:
        # Kiwi's worker threads would not survive a fork. Our vocabulary detects multiword names itself.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # 0 once meant all cores
            self._kiwi = Kiwi(num_workers=0, load_multi_dict=False)

    def preprocess_text(self, text: str) -> str:
        """Return the content morphemes of `text`, separated by spaces, with a separator token for each other one."""
        lines = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).splitlines()
        line_slices = (line_slice for line in lines for line_slice in sliced(line, _MAX_LINE_LENGTH))
        return "\n".join(map(self._extract_morphemes, line_slices))

    def lemmas(self, word: str) -> str:
        """Return the morpheme `word` in lowercase, or `GAP` for a stop word or a single non-Hangul character."""
        lemma = word.lower()
        return GAP if lemma in _STOP_WORDS or (len(word) < 2 and not "가" <= word <= "힣") else lemma

    def part_of_speech(self, lemma: str) -> Part:
        """Return the part of speech of the first content morpheme in `lemma`."""
        tags = [token.tag.partition("-")[0] for token in self._kiwi.tokenize(lemma)]
        return next(
            (_PART_OF_SPEECH_BY_TAG[tag] for tag in tags if tag in _PART_OF_SPEECH_BY_TAG), Part.OTHER
        )

    def _extract_morphemes(self, line: str) -> str:
        morphemes = []
        for token in self._kiwi.tokenize(line):
            if token.tag.partition("-")[0] in _PART_OF_SPEECH_BY_TAG:
                morphemes.append(token.lemma)
            else:
                morphemes.append(SENTENCE_END if token.tag == "SF" else GAP)  # SF is final punctuation
        return " ".join(morphemes)
