"""Detecting, showing and labeling social problems, through the commands and the weekly job."""

import csv

import networkx as nx
import pytest

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.features.problems import jobs as problem_jobs
from pressgauge.features.problems import weekly
from tests import news, problem_fixtures
from tests.problem_fixtures import ARTICLES_PER_TOWN, PROBLEM_TERMS, TOWNS_BY_PROBLEM


def import_problem_articles(user):
    """Import the synthetic problems, among articles that are not negative."""
    neutral_rows = [
        news.make_article(theme, number) for theme in ("sport", "garden") for number in range(120)
    ]
    user.import_rows(problem_fixtures.make_articles() + neutral_rows)


def run_problems(user, *options):
    """Run `pressgauge problems` with `options`, and return the problems by their first social term."""
    return {problem["social_terms"][0]: problem for problem in user.run_json("problems", *options)}


@pytest.fixture(scope="module")
def user_and_problems(new_user):
    """A user who detected the problems right after the import. Tests must leave the list unchanged."""
    user = new_user()
    import_problem_articles(user)
    return user, run_problems(user)


def test_each_problem_has_its_social_terms_and_its_towns_as_event_terms(user_and_problems):
    user, problems = user_and_problems
    assert problems.keys() == PROBLEM_TERMS.keys()
    for name, problem in problems.items():
        assert problem["articles"] == sum(problem["days"].values()) == 2 * ARTICLES_PER_TOWN
        assert problem["social_terms"][:2] == PROBLEM_TERMS[name]
        assert set(problem["event_terms"][:2]) == set(TOWNS_BY_PROBLEM[name])
        assert problem["outlets"] == {f"{town}.example": ARTICLES_PER_TOWN for town in TOWNS_BY_PROBLEM[name]}
        assert problem["trend"] == ("rising" if name == "famine" else "steady")
    assert run_problems(user) == run_problems(user, "--last") == problems
    assert "famine, drought" in user.run_command("problems", "--last")


def test_tags_and_a_saved_search_find_a_problems_articles(user_and_problems):
    user, problems = user_and_problems
    expected_urls = {row["url"] for row in problem_fixtures.make_articles() if "/famine/" in row["url"]}
    user.run_command("problems", "watch", problems["famine"]["id"])
    for arguments in (
        [f'problem: "{problems["famine"]["name"]}"'],
        ["social_term: famine"],
        ["--saved", "famine"],
    ):
        assert {row["url"] for row in user.run_json_lines("export", *arguments)} == expected_urls


def test_a_period_with_too_many_articles_is_truncated_to_the_latest(user_and_problems, monkeypatch):
    user, _ = user_and_problems
    monkeypatch.setattr(problem_jobs.negative_topics, "MAX_ARTICLES", 200)
    with user.open_workspace() as workspace:
        version = jobs.results.reading.require_active_version(workspace)
        result = problem_jobs.negative_topics.detect_negative_topics(workspace, version, Period(), "en")
        days = workspace.database.fetch_column("SELECT day FROM scores WHERE day IS NOT NULL ORDER BY 1")
    assert [article.day for article in result.candidates] == days[-200:]
    assert result.period == Period(days[-200])


def test_a_problem_is_shown_and_exported_as_graphml(user_and_problems, tmp_path):
    user, problems = user_and_problems
    assert "Famine in " in user.run_command("problems", "show", "drought")
    assert user.run_json("problems", "show", "drought")["id"] == problems["famine"]["id"]
    user.run_command("problems", "graph", tmp_path / "all.graphml")
    graph = nx.read_graphml(tmp_path / "all.graphml")
    assert (graph.nodes["famine"]["kind"], graph.nodes["juba"]["kind"]) == ("social", "event")
    assert graph["famine"]["juba"]["weight"] == ARTICLES_PER_TOWN
    assert graph.nodes["famine"]["community"] != graph.nodes["suicide"]["community"]


def test_a_label_overrides_the_starter_label_until_it_is_deleted(user_and_problems):
    user, problems = user_and_problems
    user.run_command("problems", "label", "event", "Famines")
    assert "famine" in run_problems(user, "--last")["drought"]["event_terms"]
    user.run_command("problems", "label", "none", "famine")
    assert run_problems(user, "--last") == problems


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--from", "2030-01-01"], "widen --from"),
        (["--language", "fr"], "choose from en"),
        (["show", "en-99"], "no problem 'en-99'"),
        (["label", "social", "the"], "cannot be a term"),
        (["label", "social", "cost of living"], "cannot be a term"),
        (["--language", "en", "labels"], "write them after it"),
        (["label", "none", "juba"], "has not labelled"),
        (["label", "social", "juba", "--rater", " "], "--rater"),
        (["graph", "en-1"], ".graphml"),
    ],
)
def test_invalid_input_gives_a_one_line_error(user_and_problems, arguments, expected):
    user, _ = user_and_problems
    assert expected in user.expect_error("problems", *arguments)


def test_a_label_sheet_is_imported_atomically_and_a_removed_article_is_not_counted(user):
    import_problem_articles(user)
    user.run_command("problems")
    sheet_path = user.directory / "terms.csv"
    user.run_command("problems", "sheet", sheet_path)
    rows = list(csv.DictReader(sheet_path.read_text("utf-8-sig").splitlines()))
    (juba_row,) = (row for row in rows if row["term"] == "juba")
    assert not any(row["label"] for row in rows)
    labels_by_rater = {"a": "social", "b": "1", "c": "event"}
    labeled_rows = [juba_row | {"label": label, "rater": rater} for rater, label in labels_by_rater.items()]
    invalid_path = user.write_jsonl([*labeled_rows, juba_row | {"label": "maybe"}])
    assert "Nothing was stored" in user.expect_error("problems", "add", invalid_path)
    assert user.run_json("problems", "labels") == []
    user.run_command("problems", "add", user.write_jsonl(labeled_rows))
    assert user.run_json("problems", "labels")[0]["raters"] == {"a": True, "b": True, "c": False}

    user.run_command("remove", "https://juba.example/famine/0", "--yes")
    problems = user.run_json("problems", "--last")
    (famine,) = (problem for problem in problems if "famine" in problem["social_terms"])
    assert "juba" in famine["social_terms"]
    assert famine["articles"] == 2 * ARTICLES_PER_TOWN - 1
    with user.open_workspace() as workspace:
        row_count = workspace.database.fetch_value("SELECT count(*) FROM problem_articles")
    assert row_count == 6 * ARTICLES_PER_TOWN - 1


def test_the_papers_lexicon_and_section_filters_work_on_undated_articles(user):
    user.append_settings('[problems]\nnegative_by = "lexicon"\nsections = ["Society"]\ntopic_articles = 10')
    rows = problem_fixtures.make_articles() + [news.make_article("crime", number) for number in range(20)]
    user.import_rows([row | {"published_at": None} for row in rows])
    assert "among 72 negative articles of 72" in user.run_command("problems")
    problems = run_problems(user, "--last")
    assert problems.keys() == PROBLEM_TERMS.keys()
    assert {(problem["trend"], len(problem["days"])) for problem in problems.values()} == {(None, 0)}


def test_the_weekly_job_skips_old_articles_and_languages_with_too_few_negative_ones(user):
    with user.open_workspace() as workspace:
        assert weekly.run_weekly(workspace) == []
        import_problem_articles(user)
        old_row = problem_fixtures.make_article("famine", "juba", 99) | {"published_at": "2020-01-01"}
        user.import_rows([old_row, *(news.make_article("sport", number, "ru") for number in range(300))])
        (problem_list,) = weekly.run_weekly(workspace)
    assert problem_list.detection_run.language == "en"
    assert problem_list.detection_run.article_count == 312
    assert len(problem_list.problems) == 3


def test_too_few_articles_give_an_empty_list(user):
    user.import_rows([news.make_article("crime", 1), news.make_article("sport", 2)])
    assert user.run_json("problems") == []
    user.import_rows(
        [
            news.make_article("crime", 1, url=f"https://grim.example/{number}", title="")
            for number in range(30)
        ]
    )
    assert "No subject recurs" in user.run_command("problems")


def test_the_language_of_a_labeled_term_is_detected(user, workspace):
    user.import_rows(news.make_articles(8) + news.make_articles(4, language="ru"))
    jobs.preprocessing.lemmatization.preprocess_articles(workspace)
    problem_jobs.term_labels.label_terms(workspace, ["беженцы"], True, refresh_list=False)
    labeled_terms = problem_jobs.term_labels.list_labeled_terms(workspace)
    assert [(term.language, term.term) for term in labeled_terms] == [("ru", "беженец")]
