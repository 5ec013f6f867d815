from datetime import UTC, datetime, timedelta

import pytest

from tests.crawler.mock_site import MockSite
from tests.docs.example_runner import ExampleRunner

SITE_ARTICLES = {
    "/2017/flood": (
        "Twelve killed as flood destroys hospital",
        "Twelve people died and hundreds were injured when the river swept through the town and its hospital.\n"
        "Rescuers are still searching for victims, and the government has been accused of ignoring warnings.",
    ),
    "/2017/rents": (
        "Rents soar and tenants face eviction",
        "The shortage of flats has pushed rents to a record, and more families are being evicted from their homes.\n"
        "Landlords say that too few houses are being built, while tenants wait years for an affordable one.",
    ),
    "/2017/cup": (
        "Town celebrates its team's cup win",
        "The football team won the cup with a late goal, and thousands of happy fans celebrated in the square.\n"
        "The coach thanked the players and the volunteers, and promised a festival for the whole town in June.",
    ),
}


@pytest.fixture(scope="module")
def example_runner():
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat(timespec="seconds")
    with MockSite() as site:
        for path, (title, text) in SITE_ARTICLES.items():
            site.publish_article(path, title, yesterday, text)
        yield ExampleRunner(site)
