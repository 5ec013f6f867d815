"""The workbench's application factory and its error handler."""

from importlib import import_module
from pkgutil import iter_modules

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from pressgauge.atomic_files import DISK_FULL_ERRNOS
from pressgauge.errors import PressgaugeError
from pressgauge.feature_registry import Hook, load_hooks
from pressgauge.web import pages
from pressgauge.web.charts import plotly_json
from pressgauge.web.host import WorkbenchHost
from pressgauge.web.rendering import WebHook, get_error_status, list_feature_packages, render_error_page
from pressgauge.web.security import enforce_security


def create_app(host: WorkbenchHost) -> FastAPI:
    """Return the workbench app for `host`, with the `router` of each module in `pages` and of each feature."""
    app = FastAPI(openapi_url=None)
    app.state.host = host
    app.middleware("http")(enforce_security)
    for error_type in (PressgaugeError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(error_type, _handle_error)
    app.add_api_route("/static/plotly.js", _serve_plotly_script)
    static_packages = ["pressgauge.web", *list_feature_packages("static")]
    app.mount("/static", StaticFiles(packages=[(package, "static") for package in static_packages]))
    for module in iter_modules(pages.__path__, f"{pages.__name__}."):
        app.include_router(import_module(module.name).router)
    hooks: dict[str, WebHook] = load_hooks(Hook.WEB)
    for hook in hooks.values():
        app.include_router(hook.router)
    return app


def _serve_plotly_script() -> Response:
    return FileResponse(
        plotly_json.get_plotly_script_path(), headers={"Cache-Control": "private, max-age=86400"}
    )


def _handle_error(request: Request, error: Exception) -> Response:
    """Render the error page for `error`. The details of an unexpected exception go only to the server's log."""
    match error:
        case PressgaugeError():
            return render_error_page(request, get_error_status(error), str(error))
        case OSError(errno=errno) if errno in DISK_FULL_ERRNOS:
            return render_error_page(
                request, 503, "The server's disk is full. Tell your operator, then try again."
            )
        case RequestValidationError():
            first_error = error.errors()[0]
            return render_error_page(
                request, 400, f"{first_error['loc'][-1]}: {first_error['msg']}. Go back and correct it."
            )
        case HTTPException(status_code=404):
            return render_error_page(request, 404, "There is no such page. Choose one from the menu.")
        case HTTPException():
            return render_error_page(request, error.status_code, error.detail)
    return render_error_page(
        request, 500, "Try again. If the error persists, the log of Airflow's API server has the cause."
    )
