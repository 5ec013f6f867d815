"""The Kibana dashboards, evaluated by the simulator against a real search server."""

import itertools
import json
import re
from pathlib import Path
from statistics import mean

import pytest

from pressgauge.search.kibana import dashboards
from pressgauge.search.kibana.data_views import DashboardScore
from pressgauge.servers.ports import find_free_port
from tests import event_fixtures, news, problem_fixtures
from tests.crawler.mock_site import MockSite
from tests.search.kibana import simulator
from tests.search.kibana.kql import translate_kql

MANUAL_PATH = Path(__file__).parents[3] / "docs" / "kibana.md"


@pytest.fixture(scope="module")
def analyst(new_user):
    """A user with data for every dashboard, a custom criterion, a healthy source and a broken one."""
    user = new_user()
    user.append_settings(
        '[criteria."спорт"]\nhigh_words = ["football", "match", "goal"]\nlow_words = ["murder", "garden"]'
    )
    # One negative article, alone on its day, makes the mean of daily means differ from the mean of articles.
    outlier_article = news.make_article(
        "crime", 999, source="merry.example", published_at="2024-03-20T12:00:00+00:00"
    )
    sensational_article = news.make_article(
        "policy", 998, title="Scandal, outrage and protest after the shock of the tragedy"
    )
    user.import_rows(
        [
            *news.make_articles(320),
            *problem_fixtures.make_articles(),
            *event_fixtures.make_articles()[:4],
            outlier_article,
            sensational_article,
        ]
    )
    with MockSite() as site:
        site.publish_article("/flood", "Flood hits town", "2024-03-05T12:00:00Z")
        user.run_command("source", "add", site.url)
        user.run_command("source", "add", f"http://127.0.0.1:{find_free_port()}/", "--name", "dead.example")
        user.run_command("run")
    terms = f"{news.THEME_WORDS['en']['garden']} {news.THEME_WORDS['en']['sport']}".split()
    user.run_command(
        "perspective", "add", "leisure", "--terms", user.write_jsonl({"term": term} for term in terms)
    )
    user.run_command("problems")
    user.run_command("categories", "train")
    return user


@pytest.fixture(scope="module")
def rows_by_panel(analyst):
    return simulator.evaluate_panels(analyst)


def test_every_panel_and_search_shows_data(analyst):
    # No feed of this workspace has overflowed.
    assert simulator.find_empty_panels(analyst) == {("Collection health", "Gaps")}


@pytest.mark.parametrize("score_name", ["negativity", "спорт"])
def test_the_outlets_table_agrees_with_the_command(analyst, rows_by_panel, score_name):
    rows = {row["Outlet"]: row for row in rows_by_panel["Outlets", f"Outlets by {score_name}"]}
    ranking = analyst.run_json("outlets", "--by", score_name)
    assert len(rows) == len(ranking) > 2
    for outlet in ranking:
        actual = [
            rows[outlet["outlet"]][label]
            for label in ("Articles", f"Mean {score_name}", "Share high", "Share low")
        ]
        assert actual == pytest.approx(
            [outlet[key] for key in ("articles", "mean", "high_share", "low_share")]
        )


def test_the_events_table_counts_stories_as_the_command_does(analyst, rows_by_panel):
    actual = {
        row["Outlet"]: (row["Stories"], row["Articles"])
        for row in rows_by_panel["Events", "Stories by outlet"]
    }
    outlet_rows = analyst.run_json("events", "counts")["by_outlet"]
    expected = {row["outlet"]: (row["stories"], row["articles"]) for row in outlet_rows}
    assert actual == expected != {}


def test_a_daily_mean_weights_articles_equally(analyst, rows_by_panel):
    scores = [
        row["scores"]["negativity"] for row in analyst.run_json_lines("export") if row["day"] == "2024-03-05"
    ]
    (day_row,) = (
        row for row in rows_by_panel["Outlets", "All outlets together"] if row["Day"].startswith("2024-03-05")
    )
    assert day_row["Mean negativity"] == pytest.approx(mean(scores))


def test_the_nightly_dashboard_lists_the_highest_score_first_and_the_failed_source(analyst, rows_by_panel):
    scores = [row["scores"].get("acute_negativity", 0) for row in analyst.run_json_lines("export")]
    top_row = rows_by_panel["Last night", "High on acute_negativity"][0]
    assert top_row["scores.acute_negativity"] == pytest.approx(max(scores))
    (source_row,) = rows_by_panel["Last night", "Sources in trouble"]
    assert (source_row["Source"], source_row["State"]) == ("dead.example", "broken")
    assert rows_by_panel["Last night", "Sources that failed"] == [{"Sources that failed": 1}]


def test_a_criterion_that_is_not_scored_yet_gets_no_panel(analyst, rows_by_panel):
    analyst.append_settings("[criteria.later]")
    assert simulator.evaluate_panels(analyst).keys() == rows_by_panel.keys()
    assert "rescore" in analyst.invoke_command("kibana", "export", analyst.directory / "a.ndjson").stderr


@pytest.mark.parametrize(
    ("original", "replacement", "expected_error"),
    [
        ('"stored', '"cause', AssertionError),
        ('"stored', '"unknown', KeyError),
        ("scores.negativity > ", "negativity > ", AssertionError),
        ('"panel1:', '"panel99:', ValueError),
    ],
)
def test_the_simulator_detects_an_invalid_field_or_reference(analyst, original, replacement, expected_error):
    with analyst.open_workspace() as workspace:
        objects = dashboards.build(workspace.servers.index_prefix, [DashboardScore("negativity", 0.6)])
        corrupted_objects = [
            json.loads(json.dumps(saved_object).replace(original, replacement))
            if saved_object["type"] == "dashboard"
            else saved_object
            for saved_object in objects
        ]
        with pytest.raises(expected_error):
            simulator.KibanaSimulator(corrupted_objects, workspace.index.client.api).evaluate_panels()


@pytest.mark.parametrize("score_count", [1, 150])
def test_panels_fill_the_grid_without_overlap_for_any_number_of_scores(score_count):
    objects = dashboards.build(
        "press", [DashboardScore(f"score{number}", 0.6) for number in range(score_count)]
    )
    assert len({saved_object["id"] for saved_object in objects}) == len(objects)
    for dashboard in (saved_object for saved_object in objects if saved_object["type"] == "dashboard"):
        positions = [panel["gridData"] for panel in json.loads(dashboard["attributes"]["panelsJSON"])]
        cells = [
            cell
            for position in positions
            for cell in itertools.product(
                range(position["x"], position["x"] + position["w"]),
                range(position["y"], position["y"] + position["h"]),
            )
        ]
        assert sorted(cells) == list(itertools.product(range(48), range(len(cells) // 48)))
        assert len(positions) < 20


def test_the_queries_in_the_manual_run(analyst):
    queries = re.findall(r"^\| .+ \| `(.+)` \| (Articles|Crawls) \|$", MANUAL_PATH.read_text(), re.MULTILINE)
    assert len(queries) >= 15
    with analyst.open_workspace() as workspace:
        for query, view in queries:
            api = workspace.index.client.api
            index = workspace.index.get_alias(view.lower())
            api.count(
                index=index, body={"query": translate_kql(query, simulator.load_field_types(api, index))}
            )


def test_a_kql_filter_on_score_and_source_agrees_with_the_export(analyst):
    expected = sum(
        row["source"] == "grim.example" and row["scores"]["acute_negativity"] > 0.7
        for row in analyst.run_json_lines("export")
    )
    with analyst.open_workspace() as workspace:
        api = workspace.index.client.api
        index = workspace.index.get_alias("articles")
        query = translate_kql(
            "scores.acute_negativity > 0.7 and source: grim.example", simulator.load_field_types(api, index)
        )
        assert api.count(index=index, body={"query": query})["count"] == expected > 0
