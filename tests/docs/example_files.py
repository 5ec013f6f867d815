"""The articles and files that the manual's examples use, all synthetic."""

import csv
import json
import random

import openpyxl

from tests import event_fixtures, news, problem_fixtures
from tests.crawler import mock_site

HEALTH_WORD_GROUPS = [
    ["hospital", "nurse", "surgeon", "ambulance", "clinic", "patient"],
    ["insurance", "insurer", "premium", "deductible", "copay", "subsidy"],
]
WATER_WORD_GROUPS = [
    ["reservoir", "dam", "aquifer", "irrigation", "canal", "borehole"],
    ["sewage", "chlorine", "pipeline", "drain", "filter", "pump"],
]
SPACE_WORD_GROUPS = [news.SPACE_WORDS.split()[:6], news.SPACE_WORDS.split()[6:]]
_SECTION_REPLACEMENTS = {"policy": "Business", "garden": "Markets"}
_OUTLET_REPLACEMENTS = {"grim.example": "bbc.co.uk", "merry.example": "dw.com"}
_FLOOD_TEMPLATES = (
    "The river flooded {} and forty homes are under water.",
    "The office in {} was flooded with letters.",
)
_MARCH_TEMPLATES = (
    "Protesters marched through {} against the tax.",
    "Shoppers walked through {} to the market.",
)
_TOWNS = ["Leeds", "York", "Derby", "Bath", "Hull", "Dover"]


def _make_sentence(words, seed):
    return ", ".join(random.Random(seed).choices(words, k=8)) + "."


def make_articles(site):
    """A week from 2017-03-21, with enough of each kind for topics and every analysis."""
    rows, word_groups = news.make_articles(300), [*HEALTH_WORD_GROUPS, *WATER_WORD_GROUPS, *SPACE_WORD_GROUPS]
    for number, row in enumerate(rows[:150]):
        row["text"] += " " + _make_sentence(word_groups[number % len(word_groups)], number)
    rows += problem_fixtures.make_articles()
    march_article, *_ = event_fixtures.make_articles()
    rows.append(march_article | {"url": site.build_url("/2017/march")})
    rows.append(news.make_article("sport", 900, url=site.build_url("/2017/withdrawn")))
    rows.append(news.make_article("sport", 901, source="The Other"))
    for row in rows:
        row["published_at"] = row["published_at"].replace("2024-03-0", "2017-03-2")
        row["source"] = _OUTLET_REPLACEMENTS.get(row["source"], row["source"])
        row["section"] = _SECTION_REPLACEMENTS.get(row.get("section"), row.get("section"))
    return rows


def _make_labeled_rows(sentences):
    return [
        {"text": sentence.format(town), "label": label, "doc": f"{town} {label}", "language": "en"}
        for town in _TOWNS
        for sentence, label in zip(sentences, ("yes", "no"), strict=True)
    ]


def _make_documents(word_groups):
    return [
        {"text": _make_sentence(words, seed), "language": "en"} for words in word_groups for seed in range(15)
    ]


def write_example_files(directory):
    posts = [{"text": "What a goal by the striker #CupNight", "label": "sport", "language": "en"}]
    march_rows = _make_labeled_rows(_MARCH_TEMPLATES)
    tables = {
        "news.csv": [news.make_article("sport", 902)],
        "labels.xlsx": [
            row | {"label": int(row["section"] == "crime")} for row in news.make_articles(20, start=700)
        ],
        "posts.jsonl": posts,
        "labelled.jsonl": posts,
        "patents.csv": _make_documents(SPACE_WORD_GROUPS),
        "rockets.csv": _make_documents(SPACE_WORD_GROUPS[:1]),
        "protests.xlsx": march_rows,
        "floods.csv": _make_labeled_rows(_FLOOD_TEMPLATES),
        "other.csv": _make_labeled_rows(_FLOOD_TEMPLATES),
        "articles.jsonl": [
            row | {"title": "Town news", "text": f"{row['text']} " * 12} for row in march_rows
        ],
        "sentences.jsonl": march_rows,
        "other-country.jsonl": [row | {"text": f"Abroad: {row['text']}"} for row in march_rows],
    }
    for name, rows in tables.items():
        _write_table(directory / name, rows)
    for name, text in {
        "terms.txt": "\n".join(term for terms in WATER_WORD_GROUPS for term in terms),
        "reports/launch.txt": _make_sentence(SPACE_WORD_GROUPS[0], 0),
        "pages/budget.html": mock_site.make_article_html(
            "Council debates its budget", "2017-03-22T10:00:00Z"
        ),
    }.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text)


def _write_table(path, rows):
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(cells)
    else:
        workbook = openpyxl.Workbook()
        for row in cells:
            workbook.active.append(row)
        workbook.save(path)


# For each sheet that an example writes: the column that a person fills in, and their answers in turn.
SHEET_ANSWERS = {
    "topics.xlsx": ("negativity 0-10", [5]),
    "round1.xlsx": ("label", ["yes", "no"]),
    "terms.xlsx": ("label", ["event", "social"] * 20),  # `problems evaluate` needs ten of each
    "review.xlsx": ("keep", ["yes"]),
}


def fill_sheet(path):
    column, answers = SHEET_ANSWERS[path.name]
    workbook = openpyxl.load_workbook(path)
    header, *rows = workbook.active.iter_rows()
    column_index = [cell.value for cell in header].index(column)
    for row, answer in zip(rows, answers, strict=False):
        row[column_index].value = answer
    workbook.save(path)
