"""Installs one conda-forge package into a prefix: `python -m pressgauge.servers.conda SPEC PREFIX`.

It runs as a subprocess, so that commands never import rattler or run its threads.
"""

import asyncio
import sys

import rattler


async def install_package(spec: str, prefix: str) -> None:
    """Install the package that matches `spec`, with its dependencies, into the directory `prefix`."""
    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install_package(*sys.argv[1:]))
