from itertools import permutations

from more_itertools import powerset

from pressgauge.jobs.pipeline import steps
from pressgauge.jobs.pipeline.steps import Step

# In the expected order, which is stated here independently of the order of `Step`.
STEP_FUNCTIONS = {
    Step.PREPROCESS: "preprocessing.lemmatization.preprocess_articles",
    Step.FIT: "topics.training.fit_stale_models",
    Step.SCORE: "scoring.scorers.score_pending_articles",
    Step.TAG: "tagging.incremental.tag_pending_articles",
    Step.AGGREGATE: "scoring.aggregates.update_aggregates",
    Step.INDEX: "indexing.sync_index",
}


def test_any_subset_of_the_steps_runs_in_the_same_order(monkeypatch):
    executed_steps = []
    for step, function_path in STEP_FUNCTIONS.items():
        monkeypatch.setattr(
            f"pressgauge.jobs.{function_path}", lambda _, step=step, **_options: executed_steps.append(step)
        )
    assert STEP_FUNCTIONS.keys() == steps.ALL_STEPS
    for expected in powerset(STEP_FUNCTIONS):
        for requested_steps in permutations(expected):
            executed_steps.clear()
            steps.run_steps(None, requested_steps)
            assert tuple(executed_steps) == expected
