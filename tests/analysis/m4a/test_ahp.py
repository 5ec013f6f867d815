"""Tests of criterion weights from pairwise comparisons."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressgauge.analysis.m4a import ahp
from pressgauge.config.criteria import Judgement, ScoreClass

PAPER_COMPARISONS = [
    ("negativity", "significance", 2),
    ("negativity", "resonance", 5),
    ("resonance", "significance", 2),
]


def make_score_class(*comparisons, method="eigenvector"):
    """Return a class from `comparisons`, which are tuples of more, less, times and optionally expert."""
    criteria = list(dict.fromkeys(name for comparison in comparisons for name in comparison[:2]))
    field_names = ("more", "less", "times", "expert")
    judgments = [Judgement(**dict(zip(field_names, comparison, strict=False))) for comparison in comparisons]
    return ScoreClass(criteria=criteria, judgements=judgments, method=method)


@pytest.mark.parametrize(
    ("method", "expected"), [("columns", [0.586, 0.190, 0.224]), ("eigenvector", [0.612, 0.179, 0.209])]
)
def test_weights_match_table_2_of_the_paper(method, expected):
    result = ahp.weigh(make_score_class(*PAPER_COMPARISONS, method=method))
    weights = [result.weights[name] for name in ("negativity", "significance", "resonance")]
    assert weights == pytest.approx(expected, abs=5e-4)
    assert result.consistency_ratio == pytest.approx(0.25, abs=0.01)
    assert result.worst_judgment is not None


@given(st.lists(st.floats(1, 9), min_size=2, max_size=9), st.sampled_from(["columns", "eigenvector"]))
def test_consistent_judgments_recover_true_weights(true_weights, method):
    true_weights.sort(reverse=True)
    comparisons = [
        (f"c{i}", f"c{j}", true_weights[i] / true_weights[j])
        for i, j in combinations(range(len(true_weights)), 2)
    ]
    result = ahp.weigh(make_score_class(*comparisons, method=method))
    assert list(result.weights.values()) == pytest.approx(np.array(true_weights) / sum(true_weights))
    assert result.consistency_ratio == pytest.approx(0, abs=1e-9)
    assert result.worst_judgment is None


def test_inverted_judgment_is_reported_as_worst():
    consistent_comparisons = [("a", "b", 2), ("a", "c", 4), ("a", "d", 8), ("b", "c", 2), ("c", "d", 2)]
    inverted_comparison = ("d", "b", 4)
    judgment = ahp.weigh(make_score_class(*consistent_comparisons, inverted_comparison)).worst_judgment
    assert (judgment.more, judgment.less) == ("d", "b")
    assert (judgment.times, judgment.implied) == pytest.approx((4, 0.25))


def test_experts_are_merged_by_geometric_mean():
    weights = ahp.weigh(make_score_class(("a", "b", 8, "first"), ("b", "a", 2, "second"))).weights
    assert weights == pytest.approx({"a": 2 / 3, "b": 1 / 3})
