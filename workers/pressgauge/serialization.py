"""The keys under which dataclass fields are stored and printed as JSON.

A field's key is its name, unless it declares `field(metadata={"alias": KEY})`. Stored and printed keys never
change, so a field that is renamed keeps its key that way. Pydantic's `TypeAdapter` reads the same metadata, and
writes it when given `by_alias=True`.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import orjson


def to_record(instance: Any) -> dict[str, Any]:
    """Return the field values of the dataclass `instance` by key. Nested dataclasses are not converted."""
    return {key: getattr(instance, name) for key, name in _map_keys_to_names(instance).items()}


def from_record[Instance](dataclass_type: type[Instance], record: Mapping[str, Any]) -> Instance:
    """Return the instance of `dataclass_type` for which `to_record` gives `record`."""
    names = _map_keys_to_names(dataclass_type)
    return dataclass_type(**{names[key]: value for key, value in record.items()})


def dump_json(value: object, option: int = 0) -> bytes:
    """Return `value` as JSON, with dataclass fields under their keys. `option` takes orjson's flags."""
    return orjson.dumps(value, default=to_record, option=option | orjson.OPT_PASSTHROUGH_DATACLASS)


def _map_keys_to_names(dataclass_or_instance: Any) -> dict[str, str]:
    return {field.metadata.get("alias", field.name): field.name for field in fields(dataclass_or_instance)}
