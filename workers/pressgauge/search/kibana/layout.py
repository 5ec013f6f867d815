"""Lays rows of panels out as dashboards, and collects the saved objects that they need."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pressgauge.search.kibana.panels import LensPanel
from pressgauge.search.kibana.saved_objects import (
    DataView,
    DiscoverSearch,
    JsonObject,
    ObjectNamespace,
    build_search_source,
    serialize_json,
)

_GRID_WIDTH = 48  # sizes are in units of Kibana's grid
_MENU_HEIGHT = 3
_SEARCH_HEIGHT = 18


@dataclass(frozen=True)
class Dashboard:
    """A dashboard's definition. Its default time range is today and the `day_count` days before.

    `filter_fields` maps each drop-down's label to a field of `view`. The panels of a row have equal widths.
    """

    key: str
    title: str
    description: str
    day_count: int
    view: DataView
    filter_fields: Mapping[str, str]
    rows: Sequence[Sequence[LensPanel | DiscoverSearch]]


def collect_saved_objects(
    prefix: str, dashboards: Sequence[Dashboard], extra_objects: Sequence[DataView | DiscoverSearch]
) -> list[JsonObject]:
    """Return the saved objects of `dashboards`, of the views and searches that they use, and of `extra_objects`.

    Each object appears once, and its id starts with `prefix`.
    """
    namespace = ObjectNamespace(prefix)
    panels = [panel for dashboard in dashboards for row in dashboard.rows for panel in row]
    components = [*extra_objects, *panels]
    views = {component if isinstance(component, DataView) else component.view for component in components}
    views |= {dashboard.view for dashboard in dashboards}
    searches = {component.key: component for component in components if isinstance(component, DiscoverSearch)}
    return [
        *(view.to_saved_object(namespace) for view in sorted(views, key=lambda view: view.key)),
        *(search.to_saved_object(namespace) for search in searches.values()),
        *(_build_dashboard_object(dashboard, dashboards, namespace) for dashboard in dashboards),
    ]


def _build_dashboard_object(
    dashboard: Dashboard, menu_dashboards: Sequence[Dashboard], namespace: ObjectNamespace
) -> JsonObject:
    menu_position = {"x": 0, "y": 0, "w": _GRID_WIDTH, "h": _MENU_HEIGHT}
    grid_items = [(_build_menu_panel(menu_dashboards, namespace), menu_position)]
    grid_items += [
        (_build_embedded_panel(panel, namespace), position)
        for panel, position in _compute_grid_positions(dashboard.rows)
    ]
    panels = []
    references = []
    for index, ((panel, panel_references), position) in enumerate(grid_items):
        panel_id = f"panel{index}"
        if panel["type"] == "search":  # the only type that is a separate saved object
            panel["panelRefName"] = panel_references[0]["name"] = f"panel_{panel_id}"
        panels.append(panel | {"panelIndex": panel_id, "gridData": position | {"i": panel_id}})
        references += [
            reference | {"name": f"{panel_id}:{reference['name']}"} for reference in panel_references
        ]
    references += [
        dashboard.view.build_reference(namespace, f"controlGroup_{field}:optionsListDataView")
        for field in dashboard.filter_fields.values()
    ]
    attributes = {
        "title": namespace.format_title(dashboard.title),
        "description": dashboard.description,
        "version": 1,
        "timeRestore": True,
        "timeFrom": f"now-{dashboard.day_count}d/d",
        "timeTo": "now/d",
        "refreshInterval": {"pause": True, "value": 60_000},
        "optionsJSON": serialize_json({"useMargins": True, "hidePanelTitles": False, "syncColors": True}),
        "panelsJSON": serialize_json(panels),
        "controlGroupInput": _build_controls(dashboard.filter_fields),
        **build_search_source(""),
    }
    return namespace.build_saved_object("dashboard", dashboard.key, attributes, references)


def _compute_grid_positions(
    rows: Sequence[Sequence[LensPanel | DiscoverSearch]],
) -> Iterator[tuple[LensPanel | DiscoverSearch, JsonObject]]:
    top = _MENU_HEIGHT
    for row in rows:
        height = max(panel.height if isinstance(panel, LensPanel) else _SEARCH_HEIGHT for panel in row)
        for index, panel in enumerate(row):
            left, right = (_GRID_WIDTH * edge // len(row) for edge in (index, index + 1))
            yield panel, {"x": left, "y": top, "w": right - left, "h": height}
        top += height


def _build_embedded_panel(
    panel: LensPanel | DiscoverSearch, namespace: ObjectNamespace
) -> tuple[JsonObject, list[JsonObject]]:
    """Return `panel` as a dashboard embeds it, and its references to saved objects."""
    config: JsonObject = {"enhancements": {}, "hidePanelTitles": not panel.title}
    if isinstance(panel, DiscoverSearch):
        panel_type = "search"
        references = [namespace.build_reference("search", panel.key, "")]
    else:
        panel_type = "lens"
        config["attributes"] = panel.build_attributes(namespace)
        references = config["attributes"]["references"]
    return {"type": panel_type, "title": panel.title, "embeddableConfig": config}, references


def _build_menu_panel(
    dashboards: Sequence[Dashboard], namespace: ObjectNamespace
) -> tuple[JsonObject, list[JsonObject]]:
    """Return the panel of links to `dashboards`, and its references to them."""
    references = [
        namespace.build_reference("dashboard", dashboard.key, f"link_{dashboard.key}_dashboard")
        for dashboard in dashboards
    ]
    links = [
        {
            "type": "dashboardLink",
            "id": dashboard.key,
            "label": dashboard.title,
            "order": index,
            "destinationRefName": references[index]["name"],
            # Each dashboard has its own time range and fields.
            "options": dict.fromkeys(["openInNewTab", "useCurrentDateRange", "useCurrentFilters"], False),
        }
        for index, dashboard in enumerate(dashboards)
    ]
    config = {"attributes": {"layout": "horizontal", "links": links}, "hidePanelTitles": True}
    return {"type": "links", "embeddableConfig": config}, references


def _build_controls(fields_by_label: Mapping[str, str]) -> JsonObject:
    controls = {
        field: {
            "type": "optionsListControl",
            "order": index,
            "width": "medium",
            "grow": False,
            "explicitInput": {"id": field, "fieldName": field, "title": label, "selectedOptions": []},
        }
        for index, (label, field) in enumerate(fields_by_label.items())
    }
    ignore_flags = dict.fromkeys(
        ["ignoreFilters", "ignoreQuery", "ignoreTimerange", "ignoreValidations"], False
    )
    return {
        "chainingSystem": "HIERARCHICAL",
        "controlStyle": "oneLine",
        "ignoreParentSettingsJSON": serialize_json(ignore_flags),
        "panelsJSON": serialize_json(controls),
    }
