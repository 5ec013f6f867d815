"""Tests of the feed, sitemap and HTML link parsers."""

import gzip
from contextlib import suppress
from datetime import date
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressgauge.crawler.link_sources import LinkSourceError, TimeZones, parse_link_source
from pressgauge.outcomes import OutcomeCode
from tests.crawler.mock_site import make_feed, make_links_html, make_sitemap

BASE_URL = "http://daily.test/"
ZONES = TimeZones(ZoneInfo("UTC"), ZoneInfo("UTC"))
DATES_BY_URL = {f"{BASE_URL}a?id=1&lang=en": "2024-05-05T12:00:00Z", f"{BASE_URL}б": None}


@pytest.mark.parametrize("make_document", [make_feed, make_sitemap])
@pytest.mark.parametrize(
    "encode_document",
    [
        lambda text: b"\n\n" + text.encode(),
        lambda text: ("\n" + text).encode("utf-8-sig"),
        lambda text: text.replace("?>", ' encoding="utf-16"?>').encode("utf-16"),
        lambda text: gzip.compress(gzip.compress(text.encode())),
    ],
)
def test_link_source_is_parsed_in_any_encoding_or_compression(make_document, encode_document):
    entries = parse_link_source(encode_document(make_document(DATES_BY_URL)), BASE_URL, ZONES).pages
    assert [(entry.url, entry.effective_date and entry.effective_date.day) for entry in entries] == list(
        zip(DATES_BY_URL, [date(2024, 5, 5), None], strict=True)
    )


def test_news_sitemap_gives_the_publication_date():
    news_xml = (
        '<n:news xmlns:n="news"><n:publication_date>2024-05-04T10:00:00Z</n:publication_date></n:news></url>'
    )
    entry = parse_link_source(
        make_sitemap(DATES_BY_URL).replace("</url>", news_xml).encode(), BASE_URL, ZONES
    ).pages[0]
    assert (entry.published.day.day, entry.modified.day.day, entry.published.origin) == (4, 5, "sitemap")


def test_gzip_bomb_is_rejected():
    with pytest.raises(LinkSourceError, match="too large") as error_info:
        parse_link_source(gzip.compress(b" " * 51 * 2**20, 1), BASE_URL, ZONES)
    assert error_info.value.code is OutcomeCode.RESPONSE_TOO_LARGE


@given(
    st.sampled_from(
        [
            make_feed(DATES_BY_URL),
            make_sitemap(DATES_BY_URL),
            make_links_html("/a"),
            '{"items": [{"url": "/a"}, 1]}',
        ]
    ),
    st.integers(0, 300),
    st.binary(max_size=20),
)
def test_corrupted_link_source_gives_http_urls_or_raises_value_error(text, offset, noise):
    body = text.encode()
    with suppress(ValueError):
        entries = parse_link_source(body[:offset] + noise + body[offset + 5 :], BASE_URL, ZONES).pages
        assert all(entry.url.startswith("http") and "\0" not in entry.url for entry in entries)


@pytest.mark.parametrize(
    ("encoding", "content_type"), [("utf-8", None), ("cp1251", "text/html; charset=windows-1251")]
)
def test_non_ascii_link_is_decoded(encoding, content_type):
    [page] = parse_link_source(
        '<html><a href="/мир/1">1</a>'.encode(encoding), BASE_URL, ZONES, content_type
    ).pages
    assert page.url.endswith("/мир/1")


@pytest.mark.parametrize("make_document", [make_feed, make_sitemap])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_bare_ampersand_corrupts_no_url(make_document, encoding):
    urls = [f"{BASE_URL}a?id={number}&copy=1" for number in range(3)]
    document = make_document(dict.fromkeys(urls)).replace("&amp;", "&", 1)
    assert [
        entry.url for entry in parse_link_source(document.encode(encoding), BASE_URL, ZONES).pages
    ] == urls


def test_ampersand_in_cdata_is_unchanged():
    document = make_sitemap({"URL": None}).replace("URL", f"<![CDATA[{BASE_URL}a?b=1&c=2]]>")
    assert parse_link_source(document.encode(), BASE_URL, ZONES).pages[0].url == f"{BASE_URL}a?b=1&c=2"


def test_text_sitemap_lists_one_url_per_line():
    sitemap = parse_link_source("\r\n\r\n".join([*DATES_BY_URL, "end"]).encode("utf-8-sig"), BASE_URL, ZONES)
    assert (sitemap.kind, [entry.url for entry in sitemap.pages]) == ("sitemap", list(DATES_BY_URL))


@pytest.mark.parametrize(("source_url", "expected"), [("http://post.test/rss", "The Post"), (BASE_URL, None)])
def test_feed_item_names_its_outlet_if_that_is_another_site(source_url, expected):
    document = make_feed(DATES_BY_URL).replace(
        "</item>", f'<source url="{source_url}">The Post</source></item>'
    )
    assert parse_link_source(document.encode(), BASE_URL, ZONES).pages[0].outlet_name == expected
