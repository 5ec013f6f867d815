"""Tests of the publication date of a page."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressgauge.extraction import extract_article

ZONE = ZoneInfo("Asia/Almaty")
BODY_HTML = "".join(
    f"<p>The river rose by {number} metres overnight, and the council opened shelters in two schools.</p>"
    for number in range(6)
)


def extract_date(byline, *, language="en", head="", zone=ZONE):
    """Return the PublicationDate of a page in `language` with the HTML `byline` below its headline, or None."""
    html = (
        f'<html lang="{language}"><head><meta charset="utf-8"><title>Flood</title>{head}</head>'
        f"<body><article><h1>Flood</h1>{byline}{BODY_HTML}</article></body></html>"
    )
    return extract_article(html.encode(), None, zone).published


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Posted March 5, 2024 at 10:15 p.m. PT", "en", "2024-03-05T22:15:00-08:00"),
        ("By Ann Lee and Tom Ray, March 5, 2024 at 10:15 p.m.", "en", "2024-03-05T22:15:00+05:00"),
        ("2024年3月5日 22:15 JST", "ja", "2024-03-05T22:15:00+09:00"),
        ("2024.03.05. 오후 10:15", "ko", "2024-03-05T22:15:00+05:00"),
        ("2024-03-05 下午 3:15", "en", "2024-03-05T15:15:00+05:00"),
        ("2024-03-05 上午12:15", "zh", "2024-03-05T00:15:00+05:00"),
        ("5 มี.ค. 2567 22:15 น.", "th", "2024-03-05T22:15:00+05:00"),
        ("2567-03-05T22:15:00+07:00", "th", "2024-03-05T22:15:00+07:00"),
    ],
)
def test_local_notation_is_parsed_in_bylines_and_metadata(text, language, expected):
    byline_date = extract_date(f"<div>{text}</div>", language=language)
    metadata_date = extract_date("", language=language, head=f'<meta name="pubdate" content="{text}">')
    assert byline_date.at.isoformat() == metadata_date.at.isoformat() == expected


def test_ambiguous_zone_needs_the_outlet_zone():
    byline = "<div>5 March 2024, 22:15 IST</div>"
    assert extract_date(byline, zone=ZoneInfo("Asia/Kolkata")).at == datetime(2024, 3, 5, 16, 45, tzinfo=UTC)
    unresolved_date = extract_date(byline)
    assert (str(unresolved_date.day), unresolved_date.has_time) == ("2024-03-05", False)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    minutes_until_update=st.integers(1, 100_000),
    labels=st.sampled_from([("Published", "Updated"), ("Julkaistu", "Päivitetty"), ("입력", "수정")]),
    date_template=st.sampled_from(
        ["{0:%d.%m.%Y %H:%M}", "{0:%H:%M, %d %B %Y}", '<time datetime="{0:%Y-%m-%dT%H:%M}">{0:%d %b}</time>']
    ),
    item_template=st.sampled_from(["<span>{} {}</span> ", "<div>{} {}</div>", "<dt>{}</dt><dd>{}</dd>"]),
    is_update_first=st.booleans(),
)
def test_publication_wins_over_an_update_in_any_order_and_language(
    minutes_until_update, labels, date_template, item_template, is_update_first
):
    published_at = datetime(2024, 3, 5, 22, 15, tzinfo=ZONE)
    times = (published_at, published_at + timedelta(minutes=minutes_until_update))
    items = [
        item_template.format(label, date_template.format(at)) for label, at in zip(labels, times, strict=True)
    ]
    assert extract_date(f"<div>{''.join(items[::-1] if is_update_first else items)}</div>").at == published_at


def test_earlier_date_of_a_linked_article_is_ignored():
    byline = '<div>5 March 2024</div><div><a href="/dam">Dam opens</a> 1 February 2024</div>'
    assert str(extract_date(byline).day) == "2024-03-05"
