"""Tests of a crawl that a signal ends, and of saving progress before the end."""

import os
import signal
import threading
import time

import pytest

from pressgauge.store.crawl_state import PostgresCrawlState
from tests.crawler.crawl_runner import crawl_site, crawl_sites, index_articles_by_title
from tests.crawler.mock_site import MockResponse, MockSite, make_article_html


class TaskTimeout(BaseException):
    """Like Airflow's timeout, it is not an Exception."""


@pytest.fixture(autouse=True)
def signal_handlers():
    def raise_timeout(*_):
        raise TaskTimeout

    # A process that a shell starts in the background ignores SIGINT.
    handlers = {signal.SIGUSR1: raise_timeout, signal.SIGINT: signal.default_int_handler}
    previous_handlers = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    yield
    for number, handler in previous_handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def release_event():
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize(
    ("signal_number", "expected_error"),
    [(signal.SIGUSR1, TaskTimeout), (signal.SIGTERM, SystemExit), (signal.SIGINT, KeyboardInterrupt)],
)
def test_signal_ends_the_crawl_and_the_fetched_pages_are_saved(
    site, crawl_state, release_event, signal_number, expected_error
):
    signal_times = []

    def send_signal():
        signal_times.append(time.monotonic())
        os.kill(os.getpid(), signal_number)
        release_event.wait(20)
        return ""

    for day in range(1, 7):
        site.publish_article(f"/a/{day}", f"Story {day}", f"2024-05-0{day}")
    # The oldest page is requested only after the two newest have left their slots.
    site.pages |= {f"/a/{day}": lambda: str(release_event.wait(20)) for day in (2, 3, 4)} | {
        "/a/1": send_signal
    }
    with MockSite() as limited_site:
        limited_site.pages["/"] = MockResponse(status=429, headers={"Retry-After": 300})
        with pytest.raises(expected_error):
            crawl_sites([site, limited_site], crawl_state)
    assert time.monotonic() - signal_times[0] < 2.5
    assert set(index_articles_by_title(crawl_state)) == {"Story 5", "Story 6"}
    assert len(crawl_state.fetch_records) == 2  # a cancelled download is not a failure of its page


def test_timeout_cancels_a_blocked_database_write(site, workspace, monkeypatch):
    database = workspace.database

    def block_until_cancelled(*_):
        os.kill(os.getpid(), signal.SIGUSR1)
        database.execute("SELECT pg_sleep(60)")

    monkeypatch.setattr("pressgauge.crawler.runner.STOP_TIMEOUT_SECONDS", 0.1)
    site.publish_article("/a/1", "Flood")
    monkeypatch.setattr(PostgresCrawlState, "save_batch", block_until_cancelled)
    started_at = time.monotonic()
    with pytest.raises(TaskTimeout):
        crawl_site(site, PostgresCrawlState(database))
    assert database.fetch_value("SELECT 1") == 1  # the caller needs the connection to release its locks
    assert time.monotonic() - started_at < 30


def test_base_exception_from_a_database_write_ends_the_crawl(site, crawl_state):
    def raise_timeout(*_):
        raise TaskTimeout

    site.publish_article("/a/1", "Flood")
    crawl_state.save_batch = raise_timeout
    with pytest.raises(TaskTimeout):
        crawl_site(site, crawl_state)


def test_articles_and_reports_are_saved_while_another_page_is_pending(site, crawl_state, monkeypatch):
    reports = []

    def serve_after_progress():
        deadline = time.monotonic() + 15
        while not (crawl_state.articles and reports) and time.monotonic() < deadline:
            time.sleep(0.02)
        return make_article_html(f"After {len(crawl_state.articles)} article and {len(reports)} report")

    monkeypatch.setattr("pressgauge.crawler.pipelines.SAVE_INTERVAL_SECONDS", 0.05)
    site.publish_article("/a/1", "Flood")
    site.publish_article("/a/2", "")
    site.pages["/a/2"] = serve_after_progress
    with MockSite() as empty_site:
        crawl_sites([site, empty_site], crawl_state, is_polling=True, on_report=reports.append)
    assert "After 1 article and 1 report" in index_articles_by_title(crawl_state)
