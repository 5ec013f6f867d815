"""The editor of one score class: its criteria, and the user's pairwise comparisons of them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Response
from pydantic import BaseModel

from pressgauge import jobs
from pressgauge.errors import UserError
from pressgauge.web.visit import Editing, Viewing, Visit

router = APIRouter()


class ScoreClassForm(BaseModel):
    """The submitted values of any of the page's forms. The field names are form keys."""

    action: Literal["judge", "compose", "withdraw", "remove"] | None = None
    name: str = ""
    seen: str = ""  # the etag when the form was loaded; empty for a new class
    lead: list[
        float
    ] = []  # for each pair, how many times more the first criterion matters; negative for the second
    criteria: list[str] = []
    expert: str = ""  # the expert whose comparisons "withdraw" deletes


@router.get("/criteria/class")
def show_class(visit: Viewing, form: Annotated[ScoreClassForm, Query()]) -> Response:
    """Show the class `form.name`, or the form for a new class. With `form.lead`, preview the resulting weights."""
    if form.name and form.name not in visit.workspace.settings.classes:
        raise HTTPException(404)
    return _render_class_page(visit, form)


@router.post("/criteria/class")
def edit_class(visit: Editing, form: Annotated[ScoreClassForm, Form()]) -> Response:
    """Perform `form.action` on the class `form.name`. On invalid input, show the form again with status 400.

    "judge" saves the user's comparisons, "withdraw" deletes an expert's, and "compose" saves the list of criteria.
    """
    workspace = visit.workspace
    try:
        name = jobs.criteria.definitions.normalize_name(form.name)
        match form.action:
            case "remove":
                jobs.criteria.classes.remove_class(workspace, name, form.seen)
                return visit.redirect_with_message(f"{name} was removed.", "/criteria")
            case "judge":
                jobs.criteria.classes.save_comparisons(workspace, name, visit.user.name, form.lead, form.seen)
                return visit.redirect_with_message(f"Your comparisons for {name} were saved.", "/criteria")
            case "withdraw":
                jobs.criteria.classes.delete_comparisons(workspace, name, form.expert, form.seen)
            case _:
                jobs.criteria.classes.save_class(workspace, name, form.criteria, form.seen)
    except UserError as error:
        return _render_class_page(visit, form, str(error))
    return visit.redirect_with_message(f"{name} was saved.", "/criteria/class", name=name)


def _render_class_page(visit: Visit, form: ScoreClassForm, error_message: str = "") -> Response:
    settings = visit.workspace.settings
    # A rejected new class stays a new class, even if its name belongs to an existing one.
    score_class = None if error_message and not form.seen else settings.classes.get(form.name)
    etag = jobs.criteria.definitions.compute_etag(score_class)
    try:
        comparison = score_class and jobs.criteria.classes.preview_comparisons(
            score_class, visit.user.name, form.lead
        )
    except UserError as error:  # `form.lead` is invalid, so show the saved comparisons
        return _render_class_page(
            visit, ScoreClassForm(name=form.name, seen=etag), error_message or str(error)
        )
    return visit.page(
        "class.html",
        400 if error_message else 200,
        form=form,
        error_message=error_message,
        score_class=score_class,
        etag=etag,
        comparison=comparison,
        criterion_names=list(settings.criteria),
    )
