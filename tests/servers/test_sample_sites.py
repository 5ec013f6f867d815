"""The demo's news sites."""

from urllib.robotparser import RobotFileParser
from xml.etree import ElementTree

import feedparser
import httpx
import lxml.html

from pressgauge.servers.ports import find_free_port
from pressgauge.servers.sample_news import SAMPLE_OUTLETS, load_sample_articles


def fetch_sitemap_urls(client, sitemap_url):
    sitemap = ElementTree.fromstring(client.get(sitemap_url).content)
    return [node.text for node in sitemap.iterfind(".//{*}loc")]


def test_sitemaps_of_the_nine_sites_list_every_article(servers_factory, state_directory):
    first_port = find_free_port(len(SAMPLE_OUTLETS))
    servers_factory(state_directory, sample_sites_port=first_port).start_sample_sites()
    articles_by_id = {article.given_id: article for article in load_sample_articles()}
    all_urls = []
    with httpx.Client(trust_env=False) as client:
        for port, outlet in enumerate(SAMPLE_OUTLETS, first_port):
            origin = f"http://127.0.0.1:{port}"
            home_page = lxml.html.fromstring(client.get(origin).text)
            feed_path = home_page.xpath("//link[@rel='alternate']/@href")[0]
            feed = feedparser.parse(client.get(origin + feed_path).content)
            assert (home_page.findtext(".//h1"), feed.feed.title, feed.bozo) == (outlet, outlet, False)

            robots = RobotFileParser()
            robots.parse(client.get(f"{origin}/robots.txt").text.splitlines())
            assert not robots.can_fetch("*", f"{origin}/account/")
            site_urls = [
                url
                for sitemap_url in fetch_sitemap_urls(client, *robots.site_maps())
                for url in fetch_sitemap_urls(client, sitemap_url)
            ]
            all_urls += site_urls

            newest_url = feed.entries[0].link
            article = articles_by_id[newest_url.rpartition("/")[2]]
            page = lxml.html.fromstring(client.get(newest_url).text)
            assert newest_url in site_urls
            assert (article.source, article.text) == (outlet, page.findtext(".//article/p"))
            published_times = page.xpath("//meta[@property='article:published_time']/@content")
            assert published_times == [f"{article.published_at:%Y-%m-%d}"]
        assert client.get(f"{origin}/missing").status_code == 404
    assert len(set(all_urls)) == 3824
