"""Tests of what a page's structure and metadata show: its type, embedded text, paywall, next page and outlet."""

import json
from zoneinfo import ZoneInfo

import pytest

from pressgauge.config.extraction_rules import ExtractionRules
from pressgauge.extraction import extract_article
from pressgauge.outcomes import OutcomeCode

TITLE = "Silta suljetaan"
PARAGRAPHS = [
    f"Kaupunki sulkee sillan {number} viikoksi, koska sen rakenteista löytyi tarkastuksessa halkeamia."
    for number in range(2, 8)
]
TEXT_HTML = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
DATE_TAG = '<meta property="article:published_time" content="2024-03-05T10:00:00Z">'
LINK_GRID = "".join(
    f'<div><a href="/{number}">Toisen uutisen pitkä otsikko numero {number}</a></div>' for number in range(15)
)
PRICE_GRID = "".join(
    f'<div><a href="/{number}">Tuoli</a><div>{number}9 €</div></div>' for number in range(12)
)
STATIC_CLASSES = "page-template-default page page-id-7"


def make_page(content=TEXT_HTML, *, head="", body_class="", after="", title=TITLE):
    return (
        f'<html><head><meta charset="utf-8"><title>{title}</title>{head}</head><body class="{body_class}">'
        f"<main><h1>{title}</h1>{content}</main>{after}</body></html>"
    )


def make_json_ld(schema_type, **properties):
    return f'<script type="application/ld+json">{json.dumps({"@type": schema_type, **properties})}</script>'


def make_next_data(state):
    return f'<script id="__NEXT_DATA__" type="application/json">{json.dumps({"props": state})}</script>'


def extract_html(html, url=None, **rules):
    return extract_article(html.encode(), url, ZoneInfo("UTC"), ExtractionRules(**rules))


@pytest.mark.parametrize(
    ("page_parts", "expected_code"),
    [
        ({"body_class": "archive tag tag-silta", "head": DATE_TAG}, OutcomeCode.ARTICLE_LIST),
        ({"body_class": "archive author author-3"}, OutcomeCode.ARTICLE_LIST),
        ({"head": make_json_ld("CollectionPage")}, OutcomeCode.ARTICLE_LIST),
        ({"content": f"<p>{PARAGRAPHS[0]}</p>", "after": LINK_GRID}, OutcomeCode.ARTICLE_LIST),
        (
            {"content": f'<h2><a href="/a">Uutinen</a></h2><p>{PARAGRAPHS[0]} […]</p>'},
            OutcomeCode.ARTICLE_LIST,
        ),
        ({"body_class": STATIC_CLASSES, "head": make_json_ld("Article")}, OutcomeCode.NOT_AN_ARTICLE),
        ({"body_class": "page page-id-7", "content": TEXT_HTML * 12}, OutcomeCode.NOT_AN_ARTICLE),
        ({"head": make_json_ld(["Product", "Thing"])}, OutcomeCode.NOT_AN_ARTICLE),
        ({"head": '<meta property="og:type" content="product.group">'}, OutcomeCode.NOT_AN_ARTICLE),
        (
            {"content": f'<div itemtype="https://schema.org/Product">{TEXT_HTML}</div>'},
            OutcomeCode.NOT_AN_ARTICLE,
        ),
        ({"content": TEXT_HTML * 2, "after": LINK_GRID * 8}, OutcomeCode.ARTICLE_LIST),
        (
            {"content": f'<article><h2><a href="/a">Uutinen</a></h2>{TEXT_HTML * 2}</article>' * 5},
            OutcomeCode.ARTICLE_LIST,
        ),
        (
            {"content": f"<p>{PARAGRAPHS[0]}</p>", "head": '<meta property="og:type" content="website">'},
            OutcomeCode.NOT_AN_ARTICLE,
        ),
        ({"after": PRICE_GRID}, OutcomeCode.NOT_AN_ARTICLE),
    ],
)
def test_non_article_is_rejected_unless_a_body_rule_matches(page_parts, expected_code):
    html = make_page(**page_parts)
    assert extract_html(html).outcome.code is expected_code
    assert extract_html(html, body="main p").text.startswith(PARAGRAPHS[0])


@pytest.mark.parametrize(
    "page_parts",
    [
        {"head": make_json_ld("Article") + make_json_ld("Product"), "after": PRICE_GRID},
        {"content": f"<div>5.3.2024 10:00</div><p>{PARAGRAPHS[0]}</p>", "after": LINK_GRID + PRICE_GRID},
        {"content": TEXT_HTML * 2, "after": LINK_GRID},
        {"body_class": "single single-post archive category"},
        {"body_class": "page page-id-7", "head": DATE_TAG},
        {"body_class": STATIC_CLASSES, "head": make_json_ld("NewsArticle")},
        {"body_class": STATIC_CLASSES, "content": f"{TEXT_HTML * 6}<figure><img></figure>{TEXT_HTML * 6}"},
        {"body_class": "cookie-consent-open"},
        {
            "content": f"{TEXT_HTML}<form><textarea></textarea><button>Lähetä</button><button>Peru</button></form>"
        },
        {"head": DATE_TAG + '<meta name="robots" content="noindex">'},
    ],
)
def test_article_with_some_signs_of_another_type_is_kept(page_parts):
    assert extract_html(make_page(**page_parts)).text.startswith(PARAGRAPHS[0])


RICH_TEXT_NODES = [
    {"type": "image", "text": "Kuvateksti."},
    *({"type": "paragraph", "children": [{"text": line[:12]}, {"text": line[12:]}]} for line in PARAGRAPHS),
]


@pytest.mark.parametrize(
    "script",
    [
        make_json_ld("NewsArticle", articleBody="\n".join(PARAGRAPHS)),
        make_next_data([{"title": "Muu", "body": "Muu juttu. " * 200}, {"title": TITLE, "body": TEXT_HTML}]),
        make_next_data({"headline": TITLE, "content": RICH_TEXT_NODES}),
        f"<script>window.__STATE__ = {json.dumps({'title': TITLE, 'paragraphs': PARAGRAPHS})};</script>",
    ],
    ids=["json_ld", "html", "rich_text", "assignment"],
)
@pytest.mark.parametrize(
    "after",
    [
        "",
        "<footer><p>Kaikki oikeudet pidätetään.</p></footer>",
        f"<p>{'Lehteä julkaisee Oy Media. ' * 20}</p>",
    ],
    ids=["empty", "footer", "unmarked_footer"],
)
def test_embedded_text_replaces_a_missing_body(script, after):
    assert extract_html(make_page("", head=script, after=after)).text.splitlines() == PARAGRAPHS


def test_visible_text_is_preferred_to_embedded_text():
    head = make_json_ld("NewsArticle", articleBody=" ".join(["Kuvateksti.", *PARAGRAPHS]))
    assert extract_html(make_page(head=head)).text.splitlines() == PARAGRAPHS


def test_shell_takes_its_title_from_the_only_embedded_article():
    result = extract_html(
        make_page("", title="Lehti", head=make_next_data({"title": TITLE, "body": TEXT_HTML}))
    )
    assert (result.title, result.text.splitlines()) == (TITLE, PARAGRAPHS)


@pytest.mark.parametrize("value", [None, 7, [[[]]], {"text": {"value": 1}}, "<p>", "</p>\0"])
def test_invalid_embedded_text_is_ignored(value):
    head = make_json_ld("NewsArticle", articleBody=value) + make_next_data({"title": TITLE, "body": value})
    assert extract_html(make_page(head=head)).text.splitlines() == PARAGRAPHS


@pytest.mark.parametrize(
    ("page_parts", "expected_code"),
    [
        (
            {"content": "", "after": "<footer><p>Kaikki oikeudet pidätetään.</p></footer>"},
            OutcomeCode.NO_TEXT,
        ),
        ({"content": '<div id="story"></div><script src="/app.js"></script>'}, OutcomeCode.NEEDS_JAVASCRIPT),
        (
            {"content": '<div id="root">Ladataan...</div><script src="/a.js"></script>'},
            OutcomeCode.NEEDS_JAVASCRIPT,
        ),
        ({"content": f'<form action="/consent">{TEXT_HTML * 5}</form>'}, OutcomeCode.CONSENT_PAGE),
        (
            {"content": "", "head": DATE_TAG, "after": f'<div id="consent">{TEXT_HTML * 5}</div>'},
            OutcomeCode.CONSENT_PAGE,
        ),
        (
            {
                "content": "<p>Partner speichern Cookies auf dem Gerät.</p>" * 50
                + "<form><button>OK</button></form>"
            },
            OutcomeCode.CONSENT_PAGE,
        ),
        (
            {"content": "<p>Palaamme pian.</p>", "head": '<meta name="robots" content="noindex">'},
            OutcomeCode.SITE_NOTICE,
        ),
        (
            {"content": f"{TEXT_HTML * 5}<form><button>Kyllä</button><button>Ei</button></form>"},
            OutcomeCode.CONSENT_PAGE,
        ),
        ({"content": "<p>Palaamme pian.</p>", "body_class": "maintenance"}, OutcomeCode.SITE_NOTICE),
    ],
)
def test_template_text_and_notices_are_rejected(page_parts, expected_code):
    assert extract_html(make_page(**page_parts)).outcome.code is expected_code


OFFER_TEXT = (
    "<p>Jatka lukemista ja saat kaikki jutut käyttöösi millä tahansa laitteella, vain 1 € viikossa.</p>" * 3
)


@pytest.mark.parametrize(
    "offer",
    [
        f'<div class="barrier">{OFFER_TEXT}</div>',
        f'<div class="paywall">{OFFER_TEXT}<form><input type="password"></form></div>',
        f'<div class="x1">{OFFER_TEXT}<p>Ota abonnement.</p><a href="/checkout">Tilaa</a></div>',
    ],
    ids=["name", "form", "price_and_link"],
)
def test_teaser_is_kept_without_the_offer(offer):
    result = extract_html(make_page(f"<p>{PARAGRAPHS[0]}</p>{offer}", head=DATE_TAG))
    assert (result.text, result.is_teaser) == (PARAGRAPHS[0], True)


@pytest.mark.parametrize(
    ("class_name", "link"), [("paywall", ""), ("text", '<a href="/subscribe">Tilaa</a>')]
)
def test_article_with_a_price_is_not_taken_for_an_offer(class_name, link):
    result = extract_html(
        make_page(f'<div class="{class_name}">{TEXT_HTML}<p>Se maksaa 5 €.</p>{link}</div>')
    )
    assert (result.text.splitlines()[:-1], result.is_teaser) == (PARAGRAPHS, False)


@pytest.mark.parametrize(("content", "expected"), [(f"<p>{PARAGRAPHS[0]}</p>", True), (TEXT_HTML * 4, False)])
def test_declared_paywall_marks_only_a_short_text(content, expected):
    head = make_json_ld("NewsArticle", isAccessibleForFree=False)
    assert extract_html(make_page(content, head=head)).is_teaser is expected


@pytest.mark.parametrize(
    ("path", "href", "pager", "is_next_page"),
    [
        ("/silta.html", "silta-2.html", '<link rel="next" href="{}">', True),
        ("/silta/", "/silta/2/", '<a href="{}">2</a>', True),
        ("/news/17", "/news/17/2", '<a href="{}">2</a>', True),
        ("/a?id=5&page=2", "?page=3&id=5", '<a href="{}">Seuraava</a>', True),
        ("/silta-2.html", "silta-3.html", 'Sivu 2/3 <a rel="next" href="{}">Seuraava</a>', True),
        ("/silta", "/tulva", '<a rel="next" href="{}">Seuraava</a>', False),
        ("/news/1", "/news/2", '<a rel="next" href="{}">Seuraava</a>', False),
        ("/story-2", "/story-3", '<link rel="next" href="{}">', False),
        ("/?p=1", "/?p=2", '<a rel="next" href="{}">Seuraava</a>', False),
        ("/silta", "/silta-2", '<a rel="next" href="{}">Silta suljetaan uudelleen ensi viikolla</a>', False),
        ("/silta", "/silta?page=2", '<div id="comments"><a href="{}">2</a></div>', False),
        ("/silta?page=2", "/silta?page=1", '<a href="{}">1</a>', False),
        ("/silta", "https://other.example/silta/2", '<a href="{}">2</a>', False),
        ("/silta", "//[", '<a rel="next" href="{}">2</a>', False),
    ],
)
def test_next_page_is_the_same_url_with_the_next_number(path, href, pager, is_next_page):
    result = extract_html(make_page(after=f"<nav>{pager.format(href)}</nav>"), f"https://daily.example{path}")
    assert result.next_page_url == (href if is_next_page else None)


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ('<meta property="og:site_name" content="Lehti">' + make_json_ld("Article", publisher="Oy"), "Lehti"),
        (make_json_ld("NewsArticle", publisher={"name": "Maa &amp; Meri"}), "Maa & Meri"),
        (make_json_ld("NewsArticle", publisher="https://daily.example/#publisher"), None),
    ],
)
def test_outlet_name_comes_from_metadata(head, expected):
    assert extract_html(make_page(head=head)).outlet_name == expected
