"""The classifier's features of a text: its lemmas and hashtags, and the vector of its title and lead."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import regex
from scipy.sparse import csr_array

from pressgauge.arrays import Array
from pressgauge.text.streams import SEPARATOR_TOKENS
from pressgauge.text.tokenizer import TokenizedTexts

MAX_TEXT_LENGTH = 4096  # characters of a text, and of its lemma stream: the longest Telegram post

_HASHTAG_PATTERN = regex.compile(r"#(?<![\w/&]#)\d{0,8}\p{L}\w{0,60}")
_URL_PATTERN = regex.compile(r"https?://\S+")
_HASHTAG_OR_MENTION_PATTERN = regex.compile(r"[#@](\w+)")
_WORD_BOUNDARY_PATTERN = regex.compile(r"(?<=\p{Ll})(?=[\p{Lu}\d])|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|_")


@dataclass(frozen=True)
class Texts:
    """The features of several texts, one in each row. Without an encoder, `vectors` has no columns."""

    terms: Sequence[str]  # each text's terms, separated by spaces
    vectors: Array

    @classmethod
    def of(cls, terms: Sequence[str]) -> Self:
        """Return texts without vectors. Each string of `terms` holds one text's lemmas."""
        return cls(terms, np.zeros((len(terms), 0), np.float32))

    def __getitem__(self, rows: slice) -> Texts:
        return Texts(self.terms[rows], self.vectors[rows])


def build_term_stream(text: str, lemmas: str) -> str:
    """Return the stream `lemmas`, truncated, followed by the hashtags of `text`, since lemmatization drops each `#`."""
    if "#" not in text:
        return lemmas[:MAX_TEXT_LENGTH]
    hashtags = unicodedata.normalize("NFC", " ".join(_HASHTAG_PATTERN.findall(text))).lower()
    return f"{lemmas[:MAX_TEXT_LENGTH]} {hashtags}"


def normalize_for_encoder(text: str) -> str:
    """Return `text` without URLs, and with its hashtags and mentions split into words.

    The encoder represents "World Cup 2026" better than "#WorldCup2026", and gains nothing from a URL.
    """
    text = _URL_PATTERN.sub("", text)
    text = _HASHTAG_OR_MENTION_PATTERN.sub(lambda match: _WORD_BOUNDARY_PATTERN.sub(" ", match[1]), text)
    return " ".join(text.split())


def build_vocabulary(term_streams: Sequence[str], max_size: int) -> list[str]:
    """Return the `max_size` most frequent terms of `term_streams`, in alphabetical order."""
    tokens = TokenizedTexts.from_texts(term_streams)
    ranking = sorted(
        zip((-np.bincount(tokens.token_ids)).tolist(), tokens.list_distinct_words(), strict=True)
    )
    return sorted([term for _, term in ranking if term not in SEPARATOR_TOKENS][:max_size])


def count_terms(term_streams: Sequence[str], column_by_term: Mapping[str, int]) -> csr_array:
    """Return the texts × terms counts of `term_streams`. A term that is not in `column_by_term` is ignored."""
    tokens = TokenizedTexts.from_texts(term_streams)
    column_by_token_id = np.array(
        [column_by_term.get(term, -1) for term in tokens.list_distinct_words()], np.int32
    )
    columns = column_by_token_id[tokens.token_ids]
    rows = np.repeat(np.arange(len(term_streams), dtype=np.int32), np.diff(tokens.text_offsets))
    has_column = columns >= 0
    ones = np.ones(has_column.sum(), np.float32)
    return csr_array(
        (ones, (rows[has_column], columns[has_column])), shape=(len(term_streams), len(column_by_term))
    )
