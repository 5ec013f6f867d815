import csv
import random

import openpyxl
import pytest

from pressgauge.articles import Article
from pressgauge.jobs.annotation import article_labels
from pressgauge.store import labels
from pressgauge.store.labels import Label
from tests import news
from tests.jobs.criteria.test_weighing import ranks_gardens_highest


def add_garden_labels(rows):
    """Return `rows` with a `label` of 1 for the articles about gardens, and 0 for the others."""
    return [row | {"label": int(row["section"] == "garden")} for row in rows]


def test_labels_train_a_criterion_and_still_apply_after_a_refit(user_with_topics):
    assert "10 yes and 30 no" in user_with_topics.run_command(
        "teach",
        "greenery",
        user_with_topics.write_jsonl(add_garden_labels(news.make_articles(40, start=1000))),
    )
    assert ranks_gardens_highest(user_with_topics)
    user_with_topics.run_command("fit", "--topics", 5)
    assert ranks_gardens_highest(user_with_topics)
    assert len(user_with_topics.run_json_lines("export")) == 400
    result = user_with_topics.run_json(
        "validate",
        "greenery",
        user_with_topics.write_jsonl(add_garden_labels(news.make_articles(40, start=2000))),
    )
    assert (result["roc_auc"], result["f1"], result["cross_validated"]) == (1, 1, 0)


def test_training_a_class_does_not_change_its_criteria(user_with_topics):
    old_rows = user_with_topics.run_json_lines("export")
    user_with_topics.run_command(
        "teach",
        "acute_negativity",
        user_with_topics.write_jsonl(add_garden_labels(news.make_articles(100, start=1000))),
    )
    new_rows = user_with_topics.run_json_lines("export")
    assert (
        news.compute_mean_score(new_rows, "garden", "acute_negativity")
        > 0.7
        > news.compute_mean_score(new_rows, "crime", "acute_negativity")
    )
    assert [row["scores"]["negativity"] for row in new_rows] == [
        row["scores"]["negativity"] for row in old_rows
    ]


def test_training_labels_are_cross_validated_even_under_other_ids(user_with_topics):
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfghklmnp", k=8)) for _ in range(200)]
    rows = [
        news.make_article("garden", 1, title=word, text="rose", label=rng.randint(0, 1), url=None, id=word)
        for word in words
    ]
    user_with_topics.run_command("teach", "greenery", user_with_topics.write_jsonl(rows))
    scores = [
        row["scores"]["greenery"]
        for row in user_with_topics.run_json_lines("score", user_with_topics.write_jsonl(rows))
    ]
    assert all((score > 0.5) == row["label"] for score, row in zip(scores, rows, strict=True))
    result = user_with_topics.run_json(
        "validate",
        "greenery",
        user_with_topics.write_jsonl([row | {"id": f"other {row['id']}"} for row in rows]),
    )
    assert result["cross_validated"] == 200
    assert result["roc_auc"] < 0.6


def test_a_suggestion_sheet_round_trips_and_its_articles_are_not_suggested_again(user_with_topics, tmp_path):
    user_with_topics.append_settings('high_words = ["tulip"]')
    user_with_topics.run_command("rescore")
    user_with_topics.run_command("teach", "greenery", "--suggest", tmp_path / "first.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "first.xlsx")
    first_ids = set()
    for label_cell, *_, url_cell, id_cell in workbook.active.iter_rows(min_row=2):
        label_cell.value = "yes" if "garden" in url_cell.value else "no"
        first_ids.add(id_cell.value)
    workbook.save(tmp_path / "first.xlsx")
    assert "may be filled in" in user_with_topics.expect_error(
        "teach", "greenery", "--suggest", tmp_path / "first.xlsx"
    )
    user_with_topics.run_command(
        "teach", "greenery", tmp_path / "first.xlsx", "--suggest", tmp_path / "second.csv"
    )
    with (tmp_path / "second.csv").open(encoding="utf-8-sig") as file:
        second_ids = {row["id"] for row in csv.DictReader(file)}
    assert (len(first_ids), len(second_ids), first_ids & second_ids) == (30, 30, set())
    assert ranks_gardens_highest(user_with_topics)


def test_the_blind_sample_comes_from_the_extremes_and_omits_the_scores(read_only_user, tmp_path):
    read_only_user.run_command(
        "validate", "negativity", "--blind-sample", tmp_path / "blind.csv", "--count", 20
    )
    with (tmp_path / "blind.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["label", "title", "text", "source", "day", "url", "id"]
    assert sorted(row["url"].split("/")[-2] for row in rows) == ["crime"] * 10 + ["sport"] * 10


def test_wrong_labels_can_be_deleted_and_replaced(user_with_topics):
    correct_rows = add_garden_labels(news.make_articles(40, start=1000))
    user_with_topics.run_command(
        "teach",
        "greenery",
        user_with_topics.write_jsonl(
            [row | {"label": 1 - row["label"]} for row in add_garden_labels(news.make_articles(200))]
        ),
    )
    user_with_topics.run_command("forget", "labels", "greenery", "--yes")
    user_with_topics.run_command("teach", "greenery", user_with_topics.write_jsonl(correct_rows))
    assert ranks_gardens_highest(user_with_topics)


@pytest.mark.parametrize(
    ("command", "name", "rows", "message"),
    [
        ("teach", "negativty", [{"title": "A", "label": 1}], "did you mean 'negativity'"),
        ("teach", "negativity", [{"title": "A"}], "label"),
        ("validate", "negativity", [{"title": "A", "label": 1}], "both yes and no"),
    ],
)
def test_an_invalid_name_or_label_file_is_an_error(read_only_user, command, name, rows, message):
    assert message in read_only_user.expect_error(command, name, read_only_user.write_jsonl(rows))


def test_importing_labels_again_after_a_rollback_takes_effect(user_with_topics):
    path = user_with_topics.write_jsonl(add_garden_labels(news.make_articles(40, start=1000)))
    user_with_topics.run_command("teach", "greenery", path)
    user_with_topics.run_command("rollback")
    assert "rolled back" in user_with_topics.expect_error("validate", "greenery")
    user_with_topics.run_command("teach", "greenery", path)
    assert ranks_gardens_highest(user_with_topics)


def test_a_new_label_replaces_that_of_an_earlier_revision_or_another_section(user, workspace):
    article = news.make_article("crime", 1)
    user.import_rows([article])
    article_labels.label_article(workspace, "negativity", article["url"], 0)
    user.import_rows([edited_article := article | {"title": "Corrected"}])
    assert article_labels.load_article_labels(workspace, article["url"]) == {"negativity": 0}
    article_labels.label_article(workspace, "negativity", article["url"], 0.5)
    labels.save_labels(
        workspace.database, "negativity", [Label(Article(edited_article["title"], edited_article["text"]), 1)]
    )
    assert [label.target for label in labels.load_labels(workspace.database, "negativity")] == [1]
