"""Tests of short posts that are read from a feed."""

from html import escape

from pressgauge.outcomes import Outcome, OutcomeCode
from tests.crawler.crawl_runner import crawl_site, list_fetched_paths

MASTODON_HTML = (
    "<p>The bridge is <a href='/tags/closed'>#<span>closed</span></a></p><p>Go round &amp; wait</p>"
)
REDDIT_BYLINE_HTML = (
    " &#32; submitted by &#32; <a> /u/someone </a> <br/> <span><a>[link]</a></span> <a>[comments]</a>"
)


def test_mastodon_posts_are_read_from_the_feed_without_fetching_pages(site, crawl_state):
    items = "".join(
        f"<item><link>{site.build_url(f'/a/{number}')}</link><pubDate>Sun, 05 May 2024 12:00:00 +0000</pubDate>"
        f"<description>{escape(content)}</description></item>"
        for number, content in enumerate([MASTODON_HTML, "<img src='cat.png'>"])
    )
    site.pages["/feed.xml"] = f"<rss version='2.0'><channel>{items}</channel></rss>"
    report = crawl_site(site, crawl_state, source_fields={"corpus": "posts"})
    [post] = crawl_state.articles.values()
    assert (post.text, post.corpus, post.date_from) == (
        "The bridge is #closed\nGo round & wait",
        "posts",
        "feed",
    )
    assert (report.stored_count, report.skip_counts, list_fetched_paths(site)) == (
        1,
        {Outcome(OutcomeCode.EMPTY_POST): 1},
        [],
    )


def test_reddit_byline_is_removed(site, crawl_state):
    entries = "".join(
        f"<entry><title>Bridge</title><link href='/a/{number}'/>"
        f"<content type='html'>{escape(content)}</content></entry>"
        for number, content in enumerate(
            [
                f"<!-- SC_OFF --><div><p>Is it open?</p></div><!-- SC_ON -->{REDDIT_BYLINE_HTML}",
                REDDIT_BYLINE_HTML,
            ]
        )
    )
    site.pages["/feed.xml"] = f"<feed xmlns='http://www.w3.org/2005/Atom'>{entries}</feed>"
    crawl_site(site, crawl_state, source_fields={"corpus": "posts"})
    assert [(post.title, post.text) for post in crawl_state.articles.values()] == [
        ("Bridge", "Is it open?"),
        ("Bridge", ""),
    ]
