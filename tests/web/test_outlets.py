"""Tests of the Outlets page and of its time buckets."""

import json
from datetime import date, timedelta
from statistics import mean
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressgauge.web.charts import time_buckets
from tests import news
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient
from tests.web.page_parser import load_linked_articles, parse_charts, parse_table_rows


@pytest.fixture(scope="module")
def many_outlets_user(new_user):
    """25 outlets, of which one has HTML in its name and one has no name."""
    user = new_user()
    names = [INJECTION_PAYLOAD, "", *(f"paper {index}" for index in range(23))]
    user.edit_settings(
        "[outlets.groups]", '[outlets.groups]\nfirst = ["paper 0", "paper 1", "closed"]\nsecond = ["paper 2"]'
    )
    user.import_rows(
        row | {"source": names[index % 25], "url": None} for index, row in enumerate(news.make_articles(100))
    )
    user.run_command("run")
    return user


def test_impact_and_shares_charts_match_the_outlets_command(read_only_user):
    impact_chart, shares_chart, _ = parse_charts(WorkbenchClient(read_only_user).load_page("/outlets"))
    impact_rows = read_only_user.run_json("outlets")
    (impact_trace,) = impact_chart["data"]
    assert impact_trace["x"] == [row["impact"] for row in impact_rows]
    assert impact_trace["x"][-1] + impact_trace["error_x"]["array"][-1] == pytest.approx(
        impact_rows[-1]["impact_interval"][1]
    )
    share_rows = sorted(
        read_only_user.run_json("outlets", "--by", "negativity"), key=lambda row: -row["high_share"]
    )
    assert [trace["name"] for trace in shares_chart["data"]] == ["Negative", "Neutral", "Positive"]
    assert shares_chart["data"][0]["x"] == [row["high_share"] for row in share_rows]


def test_each_share_links_to_exactly_its_articles(read_only_user):
    _, shares_chart, _ = parse_charts(
        WorkbenchClient(read_only_user).load_page("/outlets", **{"to": "2024-03-10"})
    )
    counts = [
        len(load_linked_articles(read_only_user, trace["customdata"][0])) for trace in shares_chart["data"]
    ]
    assert [count / sum(counts) for count in counts] == pytest.approx(
        [trace["x"][0] for trace in shares_chart["data"]]
    )


def test_time_series_point_is_the_mean_score_of_its_articles(read_only_user):
    outlet = read_only_user.run_json("outlets")[-1]["outlet"]
    *_, time_series_chart = parse_charts(
        WorkbenchClient(read_only_user).load_page("/outlets", by="significance", compare=outlet)
    )
    assert [trace["name"] for trace in time_series_chart["data"]] == [outlet, "All outlets"]
    for trace in time_series_chart["data"]:
        scores = [
            article.scores["significance"]
            for article in load_linked_articles(read_only_user, trace["customdata"][0])
        ]
        assert trace["y"][0] == pytest.approx(mean(scores))


def test_groups_are_compared_by_the_members_that_have_articles(many_outlets_user):
    page = WorkbenchClient(many_outlets_user).load_page("/outlets", groups="on", measure="articles")
    impact_chart, _, time_series_chart = parse_charts(page)
    totals = {trace["name"]: sum(filter(None, trace["y"])) for trace in time_series_chart["data"]}
    assert totals == {
        row["outlet"]: row["articles"] for row in many_outlets_user.run_json("outlets", "--groups")
    }
    assert totals["first"] == 2 * totals["second"]
    sources = [parse_qs(urlsplit(url).query)["source"] for url in impact_chart["data"][0]["customdata"]]
    assert sorted(sources) == [["paper 0", "paper 1"], ["paper 2"]]


def test_every_outlet_is_on_exactly_one_page_and_its_name_is_escaped(many_outlets_user):
    pages = [
        WorkbenchClient(many_outlets_user).load_page("/outlets", page=number, compare=[INJECTION_PAYLOAD, ""])
        for number in (1, 2)
    ]
    assert [int(row[0]) for page in pages for row in parse_table_rows(page, "ranking")] == list(range(1, 26))
    assert pages[0].xpath(".//input[@checked]/@value").count(INJECTION_PAYLOAD) == 1
    assert not pages[0].xpath(".//script | .//img")
    assert "<script" not in json.dumps(parse_charts(pages[0]))


def test_invalid_score_name_and_empty_results_show_a_message(read_only_user, user):
    client = WorkbenchClient(read_only_user)
    response = client.get("/outlets", params={"by": "negativty"})
    assert (response.status_code, "<form" in response.text) == (400, True)
    assert "Widen the period" in client.load_page("/outlets", **{"from": "2030-01-01"}).text_content()
    assert "pressgauge import" in WorkbenchClient(user).load_page("/outlets").text_content()


@given(st.dates(max_value=date(9990, 1, 1)), st.sets(st.integers(0, 1000) | st.integers(0, 40)))
def test_each_day_is_in_exactly_one_bucket(start, offsets):
    days = sorted(start + timedelta(offset) for offset in offsets)
    _, buckets = time_buckets.group_into_buckets(days)
    assert [day for bucket in buckets for day in bucket.days] == days
    assert all(
        0 <= (day - bucket.start).days < bucket.length_days for bucket in buckets for day in bucket.days
    )
