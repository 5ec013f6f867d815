"""Tests of the record of each source's days, and of the catching up, backfill results and health that it decides."""

from datetime import UTC, date, datetime, time, timedelta

import pytest
import time_machine

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.crawler.state import SourceReport
from pressgauge.errors import UserError
from pressgauge.jobs.collecting import coverage, health
from pressgauge.jobs.pipeline import dag_runs
from pressgauge.outcomes import Outcome, OutcomeCode
from tests.crawler.mock_site import MockResponse, MockSite, make_sitemap

FIRST_DAY = datetime.now(UTC).date() - timedelta(days=60)
TOO_SHORT = Outcome(OutcomeCode.LISTING_TOO_SHORT)
HTTP_503 = Outcome(OutcomeCode.HTTP_ERROR, http_status=503)


def get_day(offset):
    return FIRST_DAY + timedelta(days=offset)


def travel_to_day(offset, hour=1):
    return time_machine.travel(datetime.combine(get_day(offset), time(hour), UTC))


def record_reports(workspace, reports, period=None, is_polling=False):
    """Save `reports` as a crawl does, by default a nightly one. Return the first day to crawl by source URL."""
    period = period or Period(coverage.get_today(workspace) - timedelta(days=3))
    sources = [report.source for report in reports]
    recorder = coverage.CoverageRecorder(workspace, sources, period, is_polling=is_polling)
    for report in reports:
        recorder.record_report(report)
    health.save_crawl_reports(workspace, reports, period)
    return recorder.first_days


@pytest.fixture
def source(workspace):
    return jobs.collecting.sources.add_source(workspace, "https://daily.example/", "Daily")


@pytest.fixture
def record_crawl(workspace, source):
    """A function that records a crawl of `source` on the day at `offset`, and returns the offset of its first day."""

    def record_crawl(offset, failure=None, missed=None, is_polling=False):
        missed_days = {get_day(day_offset): outcome for day_offset, outcome in (missed or {}).items()}
        report = SourceReport(source, 1, {}, failure, missed_days=missed_days)
        with travel_to_day(offset):
            return (record_reports(workspace, [report], is_polling=is_polling)[source.url] - FIRST_DAY).days

    return record_crawl


def load_states(workspace, source, first_offset, last_offset):
    days = coverage.load_source_days(workspace, source, get_day(first_offset), get_day(last_offset))
    return [day.state for day in days]


def test_day_is_complete_only_after_it_ends_and_stays_complete(workspace, source, record_crawl):
    record_crawl(0)
    assert load_states(workspace, source, -9, 1) == [*["complete"] * 3, "partial", "missing"]
    record_crawl(1, is_polling=True)
    assert load_states(workspace, source, 0, 0) == ["partial"]
    record_crawl(1)
    record_crawl(2, "HTTP 503")
    assert load_states(workspace, source, -1, 1) == ["complete", "complete", "missing"]


def test_day_that_ends_during_a_crawl_is_not_complete(workspace, source):
    with travel_to_day(0, hour=23):
        recorder = coverage.CoverageRecorder(workspace, [source], Period(get_day(-1)), is_polling=False)
    with travel_to_day(1):
        recorder.record_report(SourceReport(source, 0, {}, None))
    assert load_states(workspace, source, -1, 0) == ["complete", "partial"]


def test_missed_day_is_partial_with_articles_and_missing_without(user, record_crawl):
    user.import_rows([{"title": "Flood", "source": "Daily", "published_at": f"{get_day(-1)}T12:00:00Z"}])
    record_crawl(0, missed={-2: HTTP_503, -1: HTTP_503})
    days = user.run_json("source", "days", "Daily")
    assert [(day["day"], day["state"], day["cause"], day["articles"]) for day in days[:3]] == [
        (str(get_day(-3)), "complete", "", 0),
        (str(get_day(-2)), "missing", "HTTP 503", 0),
        (str(get_day(-1)), "partial", "HTTP 503", 1),
    ]
    assert "no crawl has covered it" in user.run_command("source", "days", "Daily", "--last", "2")


def test_catching_up_stops_after_the_attempt_limit_which_an_outage_does_not_use(record_crawl):
    record_crawl(0)
    assert [record_crawl(offset, "HTTP 503") for offset in range(1, 13)] == [-2] * 12
    assert [record_crawl(offset, missed={0: TOO_SHORT}) for offset in range(13, 22)] == [*[-2] * 7, 17, 18]


def test_catching_up_after_downtime_is_limited_to_30_days(workspace, source, record_crawl):
    record_crawl(0)
    assert record_crawl(50) == 20 - 2
    assert load_states(workspace, source, 19, 20) == ["missing", "complete"]


def test_workspace_without_a_record_catches_up_from_its_last_nightly_run(workspace, source, record_crawl):
    jobs.pipeline.housekeeping.finish_nightly_run(workspace, get_day(-1))
    assert record_crawl(9, missed=dict.fromkeys(range(9), TOO_SHORT)) == -2
    assert load_states(workspace, source, -9, 8) == []


def test_frozen_feed_is_named_even_while_links_give_articles(workspace, source):
    outcome = Outcome(OutcomeCode.LINK_SOURCE_FAILED, cause=Outcome(OutcomeCode.LISTING_STALE))
    record_reports(workspace, [SourceReport(source, 5, {outcome: 1}, None)])
    [result] = health.load_source_health(workspace, [source])
    assert (result.state, "stopped updating" in result.cause) == ("healthy", True)


def test_source_is_healthy_only_while_its_recent_days_are_complete(workspace, source, record_crawl):
    def load_health(offset):
        with travel_to_day(offset):
            [result] = health.load_source_health(workspace, [source])
        return result.state, result.cause

    record_crawl(59, missed={57: HTTP_503, 58: HTTP_503})
    assert load_health(59) == ("incomplete", f"missing on {get_day(57)} to {get_day(58)}: HTTP 503")
    record_crawl(60)
    assert load_health(61) == ("healthy", "")
    assert load_health(65)[0] == "incomplete"


@pytest.mark.parametrize("runner", ["airflow", "command"])
def test_every_article_comes_after_one_of_two_sites_is_down_for_five_nights(workspace, runner):
    def run_nightly_crawl():
        if runner == "command":
            jobs.collecting.crawl.crawl_all_sources(workspace, Period())
            return
        [shard] = dag_runs.plan_crawl_shards(workspace, None, dag_runs.RunParameters(), is_backfill=False)
        dag_runs.check_crawl_results([dag_runs.crawl_shard(workspace, shard)], is_nightly_run=True)
        jobs.pipeline.housekeeping.finish_nightly_run(workspace, shard.report_day)

    with MockSite() as stable_site, MockSite() as failing_site:
        jobs.collecting.sources.add_source(workspace, stable_site.url, "Stable")
        source = jobs.collecting.sources.add_source(workspace, failing_site.url, "Failing")
        pages = failing_site.pages
        for offset in range(7):
            failing_site.pages = pages
            failing_site.publish_article(f"/a/{offset}", f"Story {offset}", f"{get_day(offset)}T12:00:00Z")
            if 1 <= offset <= 5:
                failing_site.pages = dict.fromkeys(pages, MockResponse("Unavailable", 503))
            if offset == 6:
                assert load_states(workspace, source, 1, 5) == ["missing"] * 5
            with travel_to_day(offset + 1):
                run_nightly_crawl()
    days = coverage.load_source_days(workspace, source, get_day(1), get_day(6))
    assert [(day.state, day.article_count) for day in days] == [("complete", 1)] * 6


def test_backfill_fails_while_the_sitemap_answers_500(user, workspace):
    day = date(2024, 5, 5)
    shard = dag_runs.CrawlShard(period=Period(day, day), report_day=None, source_names=["Daily"])
    with MockSite() as site:
        user.run_command("source", "add", site.url, "--name", "Daily")
        old_url = site.publish_article("/a/old", "Old flood", f"{day}T12:00:00Z")
        site._feed_entries.clear()
        now = datetime.now(UTC).isoformat()
        new_url = site.publish_article("/a/new", "New flood", now)
        site.pages["/robots.txt"] = f"Sitemap: {site.build_url('/sitemap.xml')}"
        site.pages["/sitemap.xml"] = MockResponse("Error", 500)
        with pytest.raises(UserError, match=r"Daily: missing on 2024-05-05: .*HTTP 500"):
            dag_runs.backfill_shard(workspace, shard)
        assert "missing on 2024-05-05" in user.expect_error("run", "--from", day, "--to", day)
        assert user.run_json("source", "list")[0]["state"] == "incomplete"
        site.pages["/sitemap.xml"] = make_sitemap(
            {site.build_url("/a/older"): "2024-05-01", old_url: f"{day}T12:00:00Z", new_url: now}
        )
        dag_runs.backfill_shard(workspace, shard)
    assert user.run_json("source", "days", "Daily")[0]["state"] == "complete"
