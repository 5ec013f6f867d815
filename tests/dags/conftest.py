"""The browser fixtures, for the tests of the UI in Airflow."""

from tests.browser import chromium, page  # noqa: F401
