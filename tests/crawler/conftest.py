"""Fixtures for crawls of a mock site, without a database."""

import pytest

from pressgauge.crawler.state import InMemoryCrawlState
from tests.crawler.mock_site import MockSite


@pytest.fixture
def site():
    with MockSite() as site:
        yield site


@pytest.fixture
def crawl_state():
    return InMemoryCrawlState()


@pytest.fixture
def public_loopback(monkeypatch):
    """Lets a source lead to the other mock sites, as if they were public."""
    monkeypatch.setattr(
        "pressgauge.crawler.address_guard.is_public_address", lambda address: address.is_loopback
    )
