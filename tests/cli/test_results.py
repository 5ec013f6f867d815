"""The `search`, `outlets`, `topics` and `export` commands, and table output."""

import csv
import io
import re

import openpyxl
import pyarrow.parquet
import pytest

from pressgauge.cli.output import print_table
from tests import news

INJECTION_PAYLOADS = ["=1+1", "<script>alert(1)</script>", "'; -- %s", "[bold]x[/nothing]", "\x1b[2Jcleared"]


@pytest.fixture(scope="module")
def injection_user(new_user):
    """A user whose scored articles have `INJECTION_PAYLOADS` as titles."""
    user = new_user()
    user.import_rows(
        [news.make_article("crime", 7 * index, title=title) for index, title in enumerate(INJECTION_PAYLOADS)]
    )
    user.run_command("run")
    return user


@pytest.mark.parametrize(
    ("query", "section"),
    [
        ("murders", "crime"),
        ("победами", "sport"),
        ("(tulip OR zebra) AND rose NOT murder", "garden"),
        ("police*", "crime"),
    ],
)
def test_search_finds_any_form_of_a_word(read_only_user, query, section):
    assert {row["section"] for row in read_only_user.run_json("search", query)} == {section}


def test_search_and_export_select_the_same_articles(read_only_user):
    filters = [
        "--from",
        "2024-03-02",
        "--to",
        "2024-03-03",
        "--min",
        "negativity",
        "0.7",
        "--source",
        "grim.example",
    ]
    matches = read_only_user.run_json("search", "--limit", 1000, "--by", "negativity", *filters)
    exported_rows = read_only_user.run_json_lines("export", *filters)
    assert {row["id"] for row in matches} == {row["id"] for row in exported_rows} != set()
    assert {row["day"] for row in matches} == {"2024-03-02", "2024-03-03"}
    scores = [row["scores"]["negativity"] for row in matches]
    assert scores == sorted(scores, reverse=True)


def test_the_outlet_with_negative_news_has_the_highest_impact(read_only_user):
    outlets = read_only_user.run_json("outlets", "--by", "negativity")
    assert (outlets[0]["outlet"], outlets[0]["impact"], outlets[0]["articles"]) == ("grim.example", 1, 180)


def test_topics_show_their_words_and_weights(read_only_user):
    most_negative_topic = max(
        read_only_user.run_json("topics", "--language", "en"),
        key=lambda topic: topic["weights"]["negativity"],
    )
    assert set(most_negative_topic["words"][:3]) <= set(news.THEME_WORDS["en"]["crime"].split())
    assert most_negative_topic["words"][0] in read_only_user.run_command("topics")


def test_an_export_of_a_query_is_not_capped_at_ten_thousand(user):
    user.import_rows([{"id": index, "title": "Flood"} for index in range(10_050)])
    user.run_command("run")
    assert len(user.run_json_lines("export", "flood")) == 10_050


@pytest.mark.parametrize("query", INJECTION_PAYLOADS)
def test_an_injection_payload_in_a_query_is_treated_as_text(injection_user, query):
    assert {row["title"] for row in injection_user.run_json("search", f"murder | {query}")} <= set(
        INJECTION_PAYLOADS
    )


def test_markup_and_escape_sequences_in_titles_are_not_interpreted_in_a_table(injection_user):
    table = injection_user.run_command("search")
    assert "[bold]x[/nothing]" in table
    assert "\x1b" not in table


def test_injection_payloads_in_titles_stay_text_in_every_export_format(injection_user, tmp_path):
    assert {row["title"] for row in injection_user.run_json_lines("export")} == set(INJECTION_PAYLOADS)
    rows = csv.DictReader(io.StringIO(injection_user.run_command("export", "--format", "csv")))
    assert "'=1+1" in {row["title"] for row in rows}
    injection_user.run_command("export", "--output", tmp_path / "a.xlsx")
    title_cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["D"]
    assert {cell.data_type for cell in title_cells} == {"s"}
    assert "=1+1" in {cell.value for cell in title_cells}
    parquet_bytes = injection_user.invoke_command("export", "--format", "parquet").stdout_bytes
    assert set(pyarrow.parquet.read_table(io.BytesIO(parquet_bytes))["title"].to_pylist()) == set(
        INJECTION_PAYLOADS
    )


def test_a_failed_export_leaves_the_old_file(read_only_user, tmp_path):
    (tmp_path / "a.csv").write_text("old export")
    assert "did you mean 'negativity'" in read_only_user.expect_error(
        "export", "-o", tmp_path / "a.csv", "--min", "negativty", 0.5
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old export"]


def test_a_narrow_terminal_loses_no_column(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    print_table(["id", "item", "reason"], [("f" * 16, "https://daily.test/" + "word-" * 20, "paywall")])
    assert re.search(r"f{16} .* paywall", capsys.readouterr().out)
