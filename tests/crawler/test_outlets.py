"""Tests of crediting an aggregator's items to their own outlets."""

import pytest

from pressgauge.crawler.link_sources import LinkEntry
from pressgauge.crawler.outlets import OutletResolver
from tests.crawler.crawl_runner import crawl_site
from tests.crawler.mock_site import MockResponse, MockSite, make_feed


@pytest.mark.usefixtures("public_loopback")
def test_items_on_other_sites_are_credited_to_their_outlets(site, crawl_state):
    with MockSite() as named_site, MockSite() as unnamed_site:
        sites_by_title = {"Own": site, "Named": named_site, "Unnamed": unnamed_site}
        urls = [outlet_site.publish_article("/a/1", title) for title, outlet_site in sites_by_title.items()]
        named_site.pages["/a/1"] = named_site.pages["/a/1"].replace(
            "</head>", '<meta property="og:site_name" content="Valley Post"></head>'
        )
        site.pages["/feed.xml"] = make_feed(dict.fromkeys(urls))
        crawl_site(site, crawl_state)
    outlets_by_title = {article.title: article.source for article in crawl_state.articles.values()}
    assert outlets_by_title == {"Own": "Daily", "Named": "Valley Post", "Unnamed": "127.0.0.1"}


@pytest.mark.usefixtures("public_loopback")
def test_site_that_has_moved_keeps_its_outlet(site, crawl_state):
    with MockSite() as new_site:
        urls = [site.publish_article("/a/1", "Flood"), new_site.publish_article("/a/2", "Fire")]
        new_site.pages["/feed.xml"] = make_feed(dict.fromkeys(urls))
        site.pages["/"] = MockResponse(status=301, headers={"Location": new_site.url})
        crawl_site(site, crawl_state)
    assert [article.source for article in crawl_state.articles.values()] == ["Daily", "Daily"]


@pytest.mark.parametrize(
    ("listed_url", "page_url", "expected_outlet"),
    [
        ("https://sport.example.com/1", "https://sport.example.com/1", None),
        ("https://example.net/1", "https://example.net/1", None),
        ("https://daily.test/1", "https://daily.test/1", None),
        ("https://example.org/1", "https://moved.test/1", None),
        ("https://example.org/out?id=1", "https://www.valley.test/1", "valley.test"),
    ],
    ids=["subdomain", "other suffix", "feed on another domain", "moved site", "aggregator's redirect"],
)
def test_own_pages_on_other_hosts_stay_with_the_source(listed_url, page_url, expected_outlet):
    resolver = OutletResolver(
        ["https://feeds.example.org/rss"], [f"https://daily.test/{index}" for index in range(5)]
    )
    assert resolver.find_other_outlet(LinkEntry(listed_url), page_url, None) == expected_outlet
