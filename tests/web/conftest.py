"""Makes the browser fixtures available to the web tests."""

from tests.browser import chromium, page  # noqa: F401
