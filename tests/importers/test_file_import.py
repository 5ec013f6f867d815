"""Tests of reading articles from a file: row values, dates and bad rows."""

import gzip
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressgauge.articles import Article
from pressgauge.errors import UserError
from pressgauge.importers.file_import import ArticleRow, BadRow, read_articles
from pressgauge.importers.row_mapping import to_article
from pressgauge.parsing.timestamps import parse_timestamp

ZONE = ZoneInfo("Asia/Almaty")


def read_rows(directory, content):
    (directory / "news").write_bytes(content)
    return list(read_articles(directory / "news", ZONE))


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_column_names_and_values_are_normalized(tmp_path, compress):
    fields = {
        "Title": "A\0\ud800b",
        "URL": "https://www.a.test/1",
        "Language": "ru-RU",
        "views": "1 234",
        "ID": 7,
    }
    [row] = read_rows(tmp_path, compress(f"\ufeff\r\n{json.dumps(fields)}\r\n".encode()))
    assert row.article == Article("Ab", "", fields["URL"], "a.test", language="ru", views=1234, given_id="7")
    assert (row.line, row.fields["id"]) == (2, 7)


def test_bad_rows_are_reported_and_valid_rows_kept(tmp_path):
    lines = [b"{", b"[" * 100_000, b"{}", b'{"text": "a", "views": -1}', b'{"text": "a", "views": NaN}']
    assert [type(row) for row in read_rows(tmp_path, b"\n".join(lines))] == [BadRow] * 4 + [ArticleRow]


@pytest.mark.parametrize("content", [b"\xff\xfe{", gzip.compress(b'{"text": "a"}', mtime=0)[:-5]])
def test_an_unreadable_file_raises_user_error(tmp_path, content):
    with pytest.raises(UserError, match="news"):
        read_rows(tmp_path, content)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2020-08-06",
            "06.08.2020",
            "2020/08/06",
            "Aug 6, 2020",
            "Wed, 05 Aug 2020 13:00:00 EST",
            "1596650400",
        ),
        *(
            "00:00 06.08.2020",
            "0:00, 6.8.2020",
            "Wed, 05 Aug 2020 21:00:00 GMT+0300",
            "2020-08-05 23:00 UTC+05:00",
        ),
        *("06.08.2020 г.", "6 августа 2020", "5 августа 2020, 21:00 МСК", "Aug 5, 2020 2:00 PM EDT"),
    ],
)
def test_timestamp_formats_parse_to_the_same_instant(text):
    assert parse_timestamp(text, ZONE) == datetime(2020, 8, 5, 18, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        *("01/02/2024", "14:05 01/02/2024", "May 2024", "12:30", "9999-12-31", "6 Aug 2020 10:00 IST"),
        *("6 августа 2020 10:00 ALMT", "06.08.2020 – 09.08.2020", "2020-08-06 25:00", "5–6 августа 2020"),
    ],
)
def test_an_ambiguous_or_incomplete_date_is_rejected(text):
    with pytest.raises(ValueError, match="write it as"):
        parse_timestamp(text, ZONE)


def test_a_spreadsheet_serial_number_is_parsed_as_a_date():
    article = to_article({"title": "a", "published_at": "44049,5"}, ZONE, "news")
    assert article.published_at == datetime(2020, 8, 6, 12, tzinfo=ZONE)


@pytest.mark.parametrize("link", ["Open", "—", "https://daily.test/"])
def test_rows_that_share_a_non_article_url_get_distinct_ids(tmp_path, link):
    flood, fire = (
        row.article for row in read_rows(tmp_path, f"title,link\nFlood,{link}\nFire,{link}".encode())
    )
    assert flood.id != fire.id
    assert flood.source == ("daily.test" if "." in link else "")


def test_a_report_preamble_and_totals_row_are_not_articles(tmp_path):
    content = "Title,Weekly monitoring,,\nPeriod,August,,\n,,,\nSource,Headline,Text,Views\n"
    flood, totals = read_rows(tmp_path, f"{content}BBC,Flood,Water rose,1.2K\n,Total:,,1200\n".encode())
    assert flood.article == Article("Flood", "Water rose", source="BBC", views=1200)
    assert totals.reason == "it is a row of totals"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(["url", "published_at", "language", "views"]),
    st.text() | st.text("0123456789-:/.+T []") | st.floats() | st.integers(),
)
def test_any_value_gives_an_article_or_a_reason(column, value):
    try:
        is_valid_result = len(to_article({"title": "a", column: value}, ZONE, "news").id) == 16
    except ValueError as error:
        is_valid_result = str(error).startswith(column)
    assert is_valid_result


def test_an_oversized_line_is_reported_by_number(tmp_path):
    with pytest.raises(UserError, match="line 41 reaches the limit"):
        read_rows(tmp_path, b'{"text": "a"}\n' * 40 + b"a" * 21_000_000)


def test_a_column_of_buddhist_dates_determines_the_day_order(tmp_path):
    rows = read_rows(tmp_path, "title,date\nFlood,๒๐/๐๓/๒๕๖๗\nFire,05/03/2567\nStorm,7 มีนาคม 2567".encode())
    assert [str(row.article.published_at.date()) for row in rows] == [
        "2024-03-20",
        "2024-03-05",
        "2024-03-07",
    ]


def test_a_row_with_an_ambiguous_zone_is_skipped_with_its_name(tmp_path):
    tokyo, unresolved = read_rows(
        tmp_path, b"title,date\nFlood,2024-03-05 09:00 JST\nFire,2024-03-05 09:00 IST"
    )
    assert tokyo.article.published_at == datetime(2024, 3, 5, tzinfo=UTC)
    assert "'IST' is unknown or ambiguous" in unresolved.reason
