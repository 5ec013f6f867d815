"""The demo as a user runs it: from a wheel, outside the checkout, on its own servers and a real Airflow."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import psutil
import pytest

from pressgauge.servers.airflow_api import AirflowClient
from pressgauge.servers.ports import find_free_port
from pressgauge.store import scoring_versions
from tests.browser import chromium, page, submit_login  # noqa: F401
from tests.conftest import CliUser
from tests.search.kibana.simulator import find_empty_panels
from tests.web.test_security import ROUTES, WRITE_ROUTES

pytestmark = pytest.mark.servers


@pytest.fixture(scope="module")
def wheel_directory(tmp_path_factory):
    """A directory outside the checkout, with the built wheel extracted into `installed`."""
    directory = tmp_path_factory.mktemp("outside")
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", directory]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    (wheel_path,) = directory.glob("*.whl")
    with zipfile.ZipFile(wheel_path) as archive:
        archive.extractall(directory / "installed")
    yield directory
    CliUser(directory / "demo").invoke_command("down")


@pytest.fixture(scope="module")
def demo_output(wheel_directory):
    return run_demo(wheel_directory)


@pytest.fixture(scope="module")
def demo_user(wheel_directory, demo_output):
    """A user of the workspace that the demo has built."""
    return CliUser(wheel_directory / "demo")


def run_demo(wheel_directory):
    """Run `pressgauge demo` from the extracted wheel, and return its standard output."""
    process = subprocess.run(
        [sys.executable, "-m", "pressgauge", "demo"],
        cwd=wheel_directory,
        env=os.environ | {"PYTHONPATH": str(wheel_directory / "installed")},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def create_airflow_client(user):
    with user.open_workspace() as workspace:
        return AirflowClient(
            user.run_json("status")["airflow_url"], *workspace.embedded_servers.get_airflow_credentials()
        )


def test_every_sample_article_is_scored_or_counted_as_skipped(demo_user, demo_output):
    rows = demo_user.run_json_lines("export")
    assert len(rows) > 3700
    assert len(rows) + sum(skip["count"] for skip in demo_user.run_json("skipped")) >= 3824
    assert sum(len(row["scores"]) == 4 for row in rows) > 0.995 * len(rows)
    assert len(demo_user.run_json("outlets")) == 9
    assert "Top articles of 2017-03-30" in demo_output


def test_the_backfill_collected_the_last_three_days(demo_user):
    assert len(demo_user.run_json_lines("export", "--from", "2017-03-28")) > 290
    assert list((demo_user.directory / ".pressgauge").rglob("run_id=backfill__2017-03-30*/task_id=backfill"))


def test_the_demo_shows_problems_and_a_perspective(demo_user, demo_output):
    assert any("murder" in problem["social_terms"] for problem in demo_user.run_json("problems", "--last"))
    assert demo_user.run_json("search", "perspective: health")
    assert "social problems in en" in demo_output
    assert "from the perspective of health" in demo_output


def test_the_demo_shows_categories_and_protests(demo_user):
    assert len(demo_user.run_json("search", "category: * NOT section: *")) == 20
    assert any("Navalny" in row["title"] for row in demo_user.run_json_lines("export", "event: protest"))


def test_a_second_demo_changes_nothing(wheel_directory, demo_user, demo_output):
    original_export = demo_user.run_command("export")
    assert run_demo(wheel_directory) == demo_output
    assert demo_user.run_command("export") == original_export


def test_rating_a_topic_from_an_explanation_changes_the_score(demo_user, demo_output, page):  # noqa: F811
    workbench_url = demo_user.run_json("status")["workbench_url"]
    assert f"Open {workbench_url} and sign in" in demo_output
    password = demo_user.run_command("users", "add", "rater1", "--role", "rater").strip()
    submit_login(page, workbench_url, "rater1", password)
    page.get_by_role("navigation").get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("travel ban")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search?q=travel+ban*")
    page.locator("ol.articles a").first.click()
    score_element = page.locator("[data-score=negativity]")
    score_element.click()
    page.wait_for_url("**score=negativity*")
    page.locator("#why [data-drawn]").wait_for()
    article_url = page.url
    old_score = float(score_element.inner_text()[:4])

    page.locator("#why").get_by_text("As a table").click()
    topic_row = page.locator("#reasons tr:has(a[href*='/topics/'])").first
    # The rating opposes the topic with the largest contribution.
    should_decrease = float(topic_row.locator(".number").inner_text()) > 0
    topic_row.get_by_role("link").click()
    page.get_by_label("Your rating of negativity").fill("0" if should_decrease else "10")
    page.get_by_role("button", name="Save ratings").click()
    page.get_by_role("button", name="Apply").click()
    final_status = page.locator("#applying:is([data-state=done], [data-state=failed])")
    assert final_status.get_attribute("data-state", timeout=600_000) == "done"

    page.goto(article_url)
    new_score = float(score_element.inner_text()[:4])
    assert new_score < old_score if should_decrease else new_score > old_score


def fetch_status_codes(user, routes, **client_options):
    workbench_url = user.run_json("status")["workbench_url"]
    headers = {"Sec-Fetch-Site": "same-origin"}
    with httpx.Client(
        base_url=workbench_url, headers=headers, timeout=90, trust_env=False, **client_options
    ) as client:
        return {client.request(method, path).status_code for method, path in routes}


def test_without_a_login_every_page_and_data_route_returns_401(demo_user):
    routes = [*ROUTES, ("GET", "/static/workbench.css")]
    assert fetch_status_codes(demo_user, routes) == {401}
    assert fetch_status_codes(demo_user, routes, cookies={"_token": "stale"}) == {401}


def test_a_viewer_reads_every_page_of_the_menu_and_cannot_write(demo_user, page):  # noqa: F811
    submit_login(
        page,
        demo_user.run_json("status")["workbench_url"],
        "analyst",
        demo_user.run_command("users", "add", "analyst").strip(),
    )
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    menu_urls = page.locator("nav[aria-label=Pages] a").evaluate_all("links => links.map(link => link.href)")
    assert fetch_status_codes(demo_user, [("GET", url) for url in menu_urls], cookies=cookies) == {200}
    assert fetch_status_codes(demo_user, WRITE_ROUTES, cookies=cookies) == {403}


def test_the_refit_dag_switches_to_a_new_model(demo_user):
    assert create_airflow_client(demo_user).run_dag("pressgauge_refit", {"topics": 30}).state == "success"
    assert len(demo_user.run_json("topics")) == 30
    with demo_user.open_workspace() as workspace:
        active_state = scoring_versions.load_active_state(workspace.database)
    assert active_state.index_version_id == active_state.version_id


def test_the_analyses_dag_runs(demo_user):
    assert create_airflow_client(demo_user).run_dag("pressgauge_analyses", {}).state == "success"


def test_one_unreachable_source_does_not_fail_a_nightly_run(demo_user):
    demo_user.run_command("source", "add", f"http://127.0.0.1:{find_free_port()}/", "--name", "Gone")
    run = create_airflow_client(demo_user).run_dag("pressgauge_nightly", {})
    assert (run.state, run.task_states["finish"]) == ("success", "success")
    states_by_name = {source["name"]: source["state"] for source in demo_user.run_json("source", "list")}
    assert states_by_name["Gone"] == "broken"


def test_every_kibana_panel_has_data_once_a_source_has_failed(demo_user):
    assert find_empty_panels(demo_user) == {("Collection health", "Gaps")}


def test_down_leaves_no_process(demo_user):
    def list_workspace_processes():
        processes = psutil.process_iter(["cmdline", "environ", "cwd"])
        return [process for process in processes if str(demo_user.directory) in str(process.info)]

    assert list_workspace_processes()
    demo_user.run_command("down")
    assert list_workspace_processes() == []
    assert demo_user.run_json("status")["airflow_url"] is None
