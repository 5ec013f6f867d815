"""Tests of source health, as `pressgauge source list` reports it."""

import json
from datetime import date, timedelta

import pytest

from pressgauge.config.sources import SourceSettings
from pressgauge.jobs.collecting.health import HealthState, load_source_health
from pressgauge.outcomes import Outcome
from pressgauge.servers.ports import find_free_port
from tests.crawler.mock_site import MockResponse, MockSite, make_article_text


@pytest.fixture
def site(user):
    with MockSite() as site:
        user.run_command("source", "add", site.url)
        yield site


def load_state_and_cause(user):
    source = user.run_json("source", "list")[0]
    return source["state"], source["cause"]


def publish_articles(site, day, article_count, line_count=1):
    for number in range(article_count):
        title = f"Council news {day} part {number}"
        text = "\n".join(
            f"In note {line}: {make_article_text(title)}".replace("\n", f" ({line}) ")
            for line in range(line_count)
        )
        site.publish_article(f"/{day}/{number}", title, f"{day}T12:00:00Z", text)


def test_source_is_quiet_with_an_empty_feed_and_healthy_with_articles(user, site):
    assert load_state_and_cause(user)[0] == "not crawled"
    user.run_command("run")
    assert load_state_and_cause(user) == ("quiet", "it lists no article")
    publish_articles(site, date(2024, 5, 5), 1)
    user.run_command("run")
    user.run_command("run")
    assert load_state_and_cause(user) == ("healthy", "")


def test_source_is_blocked_after_403_and_broken_when_unreachable(user, site):
    site.pages["/feed.xml"] = MockResponse("No", 403)
    user.run_command("source", "add", f"http://127.0.0.1:{find_free_port()}/")
    user.expect_error("run")
    assert [source["state"] for source in user.run_json("source", "list")] == ["blocked", "broken"]
    assert "403" in load_state_and_cause(user)[1]


def test_source_stays_broken_while_its_rule_matches_nothing(user, site):
    user.append_settings('rules = { body = "article" }')
    publish_articles(site, date(2024, 5, 5), 1)
    user.run_command("run")
    publish_articles(site, date(2024, 5, 6), 1)
    site.pages["/2024-05-06/0"] = site.pages["/2024-05-06/0"].replace("article>", "main>")
    for _ in range(2):
        user.invoke_command("run")
        state, cause = load_state_and_cause(user)
        assert (state, "rule " in cause) == ("broken", True)


def test_volume_drop_is_detected_within_two_days_and_a_weekend_is_not_a_drop(user, site):
    monday = date(2024, 4, 29)
    for day in (monday + timedelta(days=offset) for offset in range(14)):
        publish_articles(site, day, 1 if day.weekday() > 4 else 6)
    user.run_command("run", "--to", "2024-05-12")
    assert load_state_and_cause(user)[0] == "healthy"
    publish_articles(site, date(2024, 5, 14), 1)
    assert (
        "is quiet: 1 articles in the two days to 2024-05-14, against 12"
        in user.invoke_command("run", "--to", "2024-05-14").stderr
    )


def test_drop_in_text_length_is_detected_by_the_same_run(user, site):
    publish_articles(site, date(2024, 5, 5), 5, line_count=6)
    user.run_command("run")
    publish_articles(site, date(2024, 5, 6), 3)
    user.run_command("run")
    state, cause = load_state_and_cause(user)
    assert (state, "of their usual length" in cause) == ("broken", True)


def test_a_few_short_articles_among_long_ones_are_not_a_drop(user, site):
    publish_articles(site, date(2024, 5, 5), 5, line_count=6)
    user.run_command("run")
    publish_articles(site, date(2024, 5, 6), 2)
    publish_articles(site, date(2024, 5, 7), 1, line_count=6)
    user.run_command("run")
    assert load_state_and_cause(user)[0] == "healthy"


def test_pages_forbidden_by_robots_txt_do_not_break_a_source_with_nothing_new(user, site):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /2024-05-06/"
    publish_articles(site, date(2024, 5, 5), 1)
    publish_articles(site, date(2024, 5, 6), 3)
    user.run_command("run")
    user.run_command("run")
    assert user.run_json("source", "list")[0]["skipped"] == {"forbidden by robots.txt": 6}
    assert load_state_and_cause(user)[0] == "healthy"


@pytest.mark.parametrize("misleading_text", [None, "over the page limit for one crawl", "rule for the body"])
def test_stored_skips_are_classified_by_code_whatever_the_outcome_text(
    workspace, monkeypatch, misleading_text
):
    cases = [  # `crawls.skipped`, `crawls.blocked` and the expected state
        ({"outside the days asked for": 9}, False, HealthState.QUIET),
        ({"not an article, but a page of links": 9}, False, HealthState.QUIET),
        ({"a post without words": 9}, False, HealthState.QUIET),
        ({"over the page limit for one crawl": 9}, False, HealthState.QUIET),
        ({"over the time limit for one crawl": 9}, False, HealthState.QUIET),
        ({"over the limit on following links": 9}, False, HealthState.QUIET),
        ({"left for the next crawl after repeated failures": 9}, False, HealthState.QUIET),
        ({"feed or sitemap: HTTP 500": 9}, False, HealthState.QUIET),
        ({"forbidden by robots.txt": 9}, False, HealthState.QUIET),
        ({"forbidden by robots.txt": 1}, True, HealthState.BLOCKED),
        ({"HTTP 404": 2}, False, HealthState.QUIET),
        ({"HTTP 404": 2, "extraction failed (it crashed)": 1}, False, HealthState.BROKEN),
        ({"rule for the date matches nothing": 1}, False, HealthState.BROKEN),
        ({"an unrecognized text": 3}, False, HealthState.BROKEN),
    ]
    if misleading_text:
        monkeypatch.setattr(Outcome, "__str__", lambda _: misleading_text)
    sources = [SourceSettings(name="Daily", url=f"https://{index}.example/") for index in range(len(cases))]
    for source, (skip_counts, is_blocked, _) in zip(sources, cases, strict=True):
        workspace.database.execute(
            "INSERT INTO crawls (url, at, through, listed, stored, skipped, blocked, gap) "
            "VALUES (%s, now(), current_date, 9, 0, %s, %s, false)",
            [source.url, json.dumps(skip_counts), is_blocked],
        )
    states = [health.state for health in load_source_health(workspace, sources)]
    assert states == [expected_state for *_, expected_state in cases]
