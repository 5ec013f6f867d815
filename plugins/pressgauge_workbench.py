"""Mounts the workbench at /pressgauge, behind Airflow's login, and adds it to Airflow's navigation.

Every Airflow process imports this file, so the workbench is imported only on its first request.
"""

import asyncio
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

URL_PREFIX = "/pressgauge"
AIRFLOW_BASE_PATH = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")


class LazyWorkbench:
    """An ASGI app that creates the workbench on the first request, and forwards every request to it."""

    @cached_property
    def app(self) -> ASGIApp:
        return import_module("pressgauge.web.airflow_host").create_workbench(AIRFLOW_BASE_PATH)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Import in a thread, because this event loop also serves the heartbeats of running tasks.
        app = vars(self).get("app") or await asyncio.to_thread(lambda: self.app)
        await app(scope, receive, send)


def add_trailing_slash(app: ASGIApp) -> ASGIApp:
    """Wrap `app` to rewrite /pressgauge to /pressgauge/. Airflow would serve its own 404 page for the former."""

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") == AIRFLOW_BASE_PATH + URL_PREFIX:
            scope = {**scope, "path": f"{AIRFLOW_BASE_PATH}{URL_PREFIX}/"}
        await app(scope, receive, send)

    return handle_request


class PressgaugePlugin(AirflowPlugin):
    """Registers the workbench, its middleware and its menu link with Airflow."""

    name = "pressgauge"
    fastapi_apps = [{"name": "Pressgauge", "app": LazyWorkbench(), "url_prefix": URL_PREFIX}]  # noqa: RUF012
    fastapi_root_middlewares = [{"name": "Pressgauge trailing slash", "middleware": add_trailing_slash}]  # noqa: RUF012
    # A link, because an iframe would keep a page's filters out of the browser's URL. Airflow 3.3 renders a
    # top-level menu link as a button that does nothing, so this one goes under Browse.
    external_views = [  # noqa: RUF012
        {
            "name": "Pressgauge",
            "href": f"{AIRFLOW_BASE_PATH}{URL_PREFIX}/",
            "destination": "nav",
            "category": "browse",
        }
    ]
