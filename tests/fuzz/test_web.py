"""Fuzz tests of the crawler's parsers: any response gives storable values or an expected error."""

import json
from dataclasses import astuple
from zoneinfo import ZoneInfo

from hypothesis import example, given
from hypothesis import strategies as st

from pressgauge.articles import Period, compute_url_id
from pressgauge.config.extraction_rules import ExtractionRules
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.feed_posts import build_post
from pressgauge.crawler.link_sources import TimeZones, parse_link_source
from pressgauge.crawler.middlewares import parse_robots_txt
from pressgauge.crawler.page_processing import build_article
from pressgauge.crawler.throttle import HostThrottle
from pressgauge.extraction import ExtractedArticle, extract_article
from pressgauge.parsing import scalars, urls
from pressgauge.parsing.natural_dates import find_natural_date
from pressgauge.parsing.timestamps import parse_timestamp
from tests.crawler import mock_site
from tests.fuzz.mutations import check_article, check_storable_values, mutate_samples

ZONE = ZoneInfo("Asia/Almaty")
SOURCE_URL = "https://a.example/"
SOURCE = SourceSettings(name="Daily", url=SOURCE_URL)
DATE_SAMPLES = [
    *("2024-05-06T12:00:00.5+05:00", "Mon, 06 May 2024 12:00:00 GMT", "06.05.2024 12:00", "1714996800"),
    *("May 6, 2024 1:05 p.m. EST", "6 мая 2024, 14:05 МСК", "13/05/2024 10:00 GMT+5", "2024年5月6日"),
]
DATES_BY_URL = {f"{SOURCE_URL}2024/05/06/a?b=1": DATE_SAMPLES[0], "/b": DATE_SAMPLES[1]}
LINK_SOURCE_SAMPLES = [
    mock_site.make_feed(DATES_BY_URL),
    mock_site.make_sitemap(DATES_BY_URL),
    mock_site.make_sitemap_index(DATES_BY_URL),
    mock_site.HOME_PAGE_HTML.replace("</head>", '<base href="/a/"></head>')
    + mock_site.make_links_html(*DATES_BY_URL),
    '<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>/a</id><link href="/a"/><title>A</title>'
    f'<updated>{DATE_SAMPLES[0]}</updated><content type="html">&lt;p&gt;B</content></entry></feed>',
    json.dumps(
        {"items": [{"url": "/a", "title": "A", "content_html": "<p>B", "date_published": DATE_SAMPLES[0]}]}
    ),
]
JSON_LD = json.dumps(
    {"@type": "NewsArticle", "headline": "Flood", "datePublished": DATE_SAMPLES[0], "articleSection": ["A"]}
)
PAGE_SAMPLES = [
    mock_site.make_article_html("Flood", DATE_SAMPLES[0], "The river rose.", canonical_url="/a/1"),
    f'<html lang="ru"><script type="application/ld+json">{JSON_LD}</script><h1>Flood</h1><p>It rose.</p></html>',
    f'<html lang="ru"><meta charset="utf-8"><h1>Flood</h1><time>{DATE_SAMPLES[5]}</time><b>1,2 тыс.</b><p>It rose.</p>',
]
RULES = ExtractionRules(title="h1", body="p", date="time", section="//h1/text() | //comment()", views="b")


@given(mutate_samples(DATE_SAMPLES), st.sampled_from([None, True, False]))
def test_date_is_storable_or_rejected_with_a_hint(text, day_first):
    for timestamp_text in filter(None, [text, find_natural_date(text, "ru")]):
        try:
            check_storable_values(parse_timestamp(timestamp_text, ZONE, day_first=day_first))
        except ValueError as error:
            assert "write it as 2024-12-31" in str(error)  # noqa: PT017


@given(mutate_samples(["1 234", "1,2 тыс.", "12K", "1.5E+10", "-0,5", "1,23,456.00", "en_GB"]))
def test_number_is_storable_or_rejected_with_a_hint(text):
    check_storable_values(scalars.find_count(text), scalars.parse_language_code(text))
    for parse in (scalars.parse_count, scalars.parse_number):
        try:
            check_storable_values(parse(text))
        except ValueError as error:
            assert "; write" in str(error)  # noqa: PT017


@given(
    mutate_samples(
        [*DATES_BY_URL, "//[::1]:80/amp/page/2?utm_source=a#b", "http://u@www.a.example:8080/?year=2024&m=5"]
    )
)
def test_resolved_url_is_storable(link):
    if url := urls.resolve_http_url(SOURCE_URL, link):
        check_storable_values(url, compute_url_id(url), urls.get_host_key(url))
        urls.parse_url_period(url), urls.is_home_page(url), urls.looks_like_article(url)


@given(mutate_samples([sample.encode() for sample in LINK_SOURCE_SAMPLES]))
@example(LINK_SOURCE_SAMPLES[1].replace("12:00", "&#xD800;").encode())
def test_link_source_gives_storable_entries_or_is_rejected(body):
    try:
        link_source = parse_link_source(body, SOURCE_URL, TimeZones(ZONE, ZoneInfo("UTC")))
    except ValueError as error:
        assert str(error).startswith(("damaged", "not a feed"))  # noqa: PT017
        return
    for entry in (*link_source.pages, *link_source.link_sources):
        check_storable_values(entry.url, entry.changed_at, entry.may_be_in_period(Period()))
        if post := build_post(SOURCE, entry):
            check_article(post)


@given(
    mutate_samples(
        [b"User-agent: *\nDisallow: /a*b$\nCrawl-delay: 2\nRequest-rate: 1/5s 0100-0200\nSitemap: /s.xml"]
    )
)
def test_robots_txt_always_gives_valid_rules(body):
    rules = parse_robots_txt(body)
    assert rules.can_fetch(f"{SOURCE_URL}a/b", "Pressgauge") in (True, False)
    assert not (rules.crawl_delay("Pressgauge") or 0) < 0


@given(mutate_samples(["120", DATE_SAMPLES[1]]))
def test_rate_limit_starts_a_backoff_with_any_retry_after(retry_after):
    throttle = HostThrottle(60)
    throttle.record_rate_limit(429, retry_after)
    assert throttle.is_backing_off


@given(
    mutate_samples([sample.encode() for sample in PAGE_SAMPLES]),
    st.sampled_from([ExtractionRules(), RULES]),
    st.none() | mutate_samples(["text/html; charset=utf-8", "text/html; charset=utf-7"]),
)
def test_page_gives_a_storable_article_or_skip_reason(page, rules, content_type):
    extraction_result = extract_article(page, SOURCE_URL, ZONE, rules, content_type)
    if isinstance(extraction_result, ExtractedArticle):
        check_article(build_article(SOURCE, SOURCE_URL, extraction_result, extraction_result.published))
    else:
        check_storable_values(*astuple(extraction_result)[:3])
