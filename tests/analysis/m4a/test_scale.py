"""Tests of the rescaling of probabilities to scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressgauge.analysis.m4a.scale import find_bounds, rescale


def test_each_side_of_neutral_is_scaled_separately():
    sample = np.array([[0.4], [0.45], [0.5], [0.65], [0.8]])
    assert rescale(sample, find_bounds(sample)).ravel() == pytest.approx([0.01, 0.255, 0.5, 0.745, 0.99])


@given(st.lists(st.floats(0, 1), max_size=20))
def test_order_is_preserved_beyond_the_bounds(sample):
    probabilities = np.linspace(0, 1, 101)[:, None]
    scores = rescale(probabilities, find_bounds(np.array(sample).reshape(-1, 1))).ravel()
    assert (np.diff(scores) > 0).all()
    assert scores[[0, 50, 100]] == pytest.approx([0, 0.5, 1])


def test_scale_factor_is_at_most_ten():
    sample = np.array([[0.499], [0.501]])
    assert rescale(sample, find_bounds(sample)).ravel() == pytest.approx([0.49, 0.51])
