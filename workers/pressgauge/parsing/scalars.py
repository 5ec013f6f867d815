"""Parsers for text, language codes and numbers in the formats that sites and files use."""

import math
import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from urllib.parse import urlsplit

import langcodes

_MAX_COUNT = 2**63 - 1
_MAX_COUNT_DIGITS = len(str(_MAX_COUNT))
_COUNT_PATTERN = re.compile(r"\+?(\d+|[1-9]\d{0,2}(?:[\s,.'’]\d{3})+|\d\d?(?:,\d\d)+,\d{3})(?:[.,]00?)?")
_SCIENTIFIC_NOTATION_PATTERN = re.compile(r"\d([.,]\d{1,15})?[eE]\+\d\d?")
_DECIMAL_PATTERN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED_DIGITS_PATTERN = re.compile(r"([+-]?[1-9]\d{0,2}([\s,.'’])\d{3}(?:\2\d{3})*)((?!\2)[,.]\d+)?")
_AMBIGUOUS_COMMA_PATTERN = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MINUS_SIGN_TRANSLATION = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "-"))
_SUFFIXED_COUNT_PATTERN = re.compile(r"(\d+(?:[ ,.'’]\d{3}(?!\d))*(?:[.,]\d+)?) ?([^\W\d_]*)")
_MULTIPLIER_BY_SUFFIX = {
    **dict.fromkeys(("k", "к", "тыс", "тысяч", "тысячи", "тысяча", "тис", "мың", "tsd", "천"), 10**3),
    **dict.fromkeys(("万", "만"), 10**4),
    **dict.fromkeys(("m", "м", "млн", "mio", "mln", "million"), 10**6),
}
_MAX_LINE_LENGTH = 300


def sanitize_text(text: str) -> str:
    """Return `text` stripped, and without NUL characters and lone surrogates, which Postgres rejects."""
    try:
        if 0 not in text.encode():  # searching bytes is much faster than searching a string
            return text.strip()
    except UnicodeEncodeError:
        text = text.encode(errors="ignore").decode()
    return text.replace("\0", "").strip()


def get_hostname(url: str) -> str:
    """Return the host name of `url` without a leading `www.`, or an empty string if it has none."""
    return (urlsplit(url).hostname or "").removeprefix("www.")


@lru_cache(maxsize=1000)
def parse_language_code(tag: str) -> str | None:
    """Return the ISO 639-1 code for a `tag` such as `EN`, `en_GB` or `eng`, or None if there is none."""
    try:
        language = langcodes.Language.get(tag)
    except ValueError:
        return None
    code = language.language or ""
    return code if len(code) == 2 and langcodes.tag_is_valid(code) else None


def parse_count(text: str) -> int:
    """Parse `text` as a nonnegative 64-bit integer, or raise ValueError.

    It may have thousands separators, scientific notation, or a suffix as in `1.2K` and `1,2 тыс.`.
    """
    if text.isdecimal() and len(text) < _MAX_COUNT_DIGITS:
        return int(text)
    if (
        _SCIENTIFIC_NOTATION_PATTERN.fullmatch(text)
        and (value := parse_number(text)).is_integer()
        and value < _MAX_COUNT
    ):
        return int(value)
    count = _parse_integer(text) if len(text) < 30 else None
    if count is None or count > _MAX_COUNT:
        raise ValueError(f"{text[:40]!r} is not a count; write a whole number such as 1234")
    return count


def find_count(line: str) -> int | None:
    """Return the first count in `line`, such as `1 234 views` or `12K comments`, or None."""
    if match := _SUFFIXED_COUNT_PATTERN.search(" ".join(line.split())[:_MAX_LINE_LENGTH]):
        with suppress(ValueError):
            return parse_count(match[0] if match[2].lower() in _MULTIPLIER_BY_SUFFIX else match[1])
    return None


def _parse_integer(text: str) -> int | None:
    if plain_match := _COUNT_PATTERN.fullmatch(text):
        return int(re.sub(r"\D", "", plain_match[1]))
    suffixed_match = _SUFFIXED_COUNT_PATTERN.fullmatch(text.removesuffix("."))
    if suffixed_match and (multiplier := _MULTIPLIER_BY_SUFFIX.get(suffixed_match[2].lower())):
        with suppress(ArithmeticError):
            return int(Decimal(suffixed_match[1].replace(",", ".").replace(" ", "")) * multiplier)
    return None


def parse_number(raw_value: object) -> float:
    """Parse `raw_value` as a finite number with a decimal point or comma.

    Raise ValueError if it is not one, or if it is ambiguous, as `1,234` is.
    """
    text = str(raw_value).strip().translate(_MINUS_SIGN_TRANSLATION)
    if _AMBIGUOUS_COMMA_PATTERN.fullmatch(text):
        raise ValueError(
            f"{text!r} may be {text.replace(',', '')} or {text.replace(',', '.')}; write one of these"
        )
    if not _DECIMAL_PATTERN.fullmatch(text) and (match := _GROUPED_DIGITS_PATTERN.fullmatch(text)):
        text = match[1].replace(match[2], "") + (match[3] or "")
    if not _DECIMAL_PATTERN.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        description = "an empty cell" if raw_value is None or not text else repr(str(raw_value)[:40])
        raise ValueError(f"{description} is not a number; write one such as 7 or -0.5")
    return value
