"""The invented articles, input files and site from which `generate_fixtures.py` builds a workspace."""

import json
import random

from tests import event_fixtures, news, problem_fixtures
from tests.crawler import mock_site
from tests.upgrade.site_server import SITE_URL

_WATER_TERMS = [
    ["reservoir", "dam", "aquifer", "irrigation", "canal", "borehole"],
    ["sewage", "chlorine", "pipeline", "drain", "filter", "pump"],
]
_FLOOD_TEMPLATES = {
    "yes": "The river flooded {} and forty homes are under water.",
    "no": "The office in {} was flooded with letters.",
}
_MARCH_TEMPLATES = {
    "yes": "Protesters marched through {} against the tax.",
    "no": "Shoppers walked through {} to the market.",
}
_TOWNS = ["Leeds", "York", "Derby", "Bath", "Hull", "Dover"]

# Appended to the starter settings. They use each source of topic weights.
EXTRA_SETTINGS = """
[criteria.greenery]
high_outlets = "local"
low_outlets = "tabloid"

[criteria.astronomy]

[classes.inconsistent]
criteria = ["negativity", "greenery", "astronomy"]
judgements = [
    { more = "negativity", less = "greenery", times = 5, expert = "analyst" },
    { more = "greenery", less = "astronomy", times = 5, expert = "analyst" },
    { more = "astronomy", less = "negativity", times = 5, expert = "analyst" },
]

[events.flood]
positive = ["The river burst its banks and flooded forty homes."]
negative = ["The ministry was flooded with complaints."]
cues = ["flood", "inundate"]
related = ["storm"]
"""

ENCODER_SETTINGS = """
[criteria.negativity]
high = ["A man was killed.", "Police arrested a suspect."]
low = ["The team won the cup.", "The roses are in bloom."]
"""


def write_inputs(directory):
    posts = ["Goal by the striker, golazo #CupNight", "Tulip compost, plantspo #GreenThumb", "Zzyzx qwfp"]
    marches = _build_event_labels(_MARCH_TEMPLATES)
    rows_by_name = {
        "articles": _build_articles(),
        "revised": [news.make_article("crime", 0, text="The police arrested a second suspect. " * 8)],
        "invalid": [{"title": "", "text": ""}, news.make_article("sport", 902)],
        "late": news.make_articles(8, start=2000),
        "unseen": [
            *news.make_articles(4, start=800),
            *news.make_articles(1, "ru", 800),
            event_fixtures.make_articles()[3],
            {},
        ],
        "posts": [{"id": f"post-{index}", "text": posts[index % 3], "language": "en"} for index in range(12)],
        "labels": [
            row | {"label": int(row["section"] == "crime")} for row in news.make_articles(40, start=700)
        ],
        "reference": [news.make_article("space", number) for number in range(900, 920)],
        "water": _build_documents(_WATER_TERMS),
        "reservoirs": _build_documents(_WATER_TERMS[:1]),
        "floods": _build_event_labels(_FLOOD_TEMPLATES),
        "marches": marches,
        "marches-abroad": [row | {"text": f"Abroad: {row['text']}"} for row in marches],
    }
    directory.mkdir(parents=True)
    for name, rows in rows_by_name.items():
        lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in rows]
        (directory / f"{name}.jsonl").write_text("".join(lines))
    (directory / "page.html").write_text(
        mock_site.make_article_html("Council debates its budget", "2024-03-05T10:00:00Z")
    )
    (directory / "review.csv").write_text("term,keep\npump,no\ndam,yes\n")
    for rater, ratings in {"analyst": (9, 2, 5), "rater": (4, 3, 5)}.items():
        lines = [f"en-{number},{rating}\n" for number, rating in enumerate(ratings, 1)]
        (directory / f"ratings-{rater}.csv").write_text("".join(["topic,negativity\n", *lines]))


def build_site():
    """Return responses by path. Each feed lists four articles and a page for each of several skip reasons."""
    responses = {
        "/robots.txt": {"body": "User-agent: *\nDisallow: /daily/private\nDisallow: /weekly/private\n"},
        "/login": {"body": mock_site.make_article_html("Sign in", text="Sign in to continue.")},
        "/hook": {},
        "/blocked/feed.xml": {"status": 403},
    }
    for offset, outlet in enumerate(("daily", "weekly")):
        published_at = "2024-03-05T10:00:00Z"
        pages = {
            f"article-{row['id']}": {
                "body": mock_site.make_article_html(row["title"], published_at, row["text"])
            }
            for row in news.make_articles(4, start=1000 + 4 * offset)
        }
        pages |= {
            "private": {},
            "missing": {"status": 404},
            "paywalled": {"status": 302, "headers": {"Location": "/login"}},
            "empty": {"body": "<html><body></body></html>"},
            "old": {
                "body": mock_site.make_article_html(f"An old report of the {outlet}", "2020-01-01T10:00:00Z")
            },
            "section": {
                "body": mock_site.make_links_html(*(f"/{outlet}/{name}" for name in list(pages) * 8))
            },
        }
        dates = {f"{SITE_URL}/{outlet}/{name}": published_at if "-" in name else None for name in pages}
        responses |= {f"/{outlet}/{name}": response for name, response in pages.items()}
        responses[f"/{outlet}/feed.xml"] = {
            "body": mock_site.make_feed(dates),
            "headers": {"ETag": f'"{outlet}"'},
        }
    return responses


def _build_articles():
    rows = news.make_articles(260)
    for number, row in enumerate(rows):
        row["views"] = (1000 if row["section"] == "crime" else 100) + number * 37 % 90
        row["comments"], row["shares"] = number % 11, number % 5
        if number >= 200 and row["section"] in ("sport", "policy"):  # trends need an earlier week
            row["published_at"] = row["published_at"].replace("03-0", "02-2")
        if number < 40:
            row["text"] += " " + _build_sentence(_WATER_TERMS[number // 4 % 2], number)
    flood = event_fixtures.make_article(
        "flood", "civic.example", 7, "Flood in York", _FLOOD_TEMPLATES["yes"].format("York")
    )
    return [
        *rows,
        *news.make_articles(84, "ru"),
        *problem_fixtures.make_articles(),
        *event_fixtures.make_articles(),
        flood,
        news.make_article("sport", 900, published_at=None),
        news.make_article("sport", 901, source="The Other"),
    ]


def _build_sentence(terms, seed):
    return ", ".join(random.Random(seed).choices(terms, k=8)) + "."


def _build_documents(term_groups):
    return [
        {"text": _build_sentence(terms, seed), "language": "en"}
        for terms in term_groups
        for seed in range(15)
    ]


def _build_event_labels(templates):
    return [
        {"text": template.format(town), "label": label, "doc": f"{town} {label}", "language": "en"}
        for town in _TOWNS
        for label, template in templates.items()
    ]
