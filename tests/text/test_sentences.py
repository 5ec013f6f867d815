"""Tests of sentence splitting."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressgauge.text.sentences import list_sentence_spans


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Mr. Li paid $3.50 in the U.S. capital.", "Did he leave?", "He did."]),
        ("ru", ["Пришли 5 тыс. человек.", "Митинг закончился."]),
        ("und", ["One thing happened.", "Then another."]),
    ],
)
def test_abbreviations_and_decimals_do_not_end_a_sentence(language, sentences):
    text = "  ".join(sentences)
    assert [text[start:end] for start, end in list_sentence_spans(text, language)] == sentences


def test_a_line_break_ends_a_sentence():
    assert list_sentence_spans("Heading\r\n\n text", "en") == [(0, 7), (11, 15)]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text("aAЯя1 .!?…\"“”'()[]\n\r\t\x00\x1c\x85\xa0\u2028。😀İ"),
    st.sampled_from(["en", "ru", "kk", "th", "de"]),
)
def test_spans_cover_the_text_in_order(text, language):
    sentences = [text[start:end] for start, end in list_sentence_spans(text, language)]
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())
