"""A short version of the simulated year. `benchmarks/year.py` runs the whole one."""

import secrets
from datetime import timedelta
from functools import partial
from random import Random

import pytest

from tests.simulation.driver import is_rendering_available, run_simulation
from tests.simulation.measurement import FailureKind
from tests.simulation.scenario import (
    ONE_DAY,
    START_TIME,
    Event,
    EventKind,
    SiteKind,
    add_event,
    generate_scenario,
    generate_site,
)

DAY_COUNT = 16


def generate_short_scenario():
    return generate_scenario(DAY_COUNT, site_count=12, seed=1, event_interval_days=7)


@pytest.fixture
def simulate(shared_servers, tmp_path):
    database_url = shared_servers.ensure_database(f"test_{secrets.token_hex(4)}")
    return partial(run_simulation, directory=tmp_path, database_url=database_url)


def generate_site_with_event(site_kind, event_kind, day_count, duration=ONE_DAY):
    """Return a site that publishes for `day_count` days, with an event of `duration` from its second morning."""
    rng = Random(1)
    site = generate_site(site_kind, day_count, rng)
    start = START_TIME + ONE_DAY + timedelta(hours=6)
    add_event(site, Event(event_kind, start, start + duration), rng)
    return site


def is_feed_overflow(failure):
    """Return whether `failure` is an article that left its site's only listing between two crawls."""
    return (
        failure.kind is FailureKind.MISSING
        and failure.site_kind is SiteKind.FEED_ONLY
        and EventKind.BURST in failure.event_kinds
    )


def test_short_scenario_has_every_kind_of_event():
    assert {event.kind for site in generate_short_scenario() for event in site.events} == set(EventKind)


def test_articles_are_stored_once_and_in_full_through_every_kind_of_event(simulate):
    measurement = simulate(generate_short_scenario(), DAY_COUNT)
    assert [failure for failure in measurement.failures if not is_feed_overflow(failure)] == []
    assert measurement.correct_share >= 0.99  # one overflow is 1% of so short a scenario
    assert measurement.unreported_losses == []
    # A record that never says "complete" would also have no unreported loss.
    assert measurement.confirmed_day_count >= 0.95 * measurement.intact_day_count


def test_articles_that_overflow_the_only_feed_show_as_a_gap(simulate):
    measurement = simulate([generate_site_with_event(SiteKind.FEED_ONLY, EventKind.BURST, 4)], 4)
    assert {failure.kind for failure in measurement.failures} == {FailureKind.MISSING}
    assert measurement.unreported_losses == []


def test_articles_that_a_frozen_feed_lists_late_are_stored(simulate):
    site = generate_site_with_event(SiteKind.FEED_ONLY, EventKind.FROZEN_FEED, 8, duration=5 * ONE_DAY)
    assert simulate([site], 8).failures == []


@pytest.mark.skipif(not is_rendering_available(), reason="needs Chromium and the render extra")
def test_rendered_site_catches_up_after_an_outage(simulate):
    site = generate_site_with_event(SiteKind.RENDERED, EventKind.OUTAGE, 3)
    site.articles = [
        article for article in site.articles if article.published_at >= START_TIME
    ]  # each takes a second
    measurement = simulate([site], 3, daily_poll_count=0)
    assert measurement.failures == []
