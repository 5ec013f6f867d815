"""Test clients for the workbench on a real workspace, with a fake in place of Airflow's login and scheduler."""

import socket
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Thread

import lxml.html
import uvicorn
from fastapi import FastAPI
from fastapi.testclient import TestClient

from pressgauge import jobs
from pressgauge.web.app import create_app
from pressgauge.web.host import AuthenticatedUser, RescoreRun, Role

INJECTION_PAYLOAD = """<script>alert(1)</script><img src=x onerror=alert(1)> "'; -- {{7*7}}"""


@dataclass
class FakeHost:
    """A `WorkbenchHost` that rescores and crawls synchronously. With `role` None, nobody is signed in."""

    user: object  # a `CliUser` of tests/conftest.py
    role: Role | None
    last_rescore: RescoreRun | None = None
    home_url = "/"
    sign_out_url = "/out"

    def build_sign_in_url(self, next_url):
        return "/in"

    async def authenticate_request(self, request):
        return AuthenticatedUser("analyst", self.role) if self.role is not None else None

    def open_workspace(self):
        return self.user.open_workspace()

    def trigger_rescore(self, user):
        with self.open_workspace() as workspace:
            jobs.pipeline.steps.apply_changes(workspace)
        self.last_rescore = RescoreRun("done", datetime.now(UTC), "/runs")

    def trigger_crawl(self, user, source_url):
        dag_runs = jobs.pipeline.dag_runs
        parameters = dag_runs.RunParameters(sources=[source_url])
        with self.open_workspace() as workspace:
            for shard in dag_runs.plan_crawl_shards(workspace, None, parameters, is_backfill=False):
                dag_runs.crawl_shard(workspace, shard)

    def find_last_rescore(self):
        return self.last_rescore


def create_mounted_app(user, role):
    """Return an app with the workbench of `user`'s workspace mounted at /pressgauge, as in Airflow."""
    root_app = FastAPI()
    root_app.mount("/pressgauge", create_app(FakeHost(user, role)))
    return root_app


class WorkbenchClient(TestClient):
    """A client that is signed in with `role`. Paths are relative to the workbench, such as /search."""

    def __init__(self, user, role=Role.EDITOR):
        headers = {"Sec-Fetch-Site": "same-origin"}
        super().__init__(create_mounted_app(user, role), "http://testserver/pressgauge", headers=headers)

    def load_page(self, path, **parameters):
        """GET `path`, assert status 200 and return the <main> element. `path` may be a link from a page."""
        return _parse_main_element(self.get(path.removeprefix("/pressgauge"), params=parameters or None))

    def submit_form(self, path, **fields):
        """POST `fields` to `path`, follow the redirect, assert status 200 and return the <main> element."""
        return _parse_main_element(self.post(path.removeprefix("/pressgauge"), data=fields))

    def load_form_values(self, path, form_index=0, **parameters):
        """Return the values, as lists by key, that the form at `form_index` on the page `path` would submit."""
        form = self.load_page(path, **parameters).xpath(".//form")[form_index]
        values_by_key = {}
        for key, value in form.form_values():
            values_by_key.setdefault(key, []).append(value)
        return values_by_key


def _parse_main_element(response):
    assert response.status_code == 200, response.text
    return lxml.html.fromstring(response.text).get_element_by_id("main")


@contextmanager
def serve_workbench(user, role=Role.EDITOR):
    """Serve the workbench on a free loopback port and yield its base URL, for tests with a browser."""
    server = uvicorn.Server(uvicorn.Config(create_mounted_app(user, role), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/pressgauge"
        finally:
            server.should_exit = True
            thread.join()
