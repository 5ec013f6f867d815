"""The editor of one criterion, with a preview of its scores before it is saved."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from fastapi import APIRouter, Form, HTTPException, Response
from pydantic import BaseModel

from pressgauge import jobs
from pressgauge.config.criteria import Criterion, EngagementCounter
from pressgauge.errors import PressgaugeError
from pressgauge.web.rendering import get_error_status
from pressgauge.web.visit import Editing, Viewing, Visit

router = APIRouter()


class CriterionForm(BaseModel):
    """The submitted values of the criterion form. The field names are form keys."""

    action: Literal["preview", "save", "remove"] = "preview"
    name: str = ""
    seen: str = ""  # the etag when the form was loaded; empty for a new criterion
    high: str = ""
    low: str = ""
    high_words: str = ""
    low_words: str = ""
    high_outlets: str = ""
    low_outlets: str = ""
    counters: list[str] = []

    @classmethod
    def from_criterion(cls, name: str, criterion: Criterion) -> Self:
        """Return the form for editing `criterion`, which is saved as `name`."""
        return cls(
            name=name,
            seen=jobs.criteria.definitions.compute_etag(criterion),
            high="\n".join(criterion.high),
            low="\n".join(criterion.low),
            high_words=", ".join(criterion.high_words),
            low_words=", ".join(criterion.low_words),
            high_outlets=criterion.high_outlets or "",
            low_outlets=criterion.low_outlets or "",
            counters=list(criterion.counters),
        )

    def to_criterion_fields(self) -> dict[str, Any]:
        """Return the unvalidated fields of a `Criterion`, with the text areas split into lists."""
        return {
            "high": _split_items(self.high, "\n"),
            "low": _split_items(self.low, "\n"),
            "high_words": _split_items(self.high_words, "[\n,]"),
            "low_words": _split_items(self.low_words, "[\n,]"),
            "high_outlets": self.high_outlets or None,
            "low_outlets": self.low_outlets or None,
            "counters": self.counters,
        }


@router.get("/criteria/edit")
def show_criterion(visit: Viewing, name: str = "") -> Response:
    """Show the form for the criterion `name`, or an empty form. Respond with 404 if `name` is unknown."""
    criteria = visit.workspace.settings.criteria
    if name and name not in criteria:
        raise HTTPException(404)
    form = CriterionForm.from_criterion(name, criteria[name]) if name else CriterionForm()
    return _render_form(visit, form)


@router.post("/criteria/edit")
def edit_criterion(visit: Editing, form: Annotated[CriterionForm, Form()]) -> Response:
    """Preview, save or remove the criterion in `form`. On failure, show the form again with the error."""
    workspace = visit.workspace
    try:
        name = jobs.criteria.definitions.normalize_name(form.name)
        if form.action == "remove":
            jobs.criteria.definitions.remove_criterion(workspace, name, form.seen)
            return visit.redirect_with_message(f"{name} was removed.", "/criteria")
        criterion = jobs.criteria.definitions.build_criterion(workspace, name, form.to_criterion_fields())
        if form.action == "save":
            jobs.criteria.definitions.save_criterion(workspace, name, criterion, form.seen)
            return visit.redirect_with_message(f"{name} was saved.", "/criteria")
        return _render_form(visit, form, jobs.criteria.preview.preview_criterion(workspace, name, criterion))
    except PressgaugeError as error:  # the form also keeps its input when the encoder's download fails
        return _render_form(visit, form, error=error)


def _render_form(
    visit: Visit,
    form: CriterionForm,
    preview: jobs.criteria.preview.CriterionPreview | None = None,
    error: PressgaugeError | None = None,
) -> Response:
    return visit.page(
        "criterion.html",
        get_error_status(error) if error else 200,
        form=form,
        preview=preview,
        error_message=str(error or ""),
        settings=visit.workspace.settings,
        counter_names=get_args(EngagementCounter.__value__),
    )


def _split_items(text: str, separator_pattern: str) -> list[str]:
    """Split `text` at `separator_pattern`. Normalize whitespace, and drop NUL characters and empty items."""
    items = (" ".join(item.split()) for item in re.split(separator_pattern, text.replace("\0", "")))
    return list(filter(None, items))
