"""Commands that show one article, remove an article or an outlet on request, and repair stored articles."""

import click

from pressgauge import jobs
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import json_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters
from pressgauge.feature_registry import Hook, load_hooks


@main.command("show")
@click.argument("reference", metavar="ID")
@json_option
@pass_workspace
def show_article(workspace: jobs.workspace.Workspace, reference: str, as_json: bool) -> None:
    """Show an article with its earlier revisions and its reprints. ID may be a prefix, or the article's URL."""
    details = jobs.results.reading.load_article_details(workspace, reference)
    if as_json:
        print_json(
            {"article": details.article, "revisions": details.revisions, "reprints": details.reprints}
            | details.feature_details
        )
        return
    article = details.article
    date_text = (
        f"{article.published_at.isoformat()} (from the {article.date_from})"
        if article.published_at
        else "undated"
    )
    scores_text = ", ".join(f"{name} {score:.2f}" for name, score in article.scores.items()) or article.basis
    header_lines = [article.title, f"{article.source}, {date_text}", article.url or "", scores_text]
    for line in (*header_lines, "", *article.text.splitlines()):
        click.echo(replace_control_characters(line))
    hooks: dict[str, jobs.results.reading.ArticleHook] = load_hooks(Hook.ARTICLE)
    for feature_name, hook in hooks.items():
        for line in hook.format_article_details(details.feature_details[feature_name]):
            click.echo(replace_control_characters(line))
    if details.revisions:
        click.echo()
        print_table(
            ["revision", "replaced", "title"],
            [
                (revision.revision, f"{revision.replaced_at:%Y-%m-%d %H:%M}", revision.title)
                for revision in details.revisions
            ],
        )
    if details.reprints:
        click.echo()
        print_table(
            ["id", "day", "also carried by", "title"],
            [(reprint.id, reprint.day, reprint.source, reprint.headline) for reprint in details.reprints],
        )


@main.command("remove")
@click.argument("reference", metavar="ID_OR_NAME")
@click.option(
    "--outlet",
    "is_outlet",
    is_flag=True,
    help="Remove the outlet of that name, with all its articles and sources.",
)
@click.option("--undo", is_flag=True, help="Let it be collected again. Nothing is restored.")
@click.option("--yes", "is_confirmed", is_flag=True, help="Do not ask for confirmation.")
@pass_workspace
def remove_article_or_outlet(
    workspace: jobs.workspace.Workspace, reference: str, is_outlet: bool, undo: bool, is_confirmed: bool
) -> None:
    """Erase an article (by id or URL) or an outlet everywhere, and never collect or import it again."""
    if undo:
        jobs.operations.removal.undo_removal(workspace, reference, is_outlet=is_outlet)
        click.echo(replace_control_characters(f"{reference} may be collected again."))
        return
    if not is_confirmed:
        click.confirm(replace_control_characters(f"Erase {reference} for good?"), abort=True, err=True)
    if is_outlet:
        article_count = jobs.operations.removal.remove_outlet(workspace, reference)
        click.echo(replace_control_characters(f"Removed {reference} and its {article_count:,} articles."))
    else:
        jobs.operations.removal.remove_article(workspace, reference)
        click.echo(replace_control_characters(f"Removed {reference}."))


@main.command("repair")
@click.option("--dry-run", is_flag=True, help="List the repairs, and change nothing.")
@click.option("--yes", "is_confirmed", is_flag=True, help="Do not ask for confirmation.")
@pass_workspace
def repair_articles(workspace: jobs.workspace.Workspace, dry_run: bool, is_confirmed: bool) -> None:
    """Restore texts that stubs replaced, and drop stored notices so that their URLs are fetched again."""
    plan = jobs.operations.repair.plan_repairs(workspace)
    if not plan.repairs:
        click.echo("Nothing needs repair.")
        return
    print_table(
        ["id", "action", "characters", "after", "url"],
        [
            (
                repair.stored.id,
                repair.action.value,
                len(repair.stored.article.text),
                len(repair.replacement.text) if repair.replacement else 0,
                repair.stored.article.url or "",
            )
            for repair in plan.repairs
        ],
    )
    if dry_run:
        return
    if not is_confirmed:
        click.confirm(f"Repair {len(plan.repairs):,} articles?", abort=True, err=True)
    repair_count = jobs.operations.repair.apply_repairs(workspace, plan)
    click.echo(f"Repaired {repair_count:,} articles. `pressgauge run` fetches and scores what has changed.")
