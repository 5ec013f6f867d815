"""Locates the repository's top-level directories that are distributed with the package."""

from pathlib import Path


def shipped(name: str) -> Path:
    """Return the path of the directory `name`: `sql`, `dags` or `plugins`.

    It is inside the package when that was installed from a wheel, and otherwise at the root of the checkout.
    """
    package_directory = Path(__file__).parent
    wheel_directory = package_directory / "shipped" / name
    return wheel_directory if wheel_directory.is_dir() else package_directory.parents[1] / name
