"""Score classes: their criteria, each expert's pairwise comparisons, and the resulting AHP weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from pressgauge.analysis.m4a import ahp
from pressgauge.config import settings_file
from pressgauge.config.criteria import AhpMethod, Judgement, ScoreClass
from pressgauge.config.settings import Settings
from pressgauge.errors import UserError
from pressgauge.jobs.criteria.definitions import check_etag, compute_etag
from pressgauge.jobs.workspace import Workspace

# The expert of the pairs that a new criterion adds, which count as equal until compared. The text is stored.
PLACEHOLDER_EXPERT = "not compared yet"


@dataclass(frozen=True)
class CriterionPair:
    """One expert's comparison of two criteria."""

    first: str
    second: str
    preference: float  # 3: the first matters three times as much; -3: the second does; 1: they are equal


@dataclass(frozen=True)
class ExpertComparison:
    """One expert's comparisons for a score class, and the weights that they give."""

    pairs: list[CriterionPair]
    expert_weighting: ahp.AhpResult
    merged_weighting: ahp.AhpResult  # from every expert's judgements
    other_experts: list[str]
    etag: str  # to pass to `save_comparisons`


def compute_class_weightings(
    workspace: Workspace, method: AhpMethod | None = None
) -> dict[str, ahp.AhpResult]:
    """Return the AHP result of each class in the latest settings, by `method` or else by the class's own."""
    return {
        name: ahp.weigh(score_class.model_copy(update={"method": method or score_class.method}))
        for name, score_class in workspace.settings.classes.items()
    }


def preview_comparisons(
    score_class: ScoreClass, expert: str, preferences: Sequence[float] = ()
) -> ExpertComparison:
    """Return the result of saving `preferences` as those of `expert` in `score_class`, without saving them.

    `preferences` has one value for each pair of criteria, as in `CriterionPair`. It defaults to the expert's stored
    values, or else to the rounded mean of the other experts'.
    """
    preferences = preferences or _compute_initial_preferences(score_class, expert)
    updated_class = _replace_judgements(score_class, expert, preferences)
    expert_judgements = [judgement for judgement in updated_class.judgements if judgement.expert == expert]
    return ExpertComparison(
        [
            CriterionPair(*pair, preference)
            for pair, preference in zip(combinations(updated_class.criteria, 2), preferences, strict=True)
        ],
        ahp.weigh(updated_class.model_copy(update={"judgements": expert_judgements})),
        ahp.weigh(updated_class),
        sorted({judgement.expert for judgement in updated_class.judgements} - {expert}),
        compute_etag(_get_expert_state(score_class, expert)),
    )


def save_comparisons(
    workspace: Workspace, name: str, expert: str, preferences: Sequence[float], expected_etag: str
) -> None:
    """Replace the comparisons of `expert` in the class `name` with `preferences`.

    Raise UserError unless the criteria and this expert's comparisons still have `expected_etag`. Concurrent edits
    by other experts do not conflict.
    """

    def update_class(score_class: ScoreClass | None) -> ScoreClass | None:
        check_etag(name, score_class and _get_expert_state(score_class, expert), expected_etag)
        return score_class and _replace_judgements(score_class, expert, preferences)

    _edit_class(workspace, name, update_class)


def delete_comparisons(workspace: Workspace, name: str, expert: str, expected_etag: str) -> None:
    """Delete the comparisons of `expert` in the class `name`. Raise UserError unless it has `expected_etag`."""

    def update_class(score_class: ScoreClass | None) -> ScoreClass | None:
        check_etag(name, score_class, expected_etag)
        return score_class and _build_score_class(
            score_class.criteria,
            [judgement for judgement in score_class.judgements if judgement.expert != expert],
            score_class.method,
        )

    _edit_class(workspace, name, update_class)


def save_class(workspace: Workspace, name: str, criteria: Sequence[str], expected_etag: str = "") -> None:
    """Add the class `name`, or set its `criteria` and keep the comparisons among those that remain.

    Raise UserError if `criteria` is empty, or unless the class has `expected_etag`, which is empty for a new one.
    """
    if not criteria:
        raise UserError("A class needs a criterion; tick at least one.")

    def update_class(score_class: ScoreClass | None) -> ScoreClass:
        check_etag(name, score_class, expected_etag)
        if score_class is None:
            return _build_score_class(criteria, [])
        remaining_judgements = [
            judgement
            for judgement in score_class.judgements
            if {judgement.more, judgement.less} <= set(criteria)
        ]
        return _build_score_class(criteria, remaining_judgements, score_class.method)

    _edit_class(workspace, name, update_class)


def remove_class(workspace: Workspace, name: str, expected_etag: str) -> None:
    """Remove the class `name`. Raise UserError unless it has `expected_etag`."""
    _edit_class(workspace, name, lambda score_class: check_etag(name, score_class, expected_etag))


def _edit_class(
    workspace: Workspace, name: str, update_class: Callable[[ScoreClass | None], ScoreClass | None]
) -> None:
    """Replace the class `name` with the result of `update_class`. None stands for a missing or removed class."""

    def compute_changes(settings: Settings) -> dict[str, Any]:
        classes = {**settings.classes, name: update_class(settings.classes.get(name))}
        return {
            "classes": {class_name: score_class for class_name, score_class in classes.items() if score_class}
        }

    workspace.edit_settings(compute_changes)


def _get_expert_state(score_class: ScoreClass, expert: str) -> tuple[list[str], list[Judgement]]:
    """Return what the etag of `expert` covers: the criteria and that expert's judgements."""
    return score_class.criteria, [
        judgement for judgement in score_class.judgements if judgement.expert == expert
    ]


def _compute_initial_preferences(score_class: ScoreClass, expert: str) -> list[float]:
    criteria, judgements = _get_expert_state(score_class, expert)
    matrix = ahp.build_comparison_matrix(score_class)
    expert_preferences: dict[tuple[str, str], float] = {}
    for judgement in judgements:
        expert_preferences |= {
            (judgement.more, judgement.less): judgement.times,
            (judgement.less, judgement.more): -judgement.times,
        }
    preferences = [
        expert_preferences.get(
            (first, second), round(matrix[i, j]) if matrix[i, j] >= 1 else -round(matrix[j, i])
        )
        for (i, first), (j, second) in combinations(enumerate(criteria), 2)
    ]
    return [1 if preference == -1 else preference for preference in preferences]


def _replace_judgements(score_class: ScoreClass, expert: str, preferences: Sequence[float]) -> ScoreClass:
    pairs = list(combinations(score_class.criteria, 2))
    if len(preferences) != len(pairs):
        raise UserError("The class has other criteria now; open it again.")
    expert_judgements = [
        {
            "more": pair[preference < 0],
            "less": pair[preference >= 0],
            "times": abs(preference),
            "expert": expert,
        }
        for pair, preference in zip(pairs, preferences, strict=True)
    ]
    other_judgements = [
        judgement
        for judgement in score_class.judgements
        if judgement.expert not in (expert, PLACEHOLDER_EXPERT)
    ]
    return settings_file.validate_document(
        ScoreClass, dict(score_class) | {"judgements": [*other_judgements, *expert_judgements]}, "The class"
    )


def _build_score_class(
    criteria: Sequence[str], judgements: list[Judgement], method: AhpMethod = "eigenvector"
) -> ScoreClass:
    """Return a validated class. If it has any `judgements`, each uncompared pair gets a placeholder one."""
    compared_pairs = {frozenset((judgement.more, judgement.less)) for judgement in judgements}
    placeholders = [
        Judgement(more=first, less=second, times=1, expert=PLACEHOLDER_EXPERT)
        for first, second in combinations(criteria if judgements else [], 2)
        if {first, second} not in compared_pairs
    ]
    fields = {"criteria": criteria, "judgements": judgements + placeholders, "method": method}
    return settings_file.validate_document(ScoreClass, fields, "The class")
