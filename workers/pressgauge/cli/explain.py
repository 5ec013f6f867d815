"""The `explain` command, which lists the evidence behind an article's scores."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from pressgauge import jobs
from pressgauge.cli.app import main, pass_workspace
from pressgauge.cli.options import json_option
from pressgauge.cli.output import print_json, print_table, replace_control_characters

if TYPE_CHECKING:
    from pressgauge.analysis.m4a.explanation import ScoreExplanation

_MAX_ITEMS_SHOWN = 4


@main.command("explain")
@click.argument("reference", metavar="ID")
@json_option
@pass_workspace
def explain_scores(workspace: jobs.workspace.Workspace, reference: str, as_json: bool) -> None:
    """Split an article's scores into their evidence. ID may be a prefix, or the article's URL."""
    article = jobs.results.explanations.explain_article(workspace, reference)
    if as_json:
        print_json(article)
        return
    click.echo(replace_control_characters(f"{article.title} ({article.source})"))
    click.echo(f"Scoring version {article.version}, from {article.basis}.")
    click.echo("Evidence adds up in log-odds: + raises a score, − lowers it, and a sum of 0 gives 0.5.")
    for score_name, explanation in article.explanations.items():
        click.echo()
        contributions = [*_iter_contributions(explanation), (explanation.log_odds, "in all")]
        print_table(
            ["", f"{score_name} {explanation.score:.2f}"],
            [(f"{log_odds:+.2f}", description) for log_odds, description in contributions],
        )


def _iter_contributions(explanation: ScoreExplanation) -> Iterator[tuple[float, str]]:
    """Yield the log-odds and description of each term in `explanation`. Minor topics are summed into one."""
    if explanation.criteria:
        for criterion in explanation.criteria:
            yield criterion.log_odds, f"{criterion.criterion}, with AHP weight {criterion.weight:.2f}"
        if explanation.correction:
            yield explanation.correction, "correction learned from this class's labels"
        return
    main_topics = [topic for topic in explanation.topics[:_MAX_ITEMS_SHOWN] if abs(topic.log_odds) >= 0.005]
    for topic in main_topics:
        sources_text = (
            ", ".join(f"{source} {shift:+.2f}" for source, shift in topic.sources.items()) or "neutral"
        )
        yield (
            topic.log_odds,
            f"topic “{topic.name}”: {topic.share:.0%} of it, weight {topic.weight:.2f} ({sources_text})",
        )
    if minor_topics := explanation.topics[len(main_topics) :]:
        yield sum(topic.log_odds for topic in minor_topics), f"{len(minor_topics)} other topics"
    for evidence in explanation.direct:
        main_words = list(evidence.words.items())[:_MAX_ITEMS_SHOWN]
        words_text = ", ".join(f"{word} {log_odds:+.2f}" for word, log_odds in main_words)
        yield (
            evidence.log_odds,
            f"title and lead: {evidence.source}" + (f" ({words_text})" if words_text else ""),
        )
