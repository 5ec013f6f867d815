"""Formats numbers, dates and untrusted text for display."""

import re
from collections.abc import Sequence
from datetime import date

from pressgauge.report.datatypes import DateRange

UNNAMED_OUTLET_LABEL = "(no outlet given)"

_MAX_DAYS_LISTED = 4
# Control characters, line breaks and bidirectional overrides.
_UNPRINTABLE_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Maps the characters that a chat parses as a mention, tag, link or emphasis to harmless similar ones.
_MARKUP_TRANSLATION_TABLE = str.maketrans(
    {"<": "‹", ">": "›", "@": "＠", "[": "(", "]": ")", "`": "'", "*": "∗", "\\": "＼"}
)


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return `count` with its noun, as in `1,200 articles`. `plural` defaults to `noun` plus "s"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_percent(share: float) -> str:
    """Return `share` as an integer percentage, or `under 1%` for a positive share below that."""
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


def format_short_date(day: date) -> str:
    """Return `day` without its year, as in `5 Mar`."""
    return f"{day.day} {day:%b}"


def format_date_range(date_range: DateRange) -> str:
    """Return `date_range` as in `1 to 7 March 2024`, or as in `Friday 1 March 2024` if it is one day."""
    first, last = date_range.first, date_range.last
    last_text = f"{last.day} {last:%B %Y}"
    if first == last:
        return f"{last:%A} {last_text}"
    first_month = "" if (first.year, first.month) == (last.year, last.month) else f" {first:%B}"
    first_year = "" if first.year == last.year else f" {first.year}"
    return f"{first.day}{first_month}{first_year} to {last_text}"


def format_day_list(days: Sequence[date]) -> str:
    """Return the sorted `days` as in `on 1 Mar, 3 Mar`, or as their count and range if there are many."""
    if len(days) <= _MAX_DAYS_LISTED:
        return f"on {', '.join(map(format_short_date, days))}"
    return f"on {len(days):,} days from {format_short_date(days[0])} to {format_short_date(days[-1])}"


def format_single_line(text: str, max_length: int = 200) -> str:
    """Return `text` as one line of printable characters, truncated to `max_length` with an ellipsis."""
    line = " ".join(_UNPRINTABLE_PATTERN.sub(" ", text).split())
    return line if len(line) <= max_length else f"{line[: max_length - 1].rstrip()}…"


def escape_markup(text: str, max_length: int = 200) -> str:
    """Return `text` as one line of up to `max_length` characters that no chat parses as markup."""
    return format_single_line(text, max_length).translate(_MARKUP_TRANSLATION_TABLE)
