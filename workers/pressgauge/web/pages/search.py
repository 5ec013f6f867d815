"""The Search page: matching articles, their timeline, exports, and saved searches (alerts)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import StreamingResponse

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.errors import PressgaugeError, UserError
from pressgauge.results import Selection
from pressgauge.web import links
from pressgauge.web.charts.timeline import build_timeline_chart
from pressgauge.web.links import PageNumber, SelectionQuery
from pressgauge.web.rendering import get_error_status
from pressgauge.web.visit import Rating, Viewing, Visit

router = APIRouter()

PAGE_SIZE = 25
EXPORT_FORMAT_LABELS = {"xlsx": "Excel", "csv": "CSV", "jsonl": "JSON Lines", "parquet": "Parquet"}

_INCOMPLETE_EXPORT_MESSAGE = b"\nThe export failed here, so this file is incomplete. Export it again.\n"


@dataclass(frozen=True)
class SearchForm:
    """The state of the search form, as parsed from the query string."""

    selection: Selection  # without `tags` and `score_ranges`
    tags: dict[str, str]  # the selected value by tag field
    score_ranges: dict[str, tuple[str, str]]  # the unparsed (minimum, maximum) by score name
    sort_by: str  # a score name, or empty for relevance
    show_reprints: bool
    timeline_view: str  # "share", or empty for counts
    page_number: int

    def build_selection(self, options: jobs.results.filters.FilterOptions) -> Selection:
        """Return the selection with all filters. Raise UserError if a score range is invalid for `options`."""
        return jobs.results.filters.apply_filters(
            self.selection, options.score_names, self.tags, self.score_ranges
        )

    def to_query_parameters(self, period: Period | None = None) -> dict[str, Any]:
        """Return the query parameters for the first page of this search. `period` overrides the form's period."""
        range_parameters = {
            f"{prefix}.{score_name}": bound
            for score_name, bounds in self.score_ranges.items()
            for prefix, bound in zip(("min", "max"), bounds, strict=True)
        }
        selection = replace(self.selection, period=period or self.selection.period)
        display_parameters = {
            "by": self.sort_by,
            "reprints": "show" if self.show_reprints else "",
            "view": self.timeline_view,
        }
        return links.encode_selection(selection) | self.tags | range_parameters | display_parameters


def _parse_search_form(
    request: Request,
    selection: SelectionQuery,
    by: str = "",
    reprints: str = "",
    view: str = "",
    page: PageNumber = 1,
) -> SearchForm:
    parameters = request.query_params
    score_names = [key[4:] for key, value in parameters.items() if key.startswith(("min.", "max.")) and value]
    score_ranges = {
        name: (parameters.get(f"min.{name}", ""), parameters.get(f"max.{name}", "")) for name in score_names
    }
    tags = {field: parameters.get(field, "") for field in jobs.results.filters.FILTER_TAG_FIELDS}
    return SearchForm(selection, tags, score_ranges, by, bool(reprints), view, page)


SearchFormQuery = Annotated[SearchForm, Depends(_parse_search_form)]


@router.get("/search")
def search_articles(visit: Viewing, form: SearchFormQuery) -> Response:
    """Show one page of the articles that match `form`, with their timeline."""
    return _render_search_page(visit, form)


@router.get("/search/export")
def export_articles(
    visit: Viewing, form: SearchFormQuery, format: Literal["xlsx", "csv", "jsonl", "parquet"] = "xlsx"
) -> Response:
    """Stream all articles that match `form` as a file download in `format`."""
    selection = form.build_selection(jobs.results.filters.load_filter_options(visit.workspace))
    chunks = _stream_export(visit, selection, format)
    # Read before the headers are sent, so that an early error gets an error page.
    first_chunk = next(chunks, b"")
    return StreamingResponse(
        chain([first_chunk], _append_message_on_error(chunks)),
        media_type="application/octet-stream",
        headers={"Content-Disposition": f'attachment; filename="articles.{format}"'},
    )


@router.post("/search/alerts")
def save_alert(
    visit: Rating,
    form: SearchFormQuery,
    name: Annotated[str, Form()] = "",
    threshold: Annotated[str, Form()] = "1",
) -> Response:
    """Save the search in `form` as the alert `name`, which fires at `threshold` matches a day.

    On failure, show the page again with the input and the error.
    """
    workspace = visit.workspace
    normalized_name = re.sub(r"[\s-]+", "_", name.strip())
    try:
        if not re.fullmatch(r"[1-9][0-9]{0,8}", threshold):
            raise UserError("The number of matches must be an integer, 1 or more.")
        if normalized_name in workspace.settings.searches:
            raise UserError(
                f"There is an alert named {normalized_name}; choose another name, or remove that one first."
            )
        selection = form.build_selection(jobs.results.filters.load_filter_options(workspace))
        jobs.results.saved_searches.save_selection(workspace, normalized_name, selection, int(threshold))
    except PressgaugeError as error:
        return _render_search_page(visit, form, name, threshold, error)
    return visit.redirect_with_message(
        f"Saved the alert {normalized_name}. Today shows its matches.",
        "/search",
        **form.to_query_parameters(),
    )


@router.post("/search/alerts/remove")
def remove_alert(visit: Rating, form: SearchFormQuery, name: Annotated[str, Form()]) -> Response:
    """Remove the alert `name`, and redirect to the search in `form`."""
    saved_search = visit.workspace.settings.searches.get(name)
    query = saved_search and saved_search.query
    jobs.results.saved_searches.remove_search(visit.workspace, name)
    return visit.redirect_with_message(
        f"Removed the alert {name}, which watched for: {query}", "/search", **form.to_query_parameters()
    )


def _render_search_page(
    visit: Visit,
    form: SearchForm,
    alert_name: str = "",
    alert_threshold: str = "1",
    alert_error: PressgaugeError | None = None,
) -> Response:
    workspace = visit.workspace
    workspace_status = jobs.results.reading.load_workspace_status(workspace)
    if workspace_status is not jobs.results.reading.WorkspaceStatus.READY:
        return visit.page("first_run.html", title="Search", workspace_status=workspace_status)
    options = jobs.results.filters.load_filter_options(workspace)
    matches = timeline = None
    error_message = ""
    status_code = get_error_status(alert_error) if alert_error else 200
    try:
        selection = jobs.results.reading.resolve_headline_filter(workspace, form.build_selection(options))
        offset = (form.page_number - 1) * PAGE_SIZE
        matches = jobs.results.reading.search_articles(
            workspace,
            selection,
            form.sort_by or None,
            PAGE_SIZE,
            offset,
            collapse_reprints=not form.show_reprints,
        )
        if matches.total_count:
            timeline = jobs.results.timelines.load_search_timeline(workspace, selection)
    except PressgaugeError as error:  # the form also keeps the query while the search server is down or busy
        error_message = str(error)
        status_code = get_error_status(error)

    def build_period_url(period: Period) -> str:
        return visit.build_url("/search", **form.to_query_parameters(period))

    return visit.page(
        "search.html",
        status_code,
        form=form,
        filter_options=options,
        error_message=error_message,
        matches=matches,
        has_more=matches and form.page_number * PAGE_SIZE < matches.total_count,
        timeline=timeline,
        chart=timeline
        and build_timeline_chart(timeline, build_period_url, as_share=form.timeline_view == "share"),
        build_period_url=build_period_url,
        export_format_labels=EXPORT_FORMAT_LABELS,
        alerts=workspace.settings.searches,
        alert_name=alert_name,
        alert_threshold=alert_threshold,
        alert_error_message=str(alert_error or ""),
    )


def _stream_export(visit: Visit, selection: Selection, export_format: str) -> Iterator[bytes]:
    """Yield the export from a separate workspace, because the download continues after the handler returns."""
    with visit.host.open_workspace() as workspace:
        yield from jobs.results.export.stream_export(
            export_format, *jobs.results.reading.every_match(workspace, selection)
        )


def _append_message_on_error(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield `chunks`. On an error, end the file with a message, because status 200 has already been sent."""
    try:
        yield from chunks
    except Exception:
        yield _INCOMPLETE_EXPORT_MESSAGE
        raise
