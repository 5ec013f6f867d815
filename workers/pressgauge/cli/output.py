"""Prints results to standard output, as JSON or as a table."""

import re
import sys
from collections.abc import Iterable, Sequence

import click
import orjson
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pressgauge.serialization import dump_json

# A headline must not be able to send escape sequences to the terminal.
_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MIN_COLUMN_WIDTH = 16  # the length of an article id; no column is wrapped to fewer characters


def print_json(value: object) -> None:
    """Print `value` as indented JSON, with dataclass fields under their serialized keys."""
    click.echo(dump_json(value, orjson.OPT_INDENT_2))


def print_json_lines(values: Iterable[object]) -> None:
    """Print each of `values` as one line of JSON, without holding them all in memory."""
    sys.stdout.buffer.writelines(dump_json(value, orjson.OPT_APPEND_NEWLINE) for value in values)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `rows` under `headers`, with numeric columns right-aligned and wide columns wrapped.

    A table that still exceeds the width of the terminal is left for the terminal to wrap.
    """
    value_rows = list(rows)
    text_rows = [list(map(_format_cell, row)) for row in value_rows]
    widths = [max(map(cell_len, column)) for column in zip(headers, *text_rows, strict=True)]
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column_index, (header, width) in enumerate(zip(headers, widths, strict=True)):
        is_numeric = any(isinstance(row[column_index], int | float) for row in value_rows)
        table.add_column(
            Text(header),
            justify="right" if is_numeric else "left",
            no_wrap=width <= _MIN_COLUMN_WIDTH,
            overflow="fold",
        )
    for row in text_rows:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    console.width = max(console.width, sum(min(width, _MIN_COLUMN_WIDTH) + 2 for width in widths))
    with console.capture() as capture:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))


def replace_control_characters(text: str) -> str:
    """Return `text` with each control character replaced by a space, so that it is safe to print."""
    return _CONTROL_CHARACTER_PATTERN.sub(" ", text)


def _format_cell(value: object) -> str:
    match value:
        case None:
            return "–"
        case float():
            return f"{value:.2f}"
        case int():
            return f"{value:,}"
        case _:
            return replace_control_characters(str(value))
