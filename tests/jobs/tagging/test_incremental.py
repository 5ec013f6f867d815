from types import SimpleNamespace

from pressgauge import jobs
from pressgauge.jobs.tagging import incremental
from pressgauge.store import scoring_versions
from tests import news


def test_a_long_queue_for_the_encoder_is_indexed_before_it_is_tagged(user, monkeypatch):
    index_states = []

    def create_tagger(workspace):
        def record_index_state(_):
            index_states.append(bool(scoring_versions.load_active_state(workspace.database).index_generation))

        return SimpleNamespace(tag_articles=record_index_state)

    monkeypatch.setattr(
        incremental, "load_hooks", lambda _: {"stub": SimpleNamespace(create_tagger=create_tagger)}
    )
    monkeypatch.setattr(incremental, "LONG_QUEUE_ARTICLES", 2)
    user.import_rows(news.make_articles(3))
    with user.open_workspace() as workspace:
        jobs.preprocessing.lemmatization.preprocess_articles(workspace)
        jobs.topics.training.fit_stale_models(workspace)
        jobs.scoring.scorers.score_pending_articles(workspace)
    user.edit_settings('encoder = ""', 'encoder = "some/model"')
    with user.open_workspace() as workspace:
        incremental.tag_pending_articles(workspace)
    assert index_states == [True]
