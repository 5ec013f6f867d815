"""Commands that show and count the articles reporting a protest, or any other kind of event."""

import click

from pressgauge import jobs
from pressgauge.articles import NEWS_CORPUS, Period
from pressgauge.cli.app import pass_workspace
from pressgauge.cli.options import PAGINATION_RANGE, add_period_options, json_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters
from pressgauge.features.events import jobs as event_jobs
from pressgauge.serialization import to_record

DEFAULT_EVENT_NAME = "protest"

optional_event_argument = click.argument("name", default=DEFAULT_EVENT_NAME)
_corpus_option = click.option(
    "--corpus", default=NEWS_CORPUS, show_default=True, metavar="NAME", help="The corpus to read."
)


@click.group("events")
def manage_events() -> None:
    """Find the articles that report a protest, or another event that you train. Try `events show`."""


@manage_events.command("list")
@json_option
@pass_workspace
def list_events(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """List the events, with how many articles each flags."""
    events = event_jobs.queries.list_events(workspace)
    if as_json:
        print_json(events)
        return
    rows = [
        (event.name, "on" if event.is_enabled else "off", event.label_count, event.flagged_article_count)
        + (
            (version.number, version.f1, version.variant)
            if (version := event.active_version)
            else (None, None, "not trained yet")
        )
        for event in events
    ]
    print_table(["event", "state", "labels", "flagged", "version", "F1", "variant"], rows)


@manage_events.command("show")
@optional_event_argument
@click.option("--source", metavar="NAME", help="Only this outlet.")
@click.option(
    "--limit", type=PAGINATION_RANGE, default=20, show_default=True, help="How many stories to list."
)
@click.option("--offset", type=PAGINATION_RANGE, default=0, help="How many stories to skip.")
@_corpus_option
@json_option
@add_period_options
@pass_workspace
def show_events(
    workspace: jobs.workspace.Workspace,
    name: str,
    source: str | None,
    limit: int,
    offset: int,
    corpus: str,
    period: Period,
    as_json: bool,
) -> None:
    """Show the stories that report an event, the likeliest first, with the sentences that say so."""
    page = event_jobs.queries.load_flagged_page(
        workspace, name, period, corpus, outlet=source, limit=limit, offset=offset
    )
    (print_json if as_json else _print_page)(page)


@manage_events.command("counts")
@optional_event_argument
@click.option(
    "--by",
    type=click.Choice(["day", "outlet", "both"]),
    help="Print only this table; `both` groups by day and outlet.",
)
@_corpus_option
@json_option
@add_period_options
@pass_workspace
def count_events(
    workspace: jobs.workspace.Workspace, name: str, by: str | None, corpus: str, period: Period, as_json: bool
) -> None:
    """Count the stories that report an event, by day and by outlet. A reprint is not another story."""
    statistics = event_jobs.queries.compute_event_statistics(workspace, name, period, corpus)
    if as_json:
        print_json(statistics)
        return
    undated_count = statistics.undated_article_count
    undated_note = f", and {undated_count:,} more with no date" if undated_count else ""
    click.echo(
        f"{name}: {statistics.story_count:,} stories in {statistics.article_count:,} articles{undated_note}"
    )
    tables = {"day": statistics.by_day, "outlet": statistics.by_outlet, "both": statistics.by_day_and_outlet}
    for grouping in [by] if by else ["day", "outlet"]:
        headers = [*(["day", "outlet"] if grouping == "both" else [grouping]), "stories", "articles"]
        if records := list(map(to_record, tables[grouping])):
            click.echo()
            print_table(headers, [[record[key] for key in headers] for record in records])


def print_events(workspace: jobs.workspace.Workspace, max_stories: int = 3) -> None:
    """Print the `max_stories` most probable stories of each enabled event of `workspace` that has any."""
    for event in event_jobs.queries.list_events(workspace):
        if event.is_enabled and event.flagged_article_count:
            click.echo(f"\nStories that report an event: {event.name}\n")
            _print_page(event_jobs.queries.load_flagged_page(workspace, event.name, limit=max_stories))


def _print_page(page: event_jobs.queries.FlaggedArticlePage) -> None:
    for article in page.articles:
        reprint_note = f", reprints: {article.reprint_count}" if article.reprint_count else ""
        details = f"{article.id}, {article.outlet or 'no outlet'}, {article.day or 'undated'}{reprint_note}"
        click.echo(replace_control_characters(f"{article.probability:.2f}  {article.headline}"))
        click.echo(replace_control_characters(f"      {details}"))
        for sentence in article.sentences:
            click.echo(replace_control_characters(f"      > {sentence.text}"))
        click.echo()
    click.echo(f"Showing {len(page.articles):,} of {page.total_story_count:,} stories.")
