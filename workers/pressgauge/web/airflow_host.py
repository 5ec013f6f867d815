"""The `WorkbenchHost` for Airflow's API server: authentication, roles and DAG runs."""

from contextlib import AbstractContextManager
from urllib.parse import quote, urlencode, urlsplit

from airflow.api.common.trigger_dag import trigger_dag
from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.api_fastapi.core_api.security import bearer_scheme, get_user
from airflow.models.dag import DagModel
from airflow.models.dagrun import DagRun
from airflow.utils.session import create_session
from airflow.utils.state import DagRunState
from airflow.utils.types import DagRunTriggeredByType
from fastapi import FastAPI, HTTPException, Request
from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from pressgauge import jobs
from pressgauge.errors import BusyError, UserError
from pressgauge.jobs.workspace import Workspace
from pressgauge.web.app import create_app
from pressgauge.web.host import AuthenticatedUser, RescoreRun, Role

NIGHTLY_DAG_ID = "pressgauge_nightly"
RESCORE_DAG_ID = "pressgauge_rescore"


def create_workbench(base_path: str) -> FastAPI:
    """Return the workbench app. `base_path` is the path of Airflow's `base_url`, without a trailing slash."""
    return create_app(AirflowHost(base_path))


class AirflowHost:
    """Implements `WorkbenchHost` with Airflow's auth manager, Connections and metadata database."""

    def __init__(self, base_path: str) -> None:
        self._base_path = base_path
        self.home_url = f"{base_path}/"
        self.sign_out_url = f"{base_path}/api/v2/auth/logout"

    def build_sign_in_url(self, next_url: str) -> str:
        """Return the URL of Airflow's login page, which then redirects to `next_url`.

        The scheme and host of `next_url` are dropped, because behind a proxy they may differ from the browser's.
        """
        relative_url = urlsplit(next_url)._replace(scheme="", netloc="").geturl()
        return f"{self._base_path}/api/v2/auth/login?{urlencode({'next': relative_url})}"

    async def authenticate_request(self, request: Request) -> AuthenticatedUser | None:
        """Return the user of the Airflow token in `request`, or None if it has no valid token."""
        try:
            user = await get_user(request, None, await bearer_scheme(request))
        except HTTPException:
            return None
        return AuthenticatedUser(user.get_name(), await run_in_threadpool(_resolve_role, user))

    def open_workspace(self) -> AbstractContextManager[Workspace]:
        """Return a new `Workspace` on every call.

        A shared one could give a request a dead connection, or the open transaction of an aborted export.
        """
        return jobs.operations.connections.resolve_workspace()

    def trigger_rescore(self, user: AuthenticatedUser) -> None:
        """Trigger the rescore DAG as `user`. See `_trigger_dag_once`."""
        _trigger_dag_once(RESCORE_DAG_ID, user, {})

    def trigger_crawl(self, user: AuthenticatedUser, source_url: str) -> None:
        """Trigger the nightly DAG as `user`, for only the source at `source_url`. See `_trigger_dag_once`."""
        _trigger_dag_once(NIGHTLY_DAG_ID, user, {"sources": [source_url]})

    def find_last_rescore(self) -> RescoreRun | None:
        """Return the latest run of the rescore DAG, or None. A queued run counts as running."""
        query = select(DagRun.state, DagRun.run_after, DagRun.run_id).order_by(DagRun.id.desc()).limit(1)
        with create_session() as session:
            run = session.execute(query.where(DagRun.dag_id == RESCORE_DAG_ID)).first()
        if run is None:
            return None
        url = f"{self._base_path}/dags/{RESCORE_DAG_ID}/runs/{quote(run.run_id, safe='')}"
        if run.state == DagRunState.SUCCESS:
            return RescoreRun("done", run.run_after, url)
        return RescoreRun("failed" if run.state == DagRunState.FAILED else "running", run.run_after, url)


def _trigger_dag_once(dag_id: str, user: AuthenticatedUser, conf: dict[str, list[str]]) -> None:
    """Trigger the DAG `dag_id` as `user` with the parameters `conf`, unless such a run is already queued.

    A queued run will include all changes so far. A running one may not, so a new run is queued behind it.
    Raise BusyError if Airflow has not parsed the DAG yet, and UserError if the DAG is paused.
    """
    # The row lock serializes concurrent requests. The thread's scoped session would release it at the
    # commit inside `trigger_dag`.
    with create_session(scoped=False) as session:
        dag = session.get(DagModel, dag_id, with_for_update={"of": DagModel, "key_share": True})
        if dag is None or dag.is_stale:
            raise BusyError(
                f"Airflow has not found the DAG {dag_id}; try again in a minute, then ask your operator."
            )
        if dag.is_paused:
            raise UserError(f"The DAG {dag_id} is paused; unpause it in Airflow, then try again.")
        queued_runs = DagRun.find(dag_id=dag_id, state=DagRunState.QUEUED, session=session)
        if not any((run.conf or {}) == conf for run in queued_runs):
            trigger_dag(
                dag_id,
                conf=conf,
                triggered_by=DagRunTriggeredByType.UI,
                triggering_user_name=user.name,
                session=session,
            )


def _resolve_role(user: BaseUser) -> Role:
    """Derive the role from `user`'s permissions, which every auth manager has, rather than from role names."""
    auth_manager = get_auth_manager()
    dag_details = DagDetails(id=RESCORE_DAG_ID, team_name=DagModel.get_team_name(RESCORE_DAG_ID))
    if not auth_manager.is_authorized_dag(method="GET", user=user, details=dag_details):
        return Role.NONE
    if not auth_manager.is_authorized_dag(
        method="POST", user=user, details=dag_details, access_entity=DagAccessEntity.RUN
    ):
        return Role.VIEWER
    return Role.EDITOR if auth_manager.is_authorized_variable(method="PUT", user=user) else Role.RATER
