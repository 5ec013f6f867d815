"""Tests of the selection of an article's main topics."""

import numpy as np
import pytest

from pressgauge.analysis.m4a.evidence import Evidence


@pytest.mark.parametrize("topic_count", [0, 3, 12])
def test_main_topics_are_sorted_by_share_then_by_number(topic_count):
    theta = np.random.default_rng(0).integers(1, 5, (50, topic_count)) / 16
    main_topics = Evidence("en", theta, np.zeros((50, 0)), [[]] * 50).compute_main_topics()
    expected = np.argsort(-theta, axis=1, kind="stable")[:, :8] + 1
    assert [topic_numbers for topic_numbers, _ in main_topics] == expected.tolist()
