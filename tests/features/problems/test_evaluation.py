"""The command `pressgauge problems evaluate`."""

import pytest
from joblib import parallel_config

from pressgauge.analysis.problems import estimators, features
from pressgauge.articles import Period
from pressgauge.features.problems import jobs as problem_jobs
from pressgauge.features.problems.cli import evaluation as evaluation_cli
from pressgauge.features.problems.store.inputs import TermLabel, save_term_labels
from tests import news

EVALUATE_COMMAND = "problems", "evaluate", "--learner", "bayes", "--ensemble", "alone"


@pytest.fixture(autouse=True)
def _sequential_backend():
    with parallel_config(backend="sequential"):
        yield


@pytest.fixture(scope="module")
def user_with_labels(new_user):
    """A user for whom two raters have labeled every key noun, and disagree only on the first."""
    user = new_user()
    user.append_settings("[problems]\nleast_score = 0")
    user.import_rows(news.make_articles(320))
    user.run_command("rescore")
    assert "problems sheet" in user.expect_error(*EVALUATE_COMMAND, "--own-labels")
    with user.open_workspace() as workspace:
        terms = load_terms(workspace)
        labels = [
            TermLabel(term, rater, index % 2 == 0) for rater in "ab" for index, term in enumerate(terms)
        ]
        save_term_labels(workspace.database, "en", [labels[0]._replace(is_social=False), *labels[1:]])
    return user


def load_terms(workspace):
    return problem_jobs.detection.build_term_table(workspace, Period(), "en").terms


def test_json_has_the_selected_grid_its_tests_and_the_rater_agreement(user_with_labels):
    with user_with_labels.open_workspace() as workspace:
        term_count = len(load_terms(workspace))
    options = "--own-labels", "--features", "F1+F2+F3", "--leave-out", "--repeats", 1
    output = user_with_labels.run_json(*EVALUATE_COMMAND, *options)
    assert (output["language"], output["own_labels"], output["starter_labels"]) == ("en", term_count, 0)
    assert (output["folds"], output["repeats"]) == (10, 1)
    assert output["default_classifier"]["labels"] == term_count
    set_names = {result["configuration"]["features"] for result in output["results"]}
    assert set_names == {"F1+F2+F3", "without F1", "without F2"}
    assert [test["measure"] for test in output["tests"]] == ["accuracy", "f1", "auc"] * 2
    (agreement,) = output["agreement"]
    assert agreement["agreed"] == pytest.approx(1 - 1 / term_count)
    assert 0.9 < agreement["kappa"] < 1


def test_tables_go_to_stdout_and_progress_to_stderr(user_with_labels):
    result = user_with_labels.invoke_command(*EVALUATE_COMMAND, "--tests")
    assert "Validated fold 20 of 20" in result.stderr
    assert all(text in result.stdout for text in ("The classifier in use", "corrected p", "Cohen's kappa"))


def test_an_unknown_language_is_rejected_with_the_choices(user_with_labels):
    assert "choose from en" in user_with_labels.expect_error(*EVALUATE_COMMAND, "--language", "fr")


def test_the_option_choices_match_the_analysis():
    assert tuple(features.FEATURE_SETS) == evaluation_cli.FEATURE_SETS
    assert tuple(estimators.LEARNERS) == evaluation_cli.LEARNERS
    assert tuple(estimators.ENSEMBLES) == evaluation_cli.ENSEMBLES
