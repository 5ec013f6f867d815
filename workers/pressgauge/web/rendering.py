"""Template rendering and error pages. Autoescaping is on, so text from users and sites cannot inject HTML."""

from collections.abc import Mapping
from functools import cache, partial
from importlib.resources import files
from typing import Any, Protocol
from urllib.parse import unquote

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from pressgauge.articles import Period
from pressgauge.errors import PressgaugeError, UserError
from pressgauge.feature_registry import FEATURES, Hook, load_hooks
from pressgauge.report import formatting
from pressgauge.results import Selection
from pressgauge.web import links
from pressgauge.web.host import Role

FLASH_COOKIE_NAME = "pressgauge_notice"  # carries a one-time message across a redirect

_ERROR_TITLES = {
    401: "Sign in",
    403: "Not allowed",
    404: "Not found",
    500: "Something went wrong",
    503: "Not available just now",
}


class WebHook(Protocol):
    """A feature's `web` module. Its `templates/` and `static/` directories join the shared ones."""

    router: APIRouter
    MENU_ITEMS: Mapping[str, str]  # label by path


def list_feature_packages(directory_name: str) -> list[str]:
    """Return the packages of the features that have a directory called `directory_name`."""
    return [feature.package for feature in FEATURES if (files(feature.package) / directory_name).is_dir()]


def get_error_status(error: PressgaugeError) -> int:
    """Return the HTTP status for `error`: 400 if the request must change, and 503 if a retry can help."""
    return 400 if isinstance(error, UserError) else 503


def render_page(request: Request, template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
    """Render `template` with `context` and the variables that every page has. Consume the flash message."""
    user = request.state.user
    build_url = partial(links.build_url, request)
    flash_message = unquote(request.cookies.get(FLASH_COOKIE_NAME, ""))
    page_template = _get_template_environment().get_template(template)
    html = page_template.render(
        request=request,
        host=request.app.state.host,
        user=user,
        can_rate=bool(user and user.role >= Role.RATER),
        can_edit=bool(user and user.role >= Role.EDITOR),
        flash_message=flash_message,
        active_menu_path="/" + request.url.path.removeprefix(build_url("/")).partition("/")[0],
        url=build_url,
        search_url=lambda selection: build_url("/search", **links.encode_selection(selection)),
        **context,
    )
    response = HTMLResponse(html, status_code)
    if flash_message:
        response.delete_cookie(FLASH_COOKIE_NAME, path=build_url("/"))
    return response


def render_error_page(request: Request, status_code: int, message: str) -> HTMLResponse:
    """Render the error page with `message` and the HTTP status `status_code`."""
    title = _ERROR_TITLES.get(status_code, "That did not work")
    return render_page(request, "error.html", status_code, title=title, message=message)


@cache
def _get_template_environment() -> Environment:
    environment = Environment(
        loader=ChoiceLoader(
            [PackageLoader(package) for package in ["pressgauge.web", *list_feature_packages("templates")]]
        ),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        format_count=formatting.format_count,
        format_percent=formatting.format_percent,
        format_short_date=formatting.format_short_date,
        format_single_line=formatting.format_single_line,
    )
    hooks: dict[str, WebHook] = load_hooks(Hook.WEB)
    environment.globals.update(
        feature_menu_items={
            path: label for hook in hooks.values() for path, label in hook.MENU_ITEMS.items()
        },
        UNNAMED=formatting.UNNAMED_OUTLET_LABEL,
        Selection=Selection,
        Period=Period,
        period_parameters=links.encode_period,
    )
    return environment
