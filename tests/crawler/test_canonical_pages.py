"""Tests of URL variants, canonical pages, edits and time zones in a crawl."""

from datetime import UTC, datetime
from itertools import pairwise

import pytest

from tests.crawler.crawl_runner import crawl_site, index_articles_by_title, list_fetched_paths
from tests.crawler.mock_site import (
    MockResponse,
    make_article_html,
    make_article_text,
    make_feed,
    make_sitemap,
)


def test_url_variants_are_stored_as_one_article_under_the_canonical_url(site, crawl_state):
    url = site.build_url("/a/flood")
    variant_paths = ["/a/flood/amp", "/a/flood?utm_source=rss", "/a/print?story=7", "/a/flood"]
    site.pages |= dict.fromkeys(variant_paths, make_article_html("Flood", canonical_url=url))
    site.pages["/a/print?story=7"] = make_article_html(
        "Flood", text=make_article_text("Flood") + "\nPrint this.", canonical_url=url
    )
    site.pages["/feed.xml"] = make_feed(
        dict.fromkeys([url.replace("http", "https"), *map(site.build_url, variant_paths)])
    )
    assert crawl_site(site, crawl_state).stored_count == 1
    assert [(article.url, article.text) for article in crawl_state.articles.values()] == [
        (url, make_article_text("Flood"))
    ]
    assert (crawl_site(site, crawl_state).stored_count, list_fetched_paths(site)) == (0, [])


@pytest.mark.parametrize("canonical_url", [None, "/", "/a/show", "/a/show?id=1", "/missing"])
def test_wrong_canonical_url_or_repeated_title_does_not_merge_articles(site, crawl_state, canonical_url):
    urls = [site.publish_article(f"/a/show?id={day}", "") for day in (1, 2, 3)]
    for day, subject in enumerate(["Rain", "Snow", "Heat"], 1):
        site.pages[f"/a/show?id={day}"] = make_article_html(
            "Weather", f"2024-05-0{min(day, 2)}", make_article_text(subject), canonical_url
        )
    site.pages["/a/show"] = site.pages["/a/show?id=3"].replace("Heat", "Wind")
    crawl_site(site, crawl_state)
    assert sorted(article.url for article in crawl_state.articles.values()) == urls


def test_sitemap_that_updates_every_date_triggers_no_refetch(site, crawl_state):
    urls = [site.publish_article(f"/a/{number}", f"Story {number}") for number in range(12)]
    for day in (5, 6):
        site.pages["/sitemap.xml"] = make_sitemap(dict.fromkeys(urls, f"2024-05-0{day}T12:00:00Z"))
        crawl_site(site, crawl_state)
    assert list_fetched_paths(site) == []


def test_times_use_the_outlet_zone_and_days_use_the_workspace_zone(site, crawl_state):
    site.publish_article("/a/1", "Evening", "2024-05-04T18:00:00")
    site.publish_article("/a/2", "Morning", "2024-05-04T08:00:00")
    site.publish_article("/a/3", "Bare", "2024-05-05")
    crawl_site(site, crawl_state, day=5, source_fields={"timezone": "America/New_York", "language": "en"})
    assert {
        title: (article.published_at, article.language)
        for title, article in index_articles_by_title(crawl_state).items()
    } == {
        "Evening": (datetime(2024, 5, 4, 22, tzinfo=UTC), "en"),
        "Bare": (datetime(2024, 5, 4, 19, tzinfo=UTC), "en"),
    }


def test_stored_url_that_redirects_is_passed_to_the_state_under_its_final_url(site, crawl_state):
    old_url = site.publish_article("/a/flood", "Flood", "2024-05-05T12:00:00Z")
    new_url = site.build_url("/a/election")
    crawl_site(site, crawl_state)
    site.pages |= {
        "/a/flood": MockResponse(status=301, headers={"Location": new_url}),
        "/a/election": make_article_html("Election"),
        "/sitemap.xml": make_sitemap({old_url: "2024-05-06T12:00:00Z"}),
    }
    crawl_site(site, crawl_state)
    urls_by_title = {article.title: article.url for article in crawl_state.articles.values()}
    assert urls_by_title == {"Flood": old_url, "Election": new_url}
    assert crawl_state.load_fetch_records([old_url])[old_url].article_url == new_url


def test_article_on_several_pages_is_joined_and_not_stored_while_one_fails(site, crawl_state):
    site.publish_article("/a/flood", "Flood")
    texts = [make_article_text("Flood").replace(".", f" in part {number}.") for number in (1, 2, 3)]
    paths = ["/a/flood", "/a/flood?page=2", "/a/flood?page=3"]
    pages = {path: make_article_html("Flood", text=text) for path, text in zip(paths, texts, strict=True)}
    for path, next_path in pairwise(paths):
        pages[path] = pages[path].replace("</head>", f'<link rel="next" href="{next_path}"></head>')
    site.pages |= pages | {paths[2]: MockResponse(status=503)}
    assert crawl_site(site, crawl_state).stored_count == 0
    site.pages |= pages
    crawl_site(site, crawl_state)
    assert [article.text for article in crawl_state.articles.values()] == ["\n".join(texts)]
