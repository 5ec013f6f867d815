"""Commands that add, preview, pause, list and remove sources."""

import textwrap
from datetime import date, timedelta

import click

from pressgauge import jobs
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import json_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters
from pressgauge.errors import UserError
from pressgauge.serialization import to_record

_timezone_option = click.option(
    "--timezone", metavar="ZONE", help="The outlet's time zone, as Asia/Almaty. Default: the workspace's."
)
_corpus_option = click.option(
    "--corpus", metavar="NAME", help="Default: news. With `posts`, the feed's items are stored as they are."
)
_render_option = click.option(
    "--render", is_flag=True, help="Load its pages in Chromium, for a site whose text needs JavaScript."
)


@main.group("source")
def manage_sources() -> None:
    """Add, preview and manage the sites to monitor."""


@manage_sources.command("add")
@click.argument("url")
@click.option("--name", help="The outlet's name. Default: the URL's host.")
@_timezone_option
@_corpus_option
@_render_option
@pass_workspace
def add_source(
    workspace: jobs.workspace.Workspace,
    url: str,
    name: str | None,
    timezone: str | None,
    corpus: str | None,
    render: bool,
) -> None:
    """Monitor a home page, section, feed or sitemap."""
    source = jobs.collecting.sources.add_source(
        workspace, url, name, timezone=timezone, corpus=corpus, render=render
    )
    # A source that exists already is returned unchanged, so its values can differ from the options.
    value_pairs = [
        (name, source.name),
        (timezone, source.timezone),
        (corpus, source.corpus),
        (render, source.render),
    ]
    if any(option_value and option_value != stored_value for option_value, stored_value in value_pairs):
        raise UserError(
            replace_control_characters(
                f"{source.url} is monitored already, as {source.name}; edit it in the workbench or in pressgauge.toml."
            )
        )
    click.echo(
        replace_control_characters(
            f"Monitoring {source.name} at {source.url}. `pressgauge run` collects it now."
        )
    )


@manage_sources.command("preview")
@click.argument("name_or_url", metavar="URL|NAME")
@_timezone_option
@_corpus_option
@_render_option
@json_option
@pass_workspace
def preview_source(
    workspace: jobs.workspace.Workspace, name_or_url: str, as_json: bool, **overrides: str | bool | None
) -> None:
    """Show what a few of a site's newest pages would give. Nothing is stored."""
    preview = jobs.collecting.preview.preview_source(workspace, name_or_url, **overrides)
    if as_json:
        print_json(preview)
    else:
        _print_preview(preview)
    if preview.needs_rendering:
        click.echo("Its pages have no text without JavaScript; try --render, or `render = true`.", err=True)
    if preview.failure:
        hint = "the site refuses crawlers" if preview.is_blocked else "check the URL, or give a feed's URL"
        raise UserError(
            replace_control_characters(f"{preview.url} would give nothing: {preview.failure}; {hint}.")
        )


def _print_preview(preview: jobs.collecting.preview.SourcePreview) -> None:
    for link_source_url in preview.link_source_urls:
        click.echo(replace_control_characters(f"Read {link_source_url}"))
    click.echo(
        f"{preview.listed_count:,} pages listed. Of those tried, {len(preview.articles)} would be stored."
    )
    for article in preview.articles:
        published_at = article.published_at
        date_text = (
            f"{published_at.isoformat(' ', 'minutes')} (from the {article.date_from})"
            if published_at
            else "undated"
        )
        counters = {"views": article.views, "comments": article.comments}
        details = [date_text, article.section, f"{len(article.text.split()):,} words"]
        details += [f"{count:,} {name}" for name, count in counters.items() if count is not None]
        lines = [
            article.title,
            article.url,
            ", ".join(filter(None, details)),
            textwrap.shorten(article.text, 200),
        ]
        click.echo("\n" + "\n  ".join(replace_control_characters(line) for line in lines if line))
    if preview.skipped:
        click.echo()
        print_table(["skipped because", "address"], [(page.reason, page.url) for page in preview.skipped])


@manage_sources.command("pause")
@click.argument("name_or_url", metavar="NAME")
@pass_workspace
def pause_source(workspace: jobs.workspace.Workspace, name_or_url: str) -> None:
    """Stop crawling a source for now, by name or URL."""
    jobs.collecting.sources.set_source_paused(workspace, name_or_url, paused=True)
    click.echo(
        replace_control_characters(f"{name_or_url} is paused; `pressgauge source resume` undoes that.")
    )


@manage_sources.command("resume")
@click.argument("name_or_url", metavar="NAME")
@pass_workspace
def resume_source(workspace: jobs.workspace.Workspace, name_or_url: str) -> None:
    """Crawl a paused source again."""
    jobs.collecting.sources.set_source_paused(workspace, name_or_url, paused=False)
    click.echo(
        replace_control_characters(
            f"{name_or_url} is crawled again, and catches up the last 30 days; "
            "`pressgauge run --from DAY` goes further back."
        )
    )


@manage_sources.command("reextract")
@click.argument("name_or_url", metavar="NAME")
@pass_workspace
def reextract_source(workspace: jobs.workspace.Workspace, name_or_url: str) -> None:
    """Extract a source's stored pages again with its current rules. Nothing is fetched."""
    save_counts, skip_counts = jobs.collecting.reextraction.reextract_source(workspace, name_or_url)
    click.echo(
        f"{save_counts.new_count:,} new, {save_counts.changed_count:,} changed, "
        f"{save_counts.unchanged_count:,} unchanged, {skip_counts.total():,} skipped. "
        "`pressgauge run` scores what is new or changed."
    )
    for reason, count in skip_counts.most_common():
        click.echo(replace_control_characters(f"  {count:,} × {reason}"), err=True)


@manage_sources.command("import")
@click.argument("name_or_path", metavar="FILE")
@pass_workspace
def import_sources(workspace: jobs.workspace.Workspace, name_or_path: str) -> None:
    """Add the sources in an OPML or CSV file, or the starter list `english` or `kazakhstan`."""
    result = jobs.collecting.source_lists.import_source_list(workspace, name_or_path)
    for error_message in result.error_messages:
        click.echo(replace_control_characters(error_message), err=True)
    click.echo(
        f"{result.new_count:,} new sources, {result.existing_count:,} listed already, "
        f"{len(result.error_messages):,} skipped. "
        "`pressgauge source preview NAME` tries one."
    )


@manage_sources.command("remove")
@click.argument("name_or_url", metavar="NAME")
@pass_workspace
def remove_source(workspace: jobs.workspace.Workspace, name_or_url: str) -> None:
    """Stop monitoring a source, by name or URL. Its articles stay; `pressgauge remove` erases them."""
    removed_count = jobs.collecting.sources.remove_sources(workspace, name_or_url)
    click.echo(f"Sources no longer monitored: {removed_count}.")


@manage_sources.command("list")
@json_option
@pass_workspace
def list_sources(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """List the sources with their health: healthy, incomplete, quiet, blocked or broken, and why."""
    sources = jobs.collecting.sources.list_sources(workspace)
    if as_json:
        print_json(sources)
    elif sources:
        print_table(
            ["outlet", "articles", "address", "health", ""],
            [
                (
                    source.name,
                    source.article_count,
                    source.url,
                    source.state,
                    "; ".join(_list_health_notes(source)),
                )
                for source in sources
            ],
        )
    else:
        click.echo("No sources yet; add one with `pressgauge source add URL`.")


@manage_sources.command("days")
@click.argument("name_or_url", metavar="NAME")
@click.option(
    "--last",
    "day_count",
    type=click.IntRange(1, 36_500),
    metavar="DAYS",
    help="Only so many days, up to today.",
)
@json_option
@pass_workspace
def list_source_days(
    workspace: jobs.workspace.Workspace, name_or_url: str, day_count: int | None, as_json: bool
) -> None:
    """List a source's days as complete, partial or missing, and why."""
    today = jobs.collecting.coverage.get_today(workspace)
    first_day = today - timedelta(days=day_count - 1) if day_count else date.min
    rows = [
        (source.url, day)
        for source in jobs.collecting.sources.require_sources(workspace.settings.sources, name_or_url)
        for day in jobs.collecting.coverage.load_source_days(workspace, source, first_day, today)
    ]
    if as_json:
        print_json([to_record(day) | {"url": url} for url, day in rows])
    elif rows:
        print_table(
            ["day", "state", "articles", "address", "cause"],
            [(str(day.day), day.state, day.article_count, url, day.cause) for url, day in rows],
        )
    else:
        click.echo("No day is recorded yet; `pressgauge run` crawls the source.")


def _list_health_notes(source: jobs.collecting.sources.SourceSummary) -> list[str]:
    notes = [
        source.cause,
        "" if source.is_verified else "not verified",
        f"gaps in its feed: {source.gap_count}" if source.gap_count else "",
        *(f"{count:,} × {reason}" for reason, count in list(source.skip_counts.items())[:3]),
    ]
    return list(filter(None, notes))
