"""Tests of file imports that meet existing articles: revisions, id collisions and truncated rows."""

import pytest

from pressgauge.outcomes import OutcomeCode
from tests import news


def test_second_import_of_a_file_with_two_revisions_in_different_batches_adds_nothing(user, monkeypatch):
    monkeypatch.setattr("pressgauge.jobs.collecting.file_import.MAX_BATCH_ROWS", 2)
    original_row = news.make_article("crime", 100)
    rows = [original_row, *news.make_articles(4), original_row | {"title": "Corrected"}]
    assert "5 new, 1 changed" in user.import_rows(rows)
    assert "0 new, 0 changed, 6 stored already" in user.import_rows(rows)
    details = user.run_json("show", original_row["url"])
    assert (details["article"]["title"], len(details["revisions"])) == ("Corrected", 1)
    assert "1 changed" in user.import_rows([original_row])
    assert user.run_json("show", original_row["url"])["article"]["title"] == original_row["title"]


def test_file_with_colliding_ids_does_not_replace_unrelated_articles(user):
    def make_numbered_rows(theme):
        return [{"id": number, "text": news.make_article(theme, number)["text"]} for number in range(10)]

    crime_rows = make_numbered_rows("crime")
    garden_rows = make_numbered_rows("garden")
    assert "drop its `id` column" in user.expect_error("import", user.write_jsonl(crime_rows + garden_rows))
    assert "drop its `url`" in user.expect_error(
        "import",
        user.write_jsonl(row | {"url": "https://t.me/channel"} for row in crime_rows[:1] + garden_rows[1:]),
    )
    user.import_rows(crime_rows)
    assert "'0' is" in user.expect_error("import", user.write_jsonl(garden_rows))
    assert {row["text"] for row in user.run_json_lines("export")} == {row["text"] for row in crime_rows}

    assert "10 new" in user.import_rows(garden_rows, "--corpus", "gardens")
    assert "10 changed" in user.import_rows(
        [row | {"text": row["text"] + " Updated later."} for row in crime_rows]
    )
    assert "10 changed" in user.import_rows(
        [{"id": number, "title": "Entirely other wording"} for number in range(10)]
    )
    assert "0 changed" in user.import_rows(garden_rows[:1])
    assert [row["reason"] for row in user.run_json("skipped")] == [OutcomeCode.WORSE_COPY]


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx", "parquet"])
def test_importing_an_export_adds_no_article(user, file_format):
    user.import_rows([{"id": 7, "title": "Harbour opens"}, {"text": "No id at all"}], "--corpus", "posts")
    user.run_command("export", "--format", file_format, "-o", path := user.directory / f"all.{file_format}")
    assert "0 new" in user.run_command("import", path)


FULL_ROW = {
    "url": "https://example.org/harbour-1",
    "title": "Harbour opens",
    "text": "The harbour opened on Monday.\n\nShips came in at dawn. "
    + "Crowds lined the quay. " * 9
    + "End.",
    "published_at": "2024-05-06T14:05:00",
}


@pytest.mark.parametrize("max_batch_rows", [1, 100])
def test_snippet_and_date_without_time_add_views_and_keep_the_full_text_and_time(
    user, monkeypatch, max_batch_rows
):
    monkeypatch.setattr("pressgauge.jobs.collecting.file_import.MAX_BATCH_ROWS", max_batch_rows)
    snippets = [
        FULL_ROW | {"text": text, "published_at": "2024-05-06", "views": 70}
        for text in [
            "The harbour opened on Monday. Ships came in at dawn.",
            "PORT NEWS: The harbour opened on Mon… [+230 chars]",
            "A new harbour has opened, and [...]",
        ]
    ]
    user.import_rows([FULL_ROW, {"url": FULL_ROW["url"], "title": FULL_ROW["title"]}, *snippets])
    assert "0 changed" in user.import_rows(snippets)
    details = user.run_json("show", FULL_ROW["url"])
    assert (details["article"]["text"], details["article"]["views"]) == (FULL_ROW["text"], 70)
    assert details["article"]["published_at"].startswith(FULL_ROW["published_at"])
    assert not details["revisions"]


def test_shorter_edit_and_different_day_replace_the_stored_values(user):
    text = FULL_ROW["text"].removesuffix(" End.")
    user.import_rows([FULL_ROW])
    user.import_rows([FULL_ROW | {"text": text, "published_at": "2024-05-07"}])
    article = user.run_json("show", FULL_ROW["url"])["article"]
    assert (article["text"], article["published_at"][:10]) == (text, "2024-05-07")


@pytest.mark.parametrize("max_batch_rows", [1, 100])
def test_other_urls_of_an_outlets_article_are_aliases_and_a_stub_changes_only_counters(
    user, monkeypatch, max_batch_rows
):
    monkeypatch.setattr("pressgauge.jobs.collecting.file_import.MAX_BATCH_ROWS", max_batch_rows)
    row = FULL_ROW | {"source": "Harbour News"}
    urls = [
        "https://example.org/harbour-1;jsessionid=A1B2",
        "https://example.org/harbour-1?PHPSESSID=0f9e8d7c6b5a4932",
        "https://example.org/story/harbour-1",
        "https://new.example/harbour-1",
    ]
    reprint_row = row | {"url": "https://other.example/harbour-1", "source": "Other"}
    stub_row = row | {"url": urls[-1], "text": "This article was withdrawn.", "views": 70}
    assert "2 new" in user.import_rows([*(row | {"url": url} for url in urls), reprint_row, stub_row])
    for url in urls:
        article = user.run_json("show", url)["article"]
        assert (article["url"], article["text"], article["views"]) == (row["url"], row["text"], 70)
    user.run_command("remove", urls[2], "--yes")
    assert "1 removed on request" in user.import_rows([row | {"url": "https://third.example/p/9"}])
    assert [article["source"] for article in user.run_json_lines("export")] == ["Other"]
