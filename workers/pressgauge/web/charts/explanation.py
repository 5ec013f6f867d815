"""The table rows and bar chart that explain one score. The contributions sum to the score's log-odds."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from textwrap import wrap

from pressgauge import jobs
from pressgauge.report.formatting import format_percent, format_single_line
from pressgauge.web.charts import plotly_json

_MAX_TOPICS = 6
_MAX_WORDS = 5
_MIN_LOG_ODDS = 0.005  # a smaller contribution would display as 0.00
# (label, detail) by the `source` of a direct contribution
_DIRECT_EVIDENCE_LABELS = {
    "description": ("Likeness to the description", "how the title and lead compare with its two ends"),
    "learned meaning": ("Likeness to labelled articles", "by the meaning of the title and lead"),
    "words": ("Words of the title and lead", ""),
    "learned base rate": ("Starting point", "learned from the labels, the same for every article"),
}


@dataclass(frozen=True)
class ContributionRow:
    """One contribution to a score, as the article page shows it."""

    label: str
    detail: str
    log_odds: float
    url: str | None = None


def list_contributions(
    explanation: jobs.results.explanations.ScoreExplanation,
    build_topic_url: Callable[[int], str],
    build_score_url: Callable[[str], str],
) -> list[ContributionRow]:
    """Return the rows of `explanation` in descending order of log-odds. Minor topics share one row.

    `build_topic_url` takes a topic number, and `build_score_url` a criterion name.
    """
    major_topics = [
        topic for topic in explanation.topics[:_MAX_TOPICS] if abs(topic.log_odds) >= _MIN_LOG_ODDS
    ]
    rows = []
    for topic in major_topics:
        sources = ", ".join(f"{source} {shift:+.2f}" for source, shift in topic.sources.items())
        detail = f"topic, {format_percent(topic.share)} of the article, weight {topic.weight:.2f}"
        detail += f" ({sources})" if sources else ""
        rows.append(
            ContributionRow(
                f"Topic: {topic.name}", detail, topic.log_odds, build_topic_url(topic.topic_number)
            )
        )
    if minor_topics := explanation.topics[len(major_topics) :]:
        detail = f"{format_percent(sum(topic.share for topic in minor_topics))} of the article"
        label = "Other topics" if major_topics else "Its topics"
        rows.append(ContributionRow(label, detail, sum(topic.log_odds for topic in minor_topics)))
    for evidence in explanation.direct:
        if explanation.criteria:  # the score is a class, so `source` names one of its criteria
            label = f"Title and lead: {evidence.source.replace('_', ' ')}"
            rows.append(ContributionRow(label, "", evidence.log_odds, build_score_url(evidence.source)))
        else:
            label, detail = _DIRECT_EVIDENCE_LABELS.get(evidence.source, (evidence.source, ""))
            top_words = list(evidence.words.items())[:_MAX_WORDS]
            word_detail = ", ".join(f"{word} {log_odds:+.2f}" for word, log_odds in top_words)
            rows.append(ContributionRow(label, word_detail or detail, evidence.log_odds))
    if explanation.correction:
        rows.append(ContributionRow("Correction", "learned from this class's labels", explanation.correction))
    return sorted(rows, key=lambda row: -row.log_odds)


def build_contribution_chart(score_name: str, rows: list[ContributionRow]) -> plotly_json.Chart:
    """Return a horizontal bar chart of the contributions to `score_name`. `rows` must not be empty."""
    values = [row.log_odds for row in rows]
    y_positions = list(range(len(rows)))
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": y_positions,
        "text": [f"{value:+.2f}" for value in values],
        "textposition": "outside",
        "marker": {"color": [plotly_json.RED if value > 0 else plotly_json.BLUE for value in values]},
        "customdata": [row.url for row in rows],
        "hovertext": [_wrap_label(f"{row.label}: {row.detail}".removesuffix(": "), 40, 5) for row in rows],
        "hoverinfo": "text",
        "cliponaxis": False,
    }
    x_min, x_max = min(0, *values), max(0, *values)
    padding = 0.4 * max(x_max - x_min, 0.1)  # for the value labels at the ends of the bars
    layout = {
        "xaxis": {
            "range": [x_min - padding * (1 if x_min else 0.1), x_max + padding],
            "showticklabels": False,
            "showgrid": False,
        },
        "yaxis": {
            "autorange": "reversed",
            "tickvals": y_positions,
            "ticktext": list(map(_format_tick_label, rows)),
            "ticklabelstandoff": 12,
            "showgrid": False,
            "zeroline": False,
        },
        "bargap": 0.4,
    }
    strongest_row = max(rows, key=lambda row: abs(row.log_odds))
    summary = f"What raised and lowered {score_name}. The strongest reason is: {strongest_row.label}"
    return plotly_json.Chart(summary, [trace], layout, 20 + 40 * len(rows))


def _format_tick_label(row: ContributionRow) -> str:
    label = _wrap_label(row.label, 22, 2)
    return f'<a href="{escape(row.url)}" target="_self">{label}</a>' if row.url else label


def _wrap_label(text: str, width: int, max_lines: int) -> str:
    lines = wrap(format_single_line(text), width, max_lines=max_lines, placeholder="…")
    return "<br>".join(map(plotly_json.escape_label, lines))
