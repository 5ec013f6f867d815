from dataclasses import dataclass, field

import orjson
from pydantic import TypeAdapter

from pressgauge.serialization import dump_json, from_record, to_record


@dataclass(frozen=True)
class Report:
    name: str
    row_count: int = field(metadata={"alias": "rows"})


def test_a_field_is_stored_under_its_alias_and_read_back():
    assert to_record(Report("import", 3)) == {"name": "import", "rows": 3}
    assert from_record(Report, {"rows": 3, "name": "import"}) == Report("import", 3)


def test_nested_dataclasses_get_the_same_keys_as_from_pydantic():
    reports = {"latest": [Report("import", 3)]}
    expected = TypeAdapter(dict[str, list[Report]]).dump_json(reports, by_alias=True)
    assert dump_json(reports) == expected
    assert orjson.loads(expected) == {"latest": [{"name": "import", "rows": 3}]}
