"""Builds the types of dashboard panel, each a Kibana Lens visualization with one layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pressgauge.search.kibana.columns import Metric, TopValues, build_day_histogram
from pressgauge.search.kibana.saved_objects import DataView, JsonObject, ObjectNamespace, build_kql_query

_LAYER_CONFIG = {"layerId": "layer", "layerType": "data"}
_DAY_COLUMN_ID = "day"
_GROUP_COLUMN_ID = "group"
_FIRST_METRIC_ID = "measure0"


@dataclass(frozen=True)
class LensPanel:
    """A visualization of the documents of `view` that match the KQL in `query`."""

    title: str
    view: DataView
    visualization_type: str
    columns: JsonObject
    visualization: JsonObject
    query: str = ""
    height: int = 15  # in units of Kibana's grid

    def build_attributes(self, namespace: ObjectNamespace) -> JsonObject:
        """Return the Lens attributes that a dashboard embeds, with references to objects in `namespace`."""
        layer = {"columns": self.columns, "columnOrder": list(self.columns), "incompleteColumns": {}}
        return {
            "title": self.title,
            "type": "lens",
            "visualizationType": self.visualization_type,
            "references": [self.view.build_reference(namespace, "indexpattern-datasource-layer-layer")],
            "state": {
                "datasourceStates": {"formBased": {"layers": {"layer": layer}}},
                "visualization": self.visualization,
                "query": build_kql_query(self.query),
                "filters": [],
                "adHocDataViews": {},
                "internalReferences": [],
            },
        }


def build_metric_panel(view: DataView, metric: Metric) -> LensPanel:
    """Return a panel that shows `metric` over `view` as one number. The metric's label serves as its title."""
    visualization = _LAYER_CONFIG | {"metricAccessor": _FIRST_METRIC_ID}
    return LensPanel("", view, "lnsMetric", _build_layer_columns([metric]), visualization, height=6)


def build_table_panel(
    title: str, view: DataView, group_by: TopValues, metrics: Sequence[Metric], query: str = ""
) -> LensPanel:
    """Return a table of `metrics` with a row for each value of `group_by`, filtered by the KQL in `query`."""
    table_columns = [
        {"columnId": column_id, "isTransposed": False}
        for column_id in (_GROUP_COLUMN_ID, *_list_metric_ids(metrics))
    ]
    visualization = _LAYER_CONFIG | {"columns": table_columns}
    return LensPanel(
        title, view, "lnsDatatable", _build_layer_columns(metrics, group_by), visualization, query
    )


def build_bar_panel(
    title: str, view: DataView, group_by: TopValues, metrics: Sequence[Metric], query: str = ""
) -> LensPanel:
    """Return a chart with a bar of stacked `metrics` for each value of `group_by`, filtered by the KQL in `query`."""
    visualization = _build_xy_visualization(
        "bar_horizontal_stacked", metrics, {"xAccessor": _GROUP_COLUMN_ID}
    )
    return LensPanel(title, view, "lnsXY", _build_layer_columns(metrics, group_by), visualization, query)


def build_time_series_panel(
    title: str,
    view: DataView,
    metrics: Sequence[Metric],
    group_by: TopValues | None = None,
    series_type: Literal["line", "bar_stacked"] = "line",
) -> LensPanel:
    """Return a chart of `metrics` by day, drawn as `series_type`, with a series for each value of `group_by`."""
    accessors = {"xAccessor": _DAY_COLUMN_ID} | ({"splitAccessor": _GROUP_COLUMN_ID} if group_by else {})
    visualization = _build_xy_visualization(series_type, metrics, accessors)
    columns = _build_layer_columns(metrics, group_by, view.time_field)
    return LensPanel(title, view, "lnsXY", columns, visualization)


def build_heatmap_panel(title: str, view: DataView, group_by: TopValues, metric: Metric) -> LensPanel:
    """Return a heat map of `metric`, with a row for each value of `group_by` and a column for each day."""
    heatmap = {
        "shape": "heatmap",
        "xAccessor": _DAY_COLUMN_ID,
        "yAccessor": _GROUP_COLUMN_ID,
        "valueAccessor": _FIRST_METRIC_ID,
        "legend": {"type": "heatmap_legend", "isVisible": True, "position": "right"},
        "gridConfig": {
            "type": "heatmap_grid",
            **dict.fromkeys(["isXAxisLabelVisible", "isYAxisLabelVisible"], True),
            **dict.fromkeys(["isCellLabelVisible", "isXAxisTitleVisible", "isYAxisTitleVisible"], False),
        },
    }
    columns = _build_layer_columns([metric], group_by, view.time_field)
    return LensPanel(title, view, "lnsHeatmap", columns, _LAYER_CONFIG | heatmap, height=20)


def _build_xy_visualization(series_type: str, metrics: Sequence[Metric], accessors: JsonObject) -> JsonObject:
    layer = {**_LAYER_CONFIG, "seriesType": series_type, "accessors": _list_metric_ids(metrics), **accessors}
    return {
        "preferredSeriesType": series_type,
        "layers": [layer],
        "legend": {"isVisible": True, "position": "right"},
        "axisTitlesVisibilitySettings": {"x": False, "yLeft": len(metrics) == 1, "yRight": False},
        "fittingFunction": "None",
        "valueLabels": "hide",
    }


def _list_metric_ids(metrics: Sequence[Metric]) -> list[str]:
    return [f"measure{index}" for index in range(len(metrics))]


def _build_layer_columns(
    metrics: Sequence[Metric], group_by: TopValues | None = None, time_field: str | None = None
) -> JsonObject:
    """Return the columns in the order that Lens nests them. `group_by` is first, so it ranks over the whole period."""
    columns = {_GROUP_COLUMN_ID: group_by.build_column(_FIRST_METRIC_ID, metrics[0])} if group_by else {}
    if time_field:
        columns[_DAY_COLUMN_ID] = build_day_histogram(time_field)
    for column_id, metric in zip(_list_metric_ids(metrics), metrics, strict=True):
        columns |= metric.build_columns(column_id)
    return columns
