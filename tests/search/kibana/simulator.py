"""Evaluates saved objects as Kibana would, without rendering: it resolves references and runs each aggregation.

It reads only the objects and the server's mappings, and shares no code with the modules that build them.
"""

import json
import re

from tests.search.kibana.kql import translate_kql

_NUMERIC_TYPES = ("long", "double")
# For each Lens operation, its aggregation and the field types that it accepts.
_LENS_OPERATIONS = {
    "sum": ("sum", _NUMERIC_TYPES),
    "average": ("avg", _NUMERIC_TYPES),
    "unique_count": ("cardinality", ("keyword",)),
    "last_value": ("top_hits", ("keyword",)),
    "terms": ("terms", ("keyword",)),
    "date_histogram": ("date_histogram", ("date",)),
}


def evaluate_panels(user):
    """Export the saved objects of `user`, and return `KibanaSimulator.evaluate_panels` for them."""
    path = user.directory.parent / f"{user.directory.name}.ndjson"
    user.run_command("kibana", "export", path)
    objects = map(json.loads, path.read_text().splitlines())
    with user.open_workspace() as workspace:
        return KibanaSimulator(objects, workspace.index.client.api).evaluate_panels()


def find_empty_panels(user):
    """Return the (dashboard or saved search, panel) titles that show nothing, or only zeros, for `user`."""
    return {
        titles for titles, rows in evaluate_panels(user).items() if not any(_has_data(row) for row in rows)
    }


def _has_data(row):
    numbers = [value for value in row.values() if isinstance(value, int | float)]
    return any(numbers) if numbers else any(row.values())


def load_field_types(api, index):
    """Return the mapping type of each field of `index`, by its dotted name."""

    def iter_field_types(properties, prefix):
        for name, field in properties.items():
            if "properties" in field:
                yield from iter_field_types(field["properties"], f"{prefix}{name}.")
            else:
                yield prefix + name, field["type"]

    (index_info,) = dict(api.indices.get_mapping(index=index)).values()
    return dict(iter_field_types(index_info["mappings"]["properties"], ""))


class KibanaSimulator:
    """Runs the queries of the saved `objects` through the search client `api`, and asserts that they are consistent."""

    def __init__(self, objects, api):
        self.objects = {(saved_object["type"], saved_object["id"]): saved_object for saved_object in objects}
        self.api = api

    def evaluate_panels(self):
        """Return the rows, over all time, by (dashboard or saved search, panel) title. A row maps labels to values."""
        rows_by_panel = {}
        for (object_type, _), saved_object in self.objects.items():
            title = saved_object["attributes"]["title"].partition("] ")[2]
            if object_type == "search":
                rows_by_panel[title, ""] = self._run_saved_search(saved_object)
            elif object_type == "dashboard":
                for panel_title, rows in self._evaluate_dashboard(saved_object):
                    rows_by_panel[title, panel_title] = rows
        return rows_by_panel

    def _resolve_reference(self, saved_object, name, expected_type):
        (reference,) = (reference for reference in saved_object["references"] if reference["name"] == name)
        assert reference["type"] == expected_type
        return self.objects[expected_type, reference["id"]]

    def _load_data_view(self, saved_object, reference_name):
        """Return the index name and the field types of a data view that `saved_object` refers to."""
        view = self._resolve_reference(saved_object, reference_name, "index-pattern")["attributes"]
        field_types = load_field_types(self.api, view["title"])
        assert "timeFieldName" not in view or field_types[view["timeFieldName"]] == "date"
        return view["title"], field_types

    def _evaluate_dashboard(self, dashboard):
        attributes = dashboard["attributes"]
        for control_id, control in json.loads(attributes["controlGroupInput"]["panelsJSON"]).items():
            _, field_types = self._load_data_view(dashboard, f"controlGroup_{control_id}:optionsListDataView")
            assert field_types[control["explicitInput"]["fieldName"]] == "keyword"
        for panel in json.loads(attributes["panelsJSON"]):
            panel_id = panel["panelIndex"]
            panel_attributes = panel["embeddableConfig"].get("attributes")
            if panel["type"] == "links":
                for link in panel_attributes["links"]:
                    self._resolve_reference(
                        dashboard, f"{panel_id}:{link['destinationRefName']}", "dashboard"
                    )
            elif panel["type"] == "search":
                search = self._resolve_reference(dashboard, f"{panel_id}:{panel['panelRefName']}", "search")
                yield panel["title"], self._run_saved_search(search)
            else:
                state = panel_attributes["state"]
                ((layer_id, layer),) = state["datasourceStates"]["formBased"]["layers"].items()
                view = self._load_data_view(dashboard, f"{panel_id}:indexpattern-datasource-layer-{layer_id}")
                rows = self._evaluate_lens_layer(state, layer_id, layer, *view)
                yield panel["title"] or next(iter(rows[0])), rows

    def _run_saved_search(self, search):
        attributes = search["attributes"]
        search_source = json.loads(attributes["kibanaSavedObjectMeta"]["searchSourceJSON"])
        index, field_types = self._load_data_view(search, search_source["indexRefName"])
        assert set(attributes["columns"]) <= set(field_types)
        body = {
            "query": translate_kql(search_source["query"]["query"], field_types),
            "sort": [{field: order} for field, order in attributes["sort"]],
            "fields": attributes["columns"],
            "_source": False,
        }
        hits = self.api.search(index=index, body=body)["hits"]["hits"]
        return [{field: values[0] for field, values in hit["fields"].items()} for hit in hits]

    def _evaluate_lens_layer(self, state, layer_id, layer, index, field_types):
        columns = layer["columns"]
        column_order = layer["columnOrder"]
        bucket_ids = [id for id in column_order if columns[id]["isBucketed"]]
        assert sorted(column_order) == sorted(columns)
        assert column_order[: len(bucket_ids)] == bucket_ids
        formula_part_ids = {id for column in columns.values() for id in column.get("references", [])}
        visible_ids = [id for id in column_order if id not in formula_part_ids]
        chart = state["visualization"].get("layers", [state["visualization"]])[0]
        assert chart["layerId"] == layer_id
        assert sorted(_iter_accessors(chart)) == sorted(visible_ids)
        metrics = {
            id: _build_metric_aggregation(column, field_types)
            for id, column in columns.items()
            if id not in bucket_ids and "references" not in column
        }
        aggregations = metrics
        for id in reversed(bucket_ids):
            aggregations = {id: _build_bucket_aggregation(columns[id], field_types, metrics, aggregations)}
        body = {"size": 0, "query": translate_kql(state["query"]["query"], field_types), "aggs": aggregations}
        response = self.api.search(index=index, body=body)
        return [
            {
                columns[id]["label"]: keys[id] if id in keys else _compute_column_value(id, columns, bucket)
                for id in visible_ids
            }
            for keys, bucket in _iter_leaf_buckets(response["aggregations"], bucket_ids, {})
        ]


def _iter_accessors(chart):
    """Yield the ids of the columns that `chart` displays."""
    yield from (column_id for key, column_id in chart.items() if key.endswith("Accessor"))
    yield from chart.get("accessors", [])
    yield from (column["columnId"] for column in chart.get("columns", []))


def _build_aggregation(column, field_types):
    aggregation_type, accepted_types = _LENS_OPERATIONS[column["operationType"]]
    assert field_types[column["sourceField"]] in accepted_types, column
    return aggregation_type, {"field": column["sourceField"]}


def _build_metric_aggregation(column, field_types):
    filter_aggregation = {"filter": translate_kql(column.get("filter", {"query": ""})["query"], field_types)}
    if column["operationType"] == "count":
        assert column["sourceField"] == "___records___"
        return filter_aggregation
    aggregation_type, body = _build_aggregation(column, field_types)
    if aggregation_type == "top_hits":
        assert field_types[column["params"]["sortField"]] == "date"
        body = {"size": 1, "sort": [{column["params"]["sortField"]: "desc"}], "_source": [body["field"]]}
    return filter_aggregation | {"aggs": {"inner": {aggregation_type: body}}}


def _build_bucket_aggregation(column, field_types, metrics, subaggregations):
    aggregation_type, body = _build_aggregation(column, field_types)
    params = column["params"]
    if aggregation_type == "date_histogram":
        return {
            aggregation_type: body | {"calendar_interval": f"1{params['interval']}"},
            "aggs": subaggregations,
        }
    if params["orderBy"]["type"] == "column":
        sort_metric = metrics[params["orderBy"]["columnId"]]
    else:
        sort_metric = _build_metric_aggregation(params["orderAgg"], field_types)
    order = {"rank>inner" if "aggs" in sort_metric else "rank": params["orderDirection"]}
    return {
        aggregation_type: body | {"size": params["size"], "order": order},
        "aggs": subaggregations | {"rank": sort_metric},
    }


def _iter_leaf_buckets(parent_bucket, bucket_ids, keys):
    """Yield each innermost bucket of the nested aggregations `bucket_ids`, after its keys by column id."""
    if not bucket_ids:
        yield keys, parent_bucket
        return
    column_id, *nested_ids = bucket_ids
    for bucket in parent_bucket[column_id]["buckets"]:
        key = bucket.get("key_as_string", bucket["key"])
        yield from _iter_leaf_buckets(bucket, nested_ids, keys | {column_id: key})


def _compute_column_value(column_id, columns, bucket):
    column = columns[column_id]
    match column["operationType"]:
        case "formula":
            (math_id,) = column["references"]
            fields = [columns[part_id]["sourceField"] for part_id in columns[math_id]["references"]]
            assert re.findall(r"sum\('(.+?)'\)", column["params"]["formula"]) == fields
            return _compute_column_value(math_id, columns, bucket)
        case "math":
            tree = column["params"]["tinymathAst"]
            assert (tree["name"], tree["args"]) == ("divide", column["references"])
            numerator, denominator = (
                _compute_column_value(part_id, columns, bucket) for part_id in tree["args"]
            )
            return numerator / denominator if denominator else None
        case "count":
            return bucket[column_id]["doc_count"]
        case "last_value":
            return bucket[column_id]["inner"]["hits"]["hits"][0]["_source"].get(column["sourceField"])
        case _:
            return bucket[column_id]["inner"]["value"]
