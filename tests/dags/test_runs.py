"""The planning, sharding and checks of each type of nightly DAG run, without a scheduler."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta

import pytest

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.config.sources import SourceSettings
from pressgauge.errors import UserError
from pressgauge.jobs.pipeline import dag_runs
from pressgauge.jobs.pipeline.dag_runs import CrawlShardResult, RunParameters
from pressgauge.servers.ports import find_free_port
from pressgauge.store import work_queue
from tests import news
from tests.crawler.mock_site import MockSite
from tests.dags.cluster import wait_until

ONE_DAY = timedelta(days=1)
MAY_5 = date(2024, 5, 5)


def plan_shards(workspace, day=None, is_backfill=False, **parameters):
    interval_start = datetime.combine(day, time(), workspace.settings.zone_info) if day else None
    return dag_runs.plan_crawl_shards(
        workspace, interval_start, RunParameters(**parameters), is_backfill=is_backfill
    )


def add_sources(workspace, source_count):
    sources = [
        SourceSettings(name=f"S{index}", url=f"https://s{index}.example/") for index in range(source_count)
    ]
    jobs.collecting.sources.append_sources(workspace, sources)


def test_a_backfill_run_uses_its_interval_day_in_the_workspace_time_zone_and_ignores_the_parameters(
    user, workspace
):
    user.edit_settings('"UTC"', '"Asia/Seoul"')
    midnight_in_seoul = datetime(2024, 5, 4, 15, tzinfo=UTC)
    [shard] = dag_runs.plan_crawl_shards(
        workspace, midnight_in_seoul, RunParameters(first_day="2020-01-01"), is_backfill=True
    )
    assert (shard.period, shard.report_day) == (Period(MAY_5, MAY_5), None)
    assert dag_runs.CrawlShard(**shard.model_dump(mode="json")) == shard


def test_a_nightly_run_plans_the_last_three_days_and_today(workspace):
    yesterday = jobs.pipeline.housekeeping.get_yesterday(workspace)
    [shard] = plan_shards(workspace, yesterday)
    assert (shard.report_day, shard.period) == (yesterday, Period(yesterday - 2 * ONE_DAY))
    assert plan_shards(workspace) == [shard]


def test_only_an_unfiltered_run_for_yesterday_has_a_report_day(workspace):
    add_sources(workspace, 2)
    yesterday = jobs.pipeline.housekeeping.get_yesterday(workspace)
    for [shard], expected_period in [
        (plan_shards(workspace, MAY_5), Period(MAY_5, MAY_5)),  # an old run that was cleared
        (plan_shards(workspace, yesterday, is_backfill=True), Period(yesterday, yesterday)),
        (plan_shards(workspace, last_day=MAY_5), Period(MAY_5, MAY_5)),
        (plan_shards(workspace, first_day=MAY_5), Period(MAY_5, yesterday + ONE_DAY)),
        (plan_shards(workspace, sources=["S1"]), Period(yesterday - 2 * ONE_DAY)),
    ]:
        assert (shard.period, shard.report_day) == (expected_period, None)
    assert plan_shards(workspace, sources=[" s1.example ", ""])[0].source_names == ["S1"]
    assert plan_shards(workspace, sources=[""])[0].report_day == yesterday


def test_invalid_run_parameters_raise_user_error(workspace):
    add_sources(workspace, 2)
    jobs.collecting.sources.set_source_paused(workspace, "S0", paused=True)
    for parameters, expected_message in [
        ({"first_day": MAY_5, "last_day": MAY_5 - ONE_DAY}, "is after 2024-05-04"),
        ({"first_day": "2999-01-01"}, "is after"),
        ({"sources": ["Nobody"]}, "There is no source"),
        ({"sources": ["S0"]}, "is paused"),
    ]:
        with pytest.raises(UserError, match=expected_message):
            plan_shards(workspace, **parameters)


@pytest.mark.parametrize(("source_count", "expected_shard_count"), [(9, 1), (35, 4), (400, 16)])
def test_each_source_is_in_one_shard_with_the_other_sources_of_its_site(
    workspace, source_count, expected_shard_count
):
    add_sources(workspace, source_count)
    jobs.collecting.sources.add_source(workspace, "https://s3.example/sport", "Sport")
    names_by_shard = [shard.source_names for shard in plan_shards(workspace)]
    assert len(names_by_shard) == expected_shard_count
    assert sorted(name for names in names_by_shard for name in names) == sorted(
        source.name for source in workspace.settings.sources
    )
    assert any({"S3", "Sport"} <= set(names) for names in names_by_shard)


def test_the_scoring_shard_count_grows_with_the_queue(workspace):
    shard_counts = []
    for queued_count in (0, 5000, 12_000, 60_000):
        work_queue.enqueue_keys(
            workspace.database, work_queue.Stage.PREPROCESS, map(str, range(queued_count))
        )
        shard_counts.append(dag_runs.count_scoring_shards(workspace))
    assert shard_counts == [1, 1, 3, 8]


def test_concurrent_scoring_shards_give_the_same_results_as_one(user, read_only_user, monkeypatch):
    monkeypatch.setattr(jobs.preprocessing.lemmatization, "PREPROCESSING_BATCH_SIZE", 50)
    monkeypatch.setattr(jobs.scoring.scorers, "SCORING_BATCH_SIZE", 50)
    user.import_rows(news.make_articles(400) + news.make_articles(320, language="ru"))

    def run_shard(_):
        with user.open_workspace() as workspace:
            dag_runs.run_scoring_shard(workspace)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run_shard, range(3)))
    assert user.run_command("export") == read_only_user.run_command("export")


def test_a_nightly_run_fails_if_all_sources_fail_and_another_run_if_any_does():
    failure = CrawlShardResult(source_count=1, failures=["Gone: unknown host"])
    success = CrawlShardResult(source_count=1, failures=[])
    dag_runs.check_crawl_results([failure, success], is_nightly_run=True)
    dag_runs.check_crawl_results([CrawlShardResult(source_count=0, failures=[])], is_nightly_run=True)
    for crawl_results, is_nightly_run in [([failure, failure], True), ([failure, success], False)]:
        with pytest.raises(UserError, match="Gone: unknown host"):
            dag_runs.check_crawl_results(crawl_results, is_nightly_run=is_nightly_run)


def test_a_backfill_with_an_unreachable_source_fails_after_indexing_the_others(user, workspace):
    with MockSite() as site:
        site.publish_article("/flood", "Flood hits town", f"{MAY_5}T12:00:00Z")
        user.run_command("source", "add", site.url)
        user.run_command("source", "add", f"http://127.0.0.1:{find_free_port()}/", "--name", "Gone")
        with pytest.raises(UserError, match="1 of 2 sources failed"):
            dag_runs.backfill_shard(workspace, *plan_shards(workspace, MAY_5, is_backfill=True))
    assert workspace.index.client.api.count(index=workspace.index.get_alias("articles"))["count"] == 1


def test_crawls_of_one_site_are_serialized(user, workspace):
    request_received = threading.Event()
    response_allowed = threading.Event()

    def crawl_day(day):
        with user.open_workspace() as thread_workspace:
            return jobs.collecting.crawl.crawl_all_sources(thread_workspace, Period(day, day))

    with MockSite() as site, ThreadPoolExecutor() as pool:
        for day in (MAY_5, MAY_5 + ONE_DAY):
            site.publish_article(f"/{day.day}", f"Flood day {day.day}", f"{day}T12:00:00Z")
        article_html = site.pages["/5"]

        def respond_when_allowed():
            request_received.set()
            response_allowed.wait(60)
            return article_html

        site.pages["/5"] = respond_when_allowed
        user.run_command("source", "add", site.url)
        first_crawl = pool.submit(crawl_day, MAY_5)
        assert request_received.wait(60)
        paths_before_second_crawl = list(site.requested_paths)
        second_crawl = pool.submit(crawl_day, MAY_5 + ONE_DAY)
        lock_waiter_count_sql = (
            "SELECT count(*) FROM pg_stat_activity "
            "WHERE wait_event = 'advisory' AND datname = current_database()"
        )
        wait_until(lambda: workspace.database.fetch_value(lock_waiter_count_sql), timeout_seconds=60)
        assert jobs.collecting.crawl.poll_due_sources(workspace) == 0
        assert site.requested_paths == paths_before_second_crawl
        response_allowed.set()
        assert (first_crawl.result(), second_crawl.result()) == (1, 1)
