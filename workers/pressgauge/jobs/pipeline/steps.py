"""The steps from a stored article to its indexed scores. This is the only statement of their order."""

from collections.abc import Callable, Collection
from enum import Enum, auto
from functools import partial

from pressgauge.jobs import indexing
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.scoring import aggregates, scorers
from pressgauge.jobs.scoring.versions import RebuildPolicy
from pressgauge.jobs.tagging import incremental
from pressgauge.jobs.topics import training
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import scoring_versions


class Step(Enum):
    """A step of the pipeline. The members are in execution order."""

    PREPROCESS = auto()
    FIT = auto()
    SCORE = auto()
    TAG = auto()
    AGGREGATE = auto()
    INDEX = auto()  # last, so that Postgres has every figure even when the search server is down


ALL_STEPS = frozenset(Step)
# The nightly DAG runs these in one task, after parallel tasks have run the others.
PUBLISHING_STEPS = frozenset({Step.AGGREGATE, Step.INDEX})
SCORING_STEPS = ALL_STEPS - PUBLISHING_STEPS


def run_steps(
    workspace: Workspace, steps: Collection[Step] = ALL_STEPS, policy: RebuildPolicy = RebuildPolicy.IF_STALE
) -> None:
    """Run `steps` on the pending articles, in the order of `Step`.

    `policy` says when `Step.FIT` builds a new scoring version.
    """
    step_functions: dict[Step, Callable[[Workspace], object]] = {
        Step.PREPROCESS: lemmatization.preprocess_articles,
        Step.FIT: partial(training.fit_stale_models, policy=policy),
        Step.SCORE: scorers.score_pending_articles,
        Step.TAG: incremental.tag_pending_articles,
        Step.AGGREGATE: aggregates.update_aggregates,
        Step.INDEX: indexing.sync_index,
    }
    for step in Step:
        if step in steps:
            step_functions[step](workspace)


def apply_changes(workspace: Workspace, *, allow_encoder_change: bool = False) -> int:
    """Rescore under the current settings, ratings and labels, and return the active scoring version's id.

    `allow_encoder_change` accepts encoder files that differ from the active version's. An index that was never
    built stays unbuilt, so no search server starts for it.
    """
    policy = RebuildPolicy.FORCE_WITH_ANY_ENCODER if allow_encoder_change else RebuildPolicy.FORCE
    run_steps(workspace, ALL_STEPS - {Step.INDEX}, policy)
    indexing.sync_index_if_built(workspace)
    return scoring_versions.pin_active_version(workspace.database).id
