"""Tests of the dates and sections derived from URLs."""

from datetime import date

import pytest

from pressgauge.articles import Period
from pressgauge.parsing.urls import is_within_section, looks_like_article, parse_url_period

DAY_PERIOD = Period(date(2024, 5, 4), date(2024, 5, 6))
MONTH_PERIOD = Period(date(2024, 4, 30), date(2024, 6, 1))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/2024/05/05/flood", DAY_PERIOD),
        ("/sitemap.xml?yyyy=2024&mm=05&dd=05", DAY_PERIOD),
        ("/sitemap-2024-05.xml", MONTH_PERIOD),
        ("/archive/2024/", Period(date(2023, 12, 31), date(2025, 1, 1))),
        ("/sitemap-2003.xml", None),
        ("/news/2003", None),
        ("/euro-2020-12-things-we-learned", None),
        ("/news/euro-2020-1", None),
        ("/2024/13/45/", None),
    ],
)
def test_a_period_is_parsed_only_from_a_date_in_the_url(path, expected):
    assert parse_url_period(f"http://daily.test{path}") == expected


def test_section_matching_ignores_percent_encoding():
    assert is_within_section("http://daily.test/мир/1", "http://daily.test/%D0%BC%D0%B8%D1%80/")


@pytest.mark.parametrize(
    "path",
    [
        "/flood-closes-river-bridge",
        "/news/flood-closes-bridge/",
        "/2024/05/05/flood/",
        "/world/article1234567.html",
        "/a/1",
        "/?p=12",
        "/read.php?article_id=12",
        "/мир/паводок-закрыл-мост-города",
        "/社会/洪水导致城市大桥关闭",
        "/category/world/flood-closes-the-old-river-bridge",
    ],
)
def test_slug_id_or_dated_name_looks_like_an_article(path):
    assert looks_like_article(f"http://daily.test{path}")


@pytest.mark.parametrize(
    "path",
    [
        "/world",
        "/2024/05/05/",
        "/world/page/2",
        "/tag/covid-19",
        "/author/reporter12345/",
        "/category/12345/farming",
        "/terms-and-conditions-of-use",
        "/?cat=7",
        "/weather?days=10",
        "/share?url=http://daily.test/flood-closes-river-bridge",
    ],
)
def test_list_or_service_page_does_not_look_like_an_article(path):
    assert not looks_like_article(f"http://daily.test{path}")
