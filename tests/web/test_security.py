"""Tests of the security middleware. They iterate over all routes, so a new page is covered automatically."""

import re

import pytest
from fastapi.routing import APIRoute

from pressgauge.web.app import create_app
from pressgauge.web.host import Role
from pressgauge.web.security import MAX_FORM_BYTES
from tests.web.client import WorkbenchClient

ROUTES = [
    (method, re.sub(r"\{.*?\}", "1", route.path))
    for route in create_app(None).routes
    if isinstance(route, APIRoute)
    for method in route.methods
]
WRITE_ROUTES = [(method, path) for method, path in ROUTES if method != "GET"] + [("POST", "/")]


def collect_status_codes(client, routes, **options):
    return {client.request(method, path, **options).status_code for method, path in routes}


def test_every_route_requires_a_login(user):
    routes = [*ROUTES, ("GET", "/static/workbench.css"), ("GET", "/none")]
    assert collect_status_codes(WorkbenchClient(user, None), routes) == {401}


def test_user_without_access_gets_403_and_no_redirect_to_sign_in(user):
    client = WorkbenchClient(user, Role.NONE)
    assert collect_status_codes(client, ROUTES) == {403}
    assert "refresh" not in client.get("/").text


def test_viewer_cannot_write(user):
    assert collect_status_codes(WorkbenchClient(user, Role.VIEWER), WRITE_ROUTES) == {403}


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Origin": "http://testserver"},
        {"Origin": "http://testserver:81"},
        {"Origin": "null"},
        {},
    ],
)
def test_cross_origin_write_is_rejected(user, headers):
    client = WorkbenchClient(user)
    del client.headers["Sec-Fetch-Site"]
    assert collect_status_codes(client, WRITE_ROUTES, headers=headers) == {403}
    assert client.post("/", headers={"Origin": "http://testserver"}).status_code == 405


def test_oversized_form_is_rejected(user):
    assert collect_status_codes(WorkbenchClient(user), WRITE_ROUTES, data={"name": "x" * MAX_FORM_BYTES}) == {
        413
    }


def test_error_names_the_invalid_query_parameter(read_only_user):
    response = WorkbenchClient(read_only_user).get("/", params={"from": "yesterday"})
    assert response.status_code == 400
    assert "from: Input should be a valid date" in response.text
    assert "default-src 'self'" in response.headers["content-security-policy"]


def test_nul_in_the_url_is_rejected(user):
    routes = [("GET", "/articles/a%00bcd"), ("GET", "/search?source=%00")]
    assert collect_status_codes(WorkbenchClient(user), routes) == {400}
