import gzip
import logging
import os
from datetime import UTC, date, datetime, timedelta

import pytest

from pressgauge import jobs
from pressgauge.jobs.pipeline import housekeeping
from pressgauge.servers import logs
from pressgauge.servers.ports import find_free_port
from pressgauge.store import scoring_versions, vectors
from tests import news
from tests.crawler.mock_site import MockResponse, MockSite
from tests.jobs.annotation.test_rating_sheets import fill_csv


@pytest.fixture
def heartbeat_site(monkeypatch):
    with MockSite() as site:
        site.pages["/ping/hunter2"] = MockResponse("OK")
        monkeypatch.setenv("PRESSGAUGE_HEARTBEAT_URL", site.build_url("/ping/hunter2"))
        yield site


@pytest.fixture
def digest_days(monkeypatch):
    days = []
    monkeypatch.setattr(jobs.digest.notifications, "send_nightly_digest", lambda _, day: days.append(day))
    return days


def test_a_run_without_days_is_a_nightly_run_and_a_backfill_is_not(
    user, workspace, heartbeat_site, digest_days
):
    user.import_rows(news.make_articles(3))
    user.run_command("run", "--from", "2024-03-01", "--to", "2024-03-02")
    assert digest_days == []
    assert heartbeat_site.requested_paths == []
    assert housekeeping.find_last_successful_day(workspace) is None
    user.run_command("run")
    assert (
        digest_days
        == [housekeeping.find_last_successful_day(workspace)]
        == [datetime.now(UTC).date() - timedelta(days=1)]
    )
    assert heartbeat_site.requested_paths == ["/ping/hunter2"]


def test_a_run_whose_sources_all_fail_sends_its_digest_and_is_not_recorded(
    user, workspace, heartbeat_site, digest_days
):
    user.run_command("source", "add", f"http://127.0.0.1:{find_free_port()}/")
    assert "Every source failed" in user.expect_error("run")
    assert len(digest_days) == 1
    assert heartbeat_site.requested_paths == []
    assert housekeeping.find_last_successful_day(workspace) is None


def test_scores_and_aggregates_are_stored_while_the_search_server_is_down(
    user, heartbeat_site, digest_days, monkeypatch
):
    monkeypatch.setenv("PRESSGAUGE_SEARCH_URL", f"http://127.0.0.1:{find_free_port()}")
    user.import_rows(news.make_articles(8))
    assert "search server" in user.expect_error("run")
    with user.open_workspace() as workspace:
        assert (
            workspace.database.fetch_value("SELECT sum(articles) FROM outlet_days WHERE name = 'negativity'")
            > 0
        )
    assert (len(digest_days), heartbeat_site.requested_paths) == (1, [])


@pytest.mark.parametrize("is_reachable", [True, False])
def test_a_failed_heartbeat_does_not_fail_the_run_or_log_its_url(
    user, heartbeat_site, is_reachable, monkeypatch, caplog
):
    heartbeat_site.pages["/ping/hunter2"] = MockResponse("No", 500)
    if not is_reachable:
        monkeypatch.setenv("PRESSGAUGE_HEARTBEAT_URL", f"http://127.0.0.1:{find_free_port()}/hunter2")
    monkeypatch.setattr(logging.getLogger("pressgauge"), "handlers", [caplog.handler])
    with user.open_workspace() as workspace, caplog.at_level(logging.INFO):
        for day in (date(2024, 5, 2), date(2024, 5, 1), date(2024, 5, 1)):
            housekeeping.finish_nightly_run(workspace, day)
        assert housekeeping.find_last_successful_day(workspace) == date(2024, 5, 2)
    assert "heartbeat failed" in caplog.text
    assert "hunter2" not in caplog.text


def test_retention_deletes_old_versions_and_keeps_rated_named_and_rollback_models(user_with_topics, tmp_path):
    with user_with_topics.open_workspace() as workspace:
        database = workspace.database

        def refit_model(topic_count):
            jobs.topics.training.refit_models(workspace, force=True, count=topic_count)
            return scoring_versions.find_active_version(database).model_ids["en"]

        def load_model_ids():
            return set(database.fetch_column("SELECT id FROM models"))

        user_with_topics.run_command(
            "ratings", "add", fill_csv(user_with_topics, tmp_path / "sheet.csv", "9"), "--rater", "first"
        )
        (rated_id,) = load_model_ids()
        named_id = refit_model(4)
        user_with_topics.run_command("topics", "rename", "en-1", "Custom name")
        # The previous model's parent, the previous, the active.
        unused_id, *required_ids = map(refit_model, (5, 6, 7, 8))
        housekeeping.apply_retention(workspace)
        assert unused_id in load_model_ids()

        expected_outputs = (
            user_with_topics.run_command("export"),
            user_with_topics.run_command("ratings", "list"),
            user_with_topics.run_command("topics"),
        )
        database.execute(
            "UPDATE versions SET created_at = created_at - interval '181 days';"
            "UPDATE models SET fitted_at = fitted_at - interval '181 days'"
        )
        housekeeping.apply_retention(workspace)
        assert load_model_ids() == {rated_id, named_id, *required_ids}
        assert database.fetch_value("SELECT count(*) FROM versions") == 2
    assert (
        user_with_topics.run_command("export"),
        user_with_topics.run_command("ratings", "list"),
        user_with_topics.run_command("topics"),
    ) == expected_outputs
    user_with_topics.run_command("rollback")
    assert len(user_with_topics.run_json("topics")) == 7
    assert user_with_topics.run_json("topics", "show", "en-1")["topic"]["id"] == "en-1"


def test_retention_deletes_unused_vectors_and_old_pages_and_keeps_articles(user_with_topics):
    user_with_topics.import_rows([news.make_article("crime", 0, title="Corrected")])
    user_with_topics.run_command("rescore")
    with user_with_topics.open_workspace() as workspace:
        database = workspace.database
        for space in ("encoder-gone", "another kind"):
            vectors.save_vectors(database, space, {"key": b"12"})
        database.execute("""
            INSERT INTO pages SELECT age, '', '', '', '', '', '', '', now() - age * interval '1 day'
            FROM unnest('{29, 31}'::int[]) age;
            INSERT INTO crawls (url, at, through, listed, stored, skipped, blocked, gap)
            VALUES ('unlisted', '2020-01-01', '2020-01-01', 0, 0, '{}', false, false)
        """)
        housekeeping.apply_retention(workspace)
        assert dict(database.fetch_rows("SELECT space, count(*) FROM vectors GROUP BY 1")) == {
            scoring_versions.find_active_version(database).model_ids["en"]: 400,
            "another kind": 1,
        }
        assert database.fetch_column("SELECT article_id FROM pages") == ["29"]
        row_counts = [
            database.fetch_value(f"SELECT count(*) FROM {table}")
            for table in ("crawls", "articles", "revisions")
        ]
        assert row_counts == [0, 400, 1]


def test_an_open_log_is_compressed_and_old_logs_are_deleted(tmp_path):
    log_directory = tmp_path / "logs"
    old_log, new_log = (log_directory / "airflow" / run / "attempt=1.log" for run in ("old", "new"))
    for path in (old_log, new_log, log_directory / "idle.log"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("line")
    for path in (old_log, old_log.parent, new_log.parent, log_directory / "idle.log"):
        os.utime(path, (0, 0))
    with (log_directory / "postgres.log").open("ab", buffering=0) as server_log:
        server_log.write(b"x" * logs.ROTATION_THRESHOLD_BYTES)
        logs.rotate_and_expire_logs(log_directory, 30)
        server_log.write(b"later")
    (compressed_log,) = log_directory.glob("postgres.log.*.gz")
    assert gzip.decompress(compressed_log.read_bytes()) == b"x" * logs.ROTATION_THRESHOLD_BYTES
    assert (log_directory / "postgres.log").read_bytes() == b"later"
    assert (old_log.parent.exists(), new_log.exists(), (log_directory / "idle.log").exists()) == (
        False,
        True,
        True,
    )
