"""Building, reading and reviewing perspectives, through the commands and the scheduled jobs."""

import csv
import random
from collections import Counter
from contextlib import contextmanager
from statistics import mean, pstdev

import pytest

from pressgauge import jobs
from pressgauge.errors import ServerError
from pressgauge.features.perspectives import demo, tagger, weekly
from pressgauge.features.perspectives import jobs as perspective_jobs
from pressgauge.store import retag_results, work_queue
from tests import news

TERMS_BY_FIELD = {
    "space": news.SPACE_WORDS.split(),
    "medicine": [
        "vaccine",
        "virus",
        "surgeon",
        "tumour",
        "insulin",
        "antibiotic",
        "kidney",
        "therapy",
        "syringe",
        "diabetes",
    ],
}
ALL_TERMS = [term for terms in TERMS_BY_FIELD.values() for term in terms]
# All are in the starter list `health`.
HEALTH_TERMS = [
    "vaccine",
    "virus",
    "surgeon",
    "cancer",
    "insulin",
    "nurse",
    "kidney",
    "flu",
    "clinic",
    "diabetes",
]


def make_sentence(field, seed, word_count=6):
    return ", ".join(random.Random(seed).choices(TERMS_BY_FIELD[field], k=word_count)) + "."


def make_article(number, field=None):
    """Return an import row with terms of `field`. By default, 3 rows in 28 are on space and 2 on medicine.

    Space is in the sections policy and sport, and medicine in crime and sport.
    """
    row = news.make_articles(1, start=number)[0]
    field = field or {1: "space", 2: "space", 6: "space", 4: "medicine", 5: "medicine"}.get(number % 28)
    return row | {"text": f"{row['text']} {make_sentence(field, number)}"} if field else row


def make_documents(*fields):
    """Return a specialist corpus with one section for each of `fields`."""
    return [
        {
            "text": f"{make_sentence(field, number, 12)} The {news.make_article('policy', number)['title']}",
            "section": field,
            "language": "en",
        }
        for field in fields
        for number in range(30)
    ]


def make_health_articles(numbers):
    return [
        {"text": ", ".join(random.Random(seed).sample(HEALTH_TERMS, 5)), "language": "en"} for seed in numbers
    ]


def add_science_perspective(user, article_rows):
    """Import and score `article_rows`, and add the perspective `science` with one topic for each field."""
    user.import_rows(article_rows)
    user.run_command("rescore")
    corpus_path = user.write_jsonl(make_documents(*TERMS_BY_FIELD))
    user.run_command("perspective", "add", "science", corpus_path, "--topics", 2)


@pytest.fixture(scope="module")
def shared_user(new_user):
    """A user with the perspective `science`, which tests must not change."""
    user = new_user()
    add_science_perspective(user, map(make_article, range(336)))
    return user


@pytest.fixture
def science_user(user):
    """A user with the perspective `science`, for one test to change."""
    add_science_perspective(user, map(make_article, range(336)))
    return user


def find_topic_number(user, field):
    topics = user.run_json("perspective", "show", "science")
    return next(topic["number"] for topic in topics if topic["words"][0] in TERMS_BY_FIELD[field])


def load_topic_articles(user, field, *options):
    """Return the articles in the topic of `field`, by their `given_id`."""
    topic_number = find_topic_number(user, field)
    output = user.run_json("perspective", "articles", "science", topic_number, "--limit", 999, *options)
    assert output["total"] == len(output["results"])
    return {row["given_id"]: row for row in output["results"]}


def load_lexicon(user):
    return {term["written"] for term in user.run_json("perspective", "lexicon", "science")}


def assert_issue_counts(user):
    """Compare the issues of the space topic with an independent product of the two membership matrices."""
    with user.open_workspace() as workspace:
        rows = workspace.database.fetch_rows(
            "SELECT article_id, topics, topic_shares FROM scores JOIN live USING (version_id)"
        )
    shares_by_article = {
        article_id: dict(zip(numbers, shares, strict=True)) for article_id, numbers, shares in rows
    }
    space_ids = [row["id"] for row in load_topic_articles(user, "space").values()]
    expected = {}
    for number in {number for shares in shares_by_article.values() for number in shares}:
        column = [shares.get(number, 0) for shares in shares_by_article.values()]
        threshold = mean(column) + pstdev(column)
        if count := sum(shares_by_article[article_id].get(number, 0) > threshold for article_id in space_ids):
            expected[f"en-{number}"] = count
    issues = user.run_json("perspective", "show", "science", find_topic_number(user, "space"))["issues"]
    assert {issue["id"]: issue["articles"] for issue in issues} == expected != {}
    topic_names = {topic["id"]: topic["name"] for topic in user.run_json("topics")}
    assert all(issue["name"] == topic_names[issue["id"]] for issue in issues)
    assert len(load_topic_articles(user, "space", "--issue", issues[0]["id"])) == issues[0]["articles"]


def load_build_times(workspace):
    return dict(workspace.database.fetch_rows("SELECT name, built_at FROM perspectives"))


def test_articles_are_grouped_by_the_terms_of_the_corpus(shared_user):
    assert load_lexicon(shared_user) <= set(ALL_TERMS)
    expected_ids = {f"en-{number}" for number in range(336) if number % 28 in (1, 2, 6)}
    assert load_topic_articles(shared_user, "space").keys() == expected_ids
    topics = shared_user.run_json("perspective", "show", "science")
    assert [topic["share"] for topic in topics] == [3 / 28, 2 / 28]


def test_a_topics_section_and_issue_counts_match_its_articles(shared_user):
    breakdown = shared_user.run_json(
        "perspective", "show", "science", find_topic_number(shared_user, "space")
    )
    section_counts = [(section["name"], section["articles"]) for section in breakdown["sections"]]
    assert section_counts == [("policy", 24), ("sport", 12)]
    assert len(load_topic_articles(shared_user, "space", "--section", "sport")) == 12
    assert shared_user.run_json("perspective", "map", "science")[0]["issues"] == breakdown["issues"]
    assert_issue_counts(shared_user)


def test_a_period_restricts_the_numerator_and_the_denominator_of_a_share(shared_user):
    period_options = ["--from", "2024-03-02", "--to", "2024-03-02"]
    topics = shared_user.run_json("perspective", "show", "science", *period_options)
    assert [(topic["articles"], topic["share"]) for topic in topics] == [(12, 0.25), (0, 0)]
    assert len(load_topic_articles(shared_user, "space", *period_options)) == 12


def test_topics_are_ranked_by_a_domain_and_compared_with_a_general_model(shared_user):
    arguments = ["science", shared_user.write_jsonl(make_documents(*TERMS_BY_FIELD)), "--section", "medicine"]
    ranking = shared_user.run_json("perspective", "rank", *arguments)
    assert set(ranking["domain_terms"]) <= set(TERMS_BY_FIELD["medicine"])
    assert ranking["topics"][0]["topic"] == find_topic_number(shared_user, "medicine")
    comparison = shared_user.run_json("perspective", "evaluate", *arguments)
    assert comparison["threshold"] == 2
    assert comparison["perspective"]["inter_topic"] == 0.5 > comparison["general"]["inter_topic"]


def test_every_query_command_prints_a_table(shared_user):
    documents_path = shared_user.write_jsonl(make_documents("space"))
    for *command, expected in [
        ("list", "science"),
        ("show", "science", "10.7%"),
        ("show", "science", 1, "sport"),
        ("articles", "science", 1, "merry.example"),
        ("map", "science", "en-"),
        ("lexicon", "science", "rocket"),
        ("rank", "science", documents_path, "terms per article"),
        ("evaluate", "science", documents_path, "0.500"),
    ]:
        assert expected in shared_user.run_command("perspective", *command)


def test_invalid_input_gives_a_one_line_error_and_changes_nothing(shared_user):
    original_topics = shared_user.run_json("perspective", "show", "science")
    write_jsonl = shared_user.write_jsonl
    invalid_review = [{"term": "moon", "keep": "no"}, {"term": "orbit", "keep": "hm"}]
    for *command, expected in [
        ("show", "sciense", "did you mean 'science'"),
        ("show", "science", 3, "choose from 1 to 2"),
        ("articles", "science", 1, "--issue", "en-999", "no issue"),
        ("add", "science", write_jsonl(make_documents("space")), "--replace"),
        ("add", "a b", "letters, digits"),
        ("add", "other", "starter's name: health"),
        ("add", "other", write_jsonl(news.make_articles(5, "ru")), "no article is"),
        ("add", "science", "--replace", "--terms", write_jsonl([{"term": "rocket"}]), "give more terms"),
        ("rank", "science", write_jsonl(news.make_articles(5)), "uses no term"),
        ("rank", "science", write_jsonl(make_documents("space")), "--section", "x", "of the section 'x'"),
        ("review", "science", write_jsonl(invalid_review), "line 2"),
        ("review", "science", write_jsonl([{"term": "moon"}]), "no decision"),
    ]:
        assert expected in shared_user.expect_error("perspective", *command)
    assert shared_user.run_json("perspective", "show", "science") == original_topics


def test_review_decisions_persist_through_rebuilding_and_removal(science_user):
    user = science_user
    sheet_path = user.directory / "sheet.csv"
    user.run_command("perspective", "sheet", "science", sheet_path)
    rows = list(csv.DictReader(sheet_path.read_text("utf-8-sig").splitlines()))
    assert {"moon": "yes", "budget": "no"}.items() <= {row["term"]: row["proposed"] for row in rows}.items()
    with sheet_path.open("w") as file:
        decisions = {"moon": "No", "budget": "да"}
        reviewed_rows = [(row["term"], decisions.get(row["term"])) for row in rows]
        csv.writer(file, delimiter=";").writerows([("term", "keep"), *reviewed_rows, ("Tulips", "")])
    expected = load_lexicon(user) - {"moon"} | {"budget", "Tulips"}
    user.run_command("perspective", "review", "science", sheet_path)
    sheet_path.write_text("term,proposed,keep\ncompost,no,\nmoon,yes,no\n")  # a sheet of an earlier lexicon
    user.run_command("perspective", "review", "science", sheet_path)
    user.run_command("perspective", "sheet", "science", user.directory / "sheet.xlsx")
    user.run_command("perspective", "review", "science", user.directory / "sheet.xlsx")
    assert load_lexicon(user) == expected

    user.run_command("perspective", "remove", "science")
    assert not any(row["tags"].get("perspective") for row in user.run_json_lines("export"))
    terms_path = user.directory / "terms.txt"
    terms_path.write_text("\n".join(["# A comment", *ALL_TERMS]), "utf-16")
    user.run_command("perspective", "add", "science", "--terms", terms_path)
    assert load_lexicon(user) == set(ALL_TERMS) - {"moon"} | {"budget", "Tulips"}


def test_results_reflect_new_edited_and_removed_articles_and_a_refit(science_user):
    user = science_user
    old_articles = load_topic_articles(user, "space")
    user.import_rows([make_article(1000, "space"), make_article(1, "medicine")])
    user.run_command("run")
    with user.open_workspace() as workspace:
        jobs.operations.removal.remove_article(workspace, old_articles["en-2"]["id"])
    new_articles = load_topic_articles(user, "space")
    assert new_articles.keys() == old_articles.keys() - {"en-1", "en-2"} | {"en-1000"}
    assert "en-1" in load_topic_articles(user, "medicine")
    tag_counts = Counter(tag for row in new_articles.values() for tag in row["tags"]["perspective_topic"])
    ((tag, count),) = tag_counts.items()
    assert len(user.run_json_lines("export", f'perspective_topic:"{tag}"')) == count == 35

    user.run_command("fit", "--topics", 5)
    assert_issue_counts(user)


def test_a_rebuild_and_a_concurrent_nightly_run_see_each_others_changes(science_user, monkeypatch):
    user = science_user
    open_activation = retag_results.open_activation
    with user.open_workspace() as workspace, user.open_workspace() as nightly_workspace:
        nightly_database = nightly_workspace.database
        tag_articles = tagger.create_tagger(nightly_workspace).tag_articles
        tag_articles(nightly_database.fetch_column("SELECT id FROM articles"))

        @contextmanager
        def open_activation_after_nightly_run(database):
            user.import_rows([make_article(1000, "space"), make_article(1, "medicine")])
            jobs.preprocessing.lemmatization.preprocess_articles(nightly_workspace)
            jobs.tagging.incremental.tag_pending_articles(nightly_workspace)
            with open_activation(database):
                nightly_database.execute("SET lock_timeout = '50ms'")
                with pytest.raises(Exception, match="lock timeout"):
                    work_queue.drain_queue(nightly_database, work_queue.Stage.TAG, 1, tag_articles)
                yield

        monkeypatch.setattr(retag_results, "open_activation", open_activation_after_nightly_run)
        perspective_jobs.training.rebuild_perspective(workspace, "science", topic_count=3)
        coverage = perspective_jobs.queries.list_topic_coverage(workspace, "science")
        tags_by_id = {
            row["given_id"]: row["tags"].get("perspective_topic") for row in user.run_json_lines("export")
        }
        assert tags_by_id["en-1000"]
        assert tags_by_id["en-1"][0].split()[1].rstrip(",") in TERMS_BY_FIELD["medicine"]
        tag_articles(nightly_database.fetch_column("SELECT id FROM articles"))
        assert perspective_jobs.queries.list_topic_coverage(workspace, "science") == coverage


def test_the_demo_adds_the_starter_once_and_the_weekly_job_rebuilds_only_after_growth(user, workspace):
    user.import_rows(make_health_articles(range(36)))
    demo.seed_demo(workspace)
    build_times = load_build_times(workspace)
    assert build_times.keys() == {"health"}
    demo.seed_demo(workspace)
    assert weekly.run_weekly(workspace) == []
    assert load_build_times(workspace) == build_times
    user.import_rows(make_health_articles(range(36, 60)))
    jobs.preprocessing.lemmatization.preprocess_articles(workspace)
    assert weekly.run_weekly(workspace) == ["health"]
    assert weekly.run_weekly(workspace) == []
    assert user.run_json("perspective", "show", "health", 1)["issues"] == []
    assert "`pressgauge run`" in user.run_command("perspective", "map", "health")


@pytest.fixture
def grown_workspace(user, workspace):
    """A workspace whose perspectives `clinical` and `health` are both due for a rebuild, in that order."""
    user.import_rows(make_health_articles(range(36)))
    terms_path = user.write_jsonl([{"term": term} for term in HEALTH_TERMS])
    for name in ("clinical", "health"):
        user.run_command("perspective", "add", name, "--terms", terms_path)
    user.import_rows(make_health_articles(range(36, 60)))
    jobs.preprocessing.lemmatization.preprocess_articles(workspace)
    return workspace


def test_the_weekly_job_skips_a_perspective_that_cannot_be_rebuilt(
    user, grown_workspace, caplog, monkeypatch
):
    review_path = user.write_jsonl([{"term": term, "keep": "no"} for term in HEALTH_TERMS])
    assert "decisions are saved" in user.expect_error("perspective", "review", "clinical", review_path)
    build_times = load_build_times(grown_workspace)
    monkeypatch.setattr(weekly.log, "handlers", [caplog.handler])  # commands turn off log propagation
    assert weekly.run_weekly(grown_workspace) == ["health"]
    assert "Rebuilding the perspective 'clinical' failed" in caplog.text
    assert load_build_times(grown_workspace)["clinical"] == build_times["clinical"]


def test_the_weekly_job_raises_server_error_on_a_full_disk_and_can_be_retried(grown_workspace):
    database = grown_workspace.database
    build_times = load_build_times(grown_workspace)
    database.execute(
        """
        CREATE FUNCTION raise_disk_full() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER disk_full BEFORE INSERT ON perspective_topics EXECUTE FUNCTION raise_disk_full()
        """
    )
    with pytest.raises(ServerError, match="disk"):
        weekly.run_weekly(grown_workspace)
    assert load_build_times(grown_workspace) == build_times
    database.execute("DROP TRIGGER disk_full ON perspective_topics")
    assert weekly.run_weekly(grown_workspace) == ["clinical", "health"]
