"""Tests of the extraction of titles, text, dates and counters, and of the rejection of non-articles."""

from datetime import UTC, datetime, timedelta
from html import escape
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressgauge.config.extraction_rules import ExtractionRules
from pressgauge.extraction import MAX_PAGE_BYTES, ExtractedArticle, RejectedPage, extract_article
from pressgauge.outcomes import Outcome, OutcomeCode

ZONE = ZoneInfo("Asia/Almaty")
PARAGRAPHS = [
    f"The river rose by {number} metres overnight, and the council opened shelters in two schools."
    for number in range(6)
]
RUSSIAN_TEXT = "Река вышла из берегов и затопила дома. Жителей вывезли в школы, где открыты пункты обогрева."
MENU_HTML = '<nav><a href="/">Home</a> <a href="/world">World</a></nav>'


def make_paragraphs(lines):
    return "".join(f"<p>{escape(line)}</p>" for line in lines)


def make_page(title="Flood", lines=PARAGRAPHS, *, head="", top="", byline="", after=""):
    """Return an article page with the paragraphs `lines`, and extra HTML at each of the four named positions."""
    return (
        f"<html><head><title>{escape(title)} | Daily</title>{head}</head><body>{top}{MENU_HTML}"
        f"<article><h1>{escape(title)}</h1>{byline}{make_paragraphs(lines)}</article>{after}"
        "<footer>© 01.02.2019 Daily</footer></body></html>"
    )


def extract_html(html, url=None, **rules):
    return extract_article(html.encode(), url, ZONE, ExtractionRules(**rules))


def make_date_tag(raw_value):
    return f'<meta property="article:published_time" content="{raw_value}">'


@pytest.mark.parametrize("title", ["War", "Flood - what we know", "<script> & =1+1", "Паводок в городе"])
def test_title_excludes_the_site_name(title):
    result = extract_html(make_page(title))
    assert (result.title, result.text.splitlines()) == (title, PARAGRAPHS)


def test_captions_cards_and_comments_are_excluded():
    boilerplate = (
        "<figure><figcaption>A street under water, seen from the bridge.</figcaption></figure>"
        '<div><a href="/other">Another story</a><div>What the mayor said about it last year.</div></div>'
    )
    comments = (
        f'<div id="comments">{make_paragraphs(["I have never seen anything like it in my life."] * 60)}</div>'
    )
    html = make_page(after=comments).replace(
        f"<p>{PARAGRAPHS[3]}", f"{boilerplate}<h2>Shelters</h2><p>{PARAGRAPHS[3]}"
    )
    assert extract_html(html).text.splitlines() == [*PARAGRAPHS[:3], "Shelters", *PARAGRAPHS[3:]]


def test_text_split_across_boxes_or_line_breaks_is_complete():
    halves = "".join(
        f'<section><div class="t">{make_paragraphs(half)}</div></section>'
        for half in (PARAGRAPHS[:4], PARAGRAPHS[4:])
    )
    for body in (halves, f"<div>{'<br>'.join(PARAGRAPHS)}</div>"):
        assert extract_html(make_page(lines=[], byline=body)).text.splitlines() == PARAGRAPHS


def test_section_and_canonical_url_come_from_metadata():
    head = '<link rel="canonical" href="/a?id=1"><meta property="article:section" content="City">'
    result = extract_html(make_page(head=head), "https://daily.example/amp/a")
    assert (result.section, result.canonical_url) == ("City", "https://daily.example/a?id=1")


@pytest.mark.parametrize(
    ("encoding", "head", "content_type"),
    [
        ("utf-8-sig", "", "text/html; charset=windows-1251"),
        ("cp1251", "", None),
        ("cp1251", "", "text/html"),
        ("koi8-r", "", "text/html; charset=koi8-r"),
        ("cp1251", '<meta charset="windows-1251">', None),
        ("utf-16", "", None),
    ],
)
def test_page_is_decoded_from_any_encoding(encoding, head, content_type):
    result = extract_article(
        make_page("Паводок", [RUSSIAN_TEXT], head=head).encode(encoding),
        None,
        ZONE,
        content_type=content_type,
    )
    assert (result.title, result.text) == ("Паводок", RUSSIAN_TEXT)


def test_nul_character_is_removed():
    assert extract_html(make_page("Flo\0od")).title == "Flood"


@pytest.mark.parametrize(
    ("raw_value", "expected"),
    [
        ("2020-08-06", "2020-08-06T00:00+06:00"),
        ("06.08.2020", "2020-08-06T00:00+06:00"),
        ("6 августа 2020, 14:05", "2020-08-06T14:05+06:00"),
        ("14:05, 6 авг. 2020 г.", "2020-08-06T14:05+06:00"),
        ("6 тамыз 2020, 14:05", "2020-08-06T14:05+06:00"),
        ("2020 жылғы 6 тамыз 14:05", "2020-08-06T14:05+06:00"),
        ("Aug. 6, 2020 at 2:05 p.m. EDT", "2020-08-06T14:05-04:00"),
        ("Thu, 06 Aug 2020 14:05:00 +0300", "2020-08-06T14:05+03:00"),
        ("2020년 8월 6일 14:05", "2020-08-06T14:05+06:00"),
        ("2024-01-01T12:00", "2024-01-01T06:00Z"),
        ("2024-05-05 12:00", "2024-05-05T07:00Z"),
        ("2024-05-05T12:00:00+03:00", "2024-05-05T09:00Z"),
    ],
)
def test_date_is_parsed_in_any_format(raw_value, expected):
    for html in (make_page(head=make_date_tag(raw_value)), make_page(byline=f"<div>{raw_value}</div>")):
        result = extract_html(html)
        assert (result.published.at, result.published.origin) == (datetime.fromisoformat(expected), "page")
        assert result.text.splitlines() == PARAGRAPHS


@pytest.mark.parametrize(
    "raw_value", ["", "9999-01-01", "2999-01-01T00:00:00Z", "soon", "06/08/2020", "6 августа"]
)
def test_invalid_or_ambiguous_date_is_ignored(raw_value):
    assert (
        extract_html(make_page(head=make_date_tag(raw_value), byline=f"<div>{raw_value}</div>")).published
        is None
    )


def test_future_date_is_ignored():
    assert (
        extract_html(make_page(head=make_date_tag(datetime.now(UTC) + timedelta(days=7)))).published is None
    )


@pytest.mark.parametrize(
    "page_parts",
    [
        {"top": '<header><time datetime="2020-08-06">6 August 2020</time></header>'},
        {"top": '<div class="date">Четверг, 6 августа 2020</div>'},
        {"after": '<aside><time datetime="2020-08-06">6 August 2020</time></aside>'},
        {"lines": ["The dam was opened on 6 August 2020 by the mayor.", *PARAGRAPHS]},
    ],
)
@pytest.mark.parametrize("wrapper_tag", ["article", "div", "span"])
def test_unrelated_dates_on_the_page_are_ignored(page_parts, wrapper_tag):
    assert extract_html(make_page(**page_parts).replace("article>", f"{wrapper_tag}>")).published is None


def test_publication_date_is_preferred_to_the_update_date():
    byline = "<div>Updated 9 August 2020</div><div>6 August 2020</div>"
    assert str(extract_html(make_page(byline=byline)).published.day) == "2020-08-06"


def test_url_date_is_used_when_the_page_has_none():
    url_date = extract_html(make_page(), "https://daily.example/2020/08/06/flood").published
    assert (str(url_date.day), url_date.has_time, url_date.origin) == ("2020-08-06", False, "url")


@pytest.mark.parametrize(
    ("title", "text", "expected_code", "is_blocked"),
    [
        ("Page not found", "Try the search, or go back to the home page.", OutcomeCode.NOT_FOUND_PAGE, False),
        ("404", "Try the search.", OutcomeCode.NOT_FOUND_PAGE, False),
        ("Страница не найдена", "Вернитесь на главную.", OutcomeCode.NOT_FOUND_PAGE, False),
        ("Бет табылмады", "Басты бетке оралыңыз.", OutcomeCode.NOT_FOUND_PAGE, False),
        ("Oops!", "The page you are looking for has gone.", OutcomeCode.NOT_FOUND_PAGE, False),
        ("Just a moment...", "This takes a few seconds.", OutcomeCode.CAPTCHA, True),
        ("Daily", "Please verify that you are a human to go on.", OutcomeCode.CAPTCHA, True),
        ("Ой!", "Подтвердите, что вы не робот.", OutcomeCode.CAPTCHA, True),
        (
            "Before you continue",
            "We use cookies and data to deliver our services.",
            OutcomeCode.CONSENT_PAGE,
            True,
        ),
    ],
)
def test_interstitial_page_is_rejected(title, text, expected_code, is_blocked):
    result = extract_html(make_page(title, [text]))
    assert result.outcome == Outcome(expected_code)
    assert (result.is_blocked, result.title) == (is_blocked, title)


@pytest.mark.parametrize("tag", ["article", "div", "li"])
@pytest.mark.parametrize("teaser", ["", f"<p>{PARAGRAPHS[0]} {PARAGRAPHS[1]}</p>"])
def test_section_page_is_rejected(tag, teaser):
    cards = "".join(
        f'<{tag}><h2><a href="/{number}">The headline of story number {number}</a></h2>{teaser}</{tag}>'
        for number in range(12)
    )
    result = extract_html(f"<title>World</title>{MENU_HTML}<main><h1>World</h1>{cards}</main>")
    assert (result.outcome.code, result.is_blocked) == (OutcomeCode.ARTICLE_LIST, False)


@pytest.mark.parametrize(
    ("title", "lines", "head"),
    [
        ("Flood", ["The river rose."], ""),
        ("Missing climber not found", ["The search goes on."], ""),
        ("404 homes flooded", ["The river rose."], ""),
        ("Captcha farms thrive", ["Sites that say “verify you are human” are easy to fool."], ""),
        ("Captcha: a history", ["Sites ask you to prove you are human."], make_date_tag("2020-08-06")),
        ("Why sites ask", ["We use cookies, they say; then, verify you are human.", *PARAGRAPHS * 4], ""),
    ],
)
def test_short_articles_and_articles_about_interstitials_are_accepted(title, lines, head):
    related = "".join(
        f'<li><a href="/{number}">The headline of story number {number}</a></li>' for number in range(20)
    )
    banner = '<div class="cookie-bar"><p>We use cookies to make this site work, and to count its readers.</p></div>'
    assert (
        extract_html(
            make_page(title, lines, head=head, after=f"<ul>{related}</ul>{banner}")
        ).text.splitlines()
        == lines
    )


def test_rules_override_the_heuristics():
    after = '<div id="x"><b>Own title</b><i data-at="6 августа 2020">City</i><p>One.</p><p>Two.</p></div>'
    html = make_page(head=make_date_tag("2019-01-01"), after=after)
    result = extract_html(html, title="#x b", body="#x p", date="//i/@data-at", section="(//i)[1]")
    assert (result.title, result.text, result.section) == ("Own title", "One.\nTwo.", "City")
    assert (str(result.published.day), result.published.origin) == ("2020-08-06", "rule")


@pytest.mark.parametrize(
    ("raw_value", "expected"),
    [
        ("1 234", 1234),
        ("Views: 1\xa0234\xa0567", 1234567),
        ("1,234 views", 1234),
        ("1,2 тыс.", 1200),
        ("12K", 12000),
        ("1.5M", 1500000),
        ("12 комментариев", 12),
        ("0", 0),
        ("none yet", None),
        ("9" * 40, None),
    ],
)
def test_counters_are_parsed_in_any_format(raw_value, expected):
    result = extract_html(
        make_page(after=f'<span class="n">{raw_value}</span>'), views=".n", comments=".absent"
    )
    assert (result.views, result.comments) == (expected, None)


@pytest.mark.parametrize("rule_name", ["title", "body", "date"])
def test_unmatched_rule_is_distinguished_from_a_captcha(rule_name):
    assert (
        extract_html(make_page(), **{rule_name: ".gone"}).reason
        == f"rule for the {rule_name} matches nothing"
    )
    assert extract_html(make_page("Just a moment...", ["Wait."]), **{rule_name: ".gone"}).is_blocked


@pytest.mark.parametrize("selector", ["div[", "//div[", "", "p::text", "(nonesuch())", "p:nonesuch"])
def test_invalid_selector_is_a_settings_error(selector):
    with pytest.raises(ValueError, match="is not a selector"):
        ExtractionRules(body=selector)


def test_deeply_nested_and_huge_pages_are_extracted_or_rejected():
    assert extract_html(make_page(top="<div>" * 1000)).text.splitlines() == PARAGRAPHS
    assert isinstance(extract_html("<div>" * 100_000), RejectedPage)
    assert (
        extract_html(make_page(head=f"<script>{'x' * 10_000_000}</script>")).text.splitlines() == PARAGRAPHS
    )
    assert extract_html("x" * (MAX_PAGE_BYTES + 1)).outcome.code is OutcomeCode.PAGE_TOO_LARGE
    assert extract_html("<p>x" * 1_000_000).outcome.code is OutcomeCode.PAGE_TOO_LARGE


FRAGMENTS = st.sampled_from(
    [
        *(
            f"<{slash}{tag}>"
            for slash in ("", "/")
            for tag in ("p", "div", "h1", "title", "nav", "time", "body", "a")
        ),
        *("<br>", '<a href="/">', '<div class="ad">', '<script type="application/ld+json">', "</script>"),
        *(
            '{"datePublished": [1]}',
            "0001-01-01T00:00+23:00",
            "31.02.2020",
            make_date_tag("0001-01-01T00:00+23:00"),
        ),
        *(PARAGRAPHS[0], '<link rel="canonical" href="//[">', "&#0;", "&#xD800;", "&#1;"),
    ]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(FRAGMENTS.map(str.encode) | st.binary(max_size=4), max_size=30))
def test_any_bytes_give_an_article_or_a_reason(fragments):
    result = extract_article(b"".join(fragments), None, ZONE)
    assert result.text if isinstance(result, ExtractedArticle) else result.reason


def test_premature_end_tag_does_not_hide_the_article():
    assert (
        extract_html(make_page(top="<div>Advertisement</div></body></html>")).text.splitlines() == PARAGRAPHS
    )
