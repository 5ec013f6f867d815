"""`pressgauge remove`, for articles and for outlets."""

from tests import news
from tests.crawler.mock_site import MockSite
from tests.jobs.pipeline.test_nightly import load_indexed_documents
from tests.jobs.preprocessing.test_reprints import ROWS


def find_tables_containing(workspace, text):
    database = workspace.database
    tables = database.fetch_column("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return {
        table
        for table in tables
        if database.fetch_value(f"SELECT count(*) FROM {table} t WHERE strpos(t::text, %s) > 0", [text])
    }


def test_removed_article_is_deleted_everywhere_and_blocked_until_undone(user_with_topics, workspace):
    article = news.make_article("crime", 999, title="Zanzibar murder", published_at="2024-05-01")
    user_with_topics.import_rows([article])
    user_with_topics.import_rows([article | {"text": article["text"] + " Zanzibar again"}])
    user_with_topics.run_command(
        "teach", "negativity", user_with_topics.write_jsonl([article | {"label": 1}])
    )
    (row,) = user_with_topics.run_json("search", "zanzibar")
    assert user_with_topics.run_json("show", row["id"])["revisions"][0]["text"] == article["text"]

    user_with_topics.run_command("remove", article["url"], "--yes")
    assert find_tables_containing(workspace, "anzibar") == set()
    assert find_tables_containing(workspace, row["id"]) == {"removed"}
    assert row["id"] not in load_indexed_documents(user_with_topics, "articles")
    assert user_with_topics.run_json("outlets", "--from", "2024-05-01") == []
    assert "1 removed on request" in user_with_topics.import_rows([article])
    user_with_topics.run_command("run")
    assert user_with_topics.run_json("search", "zanzibar") == []

    user_with_topics.run_command("remove", article["url"], "--undo")
    assert "1 new" in user_with_topics.import_rows([article])


def test_removed_outlet_leaves_its_reprint_groups_and_cannot_return_under_another_name(user):
    user.import_rows(ROWS)
    user.run_command("run")
    removed_row = min(
        (row for row in user.run_json_lines("export") if row["carried_by"] == 3), key=lambda row: row["id"]
    )
    user.run_command("remove", "--outlet", removed_row["source"], "--yes")
    user.import_rows([row | {"source": "Another name"} for row in ROWS if row["url"] == removed_row["url"]])
    remaining_documents = load_indexed_documents(user, "articles").values()
    assert sorted(document["carried_by"] for document in remaining_documents) == [1, 1, 1, 2, 2]
    assert removed_row["id"] not in {row["story_id"] for row in user.run_json_lines("export")}
    assert "removed on request" in user.expect_error("source", "add", removed_row["source"])


def test_removed_page_is_not_crawled_or_stored_again(user, workspace):
    with MockSite() as site:
        url = site.publish_article("/gone", "Zanzibar flood", "2024-05-05T12:00:00Z")
        site.publish_article("/kept", "Harbour opens", "2024-05-05T12:00:00Z")
        user.run_command("source", "add", site.url)
        user.run_command("run")
        user.run_command("remove", url, "--yes")
        user.run_command("run")
    assert site.requested_paths.count("/gone") == 1
    assert [row["title"] for row in user.run_json_lines("export")] == ["Harbour opens"]
    assert workspace.database.fetch_value("SELECT count(*) FROM pages") == 1


def test_removal_requires_confirmation(user):
    user.import_rows(ROWS)
    assert user.invoke_command("remove", ROWS[0]["url"]).exit_code != 0
    assert len(user.run_json_lines("export")) == len(ROWS)


def test_outlet_removal_deletes_its_crawl_data_and_is_idempotent(user, workspace):
    with MockSite() as site:
        site.publish_article("/gone", "Zanzibar flood", "2024-05-05T12:00:00Z")
        user.run_command("source", "add", site.url, "--name", "The Other")
        user.run_command("run")
    count_queries = [f"SELECT count(*) FROM {table}" for table in ("listings", "pages", "visits", "crawls")]
    assert all(map(workspace.database.fetch_value, count_queries))
    for _ in range(2):
        user.run_command("remove", "--outlet", "The Other", "--yes")
    assert not any(map(workspace.database.fetch_value, [*count_queries, "SELECT count(*) FROM pending"]))

    assert "--outlet" in user.expect_error("remove", "The Other", "--undo")
    assert "--outlet 'The Other' --undo" in user.expect_error(
        "source", "add", site.url, "--name", "The Other"
    )
