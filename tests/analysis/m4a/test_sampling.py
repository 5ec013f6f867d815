"""Tests of the selection of articles for labeling."""

import numpy as np

from pressgauge.analysis.m4a.sampling import draw_blind_sample, select_informative_rows


def test_selected_rows_are_uncertain_diverse_and_unlike_labeled_rows():
    cluster_ids = np.repeat([0, 1, 2, 3], 10)
    features = 3 * np.eye(4)[cluster_ids]
    scores = np.where(cluster_ids == 3, 0.99, 0.5)
    selected_rows = select_informative_rows(scores, features, features[cluster_ids == 0], 2)
    assert sorted(cluster_ids[selected_rows]) == [1, 2]


def test_blind_sample_is_shuffled_and_half_from_each_extreme_decile():
    rows = draw_blind_sample(np.linspace(0, 1, 1000), 40, seed=0)
    assert (sum(row < 100 for row in rows), sum(row >= 900 for row in rows)) == (20, 20)
    assert 0 < sum(row < 100 for row in rows[:20]) < 20


def test_incremental_selection_matches_recomputation():
    rng = np.random.default_rng(0)
    scores = rng.random(60)
    features = rng.normal(size=(60, 8))
    labeled_features = rng.normal(size=(3, 8))
    selected_rows = select_informative_rows(scores, features, labeled_features, 15)
    for index, row in enumerate(selected_rows):
        updated_scores = np.where(np.isin(range(60), selected_rows[:index]), 0, scores)
        updated_labeled_features = np.vstack([labeled_features, features[selected_rows[:index]]])
        assert select_informative_rows(updated_scores, features, updated_labeled_features, 1) == [row]
