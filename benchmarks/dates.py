"""Compares the accuracy and speed of `parse_timestamp` with those of dateparser, which trafilatura installs.

    python benchmarks/dates.py

The localized dates are formatted by babel. Both parsers take their names from CLDR, so these measure the coverage of
formats, and not that of the spellings which outlets use.
"""

import random
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import dateparser
from babel.dates import format_date, format_skeleton

from pressgauge.parsing.timestamps import parse_timestamp

LANGUAGES = "en ru kk de fr es uk it pt pl tr nl sv cs fi hu id vi ar he hi bn th ko ja zh".split()  # noqa: SIM905
ZONE_KEY_BY_ABBREVIATION = {
    **{"ET": "America/New_York", "PT": "America/Los_Angeles", "CT": "America/Chicago", "JST": "Asia/Tokyo"},
    **{"IST": "Asia/Kolkata", "AEST": "Australia/Brisbane", "CST": "Asia/Shanghai", "MSK": "Europe/Moscow"},
}
INVALID_TEXTS = ["01/02/2024", "May 2024", "12:30", "6 August", "yesterday", "9999-12-31", "5–6 августа 2020"]
UTC_ZONE = ZoneInfo("UTC")


def parse_with_dateparser(text, zone):
    """Return the result of dateparser for `text` in `zone`, with the strict settings that a publication date needs."""
    settings = {
        "STRICT_PARSING": True,
        "PARSERS": ["timestamp", "absolute-time"],
        "TIMEZONE": zone.key,
        "RETURN_AS_TIMEZONE_AWARE": True,
    }
    return dateparser.parse(text, settings=settings)


def parse_with_pressgauge(text, zone):
    """Return the result of `parse_timestamp` for `text` in `zone`, or None if it is rejected."""
    with suppress(ValueError):
        return parse_timestamp(text, zone)
    return None


def build_cases():
    """Return lists of (text, zone, expected datetime or None), by the name of their group."""
    generator = random.Random(0)
    start = datetime(2024, 1, 1, tzinfo=UTC)
    times = [start + timedelta(minutes=generator.randrange(500_000)) for _ in range(12)]
    localized = [(at, code, format_date(at, "long", code)) for code in LANGUAGES for at in times]
    return {
        "long dates": [(text, UTC_ZONE, at.replace(hour=0, minute=0)) for at, _, text in localized],
        "12-hour times": [
            (f"{text} {format_skeleton('hm', at, locale=code)}", UTC_ZONE, at) for at, code, text in localized
        ],
        "zone abbreviations": [
            (f"{at:%d %b %Y %H:%M} {abbreviation}", ZoneInfo(key), at.replace(tzinfo=ZoneInfo(key)))
            for abbreviation, key in ZONE_KEY_BY_ABBREVIATION.items()
            for at in times
        ],
        "Buddhist years": [
            (text.replace("ค.ศ. 2024", "2567"), UTC_ZONE, at.replace(hour=0, minute=0))
            for at, code, text in localized
            if code == "th"
        ],
        "ambiguous or incomplete": [(text, UTC_ZONE, None) for text in INVALID_TEXTS],
    }


def measure_import_seconds(module_name):
    """Return the least CPU time that a new process takes to import `module_name`."""
    script = (
        f"import time; start = time.process_time(); import {module_name}; print(time.process_time() - start)"
    )
    return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(3))


if __name__ == "__main__":
    for module, parse in (
        ("pressgauge.parsing.timestamps", parse_with_pressgauge),
        ("dateparser", parse_with_dateparser),
    ):
        print(f"{module}: imported in {measure_import_seconds(module):.2f} s")
        for group, cases in build_cases().items():
            results = [(parse(text, zone), expected) for text, zone, expected in cases]
            correct_count = sum(actual == expected for actual, expected in results)
            wrong_count = sum(actual not in (expected, None) for actual, expected in results)
            start_seconds = time.process_time()
            for text, zone, _ in cases:
                parse(text, zone)
            milliseconds = 1000 * (time.process_time() - start_seconds) / len(cases)
            print(
                f"  {group}: {correct_count} of {len(cases)} correct, {wrong_count} wrong, {milliseconds:.2f} ms each"
            )
