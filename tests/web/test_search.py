"""Tests of the Search page: filters, timeline, exports and alerts."""

import csv
import io
import itertools
import json
import re
import threading
import zipfile
from datetime import date

import httpx
import lxml.html
import pyarrow.parquet
import pytest

from pressgauge import jobs
from pressgauge.errors import ServerError
from pressgauge.report.datatypes import DateRange
from pressgauge.results import DailyMatchCount, Selection
from pressgauge.web.host import Role
from tests import news
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient, serve_workbench
from tests.web.page_parser import parse_article_count, parse_charts


def parse_article_ids(page):
    return [href.rpartition("/")[2] for href in page.xpath(".//ol[@class='articles']//a/@href")]


@pytest.fixture(scope="module")
def exported_rows(read_only_user):
    return read_only_user.run_json_lines("export")


def test_filters_combine_and_stay_in_the_form(read_only_user, exported_rows):
    scores = sorted(row["scores"]["negativity"] for row in exported_rows if row["section"] == "crime")
    min_score, max_score = round(scores[20], 4), round(scores[-20], 4)
    parameters = {"q": "police OR полиция", "from": "2024-03-02", "source": "grim.example", "language": "en"}
    parameters |= {"min.negativity": str(min_score), "max.negativity": str(max_score), "reprints": "show"}
    page = WorkbenchClient(read_only_user).load_page("/search", **parameters)
    expected = [
        row
        for row in exported_rows
        if "police" in f"{row['title']} {row['text']}".lower()
        and row["day"] >= "2024-03-02"
        and min_score <= row["scores"]["negativity"] <= max_score
    ]
    assert 0 < parse_article_count(page) == len(expected) < 100
    assert set(parse_article_ids(page)) <= {row["id"] for row in expected}
    assert parameters.items() <= dict(page.get_element_by_id("search").form_values()).items()


def test_pagination_preserves_the_score_order(read_only_user, exported_rows):
    client = WorkbenchClient(read_only_user)
    topic_id = exported_rows[0]["topic_id"]
    page = client.load_page("/search", topic=topic_id, by="significance", reprints="show")
    ids = parse_article_ids(page)
    while next_urls := page.xpath(".//a[@rel='next']/@href"):
        ids += parse_article_ids(page := client.load_page(next_urls[0]))
    scores = {
        row["id"]: row["scores"]["significance"] for row in exported_rows if row["topic_id"] == topic_id
    }
    assert [scores[article_id] for article_id in ids] == sorted(scores.values(), reverse=True)


@pytest.mark.parametrize(
    ("parameters", "expected_message"),
    [
        ({"q": "a) OR (b", "event": "protest"}, "at character 2"),
        ({"min.negativity": "high"}, "'high' is not a score"),
        ({"min.negativity": "0.8", "max.negativity": "0.2"}, "swap its ends"),
        ({"source": "grim"}, "No article is from"),
    ],
)
def test_invalid_search_shows_an_error_and_keeps_the_input(read_only_user, parameters, expected_message):
    response = WorkbenchClient(read_only_user).get("/search", params=parameters)
    page = lxml.html.fromstring(response.text)
    assert response.status_code == 400
    assert expected_message in page.get_element_by_id("fault").text_content()
    assert parameters.items() <= dict(page.get_element_by_id("search").form_values()).items()


def test_timeline_shows_shares_marks_gaps_and_links_to_its_articles(read_only_user, exported_rows):
    client = WorkbenchClient(read_only_user)
    page = client.load_page("/search", q="section: crime", view="share", to="2024-03-09")
    gap_trace, match_trace = parse_charts(page)[0]["data"]
    first_day_matches = [row["section"] == "crime" for row in exported_rows if row["day"] == "2024-03-01"]
    assert match_trace["y"][0] == sum(first_day_matches) / len(first_day_matches)
    assert parse_article_count(client.load_page(match_trace["customdata"][0])) == sum(first_day_matches)
    assert gap_trace["hovertext"] == ["8 to 9 March 2024<br>Nothing collected"]


def test_long_timeline_is_in_weeks_and_keeps_every_match():
    daily_counts = [
        DailyMatchCount(date.fromordinal(738000 + offset), offset % 3, 2 if offset == 50 else 20)
        for offset in range(400)
        if offset != 9
    ]
    date_range = DateRange(daily_counts[0].day, daily_counts[-1].day)
    timeline = jobs.results.timelines.build_timeline(daily_counts, date_range, date.max)
    assert (timeline.days_per_bar, timeline.bars[-1].date_range.last) == (7, date_range.last)
    assert sum(bar.match_count for bar in timeline.bars) == sum(day.match_count for day in daily_counts)
    gaps = timeline.empty_ranges + timeline.low_volume_ranges
    assert [(gap.first - date_range.first).days for gap in gaps] == [9, 50]


def test_every_format_exports_all_matches(read_only_user, exported_rows):
    client = WorkbenchClient(read_only_user, Role.VIEWER)
    export_urls = client.load_page("/search", q="section: sport").xpath(
        ".//a[contains(@href, '/export')]/@href"
    )
    xlsx_content, csv_content, jsonl_content, parquet_content = (
        client.get(url.removeprefix("/pressgauge")).content for url in export_urls
    )
    ids = [row["id"] for row in exported_rows if row["section"] == "sport"]
    assert [json.loads(line)["id"] for line in jsonl_content.splitlines()] == ids
    assert [row["id"] for row in csv.DictReader(io.StringIO(csv_content.decode("utf-8-sig")))] == ids
    assert pyarrow.parquet.read_table(io.BytesIO(parquet_content))["id"].to_pylist() == ids
    sheet = zipfile.ZipFile(io.BytesIO(xlsx_content)).read("xl/worksheets/sheet1.xml").decode()
    assert re.findall(r'r="A\d+".*?<t>(\w+)', sheet) == ["id", *ids]


def test_closing_an_export_stream_stops_its_thread(read_only_user):
    with read_only_user.open_workspace() as workspace:
        settings, matches = jobs.results.reading.every_match(workspace, Selection())
        initial_thread_count = threading.active_count()
        chunks = jobs.results.export.stream_export("jsonl", settings, itertools.cycle(matches))
        assert next(chunks).startswith(b'{"id"')
        chunks.close()
    assert threading.active_count() <= initial_thread_count


def test_export_that_fails_midway_ends_with_an_error_message(read_only_user, monkeypatch):
    def stream_then_fail(*_):
        yield b"id\n"
        raise ServerError("Postgres closed the connection.")

    monkeypatch.setattr(jobs.results.export, "stream_export", stream_then_fail)
    with serve_workbench(read_only_user) as base_url:
        assert "this file is incomplete" in httpx.get(f"{base_url}/search/export?format=csv").text


def test_alert_keeps_the_filters_and_can_be_removed(user):
    injection_row = news.make_article(
        "crime", 1000, title=INJECTION_PAYLOAD, source=INJECTION_PAYLOAD + "”\\"
    )
    user.import_rows([*news.make_articles(8), injection_row])
    client = WorkbenchClient(user)
    assert "wait to be scored" in client.load_page("/search").text_content()
    user.run_command("run")
    page = client.load_page("/search", source=injection_row["source"], **{"from": "2024-03-01"})
    assert page.xpath(".//ol//a/text()") == [INJECTION_PAYLOAD]
    assert not page.xpath(".//script | .//img")
    (action,) = page.xpath(".//*[@id='alerts']/form/@action")
    response = client.post(action.removeprefix("/pressgauge"), data={"name": "9 lives"})
    assert "starting with a letter" in response.text
    assert 'value="9 lives"' in response.text

    page = client.submit_form(action, name="odd one", threshold="2")
    assert parse_article_count(client.load_page(page.xpath(".//a[.='odd_one']/@href")[0])) == 1
    assert "threshold = 2" in (user.directory / "pressgauge.toml").read_text()
    assert not WorkbenchClient(user, Role.VIEWER).load_page("/search").xpath(".//form[@method='post']")
    assert not client.submit_form("/search/alerts/remove", name="odd_one").xpath(".//a[.='odd_one']")


def test_outlier_dates_are_counted_separately_and_reprints_are_collapsed(user):
    old_row = news.make_article("crime", 1000, published_at="1999-01-01")
    original_row = news.make_article("garden", 1001)
    future_row = news.make_article("sport", 1002, published_at="2062-01-01")
    user.import_rows(
        [
            *news.make_articles(59),
            future_row,
            old_row,
            original_row,
            original_row | {"url": "https://copy.example/1", "source": "copy.example"},
        ]
    )
    user.run_command("run")
    client = WorkbenchClient(user)
    page = client.load_page("/search")
    assert page.get_element_by_id("count").text == "63 articles in 62 stories"
    assert client.load_page("/search", reprints="show").get_element_by_id("count").text == "63 articles"
    assert len(page.xpath(".//table[@id='timeline']/tr")) == 7
    assert parse_article_count(client.load_page(page.xpath(".//*[@id='earlier']/a/@href")[0])) == 1
