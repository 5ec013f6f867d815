"""A source's own page: its health, a calendar of its days, a form for its settings, and Crawl now."""

from calendar import Calendar, monthrange
from datetime import date, timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel

from pressgauge import jobs
from pressgauge.config.sources import SourceSettings
from pressgauge.errors import PressgaugeError, UserError
from pressgauge.web.rendering import get_error_status
from pressgauge.web.visit import Editing, Viewing, Visit

router = APIRouter()

_PAGE_PATH = "/sources/details"
_ONE_DAY = timedelta(days=1)
_CRAWL_STARTED_MESSAGE = "A crawl was requested. Reload this page in a few minutes to see its result."


class SourceEditForm(BaseModel):
    """The values of the form for an existing source. The field names are form keys."""

    original_url: str
    fingerprint: str  # of the source when the form was opened
    url: str = ""
    name: str = ""
    timezone: str = ""
    language: str = ""
    render: bool = False
    title_rule: str = ""
    body_rule: str = ""
    date_rule: str = ""
    section_rule: str = ""
    views_rule: str = ""
    comments_rule: str = ""


@router.get(_PAGE_PATH)
def show_source(
    visit: Viewing, url: str, until: Annotated[date | None, Query(ge=date(1900, 1, 1))] = None
) -> Response:
    """Show the source at `url`, with the month of `until` (default: today) and the month before it."""
    return _render_page(visit, _require_source(visit, url), until=until)


@router.post("/sources/edit")
def edit_source(visit: Editing, form: Annotated[SourceEditForm, Form()]) -> Response:
    """Save `form` and crawl the source. On failure, show the form again with its input and the error."""
    old_source = _require_source(visit, form.original_url)
    changes = {
        "url": form.url,
        "name": form.name.strip() or None,
        "timezone": form.timezone.strip() or None,
        "language": form.language.strip() or None,
        "render": form.render,
        "rules": {name: getattr(form, f"{name}_rule").strip() or None for name, _ in old_source.rules},
    }
    try:
        source = jobs.collecting.source_editing.edit_source(
            visit.workspace, form.original_url, form.fingerprint, changes
        )
    except PressgaugeError as error:
        return _render_page(visit, old_source, form=form, error=error)
    message = "Saved."
    if not source.paused:
        try:
            visit.host.trigger_crawl(visit.user, source.url)
            message = f"Saved. {_CRAWL_STARTED_MESSAGE}"
        except PressgaugeError as error:
            message = f"Saved, but not crawled yet. {error}"
    return visit.redirect_with_message(message, _PAGE_PATH, url=source.url)


@router.post("/sources/crawl")
def crawl_source(visit: Editing, url: Annotated[str, Form()]) -> Response:
    """Start a run that crawls the source at `url`, and redirect to its page."""
    source = _require_source(visit, url)
    if source.paused:
        raise UserError(f"{source.name} is paused; resume it first.")
    jobs.collecting.coverage.reopen_days(visit.workspace, source)
    visit.host.trigger_crawl(visit.user, source.url)
    return visit.redirect_with_message(_CRAWL_STARTED_MESSAGE, _PAGE_PATH, url=source.url)


def _require_source(visit: Visit, url: str) -> SourceSettings:
    for source in visit.workspace.settings.sources:
        if source.url == url:
            return source
    raise UserError("No source has that URL, so it was changed or removed; open it again from Sources.")


def _build_form(source: SourceSettings) -> SourceEditForm:
    return SourceEditForm(
        original_url=source.url,
        fingerprint=jobs.collecting.source_editing.compute_fingerprint(source),
        url=source.url,
        name=source.name,
        timezone=source.timezone or "",
        language=source.language or "",
        render=source.render,
        **{f"{name}_rule": selector or "" for name, selector in source.rules},
    )


def _render_page(
    visit: Visit,
    source: SourceSettings,
    *,
    until: date | None = None,
    form: SourceEditForm | None = None,
    error: PressgaugeError | None = None,
) -> Response:
    workspace = visit.workspace
    coverage = jobs.collecting.coverage
    today = coverage.get_today(workspace)
    last_month = min(until or today, today).replace(day=1)
    first_month = (last_month - _ONE_DAY).replace(day=1)
    last_day = last_month.replace(day=monthrange(last_month.year, last_month.month)[1])
    days = coverage.load_source_days(workspace, source, first_month, last_day)
    [summary] = jobs.collecting.sources.summarize_sources(workspace, [source])
    return visit.page(
        "source_details.html",
        get_error_status(error) if error else 200,
        source=summary,
        settings=workspace.settings,
        form=form or _build_form(source),
        error_message=str(error or ""),
        today=today,
        weeks_by_month={
            month: Calendar().monthdatescalendar(month.year, month.month)
            for month in (first_month, last_month)
        },
        days_by_date={day.day: day for day in days},
        gap_runs=coverage.group_gaps(day for day in days if day.day < today),
        earlier_day=first_month - _ONE_DAY,
        later_day=last_day + 32 * _ONE_DAY if last_day < today else None,
    )
