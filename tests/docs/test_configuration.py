"""The configuration page and the code agree on every setting, variable and default."""

import re
import tomllib
from typing import get_args, get_origin

from pydantic import BaseModel

from pressgauge.config.servers import ServerSettings
from pressgauge.config.settings_file import SettingsFile
from pressgauge.jobs.workspace import Workspace, create_workspace
from tests.docs.manual_parser import REPOSITORY_ROOT, get_manual_page

TABLE_ROWS = get_manual_page("configuration").table_rows
INTERNAL_VARIABLES = {"PRESSGAUGE_SERVER_MARK"}  # Pressgauge sets these for its own processes


def iter_defaults(model, table=""):
    for name, field in model.model_fields.items():
        field_types = [field.annotation, *get_args(field.annotation)]
        nested_model = next(
            (
                field_type
                for field_type in field_types
                if isinstance(field_type, type) and issubclass(field_type, BaseModel)
            ),
            None,
        )
        if nested_model:
            yield from iter_defaults(
                nested_model, f"{table}{name}.{'NAME.' * (get_origin(field.annotation) is dict)}"
            )
        elif field.is_required():
            yield table + name, "required"
        else:
            yield table + name, "none" if field.default in (None, "", [], {}) else field.default


def test_every_setting_is_listed_with_its_default():
    documented = {}
    for heading, row in TABLE_ROWS:
        if "Setting" in row:
            table = heading.strip("`[]") + "." if heading.startswith("`") else ""
            default = row["Default"]
            value = (
                tomllib.loads(f"value = {default.strip('`')}")["value"]
                if default.startswith("`")
                else default
            )
            documented[table + row["Setting"].strip("`")] = value
    assert documented == dict(iter_defaults(SettingsFile))


def test_a_server_setting_has_a_variable_just_where_the_page_says(tmp_path, monkeypatch):
    create_workspace(tmp_path)
    for name in ServerSettings.model_fields:
        value = "1234" if name.endswith(("_port", "_prefix")) else "http://127.0.0.1:1"
        monkeypatch.setenv(f"PRESSGAUGE_{name.upper()}", value)
    servers = Workspace(tmp_path).servers
    overridden = {
        name: f"`PRESSGAUGE_{name.upper()}`"
        for name, value in servers
        if value != getattr(ServerSettings(), name)
    }
    rows = [row for heading, row in TABLE_ROWS if heading == "`[servers]`"]
    assert {row["Setting"].strip("`"): row["Variable"] for row in rows if row["Variable"]} == overridden


def test_every_other_variable_is_listed_with_its_default():
    paths = [
        path
        for directory in ("workers", "dags", "plugins")
        for path in (REPOSITORY_ROOT / directory).rglob("*.py")
    ]
    source = "".join(path.read_text() for path in [*paths, REPOSITORY_ROOT / "docker-compose.yml"])
    documented = {
        row["Variable"].strip("`"): row["Default"].strip("`") for _, row in TABLE_ROWS if row.get("Variable")
    }
    server_variables = {f"PRESSGAUGE_{name.upper()}" for name in ServerSettings.model_fields}

    used_variables = set(re.findall(r"\bPRESSGAUGE_[A-Z][A-Z_]+", source))
    documented_variables = {name for name in documented if name.startswith("PRESSGAUGE_")}
    assert used_variables - server_variables - INTERNAL_VARIABLES == documented_variables - server_variables

    dag_source = (REPOSITORY_ROOT / "dags/pressgauge_defaults.py").read_text()
    dag_defaults = re.findall(r'"(PRESSGAUGE_\w+)"\) or "?(\w+)"?\)?$', dag_source, re.M)
    compose_defaults = re.findall(r"\$\{(\w+):-([^}]+)\}", source)
    assert dag_defaults
    assert compose_defaults
    assert {*dag_defaults, *compose_defaults} <= set(documented.items())
