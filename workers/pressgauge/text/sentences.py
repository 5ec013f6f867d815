"""Sentence splitting with Wikimedia's sentencex."""

import re

from sentencex import segment

_LINE_PATTERN = re.compile(r"[^\n\r]+")


def list_sentence_spans(text: str, language: str) -> list[tuple[int, int]]:
    """Return the `(start, end)` offsets of each sentence of `text`, by the rules for `language`.

    A span excludes surrounding whitespace. A line break ends a sentence.
    """
    spans = []
    for line in _LINE_PATTERN.finditer(text):
        end = line.start()
        for raw_sentence in segment(language, line[0]):
            if sentence := raw_sentence.strip():
                start = text.index(sentence, end)
                end = start + len(sentence)
                spans.append((start, end))
    return spans
