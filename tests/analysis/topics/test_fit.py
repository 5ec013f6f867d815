"""Tests of topic model fitting, with both engines."""

import subprocess
import sys

import numpy as np
import pytest

from pressgauge.analysis.topics import bigartm
from pressgauge.analysis.topics.corpus import choose_topic_count
from pressgauge.analysis.topics.fit import fit
from pressgauge.config.topics import TopicSettings
from pressgauge.errors import UserError


def list_topic_subjects(model):
    """Return, for each topic of `model`, the subjects of its top words joined by "+", in sorted order."""
    return sorted("+".join({word.split("_")[0] for word in words}) for words in model.top_words(10))


def test_true_subjects_are_recovered(fit_result, subjects):
    assert list_topic_subjects(fit_result.model) == sorted(subjects)
    np.testing.assert_allclose(fit_result.model.phi.sum(axis=0), 1, atol=1e-5)
    np.testing.assert_allclose(fit_result.model.shares, 0.25, atol=0.03)
    assert fit_result.model.phi.dtype == np.float32


def test_perplexity_is_near_that_of_the_true_topics(fit_result):
    on_topic_probability = 0.925 / 30
    off_topic_probability = 0.025 / 30
    expected = np.exp(-0.925 * np.log(on_topic_probability) - 0.075 * np.log(off_topic_probability))
    assert fit_result.perplexity == pytest.approx(expected, rel=0.1)


def test_subjects_are_recovered_from_headlines(stream_factory, subjects):
    assert list_topic_subjects(fit(stream_factory(400, 6), TopicSettings(count=4)).model) == sorted(subjects)


def test_fit_is_independent_of_order_and_duplicates(fit_result, streams):
    refit_result = fit([*streams[::-1], *streams[:50], ""], TopicSettings(count=4))
    assert refit_result.model.vocabulary == fit_result.model.vocabulary
    np.testing.assert_array_equal(refit_result.model.phi, fit_result.model.phi)


@pytest.mark.parametrize(
    ("article_count", "expected"), [(20, 2), (300, 8), (3800, 56), (20_000, 200), (10**7, 200)]
)
def test_topic_count_scales_with_corpus_size(article_count, expected):
    assert choose_topic_count(article_count, term_count=10_000) == expected


@pytest.mark.parametrize(
    ("input_streams", "expected_message"),
    [
        ([], "import more"),
        (["fire smoke"] * 500, "there are 1"),
        ([f"word{n}" for n in range(500)], "full text"),
    ],
)
def test_too_little_text_is_rejected(input_streams, expected_message):
    with pytest.raises(UserError, match=expected_message):
        fit(input_streams, TopicSettings())


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"count": 500}, "at most 120"),
        ({"count": 4, "background": 4}, "below 4"),
    ],
)
def test_settings_unsuitable_for_the_corpus_are_rejected(streams, overrides, expected_message):
    with pytest.raises(UserError, match=expected_message):
        fit(streams, TopicSettings(**overrides))


def test_both_engines_find_the_same_topics(needs_bigartm, fit_result, streams):
    bigartm_result = fit(streams, TopicSettings(count=4, engine="bigartm"))
    assert list_topic_subjects(bigartm_result.model) == list_topic_subjects(fit_result.model)
    assert fit_result.perplexity == pytest.approx(bigartm_result.perplexity, rel=0.01)


def test_different_seed_finds_the_same_topics(fit_result, streams):
    reseeded_model = fit(streams, TopicSettings(count=4, seed=1)).model
    assert (np.sqrt(reseeded_model.phi).T @ np.sqrt(fit_result.model.phi)).max(axis=1).min() > 0.99


@pytest.mark.parametrize(
    ("article_count", "words_per_article", "topic_count"), [(20, 60, None), (20, 60, 19), (400, 2, 100)]
)
def test_tiny_corpus_gives_normalized_topics(stream_factory, article_count, words_per_article, topic_count):
    streams = stream_factory(article_count, words_per_article)
    result = fit(streams, TopicSettings(count=topic_count))
    np.testing.assert_allclose(result.model.phi.sum(axis=0), 1, atol=1e-5)
    assert 1 < result.perplexity < 1000


def test_background_topic_collects_words_common_to_all_subjects(streams, subjects):
    rng = np.random.default_rng(0)
    padded_streams = [
        stream + "".join(f" filler_{n}" for n in rng.integers(30, size=rng.integers(60)))
        for stream in streams
    ]
    model = fit(padded_streams, TopicSettings(count=5, background=1, decorrelation=20)).model
    assert list_topic_subjects(model) == sorted([*subjects, "filler"])
    assert model.background_topic_count == 1
    assert model.top_words(1)[-1][0].startswith("filler")


def test_bigartm_on_unsupported_platform_raises_user_error(streams, monkeypatch):
    bigartm.load_bigartm.cache_clear()
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    with pytest.raises(UserError, match="Linux x86-64"):
        fit(streams, TopicSettings(engine="bigartm"))


def test_bigartm_prints_nothing_and_creates_no_file(needs_bigartm, streams, tmp_path):
    script = """
import sys
from pressgauge.analysis.topics.fit import TopicSettings, fit
fit(sys.stdin.read().splitlines(), TopicSettings(engine="bigartm"))
"""
    command = [sys.executable, "-c", script]
    process = subprocess.run(command, input="\n".join(streams), cwd=tmp_path, capture_output=True, text=True)
    assert (process.returncode, process.stdout, process.stderr, list(tmp_path.iterdir())) == (0, "", "", [])


def test_negative_smoothing_that_empties_a_topic_is_rejected(streams):
    rare_streams = [" ".join(f"faint_{n}" for n in range(start, start + 5)) for start in range(10)]
    with pytest.raises(UserError, match="emptied 1 of 5 topics"):
        fit([*streams, *rare_streams], TopicSettings(count=5, phi_smoothing=-1))
