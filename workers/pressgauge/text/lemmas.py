"""Lemmatization of texts into lemma streams (see `streams`).

For speed, a text is split at whitespace, and each distinct chunk is analyzed once, without its context. A stream
depends only on the text and its language.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache, partial
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from typing import NamedTuple

import regex

from pressgauge import text as text_package  # its numba modules load on first use
from pressgauge.errors import UserError
from pressgauge.text.language import Language, Part
from pressgauge.text.streams import GAP, SENTENCE_END

# Increment this whenever the same text would give different lemmas, so that event detectors are retrained. Also add
# a migration that increments the `stamp` column of that language's articles and queues them for "prepare".
LEMMATIZER_VERSION = 1


class _Analyser(NamedTuple):
    """A reference to the Language subclass `name`, whose module is `name` in lowercase."""

    name: str
    library: str | None = None  # an optional dependency, installed by the extra named like the module


_ANALYSERS = {
    "en": _Analyser("English"),
    "ru": _Analyser("Russian"),
    "kk": _Analyser("Kazakh"),
    "ko": _Analyser("Korean", "kiwipiepy"),
    "th": _Analyser("Thai", "pythainlp"),
}
_LEMMA_CACHE_SIZE = 200_000  # per language; a word recurs in chunks with different punctuation
_PART_OF_SPEECH_PRECEDENCE = [Part.PROPER_NOUN, Part.NOUN, Part.VERB, Part.ADJECTIVE, Part.OTHER]

# Most chunks are a word, bare or between punctuation, and need neither normalization nor _TOKEN_PATTERN.
_match_simple_chunk = re.compile(
    "([“‘«]?)([A-Za-zА-яёЁ]{1,30}+(?:[-'’][A-Za-zА-яёЁ]{1,16}+){0,2}+)([.]?)([:”’»]*+)([.!?]?)"
).fullmatch
_SENTENCE_END_SUFFIX = f" {SENTENCE_END}"
_GAP_SUFFIX = f" {GAP}"
_UNUSUAL_CHARACTER_PATTERN = re.compile("[^\x00-\x7fА-яёЁ“”«»—–]")
_INVISIBLE_CHARACTER_PATTERN = re.compile("[\u00ad\u200e\u200f\u2060\ufeff]")
# NFKC would expand № and ™ into letters.
_CHARACTER_TRANSLATION_TABLE = str.maketrans("’‘‐‑№™\u200b\x85\u2028\u2029", "''--## \n\n\n")
_TOKEN_PATTERN = regex.compile(
    r"""
      (?: https?://|www\.) \S*[\w/] | [\w.+-]{1,64}@[\w.-]*\w | \w{1,64}\.(?:com|org|net|gov|ru|kz)\b
    | (?P<initials> (?:[A-Z]\.){2,} | [A-Z]\.[A-Z]\b )
    | \p{N} (?: [.,:]?\p{N} | [-']?[\p{LC}\p{M}\p{N}] )*+
    | (?P<word> \p{L}[\p{L}\p{M}\p{N}]* (?:[-'&\u200c][\p{L}\p{N}][\p{L}\p{M}\p{N}]*)* ) (?P<dot>\.)?
    | (?P<end> [\p{Sentence_Terminal}\n-\r] )
    | \S
    """,
    regex.VERBOSE,
)


class MissingLanguageError(UserError):
    """The language needs an extra that is not installed."""


def is_installed(language: str) -> bool:
    """Return whether the library that the code `language` needs, if any, is installed."""
    analyzer = _ANALYSERS.get(language)
    return not (analyzer and analyzer.library) or find_spec(analyzer.library) is not None


def lemmatize(texts: Sequence[str], language: str) -> list[str]:
    """Return the lemma stream of each of `texts`, which is empty for a text without content words.

    Raise MissingLanguageError if `language` needs an extra that is not installed.
    """
    lemmatize_batch = partial(_lemmatize_batch, _require_lemmatizer(language))
    return list(chain.from_iterable(text_package.tokenizer.map_text_batches(lemmatize_batch, texts)))


def tag_parts_of_speech(terms: Sequence[str], language: str) -> list[str]:
    """Return the most common `Part` value of each of `terms` in `language`, without context.

    A phrase is a noun if it contains one. Raise MissingLanguageError as `lemmatize` does.
    """
    get_part_of_speech = _require_lemmatizer(language).analyzer.part_of_speech
    return [
        min(
            map(get_part_of_speech, term.split()), key=_PART_OF_SPEECH_PRECEDENCE.index, default=Part.OTHER
        ).value
        for term in terms
    ]


class _ChunkLemmatizer:
    """Converts each chunk to its stream fragment, using one language's `analyzer`."""

    def __init__(self, analyzer: Language) -> None:
        self.analyzer = analyzer
        self._lemmatize_cached = lru_cache(_LEMMA_CACHE_SIZE)(analyzer.lemmas)

    @cached_property
    def stream_builder(self) -> text_package.stream_builder.StreamBuilder:
        """The builder that caches this language's fragments. Created on first use, since it imports numba."""
        return text_package.stream_builder.StreamBuilder(self._lemmatize_chunk)

    def _lemmatize_chunk(self, chunk: str) -> str:
        if (
            chunk.isalpha()
            and len(chunk) <= Language.max_word_length
            and unicodedata.is_normalized("NFKC", chunk)
        ):
            return self._lemmatize_cached(chunk)
        if not (match := _match_simple_chunk(chunk)):
            return self._lemmatize_complex_chunk(chunk)
        opening_quote, word, dot, closing_punctuation, terminator = match.groups()
        fragment = (f"{GAP} " if opening_quote else "") + self._lemmatize_cached(word.replace("’", "'"))
        if dot and self._is_abbreviation(word):
            fragment, dot = GAP, ""
        return fragment + (
            _SENTENCE_END_SUFFIX if dot or terminator else _GAP_SUFFIX if closing_punctuation else ""
        )

    def _lemmatize_complex_chunk(self, chunk: str) -> str:
        if not chunk.isascii() and _UNUSUAL_CHARACTER_PATTERN.search(chunk):
            chunk = unicodedata.normalize(
                "NFKC", _INVISIBLE_CHARACTER_PATTERN.sub("", chunk).translate(_CHARACTER_TRANSLATION_TABLE)
            )
        tokens = []
        # A concurrent search would release the GIL for each chunk.
        for initials, word, dot, terminator in _TOKEN_PATTERN.findall(chunk, concurrent=False):
            if initials:
                tokens.append(self._lemmatize_word(initials.replace(".", "")))
            elif not word:
                tokens.append(SENTENCE_END if terminator else GAP)
            elif dot:
                tokens.append(
                    GAP if self._is_abbreviation(word) else f"{self._lemmatize_word(word)} {SENTENCE_END}"
                )
            else:
                tokens.append(self._lemmatize_word(word))
        return " ".join(tokens)

    def _lemmatize_word(self, word: str) -> str:
        return self._lemmatize_cached(word) if len(word) <= self.analyzer.max_word_length else GAP

    def _is_abbreviation(self, word: str) -> bool:
        return len(word) == 1 or word.lower() in self.analyzer.abbreviations


def _lemmatize_batch(lemmatizer: _ChunkLemmatizer, texts: Sequence[str]) -> list[str]:
    tokenized_texts = text_package.tokenizer.TokenizedTexts.from_texts(
        [lemmatizer.analyzer.preprocess_text(text).replace("\xa0", " ") for text in texts]
    )
    streams = lemmatizer.stream_builder.build_streams(tokenized_texts)
    return list(map(lemmatizer.analyzer.disambiguate_lemmas, texts, streams, strict=True))


def _require_lemmatizer(language: str) -> _ChunkLemmatizer:
    if not is_installed(language):
        name = _ANALYSERS[language].name
        raise MissingLanguageError(
            f"Reading {name} needs the `{name.lower()}` extra: pip install 'pressgauge[{name.lower()}]'."
        )
    return _load_lemmatizer(language)


@cache
def _load_lemmatizer(language: str) -> _ChunkLemmatizer:
    # Imported by name, so that a language's dictionaries load only on first use.
    if language in _ANALYSERS:
        name = _ANALYSERS[language].name
        return _ChunkLemmatizer(getattr(import_module(f"pressgauge.text.{name.lower()}"), name)())
    return _ChunkLemmatizer(import_module("pressgauge.text.fallback_analyzer").FallbackAnalyzer(language))
