"""The `topics` command and its subcommands."""

import pytest

from tests import news


@pytest.fixture(scope="module")
def trend_user(new_user):
    """A user with five weeks of uniform articles, and a spike in the last of crime articles with a new word."""
    user = new_user()
    baseline_rows = [
        row | {"published_at": f"2024-{1 + index % 35 // 31:02}-{1 + index % 35 % 31:02}"}
        for index, row in enumerate(news.make_articles(420))
    ]
    spike_rows = [
        news.make_article("crime", index, title=f"Heist {index}", published_at="2024-02-03")
        for index in range(1000, 1060)
    ]
    user.import_rows(baseline_rows + spike_rows)
    user.run_command("fit", "--topics", 4)
    return user


def test_a_rising_topic_has_a_forecast_and_its_new_words(trend_user):
    (crime_topic,) = trend_user.run_json("topics", "--rising")
    assert crime_topic["new_words"] == ["heist"]
    assert crime_topic["trend"]["usual"] == pytest.approx(0.25, abs=0.02)
    assert crime_topic["trend"]["usual"] <= crime_topic["trend"]["forecast"] <= crime_topic["trend"]["recent"]
    assert "heist" in trend_user.run_command("topics", "--rising")
    assert trend_user.run_json("topics", "--rising", "--to", "2024-01-30") == []


def test_a_topic_shows_its_articles_days_and_outlets(trend_user):
    topic_id = trend_user.run_json("topics")[0]["id"]
    report = trend_user.run_json("topics", "show", topic_id)
    assert {article["section"] for article in report["typical_articles"]} == {"crime"}
    assert [(entry["of"], round(entry["articles"])) for entry in report["by_outlet"]] == [
        ("grim.example", 165)
    ]
    assert max(report["by_day"], key=lambda entry: entry["share"])["of"] == "2024-02-03"
    assert (
        len(trend_user.run_json_lines("export", "--topic", topic_id))
        == len(trend_user.run_json("search", "--topic", topic_id, "--limit", 999))
        == 165
    )
    assert "█" in trend_user.run_command("topics", "show", topic_id)
    assert "no topic 'en-99'" in trend_user.expect_error("topics", "show", "en-99")


def test_renaming_a_topic_updates_the_index(trend_user):
    topic_id = trend_user.run_json("topics")[0]["id"]
    trend_user.run_command("search")
    trend_user.run_command("topics", "rename", topic_id, "Crime")
    with trend_user.open_workspace() as workspace:
        index = workspace.index
        query = {"term": {"topic": "Crime"}}
        response = index.client.api.count(index=index.get_alias("articles"), body={"query": query})
    assert response["count"] == 165
