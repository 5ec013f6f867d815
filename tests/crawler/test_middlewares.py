"""Tests of rate limiting, size and time limits, proxies and the guard against private networks."""

import base64
import logging
import socket
import ssl
import time
from email.utils import formatdate
from itertools import chain, pairwise, repeat

import pytest
import trustme

from pressgauge.crawler import address_guard
from pressgauge.outcomes import Outcome, OutcomeCode
from tests.crawler.crawl_runner import crawl_site, crawl_sites, list_fetched_paths
from tests.crawler.mock_site import MockResponse, MockSite, make_article_html, make_feed


def list_request_times(site, path_prefix="/a/"):
    return [request.timestamp for request in site.request_log if request.path.startswith(path_prefix)]


@pytest.mark.parametrize("is_http_date", [False, True])
def test_rate_limited_host_is_retried_without_delaying_other_hosts(site, crawl_state, is_http_date):
    limit_ends_at = None

    def serve_article(title):
        nonlocal limit_ends_at
        limit_ends_at = limit_ends_at or int(time.time()) + 2
        if time.time() >= limit_ends_at:
            return make_article_html(title)
        return MockResponse(
            status=429, headers={"Retry-After": formatdate(limit_ends_at, usegmt=True) if is_http_date else 2}
        )

    with MockSite() as other_site:
        for number in range(6):
            site.publish_article(f"/a/{number}", "")
            site.pages[f"/a/{number}"] = lambda number=number: serve_article(f"Story {number}")
        other_site.publish_article("/a/1", "Elsewhere")
        reports = crawl_sites([site, other_site], crawl_state)
    assert [(report.stored_count, report.skip_counts) for report in reports] == [(6, {}), (1, {})]
    assert sum(request.status == 429 for request in site.request_log) <= 4  # those in flight at the first 429
    success_times = [
        request.timestamp
        for request in site.request_log
        if request.path.startswith("/a/") and request.status == 200
    ]
    assert max(list_request_times(other_site)) < min(success_times)


def test_retry_after_of_a_day_blocks_the_source_until_the_next_crawl(site, crawl_state):
    for number in range(12):
        site.publish_article(f"/a/{number}", f"Story {number}")
    original_pages = dict(site.pages)
    site.pages |= {
        f"/a/{number}": MockResponse(status=429, headers={"Retry-After": 86400}) for number in range(12)
    }
    report = crawl_site(site, crawl_state)
    assert (report.is_blocked, report.skip_counts) == (
        True,
        {Outcome(OutcomeCode.HTTP_ERROR, http_status=429): 12},
    )
    assert len(list_fetched_paths(site)) <= 4
    site.pages = original_pages
    assert crawl_site(site, crawl_state).stored_count == 12


def test_crawl_delay_in_robots_txt_spaces_the_requests(site, crawl_state):
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.3"
    for number in range(4):
        site.publish_article(f"/a/{number}", f"Story {number}")
    assert crawl_site(site, crawl_state, source_fields={"url": site.build_url("/feed.xml")}).stored_count == 4
    request_times = list_request_times(site, "/")
    assert request_times[-1] - request_times[0] >= 0.3 * (len(list(pairwise(request_times))) - 1)


def iter_slow_body():
    while True:
        time.sleep(0.05)
        yield b" "


def test_oversized_and_slow_bodies_are_aborted_and_counted(site, crawl_state):
    for path in ("/a/endless", "/a/declared", "/a/slow", "/a/good"):
        site.publish_article(path, path)
    site.pages["/a/endless"] = lambda: MockResponse(repeat(b" " * 2**20, 1024))
    site.pages["/a/declared"] = MockResponse(repeat(b" " * 2**20, 1024), headers={"Content-Length": 2**30})
    site.pages["/a/slow"] = lambda: MockResponse(iter_slow_body())
    report = crawl_site(site, crawl_state, timeout_seconds=2)
    assert (report.stored_count, report.skip_counts) == (
        1,
        {Outcome(OutcomeCode.RESPONSE_TOO_LARGE): 2, Outcome(OutcomeCode.TIMEOUT): 1},
    )


def test_user_agent_includes_the_contact(site, crawl_state):
    crawl_site(site, crawl_state, contact="desk@example.org")
    [user_agent] = site.user_agents
    assert user_agent.endswith("(media monitoring; desk@example.org)")


def test_proxy_from_the_environment_is_used_without_leaking_its_password(
    site, crawl_state, monkeypatch, caplog
):
    getaddrinfo = socket.getaddrinfo

    def resolve_loopback_only(host, *args, **kwargs):
        if host != "127.0.0.1":
            raise socket.gaierror
        return getaddrinfo(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback_only)
    monkeypatch.setenv("http_proxy", site.url.replace("//", "//desk:sesame@"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    base_url = "http://daily.test"
    site.pages = {
        f"{base_url}/rss": make_feed({f"{base_url}/a/1": None, f"{base_url}/a/2": None}),
        f"{base_url}/a/1": make_article_html("Flood"),
    }
    site.pages[f"{base_url}/a/2"] = MockResponse(status=407)
    with caplog.at_level(logging.DEBUG):
        report = crawl_site(site, crawl_state, source_fields={"url": f"{base_url}/rss"}, delay_seconds=0)
    assert report.stored_count == 1
    assert (
        site.request_log[0].headers["Proxy-Authorization"]
        == f"Basic {base64.b64encode(b'desk:sesame').decode()}"
    )
    assert "sesame" not in f"{report}{crawl_state}{caplog.text}"


def test_obfuscated_url_of_another_private_host_is_not_requested(site, crawl_state):
    with MockSite() as other_site:
        other_host = other_site.build_url("").removeprefix("http://")
        source_host = site.build_url("").removeprefix("http://")
        authorities = [
            f"{source_host}@{other_host}",
            f"{other_host}\\@{source_host}",
            other_host.replace("127.0.0.1", "127.1"),
        ]
        site.pages["/feed.xml"] = make_feed(
            {f"http://{authority}/a/{number}": None for number, authority in enumerate(authorities)}
        )
        assert crawl_site(site, crawl_state).skip_counts[Outcome(OutcomeCode.PRIVATE_ADDRESS)] >= 2
        assert other_site.requested_paths == []


def test_one_dead_link_does_not_fail_a_working_source(site, crawl_state):
    site.publish_article("/a/1", "Flood")
    crawl_site(site, crawl_state)
    site.publish_article("/a/2", "Withdrawn")
    del site.pages["/a/2"]
    report = crawl_site(site, crawl_state)
    assert (report.failure, report.skip_counts) == (
        None,
        {Outcome(OutcomeCode.HTTP_ERROR, http_status=404): 1},
    )


def test_host_that_resolves_to_a_private_address_only_for_the_connection_gets_no_request(
    site, crawl_state, monkeypatch
):
    getaddrinfo = socket.getaddrinfo
    addresses = chain(["127.0.0.2"], repeat("127.0.0.1"))

    def resolve_to_loopback(host, *args, **kwargs):
        return getaddrinfo(next(addresses) if host == "rebinding.test" else "127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_to_loopback)
    monkeypatch.setattr(address_guard, "is_public_address", lambda address: str(address) == "127.0.0.2")
    with MockSite() as private_site:
        url = private_site.publish_article("/a/1", "Inside").replace("127.0.0.1", "rebinding.test")
        site.pages["/feed.xml"] = make_feed({url: None})
        assert crawl_site(site, crawl_state).skip_counts == {Outcome(OutcomeCode.PRIVATE_ADDRESS): 1}
    assert private_site.requested_paths == []


def test_cookie_survives_a_redirect_and_a_long_header_is_accepted(site, crawl_state):
    def require_cookie():
        if site.request_headers["Cookie"] != "visited=1":
            return MockResponse(status=302, headers={"Location": "/set-cookie"})
        return MockResponse(make_article_html("Flood"), headers={"Content-Security-Policy": "a" * 9000})

    site.publish_article("/a/1", "")
    site.pages |= {
        "/a/1": require_cookie,
        "/set-cookie": MockResponse(status=302, headers={"Location": "/a/1", "Set-Cookie": "visited=1"}),
    }
    assert crawl_site(site, crawl_state).stored_count == 1


def test_untrusted_certificate_is_reported_as_such(crawl_state):
    ssl_context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(ssl_context)
    with MockSite(ssl_context) as site:
        assert crawl_site(site, crawl_state).failure.startswith(OutcomeCode.CERTIFICATE_ERROR)


def test_one_timeout_of_robots_txt_does_not_fail_the_source(site, crawl_state):
    responses = iter([MockResponse(iter_slow_body()), "User-agent: *\nDisallow: /a/2"])
    site.pages["/robots.txt"] = lambda: next(responses)
    site.publish_article("/a/1", "Flood")
    site.publish_article("/a/2", "Fire")
    crawl_site(site, crawl_state, timeout_seconds=1)
    assert list_fetched_paths(site) == ["/a/1"]


def test_requests_queued_behind_a_crawl_delay_wait_for_retry_after(site, crawl_state):
    responses = chain(
        [MockResponse(status=429, headers={"Retry-After": 1})], repeat(make_article_html("Flood"))
    )
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.3"
    for number in range(3):
        site.publish_article(f"/a/{number}", "")
        site.pages[f"/a/{number}"] = lambda: next(responses)
    assert crawl_site(site, crawl_state, source_fields={"url": site.build_url("/feed.xml")}).stored_count == 3
    limited_at, next_request_at, *_ = list_request_times(site)
    assert next_request_at - limited_at >= 1


def test_crawl_delay_of_a_day_does_not_hold_the_crawl(site, crawl_state):
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 86400"
    assert crawl_site(site, crawl_state).failure.startswith(OutcomeCode.TIME_LIMIT)
