"""The chart of a search's matches over time."""

from collections.abc import Callable
from datetime import datetime, time, timedelta

from pressgauge.articles import Period
from pressgauge.jobs.results.timelines import Timeline
from pressgauge.report.datatypes import DateRange
from pressgauge.report.formatting import format_count, format_date_range, format_percent
from pressgauge.web.charts.plotly_json import AMBER, BLUE, Chart, PlotlyJson

_MILLISECONDS_PER_DAY = 86_400_000  # Plotly's date axes are in milliseconds
_MAX_DAYS_WITH_DAILY_TICKS = 7  # up to this range, Plotly would put ticks on hours
_MAX_COUNT_WITH_UNIT_TICKS = 5  # up to this count, Plotly would put ticks on fractions


def build_timeline_chart(
    timeline: Timeline, build_period_url: Callable[[Period], str], *, as_share: bool
) -> Chart:
    """Return a bar chart of `timeline`, with hatching on the ranges that have few or no articles.

    Each bar links to `build_period_url(period)`. With `as_share`, the bars show shares of all articles, not counts.
    """
    bars = timeline.bars
    bar_ranges = [bar.date_range for bar in bars]
    match_trace = _build_bar_trace(bar_ranges, 0.85) | {
        "name": "Share of all articles" if as_share else "Matching articles",
        "y": [bar.share if as_share else bar.match_count for bar in bars],
        "marker": {"color": BLUE},
        "customdata": [build_period_url(bar.date_range.period) for bar in bars],
        "hovertext": [
            f"{format_date_range(bar.date_range)}<br>"
            f"{bar.match_count:,} of {format_count(bar.article_count, 'article')} ({format_percent(bar.share)})"
            for bar in bars
        ],
        "yaxis": "y2",
    }
    gap_traces = [
        _build_gap_trace(date_ranges, name, pattern_shape)
        for date_ranges, name, pattern_shape in [
            (timeline.empty_ranges, "Nothing collected", "/"),
            (timeline.low_volume_ranges, "Far fewer collected than usual", "."),
        ]
        if date_ranges
    ]
    date_axis: PlotlyJson = {"type": "date"}
    if sum(map(len, [*timeline.empty_ranges, *bar_ranges])) <= _MAX_DAYS_WITH_DAILY_TICKS:
        date_axis |= {"dtick": _MILLISECONDS_PER_DAY, "tickformat": "%e %b"}
    count_ticks: PlotlyJson = {"tickformat": ",d"}
    if max(bar.match_count for bar in bars) <= _MAX_COUNT_WITH_UNIT_TICKS:
        count_ticks |= {"tickmode": "linear", "dtick": 1}
    layout = {
        "barmode": "overlay",
        "showlegend": True,
        "hovermode": "closest",
        "xaxis": date_axis,
        "yaxis": {"range": [0, 1], "visible": False},
        "yaxis2": {"overlaying": "y", "rangemode": "tozero", "tickmode": "auto"}
        | ({"tickformat": "~%"} if as_share else count_ticks),
    }
    peak_bar = max(bars, key=lambda bar: bar.share if as_share else bar.match_count)
    summary = f"{match_trace['name']} over time, highest on {format_date_range(peak_bar.date_range)}"
    return Chart(summary, [*gap_traces, match_trace], layout, 240)


def _build_gap_trace(date_ranges: list[DateRange], name: str, pattern_shape: str) -> PlotlyJson:
    pattern = {"shape": pattern_shape, "fgcolor": AMBER, "bgcolor": "#fffaf0", "solidity": 0.12}
    return _build_bar_trace(date_ranges, 1) | {
        "name": name,
        "y": [1] * len(date_ranges),
        "marker": {"pattern": pattern},
        "hovertext": [f"{format_date_range(date_range)}<br>{name}" for date_range in date_ranges],
    }


def _build_bar_trace(date_ranges: list[DateRange], width_ratio: float) -> PlotlyJson:
    """Return a bar centered on each of `date_ranges`, which covers `width_ratio` of that range."""
    return {
        "type": "bar",
        "x": [
            datetime.combine(date_range.first, time()) + timedelta(days=(len(date_range) - 1) / 2)
            for date_range in date_ranges
        ],
        "width": [width_ratio * _MILLISECONDS_PER_DAY * len(date_range) for date_range in date_ranges],
        "hoverinfo": "text",
    }
