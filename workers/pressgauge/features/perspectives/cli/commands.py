"""The `pressgauge perspective` group, and its commands that add, show, rebuild and remove perspectives."""

from pathlib import Path

import click

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.cli.app import pass_workspace
from pressgauge.cli.options import INPUT_FILE, PAGINATION_RANGE, add_period_options, json_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters
from pressgauge.features.perspectives import jobs as perspective_jobs

_MAX_TABLE_ROWS = 10
DOCUMENTS_PATH_TYPE = click.Path(exists=True, path_type=Path)

name_argument = click.argument("name")
topics_option = click.option(
    "--topics",
    "topic_count",
    type=click.IntRange(2, 2000),
    help="The number of topics. Default: chosen from the amount of news.",
)


@click.group("perspective")
def manage_perspectives() -> None:
    """See the news regrouped by a specialist corpus or a list of terms. Try `perspective add health`."""


@manage_perspectives.command("add")
@name_argument
@click.argument("corpus", nargs=-1, type=DOCUMENTS_PATH_TYPE)
@click.option(
    "--terms",
    "term_list_paths",
    multiple=True,
    type=INPUT_FILE,
    help="A .txt with a term on each line, or a table with `term`.",
)
@click.option("--language", metavar="CODE", help="Default: that of the documents or terms.")
@click.option(
    "--replace", is_flag=True, help="Replace the perspective of this name. Its review still applies."
)
@topics_option
@json_option
@pass_workspace
def add_perspective(
    workspace: jobs.workspace.Workspace,
    name: str,
    corpus: list[Path],
    term_list_paths: list[Path],
    language: str | None,
    replace: bool,
    topic_count: int | None,
    as_json: bool,
) -> None:
    """Create a perspective from specialist documents in any import format, or from --terms, and show it."""
    perspective_jobs.training.add_perspective(
        workspace, name, corpus, term_list_paths, language, topic_count, replace=replace
    )
    print_topic_coverage(workspace, name, Period(), as_json)


@manage_perspectives.command("list")
@json_option
@pass_workspace
def list_perspectives(workspace: jobs.workspace.Workspace, as_json: bool) -> None:
    """List the perspectives."""
    summaries = perspective_jobs.queries.list_perspectives(workspace)
    if as_json:
        print_json(summaries)
    elif summaries:
        rows = [
            (summary.language, summary.topic_count, summary.article_count_at_fit, summary.name)
            for summary in summaries
        ]
        print_table(["language", "topics", "articles at the fit", "name"], rows)
    else:
        click.echo("There is no perspective yet; make one with `pressgauge perspective add`.")


@manage_perspectives.command("show")
@name_argument
@click.argument("topic", type=int, required=False)
@json_option
@add_period_options
@pass_workspace
def show_perspective(
    workspace: jobs.workspace.Workspace, name: str, topic: int | None, period: Period, as_json: bool
) -> None:
    """Show a perspective's topics with their shares, or one topic's sections, related issues and articles."""
    if topic is None:
        print_topic_coverage(workspace, name, period, as_json)
        return
    breakdown = perspective_jobs.queries.load_topic_breakdown(workspace, name, topic, period)
    if as_json:
        print_json(breakdown)
        return
    coverage = breakdown.topic
    heading = f"{name} {topic} “{coverage.name}”: {coverage.article_count:,} articles, {coverage.share:.1%} of the news"
    click.echo(replace_control_characters(heading))
    click.echo(replace_control_characters(", ".join(coverage.words)) + "\n")
    if any(section.name for section in breakdown.sections):
        section_rows = [
            (section.article_count, f"{section.share:5.0%}", section.name)
            for section in breakdown.sections[:_MAX_TABLE_ROWS]
        ]
        print_table(["articles", "share", "section"], section_rows)
        click.echo()
    if breakdown.issues:
        issue_rows = [
            (issue.id, issue.article_count, f"{issue.share:5.0%}", issue.name)
            for issue in breakdown.issues[:_MAX_TABLE_ROWS]
        ]
        print_table(["issue", "articles", "share", "name"], issue_rows)
        click.echo()
    _print_articles(
        perspective_jobs.queries.load_topic_articles(workspace, name, topic, period, limit=_MAX_TABLE_ROWS)
    )


@manage_perspectives.command("articles")
@name_argument
@click.argument("topic", type=int)
@click.option("--issue", metavar="ID", help="Only those also in this general issue, such as en-12.")
@click.option("--section", metavar="NAME", help="Only those of this section.")
@click.option("--limit", type=PAGINATION_RANGE, default=20, show_default=True, help="How many to list.")
@click.option("--offset", type=PAGINATION_RANGE, default=0, help="How many to skip.")
@json_option
@add_period_options
@pass_workspace
def list_topic_articles(
    workspace: jobs.workspace.Workspace,
    name: str,
    topic: int,
    issue: str | None,
    section: str | None,
    limit: int,
    offset: int,
    period: Period,
    as_json: bool,
) -> None:
    """List a topic's articles, the most typical first."""
    article_page = perspective_jobs.queries.load_topic_articles(
        workspace, name, topic, period, section=section, issue=issue, limit=limit, offset=offset
    )
    if as_json:
        print_json(article_page)
    else:
        _print_articles(article_page)


@manage_perspectives.command("map")
@name_argument
@json_option
@add_period_options
@pass_workspace
def show_issue_map(workspace: jobs.workspace.Workspace, name: str, period: Period, as_json: bool) -> None:
    """Show the general issues that share most articles with each topic. The JSON has every pair."""
    issue_map = perspective_jobs.queries.list_topic_issues(workspace, name, period)
    if as_json:
        print_json(issue_map)
        return
    rows = [
        (topic_issues.topic.number, topic_issues.topic.name, issue.article_count, issue.id, issue.name)
        for topic_issues in issue_map
        for issue in topic_issues.issues[:3]
    ]
    if rows:
        print_table(["topic", "name", "articles in both", "issue", "name"], rows)
    else:
        click.echo("No article is in both a topic and an issue. `pressgauge run` finds the general issues.")


@manage_perspectives.command("rebuild")
@name_argument
@topics_option
@json_option
@pass_workspace
def rebuild_perspective(
    workspace: jobs.workspace.Workspace, name: str, topic_count: int | None, as_json: bool
) -> None:
    """Fit a perspective again on the current news."""
    perspective_jobs.training.rebuild_perspective(workspace, name, topic_count)
    print_topic_coverage(workspace, name, Period(), as_json)


@manage_perspectives.command("remove")
@name_argument
@json_option
@pass_workspace
def remove_perspective(workspace: jobs.workspace.Workspace, name: str, as_json: bool) -> None:
    """Remove a perspective. Its review is kept for a later one of that name."""
    perspective_jobs.training.remove_perspective(workspace, name)
    if as_json:
        print_json({"removed": name})
    else:
        click.echo(f"Removed {name}.")


def print_topic_coverage(
    workspace: jobs.workspace.Workspace, name: str, period: Period, as_json: bool, limit: int | None = None
) -> None:
    """Print the largest `limit` topics, or all, of the perspective `name` in `period`, as JSON or as a table."""
    topics = perspective_jobs.queries.list_topic_coverage(workspace, name, period)[:limit]
    if as_json:
        print_json(topics)
        return
    rows = [
        (topic.number, f"{topic.share:5.1%}", topic.article_count, _format_topic_name(topic))
        for topic in topics
    ]
    print_table(["topic", "share", "articles", "name"], rows)


def _format_topic_name(topic: perspective_jobs.queries.TopicCoverage) -> str:
    extra_words = [word for word in topic.words if word not in topic.name]
    return f"{topic.name} ({', '.join(extra_words[:4])})"


def _print_articles(article_page: perspective_jobs.queries.TopicArticlePage) -> None:
    rows = [(article.id, article.day, article.source, article.headline) for article in article_page.results]
    print_table(["id", "day", "outlet", f"{len(rows):,} of {article_page.total_count:,} articles"], rows)
