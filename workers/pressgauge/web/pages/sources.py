"""The Sources pages: the health of the monitored sites, and adding, previewing, pausing and removing them."""

from collections import Counter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Query, Response
from pydantic import BaseModel

from pressgauge import jobs
from pressgauge.errors import PressgaugeError, UserError
from pressgauge.report.formatting import format_count
from pressgauge.web.rendering import get_error_status
from pressgauge.web.visit import Editing, Viewing, Visit

router = APIRouter()

PAGE_SIZE = 50
_STATES_BY_SEVERITY = ["broken", "blocked", "incomplete", "quiet", "not crawled", "healthy", "paused"]


class SourceForm(BaseModel):
    """The submitted values of the form for a new source. The field names are form keys."""

    action: Literal["preview", "add"] = "preview"
    url: str = ""
    name: str = ""
    timezone: str = ""
    language: str = ""
    render: bool = False


def _parse_list_filters(
    q: str = "", state: str = "", page: Annotated[int, Query(ge=1)] = 1
) -> dict[str, Any]:
    """Return the list's query parameters as a dictionary, so that a redirect can pass them on."""
    return {"q": q.strip(), "state": state, "page": page}


SourceListQuery = Annotated[dict[str, Any], Depends(_parse_list_filters)]


@router.get("/sources")
def list_sources(visit: Viewing, filters: SourceListQuery) -> Response:
    """Show one page of the sources that match `filters`, the least healthy first."""
    sources = jobs.collecting.sources.list_sources(visit.workspace)
    search_text = filters["q"].casefold()
    text_matches = [source for source in sources if search_text in f"{source.name} {source.url}".casefold()]
    matches = sorted(
        (source for source in text_matches if filters["state"] in ("", source.state)),
        key=lambda source: (_STATES_BY_SEVERITY.index(source.state), source.name.casefold()),
    )
    state_counts = Counter[str](source.state for source in text_matches)
    page_end = filters["page"] * PAGE_SIZE
    return visit.page(
        "sources.html",
        filters=filters,
        source_count=len(sources),
        state_counts={state: state_counts[state] for state in _STATES_BY_SEVERITY if state_counts[state]},
        page_sources=matches[page_end - PAGE_SIZE : page_end],
        has_more=len(matches) > page_end,
        settings=visit.workspace.settings,
    )


@router.get("/sources/add")
def show_source_form(visit: Viewing) -> Response:
    """Show the empty form for a new source, and the starter lists."""
    return _render_form(visit, SourceForm())


@router.post("/sources/add")
def add_source(visit: Editing, form: Annotated[SourceForm, Form()]) -> Response:
    """Preview or add the source in `form`. On failure, show the form again with the error."""
    workspace = visit.workspace
    fields: dict[str, Any] = {
        "name": form.name.strip() or None,
        "timezone": form.timezone.strip() or None,
        "language": form.language.strip() or None,
        "render": form.render,
    }
    try:
        if form.action == "preview":
            preview = jobs.collecting.preview.preview_source_in_subprocess(workspace, form.url, **fields)
            return _render_form(visit, form, preview)
        existing_sources = workspace.settings.sources
        source = jobs.collecting.sources.add_source(workspace, form.url, **fields)
    except PressgaugeError as error:  # the form also keeps its input while other previews are running
        return _render_form(visit, form, error=error)
    if source in existing_sources:
        message = f"{source.name} is listed already, and stays as it is."
    else:
        message = f"{source.name} was added, and is crawled tonight."
    return visit.redirect_with_message(message, "/sources", q=source.name)


@router.post("/sources/starter")
def add_starter_list(visit: Editing, name: Annotated[str, Form()]) -> Response:
    """Add the sources of the starter list `name`."""
    # `import_source_list` also accepts a file path, which a web user must not be able to choose.
    if name not in jobs.collecting.source_lists.load_starter_lists():
        error = UserError("There is no such starter list; choose one below.")
        return _render_form(visit, SourceForm(), error=error)
    result = jobs.collecting.source_lists.import_source_list(visit.workspace, name)
    summary = f"Added {format_count(result.new_count, 'source')}; {result.existing_count:,} listed already."
    return visit.redirect_with_message(" ".join([summary, *result.error_messages]), "/sources")


@router.post("/sources/change")
def update_source(
    visit: Editing,
    filters: SourceListQuery,
    url: Annotated[str, Form()],
    action: Annotated[Literal["pause", "resume", "remove"], Form()],
) -> Response:
    """Perform `action` on the source with `url`, and redirect to the list with the same `filters`."""
    if action == "remove":
        jobs.collecting.sources.remove_sources(visit.workspace, url)
        message = f"{url} is no longer monitored. Its articles stay."
    else:
        source = jobs.collecting.sources.set_source_paused(visit.workspace, url, paused=action == "pause")
        message = f"{source.name} is {'paused' if source.paused else 'crawled again'}."
    return visit.redirect_with_message(message, "/sources", **filters)


def _render_form(
    visit: Visit,
    form: SourceForm,
    preview: jobs.collecting.preview.SourcePreview | None = None,
    error: PressgaugeError | None = None,
) -> Response:
    settings = visit.workspace.settings
    return visit.page(
        "source.html",
        get_error_status(error) if error else 200,
        form=form,
        preview=preview,
        is_existing_source=preview is not None
        and any(source.url == preview.url for source in settings.sources),
        error_message=str(error or ""),
        zone_info=settings.zone_info,
        starter_lists=jobs.collecting.source_lists.load_starter_lists(),
    )
