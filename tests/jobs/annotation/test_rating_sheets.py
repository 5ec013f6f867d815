import csv

import openpyxl
import pytest

from tests import news
from tests.jobs.criteria.test_weighing import load_weight_sources, ranks_gardens_highest


def is_garden_topic(words):
    return words.split(", ")[0].split()[0] in news.THEME_WORDS["en"]["garden"].split()


def fill_csv(user, path, garden_rating):
    """Write a rating sheet to `path` as a Russian Excel saves it, with `garden_rating` for the garden topics."""
    user.run_command("ratings", "sheet", path, "--all")
    with path.open(encoding="utf-8-sig") as file:
        rows = [
            row | {"greenery 0-10": garden_rating if is_garden_topic(row["words"]) else "2"}
            for row in csv.DictReader(file)
        ]
    with path.open("w", encoding="cp1251", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_two_raters_are_averaged_and_their_disagreements_shown(user_with_topics, tmp_path):
    user_with_topics.run_command("ratings", "sheet", tmp_path / "first.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "first.xlsx")
    for _, words_cell, headlines_cell, *_, rating_cell, _ in workbook.active.iter_rows(min_row=2):
        assert len(words_cell.value.split(", ")) == 25
        assert headlines_cell.value
        rating_cell.value = 10 if is_garden_topic(words_cell.value) else 2
    workbook.save(tmp_path / "first.xlsx")
    user_with_topics.run_command("ratings", "add", tmp_path / "first.xlsx", "--rater", "first")
    user_with_topics.run_command(
        "ratings", "add", fill_csv(user_with_topics, tmp_path / "second.csv", "6,5"), "--rater", "second"
    )

    rated_topics = user_with_topics.run_json("ratings", "list")
    assert (rated_topics[0]["ratings"], rated_topics[0]["disputed"], rated_topics[-1]["disputed"]) == (
        {"first": 10, "second": 6.5},
        True,
        False,
    )
    assert max(
        topic["weights"]["greenery"] for topic in user_with_topics.run_json("topics")
    ) == pytest.approx(0.825)
    assert ranks_gardens_highest(user_with_topics)
    assert load_weight_sources(user_with_topics) == {"ratings"}


def test_a_sheet_imported_after_a_refit_applies_to_the_matching_topics(user_with_topics, tmp_path):
    sheet_path = fill_csv(user_with_topics, tmp_path / "sheet.csv", "10")
    user_with_topics.run_command("fit", "--topics", 4)
    user_with_topics.run_command("ratings", "add", sheet_path, "--rater", "late")
    assert ranks_gardens_highest(user_with_topics)


@pytest.mark.parametrize(
    ("row", "message"),
    [("en-2,11", "line 3: 11 is not a rating"), ("en-2,high", "line 3"), ("en-999,5", "no topic 'en-999'")],
)
def test_one_invalid_row_stores_nothing(read_only_user, tmp_path, row, message):
    (tmp_path / "sheet.csv").write_text(f"Topic,Negativity\nen-1,7\n{row}\n")
    assert message in read_only_user.expect_error(
        "ratings", "add", tmp_path / "sheet.csv", "--rater", "first"
    )
    assert read_only_user.run_json("ratings", "list") == []
