"""Tests of the topic list and the topic page."""

from datetime import date, timedelta

import pytest

from pressgauge import jobs
from pressgauge.jobs.results.topics import CoverageEntry
from pressgauge.web.host import Role
from tests import news
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient


def parse_topic_names(page):
    return page.xpath(".//tbody/tr/th/a/text()")


def test_list_matches_the_topics_command_and_filters_by_query_parameters(read_only_user):
    client = WorkbenchClient(read_only_user, Role.VIEWER)
    topics = read_only_user.run_json("topics")
    assert parse_topic_names(client.load_page("/topics")) == [topic["name"] for topic in topics]
    english_topics = [topic for topic in topics if topic["language"] == "en"]
    english_topics.sort(key=lambda topic: -topic["weights"]["negativity"])
    assert parse_topic_names(client.load_page("/topics", language="en", sort="negativity")) == [
        topic["name"] for topic in english_topics
    ]
    matching_names = parse_topic_names(
        client.load_page("/topics", q=english_topics[0]["words"][0].upper(), sort="-trend")
    )
    assert english_topics[0]["name"] in matching_names
    assert len(matching_names) < len(english_topics)
    assert "No topic has these words" in client.load_page("/topics", q=INJECTION_PAYLOAD).text_content()


def test_topic_links_to_its_articles_and_shows_a_viewer_no_form(read_only_user):
    report = read_only_user.run_json("topics", "show", "en-1")
    page = WorkbenchClient(read_only_user, Role.VIEWER).load_page("/topics/en-1")
    urls = page.xpath(".//a/@href")
    assert f"/pressgauge/articles/{report['typical_articles'][0]['id']}" in urls
    day = report["by_day"][0]["of"]
    assert f"/pressgauge/search?topic=en-1&from={day}&to={day}" in urls
    assert page.xpath(".//*[@id='outlets']/tbody/tr/th/text()") == [
        entry["of"] for entry in report["by_outlet"]
    ]
    assert not page.xpath(".//form[@method='post']//button")
    empty_period_page = WorkbenchClient(read_only_user).load_page("/topics/en-1", to="1990-01-01")
    assert "Try a longer span" in empty_period_page.text_content()
    assert WorkbenchClient(read_only_user).get("/topics/en-999").status_code == 400


def test_name_and_rating_of_a_topic_survive_a_refit(user_with_topics):
    client = WorkbenchClient(user_with_topics, Role.RATER)
    (key,) = set(client.load_page("/topics/en-1").xpath(".//input[@name='key']/@value"))
    page = client.submit_form("/topics/en-1/name", key=key, name=INJECTION_PAYLOAD)
    assert page.findtext("h1") == INJECTION_PAYLOAD
    for path in ("/topics/en-1", "/topics", "/rate"):
        assert not client.load_page(path).xpath(".//script | .//img")

    for invalid_name in ("", "x" * 101, "a\0b"):
        response = client.post("/topics/en-1/name", data={"name": invalid_name})
        assert response.status_code == 400
        assert f'value="{invalid_name}"' in response.text
    criteria = ["negativity", "greenery"]
    response = client.post("/topics/en-1/ratings", data={"criterion": criteria, "rating": ["3", "12"]})
    assert "12 is not a rating" in response.text
    assert 'value="12"' in response.text
    assert user_with_topics.run_json("ratings", "list") == []

    page = client.submit_form("/topics/en-1/ratings", key=key, criterion=criteria, rating=["", "9"])
    assert page.text_content().count("not applied yet") == 1
    with user_with_topics.open_workspace() as workspace:
        jobs.pipeline.steps.apply_changes(workspace)
    page = client.load_page("/topics/en-1")
    assert "not applied yet" not in page.text_content()
    assert page.find_class("standings")[0].find_class("score")[-1].text == "0.90"

    user_with_topics.import_rows(news.make_articles(50, start=400))
    user_with_topics.run_command("fit")
    successor = next(
        topic for topic in user_with_topics.run_json("topics") if topic["weights"]["greenery"] > 0.8
    )
    page = client.load_page(f"/topics/{successor['id']}")
    assert INJECTION_PAYLOAD in page.get_element_by_id("lineage").text_content()
    assert "Rated by analyst 9" in page.text_content()
    assert "fitted anew" in client.post("/topics/en-1/name", data={"key": key, "name": "Late"}).text


def test_empty_workspace_shows_a_message(user):
    for path in ("/topics", "/rate", "/label"):
        assert "no articles" in WorkbenchClient(user).load_page(path).find_class("empty")[0].text_content()


def test_long_period_is_grouped_by_week_and_keeps_every_article():
    daily_entries = [
        CoverageEntry(str(date(2024, 1, 1) + timedelta(days=offset)), offset % 3, 10, offset % 3 / 10)
        for offset in range(200)
    ]
    coverage = jobs.results.topics.group_coverage_by_period(daily_entries, lambda _: 7)
    assert (coverage[0][0].first, coverage[-1][0].first, coverage[-1][0].last) == (
        date(2024, 1, 1),
        date(2024, 7, 12),
        date(2024, 7, 18),
    )
    assert sum(entry.share * entry.total_article_count for _, entry in coverage) == pytest.approx(
        sum(entry.weighted_article_count for entry in daily_entries)
    )
