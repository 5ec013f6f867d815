"""The workbench in a real Airflow that has a path in its base_url, and finds the servers only by Connections."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx
import pytest

from pressgauge.servers.airflow import ADMIN_USERNAME, AirflowServer
from pressgauge.servers.ports import build_local_url, find_free_port
from pressgauge.servers.postgres import PostgresServer
from tests import news
from tests.browser import submit_login
from tests.crawler.mock_site import MockSite
from tests.dags.cluster import ClusterApi, wait_until

RESCORE_DAG_ID = "pressgauge_rescore"


@pytest.fixture(scope="module")
def deployment(new_user, tmp_path_factory):
    """A running Airflow whose Connections name a scored workspace."""
    user = new_user()
    port = find_free_port()
    base_url = f"{build_local_url(port)}/news/room"
    postgres = PostgresServer(tmp_path_factory.mktemp("airflow") / "state", None)
    with user.open_workspace() as workspace:
        env = {
            "AIRFLOW__API__BASE_URL": base_url,
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{base_url}/execution/",
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "true",
            "PRESSGAUGE_PEOPLE_FILE": str(workspace.embedded_servers.get_users_file()),
        }
        airflow = AirflowServer(postgres, port, env)
        try:
            airflow.ensure_running()
            api = ClusterApi(base_url, ADMIN_USERNAME, airflow.password_file)
            api.create_connections(workspace.servers)
            user.import_rows(news.make_articles(40))
            user.run_command("rescore")
            yield SimpleNamespace(user=user, base_url=base_url, api=api)
        finally:
            airflow.ensure_stopped()
            postgres.ensure_stopped()


def add_user(deployment, name, role):
    """Add the user `name` with `role`, and return the password."""
    return deployment.user.run_command("users", "add", name, "--role", role).strip()


def request_token(deployment, name, password):
    return httpx.post(
        f"{deployment.base_url}/auth/token", json={"username": name, "password": password}, timeout=90
    )


def create_logged_in_client(deployment, name, password):
    cookies = {"_token": request_token(deployment, name, password).json()["access_token"]}
    headers = {"Sec-Fetch-Site": "same-origin"}
    return httpx.Client(base_url=deployment.base_url, cookies=cookies, headers=headers, timeout=90)


def test_signing_in_returns_to_the_page_and_the_airflow_menu_links_to_the_workbench(deployment, page):
    page_url = f"{deployment.base_url}/pressgauge/?from=2024-01-02&to=2024-01-03"
    submit_login(page, page_url, "Айгүл", add_user(deployment, "Айгүл", "viewer"))
    assert page.url == page_url
    page.get_by_role("link", name="Airflow", exact=True).click()
    page.get_by_label("Browse", exact=True).click()
    with page.context.expect_page() as new_page_event:
        page.get_by_label("Pressgauge", exact=True).click()
    new_page_event.value.wait_for_url(f"{deployment.base_url}/pressgauge/")
    page.goto(f"{deployment.base_url}/pressgauge")
    page.get_by_role("link", name="Sign out").click()
    page.locator("input[name=username]").wait_for()
    assert page.request.get(page_url).status == 401


def test_a_change_to_an_account_applies_to_its_open_session(deployment):
    user = deployment.user
    old_password = add_user(deployment, "colleague", "editor")
    assert request_token(deployment, "colleague", "wrong").status_code == 401

    def fetch_status_codes(client):
        """No page accepts this POST, so 405 means that it passed the role check."""
        requests = [("GET", "/pressgauge/"), ("POST", "/pressgauge/"), ("GET", "/api/v2/connections")]
        return [client.request(method, path).status_code for method, path in requests]

    client = create_logged_in_client(deployment, "colleague", old_password)
    assert fetch_status_codes(client) == [200, 405, 200]
    user.run_command("users", "role", "colleague", "rater")
    assert fetch_status_codes(client) == [200, 405, 403]
    user.run_command("users", "role", "colleague", "viewer")
    assert fetch_status_codes(client) == [200, 403, 403]
    new_password = user.run_command("users", "password", "colleague").strip()
    assert fetch_status_codes(client)[:2] == [401, 401]
    assert request_token(deployment, "colleague", old_password).status_code == 401
    client = create_logged_in_client(deployment, "colleague", new_password)
    assert fetch_status_codes(client)[0] == 200
    user.run_command("users", "remove", "colleague")
    add_user(deployment, "colleague", "editor")  # a new account with the same name
    assert fetch_status_codes(client) == [401, 401, 403]


def test_the_workbench_reconnects_to_postgres(deployment):
    client = create_logged_in_client(deployment, "guest", add_user(deployment, "guest", "viewer"))
    assert client.get("/pressgauge/").status_code == 200
    with deployment.user.open_workspace() as workspace:
        workspace.database.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    assert client.get("/pressgauge/").status_code == 200


def test_concurrent_apply_requests_start_at_most_two_runs_and_a_paused_dag_is_reported(deployment):
    client = create_logged_in_client(deployment, "analyst", add_user(deployment, "analyst", "rater"))
    wait_until(lambda: client.get(f"/api/v2/dags/{RESCORE_DAG_ID}").is_success)
    with ThreadPoolExecutor(6) as pool:
        status_codes = list(pool.map(lambda _: client.post("/pressgauge/apply").status_code, range(6)))
    assert status_codes == [303] * 6
    runs = deployment.api.wait_for_finished_runs(RESCORE_DAG_ID)
    assert [run.state for run in runs] in (["success"], ["success"] * 2)
    deployment.api.call_endpoint("PATCH", f"dags/{RESCORE_DAG_ID}", {"is_paused": True})
    assert "is paused" in client.post("/pressgauge/apply", follow_redirects=True).text


def test_crawl_now_runs_the_nightly_dag_for_one_source(deployment):
    client = create_logged_in_client(deployment, "curator", add_user(deployment, "curator", "editor"))
    wait_until(lambda: client.get("/api/v2/dags/pressgauge_nightly").is_success)
    with MockSite() as site:
        site.publish_article("/flood", "Flood hits town", datetime.now(UTC).isoformat())
        deployment.user.run_command("source", "add", site.url)
        assert "is paused" in client.post("/pressgauge/sources/crawl", data={"url": site.url}).text
        deployment.api.unpause_dag("pressgauge_nightly")
        assert client.post("/pressgauge/sources/crawl", data={"url": site.url}).status_code == 303
        runs = deployment.api.wait_for_finished_runs("pressgauge_nightly")
    assert {run.state for run in runs} == {"success"}
    run_records = client.get("/api/v2/dags/pressgauge_nightly/dagRuns").json()["dag_runs"]
    assert [
        (run["conf"], run["triggering_user_name"]) for run in run_records if run["run_type"] == "manual"
    ] == [({"sources": [site.url]}, "curator")]
    assert deployment.user.run_json("source", "list")[0]["articles"] == 1
