"""URL building, and the conversion of periods and article selections to and from query parameters."""

from datetime import date
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Query, Request
from pydantic import BeforeValidator

from pressgauge.articles import Period
from pressgauge.jobs.results.filters import format_score_condition
from pressgauge.results import Selection, build_field_condition, combine_conditions

# A browser submits an empty form field as an empty string.
EmptyAsNone = BeforeValidator(lambda value: value or None)


def build_url(request: Request, path: str, **parameters: Any) -> str:
    """Return the URL of the workbench page `path`, with `parameters` as its query string.

    A list value repeats its key. A value that is None or empty is omitted.
    """
    query_parameters = {key: value for key, value in parameters.items() if value not in (None, "", [], ())}
    return f"{request.scope['root_path']}{path}?{urlencode(query_parameters, doseq=True)}".removesuffix("?")


def encode_period(period: Period) -> dict[str, Any]:
    """Return the query parameters `from` and `to` for `period`. An open end is None."""
    return {"from": period.first, "to": period.last}


def encode_selection(selection: Selection) -> dict[str, Any]:
    """Return the query parameters that make the Search page show `selection`.

    Minimum scores become conditions in `q`, where the analyst can see and edit them.
    """
    conditions = [format_score_condition(name, ">=", score) for name, score in selection.at_least.items()]
    # An empty `source` parameter means any outlet, so articles without an outlet need a condition in `q`.
    has_unnamed_source = "" in selection.sources
    if has_unnamed_source:
        conditions.append(build_field_condition("source", *selection.sources))
    return {
        "q": combine_conditions(selection.query, conditions),
        **encode_period(selection.period),
        "source": [] if has_unnamed_source else list(selection.sources),
        "corpus": selection.corpus,
        "language": selection.language,
        "topic": selection.topic,
        "headline": selection.headline,
    }


def _parse_period(
    first: Annotated[date | None, Query(alias="from"), EmptyAsNone] = None,
    last: Annotated[date | None, Query(alias="to"), EmptyAsNone] = None,
) -> Period:
    """Return the period from `first` to `last`, swapping them if they are reversed."""
    return Period(last, first) if first and last and first > last else Period(first, last)


PeriodQuery = Annotated[Period, Depends(_parse_period)]
PageNumber = Annotated[int, Query(ge=1, le=100_000)]


def _parse_selection(
    period: PeriodQuery,
    source: Annotated[list[str], Query(default_factory=list)],
    q: str = "",
    corpus: str = "",
    language: str = "",
    topic: str = "",
    headline: str = "",
) -> Selection:
    sources = [name for name in source if name]
    return Selection(
        q.strip(), period, sources, corpus or None, language or None, topic or None, headline=headline or None
    )


SelectionQuery = Annotated[Selection, Depends(_parse_selection)]
