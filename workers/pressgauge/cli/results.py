"""Commands that search and export articles, and rank outlets."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pressgauge import jobs
from pressgauge.articles import NEWS_CORPUS, Period
from pressgauge.atomic_files import open_atomic
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import (
    OUTPUT_FILE,
    add_period_options,
    add_selection_options,
    json_option,
    saved_search_option,
)
from pressgauge.cli.output import print_json, print_table
from pressgauge.report.formatting import UNNAMED_OUTLET_LABEL
from pressgauge.results import Selection

if TYPE_CHECKING:
    from pressgauge.analysis.m4a.outlet_impact import OutletImpact

EXPORT_FORMATS = ["jsonl", "csv", "xlsx", "parquet"]


@main.command("search")
@click.argument("query", default="")
@click.option(
    "--by", "score_name", metavar="NAME", help="Order by this criterion or class instead of relevance."
)
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=20, show_default=True, help="How many to show."
)
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="Skip the first N.")
@click.option("--fold", "collapse_reprints", is_flag=True, help="Show each story once, without its reprints.")
@saved_search_option
@json_option
@add_selection_options
@pass_workspace
def search_articles(
    workspace: jobs.workspace.Workspace,
    selection: Selection,
    score_name: str | None,
    limit: int,
    offset: int,
    collapse_reprints: bool,
    saved_search_name: str | None,
    as_json: bool,
) -> None:
    """Find articles that have all the words of QUERY, in any form. With no query, list the highest scores.

    \b
    (flood OR storm) NOT football
    "prime minister" corrupt*
    negativity > 0.7 AND source: "BBC News" AND day >= 2017-03-01
    """
    if saved_search_name:
        selection = jobs.results.reading.apply_saved_search(workspace, selection, saved_search_name)
    matches = jobs.results.reading.search_articles(
        workspace, selection, score_name, limit, offset, collapse_reprints=collapse_reprints
    )
    if as_json:
        print_json(matches.results)
    elif matches.results:
        print_articles(matches)
    story_count_text = f"{matches.total_count:,} stories in " if collapse_reprints else ""
    click.echo(
        f"Showing {len(matches.results):,} of {story_count_text}{matches.article_count:,} matching articles.",
        err=True,
    )


@main.command("outlets")
@click.option("--by", "score_name", metavar="NAME", help="The criterion or class. Default: the first class.")
@click.option("--corpus", default=NEWS_CORPUS, show_default=True, metavar="NAME", help="The corpus to count.")
@click.option("--groups", "rank_groups", is_flag=True, help="Rank the groups of outlets instead.")
@json_option
@add_period_options
@pass_workspace
def rank_outlets(
    workspace: jobs.workspace.Workspace,
    score_name: str | None,
    corpus: str,
    rank_groups: bool,
    period: Period,
    as_json: bool,
) -> None:
    """Rank outlets by their impact on a score.

    High is the share of articles above 0.6 and low below 0.4: for negativity, the negative and the positive.
    """
    score_name, outlet_impacts = jobs.results.outlets.ranking(
        workspace, score_name, period, corpus, groups=rank_groups
    )
    if as_json:
        print_json(outlet_impacts)
    elif outlet_impacts:
        click.echo(f"Outlets by impact on {score_name}\n")
        print_outlets(outlet_impacts)
    else:
        click.echo("No dated article has that score in this period and corpus.")


@main.command("export")
@click.argument("query", default="")
@click.option(
    "--format",
    "export_format",
    type=click.Choice(EXPORT_FORMATS),
    help="Default: the output's extension, else jsonl.",
)
@click.option("-o", "--output", "output_path", type=OUTPUT_FILE, help="Default: standard output.")
@saved_search_option
@add_selection_options
@pass_workspace
def export_articles(
    workspace: jobs.workspace.Workspace,
    selection: Selection,
    export_format: str | None,
    output_path: Path | None,
    saved_search_name: str | None,
) -> None:
    """Write every matching article with its scores, oldest first. QUERY is as for `search`."""
    extension = output_path.suffix.lower()[1:] if output_path else ""
    export_format = export_format or extension or "jsonl"
    if export_format not in EXPORT_FORMATS:
        raise click.UsageError(
            f"There is no format {export_format!r}; "
            f"name the file .{', .'.join(EXPORT_FORMATS)}, or give --format."
        )
    if output_path is None and export_format in ("xlsx", "parquet") and sys.stdout.isatty():
        raise click.UsageError(f"{export_format} is a binary format; name a file with --output.")
    if saved_search_name:
        selection = jobs.results.reading.apply_saved_search(workspace, selection, saved_search_name)
    settings, matches = jobs.results.reading.every_match(workspace, selection)
    with (
        open_atomic(output_path)
        if output_path and str(output_path) != "-"
        else click.open_file("-", "wb") as file
    ):
        article_count = jobs.results.export.write_export(file, export_format, settings, matches)
    click.echo(f"Exported {article_count:,} articles.", err=True)


def print_articles(matches: jobs.results.reading.SearchResults) -> None:
    """Print the articles in `matches` as a table, with the score that `matches.score_name` names."""
    print_table(
        ["id", "day", matches.score_name, "outlet", "title"],
        [
            (
                article.id,
                article.day,
                article.scores.get(matches.score_name),
                article.source,
                article.headline,
            )
            for article in matches.results
        ],
    )


def print_outlets(outlet_impacts: Sequence[OutletImpact]) -> None:
    """Print `outlet_impacts` as a table, in the order given, with their 95% intervals."""
    print_table(
        ["outlet", "articles", "impact (95%)", "mean (95%)", "high (95%)", "neutral", "low"],
        [
            (
                outlet.outlet or UNNAMED_OUTLET_LABEL,
                outlet.articles,
                "{:.2f} ({:.2f}–{:.2f})".format(outlet.impact, *outlet.impact_interval),
                "{:.2f} ({:.2f}–{:.2f})".format(outlet.mean, *outlet.mean_interval),
                "{:3.0%} ({:.0%}–{:.0%})".format(outlet.high_share, *outlet.high_share_interval),
                f"{outlet.neutral_share:7.0%}",
                f"{outlet.low_share:3.0%}",
            )
            for outlet in outlet_impacts
        ],
    )
