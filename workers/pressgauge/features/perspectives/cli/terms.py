"""Commands that list and review a perspective's terms, and that rank and evaluate its topics for one domain."""

from pathlib import Path

import click

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.cli.app import pass_workspace
from pressgauge.cli.options import INPUT_FILE, OUTPUT_FILE, json_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters
from pressgauge.features.perspectives import jobs as perspective_jobs
from pressgauge.features.perspectives.cli.commands import (
    DOCUMENTS_PATH_TYPE,
    manage_perspectives,
    name_argument,
    print_topic_coverage,
)

section_option = click.option("--section", metavar="NAME", help="Only the documents of this section.")


@manage_perspectives.command("lexicon")
@name_argument
@json_option
@pass_workspace
def show_lexicon(workspace: jobs.workspace.Workspace, name: str, as_json: bool) -> None:
    """List a perspective's terms, the most frequent in the news first."""
    all_terms = perspective_jobs.lexicon_review.list_lexicon_terms(workspace, name)
    terms = [term for term in all_terms if term.is_included]
    if as_json:
        print_json(terms)
    else:
        rows = [
            (f"{term.news_share:7.2%}", "yes" if term.reviewer_decision else "", term.surface_form)
            for term in terms
        ]
        print_table(["of news", "reviewed", "term"], rows)


@manage_perspectives.command("sheet")
@name_argument
@click.argument("file", type=OUTPUT_FILE)
@json_option
@pass_workspace
def write_review_sheet(workspace: jobs.workspace.Workspace, name: str, file: Path, as_json: bool) -> None:
    """Write the lexicon as an .xlsx or .csv sheet for a specialist to review."""
    term_count = perspective_jobs.lexicon_review.write_review_sheet(workspace, name, file)
    if as_json:
        print_json({"file": str(file), "terms": term_count})
    else:
        click.echo(
            f"Wrote {term_count:,} terms. Write yes or no under `keep`, or add rows; "
            f"then run `pressgauge perspective review {name} {file}`."
        )


@manage_perspectives.command("review")
@name_argument
@click.argument("file", type=INPUT_FILE)
@json_option
@pass_workspace
def import_review_sheet(workspace: jobs.workspace.Workspace, name: str, file: Path, as_json: bool) -> None:
    """Import a reviewed sheet, and rebuild. The decisions apply to every later rebuild."""
    decision_count = perspective_jobs.lexicon_review.import_review_sheet(workspace, name, file)
    click.echo(f"Kept {decision_count:,} decisions", err=True)
    print_topic_coverage(workspace, name, Period(), as_json)


@manage_perspectives.command("rank")
@name_argument
@click.argument("documents", type=DOCUMENTS_PATH_TYPE)
@section_option
@json_option
@pass_workspace
def rank_topics(
    workspace: jobs.workspace.Workspace, name: str, documents: Path, section: str | None, as_json: bool
) -> None:
    """Rank the topics by how much their articles use the terms of one domain's documents."""
    ranking = perspective_jobs.domains.rank_topics(workspace, name, documents, section)
    if as_json:
        print_json(ranking)
        return
    _print_domain_terms(ranking.domain_terms)
    rows = [
        (usage.topic_number, usage.mean_occurrences, usage.article_count, usage.name)
        for usage in ranking.topics
    ]
    print_table(["topic", "terms per article", "articles", "name"], rows)


@manage_perspectives.command("evaluate")
@name_argument
@click.argument("documents", type=DOCUMENTS_PATH_TYPE)
@section_option
@click.option(
    "--threshold",
    "min_occurrences",
    type=click.IntRange(1),
    help="Occurrences of domain terms that make an article valid. Default: 2.",
)
@json_option
@pass_workspace
def evaluate_perspective(
    workspace: jobs.workspace.Workspace,
    name: str,
    documents: Path,
    section: str | None,
    min_occurrences: int | None,
    as_json: bool,
) -> None:
    """Measure how well the perspective groups one domain's articles, compared with a general model."""
    comparison = perspective_jobs.domains.evaluate_perspective(
        workspace, name, documents, section, min_occurrences
    )
    if as_json:
        print_json(comparison)
        return
    _print_domain_terms(comparison.domain_terms)
    evaluations = {"perspective": comparison.perspective, "general": comparison.general}
    rows = [
        (
            model_name,
            len(evaluation.topics),
            f"{evaluation.inter_topic_std:.3f}",
            f"{evaluation.intra_topic_std:.3f}",
        )
        for model_name, evaluation in evaluations.items()
    ]
    print_table(
        ["model", "topics", "between topics (higher is better)", "within topics (lower is better)"], rows
    )


def _print_domain_terms(terms: list[str]) -> None:
    summary = f"{len(terms)} domain terms, led by {', '.join(terms[:10])}"
    click.echo(replace_control_characters(summary) + "\n")
