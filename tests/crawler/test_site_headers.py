"""Tests of a subscriber's secret cookies and headers."""

import json
import logging

import pytest

from pressgauge.errors import UserError
from tests.crawler.crawl_runner import crawl_site
from tests.crawler.mock_site import MockResponse, MockSite, make_feed

SECRET_HEADERS = {"Cookie": "session=sesame; plan=full", "X-Api-Key": "sesame"}


def has_secret(request):
    return "sesame" in str(request.headers)


@pytest.fixture(autouse=True)
def site_headers(site, monkeypatch):
    monkeypatch.setenv("PRESSGAUGE_SITE_HEADERS", json.dumps({site.url: SECRET_HEADERS}))


@pytest.mark.usefixtures("public_loopback")
def test_secrets_reach_their_site_and_not_a_redirect_target_the_state_or_the_log(site, crawl_state, caplog):
    with MockSite() as other_site, caplog.at_level(logging.DEBUG):
        site.publish_article("/a/1", "")
        site.pages["/a/1"] = MockResponse(
            status=302, headers={"Location": other_site.publish_article("/a/1", "Fire")}
        )
        site.pages["/feed.xml"] = MockResponse(
            site.pages["/feed.xml"], headers={"Set-Cookie": "plan=renewed"}
        )
        report = crawl_site(site, crawl_state)
    [headers] = [request.headers for request in site.request_log if request.path == "/a/1"]
    assert (headers["Cookie"], headers["X-Api-Key"]) == ("session=sesame; plan=renewed", "sesame")
    assert report.stored_count == 1
    assert not any(map(has_secret, other_site.request_log))
    assert "sesame" not in f"{report}{crawl_state}{caplog.text}"


@pytest.mark.usefixtures("public_loopback")
def test_another_source_that_links_to_the_site_does_not_use_its_secrets(site, crawl_state):
    with MockSite() as other_site:
        other_site.pages["/feed.xml"] = make_feed({site.publish_article("/a/1", "Flood"): None})
        assert crawl_site(other_site, crawl_state).stored_count == 1
    assert not any(map(has_secret, site.request_log))


@pytest.mark.parametrize(
    "value",
    ["session=sesame", '{"sesame": {"Cookie": "a"}}', '{"https://a.test": {"Cookie": "sesame\\nX: 1"}}'],
)
def test_malformed_variable_is_refused_without_showing_it(site, crawl_state, monkeypatch, value):
    monkeypatch.setenv("PRESSGAUGE_SITE_HEADERS", value)
    with pytest.raises(UserError, match="PRESSGAUGE_SITE_HEADERS") as error_info:
        crawl_site(site, crawl_state)
    assert "sesame" not in str(error_info.value)
    assert error_info.value.__context__ is None
