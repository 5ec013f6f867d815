"""Per-host rate limiting: the delay of Scrapy's download slots, and backoff after a rate-limit response."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from math import inf
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response

from pressgauge.crawler.fetch_errors import FetchError
from pressgauge.crawler.fetcher import get_header
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.parsing.urls import get_host_key

_MAX_WAIT_SECONDS = 600  # a host that demands a longer wait is skipped until the next crawl
_MAX_CONSECUTIVE_RATE_LIMITS = 4
_MAX_RETRIES = 5  # for one URL that stays rate-limited while the host serves others


class BackoffStartedError(Exception):
    """The host demanded a wait while the request was queued in its download slot."""


@dataclass
class HostThrottle:
    """The delay between the requests to one host, and its backoff. Its times are values of `time.monotonic`."""

    delay_seconds: float = 0
    rate_limit_status: int = 429  # the HTTP status of the host's last rate-limit response
    backoff_until: float = -inf
    _rate_limit_count: int = 0

    @property
    def is_backing_off(self) -> bool:
        """Whether the wait after a rate-limit response is still running."""
        return time.monotonic() < self.backoff_until

    def record_rate_limit(self, status: int, retry_after: str | None) -> None:
        """Back off after a response with `status`: as its `retry_after` header demands, else exponentially.

        Responses to concurrent requests count as one. After `_MAX_CONSECUTIVE_RATE_LIMITS` the backoff never ends.
        """
        self.rate_limit_status = status
        self._rate_limit_count += not self.is_backing_off
        wait_seconds = _parse_retry_after(retry_after or "")
        if self._rate_limit_count >= _MAX_CONSECUTIVE_RATE_LIMITS:
            wait_seconds = inf
        elif wait_seconds is None:
            wait_seconds = max(self.delay_seconds, 0.5) * 2**self._rate_limit_count
        wait_seconds = max(wait_seconds, self.delay_seconds, 0.1)
        self.backoff_until = max(self.backoff_until, time.monotonic() + wait_seconds)

    def reset_rate_limit_count(self) -> None:
        """Record a response that was not rate-limited."""
        self._rate_limit_count = 0


class ThrottleMiddleware:
    """Gives each host a download slot with its own delay, and retries a rate-limited request after the backoff.

    The delay is DOWNLOAD_DELAY, from which loopback is exempt, or the Crawl-delay of robots.txt if that is longer.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._throttles_by_host: defaultdict[str, HostThrottle] = defaultdict(HostThrottle)
        self._is_stopped = asyncio.Event()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Return the middleware for `crawler`."""
        return cls(crawler)

    def cancel_waits(self) -> None:
        """Fail the requests that wait for a backoff to end, so that the engine can stop at once."""
        self._is_stopped.set()

    async def process_request(self, request: Request) -> None:
        """Wait for the backoff of the host of `request`. Raise FetchError if it ends after the request's deadline."""
        host_key = get_host_key(request.url)
        throttle = self._throttles_by_host[host_key]
        request.meta.update(download_slot=host_key, host_throttle=throttle)
        while (wait_seconds := throttle.backoff_until - time.monotonic()) > 0:
            is_too_long = (
                wait_seconds > _MAX_WAIT_SECONDS or throttle.backoff_until > request.meta["deadline"]
            )
            if is_too_long or self._is_stopped.is_set():
                raise FetchError.from_status(throttle.rate_limit_status)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_stopped.wait(), wait_seconds)
        default_delay = (
            0 if request.meta["is_loopback"] else self._crawler.settings.getfloat("DOWNLOAD_DELAY")
        )
        delay = max(throttle.delay_seconds, default_delay, request.meta.pop("crawl_delay", 0))
        throttle.delay_seconds = delay
        downloader = self._crawler.engine.downloader
        downloader.per_slot_settings[host_key] = {"delay": delay}  # for a slot that does not exist yet
        if delay and (slot := downloader.slots.get(host_key)):
            slot.delay = delay
            sent_at = slot.lastseen + delay * (len(slot.queue) + 1)
            if delay > _MAX_WAIT_SECONDS or sent_at > request.meta["deadline"]:
                raise FetchError(Outcome(OutcomeCode.TIME_LIMIT), is_transient=True)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        """Return `response`, or a retry of `request` if `response` demands a wait."""
        throttle: HostThrottle = request.meta["host_throttle"]
        retry_after = get_header(response, "Retry-After")
        if response.status != 429 and not (response.status == 503 and retry_after):
            throttle.reset_rate_limit_count()
            return response
        throttle.record_rate_limit(response.status, retry_after)
        assert self._crawler.spider
        retry_request = get_retry_request(
            request, spider=self._crawler.spider, reason="rate limit", max_retry_times=_MAX_RETRIES
        )
        return retry_request or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        """Return a copy of `request` if `exception` means that it was not sent, so that it waits for the backoff."""
        return request.copy() if isinstance(exception, BackoffStartedError) else None


def _parse_retry_after(retry_after: str) -> float | None:
    """Return the seconds to wait for a Retry-After header, which holds seconds or a date. None if it is invalid."""
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    try:
        retry_at = parsedate_to_datetime(retry_after)
    except ValueError, OverflowError:
        return None
    return (retry_at.replace(tzinfo=retry_at.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
