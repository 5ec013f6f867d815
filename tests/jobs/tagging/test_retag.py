import pytest
from pydantic import TypeAdapter

from pressgauge import jobs
from pressgauge.features.categories.jobs.tagging import CategoryTag
from pressgauge.jobs.tagging import retag
from pressgauge.store import articles
from pressgauge.store.retag_results import RetagRun
from tests import news


def test_a_retag_run_resumes_and_predicts_again_only_changed_articles(user, workspace, monkeypatch):
    monkeypatch.setattr(retag, "READ_BATCH_SIZE", 2)
    monkeypatch.setattr(retag, "WRITE_BATCH_SIZE", 2)
    rows = [news.make_article("garden", number) for number in range(5)]
    database = workspace.database
    predicted_articles = []
    saved_tags = []
    activated_models = []
    user.import_rows(rows)
    jobs.preprocessing.lemmatization.preprocess_articles(workspace)

    def run_retag(model, batch_limit=9):
        predicted_articles.clear()

        def predict_articles(article_ids):
            if len(predicted_articles) == 2 * batch_limit:
                raise KeyboardInterrupt
            predicted_articles.extend(
                stored_article.article for stored_article in articles.load_articles(database, article_ids)
            )
            return [
                CategoryTag(article.id, f"{model} {article.title}")
                for article in predicted_articles[-len(article_ids) :]
            ]

        tagger = retag.Tagger(
            TypeAdapter(list[CategoryTag]), predict_articles, lambda tags, _: saved_tags.extend(tags)
        )
        retag.retag_and_activate(
            database, RetagRun("titles", model), tagger, lambda: activated_models.append(model)
        )

    for model, batch_limit in (("abandoned", 2), ("final", 1)):
        with pytest.raises(KeyboardInterrupt):
            run_retag(model, batch_limit)
    assert saved_tags == activated_models == []
    edited_row = next(row for row in rows if row["url"] == predicted_articles[0].url)
    edited_row["title"] = "Edited"
    user.import_rows([edited_row])
    jobs.preprocessing.lemmatization.preprocess_articles(workspace)

    run_retag("final")
    assert (len(predicted_articles), activated_models) == (4, ["final"])
    assert sorted(tag.category for tag in saved_tags) == sorted(f"final {row['title']}" for row in rows)
    assert database.fetch_value("SELECT count(*) FROM sweeps") == 0
