"""The middleware that checks every request: authentication, role, origin and size."""

from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from fastapi import Request, Response

from pressgauge.web.host import AuthenticatedUser, Role
from pressgauge.web.rendering import render_error_page

MAX_FORM_BYTES = 1_000_000

_SECURITY_HEADERS = {
    # The digest and the charts need inline styles. Scripts load only from the workbench's static files.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


async def enforce_security(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    """Authenticate `request`, then reject it or pass it to `call_next`. Add the security headers to the response.

    Pages read the authenticated user from `request.state.user`.
    """
    request.state.user = await request.app.state.host.authenticate_request(request)
    rejection = _find_rejection(request, request.state.user)
    response = render_error_page(request, *rejection) if rejection else await call_next(request)
    for name, value in _SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def format_forbidden_message(user: AuthenticatedUser, required_role: Role) -> str:
    """Return the 403 message that tells `user` to ask for `required_role`."""
    return (
        f"You are signed in as {user.name}, with the role {user.role.name.lower()}. "
        f"Ask your operator for the role {required_role.name.lower()} to do this."
    )


def _find_rejection(request: Request, user: AuthenticatedUser | None) -> tuple[int, str] | None:
    """Return the HTTP status and message with which to reject `request`, or None if it is allowed."""
    if user is None:
        return 401, "Sign in to use the workbench."
    if user.role < Role.VIEWER:
        return 403, format_forbidden_message(user, Role.VIEWER)
    if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
        return 400, "The URL contains a NUL character, which no stored value can have; remove the %00."
    if request.method in ("GET", "HEAD"):
        return None
    if not _is_same_origin(request):
        return 403, "This request came from another site, so nothing was changed."
    if user.role < Role.RATER:
        return 403, format_forbidden_message(user, Role.RATER)
    content_length = request.headers.get("content-length", "")
    if not content_length.isdecimal() or len(content_length) > 20 or int(content_length) > MAX_FORM_BYTES:
        return 413, f"A form may have at most {MAX_FORM_BYTES:,} bytes, and needs a Content-Length header."
    return None


def _is_same_origin(request: Request) -> bool:
    """Check `Sec-Fetch-Site`, or else `Origin`. A page's script can forge neither.

    Browsers send `Sec-Fetch-Site` only to HTTPS and loopback URLs.
    """
    if fetch_site := request.headers.get("sec-fetch-site"):
        return fetch_site == "same-origin"
    return request.headers.get("origin", "").partition("://")[2] == urlsplit(str(request.url)).netloc
