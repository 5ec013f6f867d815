import pytest

from pressgauge import jobs
from pressgauge.text.encoder import SentenceEncoder
from tests import news

ROWS = news.make_articles(300)


def test_a_large_import_is_scored_by_topics_until_its_interrupted_encoding_finishes(new_user, monkeypatch):
    deferred_user = new_user(encoder=True)
    baseline_user = new_user(encoder=True)
    original_encode = SentenceEncoder.encode
    encoded_texts = []
    text_limit = 100

    def encode_until_limit(encoder, texts):
        if texts[0].startswith(tuple(row["title"] for row in ROWS)):
            if len(encoded_texts) >= text_limit:
                raise KeyboardInterrupt
            encoded_texts.extend(texts)
        return original_encode(encoder, texts)

    with monkeypatch.context() as patch:
        patch.setattr(jobs.scoring.versions, "MIN_DEFERRED_ARTICLES", len(ROWS))
        patch.setattr(jobs.scoring.deferred_encoding, "ENCODING_BATCH_SIZE", text_limit)
        patch.setattr(SentenceEncoder, "encode", encode_until_limit)
        deferred_user.import_rows(ROWS)
        with deferred_user.open_workspace() as workspace, pytest.raises(KeyboardInterrupt):
            jobs.pipeline.nightly.run_pipeline(workspace)
        with deferred_user.open_workspace() as workspace:
            response = workspace.index.client.api.search(
                index=workspace.index.get_alias("articles"), body={"size": 999}
            )
        bases = [hit["_source"]["basis"] for hit in response["hits"]["hits"]]
        assert bases == ["topics only, until encoding ends"] * len(ROWS)
        assert "by topics only" in deferred_user.invoke_command("outlets").stderr
        text_limit = len(ROWS)
        deferred_user.run_command("run")
    assert len(encoded_texts) == len(set(encoded_texts)) > 200
    baseline_user.import_rows(ROWS)
    baseline_user.run_command("run")
    assert deferred_user.run_command("export") == baseline_user.run_command("export")
    assert "no earlier scoring version" in deferred_user.expect_error("rollback")
