"""The request context of a page handler.

The type of the handler's parameter, `Viewing`, `Rating` or `Editing`, sets the role that the page requires.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from pressgauge.jobs.criteria import pending_changes
from pressgauge.jobs.workspace import Workspace
from pressgauge.web import links, rendering, security
from pressgauge.web.host import AuthenticatedUser, Role, WorkbenchHost

_MAX_FLASH_MESSAGE_LENGTH = 300  # a cookie holds 4 KB


@dataclass(frozen=True)
class Visit:
    """One request, with its user and a workspace that stays open while the request is handled."""

    request: Request
    host: WorkbenchHost
    user: AuthenticatedUser
    workspace: Workspace

    def build_url(self, path: str, **parameters: Any) -> str:
        """Return the URL of the workbench page `path`. Empty `parameters` are omitted from the query string."""
        return links.build_url(self.request, path, **parameters)

    def page(self, template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
        """Render `template` with `context`, as a response with the HTTP status `status_code`."""
        is_encoding_pending = pending_changes.is_encoding_pending(self.workspace)
        return rendering.render_page(
            self.request, template, status_code, is_encoding_pending=is_encoding_pending, **context
        )

    def redirect_with_message(self, message: str, path: str, **parameters: Any) -> RedirectResponse:
        """Return a 303 redirect to `path` with the query `parameters`. That page shows `message` once."""
        response = RedirectResponse(self.build_url(path, **parameters), 303)
        cookie_value = quote(message[:_MAX_FLASH_MESSAGE_LENGTH])
        response.set_cookie(
            rendering.FLASH_COOKIE_NAME, cookie_value, max_age=60, path=self.build_url("/"), httponly=True
        )
        return response


def _require_role(role: Role) -> Any:
    """Return a dependency that yields a `Visit`, or responds with 403 if the user's role is below `role`."""

    def open_visit(request: Request) -> Iterator[Visit]:
        host = request.app.state.host
        user = request.state.user
        if user.role < role:
            raise HTTPException(403, security.format_forbidden_message(user, role))
        with host.open_workspace() as workspace:
            yield Visit(request, host, user, workspace)

    return Depends(open_visit)


Viewing = Annotated[Visit, _require_role(Role.VIEWER)]
Rating = Annotated[Visit, _require_role(Role.RATER)]
Editing = Annotated[Visit, _require_role(Role.EDITOR)]
