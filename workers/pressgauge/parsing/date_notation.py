"""Conversion of local date notations to ASCII digits, Gregorian years and the 24-hour clock."""

import re
from datetime import UTC, datetime
from functools import cache

from pressgauge.parsing.locales import list_script_languages, load_day_periods

_BUDDHIST_ERA_OFFSET = 543
_MIN_BUDDHIST_YEAR = 1970 + _BUDDHIST_ERA_OFFSET  # a round year such as 2500 is more likely a placeholder
_SECONDS_PER_HOUR = 3600
_NON_ASCII_DIGIT_PATTERN = re.compile(r"[^\D0-9]")
_IGNORED_MARK_PATTERN = re.compile(r"[\u200e\u200f\u061c]|[พค]\.ศ\.")  # direction marks and Thai era names
_BUDDHIST_YEAR_PATTERN = re.compile(r"(?<!\d)(?<!:\d\d[.,])2[56]\d\d(?!\d)")
_TIME_WITH_UNITS_PATTERN = re.compile(r"(?<!\d)(\d\d?) ?[時时点點시h] ?(?:(\d\d?) ?[分분]|(\d\d)(?!\d))")
_TWELVE_HOUR_TIME_PATTERN = re.compile(
    r"(?<![\d:+])(?<!\d\.)(0?\d|1[0-2])[:.]([0-5]\d)((?::[0-5]\d(?:\.\d+)?)?)(?!\.?\d)"
)
# These two exclude the German preposition in `12:30 am 14. Mai`.
_HOUR_WITH_AM_PM_PATTERN = re.compile(
    r"(?<![\d:.])(0?\d|1[0-2])(?= ?[ap]\.? ?m\b(?! \d\d?\.))", re.IGNORECASE
)
_AM_PM_PATTERN = re.compile(r"(?<=\d[:.]\d\d) ?([ap])\.? ?m\b(?! \d\d?\.)\.?", re.IGNORECASE)


def normalize_numbers(text: str) -> str:
    """Return `text` with single spaces, ASCII digits, and Gregorian years in place of Buddhist ones such as 2567."""
    if not text.isascii():
        text = _NON_ASCII_DIGIT_PATTERN.sub(lambda match: str(int(match[0])), text)
        text = _IGNORED_MARK_PATTERN.sub("", text)
    return _BUDDHIST_YEAR_PATTERN.sub(_convert_buddhist_year, " ".join(text.split()))


def normalize_times(text: str, language: str) -> str:
    """Return `text` with its times on the 24-hour clock: `오후 9시 30분` and `9:30 p.m.` become `21:30`.

    A day period may precede or follow the time. It is looked up in English, `language` and the scripts of `text`.
    """
    text = _TIME_WITH_UNITS_PATTERN.sub(lambda match: f"{match[1]}:{match[2] or match[3]:0>2}", text)
    text = _HOUR_WITH_AM_PM_PATTERN.sub(r"\1:00", text)
    text = _AM_PM_PATTERN.sub(lambda match: f" {match[1].upper()}M", text)
    if not _TWELVE_HOUR_TIME_PATTERN.search(text):
        return text
    languages = ("en", language, *list_script_languages(text))
    midpoint_by_name = load_day_periods(languages)

    def convert_time(match: re.Match[str]) -> str:
        if not (period_name := match["suffix"] or match["prefix"]):
            return match[0]
        hour_text, minute_text, seconds_suffix = match.group(2, 3, 4)
        hour = _select_hour(int(hour_text), int(minute_text), midpoint_by_name[period_name])
        return f" {hour:02}:{minute_text}{seconds_suffix}"

    return " ".join(_compile_period_pattern(languages).sub(convert_time, text).split())


def _convert_buddhist_year(match: re.Match[str]) -> str:
    year = int(match[0])
    is_buddhist = _MIN_BUDDHIST_YEAR <= year <= datetime.now(UTC).year + 1 + _BUDDHIST_ERA_OFFSET
    return str(year - _BUDDHIST_ERA_OFFSET) if is_buddhist else match[0]


@cache
def _compile_period_pattern(languages: tuple[str, ...]) -> re.Pattern[str]:
    """Return the pattern of a 12-hour time with an optional day period of `languages` on either side.

    It is case-sensitive, because the Vietnamese `SA` (a.m.) differs only in case from the German `Sa` (Saturday).
    """
    names = "|".join(map(re.escape, sorted(load_day_periods(languages), key=len, reverse=True)))
    word_character = r"[^\W\d\u3040-\u9fff]"  # Chinese and Japanese have no spaces between words
    return re.compile(
        rf"(?:(?<!{word_character})(?P<prefix>{names}) ?)?{_TWELVE_HOUR_TIME_PATTERN.pattern}"
        rf"(?: ?(?P<suffix>{names})(?!{word_character}| ?\d\d?:))?"
    )


def _select_hour(hour: int, minute: int, period_midpoint: int) -> int:
    """Return the 24-hour reading of `hour` that is nearer to `period_midpoint`, in seconds after midnight."""
    morning_hour = hour % 12
    distance = (morning_hour * _SECONDS_PER_HOUR + minute * 60 - period_midpoint) % (24 * _SECONDS_PER_HOUR)
    return morning_hour + 12 if 6 * _SECONDS_PER_HOUR <= distance < 18 * _SECONDS_PER_HOUR else morning_hour
