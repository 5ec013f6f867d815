"""Installs the servers' programs from conda-forge."""

from pathlib import Path

from pressgauge.downloads import run_download_module


def install_conda_package(spec: str, prefix: Path) -> None:
    """Install the package that matches `spec` into `prefix`, in a subprocess. Raise ServerError if that fails."""
    run_download_module(prefix, "pressgauge.servers.conda", spec, str(prefix))
