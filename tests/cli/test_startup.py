"""A command imports no heavy library that it does not use."""

import subprocess
import sys

import pytest

HEAVY_LIBRARIES = {"lark", "numba", "scipy", "scrapy", "sklearn"}


@pytest.mark.parametrize(
    "job_module",
    [
        "jobs.collecting.file_import",
        "jobs.collecting.sources",
        "jobs.operations.backups",
        "features.events.jobs.queries",
    ],
)
def test_a_light_job_imports_no_heavy_library(job_module):
    script = f"import sys, pressgauge.cli, pressgauge.{job_module}; print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not HEAVY_LIBRARIES & set(output.split())
