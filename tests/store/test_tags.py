from pressgauge.store import tags, work_queue
from tests import news


def test_tags_appear_in_search_and_export_and_only_changes_are_reindexed(user, workspace):
    user.import_rows(news.make_articles(3))
    user.run_command("run")
    first_id, second_id, _ = sorted(row["id"] for row in user.run_json_lines("export"))
    database = workspace.database

    tags.replace_tags(
        database,
        "problem",
        "en",
        [(first_id, "Floods"), (first_id, "Fires"), (second_id, "Fires"), ("missing", "x")],
    )
    assert [row["id"] for row in user.run_json("search", "problem: floods")] == [first_id]
    assert "Fires; Floods" in user.run_command("export", "--format", "csv")

    tags.replace_tags(database, "problem", "ru", [])
    tags.replace_tags(database, "problem", "en", [(second_id, "Fires")], article_ids=[second_id])
    assert work_queue.count_queued_keys(database, work_queue.Stage.INDEX) == 0

    tags.replace_tags(database, "problem", "en", [(second_id, "Fires")])
    assert work_queue.count_queued_keys(database, work_queue.Stage.INDEX) == 1
    assert [row["tags"] for row in user.run_json("search", "problem: *")] == [{"problem": ["Fires"]}]
    user.run_command("index", "check")
