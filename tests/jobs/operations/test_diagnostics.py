"""`pressgauge doctor`."""

import json
from datetime import timedelta

import pytest

from pressgauge import jobs
from pressgauge.config.criteria import ScoringSettings
from pressgauge.jobs.workspace import create_workspace
from pressgauge.servers.ports import find_free_port
from pressgauge.store import scoring_versions
from pressgauge.text.encoder import load_encoder
from tests import news
from tests.conftest import CliUser
from tests.crawler.mock_site import MockResponse, MockSite


def run_doctor(user):
    """Run `doctor --json`. Return the state of each check's first result by check name, and the output."""
    command_result = user.invoke_command("doctor", "--json")
    results = json.loads(command_result.stdout)
    assert bool(command_result.exit_code) == any(result["state"] == "failed" for result in results)
    assert all(result["remedy"] for result in results if result["state"] in ("failed", "warning"))
    return {result["check"]: result["state"] for result in reversed(results)}, command_result.output


@pytest.fixture(autouse=True)
def _no_disk_space_warning(monkeypatch):
    monkeypatch.setattr(jobs.operations.diagnostics, "LOW_DISK_WARNING_BYTES", 0)


def test_new_workspace_passes_without_starting_a_server(tmp_path):
    create_workspace(tmp_path)
    assert "nothing is stored yet" in CliUser(tmp_path).run_command("doctor")
    assert [path.name for path in tmp_path.iterdir()] == ["pressgauge.toml"]


def test_invalid_setting_and_full_disk_are_both_reported(user, monkeypatch):
    user.edit_settings("timezone", "timezon")
    for constant_name in ("LOW_DISK_WARNING_BYTES", "MIN_FREE_BYTES"):
        monkeypatch.setattr(jobs.operations.diagnostics, constant_name, 10**18)
    states, output = run_doctor(user)
    assert (states["configuration"], states["disk"], states["night"]) == ("failed", "failed", "skipped")
    assert "did you mean 'timezone'" in output


def test_every_unreachable_server_is_reported_without_its_password(user, monkeypatch):
    for name in ("DATABASE", "SEARCH", "AIRFLOW", "KIBANA"):
        scheme = "postgresql" if name == "DATABASE" else "http"
        monkeypatch.setenv(f"PRESSGAUGE_{name}_URL", f"{scheme}://user:hunter2@127.0.0.1:{find_free_port()}")
    states, output = run_doctor(user)
    failed_checks = {name for name, state in states.items() if state == "failed"}
    assert failed_checks == {"Postgres", "search", "Airflow", "Kibana"}
    assert "hunter2" not in output
    assert "the check ended in" not in output


@pytest.mark.parametrize(
    ("scheduler_status", "kibana_level", "expected_state"),
    [("healthy", "available", "ok"), ("unhealthy", "critical", "failed")],
)
def test_airflow_and_kibana_states_follow_their_health_endpoints(
    user, monkeypatch, scheduler_status, kibana_level, expected_state
):
    statuses = {"metadatabase": "healthy", "dag_processor": "healthy", "scheduler": scheduler_status}
    with MockSite() as site:
        site.pages["/api/v2/monitor/health"] = MockResponse(
            json.dumps({component: {"status": status} for component, status in statuses.items()})
        )
        site.pages["/api/status"] = MockResponse(json.dumps({"status": {"overall": {"level": kibana_level}}}))
        for name in ("AIRFLOW", "KIBANA"):
            monkeypatch.setenv(f"PRESSGAUGE_{name}_URL", site.url)
        states, _ = run_doctor(user)
    assert states["Airflow"] == states["Kibana"] == expected_state


def test_stale_nightly_run_fails_until_the_next_run(user, workspace):
    user.import_rows(news.make_articles(3))
    jobs.pipeline.housekeeping.finish_nightly_run(
        workspace, jobs.pipeline.housekeeping.get_yesterday(workspace) - timedelta(days=2)
    )
    states, _ = run_doctor(user)
    assert (states["night"], states["backlog"], states["search"]) == ("failed", "warning", "warning")
    user.run_command("run")
    assert {name for name, state in run_doctor(user)[0].items() if state != "ok"} == {"Airflow"}
    workspace.database.execute("UPDATE nights SET finished_at = now() - interval '31 hours'")
    assert "night" in user.expect_error("doctor")


def test_sources_without_any_successful_nightly_run_fail(user, workspace):
    user.run_command("source", "add", f"http://127.0.0.1:{find_free_port()}/")
    assert run_doctor(user)[0]["night"] == "ok"
    user.expect_error("run")
    workspace.database.execute("UPDATE settings SET saved_at = now() - interval '2 days'")
    states, output = run_doctor(user)
    assert states["night"] == states["sources"] == "failed"
    assert "is broken" in output


def test_encoder_is_loaded_and_compared_with_that_of_the_active_version(new_user):
    user = new_user(encoder=True)
    assert run_doctor(user)[0]["encoder"] == "warning"
    with user.open_workspace() as workspace:
        version_id = scoring_versions.save_version(
            workspace.database, "any", 1, {}, load_encoder(ScoringSettings().encoder).id, False, "{}"
        )
        scoring_versions.activate_version(workspace.database, version_id, "any")
        assert run_doctor(user)[0]["encoder"] == "ok"
        workspace.database.execute("UPDATE versions SET encoder_id = 'other files'")
    assert run_doctor(user)[0]["encoder"] == "failed"
