"""The chart of a topic's share of coverage over time."""

from collections.abc import Sequence

from pressgauge.articles import Period
from pressgauge.jobs.results.topics import CoverageEntry
from pressgauge.web.charts.plotly_json import Chart


def build_coverage_chart(coverage: Sequence[tuple[Period, CoverageEntry]], urls: list[str]) -> Chart:
    """Return a bar for each day or week in `coverage`, linked to the URL at the same index of `urls`."""
    unit = "week" if any(period.first != period.last for period, _ in coverage) else "day"
    trace = {
        "type": "bar",
        "x": [period.last for period, _ in coverage],
        "y": [entry.share for _, entry in coverage],
        "customdata": urls,
        "hovertemplate": f"{'Week to ' if unit == 'week' else ''}%{{x|%e %b %Y}}: %{{y:.1%}}<extra></extra>",
    }
    layout = {
        "xaxis": {"type": "date"},
        "yaxis": {
            "tickformat": ".1~%",
            "rangemode": "tozero",
            "title": {"text": f"Share, by {unit}"},
        },
    }
    return Chart(f"The topic's share of coverage, by {unit}", [trace], layout, height=240)
