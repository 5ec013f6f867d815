"""Tests of article ids and periods."""

from datetime import date

import pytest

from pressgauge.articles import Article, Period, compute_url_id


@pytest.mark.parametrize(
    "url", ["http://www.A.test/story/?b=2&a=1", "https://a.test:443/st%6Fry?a=1&utm_source=x&b=2#top"]
)
def test_equivalent_urls_give_the_same_id(url):
    assert Article(url=url).id == compute_url_id("https://a.test/story?a=1&b=2")


def test_query_port_and_fragment_route_give_different_ids():
    urls = ["http://a.test/?id=1", "http://a.test/?id=2", "http://a.test:81/?id=1"]
    urls += ["http://a.test/#/news/1", "http://a.test/#/news/2"]
    assert len({Article(url=url).id for url in urls}) == 5


def test_given_id_is_stable_across_edits_and_scoped_to_its_source():
    assert (
        Article("a", given_id="1").id == Article("b", given_id="1").id != Article(source="x", given_id="1").id
    )


def test_period_includes_both_ends():
    period = Period(date(2024, 5, 2), date(2024, 5, 3))
    assert [day for day in range(1, 5) if date(2024, 5, day) in period] == [2, 3]
    assert date.min in Period()
