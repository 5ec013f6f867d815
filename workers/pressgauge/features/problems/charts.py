"""The charts of a social problem: its term network and its time series."""

from collections.abc import Sequence
from datetime import date
from math import sqrt

from pressgauge.analysis.problems.datatypes import Problem, ProblemTerm, TermLink
from pressgauge.articles import Period
from pressgauge.report.formatting import format_count, format_single_line
from pressgauge.results import Selection, build_field_condition, quote_query_value
from pressgauge.web import links
from pressgauge.web.charts import plotly_json
from pressgauge.web.charts.plotly_json import Chart, PlotlyJson
from pressgauge.web.charts.time_buckets import TimeBucket
from pressgauge.web.visit import Visit

_MAX_LINKS = 40
_MAX_LABEL_LENGTH = 16
_ROW_HEIGHT_PIXELS = 36


def build_articles_url(
    visit: Visit, problem: Problem, period: Period = Period(), *, term: str = "", outlet: str = ""
) -> str:
    """Return the search URL of the articles of `problem` in `period`, restricted to `term` and `outlet` if set."""
    query = build_field_condition("problem", problem.name)
    if term:
        query += f" AND {quote_query_value(term)}"
    selection = Selection(query, period, [outlet] if outlet else [], language=problem.language)
    return visit.build_url("/search", **links.encode_selection(selection))


def list_strongest_links(problem: Problem) -> list[TermLink]:
    """Return the links of `problem` that the chart draws, by descending article count."""
    return sorted(problem.links, key=lambda link: -link.article_count)[:_MAX_LINKS]


def build_network_chart(visit: Visit, problem: Problem) -> Chart:
    """Return the term network of `problem`.

    Social terms are on the left arc of a ring and event terms on the right arc, so that labels cannot overlap.
    """
    social_terms = [term for term in problem.terms if term.is_social]
    event_terms = [term for term in problem.terms if not term.is_social]
    positions = _compute_arc_positions(social_terms, -1) | _compute_arc_positions(event_terms, 1)
    strongest_links = list_strongest_links(problem)
    edge_traces = [
        {
            "x": [positions[link.source][0], positions[link.target][0]],
            "y": [positions[link.source][1], positions[link.target][1]],
            "mode": "lines",
            "line": {
                "color": plotly_json.GRAY,
                "width": 0.5 + 4 * link.article_count / strongest_links[0].article_count,
            },
            "opacity": 0.5,
            "hoverinfo": "skip",
            "showlegend": False,
        }
        for link in strongest_links
    ]
    max_article_count = max(term.article_count for term in problem.terms)

    def build_node_trace(
        terms: Sequence[ProblemTerm], name: str, label_side: str, marker: PlotlyJson
    ) -> PlotlyJson:
        marker_sizes = [6 + 18 * sqrt(term.article_count / max_article_count) for term in terms]
        return {
            "name": name,
            "x": [positions[term.term][0] for term in terms],
            "y": [positions[term.term][1] for term in terms],
            "mode": "markers+text",
            "text": [
                plotly_json.escape_label(format_single_line(term.term, _MAX_LABEL_LENGTH)) for term in terms
            ],
            "textposition": f"middle {label_side}",
            "cliponaxis": False,
            "hovertext": [
                plotly_json.escape_label(f"{term.term}: {format_count(term.article_count, 'article')}")
                for term in terms
            ],
            "hoverinfo": "text",
            "customdata": [build_articles_url(visit, problem, term=term.term) for term in terms],
            "marker": marker | {"opacity": 1, "size": marker_sizes},
        }

    traces = [
        *edge_traces,
        build_node_trace(social_terms, "Social terms", "left", {"color": plotly_json.RED}),
        build_node_trace(
            event_terms, "Event terms", "right", {"color": plotly_json.BLUE, "symbol": "square"}
        ),
    ]
    layout = {
        "xaxis": {"visible": False, "range": [-1.1, 1.1]},
        "yaxis": {"visible": False, "range": [-1, 1]},
        "margin": {"l": 100, "r": 100},
        "legend": {"itemsizing": "constant", "x": 0.5, "xanchor": "center"},
    }
    height = _ROW_HEIGHT_PIXELS * max(len(social_terms), len(event_terms), 5) + 60
    return Chart("The terms, joined where articles mention both", traces, layout, height)


def count_bucket_articles(problem: Problem, bucket: TimeBucket) -> int:
    """Return the number of articles of `problem` on the days of `bucket`."""
    return sum(problem.days[day] for day in map(date.isoformat, bucket.days))


def build_time_series_chart(
    visit: Visit, problem: Problem, time_unit: str, buckets: Sequence[TimeBucket]
) -> Chart:
    """Return a bar chart of the articles of `problem` in `buckets`, each of which spans one `time_unit`."""
    counts = [count_bucket_articles(problem, bucket) for bucket in buckets]
    trace = {
        "type": "bar",
        "x": [bucket.start for bucket in buckets],
        "y": counts,
        "customdata": [build_articles_url(visit, problem, bucket.period) for bucket in buckets],
        "hovertemplate": "%{x|%-d %b %Y}: %{y}<extra></extra>",
    }
    layout = {"xaxis": {"type": "date"}, "yaxis": {"dtick": 1 if max(counts, default=0) < 6 else None}}
    return Chart(f"The problem's articles by {time_unit}", [trace], layout, 200)


def _compute_arc_positions(terms: Sequence[ProblemTerm], x_sign: int) -> dict[str, tuple[float, float]]:
    """Return the (x, y) of each of `terms`, on the left arc if `x_sign` is -1 and on the right arc if it is 1."""
    y_values = [1 - (2 * index + 1) / len(terms) for index in range(len(terms))]
    return {term.term: (x_sign * sqrt(1 - 0.8 * y * y), y) for term, y in zip(terms, y_values, strict=True)}
