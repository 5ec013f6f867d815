"""Tests of the hyperparameter search."""

import pytest

from pressgauge.analysis.topics.fit import fit
from pressgauge.analysis.topics.tuning import tune_settings
from pressgauge.config.topics import TopicSettings
from pressgauge.errors import UserError


@pytest.mark.parametrize("metric", ["umass", "npmi"])
def test_best_trial_is_first_and_reproducible(streams, metric):
    trials = tune_settings(streams, TopicSettings(), metric, [2, 4])
    scores = [getattr(trial, metric) for trial in trials]
    assert scores == sorted(scores, reverse=True)
    assert trials[0].settings.count == 4
    assert len({trial.settings for trial in trials}) == len(trials) > 5
    assert fit(streams, trials[0].settings).perplexity == trials[0].perplexity


def test_default_topic_counts_suit_a_tiny_corpus(stream_factory):
    trials = tune_settings(stream_factory(20, 60), TopicSettings(), "npmi")
    assert {trial.settings.count for trial in trials} == {2, 3, 4}


def test_invalid_topic_count_is_rejected(streams):
    with pytest.raises(UserError, match="count"):
        tune_settings(streams, TopicSettings(), "npmi", [1])
