"""The queues of topics to rate and of articles to label. `static/queue.js` posts answers without a page load."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Query, Response

from pressgauge import jobs
from pressgauge.errors import UserError
from pressgauge.web.visit import Rating, Viewing, Visit

router = APIRouter()

LABEL_BATCH_SIZE = 25

# Each choice is (value, caption, keyboard shortcut).
_RATING_CHOICES = [(str(value), str(value), "T" if value == 10 else str(value)) for value in range(11)]
_LABEL_CHOICES = [("yes", "Yes", "Y"), ("no", "No", "N"), ("unsure", "Cannot tell", "C")]

ShortFormField = Annotated[str, Form(pattern=r"^[^\x00]*$", max_length=200)]


@dataclass(frozen=True)
class _QueuePosition:
    """The position in a queue, which a browser without JavaScript keeps in the URL. The fields are query keys."""

    name: str = ""  # the score name
    language: str = ""
    skip: Annotated[int, Query(ge=0, le=10_000)] = 0  # the number of skipped items
    last: str = ""  # the key of the last answered item, whose answer Undo deletes


QueuePositionQuery = Annotated[_QueuePosition, Depends()]


@router.get("/rate")
def show_rating_queue(visit: Viewing, position: QueuePositionQuery) -> Response:
    """Show the topics that the user has not rated yet, from `position` on."""
    score_names = list(visit.workspace.settings.criteria)
    score_name = position.name or score_names[0]
    try:
        queue = jobs.annotation.rating_queue.build_rating_queue(
            visit.workspace, score_name, visit.user.name, position.language or None
        )
    except UserError as error:
        return _render_queue_page(visit, "rate", position, score_name, score_names, str(error))
    item_keys = [queued_topic.key for queued_topic in queue.pending_topics]
    return _render_queue_page(
        visit,
        "rate",
        position,
        score_name,
        score_names,
        queue=queue,
        item_keys=item_keys[position.skip :],
        answered_count=queue.rated_count,
        total_count=queue.rated_count + len(item_keys),
        answer_choices=_RATING_CHOICES,
    )


@router.post("/rate")
def save_rating(
    visit: Rating,
    position: QueuePositionQuery,
    name: ShortFormField,
    item: ShortFormField = "",
    undo: ShortFormField = "",
    answer: Annotated[float | None, Form()] = None,
) -> Response:
    """Save `answer` as the user's rating of the topic `item` for the criterion `name`.

    Without `answer`, delete the rating of the topic `undo`, or else of `item`.
    """
    jobs.annotation.rating_queue.rate_topic(visit.workspace, undo or item, visit.user.name, {name: answer})
    return _build_saved_response(visit, "/rate", position, name, None if answer is None else item)


@router.get("/label")
def show_label_queue(visit: Viewing, position: QueuePositionQuery) -> Response:
    """Show the next batch of articles to label, from `position` on."""
    score_names = visit.workspace.settings.score_names
    score_name = position.name or score_names[0]
    try:
        queue = jobs.annotation.label_sheets.build_label_queue(visit.workspace, score_name, LABEL_BATCH_SIZE)
    except UserError as error:
        return _render_queue_page(visit, "label", position, score_name, score_names, str(error))
    item_keys = [article.id for article in queue.articles]
    return _render_queue_page(
        visit,
        "label",
        position,
        score_name,
        score_names,
        queue=queue,
        item_keys=item_keys[position.skip :],
        answered_count=0,
        total_count=len(item_keys),
        answer_choices=_LABEL_CHOICES,
    )


@router.post("/label")
def save_label(
    visit: Rating,
    position: QueuePositionQuery,
    name: ShortFormField,
    item: ShortFormField = "",
    undo: ShortFormField = "",
    answer: Annotated[Literal["yes", "no", "unsure"] | None, Form()] = None,
) -> Response:
    """Save `answer` as the label of the article `item` for the score `name`.

    Without `answer`, delete the label of the article `undo`, or else of `item`.
    """
    if answer:
        target = jobs.annotation.article_labels.TARGET_BY_ANSWER[answer]
        jobs.annotation.article_labels.label_article(visit.workspace, name, item, target)
    else:
        jobs.annotation.article_labels.delete_article_label(visit.workspace, name, undo or item)
    return _build_saved_response(visit, "/label", position, name, answer and item)


def _render_queue_page(
    visit: Visit,
    page_name: str,
    position: _QueuePosition,
    score_name: str,
    score_names: list[str],
    error_message: str = "",
    **context: Any,
) -> Response:
    return visit.page(
        f"{page_name}.html",
        path=f"/{page_name}",
        score_name=score_name,
        score_names=score_names,
        criterion=visit.workspace.settings.criteria.get(score_name),
        position_parameters={"language": position.language, "skip": position.skip or None},
        skip_count=position.skip,
        last_item_key=position.last,
        error_message=error_message,
        **context,
    )


def _build_saved_response(
    visit: Visit, path: str, position: _QueuePosition, score_name: str, answered_item_key: str | None
) -> Response:
    """Return 204 to `queue.js`, or else redirect to the queue. `answered_item_key` is None after a deletion."""
    if visit.request.headers.get("prefer") == "return=minimal":
        return Response(status_code=204)
    return visit.redirect_with_message(
        "Saved." if answered_item_key else "Taken back.",
        path,
        name=score_name,
        language=position.language,
        skip=position.skip or None,
        last=answered_item_key,
    )
