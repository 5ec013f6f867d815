"""Cross-validation: scores for labeled articles from scorers that were not trained on them."""

from collections.abc import Sequence

import numpy as np

from pressgauge.analysis.m4a.fine_tuning import TrainingExamples
from pressgauge.analysis.m4a.scorer import Scorer
from pressgauge.analysis.m4a.scorer_builder import ScorerBuilder
from pressgauge.arrays import Array

FOLD_COUNT = 10


def compute_held_out_scores(
    builder: ScorerBuilder, active_scorer: Scorer, score_name: str, example_sets: Sequence[TrainingExamples]
) -> tuple[Array, int]:
    """Return the `score_name` score of each example in `example_sets`, and how many were cross-validated.

    Examples that `builder` trains on are cross-validated, with copies of one text held out together. The others are
    scored by `active_scorer`.
    """
    builder = builder.restrict_to_score(score_name)
    column = active_scorer.score_names.index(score_name)
    keys = np.concatenate([examples.keys for examples in example_sets])

    def score_examples(scorer: Scorer, selected_keys: Array) -> Array:
        subsets = [
            examples.evidence.select_rows(np.isin(examples.keys, selected_keys)) for examples in example_sets
        ]
        return np.concatenate([scorer.compute_scores(evidence)[:, column] for evidence in subsets])

    scores = score_examples(active_scorer, keys)
    training_keys = np.intersect1d(keys, builder.list_example_keys())
    for fold in range(min(FOLD_COUNT, len(training_keys))):
        held_out_keys = training_keys[fold::FOLD_COUNT]  # keys are hashes, so their sorted order is random
        fold_scorer = builder.exclude_examples(held_out_keys).build_scorer()
        scores[np.isin(keys, held_out_keys)] = score_examples(fold_scorer, held_out_keys)
    return scores, int(np.isin(keys, training_keys).sum())
