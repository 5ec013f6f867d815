import csv

import pytest

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.errors import UserError
from pressgauge.results import Selection
from pressgauge.store import lemmas
from tests import news
from tests.jobs.annotation.test_rating_sheets import fill_csv, is_garden_topic
from tests.jobs.criteria.test_weighing import ranks_gardens_highest


def make_space_articles(article_count):
    return [
        news.make_article("space", number, published_at="2024-03-12T12:00:00Z")
        for number in range(5000, 5000 + article_count)
    ]


def test_a_refit_keeps_names_and_ratings_and_queues_only_new_topics(user_with_topics, tmp_path):
    user_with_topics.run_command("fit", "--topics", 4)
    (garden_topic_id,) = [
        topic["id"] for topic in user_with_topics.run_json("topics") if is_garden_topic(topic["words"][0])
    ]
    user_with_topics.run_command("topics", "rename", garden_topic_id, "Gardens")
    user_with_topics.run_command(
        "ratings", "add", fill_csv(user_with_topics, tmp_path / "all.csv", "10"), "--rater", "first"
    )
    assert "Every topic has a rating" in user_with_topics.expect_error(
        "ratings", "sheet", tmp_path / "none.csv"
    )

    user_with_topics.import_rows(make_space_articles(150))
    result = user_with_topics.run_json("fit", "--topics", 5, "--seed", 1)["models"][0]
    assert result["carried"] == pytest.approx(400 / 550, abs=0.03)
    assert ranks_gardens_highest(user_with_topics)
    assert {row["topic"] for row in user_with_topics.run_json("search", "tulip")} == {"Gardens"}
    user_with_topics.run_command("ratings", "sheet", tmp_path / "new.csv")
    with (tmp_path / "new.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert row["words"].split()[0].strip(",") in news.SPACE_WORDS


def test_a_clearly_worse_model_is_refused_unless_forced_and_can_be_rolled_back(user_with_topics):
    original_export = user_with_topics.run_command("export")
    with (
        user_with_topics.open_workspace() as workspace,
        pytest.raises(UserError, match="refused: perplexity is"),
    ):
        jobs.topics.training.refit_models(workspace, count=2)
    assert user_with_topics.run_command("export") == original_export

    assert "`pressgauge rollback` undoes it" in user_with_topics.invoke_command("fit", "--topics", 2).stderr
    assert len(user_with_topics.run_json("topics")) == 2
    user_with_topics.import_rows([news.make_article("crime", 999, published_at=None)])
    user_with_topics.run_command("run")
    user_with_topics.run_command("rollback")
    user_with_topics.run_command("run")
    *old_article_lines, new_article_line = user_with_topics.run_command("export").splitlines(keepends=True)
    assert "".join(old_article_lines) == original_export
    assert '"negativity"' in new_article_line


def test_drift_makes_a_refit_due_before_the_corpus_doubles(user_with_topics, workspace):
    user_with_topics.import_rows(make_space_articles(300))
    jobs.preprocessing.lemmatization.preprocess_articles(workspace)
    (old_status,) = user_with_topics.run_json("models")
    assert "of words are unknown" in old_status["due"]
    user_with_topics.run_command("run")
    (new_status,) = user_with_topics.run_json("models")
    assert (new_status["due"], new_status["model"] != old_status["model"]) == (None, True)


def test_a_window_fits_on_the_last_days_only(user_with_topics, workspace):
    user_with_topics.import_rows(make_space_articles(50))
    jobs.preprocessing.lemmatization.preprocess_articles(workspace)
    settings = jobs.topics.training.override_topic_settings(workspace, window_days=2)
    assert len(jobs.topics.training.load_training_corpus(workspace, "en", settings, Period())[0]) == 50


def test_tuning_can_write_its_best_settings(user_with_topics):
    best_trial, *other_trials = user_with_topics.run_json(
        "tune", "--measure", "npmi", "--topics", 2, "--topics", 4, "--apply"
    )
    assert all(best_trial["npmi"] >= trial["npmi"] for trial in other_trials)
    assert user_with_topics.run_json("fit")["models"][0]["topics"] == best_trial["settings"]["count"] == 4


def test_both_engines_fit_through_the_command_and_a_model_exports(needs_bigartm, user_with_topics, tmp_path):
    native, bigartm = (
        user_with_topics.run_json("fit", "--topics", 4, "--engine", engine)
        for engine in ("native", "bigartm")
    )
    assert native["perplexity"] == pytest.approx(bigartm["perplexity"], rel=0.05)
    user_with_topics.run_command("export-model", tmp_path / "model")
    assert (tmp_path / "model").exists()


def test_a_language_without_its_extra_is_deferred_and_blocks_no_other(user, workspace, monkeypatch):
    user.import_rows([*news.make_articles(300), {"title": "정부가 새로운 예산을 발표했다", "language": "ko"}])
    with monkeypatch.context() as patch:
        patch.setattr("pressgauge.text.lemmas.find_spec", lambda _: None)
        user.run_command("rescore")
        assert "korean" in user.expect_error("fit", "--language", "ko")
    assert user.run_json("topics")
    user.run_command("rescore")
    article_ids = lemmas.sample_article_ids(workspace.database, "ko", 1)
    assert "예산" in lemmas.load_lemma_streams(workspace.database, article_ids)[0]


def test_a_repeated_fit_keeps_the_lineage(user_with_topics, workspace):
    def refit_and_load_lineage():
        user_with_topics.run_command("fit", "--topics", 5)
        return workspace.database.fetch_rows(
            "SELECT id, parent_id, number, origin, parents FROM models JOIN topics ON model_id = id ORDER BY 1, 3"
        )

    user_with_topics.import_rows(make_space_articles(150))
    first_lineage = refit_and_load_lineage()
    assert "new" in {row[3] for row in first_lineage}
    assert refit_and_load_lineage() == first_lineage


def test_a_saved_search_follows_its_topic_and_an_unknown_topic_is_reported(user_with_topics, workspace):
    def find_garden_topic_id():
        return next(
            topic["id"] for topic in user_with_topics.run_json("topics") if is_garden_topic(topic["words"][0])
        )

    def list_matched_topic_ids():
        return {row["topic_id"] for row in user_with_topics.run_json("search", "--saved", "gardens")}

    user_with_topics.run_command("fit", "--topics", 4)
    jobs.results.saved_searches.save_selection(
        workspace, "gardens", Selection(topic=find_garden_topic_id()), 1
    )
    user_with_topics.import_rows(make_space_articles(150))
    user_with_topics.run_command("fit", "--topics", 5, "--seed", 1)
    assert list_matched_topic_ids() == {find_garden_topic_id()}
    user_with_topics.run_command("topics", "rename", find_garden_topic_id(), "Gardens")
    assert list_matched_topic_ids() == {find_garden_topic_id()}

    user_with_topics.run_command("searches", "add", "old", 'topic: "Allotments"')
    digest = user_with_topics.run_command("digest")
    assert "no topic is called 'Allotments'" in digest
    assert "'Gardens'" not in digest


def test_a_few_articles_do_not_keep_many_posts_out_of_the_fit(user):
    user.import_rows(make_space_articles(5))
    user.import_rows(news.make_articles(400), "--corpus", "posts")
    assert user.run_json("fit")["models"][0]["articles"] == 405
