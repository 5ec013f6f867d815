"""Tests of vocabulary building, phrases, boilerplate and term counts."""

import random

import numpy as np
import pytest

from pressgauge import arrays
from pressgauge.analysis.topics.vocabulary import TermVocabulary
from pressgauge.text import tokenizer
from pressgauge.text.lemmas import lemmatize
from tests import news

FOOTER = "subscribe , channel"
BUTTON_LABELS = "share facebook twitter reddit tumblr whatsapp"
NEWS_STREAM = "volcano erupt , island . lava bury village , harbour . ash ground flight"


def make_random_streams(article_count):
    rng = random.Random(1)
    return [
        " . ".join(" ".join(f"w{rng.randrange(500)}" for _ in range(8)) for _ in range(4))
        for _ in range(article_count)
    ]


def count_by_term(vocabulary, stream):
    row = vocabulary.count_terms([stream])
    return {vocabulary.terms[column]: count for column, count in zip(row.indices, row.data, strict=True)}


@pytest.fixture(scope="module")
def boilerplate_streams():
    """Streams that end in a phrase, a footer, button labels within a sentence, or two ordinary words."""
    endings = ["white house", f". {FOOTER}", BUTTON_LABELS, "white , channel"]
    return [f"{stream} {endings[n % 4]}" for n, stream in enumerate(make_random_streams(80))]


def test_separators_and_rarest_and_commonest_words_are_not_terms():
    streams = ["news fire . smoke", "news smoke . fire", "news , smoke", "news , rare rare", "news"]
    assert TermVocabulary.from_streams(streams).terms == ("smoke", "fire")


def test_counts_match_naive_counting(stream_factory):
    streams = [*stream_factory(2100, 8), "", "unheard"]
    terms = ("flood_1", "court_2", "never")
    counts = TermVocabulary(terms).count_terms(streams)
    assert counts.dtype == np.float32
    assert counts.toarray().tolist() == [[stream.split().count(term) for term in terms] for stream in streams]


def test_phrase_replaces_its_words_and_never_spans_a_separator(boilerplate_streams):
    vocabulary = TermVocabulary.from_streams(boilerplate_streams)
    assert [term for term in vocabulary.terms if " " in term] == ["white house"]
    assert count_by_term(vocabulary, "white house") == {"white house": 1}
    assert count_by_term(vocabulary, "white , house . white white house") == {"white": 2, "white house": 1}
    assert vocabulary.count_terms(["white", "house"]).sum() == 1


@pytest.mark.parametrize("outlets", [None, [""] * 80, ["a", "b", "c", "d"] * 20])
def test_boilerplate_is_ignored_but_its_words_count_elsewhere(boilerplate_streams, outlets):
    vocabulary = TermVocabulary.from_streams(boilerplate_streams, outlets)
    assert not any(word in term for term in vocabulary.terms for word in ("subscribe", "reddit"))
    assert count_by_term(vocabulary, f"white . {FOOTER}") == {"white": 1}
    assert count_by_term(vocabulary, "white . channel") == {"white": 1, "channel": 1}


def test_single_sentence_text_is_never_masked():
    streams = [
        f"{stream} {'. white house' if n % 2 else 'white house'}"
        for n, stream in enumerate(make_random_streams(40))
    ]
    vocabulary = TermVocabulary.from_streams(streams)
    assert count_by_term(vocabulary, "unheard . white house") == {}
    assert count_by_term(vocabulary, "white house") == {"white house": 1}


@pytest.mark.parametrize(
    ("prefix_kind", "has_outlets"), [("headline", False), ("comment", False), ("other news", True)]
)
def test_reprinted_news_is_not_boilerplate(prefix_kind, has_outlets):
    random_streams = make_random_streams(100)
    lemmas = sorted({*NEWS_STREAM.split()} - {",", "."})
    prefixes_by_kind = {
        "headline": [f"headline{n}" for n in range(20)],
        "comment": [" , ".join(random.Random(n).sample(lemmas, 6)) for n in range(20)],
        "other news": random_streams[80:],
    }
    streams = random_streams[:80] + [f"{prefix} . {NEWS_STREAM}" for prefix in prefixes_by_kind[prefix_kind]]
    vocabulary = TermVocabulary.from_streams(
        streams, [f"outlet{n % 20}" for n in range(100)] if has_outlets else None
    )
    assert sorted(" ".join(count_by_term(vocabulary, NEWS_STREAM)).split()) == lemmas


def test_corpus_with_few_distinct_words_keeps_all_of_them():
    articles = news.make_articles(400)
    streams = lemmatize([f"{article['title']}\n{article['text']}" for article in articles], "en")
    vocabulary = TermVocabulary.from_streams(streams, [article["source"] for article in articles])
    lemmas = [lemma for lemma in " ".join(streams).split() if lemma.isalpha()]
    assert set(vocabulary.terms) == set(lemmas)
    assert vocabulary.count_terms(streams).sum() == len(lemmas)


def test_counts_are_independent_of_order_batch_size_and_serialization(boilerplate_streams, monkeypatch):
    vocabulary = TermVocabulary.from_streams(boilerplate_streams)
    expected_counts = [
        vocabulary.count_terms([stream]).toarray()[0].tolist() for stream in boilerplate_streams
    ]
    monkeypatch.setattr(tokenizer, "_CHARACTER_BATCH_SIZE", 1000)
    data = arrays.serialize_arrays(TermVocabulary.from_streams(boilerplate_streams[::-1]).to_arrays())
    loaded_vocabulary = TermVocabulary.from_arrays(arrays.deserialize_arrays(data))
    assert loaded_vocabulary == vocabulary
    assert loaded_vocabulary.count_terms(boilerplate_streams).toarray().tolist() == expected_counts


def test_sampling_of_a_large_corpus_is_independent_of_order(stream_factory, monkeypatch):
    streams = stream_factory(400, 60)
    full_vocabulary = TermVocabulary.from_streams(streams)
    monkeypatch.setattr("pressgauge.analysis.topics.vocabulary._MAX_SAMPLE_CHARACTERS", 50_000)
    sampled_vocabulary = TermVocabulary.from_streams(streams)
    assert sampled_vocabulary == TermVocabulary.from_streams(streams[::-1]) != full_vocabulary
    assert set(sampled_vocabulary.terms) == set(full_vocabulary.terms)


@pytest.mark.parametrize("streams", [[], [""], ["alone"]])
def test_corpus_without_usable_words_gives_an_empty_vocabulary(streams):
    assert TermVocabulary.from_streams(streams).count_terms(streams).shape == (len(streams), 0)
