"""Month names and day periods from CLDR, and the choice of the languages in which to look them up."""

import unicodedata
from collections import defaultdict
from functools import cache

import babel
from babel.core import get_global

ANY_LANGUAGE = "mul"  # ISO 639's code for multiple languages
# Page templates often declare the wrong language.
COMMON_LANGUAGES = ("en", "ru", "kk", "de", "fr", "es", "uk", "it", "pt")
_SECONDS_PER_DAY = 86_400
_AM_PM_MIDPOINTS = {"am": _SECONDS_PER_DAY // 4, "pm": _SECONDS_PER_DAY * 3 // 4}


def find_month_number(name: str, language: str) -> int | None:
    """Return the number of the month `name` in `language`, a common language or the language of its script.

    With ANY_LANGUAGE, a name is also accepted if every official language that has it means the same month by it.
    """
    name = name.lower().rstrip(".")
    for code in (language, *COMMON_LANGUAGES, *list_script_languages(name)):
        if month := _load_month_names(code).get(name):
            return month
    if language != ANY_LANGUAGE:
        return None
    months = {_load_month_names(code).get(name) for code in _list_official_languages()} - {None}
    return months.pop() if len(months) == 1 else None


@cache
def load_day_periods(languages: tuple[str, ...]) -> dict[str, int]:
    """Return the midpoint, in seconds after midnight, of each day period of `languages`, such as `오후`, by name.

    Where two of `languages` share a name, the first one wins.
    """
    midpoint_by_name: dict[str, int] = {}
    codes = (*languages, *(_list_official_languages() if ANY_LANGUAGE in languages else ()))
    for locale in filter(None, map(_load_locale, codes)):
        midpoints = _AM_PM_MIDPOINTS | {
            period: _compute_midpoint(rules[0])
            for period, rules in locale.day_period_rules.get(None, {}).items()
        }
        for period, midpoint in midpoints.items():
            for width in ("abbreviated", "wide"):
                if name := locale.day_periods["format"][width].get(period):
                    midpoint_by_name.setdefault(" ".join(name.split()), midpoint)
    return midpoint_by_name


def list_script_languages(text: str) -> tuple[str, ...]:
    """Return the likely language of each non-ASCII script in `text`, such as `th` for Thai letters."""
    if text.isascii():
        return ()
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in set(text) if letter.isalpha()}
    return tuple(sorted({code for script in scripts for code in _load_languages_by_script().get(script, ())}))


@cache
def _load_languages_by_script() -> dict[str, list[str]]:
    """Return the likely languages of each script, keyed by the first word of its characters' Unicode names."""
    likely_subtags = get_global("likely_subtags")
    languages_by_script = defaultdict(list, CJK=["zh", "ja"])
    for script_code, script_name in babel.Locale("en").scripts.items():
        if locale_name := likely_subtags.get(f"und_{script_code}"):
            language = locale_name.partition("_")[0]
            languages_by_script[script_name.upper()].append(language)
    languages_by_script["BENGALI"] = languages_by_script[
        "BANGLA"
    ]  # CLDR renamed the script, and Unicode did not
    return dict(languages_by_script)


@cache
def _list_official_languages() -> list[str]:
    return sorted(
        {
            code
            for languages in get_global("territory_languages").values()
            for code, details in languages.items()
            if details["official_status"] in ("official", "de_facto_official")
        }
    )


def _compute_midpoint(rule: dict[str, int]) -> int:
    if "at" in rule:
        return rule["at"]
    return (rule["from"] + (rule["before"] - rule["from"]) % _SECONDS_PER_DAY // 2) % _SECONDS_PER_DAY


def _load_locale(language: str) -> babel.Locale | None:
    try:
        return None if language == ANY_LANGUAGE else babel.Locale.parse(language)
    except ValueError, babel.UnknownLocaleError:
        return None


@cache
def _load_month_names(language: str) -> dict[str, int]:
    """Return the month number for each lowercase name, abbreviation and unambiguous prefix in `language`."""
    if not (locale := _load_locale(language)):
        return {}
    month_by_name = {
        name.lower().removeprefix("de ").rstrip("."): month
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for month, name in locale.months[context][width].items()
    }
    months_by_prefix = defaultdict(set)
    for name, month in month_by_name.items():
        for length in (3, 4):
            months_by_prefix[name[:length]].add(month)
    return {
        prefix: months.pop() for prefix, months in months_by_prefix.items() if len(months) == 1
    } | month_by_name
