"""The DAGs on a real scheduler. The tests share one Airflow and one workspace, and each uses different days."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import pytest

from pressgauge import jobs
from pressgauge.servers.airflow import ADMIN_USERNAME
from pressgauge.store import nightly_runs, scores, scoring_versions
from tests import news
from tests.crawler.mock_site import MockResponse, MockSite
from tests.dags.cluster import AirflowCluster, WebhookServer, wait_until

NIGHTLY_DAG_ID = "pressgauge_nightly"
BACKFILL_DAY_COUNT = int(os.environ.get("PRESSGAUGE_TEST_BACKFILL_DAYS", "4"))
ONE_DAY = timedelta(days=1)


def publish_article(site, day, index=0):
    article = news.make_article("crime", day.toordinal() * 10 + index)
    text = article["text"].replace(". ", ".\n")
    return site.publish_article(f"/news/{day:%y%j}{index}", article["title"], f"{day}T12:00:00Z", text)


def list_stored_urls(user, day):
    return [row["url"] for row in user.run_json_lines("export", "--from", day, "--to", day)]


def count_ranked_articles(user, day):
    return sum(outlet["articles"] for outlet in user.run_json("outlets", "--from", day, "--to", day))


def load_active_version(user):
    with user.open_workspace() as workspace:
        return scoring_versions.find_active_version(workspace.database)


@pytest.fixture(scope="module")
def deployment(new_user, tmp_path_factory):
    """A running cluster, a scored workspace that monitors two mock sites, and a mock webhook."""
    user = new_user()
    cluster = AirflowCluster(tmp_path_factory.mktemp("cluster") / "state")
    with ExitStack() as stack, user.open_workspace() as workspace:
        daily_site = stack.enter_context(MockSite())
        post_site = stack.enter_context(MockSite())
        webhook = stack.enter_context(WebhookServer())
        stack.callback(cluster.stop_servers)
        with ThreadPoolExecutor() as pool:
            startup_future = pool.submit(cluster.start_servers, workspace.servers, webhook.env)
            user.import_rows(news.make_articles(320))
            user.run_command("rescore")
            startup_future.result()
        user.run_command("source", "add", daily_site.url, "--name", "Daily")
        user.run_command("source", "add", post_site.url, "--name", "Post")
        yield SimpleNamespace(
            user=user,
            cluster=cluster,
            api=cluster.api,
            daily_site=daily_site,
            post_site=post_site,
            webhook=webhook,
        )


def test_concurrent_backfill_nightly_run_and_refit_store_each_article_once_with_active_scores(deployment):
    user = deployment.user
    api = deployment.api
    sites = (deployment.daily_site, deployment.post_site)
    yesterday = datetime.now(UTC).date() - ONE_DAY
    backfill_days = [date(2024, 5, 1) + offset * ONE_DAY for offset in range(BACKFILL_DAY_COUNT)]
    missed_days = [yesterday - offset * ONE_DAY for offset in range(6)]
    sites_by_url = {publish_article(site, day): site for site in sites for day in backfill_days + missed_days}
    with user.open_workspace() as workspace:
        nightly_runs.record_nightly_run(workspace.database, yesterday - 6 * ONE_DAY)
    old_version = load_active_version(user)

    api.unpause_dag("pressgauge_refit")
    api.unpause_dag(NIGHTLY_DAG_ID)  # starts the latest scheduled run, with five missed days to catch up
    with ThreadPoolExecutor() as pool:
        backfill_future = pool.submit(
            api.run_backfill, NIGHTLY_DAG_ID, backfill_days[0], backfill_days[-1], max_active_runs=10
        )
        wait_until(lambda: list_stored_urls(user, backfill_days[0]) or backfill_future.done())
        refit_run = api.run_dag("pressgauge_refit", {"topics": 6, "force": True})
        backfill_future.result()
    [nightly_run] = api.wait_for_finished_runs(NIGHTLY_DAG_ID, run_type="scheduled")

    assert refit_run.state == "success"
    assert (nightly_run.state, nightly_run.task_states["digest"]) == ("success", "success")
    assert load_active_version(user).model_ids != old_version.model_ids
    rows = user.run_json_lines("export")
    assert sorted(row["url"] for row in rows if row["source"] in ("Daily", "Post")) == sorted(sites_by_url)
    assert all(
        site.requested_paths.count(url.removeprefix(site.build_url(""))) == 1
        for url, site in sites_by_url.items()
    )
    assert all(row["scores"] for row in rows)
    with user.open_workspace() as workspace:
        assert scores.list_outdated_ids(workspace.database, load_active_version(user).id) == []
        assert jobs.pipeline.housekeeping.find_last_successful_day(workspace) == yesterday
        response = workspace.index.client.api.search(
            index=workspace.index.get_alias("articles"), body={"size": 1000}
        )
    assert {hit["_id"]: hit["_source"]["scores"] for hit in response["hits"]["hits"]} == {
        row["id"]: row["scores"] for row in rows
    }
    digest, heartbeat = deployment.webhook.received_messages
    assert (digest["attachments"][0]["filename"], heartbeat) == (f"digest-{yesterday}.html", "heartbeat")
    backfill_runs = api.wait_for_finished_runs(NIGHTLY_DAG_ID, run_type="backfill")
    assert {run.task_states["digest"] for run in backfill_runs} == {"skipped"}
    assert all(worker.list_task_logs("run_id=*") for worker in deployment.cluster.workers)
    assets = api.call_endpoint("GET", "assets")["assets"]
    assert {asset["name"] for asset in assets if asset["last_asset_event"]["id"]} == {
        "pressgauge_articles",
        "pressgauge_scores",
        "pressgauge_findings",
        "pressgauge_index",
    }


def test_a_backfill_from_the_ui_collects_a_late_article_for_its_day(deployment, page):
    day = date(2024, 3, 2)
    initial_count = count_ranked_articles(deployment.user, day)
    late_url = publish_article(deployment.daily_site, day)
    publish_article(deployment.daily_site, day + ONE_DAY)
    publish_article(
        deployment.post_site, day - ONE_DAY
    )  # else its listings cannot show that the day is complete
    deployment.api.unpause_dag(NIGHTLY_DAG_ID)
    wait_until(
        lambda: all(backfill["completed_at"] for backfill in deployment.api.list_backfills(NIGHTLY_DAG_ID))
    )

    page.goto(f"{deployment.cluster.url}/dags/{NIGHTLY_DAG_ID}")
    page.locator("input[name=username]").fill(ADMIN_USERNAME)
    page.locator("input[name=password]").fill(deployment.cluster.password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_test_id("trigger-dag-button").click()
    page.get_by_text("Names or URLs, one on each line").wait_for()
    page.get_by_text("Run this Dag for a range of dates").click()
    page.get_by_text("Reprocess Behavior").wait_for()
    for date_input in page.get_by_test_id("datetime-input").all()[:2]:
        date_input.click()
        page.get_by_placeholder("YYYY/MM/DD").fill(f"{day:%Y/%m/%d}")
        date_input.click()
        page.get_by_placeholder("YYYY/MM/DD").wait_for(state="detached")
    page.get_by_text("1 run will be triggered.").wait_for()
    page.get_by_role("button", name="Run Backfill").click()
    page.get_by_text("Backfill generated").first.wait_for()
    page.close()

    [run] = deployment.api.wait_for_finished_runs(NIGHTLY_DAG_ID, run_id_pattern=f"backfill__{day + ONE_DAY}")
    assert run.state == "success"
    assert late_url in list_stored_urls(deployment.user, day)
    assert not any(
        url.startswith(deployment.daily_site.url) for url in list_stored_urls(deployment.user, day + ONE_DAY)
    )
    assert count_ranked_articles(deployment.user, day) == initial_count + 1


def test_an_unknown_source_parameter_fails_without_a_retry_and_sends_a_notification(deployment):
    deployment.api.unpause_dag(NIGHTLY_DAG_ID)
    run = deployment.api.run_dag(NIGHTLY_DAG_ID, {"sources": ["Dayly"]})
    assert (run.state, run.task_states["plan"]) == ("failed", "failed")
    log_pattern = f"run_id={run.id}/task_id=plan/*.log"
    attempt_logs = [
        log for worker in deployment.cluster.workers for log in worker.list_task_logs(log_pattern)
    ]
    assert len(attempt_logs) == 1
    messages = deployment.webhook.received_messages
    [notification] = wait_until(
        lambda: [message for message in messages if "failed at plan" in str(message)], timeout_seconds=60
    )
    assert "did you mean 'Daily'?" in notification["message"]


def test_a_manual_run_succeeds_after_a_worker_is_killed_during_the_crawl(deployment):
    day = date(2023, 8, 9)
    site = deployment.daily_site
    workers = deployment.cluster.workers
    urls = [publish_article(site, day, index) for index in range(3)]
    publish_article(site, day + ONE_DAY)
    publish_article(deployment.post_site, day)
    path = urls[-1].removeprefix(site.build_url(""))
    request_received = threading.Event()
    worker_killed = threading.Event()
    article_html = site.pages[path]

    def respond_after_kill():
        request_received.set()
        worker_killed.wait(600)
        return MockResponse(article_html)

    site.pages[path] = respond_after_kill
    deployment.api.unpause_dag(NIGHTLY_DAG_ID)
    deployment.api.wait_for_finished_runs(NIGHTLY_DAG_ID, run_type="scheduled")
    initial_message_count = len(deployment.webhook.received_messages)
    parameters = {"first_day": str(day), "last_day": str(day), "sources": ["Daily"]}
    with ThreadPoolExecutor() as pool:
        run_future = pool.submit(deployment.api.run_dag, NIGHTLY_DAG_ID, parameters)
        assert request_received.wait(600)
        crawling_worker, other_worker = sorted(
            workers, key=lambda worker: not worker.list_task_logs("run_id=manual*/task_id=crawl")
        )
        crawling_worker.kill_processes()
        worker_killed.set()
        run = run_future.result()

    assert run.state == "success"
    assert other_worker.list_task_logs(f"run_id={run.id}/task_id=crawl/*/attempt=2.log")
    rows = deployment.user.run_json_lines("export", "--from", day, "--to", day + ONE_DAY)
    assert sorted(row["url"] for row in rows if row["scores"]) == urls
    assert len(deployment.webhook.received_messages) == initial_message_count
