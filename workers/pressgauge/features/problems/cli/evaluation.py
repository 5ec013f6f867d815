"""The command that compares classifiers of social terms."""

from collections.abc import Callable

import click

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.cli.app import pass_workspace
from pressgauge.cli.options import CommandCallback, add_period_options, json_option
from pressgauge.cli.output import print_json, print_table
from pressgauge.features.problems import jobs as problem_jobs
from pressgauge.features.problems.cli.commands import manage_problems

# These repeat the names in `analysis.problems`, so that --help does not import scikit-learn.
FEATURE_SETS = ("F1", "F1+F2", "F1+F2+F3")
LEARNERS = ("tree", "bayes", "rbf", "svm", "rbm")
ENSEMBLES = ("alone", "bagging", "boosting", "subspace")

_SIGNIFICANCE_LEVEL = 0.05


def _create_filter_option(
    flag: str, parameter_name: str, choices: tuple[str, ...], description: str
) -> Callable[[CommandCallback], CommandCallback]:
    help_text = f"Only this {description}. Repeatable."
    return click.option(flag, parameter_name, type=click.Choice(choices), multiple=True, help=help_text)


@manage_problems.command("evaluate")
@click.option("--language", metavar="CODE", help="Such as en or ru. Default: the one with most articles.")
@_create_filter_option(
    "--features", "feature_sets", FEATURE_SETS, "set; F1 is time, F2 sentiment, F3 networks"
)
@_create_filter_option("--learner", "learners", LEARNERS, "learner")
@_create_filter_option("--ensemble", "ensembles", ENSEMBLES, "ensemble")
@click.option(
    "--repeats",
    "repeat_count",
    type=click.IntRange(1, 100),
    default=2,
    show_default=True,
    help="Repeats of the ten-fold cross-validation. The paper has 50.",
)
@click.option(
    "--leave-out", "include_ablations", is_flag=True, help="Also try all features but F1, and all but F2."
)
@click.option(
    "--own-labels",
    "user_labels_only",
    is_flag=True,
    help="Test on your labels only, without the starter terms.",
)
@click.option(
    "--tests", "show_all_tests", is_flag=True, help="Show every t-test, not only the significant ones of AUC."
)
@json_option
@add_period_options
@pass_workspace
def evaluate_classifiers(
    workspace: jobs.workspace.Workspace,
    period: Period,
    language: str | None,
    feature_sets: tuple[str, ...],
    learners: tuple[str, ...],
    ensembles: tuple[str, ...],
    repeat_count: int,
    include_ablations: bool,
    user_labels_only: bool,
    show_all_tests: bool,
    as_json: bool,
) -> None:
    """Compare classifiers of social terms by cross-validation, and show how well raters agree.

    The full comparison takes some minutes, most of them for the learner rbm.
    """
    grid = problem_jobs.evaluation.EvaluationGrid(
        feature_sets, learners, ensembles, repeat_count, include_ablations
    )
    evaluation = problem_jobs.evaluation.evaluate_classifiers(
        workspace, period, language, grid, user_labels_only=user_labels_only
    )
    if as_json:
        print_json(evaluation)
        return
    _print_results(evaluation)
    _print_paired_tests(evaluation, show_all_tests)
    if evaluation.agreement:
        click.echo()
        rows = [(*pair.raters, pair.term_count, pair.agreed, pair.kappa) for pair in evaluation.agreement]
        print_table(["rater", "other rater", "shared terms", "agreed", "Cohen's kappa"], rows)
    else:
        click.echo("\nNo two raters have labelled the same term, so there is no kappa.")


def _print_results(evaluation: problem_jobs.evaluation.ClassifierEvaluation) -> None:
    accuracy = evaluation.default_classifier
    min_auc, max_auc = accuracy.roc_auc_interval
    click.echo(
        f"{accuracy.label_count:,} terms in {evaluation.language}, {accuracy.positive_count:,} of them social: "
        f"{evaluation.user_label_count:,} with your labels and "
        f"{evaluation.starter_label_count:,} model-labelled starter terms.\n"
        f"The classifier in use: AUC {accuracy.roc_auc:.3f} ({min_auc:.3f} to {max_auc:.3f}), F1 {accuracy.f1:.3f}."
    )
    if evaluation.starter_label_count:
        click.echo("Starter terms are clear cases, which flatter it; --own-labels leaves them out.")
    click.echo(
        "\nThe paper's techniques on the features alone, "
        f"in {evaluation.repeat_count} × {evaluation.fold_count} folds:"
    )
    rows = [
        (
            result.configuration.features,
            result.configuration.learner,
            result.configuration.ensemble,
            *(f"{metric:.3f}" for metric in (result.accuracy, result.f1, result.auc)),
        )
        for result in evaluation.results
    ]
    print_table(["features", "learner", "ensemble", "accuracy", "F1", "AUC"], rows)


def _print_paired_tests(evaluation: problem_jobs.evaluation.ClassifierEvaluation, show_all: bool) -> None:
    tests = evaluation.tests
    if not show_all:
        auc_tests = [test for test in tests if test.measure == "auc"]
        tests = [
            test
            for test in auc_tests
            if test.corrected_p is not None and test.corrected_p < _SIGNIFICANCE_LEVEL
        ]
        if auc_tests:
            click.echo(
                f"\n{len(tests):,} of {len(auc_tests):,} paired differences in AUC have a corrected p below "
                f"{_SIGNIFICANCE_LEVEL}; chance alone gives one in {1 / _SIGNIFICANCE_LEVEL:.0f}."
            )
    if tests:
        click.echo()
        rows = [
            (
                *(
                    f"{configuration.features} {configuration.learner} {configuration.ensemble}"
                    for configuration in (test.first, test.second)
                ),
                test.measure,
                f"{test.gain:+.3f}",
                test.t,
                *(None if p_value is None else f"{p_value:.4f}" for p_value in (test.p, test.corrected_p)),
            )
            for test in tests
        ]
        print_table(["from", "to", "measure", "gain", "t", "p", "corrected p"], rows)
