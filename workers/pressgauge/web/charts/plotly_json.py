"""The `Chart` type, which serializes to the Plotly JSON that `static/charts.js` renders, and its colors."""

from dataclasses import dataclass, field
from html import escape
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import orjson

type PlotlyJson = dict[str, Any]

# The colors also differ in lightness, so that color-blind readers can distinguish them.
TEXT_COLOR = "#1b2028"
BLUE = "#17508f"
RED = "#a8321f"
AMBER = "#e0a030"
GRAY = "#8792a2"
LIGHT_GRAY = "#d3d8df"

_DEFAULT_AXIS = {"automargin": True, "gridcolor": "#e6e8eb", "zerolinecolor": GRAY, "fixedrange": True}
_DEFAULT_LAYOUT = {
    "font": {"family": "system-ui, sans-serif", "size": 13, "color": TEXT_COLOR},
    "colorway": [BLUE, RED, AMBER, "#1f6f54", "#7b4fa3", GRAY],
    "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "xaxis": _DEFAULT_AXIS,
    "yaxis": _DEFAULT_AXIS,
}


@dataclass(frozen=True)
class Chart:
    """A Plotly figure. A click on a point whose `customdata` is a workbench URL opens that URL."""

    summary: str  # alternative text for screen readers
    traces: list[PlotlyJson]
    layout: PlotlyJson = field(default_factory=dict)
    height: int = 280  # pixels

    @property
    def json(self) -> str:
        """The figure as JSON, with the workbench's default layout."""
        figure = {"data": self.traces, "layout": {"template": {"layout": _DEFAULT_LAYOUT}, **self.layout}}
        return orjson.dumps(figure, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def escape_label(text: str) -> str:
    """Escape the HTML tags and `%{` placeholders that Plotly interprets in `text`. Use it for all untrusted text."""
    return escape(text, quote=False).replace("%{", "%\N{WORD JOINER}{")


def get_plotly_script_path() -> Path:
    """Return the path of the minified plotly.js in the installed `plotly` package."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
