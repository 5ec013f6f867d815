"""The official Elasticsearch client, over TLS and with credentials."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import elasticsearch
import pytest

from pressgauge import jobs
from pressgauge.results import Selection
from pressgauge.search import mappings, queries
from pressgauge.store import crawls, scoring_versions
from tests import news
from tests.search.proxy import API_KEY, URL_CREDENTIALS, run_secured_proxy


@pytest.fixture(scope="module")
def operator(new_user):
    """A user with 40 imported articles."""
    user = new_user()
    user.import_rows(news.make_articles(40))
    return user


@pytest.fixture(autouse=True)
def proxy(search_url, operator, monkeypatch):
    """The secured proxy, which the settings of `operator` point to."""
    with run_secured_proxy(search_url, operator.directory / "ca.pem") as server:
        monkeypatch.setenv("PRESSGAUGE_SEARCH_URL", f"https://{server.address}")
        monkeypatch.setenv("PRESSGAUGE_SEARCH_API_KEY", API_KEY)
        monkeypatch.setenv("PRESSGAUGE_SEARCH_CA_FILE", "ca.pem")
        yield server


@pytest.fixture
def scored_workspace(operator):
    """The open workspace of `operator`, after its first run."""
    with operator.open_workspace() as workspace:
        if scoring_versions.load_active_state(workspace.database).version_id is None:
            operator.run_command("run")
        yield workspace


def test_the_official_client_runs_searches_checks_and_rebuilds(operator, scored_workspace):
    assert isinstance(scored_workspace.index.client.api, elasticsearch.Elasticsearch)
    assert {row["section"] for row in operator.run_json("search", "murders", "--fold")} == {"crime"}
    assert {row["section"] for row in operator.run_json_lines("export", "murders")} == {"crime"}
    api = scored_workspace.index.client.api
    alias = scored_workspace.index.get_alias("articles")
    deleted_id, changed_id = (row["id"] for row in operator.run_json("search", "--limit", 2))
    api.delete(index=alias, id=deleted_id)
    api.update(index=alias, id=changed_id, body={"doc": {"title": "Changed"}})
    api.index(index=alias, id="extra", body={"title": "Extra"})
    assert "differs from Postgres in 3 documents" in operator.expect_error("index", "check")
    comparison = jobs.indexing.check_index(scored_workspace).indices[0]
    assert comparison.missing.examples == [deleted_id]
    assert comparison.stale.examples == [changed_id]
    assert comparison.extra.examples == ["extra"]
    operator.run_command("index", "rebuild")
    assert operator.run_json("index", "check")["indices"][0]["expected"] == comparison.expected_count
    assert len(api.indices.get_alias(index=f"{scored_workspace.index.prefix}-*")) == 3


def test_a_reader_sees_every_article_throughout_a_rebuild(operator, scored_workspace):
    def count_articles():
        hits = queries.search_articles(scored_workspace.index, Selection(), [], None, 100)
        matching_ids = queries.fetch_matching_ids(scored_workspace.index, Selection(), [])
        return hits.article_count, len(hits.ids), len(matching_ids)

    def poll_counts():
        observed_counts = {count_articles()}
        while not rebuild_finished.wait(0.01):
            observed_counts.add(count_articles())
        return observed_counts

    expected_counts = count_articles()
    rebuild_finished = threading.Event()
    with ThreadPoolExecutor() as pool:
        poll_future = pool.submit(poll_counts)
        try:
            operator.run_command("index", "rebuild")
        finally:
            rebuild_finished.set()
    assert poll_future.result() == {expected_counts} == {count_articles()}
    assert expected_counts[0] >= 40


def test_documents_are_written_later_if_the_index_rejects_a_batch(operator, scored_workspace, proxy):
    operator.import_rows([news.make_article("space", 1000)])
    proxy.bulk_failures = [(400, "index_closed_exception")]
    assert "Postgres has kept everything" in operator.expect_error("run")
    assert "pressgauge run" in operator.expect_error("index", "check")
    proxy.bulk_failures = [(429, "es_rejected_execution_exception")]
    operator.run_command("run")
    assert not proxy.bulk_failures
    assert jobs.indexing.check_index(scored_workspace).error_count == 0


def test_a_document_that_the_mapping_rejects_is_reported_and_the_others_are_written(scored_workspace):
    client = scored_workspace.index.client
    alias = scored_workspace.index.get_alias("articles")
    documents = [("valid", {"scores": {"negativity": 0.5}}), ("invalid", {"scores": {"unknown": 0.5}})]
    rejections = client.write_documents(alias, documents)
    assert list(rejections) == ["invalid"]
    assert "strict" in rejections["invalid"]
    assert client.api.exists(index=alias, id="valid")
    assert client.write_documents(alias, [("valid", None), ("invalid", None)]) == {}


def test_a_generation_with_an_outdated_mapping_is_not_current(scored_workspace, monkeypatch):
    generation = scoring_versions.load_active_state(scored_workspace.database).index_generation
    score_names = scored_workspace.settings.score_names
    assert scored_workspace.index.is_generation_current(generation, score_names)
    monkeypatch.setattr(mappings, "KEYWORD_FIELDS", [*mappings.KEYWORD_FIELDS, "new_field"])
    assert not scored_workspace.index.is_generation_current(generation, score_names)


def test_crawls_are_indexed_by_day_and_removed_with_their_outlet(operator, scored_workspace):
    def fetch_crawl_rows():
        response = scored_workspace.index.client.api.search(
            index=scored_workspace.index.get_alias("crawls"), body={"sort": "day"}
        )
        return [
            [hit["_source"][key] for key in ("state", "stored", "failures")]
            for hit in response["hits"]["hits"]
        ]

    url = "https://paper.example/"
    now = datetime.now(UTC)
    scored_workspace.edit_settings(lambda _: {"sources": [{"name": "paper", "url": url, "paused": True}]})
    successful_crawl = crawls.CrawlRecord(
        url, now - timedelta(days=1), now.date(), 9, 4, {}, None, False, False
    )
    blocked_crawl = crawls.CrawlRecord(url, now, now.date(), 0, 0, {}, "403", True, False)
    crawls.save_crawls(scored_workspace.database, [successful_crawl, successful_crawl, blocked_crawl])
    jobs.indexing.sync_index(scored_workspace)
    assert fetch_crawl_rows() == [["healthy", 8, 0], ["blocked", 0, 1]]
    jobs.operations.removal.remove_outlet(scored_workspace, "paper")
    assert fetch_crawl_rows() == []


@pytest.mark.usefixtures("scored_workspace")
@pytest.mark.parametrize(("credentials", "api_key"), [(f"{URL_CREDENTIALS}@", ""), ("", "key-id:key-secret")])
def test_a_password_or_an_unencoded_key_is_accepted(operator, proxy, monkeypatch, credentials, api_key):
    monkeypatch.setenv("PRESSGAUGE_SEARCH_URL", f"https://{credentials}{proxy.address}")
    monkeypatch.setenv("PRESSGAUGE_SEARCH_API_KEY", api_key)
    assert operator.run_json("search", "murder")


@pytest.mark.usefixtures("scored_workspace")
@pytest.mark.parametrize(
    ("setting", "value", "expected_message"),
    [
        ("API_KEY", "hunter2", "refused the credentials"),
        ("API_KEY", "hunter2\nX: y", "not an API key"),
        ("CA_FILE", "", "no trusted TLS connection"),
        ("CA_FILE", "pressgauge.toml", "no PEM certificate"),
        ("CA_FILE", "absent.pem", "No such file"),
        ("URL", "http://elastic:hunter2@{}", "no answer"),
        ("URL", "https://elastic:12/hunter2@{}", "malformed"),
    ],
)
def test_an_invalid_setting_gives_an_error_without_secrets(
    operator, proxy, monkeypatch, setting, value, expected_message
):
    monkeypatch.setenv(f"PRESSGAUGE_SEARCH_{setting}", value.format(proxy.address))
    error_message = operator.expect_error("search")
    assert expected_message in error_message
    assert "hunter2" not in error_message + operator.invoke_command("status", "--json").output


@pytest.mark.usefixtures("scored_workspace")
def test_an_old_elasticsearch_is_rejected(operator, proxy):
    proxy.version = "8.17.0"
    assert "use version 9" in operator.expect_error("search")
