"""Noun counts, key nouns, time steps and the sentiment lexicon."""

from datetime import date
from math import log

import numpy as np
import pytest
from scipy import sparse

from pressgauge.analysis.problems.noun_counts import NounCounts, assign_time_steps
from pressgauge.analysis.problems.sentiment_lexicon import SentimentLexicon, load_english_lexicon


def build_noun_counts(counts, in_title, time_steps):
    matrices = (sparse.csr_array(np.array(rows, dtype=float)) for rows in (counts, in_title))
    return NounCounts("abc", *matrices, np.array(time_steps), np.zeros(len(time_steps)))


def test_a_key_noun_weight_is_tf_times_time_step_idf_times_title_factor():
    counts = [[4, 2, 1], [0, 1, 3], [0, 0, 1], [1, 1, 0], [0, 2, 0]]
    in_title = [[0, 1, 0], *[[0, 0, 0]] * 4]
    noun_counts = build_noun_counts(counts, in_title, [0, 0, 0, 1, 1])
    expected = [[log(3) / 2, log(1.5) / 2, 0], [0, log(1.5) / 6, 0], [0, 0, 0], [log(2) / 2, 0, 0], [0, 0, 0]]
    assert noun_counts.select_key_nouns().toarray() == pytest.approx(np.array(expected))
    assert noun_counts.select_key_nouns(limit=1)[[0]].indices.tolist() == [0]


def test_days_with_few_articles_are_merged_and_a_short_tail_joins_the_last_step():
    days = [date(2024, 3, day) for day in (1, 2, 2, 2, 2, 3, 4, 4, 5)] + [None]
    assert assign_time_steps(days, 4).tolist() == [0] * 5 + [1] * 5
    assert assign_time_steps(days, 1).tolist() == [0, 1, 1, 1, 1, 2, 3, 3, 4, 5]


def test_nouns_and_phrases_are_counted_but_not_other_words_or_boilerplate():
    words = ["river", "bridge", "harbour", "castle", "forest", "meadow"]
    streams = [f"{word} , {word} , happy . subscribe newsletter" for word in words * 2]
    streams += [f"school violence , {word}" for word in words * 2]
    noun_counts = NounCounts.from_streams(
        streams, ["river"] * 24, ["outlet"] * 24, np.zeros(24, int), np.zeros(24), "en"
    )
    assert set(noun_counts.nouns) == {*words, "school violence"}
    assert noun_counts.in_title.sum() == 4


def test_article_sentiment_is_a_third_of_the_mean_over_distinct_words():
    lexicon = SentimentLexicon("en", {"kill": {"verb": -0.9}, "good": {"adjective": 0.6, "adverb": 0.6}})
    streams = ["kill kill , good", "good", "table"]
    assert lexicon.score_articles(streams) == pytest.approx([0.3 / 9, 0.2, 0])
    assert lexicon.score_articles(streams, negative_only=True) == pytest.approx([-0.1, 0, 0])


def test_a_noun_takes_the_sentiment_of_the_words_with_its_stem():
    word_scores = {"abuse": {"verb": -0.8}, "abusive": {"adjective": -0.6}, "abused": {"adjective": -0.2}}
    noun_scores = SentimentLexicon("en", word_scores).score_nouns(["child abuse", "table"])
    assert noun_scores == pytest.approx(np.array([[-0.8, 0, -0.4, -0.4], [0, 0, 0, 0]]))


def test_lexicons_exclude_nouns():
    english_scores = load_english_lexicon().scores
    assert english_scores["kill"]["verb"] < -0.5
    assert english_scores["happily"]["adverb"] > 0
    assert "tragedy" not in english_scores
    russian_scores = SentimentLexicon.from_words(["убить", "пожар"], ["победить"], "ru").scores
    assert russian_scores == {"убить": {"verb": -1}, "победить": {"verb": 1}}
