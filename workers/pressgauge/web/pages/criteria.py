"""The Criteria page: an overview of criteria and classes, their accuracy, and the Apply action."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from pressgauge import jobs
from pressgauge.errors import PressgaugeError
from pressgauge.web.rendering import get_error_status
from pressgauge.web.visit import Rating, Viewing, Visit

router = APIRouter()


@router.get("/criteria")
def list_criteria(visit: Viewing) -> Response:
    """Show the criteria and classes, their accuracy, and the changes that are not applied yet."""
    return _render_overview(visit)


@router.post("/apply")
def apply_changes(visit: Rating) -> Response:
    """Start a rescore run, and redirect to the Criteria page, which shows its state."""
    visit.host.trigger_rescore(visit.user)
    return visit.redirect_with_message("The rescoring was started.", "/criteria")


@router.post("/criteria/accuracy")
def measure_accuracy(visit: Rating, name: Annotated[str, Form()]) -> Response:
    """Measure and store the accuracy of the score `name` on its labels. On failure, show the page with the error."""
    try:
        accuracy = jobs.annotation.accuracy.measure_accuracy(visit.workspace, name)
    except PressgaugeError as error:
        return _render_overview(visit, error)
    return visit.redirect_with_message(
        f"{name} has a ROC AUC of {accuracy.roc_auc:.2f} on {accuracy.label_count:,} labels.", "/criteria"
    )


def _render_overview(visit: Visit, error: PressgaugeError | None = None) -> Response:
    workspace = visit.workspace
    # Read the run before the pending changes. Otherwise a run that ends between the two reads would appear
    # as done with changes still pending.
    rescore_run = visit.host.find_last_rescore()
    return visit.page(
        "criteria.html",
        get_error_status(error) if error else 200,
        error_message=str(error or ""),
        rescore_run=rescore_run,
        pending_changes=jobs.criteria.pending_changes.load_pending_changes(workspace),
        settings=workspace.settings,
        weightings=jobs.criteria.classes.compute_class_weightings(workspace),
        label_statuses=jobs.annotation.accuracy.load_label_statuses(workspace),
    )
