"""Airflow's simple auth manager, extended with the accounts that `pressgauge users` manages.

The base class reads its users at startup and trusts the role in a session's token. This one loads the account on every
request, so a change needs no restart and applies to open sessions.
"""

from typing import Annotated, Any

from airflow.api_fastapi.auth.managers.simple.datamodels.login import LoginBody, LoginResponse
from airflow.api_fastapi.auth.managers.simple.routes.login import create_token
from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager
from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser
from airflow.api_fastapi.auth.managers.simple.utils import parse_login_body
from fastapi import Depends, FastAPI

from pressgauge.servers import airflow_users
from pressgauge.servers.airflow_users import AIRFLOW_ROLES, UserAccount

_SESSION_NONCE_CLAIM = "stamp"


class WorkspaceUser(SimpleAuthManagerUser):
    """The Airflow user for a workspace's `account`."""

    def __init__(self, username: str, account: UserAccount) -> None:
        super().__init__(username=username, role=AIRFLOW_ROLES[account.role])
        self.session_nonce = account.session_nonce


class AuthManager(SimpleAuthManager):
    """Authenticates a workspace's accounts, and leaves other users, such as `admin`, to the base class."""

    def get_fastapi_app(self) -> FastAPI | None:
        """Return the base class's app, with a `/token` route that also accepts the workspace's accounts."""
        if app := super().get_fastapi_app():
            app.add_api_route("/token", self._authenticate_user, methods=["POST"], status_code=201)
            app.router.routes.insert(0, app.router.routes.pop())  # must match before the base class's route
        return app

    def serialize_user(self, user: SimpleAuthManagerUser) -> dict[str, Any]:
        """Return the JWT claims of `user`, including the session nonce of a `WorkspaceUser`."""
        return super().serialize_user(user) | (
            {_SESSION_NONCE_CLAIM: user.session_nonce} if isinstance(user, WorkspaceUser) else {}
        )

    def deserialize_user(self, token: dict[str, Any]) -> SimpleAuthManagerUser:
        """Return the user of the JWT claims `token`. Raise ValueError if its account is gone or has another nonce."""
        if _SESSION_NONCE_CLAIM not in token:
            return super().deserialize_user(token)
        account = _find_account(token["sub"])
        if not account or account.session_nonce != token[_SESSION_NONCE_CLAIM]:
            raise ValueError("This user was removed, or has a new password.")
        return WorkspaceUser(token["sub"], account)

    def _authenticate_user(self, body: Annotated[LoginBody, Depends(parse_login_body)]) -> LoginResponse:
        account = _find_account(body.username)
        if account and account.verify_password(body.password):
            return LoginResponse(access_token=self.generate_jwt(WorkspaceUser(body.username, account)))
        return create_token(body)


def _find_account(username: str) -> UserAccount | None:
    users_file = airflow_users.find_configured_users_file()
    return airflow_users.load_accounts(users_file).get(username) if users_file else None
