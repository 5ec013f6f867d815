"""The outlet charts: the M4A paper's Figures 3 and 4, and time series. Every point links to its articles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Literal

from pressgauge.analysis.m4a.outlet_impact import NEUTRAL_RANGE, OutletImpact
from pressgauge.articles import Period
from pressgauge.jobs.results.filters import format_score_condition
from pressgauge.jobs.results.outlets import DailyAggregate, OutletRanking
from pressgauge.report.formatting import UNNAMED_OUTLET_LABEL, format_single_line
from pressgauge.results import Selection
from pressgauge.web import links
from pressgauge.web.charts import plotly_json
from pressgauge.web.charts.plotly_json import Chart, PlotlyJson
from pressgauge.web.charts.time_buckets import TimeBucket
from pressgauge.web.visit import Visit

type OutletMetric = Literal["mean", "high", "articles"]

MARKER_SYMBOLS = ["circle", "square", "diamond", "triangle-up", "x", "star"]  # one for each compared outlet

_NEUTRAL_MIN_SCORE, _NEUTRAL_MAX_SCORE = NEUTRAL_RANGE
# For each score band, its bounds by comparison operator.
_BAND_BOUNDS: dict[str, dict[str, float]] = {
    "all": {">=": 0},
    "high": {">": _NEUTRAL_MAX_SCORE},
    "neutral": {">=": _NEUTRAL_MIN_SCORE, "<=": _NEUTRAL_MAX_SCORE},
    "low": {"<": _NEUTRAL_MIN_SCORE},
}
_ROW_HEIGHT_PIXELS = 28
_MARGIN_PIXELS = 70
_MAX_LABEL_LENGTH = 20  # leaves space for the bars on a phone screen


@dataclass(frozen=True)
class LinkedRanking:
    """An outlet ranking that can build the Search URL of the articles behind each of its numbers."""

    visit: Visit
    ranking: OutletRanking
    period: Period  # closed at both ends, because the ranking excludes undated articles

    @property
    def band_labels(self) -> dict[str, str]:
        """The display label of each score band, from high to low."""
        if self.ranking.score_name == "negativity":
            return {"high": "Negative", "neutral": "Neutral", "low": "Positive"}
        return {"high": "High", "neutral": "Neutral", "low": "Low"}

    def build_search_url(self, outlet: str | None, band: str = "all", period: Period | None = None) -> str:
        """Return the Search URL for the articles of `outlet` (None for all) whose score is in `band`.

        `period` defaults to the ranking's period.
        """
        sources = [] if outlet is None else self.ranking.members[outlet]
        query = " AND ".join(
            format_score_condition(self.ranking.score_name, operator, bound)
            for operator, bound in _BAND_BOUNDS[band].items()
        )
        selection = Selection(query, period or self.period, sources, self.ranking.corpus)
        return self.visit.build_url("/search", **links.encode_selection(selection))


def build_ranking_chart(linked_ranking: LinkedRanking, outlets: Sequence[OutletImpact]) -> Chart:
    """Return a bar chart of the impact of `outlets`, with 95% confidence intervals."""
    trace = _build_bar_trace(linked_ranking, outlets, "all", [outlet.impact for outlet in outlets]) | {
        "error_x": {
            "array": [outlet.impact_interval[1] - outlet.impact for outlet in outlets],
            "arrayminus": [outlet.impact - outlet.impact_interval[0] for outlet in outlets],
            "color": plotly_json.TEXT_COLOR,
            "thickness": 1.5,
        },
        "marker": {"color": "#7fa6d6"},
        "hovertemplate": "Impact %{x:.2f}<extra></extra>",
    }
    summary = f"Outlets by impact on {linked_ranking.ranking.score_name}, with 95% intervals"
    return _build_horizontal_bar_chart(summary, [trace], outlets, {"range": [0, 1.02]})


def build_shares_chart(linked_ranking: LinkedRanking, outlets: Sequence[OutletImpact]) -> Chart:
    """Return a stacked bar chart of the shares of high, neutral and low articles for each of `outlets`."""
    colors = {"high": plotly_json.RED, "neutral": "#f1dc9a", "low": "#6db597"}
    traces = [
        _build_bar_trace(linked_ranking, outlets, band, [get_band_share(outlet, band) for outlet in outlets])
        | {
            "name": label,
            "marker": {"color": colors[band], "line": {"color": "white", "width": 1}},
            "texttemplate": "%{x:.0%}",
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "hovertemplate": f"{label} %{{x:.0%}}<extra></extra>",
        }
        for band, label in linked_ranking.band_labels.items()
    ]
    summary = f"Each outlet's shares of {', '.join(linked_ranking.band_labels.values()).lower()} articles"
    return _build_horizontal_bar_chart(summary, traces, outlets, {"range": [0, 1], "tickformat": ".0%"})


def get_band_share(outlet: OutletImpact, band: str) -> float:
    """Return the share of `outlet`'s articles in `band`, which is "high", "neutral" or "low"."""
    return {"high": outlet.high_share, "neutral": outlet.neutral_share, "low": outlet.low_share}[band]


def compute_metric(
    aggregates_by_day: Mapping[date, DailyAggregate], bucket: TimeBucket, metric: OutletMetric
) -> float | None:
    """Return an outlet's `metric` over the days of `bucket`, or None if it has no article on those days."""
    aggregates = [aggregates_by_day[day] for day in bucket.days if day in aggregates_by_day]
    if not aggregates:
        return None
    article_count, score_sum, high_count = map(sum, zip(*aggregates, strict=True))
    values = {
        "mean": score_sum / article_count,
        "high": high_count / article_count,
        "articles": article_count,
    }
    return float(values[metric])


def build_time_series_chart(
    linked_ranking: LinkedRanking,
    values_by_outlet: Mapping[str | None, Sequence[float | None]],
    buckets: Sequence[TimeBucket],
    metric: OutletMetric,
    summary: str,
) -> Chart:
    """Return a line chart of `metric` over `buckets`, with `summary` as its alternative text.

    `values_by_outlet` has one value per bucket for each outlet. The key None stands for all outlets.
    """
    band = "high" if metric == "high" else "all"
    number_format = {"mean": ".2f", "high": ".0%", "articles": ",d"}[metric]
    traces = [
        _build_line_trace(values, buckets, partial(linked_ranking.build_search_url, outlet, band))
        | {"hovertemplate": f"%{{x|%-d %b %Y}}: %{{y:{number_format}}}"}
        | (
            {"name": "All outlets", "line": {"color": plotly_json.GRAY, "dash": "dot"}, "marker": {"size": 3}}
            if outlet is None
            else {
                "name": _format_outlet_label(outlet),
                "marker": {"symbol": MARKER_SYMBOLS[index], "size": 8},
            }
        )
        for index, (outlet, values) in enumerate(values_by_outlet.items())
    ]
    layout = {"showlegend": True, "xaxis": {"type": "date"}, "yaxis": {"tickformat": number_format}}
    return Chart(summary, traces, layout, 360)


def _build_line_trace(
    values: Sequence[float | None], buckets: Sequence[TimeBucket], build_url: Callable[[Period], str | None]
) -> PlotlyJson:
    """Return a line through `values`, with a break wherever `buckets` skips a period without articles."""
    points: list[tuple[date, float | None, str | None]] = []
    for index, (bucket, value) in enumerate(zip(buckets, values, strict=True)):
        if index and not bucket.is_directly_after(buckets[index - 1]):
            points.append((bucket.start, None, None))
        points.append((bucket.start, value, None if value is None else build_url(bucket.period)))
    return dict(zip(["x", "y", "customdata"], zip(*points, strict=True), strict=True), mode="lines+markers")


def _build_bar_trace(
    linked_ranking: LinkedRanking, outlets: Sequence[OutletImpact], band: str, values: list[float]
) -> PlotlyJson:
    urls = [linked_ranking.build_search_url(outlet.outlet, band) for outlet in outlets]
    return {"type": "bar", "orientation": "h", "x": values, "customdata": urls}


def _build_horizontal_bar_chart(
    summary: str, traces: list[PlotlyJson], outlets: Sequence[OutletImpact], xaxis: PlotlyJson
) -> Chart:
    """Position the bars by index, not by name, because two truncated names may be equal."""
    yaxis = {
        "tickvals": list(range(len(outlets))),
        "ticktext": [f"{_format_outlet_label(outlet.outlet)} " for outlet in outlets],
        "range": [len(outlets) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
    }
    layout = {
        "xaxis": xaxis,
        "yaxis": yaxis,
        "barmode": "stack",
        "margin": {"t": 32},
        "legend": {"traceorder": "normal"},
        "uniformtext": {"mode": "hide", "minsize": 11},
    }
    return Chart(summary, traces, layout, _ROW_HEIGHT_PIXELS * len(outlets) + _MARGIN_PIXELS)


def _format_outlet_label(outlet: str) -> str:
    return plotly_json.escape_label(format_single_line(outlet, _MAX_LABEL_LENGTH) or UNNAMED_OUTLET_LABEL)
