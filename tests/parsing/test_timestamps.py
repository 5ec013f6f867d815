"""Tests of time zone abbreviations, day periods and calendars in timestamps."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_date, format_time
from hypothesis import given, settings
from hypothesis import strategies as st

from pressgauge.parsing.natural_dates import find_natural_date, find_natural_dates
from pressgauge.parsing.publication_dates import parse_first_date
from pressgauge.parsing.timestamps import UnknownZoneError, parse_timestamp

ZONE = ZoneInfo("Asia/Almaty")
LOCAL_TIMES = st.datetimes(datetime(2016, 1, 1), datetime(2025, 12, 31)).map(  # noqa: DTZ001
    lambda local_time: local_time.replace(second=0, microsecond=0, fold=0)
)
LANGUAGES = [
    "en",
    "ru",
    "kk",
    "de",
    "es",
    "tr",
    "fi",
    "hu",
    "vi",
    "ar",
    "he",
    "hi",
    "bn",
    "th",
    "ko",
    "ja",
    "zh",
]
seeded = settings(derandomize=True, max_examples=150, deadline=None)


@pytest.mark.parametrize(
    "template",
    [
        "Tue, 14 May 2024 23:30:00 {}",
        "May 14, 2024 at 11:30 p.m. {}",
        "2024-05-14 23:30 ({})",
        "14 мая 2024, 23:30 {}",
        "23:30 {} 14 May 2024",
        "Tue May 14 23:30:00 {} 2024",
    ],
)
@pytest.mark.parametrize(
    ("zone_name", "outlet_key", "expected_offset"),
    [
        ("ET", "UTC", "-04:00"),
        ("PT", "UTC", "-07:00"),
        ("MT", "UTC", "-06:00"),
        ("EST", "UTC", "-05:00"),
        ("JST", "UTC", "+09:00"),
        ("AEST", "UTC", "+10:00"),
        ("AET", "UTC", "+10:00"),
        ("MEST", "Asia/Kolkata", "+02:00"),
        ("MESZ", "UTC", "+02:00"),
        ("SGT", "UTC", "+08:00"),
        ("BRT", "UTC", "-03:00"),
        ("IST", "Asia/Kolkata", "+05:30"),
        ("IST", "Europe/Dublin", "+01:00"),
        ("IST", "Asia/Jerusalem", "+02:00"),
        ("CST", "Asia/Shanghai", "+08:00"),
        ("CST", "Europe/London", "-06:00"),
        ("PST", "Asia/Manila", "+08:00"),
        ("BST", "Asia/Dhaka", "+06:00"),
        ("BST", "UTC", "+01:00"),
        ("AST", "Asia/Riyadh", "+03:00"),
        ("Asia/Tokyo", "UTC", "+09:00"),
    ],
)
def test_zone_name_gives_its_offset(template, zone_name, outlet_key, expected_offset):
    timestamp = parse_timestamp(template.format(zone_name), ZoneInfo(outlet_key))
    assert timestamp.isoformat() == f"2024-05-14T23:30:00{expected_offset}"


@pytest.mark.parametrize(
    "zone_text",
    ["8:30 Eastern Time", "8:30 AM Eastern", "8:30 a.m. E.T.", "21:30 jst", "21:30 Japan Standard Time"],
)
def test_other_spellings_of_a_zone_are_resolved(zone_text):
    text = f"May 14, 2024 {zone_text}"
    for timestamp_text in (text, find_natural_date(text, "en")):
        assert parse_timestamp(timestamp_text, ZONE) == datetime(2024, 5, 14, 12, 30, tzinfo=UTC)


@pytest.mark.parametrize("suffix", ["Reading time: 3 min", "Local Time", "Central Desk", "at the desk"])
def test_words_after_a_time_are_not_a_zone(suffix):
    assert find_natural_date(f"May 14, 2024 21:30 {suffix}") == "2024-05-14T21:30:00"


@pytest.mark.parametrize("zone_name", ["IST", "XYZT", "QT", "Mars/Olympus", "Olympus Time"])
@pytest.mark.parametrize("template", ["14 May 2024 23:30 {}", "14 мая 2024, 23:30 {}"])
def test_unresolved_zone_is_rejected_or_leaves_only_the_date(template, zone_name):
    text = template.format(zone_name)
    with pytest.raises(UnknownZoneError, match=zone_name):
        parse_timestamp(text, ZONE)
    feed_date = parse_first_date([text], ZONE, "feed")
    assert (feed_date.day, feed_date.has_time) == (date(2024, 5, 14), False)


@seeded
@given(
    LOCAL_TIMES,
    st.sampled_from(
        [
            ("ET", "America/New_York"),
            ("CT", "America/Chicago"),
            ("MT", "America/Denver"),
            ("PT", "America/Los_Angeles"),
        ]
    ),
)
def test_generic_abbreviation_follows_daylight_saving_time(local_time, abbreviation_and_key):
    abbreviation, key = abbreviation_and_key
    timestamp = parse_timestamp(f"{local_time:%B %d, %Y %I:%M %p} {abbreviation}", ZONE)
    assert timestamp.isoformat() == local_time.replace(tzinfo=ZoneInfo(key)).isoformat()


@seeded
@given(LOCAL_TIMES, st.timezones())
def test_abbreviation_of_the_outlet_zone_round_trips(local_time, zone):
    expected = local_time.replace(tzinfo=UTC).astimezone(zone)
    text = f"{expected:%d %b %Y %H:%M %Z}"
    assert parse_timestamp(text, zone).isoformat() == expected.isoformat()


@pytest.mark.slow
@seeded
@given(
    LOCAL_TIMES,
    st.sampled_from(LANGUAGES),
    st.sampled_from(["a h:mm", "h:mm a", "B h:mm", "h:mm B", "HH:mm"]),
)
def test_localized_date_and_day_period_round_trip(local_time, language, time_format):
    text = (
        f"{format_date(local_time, 'long', language)} {format_time(local_time, time_format, locale=language)}"
    )
    assert find_natural_date(text, language) == local_time.isoformat()


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2024.05.14. 오후 9:30",
            "2024년 5월 14일 오후 9시 30분",
            "2024年5月14日下午9:30",
            "2024/5/14 晚上9:30",
        ),
        *("2024年5月14日 午後9時30分", "14.05.2024 ÖS 9:30", "14/05/2024 9:30 CH", "14 mai 2024 à 21h30"),
        *("١٤ مايو ٢٠٢٤ ٩:٣٠ م", "14 मई 2024 रात 9:30", "14 мая 2024, 9:30 вечера", "14 May 2024 9.30pm"),
        *("14/05/2567 21:30", "2567-05-14T21:30", "14 พ.ค. 2567 21:30 น.", "๑๔ พฤษภาคม พ.ศ. ๒๕๖๗ ๒๑:๓๐"),
    ],
)
def test_local_notation_is_parsed_without_a_language(text):
    assert parse_timestamp(text, ZONE) == datetime(2024, 5, 14, 21, 30, tzinfo=ZONE)


@pytest.mark.parametrize(
    "text", ["12:30 am 14. Mai 2024", "Sa 12:30, 14. Mai 2024", "14. Mai 2024, 12:30 UHR"]
)
def test_german_words_are_neither_day_periods_nor_zones(text):
    assert find_natural_date(text, "de") == "2024-05-14T12:30:00"


@seeded
@given(LOCAL_TIMES, st.sampled_from(["{year}-%m-%d %H:%M", "%d/%m/{year} %H:%M", "%d %B {year} %H:%M"]))
def test_buddhist_year_round_trips(local_time, template):
    text = local_time.strftime(template.format(year=local_time.year + 543))
    assert parse_timestamp(text, ZONE, day_first=True) == local_time.replace(tzinfo=ZONE)


def test_buddhist_year_conversion_keeps_leap_days_and_fractions():
    assert parse_timestamp("2567-02-29T10:00:00.2567Z", ZONE) == datetime(2024, 2, 29, 10, 0, 0, 256700, UTC)


@seeded
@given(st.integers(2200, 2512) | st.integers(2700, 9999))
def test_year_centuries_ahead_is_rejected(year):
    with pytest.raises(ValueError, match="is not a date"):
        parse_timestamp(f"{year}-05-14", ZONE)


def test_language_resolves_an_ambiguous_month_name_but_not_the_day_order():
    assert [parse_timestamp("3 listopada 2024", ZONE, language=code).month for code in ("pl", "hr")] == [
        11,
        10,
    ]
    for text, language in [("3 listopada 2024", None), ("dnia 01/02/2024", "pl")]:
        with pytest.raises(ValueError, match="write it as"):
            parse_timestamp(text, ZONE, language=language)


@pytest.mark.parametrize(
    "template", ["{0:%H:%M %d.%m.%Y} | {1:%H:%M %d.%m.%Y}", "{0:%d.%m.%Y %H:%M} {1:%d.%m.%Y %H:%M}"]
)
@seeded
@given(LOCAL_TIMES, LOCAL_TIMES)
def test_each_date_keeps_its_own_time(template, first_time, second_time):
    assert find_natural_dates(template.format(first_time, second_time)) == [
        first_time.isoformat(),
        second_time.isoformat(),
    ]
