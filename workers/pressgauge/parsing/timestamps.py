"""Parser for timestamps in the formats that files, feeds and pages use."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from email.utils import parsedate_to_datetime
from zoneinfo import ZoneInfo

from dateutil import parser

from pressgauge.parsing.date_notation import normalize_numbers, normalize_times
from pressgauge.parsing.locales import ANY_LANGUAGE
from pressgauge.parsing.natural_dates import ZONE_NAME_PATTERN, parse_single_date
from pressgauge.parsing.zone_abbreviations import find_utc_offset

_MIN_YEAR = 1600  # earlier years, such as 0001, are placeholders
_MAX_YEARS_AHEAD = 50  # later years are placeholders, or belong to another calendar
_MAX_TEXT_LENGTH = 100
_MONTHS_PER_YEAR = 12
_UTC_OFFSET_LIMIT = timedelta(hours=16)  # Postgres rejects this offset and larger ones
_UNIX_TIME_PATTERN = re.compile(r"(\d{9,10}(?:\.\d+)?)|(\d{12,13})")
_RFC_2822_PATTERN = re.compile(r"(\w{3}, *)?\d\d? [A-Za-z]{3} \d{4} \d\d:\d\d(:\d\d)? ([+-]\d{4}|GMT)")
_ZONE_SUFFIX_PATTERN = re.compile(
    rf"(.*(?<![\d:+])(?<!:\d\d-)(?<! -)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?i: ?[ap]\.?m\.?)?+)"
    rf" ?[(\[]?({ZONE_NAME_PATTERN})[)\]]?"
)
_DAY_FIRST_PATTERN = re.compile(r"\d\d?\.\d\d?\.\d{4}")
_NUMERIC_DATE_PATTERN = re.compile(r"\s*(?:[A-Za-z]+,? )?(\d\d?)[-/. ](\d\d?)[-/. ]\d\d")
_TIME_FIRST_PATTERN = re.compile(r"^(\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?)[, ]+(\d.*)")
# After this prefix, dateutil would reverse the sign of the offset, as POSIX does.
_OFFSET_PREFIX_PATTERN = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")


class UnknownZoneError(ValueError):
    """A timestamp names a time zone that is unknown or ambiguous. `day` is the date that it states."""

    def __init__(self, zone_name: str, day: date) -> None:
        super().__init__(
            f"the time zone {zone_name!r} is unknown or ambiguous; state the UTC offset, and "
            "write it as 2024-12-31T18:30+05:30"
        )
        self.day = day


def parse_timestamp(
    text: str, zone: ZoneInfo, *, day_first: bool | None = None, language: str | None = None
) -> datetime:
    """Parse `text` as an aware datetime. Raise ValueError if it is invalid, incomplete or ambiguous.

    Without a UTC offset or a zone's name the time is in `zone`, and a date alone is the start of its day. `zone` also
    resolves an ambiguous abbreviation such as IST, and UnknownZoneError is raised if it cannot. `day_first` gives the
    order in a date such as 01/02/2024, and `language` the meaning of a month's name that languages disagree on.
    """
    try:
        timestamp, zone_name = _parse_datetime(normalize_numbers(text), language, day_first=day_first)
        offset = timestamp.utcoffset()
        is_valid = _MIN_YEAR <= timestamp.year <= datetime.now(UTC).year + _MAX_YEARS_AHEAD and not (
            offset and (abs(offset) >= _UTC_OFFSET_LIMIT or offset.microseconds)
        )
    except _AmbiguousDateError:
        raise ValueError(
            f"{text[:40]!r} may have the day or the month first; write it as 2024-12-31, "
            "or import with --day-first or --month-first"
        ) from None
    except ValueError, ArithmeticError:
        is_valid = False
    if not is_valid:
        raise ValueError(f"{text[:40]!r} is not a date; write it as 2024-12-31 or 2024-12-31T18:30")
    if offset is not None:
        return timestamp
    if not zone_name:
        return timestamp.replace(tzinfo=zone)
    if (offset := find_utc_offset(zone_name, timestamp, zone)) is not None:
        return timestamp.replace(tzinfo=timezone(offset))
    converted_text = normalize_times(normalize_numbers(text), ANY_LANGUAGE)
    if zone_name in converted_text:
        raise UnknownZoneError(zone_name, timestamp.date())
    # `zone_name` is a day period in capitals, such as the Vietnamese CH.
    return parse_timestamp(converted_text, zone, day_first=day_first, language=language)


def parse_day_month_pair(raw_value: object) -> tuple[int, int] | None:
    """Return the first two numbers of a `raw_value` such as 01/02/2024, in their order, or None for any other value."""
    if not isinstance(raw_value, str):
        return None
    match = _NUMERIC_DATE_PATTERN.match(_move_time_after_date(normalize_numbers(raw_value)))
    return (int(match[1]), int(match[2])) if match else None


def infer_day_first(raw_values: Iterable[object]) -> bool | None:
    """Return whether the day comes first, judging by the unambiguous `raw_values`, such as 31/12/2024.

    Return None if there are none, or if they disagree.
    """
    pairs = filter(None, map(parse_day_month_pair, raw_values))
    day_first_values = {
        first > second
        for first, second in pairs
        if min(first, second) <= _MONTHS_PER_YEAR < max(first, second) <= 31
    }
    return day_first_values.pop() if len(day_first_values) == 1 else None


class _UnknownFormatError(Exception):
    """The text is not in a format that dateutil reads."""


class _AmbiguousDateError(Exception):
    """Either the day or the month may come first."""


def _parse_datetime(
    text: str, language: str | None, *, day_first: bool | None
) -> tuple[datetime, str | None]:
    """Return the datetime in `text`, which may be naive, and the name of its time zone if it has one."""
    if unix_match := _UNIX_TIME_PATTERN.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1 if unix_match[1] else 1000), UTC), None
    with suppress(ValueError):
        return datetime.fromisoformat(text), None
    if _RFC_2822_PATTERN.fullmatch(text):
        return parsedate_to_datetime(text.replace("-0000", "+0000")), None
    if len(text) > _MAX_TEXT_LENGTH:
        raise ValueError(f"text has over {_MAX_TEXT_LENGTH} characters")
    # Loading every language's day periods takes about a second, so English is tried first.
    for period_language in ("en", ANY_LANGUAGE):
        with suppress(_UnknownFormatError):
            return _parse_with_dateutil(normalize_times(text, period_language), day_first=day_first)
    single_date = parse_single_date(text)
    if (
        not single_date and language and "/" not in text and "-" not in text
    ):  # it must not order day and month
        single_date = parse_single_date(text, language)
    iso_text, _, zone_name = (single_date or "").partition(" ")
    return datetime.fromisoformat(iso_text), zone_name or None


def _move_time_after_date(text: str) -> str:
    return _TIME_FIRST_PATTERN.sub(r"\2 \1", text)


def _parse_with_dateutil(text: str, *, day_first: bool | None) -> tuple[datetime, str | None]:
    zone_match = _ZONE_SUFFIX_PATTERN.fullmatch(text)
    text, zone_name = zone_match.groups() if zone_match else (text, None)
    text = _OFFSET_PREFIX_PATTERN.sub("", _move_time_after_date(text))
    day_month_pair = parse_day_month_pair(text)
    if day_month_pair and day_first is None:
        day_first = bool(_DAY_FIRST_PATTERN.match(text))
        if (
            not day_first
            and day_month_pair[0] != day_month_pair[1]
            and max(day_month_pair) <= _MONTHS_PER_YEAR
        ):
            raise _AmbiguousDateError
    # The parser fills what is missing from `default`, so a date is complete if two defaults give one result.
    try:
        first_result, second_result = (
            parser.parse(
                text,
                default=datetime.combine(date(default_value, default_value, default_value), time()),
                dayfirst=bool(day_first),
                tzinfos=_resolve_utc_offset,
            )
            for default_value in (1, 3)
        )
    except ValueError as error:
        raise _UnknownFormatError from error
    if first_result != second_result:
        raise ValueError(f"{text!r} lacks a day, a month or a year")
    return first_result, zone_name


def _resolve_utc_offset(zone_name: str | None, offset_seconds: int | None) -> int | None:
    if zone_name and offset_seconds is None:
        raise ValueError(f"{zone_name} has no UTC offset")
    return offset_seconds
