"""The `categories` commands, and the nightly and weekly jobs of categories."""

import logging

import pytest

from pressgauge.errors import ServerError
from pressgauge.features.categories.weekly import run_weekly
from tests import news


def make_posts(post_count=12):
    texts = ["Goal by the striker, golazo #CupNight", "Tulip compost, plantspo #GreenThumb", "Zzyzx qwfp"]
    return [
        {"id": f"post-{index}", "text": texts[index % 3], "language": "en"} for index in range(post_count)
    ]


def import_and_train(user):
    user.import_rows(news.make_articles(100))
    user.import_rows(make_posts(), "--corpus", "posts")
    user.run_command("categories", "train")
    return user


def load_member_counts(user):
    """Return (article count, post count) by category."""
    (overview,) = user.run_json("categories", "list")
    return {
        category["name"]: (category["articles"], category["posts"]) for category in overview["categories"]
    }


def load_active_versions(user):
    return {overview["language"]: overview["version"] for overview in user.run_json("categories", "list")}


@pytest.fixture(scope="module")
def shared_user(new_user):
    """A user with trained categories. Tests share it, so they must not change its workspace."""
    return import_and_train(new_user())


@pytest.fixture
def trained_user(user):
    return import_and_train(user)


def test_posts_are_classified_and_their_new_terms_are_shown(shared_user):
    assert load_member_counts(shared_user) == {
        "crime": (25, 0),
        "garden": (25, 4),
        "policy": (25, 0),
        "sport": (25, 4),
    }
    (sport,) = shared_user.run_json("categories", "show", "Sports")
    assert (sport["new_words"], sport["new_hashtags"]) == (["golazo"], ["#cupnight"])
    assert [member["corpus"] for member in sport["latest"][:5]] == ["posts"] * 4 + ["news"]
    for command in (["list"], ["show"], ["show", "garden"]):
        assert "#greenthumb" in shared_user.run_command("categories", *command)


def test_apply_returns_a_result_for_each_row_in_order(shared_user):
    rows = [
        {"id": 7, "text": "#CupNight"},
        {"id": "b", "text": "Zzyzx", "language": "en"},
        {"id": "c"},
        {"id": "d", "text": "The police arrest a suspect", "section": "SPORTS"},
        {"id": "e", "text": "The police arrest a suspect", "section": "Video"},
        {"id": "f", "text": "Полиция задержала подозреваемого"},
    ]
    results = shared_user.run_json_lines("categories", "apply", shared_user.write_jsonl(rows))
    assert [result["id"] for result in results] == [row["id"] for row in rows]
    assert [result["category"] for result in results] == ["sport", None, None, "sport", "crime", None]
    bases = [result["basis"] for result in results]
    assert bases[:2] + bases[3:] == ["text", "fits no category", "section", "text", "no categories in 'ru'"]
    assert "neither a title nor a text" in bases[2]


def test_evaluate_measures_each_round_by_the_text_alone(shared_user):
    rows = [
        {"text": "golazo", "label": "Sport"},
        {"text": "tulip lawn", "labels": ["garden", "hobbies"]},
        {"text": "police arrest", "section": "policy"},
        {"text": "tulip", "label": "weather"},
    ]
    path = shared_user.write_jsonl(row | {"language": "en"} for row in rows)
    evaluation = shared_user.run_json("categories", "evaluate", path)
    assert [metrics["accuracy"] for metrics in evaluation["languages"]["en"][:2]] == pytest.approx(
        [1 / 3, 2 / 3]
    )
    assert evaluation["skipped"] == {"labelled with no known category": 1}
    assert "0.67" in shared_user.run_command("categories", "evaluate", path)


def test_invalid_input_gives_a_one_line_error(shared_user, user):
    assert "garden" in shared_user.expect_error("categories", "show", "gardn")
    assert "`label`" in shared_user.expect_error(
        "categories", "evaluate", shared_user.write_jsonl(make_posts())
    )
    assert "no version 9" in shared_user.expect_error("categories", "use", 9)
    assert "letter" in shared_user.expect_error("categories", "merge", "!", "sport")
    assert "categories train" in user.expect_error("categories", "apply", user.write_jsonl(make_posts()))
    user.import_rows(news.make_articles(8))
    assert "two sections" in user.expect_error("categories", "train")


def test_merging_creates_a_version_that_can_be_rolled_back(trained_user):
    initial_counts = load_member_counts(trained_user)
    trained_user.run_command("categories", "train")
    assert len(trained_user.run_json("categories", "versions")) == 1
    trained_user.run_command("categories", "merge", "Fun", "Sport")
    trained_user.run_command("categories", "merge", "Leisure & play", "fun", "garden")
    trained_user.run_command("categories", "leave-out", "policy")
    assert "listed in leave_out" in trained_user.run_command("categories", "sections")
    trained_user.run_command("categories", "train", "--method", "published")
    assert load_member_counts(trained_user) == {"Leisure & play": (50, 8), "crime": (25, 0)}
    trained_user.run_command("categories", "remove", "en")
    assert trained_user.run_json("categories", "list") == []
    trained_user.run_command("categories", "use", 1)
    assert load_member_counts(trained_user) == initial_counts


def test_the_nightly_run_classifies_new_rows_for_search_and_export(trained_user):
    trained_user.import_rows(
        [news.make_article("crime", 500, section=None), news.make_article("crime", 501, section="Garden")]
    )
    trained_user.import_rows([{"text": "golazo!", "language": "en", "section": "crime"}], "--corpus", "posts")
    trained_user.run_command("run")
    assert load_member_counts(trained_user) == {
        "crime": (26, 0),
        "garden": (26, 4),
        "policy": (25, 0),
        "sport": (25, 5),
    }
    assert len(trained_user.run_json("search", "category:sport", "--limit", 99)) == 30
    assert (
        sum(row["tags"].get("category") == ["sport"] for row in trained_user.run_json_lines("export")) == 30
    )


def test_the_weekly_job_learns_new_hashtags(trained_user):
    trained_user.import_rows(
        [{"id": post_id, "text": "Police arrest #Manhunt", "language": "en"} for post_id in "ab"],
        "--corpus",
        "posts",
    )
    with trained_user.open_workspace() as workspace:
        assert run_weekly(workspace) == ["en"]
    assert trained_user.run_json("categories", "show", "crime")[0]["new_hashtags"] == ["#manhunt"]


def test_the_weekly_job_skips_an_untrainable_language_and_trains_the_next(user, monkeypatch, caplog):
    user.import_rows(news.make_articles(80, "ru"))
    import_and_train(user)
    assert load_active_versions(user) == {"en": 1, "ru": 2}
    # Both languages keep only "garden", but Russian gains a second category from a new section.
    user.import_rows(news.make_article("sport", number, "ru", section="спорт") for number in range(100, 120))
    user.run_command("categories", "leave-out", "crime", "sport", "policy")
    monkeypatch.setattr(logging.getLogger("pressgauge"), "handlers", [caplog.handler])
    with user.open_workspace() as workspace:
        assert run_weekly(workspace) == ["ru"]
    assert "Training the categories of 'en' failed" in caplog.text
    assert load_active_versions(user) == {"en": 1, "ru": 3}


def test_the_weekly_job_propagates_a_server_error(trained_user):
    trained_user.import_rows(news.make_articles(4, start=100))  # so that training has a new version to store
    with trained_user.open_workspace() as workspace:
        workspace.database.execute("""
            CREATE FUNCTION raise_disk_full() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
            CREATE TRIGGER full_disk BEFORE INSERT ON category_models EXECUTE FUNCTION raise_disk_full()
        """)
        with pytest.raises(ServerError, match="is full"):
            run_weekly(workspace)
    assert load_active_versions(trained_user) == {"en": 1}


def test_thai_posts_are_classified(user):
    pytest.importorskip("pythainlp")
    text_by_section = {
        "กีฬา": "นักกีฬาคาราเต้ชนะการแข่งขันได้เหรียญทอง",
        "เศรษฐกิจ": "ธนาคารขึ้นดอกเบี้ยกระทบการลงทุนในตลาดหุ้น",
    }
    user.import_rows(
        {"id": f"{section}{index}", "text": text, "section": section}
        for section, text in text_by_section.items()
        for index in range(20)
    )
    user.import_rows(
        [{"id": post_id, "text": "คาราเต้ได้เหรียญทองแล้ว #ทีมชาติไทย"} for post_id in "abc"], "--corpus", "posts"
    )
    user.run_command("categories", "train", "--method", "published")
    assert user.run_json("categories", "show", "กีฬา")[0]["new_hashtags"] == ["#ทีมชาติไทย"]
    path = user.write_jsonl({"text": text} for text in ["#ทีมชาติไทย", "ดอกเบี้ยแพงมาก", "แมวนอนหลับ"])
    results = user.run_json_lines("categories", "apply", path)
    assert [result["category"] for result in results] == ["กีฬา", "เศรษฐกิจ", None]


def test_the_encoder_classifies_a_post_that_shares_no_word_with_the_news(new_user):
    user = new_user(encoder=True)
    user.import_rows(news.make_articles(80))
    user.run_command("categories", "train")
    texts = ["Basketball team wins playoffs", "Planting daffodils and orchids", "asdf qwer zxcv"]
    results = user.run_json_lines(
        "categories", "apply", user.write_jsonl({"text": text} for text in texts), "--language", "en"
    )
    assert [result["category"] for result in results] == ["sport", "garden", None]
