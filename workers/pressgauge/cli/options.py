"""Click options and parameter types that several commands share."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any

import click

from pressgauge.articles import Period
from pressgauge.results import Selection

type CommandCallback = Callable[..., None]

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
PAGINATION_RANGE = click.IntRange(0, 10**6)  # for --limit and --offset
_DATE_TYPE = click.DateTime(["%Y-%m-%d"])

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
language_option = click.option("--language", metavar="CODE", help="Only this language, as en or ru.")
saved_search_option = click.option(
    "--saved", "saved_search_name", metavar="NAME", help="Only what this saved search finds."
)


def add_period_options(command: CommandCallback) -> CommandCallback:
    """Add `--from` and `--to` to `command`, and pass it their values as `period`."""

    @click.option("--from", "first_day", type=_DATE_TYPE, metavar="DAY", help="The first day, as 2017-03-28.")
    @click.option("--to", "last_day", type=_DATE_TYPE, metavar="DAY", help="The last day, inclusive.")
    @wraps(command)
    def invoke_with_period(first_day: datetime | None, last_day: datetime | None, **options: Any) -> None:
        if first_day and last_day and first_day > last_day:
            raise click.UsageError("--from is later than --to; swap them.")
        period = Period(first_day.date() if first_day else None, last_day.date() if last_day else None)
        command(period=period, **options)

    return invoke_with_period


def add_selection_options(command: CommandCallback) -> CommandCallback:
    """Add the article filters to `command`, and pass it their values as `selection`.

    `command` must declare a `query` argument, which becomes part of `selection`.
    """

    @add_period_options
    @click.option("--source", "sources", multiple=True, metavar="NAME", help="Only this outlet. Repeatable.")
    @click.option("--corpus", metavar="NAME", help="Only this corpus.")
    @language_option
    @click.option("--topic", metavar="ID", help="Only articles mainly on this topic, as en-12.")
    @click.option(
        "--min",
        "min_scores",
        type=(str, click.FloatRange(0, 1)),
        multiple=True,
        metavar="NAME SCORE",
        help="Only articles with at least this score, as --min negativity 0.7. Repeatable.",
    )
    @wraps(command)
    def invoke_with_selection(query: str, min_scores: list[tuple[str, float]], **options: Any) -> None:
        filters = {key: options.pop(key) for key in ("period", "sources", "corpus", "language", "topic")}
        command(selection=Selection(query=query, at_least=dict(min_scores), **filters), **options)

    return invoke_with_selection
