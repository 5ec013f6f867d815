"""Each source of weights, by itself, makes the criterion `greenery` score the articles about gardens highest."""

import pytest

from pressgauge.analysis.topics.model import TopicModel
from pressgauge.config.criteria import ScoringSettings
from pressgauge.text.encoder import SentenceEncoder
from tests import news

DESCRIPTION_SETTINGS = """[criteria.greenery]
high = ["Ich pflanze Blumen im Garten."]
low = ["Fußball, Politik und Verbrechen."]"""


def ranks_gardens_highest(user):
    """Return whether `greenery` is high for the articles about gardens, and for no other theme."""
    rows = user.run_json_lines("export")
    other_means = [news.compute_mean_score(rows, theme, "greenery") for theme in ("crime", "sport", "policy")]
    return news.compute_mean_score(rows, "garden", "greenery") > 0.7 and max(other_means) < 0.55


def load_weight_sources(user):
    """Return the sources of the `greenery` weight of a high-scoring article's first explained topic."""
    article = user.run_json_lines("export", "--min", "greenery", 0.7)[0]
    return set(user.run_json("explain", article["id"])["explanations"]["greenery"]["topics"][0]["sources"])


def test_a_criterion_without_evidence_has_no_scores_and_logs_a_warning(user_with_topics):
    assert not any("greenery" in row["scores"] for row in user_with_topics.run_json_lines("export"))
    assert "no evidence for greenery" in user_with_topics.invoke_command("rescore").stderr


def test_word_lists_weigh_topics(user_with_topics):
    user_with_topics.append_settings('high_words = ["Tulips", "roses"]')
    [scored_row] = user_with_topics.run_json_lines(
        "score", user_with_topics.write_jsonl([news.make_article("garden", 1000)])
    )
    assert scored_row["scores"]["greenery"] > 0.7
    assert "`pressgauge rescore` applies them" in user_with_topics.invoke_command("outlets").stderr
    user_with_topics.run_command("rescore")
    assert ranks_gardens_highest(user_with_topics)
    assert load_weight_sources(user_with_topics) == {"word lists"}


def test_a_negated_phrase_is_not_reduced_to_its_opposite(user_with_topics):
    user_with_topics.append_settings('high_words = ["no tulips"]')
    assert "'no tulips' is not used in 'en'" in user_with_topics.invoke_command("rescore").stderr
    assert not any("greenery" in row["scores"] for row in user_with_topics.run_json_lines("export"))


def test_a_reference_corpus_is_used_and_never_scored(user_with_topics):
    user_with_topics.import_rows(
        [news.make_article("garden", number) for number in range(1000, 1040)], "--reference", "greenery"
    )
    user_with_topics.run_command("rescore")
    assert ranks_gardens_highest(user_with_topics)
    assert load_weight_sources(user_with_topics) == {"reference corpus"}
    assert len(user_with_topics.run_json_lines("export")) == 400


def test_outlet_groups_weigh_topics_and_include_merged_sources(user_with_topics):
    user_with_topics.import_rows(
        [news.make_article("garden", number, source=f"green {number % 2}") for number in range(1000, 1040)]
    )
    user_with_topics.edit_settings("[outlets.merge]", '[outlets.merge]\nGreen = ["green 0", "green 1"]')
    user_with_topics.edit_settings(
        "[outlets.groups]", '[outlets.groups]\nleafy = ["Green"]\ngrey = ["grim.example", "civic.example"]'
    )
    user_with_topics.append_settings('high_outlets = "leafy"\nlow_outlets = "grey"')
    user_with_topics.run_command("rescore")
    assert ranks_gardens_highest(user_with_topics)
    assert load_weight_sources(user_with_topics) == {"outlet groups"}
    outlet_counts = {row["outlet"]: row["articles"] for row in user_with_topics.run_json("outlets")}
    group_counts = {
        row["outlet"]: row["articles"] for row in user_with_topics.run_json("outlets", "--groups")
    }
    assert outlet_counts["Green"] == 40
    assert group_counts == {"leafy": 40, "grey": 200}


def test_counters_are_used_once_enough_articles_have_them(user_with_topics):
    def add_views(rows):
        # grim.example is far larger, which must not make crime look resonant.
        audience_sizes = {"grim.example": 10_000, "merry.example": 10, "civic.example": 10}
        return [
            row
            | {
                "views": audience_sizes[row["source"]] * (50 if row["section"] == "garden" else 1)
                + number % 9
            }
            for number, row in enumerate(rows)
        ]

    user_with_topics.append_settings('counters = ["views"]')
    user_with_topics.import_rows(add_views(news.make_articles(60)))
    user_with_topics.run_command("run")
    assert "greenery" not in user_with_topics.run_json_lines("export")[0]["scores"]
    user_with_topics.import_rows(add_views(news.make_articles(400)))
    user_with_topics.run_command("run")
    assert ranks_gardens_highest(user_with_topics)
    assert load_weight_sources(user_with_topics) == {"counters"}


@pytest.fixture(scope="module")
def user_with_description(new_user):
    user = new_user(encoder=True)
    user.append_settings(DESCRIPTION_SETTINGS)
    user.import_rows(news.make_articles(300))
    user.run_command("rescore")
    return user


def test_a_description_in_another_language_weighs_topics(user_with_description):
    assert ranks_gardens_highest(user_with_description)
    assert load_weight_sources(user_with_description) == {"description"}


def test_a_language_with_no_model_is_scored_from_direct_evidence(user_with_description):
    titles = ["Zehn Tote bei Anschlag auf einen Markt", "Stadt feiert die Eröffnung des neuen Museums"]
    negative_row, positive_row = user_with_description.run_json_lines(
        "score", user_with_description.write_jsonl([{"title": title} for title in titles])
    )
    assert negative_row["scores"]["negativity"] > 0.7 > 0.3 > positive_row["scores"]["negativity"]
    assert negative_row["basis"].startswith("direct evidence only")


def test_a_stored_article_scores_the_same_from_a_file(user_with_description):
    stored_rows = user_with_description.run_json_lines("export")[:20]
    assert [
        row["scores"]
        for row in user_with_description.run_json_lines(
            "score", user_with_description.write_jsonl(stored_rows)
        )
    ] == [row["scores"] for row in stored_rows]


def test_a_changed_weight_rescores_without_inferring_or_encoding(user_with_description, monkeypatch):
    old_scores = user_with_description.run_json_lines("export")[0]["scores"]
    monkeypatch.delattr(TopicModel, "infer")
    monkeypatch.delattr(SentenceEncoder, "encode")
    user_with_description.edit_settings("times = 1 ", "times = 2 ")
    assert user_with_description.run_command("rescore") == "Scoring version 2 is live.\n"
    new_scores = user_with_description.run_json_lines("export")[0]["scores"]
    assert [name for name in old_scores if old_scores[name] != new_scores[name]] == ["acute_negativity"]


def test_pure_m4a_scores_by_topics_alone(user_with_description):
    user_with_description.edit_settings("pure_m4a = false", "pure_m4a = true")
    user_with_description.run_command("rescore")
    output = user_with_description.run_json(
        "explain", user_with_description.run_json_lines("export")[0]["url"]
    )
    assert output["basis"] == "topics"
    assert not any(explanation["direct"] for explanation in output["explanations"].values())
    assert ranks_gardens_highest(user_with_description)


def test_an_unavailable_encoder_is_an_error_and_the_old_scores_stay(user_with_description, tmp_path):
    expected = user_with_description.run_command("export")
    user_with_description.edit_settings(ScoringSettings().encoder, str(tmp_path))
    assert "has no config.json" in user_with_description.expect_error("rescore")
    assert user_with_description.run_command("export") == expected
