"""Splits an article's text into segments for display: highlighted spans, and the word diff of an edit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import Literal

_CONTEXT_WORD_COUNT = 12  # unchanged words shown on each side of a change
_MAX_DIFF_WORDS = 1500  # a diff takes quadratic time, so a longer change is compared by sentence


@dataclass(frozen=True)
class TextSegment:
    """A run of text, and the style in which the page shows it."""

    text: str
    kind: Literal["plain", "marked", "removed", "added"] = "plain"


def highlight_spans(text: str, spans: Iterable[tuple[int, int]]) -> list[TextSegment]:
    """Split `text` into plain and marked segments, which concatenate to `text`.

    `spans` are the (start, end) character offsets to mark. They may overlap.
    """
    segments = []
    offset = 0
    for start, end in sorted(spans):
        segments += [TextSegment(text[offset:start]), TextSegment(text[max(offset, start) : end], "marked")]
        offset = max(offset, end)
    return [segment for segment in [*segments, TextSegment(text[offset:])] if segment.text]


def diff_words(old_text: str, new_text: str) -> list[TextSegment]:
    """Return the word diff from `old_text` to `new_text`, with long unchanged runs elided.

    The result is empty if the texts differ only in whitespace.
    """
    old_words, new_words = old_text.split(), new_text.split()
    if old_words == new_words:
        return []
    prefix_length = _count_common_prefix_words(old_words, new_words)
    suffix_length = _count_common_prefix_words(
        old_words[prefix_length:][::-1], new_words[prefix_length:][::-1]
    )
    old_tokens = old_words[prefix_length : len(old_words) - suffix_length]
    new_tokens = new_words[prefix_length : len(new_words) - suffix_length]
    if max(len(old_tokens), len(new_tokens)) > _MAX_DIFF_WORDS:
        old_tokens, new_tokens = _group_into_sentences(old_tokens), _group_into_sentences(new_tokens)
    segments = [_elide_middle_words(old_words[:prefix_length], 0, _CONTEXT_WORD_COUNT)]
    opcodes = SequenceMatcher(None, old_tokens, new_tokens).get_opcodes()
    for operation, old_start, old_end, new_start, new_end in opcodes:
        old_run = " ".join(old_tokens[old_start:old_end])
        new_run = " ".join(new_tokens[new_start:new_end])
        if operation == "equal":
            segments.append(_elide_middle_words(old_run.split(), _CONTEXT_WORD_COUNT, _CONTEXT_WORD_COUNT))
        else:
            segments += [TextSegment(old_run, "removed"), TextSegment(new_run, "added")]
    segments.append(_elide_middle_words(old_words[len(old_words) - suffix_length :], _CONTEXT_WORD_COUNT, 0))
    return [segment for segment in segments if segment.text]


def _count_common_prefix_words(old_words: list[str], new_words: list[str]) -> int:
    return sum(takewhile(bool, map(eq, old_words, new_words, strict=False)))


def _group_into_sentences(words: list[str]) -> list[str]:
    return re.split(r"(?<=[.!?]) ", " ".join(words))


def _elide_middle_words(words: list[str], head_count: int, tail_count: int) -> TextSegment:
    """Keep the first `head_count` and last `tail_count` of `words` around an ellipsis, if that is shorter."""
    elided_words = [*words[:head_count], "…", *words[max(0, len(words) - tail_count) :]]
    return TextSegment(" ".join(elided_words if len(elided_words) < len(words) else words))
