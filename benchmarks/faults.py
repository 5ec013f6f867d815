"""Injects each fault into each pipeline stage, and checks that no data is lost and no partial result is visible.

    python -m benchmarks.faults [STAGE or FAULT]... [--articles N]

With `--articles 4900` a stage has several batches, and the fault occurs while threads process them in parallel.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import product
from pathlib import Path

import click

from pressgauge.cli.output import print_table
from tests.faults.harness import FaultHarness
from tests.faults.matrix import FAULTS, STAGES, find_skip_reason, run_fault_trial


def run_and_log_trial(harness, stage, fault):
    """Inject `fault` into `stage`, print the result to stderr, and return "ok" or "FAILED"."""
    start_time = time.monotonic()
    error_message = ""
    try:
        run_fault_trial(harness, stage, fault)
        status = "ok"
    except Exception as error:
        status = "FAILED"
        error_message = " ".join((str(error) or repr(error)).split())[-600:]
    seconds = time.monotonic() - start_time
    print(f"{stage}, {fault}: {status} in {seconds:.0f} s {error_message}", file=sys.stderr)
    return status


@click.command(help=__doc__.splitlines()[0])
@click.argument("names", nargs=-1, type=click.Choice([*STAGES, *FAULTS]))
@click.option(
    "--articles",
    "article_count",
    type=click.IntRange(320, 4900),
    default=320,
    help="Number of articles stored before each trial.",
)
def main(names, article_count):
    """Run the stages and faults in `names` (by default, all). Exit with 1 if a trial fails or none passes."""
    stages = [stage for stage in STAGES if stage in names] or list(STAGES)
    faults = [fault for fault in FAULTS if fault in names] or list(FAULTS)
    # These variables could point to external servers, which must not receive a fault.
    for variable in [name for name in os.environ if name.startswith("PRESSGAUGE_")]:
        del os.environ[variable]
    start_time = time.monotonic()
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        closing(FaultHarness(Path(temporary_directory), article_count)) as harness,
    ):
        statuses = {
            (stage, fault): find_skip_reason(stage, fault) or run_and_log_trial(harness, stage, fault)
            for stage, fault in product(stages, faults)
        }
    rows = [[stage, *(statuses[stage, fault] for fault in faults)] for stage in stages]
    print_table(["stage", *faults], rows)
    status_counts = Counter(statuses.values())
    seconds = time.monotonic() - start_time
    print(f"\n{status_counts['ok']} passed and {status_counts['FAILED']} failed in {seconds:.0f} s.")
    sys.exit(1 if status_counts["FAILED"] or not status_counts["ok"] else 0)


if __name__ == "__main__":
    main()
