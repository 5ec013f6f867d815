from concurrent.futures import ThreadPoolExecutor

import pytest

from pressgauge import jobs
from pressgauge.servers.ports import find_free_port
from pressgauge.store import scoring_versions
from tests import news


def load_indexed_documents(user, kind):
    """Return the documents in the index of `kind`, by id."""
    with user.open_workspace() as workspace:
        response = workspace.index.client.api.search(
            index=workspace.index.get_alias(kind), body={"size": 1000}
        )
    return {hit["_id"]: hit["_source"] for hit in response["hits"]["hits"]}


def load_active_state(user):
    with user.open_workspace() as workspace:
        return scoring_versions.load_active_state(workspace.database)


@pytest.mark.parametrize("language", ["en", "ru"])
def test_starter_criteria_order_the_themes(read_only_user, language):
    rows = read_only_user.run_json_lines("export", "--language", language)
    assert (
        news.compute_mean_score(rows, "crime", "negativity")
        > 0.7
        > 0.4
        > news.compute_mean_score(rows, "sport", "negativity")
    )
    assert (
        news.compute_mean_score(rows, "policy", "significance")
        > 0.7
        > news.compute_mean_score(rows, "sport", "significance")
    )


def test_the_index_matches_postgres(read_only_user):
    documents = load_indexed_documents(read_only_user, "articles")
    rows = read_only_user.run_json_lines("export")
    assert len(documents) == len(rows)
    for row in rows:
        tags = row.pop("tags")
        assert (row | tags).items() <= documents[row["id"]].items()
    days = load_indexed_documents(read_only_user, "outlets").values()
    assert sum(day["scores"]["negativity"]["articles"] for day in days) == 720


def test_a_second_run_changes_nothing(read_only_user):
    expected = read_only_user.run_command("export"), load_active_state(read_only_user)
    read_only_user.run_command("run")
    assert (read_only_user.run_command("export"), load_active_state(read_only_user)) == expected


def test_a_score_does_not_depend_on_its_batch_or_on_being_stored(read_only_user):
    rows = [
        news.make_article("crime", 4),
        news.make_article("sport", 1, "ru"),
        {"id": 7, "title": "Zzz qqq", "language": "en"},
    ]
    stored_scores = {row["given_id"]: row["scores"] for row in read_only_user.run_json_lines("export")}
    scored_rows = read_only_user.run_json_lines("score", read_only_user.write_jsonl(rows))
    assert [row["id"] for row in scored_rows] == ["en-4", "ru-1", 7]
    assert [row["scores"] for row in scored_rows] == [stored_scores["en-4"], stored_scores["ru-1"], {}]
    assert "knows none of its words" in scored_rows[2]["basis"]


def test_a_language_is_fitted_at_300_articles_and_again_when_it_doubles(user):
    def run_and_load_model_ids():
        user.run_command("run")
        with user.open_workspace() as workspace:
            return scoring_versions.find_active_version(workspace.database).model_ids

    user.import_rows(news.make_articles(299))
    assert run_and_load_model_ids() == {}
    assert "no topic model yet" in user.run_json("search", "murder")[0]["basis"]
    user.import_rows(news.make_articles(1, start=299))
    first_model_ids = run_and_load_model_ids()
    user.import_rows(news.make_articles(299, start=300))
    assert run_and_load_model_ids() == first_model_ids != {}
    user.import_rows(news.make_articles(1, start=599))
    assert run_and_load_model_ids() != first_model_ids


def test_a_corrected_date_moves_an_article_between_days(user):
    user.import_rows(
        [*news.make_articles(300), news.make_article("crime", 999, published_at="2024-05-01T10:00:00Z")]
    )
    user.run_command("run")
    user.import_rows([news.make_article("crime", 999, published_at="2024-05-02T10:00:00Z")])
    user.run_command("run")
    assert user.run_json("outlets", "--from", "2024-05-01", "--to", "2024-05-01") == []
    assert [outlet["articles"] for outlet in user.run_json("outlets", "--from", "2024-05-02")] == [1]
    assert {
        day["day"] for day in load_indexed_documents(user, "outlets").values() if day["day"] > "2024-04"
    } == {"2024-05-02"}


def test_days_use_the_workspace_time_zone_and_an_undated_article_has_none(user):
    user.edit_settings('"UTC"', '"Asia/Seoul"')
    evening_row = news.make_article("crime", 998, published_at="2024-05-01T20:00:00Z")
    undated_row = news.make_article("crime", 999, published_at=None)
    user.import_rows([*news.make_articles(300), evening_row, undated_row])
    user.run_command("run")
    assert [
        row["given_id"] for row in user.run_json_lines("export", "--from", "2024-05-02", "--to", "2024-05-02")
    ] == ["en-998"]
    assert sum(outlet["articles"] for outlet in user.run_json("outlets")) == 301
    assert user.run_json_lines("export")[-1]["scores"]


def test_a_deleted_index_is_rebuilt(user, workspace):
    user.import_rows(news.make_articles(10))
    user.run_command("run")
    expected = load_indexed_documents(user, "articles")
    workspace.index.client.api.indices.delete(index=f"{workspace.index.prefix}-*")
    user.run_command("run")
    assert load_indexed_documents(user, "articles") == expected


def test_an_index_that_was_down_catches_up(user, monkeypatch):
    user.import_rows(news.make_articles(10))
    user.run_command("run")
    user.import_rows(news.make_articles(5, start=10))
    with monkeypatch.context() as patch:
        patch.setenv("PRESSGAUGE_SEARCH_URL", f"http://user:hunter2@127.0.0.1:{find_free_port()}")
        error = user.expect_error("run")
    assert "Cannot use the search server at 127.0.0.1" in error
    assert "hunter2" not in error
    user.run_command("run")
    assert len(load_indexed_documents(user, "articles")) == 15


def test_concurrent_runs_give_the_same_result_as_one_run(read_only_user, user):
    user.import_rows(news.make_articles(400) + news.make_articles(320, language="ru"))

    def run_pipeline(_):
        with user.open_workspace() as workspace:
            jobs.pipeline.nightly.run_pipeline(workspace)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run_pipeline, range(3)))
    assert user.run_command("export") == read_only_user.run_command("export")
    assert load_indexed_documents(user, "outlets") == load_indexed_documents(read_only_user, "outlets")
