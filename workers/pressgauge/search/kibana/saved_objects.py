"""Data views and saved searches, in the form that Kibana exports and imports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson

type JsonObject = dict[str, Any]

# Kibana migrates an object forward from this version, and treats an object without one as very old.
_MIGRATION_VERSIONS = {"index-pattern": "8.0.0", "search": "8.0.0", "dashboard": "10.2.0"}
_VIEW_REFERENCE_NAME = "kibanaSavedObjectMeta.searchSourceJSON.index"
_FIELD_FORMATS = {"url": {"id": "url"}, "day": {"id": "date", "params": {"pattern": "YYYY-MM-DD"}}}


@dataclass(frozen=True)
class ObjectNamespace:
    """Derives ids and titles from the index `prefix`, so an install overwrites only its own workspace's objects."""

    prefix: str

    def build_reference(self, object_type: str, key: str, name: str) -> JsonObject:
        """Return a reference called `name` to the saved object with `object_type` and `key`."""
        return {"type": object_type, "id": self.format_id(key), "name": name}

    def format_id(self, key: str) -> str:
        """Return the id of the saved object with `key`."""
        return f"{self.prefix}-{key}"

    def format_title(self, title: str) -> str:
        """Return `title` with the prefix in brackets before it."""
        return f"[{self.prefix}] {title}"

    def build_saved_object(
        self, object_type: str, key: str, attributes: JsonObject, references: Sequence[JsonObject] = ()
    ) -> JsonObject:
        """Return the saved object with `object_type` and `key` that holds `attributes` and `references`."""
        return {
            "type": object_type,
            "id": self.format_id(key),
            "attributes": attributes,
            "references": list(references),
            "coreMigrationVersion": "8.8.0",
            "typeMigrationVersion": _MIGRATION_VERSIONS[object_type],
        }


@dataclass(frozen=True)
class DataView:
    """A data view of the alias PREFIX-`index_kind`. A wildcard would count articles twice during a rebuild."""

    key: str
    title: str
    index_kind: str
    time_field: str | None

    def to_saved_object(self, namespace: ObjectNamespace) -> JsonObject:
        """Return this data view as a saved object in `namespace`."""
        attributes = {
            "name": namespace.format_title(self.title),
            "title": f"{namespace.prefix}-{self.index_kind}",
            "allowNoIndex": True,
            "fieldFormatMap": serialize_json(_FIELD_FORMATS),
        }
        time_attributes = {"timeFieldName": self.time_field} if self.time_field else {}
        return namespace.build_saved_object("index-pattern", self.key, attributes | time_attributes)

    def build_reference(self, namespace: ObjectNamespace, name: str) -> JsonObject:
        """Return a reference called `name` to this data view in `namespace`."""
        return namespace.build_reference("index-pattern", self.key, name)


@dataclass(frozen=True)
class DiscoverSearch:
    """A saved search, sorted by descending `sort_field`. It opens in Discover, and can be a dashboard's panel."""

    key: str
    title: str
    view: DataView
    query: str
    columns: Sequence[str]
    sort_field: str

    def to_saved_object(self, namespace: ObjectNamespace) -> JsonObject:
        """Return this search as a saved object in `namespace`."""
        attributes = {
            "title": namespace.format_title(self.title),
            "description": "",
            "columns": list(self.columns),
            "sort": [[self.sort_field, "desc"]],
            "timeRestore": True,
            "timeRange": {"from": "now-7d/d", "to": "now"},
            **build_search_source(self.query, indexRefName=_VIEW_REFERENCE_NAME),
        }
        references = [self.view.build_reference(namespace, _VIEW_REFERENCE_NAME)]
        return namespace.build_saved_object("search", self.key, attributes, references)


def build_kql_query(query: str) -> JsonObject:
    """Return the KQL text `query` as Kibana's query object."""
    return {"language": "kuery", "query": query}


def build_search_source(query: str, **extra_fields: str) -> JsonObject:
    """Return the attribute in which a saved object stores the KQL text `query` and `extra_fields`."""
    search_source = {"query": build_kql_query(query), "filter": [], **extra_fields}
    return {"kibanaSavedObjectMeta": {"searchSourceJSON": serialize_json(search_source)}}


def serialize_json(value: object) -> str:
    """Return `value` as a JSON string, which is how Kibana stores several attributes."""
    return orjson.dumps(value).decode()


def serialize_ndjson(objects: Sequence[JsonObject]) -> bytes:
    """Return `objects` as newline-delimited JSON, the format that Kibana imports."""
    return b"".join(orjson.dumps(saved_object, option=orjson.OPT_APPEND_NEWLINE) for saved_object in objects)
