"""The interface of a language analyzer."""

from enum import StrEnum

from pressgauge.text.streams import GAP


class Part(StrEnum):
    """A part of speech."""

    NOUN = "noun"
    PROPER_NOUN = "proper noun"
    VERB = "verb"
    ADJECTIVE = "adjective"
    OTHER = "other"


class Language:
    """The base class of language analyzers. Its defaults only convert words to lowercase."""

    abbreviations: frozenset[str] = frozenset()  # lowercase words whose period does not end a sentence
    max_word_length = 64  # characters; a longer word becomes GAP

    def lemmas(self, word: str) -> str:
        """Return the space-separated lemmas of the case-preserved `word`, with `GAP` for each non-content part."""
        return word.lower() if len(word) > 1 else GAP

    def part_of_speech(self, lemma: str) -> Part:
        """Return the most common part of speech of `lemma`."""
        return Part.OTHER

    def preprocess_text(self, text: str) -> str:
        """Return `text` ready to be split at whitespace. Override this to analyze words in context."""
        return text

    def disambiguate_lemmas(self, text: str, stream: str) -> str:
        """Return `stream` with the ambiguities that `lemmas` marked resolved from the full `text`."""
        return stream
