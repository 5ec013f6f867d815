"""Commands that list, show and rename topics."""

import math

import click

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.cli.app import get_workspace_directory, main, pass_workspace, workspace_option
from pressgauge.cli.options import add_period_options, json_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters

_MAX_CHART_ROWS = 14


@main.group("topics", invoke_without_command=True)
@click.option("--language", metavar="CODE", help="Only this language's model.")
@click.option(
    "--rising", "only_rising", is_flag=True, help="Only topics that rose in the last week, with a forecast."
)
@json_option
@add_period_options
@workspace_option
def manage_topics(language: str | None, only_rising: bool, period: Period, as_json: bool) -> None:
    """List the topics, with their share of coverage and their weight on each criterion."""
    if click.get_current_context().invoked_subcommand:
        return
    with jobs.workspace.Workspace(get_workspace_directory()) as workspace:
        topics = [
            topic
            for topic in jobs.results.topics.list_topics(workspace, language, period)
            if not only_rising or _is_rising(topic)
        ]
    if as_json:
        print_json(topics)
    elif not topics:
        click.echo(
            "No topic is rising. That takes dated articles in the last week and in the four before it."
        )
    elif only_rising:
        print_table(
            ["topic", "name", "usual", "last week", "next week (80%)", "new words"],
            [(topic.id, topic.name, *_format_trend(topic), ", ".join(topic.new_words)) for topic in topics],
        )
    else:
        criteria = list(dict.fromkeys(name for topic in topics for name in topic.weights))
        print_table(
            ["topic", "share", "", *criteria, "name"],
            [
                (
                    topic.id,
                    f"{topic.share:5.1%}",
                    "rising" if _is_rising(topic) else "",
                    *map(topic.weights.get, criteria),
                    _format_title(topic),
                )
                for topic in topics
            ],
        )


@manage_topics.command("show")
@click.argument("topic_id", metavar="ID")
@json_option
@add_period_options
@pass_workspace
def show_topic(workspace: jobs.workspace.Workspace, topic_id: str, period: Period, as_json: bool) -> None:
    """Show a topic's words, typical articles, and coverage over time and by outlet."""
    report = jobs.results.topics.build_topic_report(workspace, topic_id, period)
    if as_json:
        print_json(report)
        return
    topic = report.topic
    click.echo(replace_control_characters(f"{topic.id} “{topic.name}”: {topic.share:.1%} of coverage"))
    click.echo(", ".join(topic.words))
    if topic.origin:
        click.echo(
            replace_control_characters(
                f"Since the last refit: {topic.origin}"
                + "".join(f"; from “{name}”" for name in report.parents)
            )
        )
    if topic.trend:
        click.echo("Usually {}, last week {}, next week about {}.".format(*_format_trend(topic)))
    if topic.new_words:
        click.echo(f"Rising, with the new words {', '.join(topic.new_words)}.")
    click.echo()
    print_table(
        ["id", "day", "outlet", "typical article"],
        [(article.id, article.day, article.source, article.headline) for article in report.typical_articles],
    )
    coverage_by_period = jobs.results.topics.group_coverage_by_period(
        report.by_day, lambda day_count: math.ceil(day_count / _MAX_CHART_ROWS)
    )
    for header, entries in (
        ("from", [entry for _, entry in coverage_by_period]),
        ("outlet", report.by_outlet),
    ):
        max_share = max((entry.share for entry in entries), default=0) or 1
        click.echo()
        print_table(
            [header, "articles", "share", ""],
            [
                (
                    entry.day_or_outlet,
                    round(entry.weighted_article_count),
                    f"{entry.share:5.1%}",
                    "█" * round(30 * entry.share / max_share),
                )
                for entry in entries[:_MAX_CHART_ROWS]
            ],
        )


@manage_topics.command("rename")
@click.argument("topic_id", metavar="ID")
@click.argument("name")
@pass_workspace
def rename_topic(workspace: jobs.workspace.Workspace, topic_id: str, name: str) -> None:
    """Name a topic. The name follows it through refits."""
    jobs.topics.topic_names.rename_topic(workspace, topic_id, name)
    click.echo(replace_control_characters(f"{topic_id} is now “{name}”."))


def _is_rising(topic: jobs.results.topics.ListedTopic) -> bool:
    return bool(topic.trend and topic.trend.is_rising)


def _format_title(topic: jobs.results.topics.ListedTopic) -> str:
    additional_words = [word for word in topic.words if word not in topic.name]
    return f"{topic.name} ({', '.join(additional_words[:5])})"


def _format_trend(topic: jobs.results.topics.ListedTopic) -> tuple[str, str, str]:
    """Return the baseline, recent and forecast shares of `topic`, which must have a trend."""
    trend = topic.trend
    assert trend is not None
    lower_bound, upper_bound = trend.forecast_interval
    forecast_text = f"{trend.forecast:.1%} ({lower_bound:.1%}–{upper_bound:.1%})"
    return f"{trend.baseline:.1%}", f"{trend.recent:.1%}", forecast_text
