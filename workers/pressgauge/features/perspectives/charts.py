"""The pie chart of a perspective topic's articles by section."""

from collections.abc import Callable, Sequence

from pressgauge.features.perspectives.jobs.queries import SectionShare
from pressgauge.report.formatting import format_single_line
from pressgauge.web.charts import plotly_json
from pressgauge.web.charts.plotly_json import Chart

NO_SECTION_LABEL = "(no section)"
_MAX_NAMED_SLICES = 6
_SLICE_COLORS = [
    plotly_json.BLUE,
    "#7fa6d6",
    plotly_json.AMBER,
    "#1f6f54",
    "#6db597",
    "#7b4fa3",
    plotly_json.LIGHT_GRAY,
]


def build_section_pie_chart(
    sections: Sequence[SectionShare], build_section_url: Callable[[SectionShare], str]
) -> Chart:
    """Return a pie chart of `sections`, which are sorted by descending size. A slice links to `build_section_url`.

    The smallest sections share one slice. Slices and legend entries are numbered for color-blind readers.
    """
    slices = [
        (
            format_single_line(section.name or NO_SECTION_LABEL, 16),
            section.article_count,
            build_section_url(section),
        )
        for section in sections[:_MAX_NAMED_SLICES]
    ]
    if remaining_count := sum(section.article_count for section in sections[_MAX_NAMED_SLICES:]):
        slices.append(("all others", remaining_count, ""))
    trace = {
        "type": "pie",
        "labels": [
            plotly_json.escape_label(f"{number}. {label}") for number, (label, _, _) in enumerate(slices, 1)
        ],
        "text": list(range(1, len(slices) + 1)),
        "values": [count for _, count, _ in slices],
        "customdata": [url for _, _, url in slices],
        "sort": False,
        "direction": "clockwise",
        "hole": 0.45,
        "texttemplate": "%{text}",
        "textposition": "inside",
        "insidetextorientation": "horizontal",
        "hovertemplate": "%{label}: %{value:,}<extra></extra>",
        "marker": {"line": {"color": "white", "width": 2}},
    }
    legend = {"orientation": "v", "x": 1, "y": 0.5, "yanchor": "middle", "itemclick": False}
    layout = {"legend": legend, "piecolorway": _SLICE_COLORS}
    return Chart("The topic's articles by section", [trace], layout, 220)
