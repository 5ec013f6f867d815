"""The web hook: the pages of the problem list and of one problem, and the form that labels a term."""

from datetime import date
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from pressgauge.errors import UserError
from pressgauge.features.problems import charts
from pressgauge.features.problems import jobs as problem_jobs
from pressgauge.results import Selection
from pressgauge.web import rendering
from pressgauge.web.charts import time_buckets
from pressgauge.web.links import PageNumber
from pressgauge.web.visit import Rating, Viewing, Visit

router = APIRouter()

MENU_ITEMS = {"/problems": "Problems"}

_PAGE_SIZE = 50
_TYPICAL_ARTICLE_COUNT = 8


@router.get("/problems")
def list_problems(visit: Viewing, language: str = "", page: PageNumber = 1) -> Response:
    """Render one `page` of the problem list of `language`, by default the language with most articles."""
    return _render_problem_list(visit, language, page)


@router.get("/problems/{language}-{number}")
def show_problem(visit: Viewing, language: str, number: int) -> Response:
    """Render the problem `number` in the list of `language`, or a 404 page."""
    workspace = visit.workspace
    problem_lists = problem_jobs.queries.load_problem_lists(workspace, language, range(number, number + 1))
    if not problem_lists or not problem_lists[0].problems:
        message = "The latest list has no such problem. Choose one under Problems."
        return rendering.render_error_page(visit.request, 404, message)
    corrections = problem_jobs.term_labels.load_corrections(workspace, language)
    problem = corrections.apply_labels(problem_lists[0].problems[0])
    time_unit, buckets = time_buckets.group_into_buckets([date.fromisoformat(day) for day in problem.days])
    term_search = (
        Selection(problem_jobs.queries.build_search_query(problem)) if problem.social_terms else None
    )
    return visit.page(
        "problem.html",
        problem=problem,
        corrections=corrections,
        build_articles_url=partial(charts.build_articles_url, visit, problem),
        term_search=term_search,
        typical_articles=problem_jobs.queries.load_typical_articles(
            workspace, problem, _TYPICAL_ARTICLE_COUNT
        ),
        network_chart=charts.build_network_chart(visit, problem),
        strongest_links=charts.list_strongest_links(problem),
        time_series_chart=charts.build_time_series_chart(visit, problem, time_unit, buckets),
        bucket_counts=[(bucket, charts.count_bucket_articles(problem, bucket)) for bucket in buckets],
        time_unit=time_unit,
    )


@router.post("/problems/label")
def label_term(
    visit: Rating,
    language: Annotated[str, Form()],
    kind: Annotated[Literal["social", "event", "none"], Form()],
    term: Annotated[str, Form()] = "",
    number: Annotated[int | None, Form()] = None,
) -> Response:
    """Save `kind` as the user's label of `term`, or delete the label if `kind` is "none".

    Redirect to the problem `number` if it is set, and else to the list of `language`.
    """
    workspace = visit.workspace
    rater = visit.user.name
    try:
        if kind == "none":
            (stored_term,) = problem_jobs.term_labels.unlabel_terms(
                workspace, [term], language, rater, refresh_list=False
            )
            message = f"Your label of “{stored_term}” is taken back. The next list judges the term afresh."
        else:
            (stored_term,) = problem_jobs.term_labels.label_terms(
                workspace, [term], kind == "social", language, rater, refresh_list=False
            )
            message = (
                f"You labelled “{stored_term}” as {'a social' if kind == 'social' else 'an event'} term."
            )
    except UserError as error:
        return _render_problem_list(visit, language, 1, term, str(error))
    if number is None:
        return visit.redirect_with_message(message, "/problems", language=language)
    return visit.redirect_with_message(message, f"/problems/{language}-{number}")


def _render_problem_list(
    visit: Visit, language: str, page: int, submitted_term: str = "", error_message: str = ""
) -> Response:
    workspace = visit.workspace
    if not (problem_counts := problem_jobs.queries.count_problems_by_language(workspace)):
        return visit.page("problems.html", problem_counts=problem_counts)
    language = language if language in problem_counts else next(iter(problem_counts))
    problem_numbers = range((page - 1) * _PAGE_SIZE + 1, page * _PAGE_SIZE + 1)
    (problem_list,) = problem_jobs.queries.load_problem_lists(workspace, language, problem_numbers)
    corrections = problem_jobs.term_labels.load_corrections(workspace, language)
    return visit.page(
        "problems.html",
        400 if error_message else 200,
        problem_counts=problem_counts,
        detection_run=problem_list.detection_run,
        detection_day=problem_list.detection_run.found_at.astimezone(workspace.settings.zone_info).date(),
        problems=[corrections.apply_labels(problem) for problem in problem_list.problems],
        corrections=corrections,
        build_articles_url=partial(charts.build_articles_url, visit),
        page=page,
        has_more=problem_numbers[-1] < problem_counts[language],
        submitted_term=submitted_term,
        error_message=error_message,
    )
