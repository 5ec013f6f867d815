"""Parser for dates in human-readable form, in any language.

Results are ISO 8601 text, followed by a space and the time zone's name if the date has one:
`2024-05-14T23:30:00 ET`. `parse_timestamp` resolves the name, since that needs the outlet's zone.
"""

import re
from datetime import date

import regex

from pressgauge.parsing.date_notation import normalize_numbers, normalize_times
from pressgauge.parsing.locales import ANY_LANGUAGE, find_month_number

# What may name a time zone after a time. It also matches unknown names, so that they are not ignored.
ZONE_NAME_PATTERN = "(?:{})".format(
    "|".join(
        (
            r"[A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+){1,2}",  # Asia/Tokyo
            r"(?!Local)(?:[A-Z][a-z]+ ){1,4}[Tt]ime(?!:| \d+ min)",  # Japan Standard Time, but not "Reading time: 3"
            r"(?:Eastern|Central|Mountain|Pacific)(?! [A-Z])",
            r"(?:[A-Z]\.){1,3}T\.?",  # E.T.
            r"[A-Z]{2,5}|Z",
            r"(?i:utc|gmt|msk|мск|[ecmp][sd]t|bst|ces?t)",
            r"[a-z]{1,3}t$",  # before other text, it is more likely a word
        )
    )
)

_MAX_TEXT_LENGTH = 300
_MAX_TIME_DISTANCE = 20  # characters between a date and its time
_YEAR_PATTERN = r"(?P<year>(?:19|20)\d\d)"
_DAY_PATTERN = r"(?P<day>[0-3]?\d)"
_MONTH_NUMBER_PATTERN = r"(?P<month>[01]?\d)"
_MONTH_NAME_PATTERN = r"(?P<month>[\p{L}\p{M}]{2,20}|\p{Thai}{1,3}\.\p{Thai})"
_ORDINAL_SUFFIX_PATTERN = r"(?:st|nd|rd|th|er|º|-?го)?"
_DATE_PATTERNS = [
    regex.compile(rf"(?<!\d){pattern}(?:(?!\d)|(?=\d\d?:\d\d))", regex.IGNORECASE)
    for pattern in (
        rf"{_YEAR_PATTERN} ?[-/.年년] ?{_MONTH_NUMBER_PATTERN} ?[-/.月월] ?{_DAY_PATTERN}",
        rf"{_YEAR_PATTERN} ?(?:жылғы|жылдың|жыл|ж\.),? {_DAY_PATTERN}[ -]{_MONTH_NAME_PATTERN}",
        rf"{_YEAR_PATTERN}\. {_MONTH_NAME_PATTERN}\.? {_DAY_PATTERN}(?=\.)",
        rf"{_DAY_PATTERN}{_ORDINAL_SUFFIX_PATTERN}[. -]{{1,2}}(?:de |of |ב)?"
        rf"{_MONTH_NAME_PATTERN}\.?[,،]?[ -](?:del? )?{_YEAR_PATTERN}",
        rf"\b{_MONTH_NAME_PATTERN}\.? {_DAY_PATTERN}{_ORDINAL_SUFFIX_PATTERN},? {_YEAR_PATTERN}",
        rf"{_DAY_PATTERN} (?:tháng|thg) {_MONTH_NUMBER_PATTERN}(?:,| năm)? {_YEAR_PATTERN}",
        rf"{_DAY_PATTERN}\. ?{_MONTH_NUMBER_PATTERN}\. ?{_YEAR_PATTERN}",
        rf"(?P<day>[0-3]?\d)(?P<ambiguous_separator>[-/])(?P<month>[0-3]?\d)[-/]{_YEAR_PATTERN}",
        r"(?<!\.)(?P<day>[0-3]\d)\.(?P<month>[01]\d)\.(?P<year>\d\d)(?!\.\d)",
    )
]
# The output of date(1) and of Java's Date.toString has the year after the time.
_YEAR_LAST_PATTERN = re.compile(r"(?<=\d) (\d\d:\d\d:\d\d [\w/+-]+) (\d{4})\b")
_TIME_OF_DAY_PATTERN = (
    r"(?<![\d:+])(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)?"
)
_CLOCK_SUFFIX_PATTERN = r"(?: (?:[AP]M|(?i:uhr|hrs?|h))\b\.?)?"
_UTC_OFFSET_PATTERN = (
    r"(?: ?\(?(?:(?:GMT|UTC) ?|(?<=\d)|(?<= )(?=[+-]\d{4}|\+\d\d))"
    r"(?P<offset_hours>[+-][01]?\d):?(?P<offset_minutes>[034][05])?\b)?"
)
_TIME_PATTERN = re.compile(
    rf"{_TIME_OF_DAY_PATTERN}{_CLOCK_SUFFIX_PATTERN}{_UTC_OFFSET_PATTERN}"
    rf"(?: ?[(\[]?(?P<zone>{ZONE_NAME_PATTERN})\b)?"
)
_UNPARSED_TOKEN_PATTERN = re.compile(r"\d|[A-ZА-Я]{3}|\b[A-Z]T\b")  # another number, or a misplaced time zone


def find_natural_dates(text: str, language: str = "") -> list[str]:
    """Return the complete dates in `text`, in order, each with its time and time zone if given.

    Month names of `language` are tried first. `Yesterday` and `6 August` are not accepted, since they depend on
    when the page was generated. Neither is the ambiguous `06/08/2020`, if `language` is English or unknown.
    """
    return _find_normalized_dates(_normalize_text(text, language), language)


def find_natural_date(text: str, language: str = "") -> str | None:
    """Return the first of `find_natural_dates(text, language)`, or None."""
    return next(iter(find_natural_dates(text, language)), None)


def parse_single_date(text: str, language: str = ANY_LANGUAGE) -> str | None:
    """Return the date in `text`, written in `language`, or None if `text` has a further number or time zone."""
    text = _normalize_text(text, ANY_LANGUAGE)
    remainders = (pattern.sub(" | ", text, count=1) for pattern in _DATE_PATTERNS)
    if all(
        _UNPARSED_TOKEN_PATTERN.search(_TIME_PATTERN.sub(" ", remainder, count=1)) for remainder in remainders
    ):
        return None
    iso_text = next(iter(_find_normalized_dates(text, language)), None)
    return iso_text if iso_text and (":" in iso_text) == (":" in text) else None


def _normalize_text(text: str, language: str) -> str:
    text = normalize_numbers(text[: 10 * _MAX_TEXT_LENGTH])[:_MAX_TEXT_LENGTH]
    return normalize_times(_YEAR_LAST_PATTERN.sub(r" \2 \1", text), language)


def _find_normalized_dates(text: str, language: str) -> list[str]:
    matches = [match for pattern in _DATE_PATTERNS for match in pattern.finditer(text)]
    iso_dates = []
    separators = []  # the text before each date, and after the last one
    end_index = 0
    for match in sorted(matches, key=lambda match: match.start()):
        if match.start() >= end_index and (iso_date := _parse_date_match(match, language)):
            iso_dates.append(iso_date)
            separators.append(text[end_index : match.start()])
            end_index = match.end()
    separators.append(text[end_index:])
    times_before = [_find_preceding_time(separator) for separator in separators[:-1]]
    times_after = [_find_following_time(separator) for separator in separators[1:]]
    # A time between two dates belongs to the second one only if the text puts times first.
    is_time_first = bool(iso_dates and times_before[0] and not times_after[-1])
    return [
        iso_date + time_suffix
        for iso_date, time_suffix in zip(
            iso_dates, times_before if is_time_first else times_after, strict=True
        )
    ]


def _parse_date_match(match: regex.Match[str], language: str) -> str | None:
    """Return the date in `match` as YYYY-MM-DD, or None if it is invalid or ambiguous."""
    year = int(match["year"])
    day = int(match["day"])
    month_text = match["month"]
    month = int(month_text) if month_text.isdecimal() else find_month_number(month_text, language) or 0
    if "ambiguous_separator" in match.re.groupindex:
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and language in ("", "en", ANY_LANGUAGE):
            return None
    try:
        return date(year if year > 99 else 2000 + year, month, day).isoformat()
    except ValueError:
        return None


def _find_preceding_time(text: str) -> str:
    matches = list(_TIME_PATTERN.finditer(text))
    is_near = matches and len(text) - matches[-1].end() <= _MAX_TIME_DISTANCE
    return _format_time_suffix(matches[-1]) if is_near else ""


def _find_following_time(text: str) -> str:
    match = _TIME_PATTERN.search(text)
    # A longer gap may hold a label, as in "14 May 2024, updated at 16:10".
    return _format_time_suffix(match) if match and match.start() <= _MAX_TIME_DISTANCE // 2 else ""


def _format_time_suffix(match: re.Match[str]) -> str:
    """Return the time in `match` as `THH:MM:SS`, followed by its UTC offset or its zone's name."""
    time_suffix = f"T{match['hour']:0>2}:{match['minute']}:{match['second'] or '00'}"
    if offset_hours := match["offset_hours"]:
        return f"{time_suffix}{offset_hours[0]}{offset_hours[1:]:0>2}:{match['offset_minutes'] or '00'}"
    return f"{time_suffix} {match['zone']}" if match["zone"] else time_suffix
