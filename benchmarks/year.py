"""Collects from simulated sites for a year, through the DAGs' jobs, and compares the corpus with what was published.

    python -m benchmarks.year [--days 365] [--sites 20] [--seed 1]

The sites run on loopback, with seeded outages, blocks, walls, edits, removals and moves: see `tests/simulation`. One
site is rendered, if Chromium and the `render` extra are installed. Nothing is scored. The exit code is 1 if a target
is missed.
"""

import logging
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click
from more_itertools import map_reduce

from pressgauge.config.servers import ServerSettings
from pressgauge.servers.embedded import EmbeddedServers
from tests.simulation.driver import is_rendering_available, run_simulation
from tests.simulation.scenario import generate_scenario

TARGET_CORRECT_SHARE = 0.995


def print_measurement(measurement, example_count):
    """Print the figures of `measurement`, and up to `example_count` failures of each kind, site kind and event."""
    print(
        f"Stored exactly once with the full text: {measurement.correct_share:.2%} "
        f"({measurement.correct_count} of {measurement.published_count}; target {TARGET_CORRECT_SHARE:.1%})\n"
        f"Other rows stored: {len(measurement.extra_rows)} (target 0)\n"
        f"Losses on days recorded as complete: {len(measurement.unreported_losses)} (target 0)\n"
        f"Days without a loss that are recorded as complete: {measurement.confirmed_day_count} "
        f"of {measurement.intact_day_count}\n"
        f"Stored only after the day was recorded as complete: {measurement.late_count}\n"
        f"Stored under the wrong day: {measurement.misdated_count}\n"
        f"Edited articles stored with the edit: {measurement.updated_count} of {measurement.edited_count}"
    )
    failures_by_cause = map_reduce(measurement.failures, lambda failure: failure.cause)
    for cause, failures in sorted(failures_by_cause.items()):
        unreported_count = sum(failure.is_on_complete_day for failure in failures)
        print(f"{cause}: {len(failures)}, {unreported_count} on complete days")
        for failure in failures[:example_count]:
            print(f"    {failure.day} {failure.detail}")


@click.command(help=__doc__)
@click.option("--days", "day_count", type=click.IntRange(1), default=365)
@click.option("--sites", "site_count", type=click.IntRange(1), default=20)
@click.option("--seed", type=int, default=1)
@click.option("--event-interval", type=click.IntRange(3), default=14, help="Days per event of a site.")
@click.option("--polls", "daily_poll_count", type=click.IntRange(0), default=1, help="Polls a day.")
@click.option(
    "--examples", "example_count", type=click.IntRange(0), default=2, help="Failures shown per cause."
)
@click.option("--render/--no-render", default=is_rendering_available, help="Include a rendered site.")
def main(day_count, site_count, seed, event_interval, daily_poll_count, example_count, render):
    logging.basicConfig(level=logging.ERROR)
    sites = generate_scenario(day_count, site_count, seed, event_interval, has_rendered_site=render)
    site_counts = Counter(site.kind for site in sites)
    print(
        f"{day_count} days, seed {seed}, {sum(len(site.events) for site in sites)} events; sites:",
        ", ".join(f"{count} {kind}" for kind, count in site_counts.items()),
    )
    start_time = time.perf_counter()

    def log_progress(night_count):
        if night_count % 10 == 0 or night_count == day_count:
            print(f"Night {night_count}: {time.perf_counter() - start_time:.0f} s", file=sys.stderr)

    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        servers = EmbeddedServers(directory / "state", ServerSettings())
        try:
            measurement = run_simulation(
                sites,
                day_count,
                directory / "workspace",
                servers.ensure_database(),
                daily_poll_count,
                log_progress,
            )
        finally:
            servers.stop_servers()
    print_measurement(measurement, example_count)
    has_wrong_records = measurement.extra_rows or measurement.unreported_losses
    sys.exit(1 if measurement.correct_share < TARGET_CORRECT_SHARE or has_wrong_records else 0)


if __name__ == "__main__":
    main()
