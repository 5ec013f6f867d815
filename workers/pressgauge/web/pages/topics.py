"""The topic list, and the page of one topic: its words, coverage, lineage and ratings."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.errors import PressgaugeError, UserError
from pressgauge.jobs.results.topics import ListedTopic
from pressgauge.jobs.topics.topic_names import MAX_NAME_LENGTH
from pressgauge.web import links
from pressgauge.web.charts.topics import build_coverage_chart
from pressgauge.web.links import PeriodQuery
from pressgauge.web.rendering import get_error_status
from pressgauge.web.visit import Rating, Viewing, Visit

router = APIRouter()

_MAX_DAILY_BARS = 120  # a longer range is charted by week

FormField = Annotated[str, Form()]


@router.get("/topics")
def list_topics(
    visit: Viewing, period: PeriodQuery, q: str = "", language: str = "", sort: str = ""
) -> Response:
    """Show the topics in `language` that contain the words `q`, with their shares in `period`, ordered by `sort`."""
    error_message = ""
    try:
        topics = jobs.results.topics.list_topics(visit.workspace, period=period, include_new_words=False)
    except UserError as error:
        topics = []
        error_message = str(error)
    matches = [topic for topic in topics if language in ("", topic.language) and _matches_query(topic, q)]
    return visit.page(
        "topics.html",
        topics=sorted(matches, key=_build_sort_key(sort), reverse=True) if sort else matches,
        languages=list(dict.fromkeys(topic.language for topic in topics)),
        criterion_names=list(dict.fromkeys(name for topic in topics for name in topic.weights)),
        period=period,
        query=q,
        language=language,
        sort_by=sort,
        error_message=error_message,
    )


@router.get("/topics/{topic_id}")
def show_topic(visit: Viewing, topic_id: str, period: PeriodQuery) -> Response:
    """Show the topic `topic_id`, with its coverage in `period`."""
    return _render_topic_page(visit, topic_id, period)


@router.post("/topics/{topic_id}/name")
def rename_topic(
    visit: Rating, topic_id: str, period: PeriodQuery, key: FormField = "", name: FormField = ""
) -> Response:
    """Rename the topic to `name`. On failure, show the page again with the input and the error.

    `key` also identifies the topic model, so a form loaded before a refit cannot change another topic.
    """
    try:
        jobs.topics.topic_names.rename_topic(visit.workspace, key or topic_id, name)
    except PressgaugeError as error:
        return _render_topic_page(
            visit,
            topic_id,
            period,
            get_error_status(error),
            name_error_message=str(error),
            submitted_name=name,
        )
    return visit.redirect_with_message(
        "Renamed. The name follows the topic through refits.",
        f"/topics/{topic_id}",
        **links.encode_period(period),
    )


@router.post("/topics/{topic_id}/ratings")
def rate_topic(
    visit: Rating,
    topic_id: str,
    period: PeriodQuery,
    criterion: Annotated[list[str], Form()],
    rating: Annotated[list[str], Form()],
    key: FormField = "",
) -> Response:
    """Save the user's ratings of the topic. `criterion` and `rating` are parallel lists.

    An empty rating deletes the saved one. `key` is as in `rename_topic`.
    """
    submitted_ratings = dict(zip(criterion, rating, strict=False))
    try:
        ratings = {name: _parse_rating(text) for name, text in submitted_ratings.items()}
        jobs.annotation.rating_queue.rate_topic(visit.workspace, key or topic_id, visit.user.name, ratings)
    except UserError as error:
        return _render_topic_page(
            visit, topic_id, period, 400, rating_error_message=str(error), submitted_ratings=submitted_ratings
        )
    return visit.redirect_with_message(
        "Your ratings are saved. Press Apply to bring them into the scores.",
        f"/topics/{topic_id}",
        **links.encode_period(period),
    )


def _render_topic_page(
    visit: Visit, topic_id: str, period: Period, status_code: int = 200, **error_context: Any
) -> Response:
    """`error_context` holds the error message and the submitted values of a rejected form."""
    report = jobs.results.topics.build_topic_report(visit.workspace, topic_id, period)
    coverage = jobs.results.topics.group_coverage_by_period(
        report.by_day, lambda day_count: 1 if day_count <= _MAX_DAILY_BARS else 7
    )
    search_urls = [
        visit.build_url("/search", topic=report.topic.id, **links.encode_period(bar_period))
        for bar_period, _ in coverage
    ]
    return visit.page(
        "topic.html",
        status_code,
        report=report,
        rating_statuses=list(
            jobs.annotation.rating_queue.iter_rating_statuses(visit.workspace, topic_id, visit.user.name)
        ),
        period=period,
        coverage_rows=list(zip(coverage, search_urls, strict=True)),
        chart=build_coverage_chart(coverage, search_urls),
        max_name_length=MAX_NAME_LENGTH,
        **error_context,
    )


def _parse_rating(text: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if text.strip() else None
    except ValueError:
        raise UserError(f"{text[:20]!r} is not a rating; give 0 to 10, where 5 is neutral.") from None


def _matches_query(topic: ListedTopic, query: str) -> bool:
    """Return whether every word of `query` is a substring of the topic's id, name or words, ignoring case."""
    topic_text = " ".join([topic.id, topic.name, *topic.words]).casefold()
    return all(word in topic_text for word in query.casefold().split())


def _build_sort_key(sort_by: str) -> Callable[[ListedTopic], Any]:
    """Return the key function for `sort_by`: a criterion name, or `-trend`, which is not a valid criterion name."""
    if sort_by == "-trend":
        return lambda topic: (
            (topic.trend.is_rising, topic.trend.recent - topic.trend.baseline) if topic.trend else (False, -1)
        )
    return lambda topic: topic.weights.get(sort_by, -1)
