"""Tests that the simulation's measurement detects each kind of failure."""

from dataclasses import replace
from random import Random

from tests.simulation.measurement import FailureKind, Measurement, StoredRow, measure_site
from tests.simulation.scenario import ONE_DAY, START_TIME, SiteKind, generate_site

NOTICE = "Join today for one dollar a week. " * 4


def test_measurement_counts_each_kind_of_failure():
    site = generate_site(SiteKind.FEED_ONLY, 5, Random(1))
    days = [START_TIME.date() + index * ONE_DAY for index in range(5)]
    missing, truncated, polluted, repeated, miscredited, *correct = [
        article for article in site.articles if article.published_at >= START_TIME
    ]
    texts = [
        truncated.paragraphs[0],
        " ".join([*polluted.paragraphs, NOTICE]),
        *(" ".join(article.paragraphs) for article in [repeated, repeated, *correct]),
        NOTICE,
    ]
    rows = [StoredRow(site.name, "http://127.0.0.1/", text, None, days[-1]) for text in texts]
    rows.append(replace(rows[0], outlet="Another Outlet", text=" ".join(miscredited.paragraphs)))
    measurement = Measurement()
    measure_site(measurement, site, rows, days, set(days), {})
    assert (measurement.correct_count, measurement.published_count) == (len(correct), len(correct) + 5)
    assert sorted(failure.kind for failure in measurement.failures) == sorted(FailureKind)
    assert len(measurement.extra_rows) == 2
    assert [failure.day for failure in measurement.unreported_losses] == [
        missing.published_at.date(),
        truncated.published_at.date(),
    ]
