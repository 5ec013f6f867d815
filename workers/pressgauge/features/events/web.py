"""The web hook: saves an article's event labels."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Response

from pressgauge.features.events import jobs as event_jobs
from pressgauge.web.article_panels import format_label_message, redirect_to_labels
from pressgauge.web.visit import Rating

router = APIRouter()

MENU_ITEMS: dict[str, str] = {}


@router.post("/articles/{id}/event")
def label_event(
    visit: Rating,
    id: str,
    name: Annotated[str, Form()],
    answer: Annotated[Literal["yes", "no", "unsure", "none"], Form()],
    score: str = "",
) -> Response:
    """Save whether the article `id` reports the event `name`. The answer "none" deletes the label."""
    if answer == "unsure":
        raise HTTPException(400, "An event is labelled yes or no. Go back and choose one.")
    if answer == "none":
        event_jobs.labels.delete_article_label(visit.workspace, name, id)
    else:
        event_jobs.labels.save_article_label(visit.workspace, name, id, reports_event=answer == "yes")
    message = format_label_message(name, answer, "The next nightly run learns from it.")
    return redirect_to_labels(visit, id, score, message)
