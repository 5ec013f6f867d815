"""The `events` commands, and the events in the nightly run and in the digest."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from pressgauge.analysis.events.variants import DetectorVariant
from pressgauge.articles import compute_url_id
from pressgauge.features.events.cli.commands import print_events
from pressgauge.features.events.cli.detectors import VARIANT_NAMES
from pressgauge.features.events.jobs import tagging, training
from pressgauge.features.events.store import load_active_detectors
from pressgauge.jobs.preprocessing.lemmatization import preprocess_articles
from pressgauge.jobs.tagging.incremental import tag_pending_articles
from pressgauge.store import labels, retag_results, work_queue
from tests import event_fixtures, news

GARDEN_ARTICLES = [news.make_article("garden", number) for number in range(14)]
FLOOD_ARTICLE = event_fixtures.make_article(
    "flood", "grim.example", 4, "River floods town", "The river flooded forty homes."
)
LOCATIONS = ["village", "valley", "farm", "road", "school", "market"]
FLOOD_SENTENCES = [f"The river flooded the {location}." for location in LOCATIONS]
NON_FLOOD_SENTENCES = [
    f"{prefix} the {location}."
    for location in LOCATIONS
    for prefix in ("A garden with a rose adorns", "Protesters marched to")
]
FLOOD_LABELS = [
    {"text": text, "label": int(text in FLOOD_SENTENCES), "doc": text}
    for text in FLOOD_SENTENCES + NON_FLOOD_SENTENCES
]
FLOOD_SETTINGS = (
    f"[events.flood]\npositive = {json.dumps(FLOOD_SENTENCES)}\nnegative = {json.dumps(NON_FLOOD_SENTENCES)}\n"
    'cues = ["flood"]'
)
MARCH_URL = "https://civic.example/march"


def load_flagged_urls(user, event_name="protest"):
    return {row["url"] for row in user.run_json_lines("export") if event_name in row["tags"].get("event", [])}


def load_events(user):
    return {event["name"]: event for event in user.run_json("events", "list")}


def import_and_tag(user, rows):
    user.import_rows(rows)
    with user.open_workspace() as workspace:
        preprocess_articles(workspace)
        tag_pending_articles(workspace)


@pytest.fixture(scope="module")
def shared_user(new_user):
    """A user after one nightly run. Tests share it, so they must not change its workspace."""
    user = new_user()
    user.import_rows([*GARDEN_ARTICLES, *event_fixtures.make_articles()])
    user.run_command("run")
    return user


def test_the_first_nightly_run_flags_protests_in_english_and_russian(shared_user):
    expected = {article["url"] for article in event_fixtures.make_articles()}
    assert (
        load_flagged_urls(shared_user)
        == expected
        == {article["url"] for article in shared_user.run_json("search", "event: protest")}
    )


def test_a_story_is_shown_once_with_its_sentences(shared_user, capsys):
    page = shared_user.run_json("events", "show")
    assert sorted(article["reprints"] for article in page["results"]) == [0, 0, 2]
    assert shared_user.run_json("events", "show", "--offset", 2)["results"] == page["results"][2:]
    assert shared_user.run_json("events", "show", "--source", "vesti.example")["stories"] == 1
    assert "did you mean 'vesti.example'" in shared_user.expect_error(
        "events", "show", "--source", "vesti.exampl"
    )
    assert f"> {event_fixtures.MARCH_SENTENCE}" in shared_user.run_command("show", MARCH_URL)
    details = shared_user.run_json("show", MARCH_URL)
    quote = next(quote for quote in details["events"][0]["sentences"] if not quote["in_title"])
    assert details["article"]["text"][quote["start"] : quote["end"]] == event_fixtures.MARCH_SENTENCE
    with shared_user.open_workspace() as workspace:
        print_events(workspace)
    assert event_fixtures.MARCH_SENTENCE in capsys.readouterr().out


def test_each_story_is_counted_once(shared_user):
    counts = shared_user.run_json("events", "counts")
    assert (counts["stories"], counts["articles"]) == (3, 5)
    stories_by_day = [(row["day"], row["stories"]) for row in counts["by_day"]]
    assert stories_by_day == [("2024-03-05", 1), ("2024-03-06", 2)]
    stories_by_outlet = {row["outlet"]: row["stories"] for row in counts["by_outlet"]}
    assert stories_by_outlet == {"civic.example": 2, "grim.example": 1, "vesti.example": 1}
    assert shared_user.run_json("events", "counts", "--from", "2024-03-06")["stories"] == 2
    assert "2024-03-06 civic.example 1 2" in " ".join(
        shared_user.run_command("events", "counts", "--by", "both").split()
    )


def test_the_digest_counts_stories_and_links_to_their_articles(shared_user):
    digest = shared_user.run_json("digest", "--from", "2024-03-05", "--to", "2024-03-06")
    (section,) = (section for section in digest["sections"] if section["title"] == "Events")
    changes = {
        change["label"]: (change["kind"], change["articles"]["count"]) for change in section["changes"]
    }
    assert changes["protest"] == ("3 new stories in 3 outlets", 5)
    assert changes["protest in civic.example"] == changes["protest on 6 Mar"] == ("2 new stories", 3)


def test_detect_works_directly_after_init_and_returns_every_row_in_order(user):
    rows = [
        {"id": 7, "text": event_fixtures.MARCH_SENTENCE},
        {"id": "empty"},
        {"id": "b", "title": "Roses bloom in the garden"},
    ]
    results = user.run_json_lines("events", "detect", "protest", user.write_jsonl(rows))
    assert [(result["id"], result["detected"]) for result in results] == [
        (7, True),
        ("empty", False),
        ("b", False),
    ]
    assert results[0]["probability"] > results[2]["probability"]
    assert results[0]["sentences"][0]["text"] == event_fixtures.MARCH_SENTENCE
    assert "neither a title nor a text" in results[1]["error"]


def test_labels_accumulate_to_train_a_new_event_and_deleting_them_removes_it(user):
    import_and_tag(user, [FLOOD_ARTICLE, *GARDEN_ARTICLES[:2]])
    with user.open_workspace() as workspace:
        scoring_label_fingerprint = labels.compute_label_fingerprint(workspace.database)
    assert "labels are kept" in user.expect_error(
        "events", "train", "flood", user.write_jsonl(FLOOD_LABELS[:6])
    )
    assert "Cross-validated: F1 " in user.run_command(
        "events", "train", "flood", user.write_jsonl(FLOOD_LABELS[6:])
    )
    result = user.run_json("events", "train", "flood", user.write_jsonl(FLOOD_LABELS))
    assert (result["version"], result["yes"], result["no"]) == (1, 6, 12)
    assert load_flagged_urls(user, "flood") == {FLOOD_ARTICLE["url"]}
    with user.open_workspace() as workspace:
        assert labels.compute_label_fingerprint(workspace.database) == scoring_label_fingerprint
        assert not labels.load_used_names(workspace.database)
    user.run_command("events", "forget", "flood", "--yes")
    assert (set(load_events(user)), load_flagged_urls(user, "flood")) == ({"protest"}, set())


def test_a_variant_persists_across_nightly_runs_and_can_be_rolled_back(user):
    import_and_tag(user, [FLOOD_ARTICLE, event_fixtures.make_articles()[0]])
    user.run_command(
        "events",
        "train",
        "protest",
        user.write_jsonl(FLOOD_LABELS),
        "--variant",
        "no-names",
        "--level",
        "sentence",
    )
    assert load_flagged_urls(user) == {FLOOD_ARTICLE["url"]}
    user.run_command("events", "label", "protest", FLOOD_ARTICLE["url"], "yes")
    import_and_tag(user, GARDEN_ARTICLES[:1])
    variants = [version["variant"] for version in user.run_json("events", "versions")]
    assert variants == ["default", "no-names", "no-names"]
    user.run_command("events", "use", "protest", 1)
    import_and_tag(user, GARDEN_ARTICLES[1:2])
    assert (load_events(user)["protest"]["detector"]["version"], load_flagged_urls(user)) == (1, {MARCH_URL})
    user.run_command("events", "forget", "protest", FLOOD_ARTICLE["url"])
    assert (load_events(user)["protest"]["labels"], load_events(user)["protest"]["detector"]["version"]) == (
        18,
        4,
    )


def test_an_event_described_later_flags_stored_articles_and_can_be_disabled(user):
    import_and_tag(user, [FLOOD_ARTICLE, *GARDEN_ARTICLES[:2]])
    user.append_settings(FLOOD_SETTINGS)
    user.append_settings("[events.blank]")
    assert "not been searched" in user.expect_error("events", "counts", "flood")
    assert "blank cannot be trained" in user.invoke_command("rescore").stderr
    assert load_flagged_urls(user, "flood") == {FLOOD_ARTICLE["url"]}
    user.run_command("events", "off", "flood")
    import_and_tag(user, [FLOOD_ARTICLE | {"url": "https://civic.example/second", "source": "civic.example"}])
    assert load_flagged_urls(user, "flood") == set()
    assert "switched off" in user.expect_error("events", "show", "flood")
    user.run_command("events", "on", "flood")
    assert len(load_flagged_urls(user, "flood")) == 2


def test_detect_flags_no_stored_article_and_a_described_event_can_be_removed(user):
    import_and_tag(user, [FLOOD_ARTICLE])
    user.append_settings(FLOOD_SETTINGS)
    assert user.run_json_lines("events", "detect", "flood", user.write_jsonl([FLOOD_ARTICLE]))[0]["detected"]
    assert load_flagged_urls(user, "flood") == set()
    user.run_command("rescore")
    assert load_flagged_urls(user, "flood") == {FLOOD_ARTICLE["url"]}
    user.edit_settings(FLOOD_SETTINGS, "")
    user.run_command("events", "forget", "flood", "--yes")
    assert "flood" not in load_events(user)


def test_an_edit_or_a_removal_deletes_the_flag_and_the_label(user):
    march, reprint = event_fixtures.make_articles()[:2]
    import_and_tag(user, [march, reprint | {"text": f"{reprint['text']} It rained."}])
    user.run_command(
        "events",
        "train",
        "protest",
        user.write_jsonl(
            [{"text": event_fixtures.MARCH_SENTENCE, "label": 1, "doc": compute_url_id(MARCH_URL)}]
        ),
    )
    user.import_rows(
        [reprint | {"title": "Tax news", "text": reprint["text"].replace(event_fixtures.MARCH_SENTENCE, "")}]
    )
    assert user.run_json("show", reprint["url"])["events"][0]["sentences"] == []
    user.run_command("remove", MARCH_URL, "--yes")
    assert (load_events(user)["protest"]["articles"], load_events(user)["protest"]["labels"]) == (1, 0)
    import_and_tag(user, GARDEN_ARTICLES[1:2])
    assert load_events(user)["protest"]["articles"] == 0


def test_activation_retags_the_articles_of_a_concurrent_nightly_run(user, monkeypatch):
    import_and_tag(user, [FLOOD_ARTICLE])
    user.run_command("events", "train", "protest", user.write_jsonl(FLOOD_LABELS), "--variant", "lemmas")
    open_activation = retag_results.open_activation
    late_articles = [event_fixtures.make_articles()[0]]

    def tag_late_articles_then_open_activation(database):
        assert load_flagged_urls(user) == {FLOOD_ARTICLE["url"]}
        user.import_rows(late_articles)
        with user.open_workspace() as nightly_workspace:
            preprocess_articles(nightly_workspace)
            # Not `create_tagger`, which would wait for the training lock that `events use` holds.
            active_version = load_active_detectors(nightly_workspace.database)["protest"].stored_version
            tagger = tagging.create_version_tagger(nightly_workspace.database, active_version)
            work_queue.drain_queue(nightly_workspace.database, work_queue.Stage.TAG, 10, tagger.tag_articles)
        return open_activation(database)

    monkeypatch.setattr(retag_results, "open_activation", tag_late_articles_then_open_activation)
    user.run_command("events", "use", "protest", 1)
    assert load_flagged_urls(user) == {MARCH_URL}


def test_changed_encoder_files_are_rejected_until_retraining(user, monkeypatch):
    encoder = SimpleNamespace(id="first", encode=lambda texts: np.eye(2)[[len(text) % 2 for text in texts]])
    for module in (training, tagging):
        monkeypatch.setattr(module, "load_encoder", lambda _: encoder)
    user.edit_settings('encoder = ""', 'encoder = "some/model"')
    path = user.write_jsonl(FLOOD_LABELS)
    train_arguments = ["events", "train", "flood", "--variant", "general-vectors"]
    user.run_command("events", "off", "protest")
    user.run_command(*train_arguments, path)
    encoder.id = "second"
    assert "not those that flood was trained with" in user.expect_error("events", "detect", "flood", path)
    user.run_command(*train_arguments)
    assert len(user.run_json_lines("events", "detect", "flood", path)) == len(FLOOD_LABELS)


def test_the_table_has_a_row_for_each_variant_and_stores_no_labels(shared_user):
    in_domain_path = shared_user.write_jsonl(FLOOD_LABELS)
    cross_domain_path = shared_user.write_jsonl(row | {"label": 1 - row["label"]} for row in FLOOD_LABELS)
    output = shared_user.run_command("events", "table", in_domain_path, "--abroad", cross_domain_path)
    header, *rows = output.splitlines()
    assert " ".join(header.split()) == "variant sentences home sentences abroad sentences average"
    assert rows[0].split() == ["lemmas", "1.00", "0.00", "0.50"]
    assert [row.split()[0] for row in rows] == [
        "lemmas",
        "no-names",
        "corpus-vectors",
        "compounds",
        "default",
    ]
    assert load_events(shared_user)["protest"]["labels"] == 0
    assert ["default", *DetectorVariant] == VARIANT_NAMES


def test_invalid_input_gives_a_one_line_error(shared_user):
    path = shared_user.write_jsonl(FLOOD_LABELS[:8])
    assert "did you mean 'protest'" in shared_user.expect_error("events", "detect", "protests", path)
    assert "letters, digits" in shared_user.expect_error("events", "train", "a b", path)
    assert "has no label" in shared_user.expect_error(
        "events", "train", "flood", shared_user.write_jsonl([{"text": "A flood.", "label": ""}])
    )
    assert "5 documents" in shared_user.expect_error("events", "table", path)
    assert "no version 9" in shared_user.expect_error("events", "use", "protest", 9)
    assert "add --variant" in shared_user.expect_error("events", "train", "protest", "--level", "article")
    assert "no label" in shared_user.expect_error("events", "forget", "protest", MARCH_URL)
