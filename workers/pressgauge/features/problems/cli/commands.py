"""The `pressgauge problems` group, and its commands that show, watch and export problems."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from pressgauge import jobs
from pressgauge.analysis.problems.datatypes import Problem, ProblemList
from pressgauge.articles import Period
from pressgauge.cli.app import get_workspace_directory, pass_workspace, workspace_option
from pressgauge.cli.options import OUTPUT_FILE, add_period_options, json_option, language_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters
from pressgauge.errors import UserError
from pressgauge.features.problems import jobs as problem_jobs
from pressgauge.report.formatting import UNNAMED_OUTLET_LABEL
from pressgauge.serialization import to_record

_MAX_DISPLAYED_TERMS = 5
_MAX_DAILY_ROWS = 31
_MAX_BAR_WIDTH = 40


@click.group("problems", invoke_without_command=True)
@language_option
@click.option("--last", "show_stored", is_flag=True, help="Show the latest list, without detecting again.")
@json_option
@add_period_options
@workspace_option
def manage_problems(language: str | None, show_stored: bool, period: Period, as_json: bool) -> None:
    """List ongoing social problems, with their social terms and their event terms.

    The new list replaces the language's last one, and tags its articles for search, export and Kibana.
    """
    if subcommand := click.get_current_context().invoked_subcommand:
        if language or show_stored or as_json or period != Period():
            raise click.UsageError(f"Options before `{subcommand}` do not apply to it; write them after it.")
        return
    if show_stored and period != Period():
        raise click.UsageError(
            "--last shows the stored list's period; remove either --last or --from and --to."
        )
    with jobs.workspace.Workspace(get_workspace_directory()) as workspace:
        if not show_stored:
            problem_lists = problem_jobs.detection.detect_problems(workspace, period, language)
        elif not (problem_lists := problem_jobs.queries.load_problem_lists(workspace, language)):
            raise UserError(problem_jobs.queries.NO_PROBLEM_LIST_MESSAGE)
    if as_json:
        print_json([problem for problem_list in problem_lists for problem in problem_list.problems])
    else:
        print_problems(problem_lists)


@manage_problems.command("show")
@click.argument("reference", metavar="PROBLEM")
@click.option(
    "--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="Articles to show."
)
@json_option
@pass_workspace
def show_problem(workspace: jobs.workspace.Workspace, reference: str, limit: int, as_json: bool) -> None:
    """Show a problem's terms, outlets, time series and typical articles. PROBLEM is its id or a social term."""
    problem = problem_jobs.queries.load_problem(workspace, reference)
    typical_articles = problem_jobs.queries.load_typical_articles(workspace, problem, limit)
    if as_json:
        print_json(to_record(problem) | {"typical_articles": typical_articles})
        return
    outlets = [f"{outlet or UNNAMED_OUTLET_LABEL} {count:,}" for outlet, count in problem.outlets.items()]
    trend = problem.trend or "too few days to tell"
    for line in (
        f"{problem.id}  {problem.name}",
        f"{problem.article_count:,} articles in {problem.topic_count:,} topics. Trend: {trend}.",
        f"Social terms: {', '.join(problem.social_terms)}",
        f"Event terms: {', '.join(problem.event_terms) or 'none'}",
        f"Outlets: {', '.join(outlets[:10])}",
        "",
    ):
        click.echo(replace_control_characters(line))
    _print_time_series(problem)
    rows = [(article.id, article.day, article.source, article.headline) for article in typical_articles]
    print_table(["id", "day", "outlet", "title"], rows)
    hint = f"All of them: pressgauge search 'problem: \"{problem.name}\"'"
    click.echo(replace_control_characters(hint), err=True)


@manage_problems.command("watch")
@click.argument("reference", metavar="PROBLEM")
@click.option("--name", help="The search's name. Default: the main social term.")
@click.option(
    "--threshold",
    type=click.IntRange(1),
    default=1,
    show_default=True,
    help="Daily matches that raise an alert.",
)
@click.option("--replace", is_flag=True, help="Change the search that has this name.")
@pass_workspace
def watch_problem(
    workspace: jobs.workspace.Workspace, reference: str, name: str | None, threshold: int, replace: bool
) -> None:
    """Save a search for a problem's social terms, so that the digest reports its next events."""
    name, query = problem_jobs.queries.save_problem_search(
        workspace, reference, name, threshold, replace=replace
    )
    click.echo(replace_control_characters(f"Saved {name}: {query}"))


@manage_problems.command("graph")
@click.argument("file", type=OUTPUT_FILE)
@click.argument("references", metavar="[PROBLEM]...", nargs=-1)
@pass_workspace
def export_graph(workspace: jobs.workspace.Workspace, file: Path, references: tuple[str, ...]) -> None:
    """Write the term network of some problems, or of all, to a .graphml file."""
    if file.suffix.lower() != ".graphml":
        raise click.UsageError("The first argument is the output file, and its name must end in .graphml.")
    problem_count = problem_jobs.queries.write_graphml(workspace, file, references)
    click.echo(f"Wrote the terms of {problem_count:,} problems to {file}.")


def print_problems(problem_lists: Sequence[ProblemList], limit: int | None = None) -> None:
    """Print a summary of each of `problem_lists`, and a table of its first `limit` problems, or of all."""
    for problem_list in problem_lists:
        detection_run = problem_list.detection_run
        click.echo(
            f"{len(problem_list.problems):,} social problems in {detection_run.language}"
            f"{_format_period(detection_run.period)}, "
            f"among {detection_run.negative_count:,} negative articles of {detection_run.article_count:,}\n"
        )
        if problem_list.problems:
            headers = ["id", "articles", "outlets", "trend", "social terms  |  event terms"]
            print_table(headers, list(map(_format_problem_row, problem_list.problems[:limit])))
            click.echo()
        elif detection_run.topic_count:
            click.echo(
                "No topic has enough social terms; mark some with `pressgauge problems label social TERM`."
            )
        else:
            click.echo("No subject recurs often enough; collect more articles, or widen the period.")


def _format_problem_row(problem: Problem) -> Sequence[object]:
    terms_cell = "  |  ".join(
        ", ".join(terms[:_MAX_DISPLAYED_TERMS]) for terms in (problem.social_terms, problem.event_terms)
    )
    return problem.id, problem.article_count, len(problem.outlets), problem.trend, terms_cell


def _format_period(period: Period) -> str:
    return "".join(f" {word} {day}" for word, day in (("from", period.first), ("to", period.last)) if day)


def _print_time_series(problem: Problem) -> None:
    """Print the article counts by day, or by month if there are many days. Both are prefixes of the ISO date."""
    time_unit, prefix_length = ("day", 10) if len(problem.days) <= _MAX_DAILY_ROWS else ("month", 7)
    counts: Counter[str] = Counter()
    for day, article_count in problem.days.items():
        counts[day[:prefix_length]] += article_count
    if counts:
        max_count = max(counts.values())
        rows = [
            (bucket, count, "█" * round(_MAX_BAR_WIDTH * count / max_count))
            for bucket, count in counts.items()
        ]
        print_table([time_unit, "articles", ""], rows)
        click.echo()
