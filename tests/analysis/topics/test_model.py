"""Tests of a fitted model's inference, top words and serialization."""

import subprocess
import sys

import numpy as np

from pressgauge.analysis.topics.fit import fit
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.analysis.topics.vocabulary import TermVocabulary
from pressgauge.config.topics import TopicSettings

MODEL = TopicModel(
    TermVocabulary(("city", "fire", "суд")),
    phi=np.array([[0.55, 0.55], [0.45, 0], [0, 0.45]], np.float32),
    shares=np.array([0.5, 0.5], np.float32),
)


def test_article_without_known_terms_has_zero_theta():
    theta = MODEL.infer(["fire . fire , суд fire", "unheard", ""])
    np.testing.assert_allclose(theta, [[0.75, 0.25], [0, 0], [0, 0]], atol=1e-6)
    assert theta.dtype == np.float32
    assert MODEL.infer([]).shape == (0, 2)


def test_word_common_to_all_topics_is_not_ranked_first():
    assert MODEL.top_words(2) == [["fire", "city"], ["суд", "city"]]


def test_deserialized_model_infers_the_same_theta(streams):
    model = fit(streams, TopicSettings(count=5, background=1, theta_smoothing=2)).model
    assert model.infer(streams)[:, :4].min() > 0.02
    loaded_model = TopicModel.from_bytes(model.to_bytes())
    np.testing.assert_array_equal(loaded_model.infer(streams), model.infer(streams))
    assert loaded_model.background_topic_count == 1
    assert loaded_model.top_words(5) == model.top_words(5)


def test_deserializing_a_model_imports_no_engine():
    script = """
import sys
from pressgauge.analysis.topics.model import TopicModel
assert TopicModel.from_bytes(sys.stdin.buffer.read()).top_words(1) == [["fire"], ["\\u0441\\u0443\\u0434"]]
assert not {"pressgauge.analysis.topics.kernels", "artm"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], input=MODEL.to_bytes(), check=True)
