"""Runs command lines and records what they print and write. The generator and the tests share it."""

import csv
import io
import json
import os
import re
import shlex
import zipfile
from collections import defaultdict
from contextlib import chdir, nullcontext, suppress
from unittest import mock

from tests.upgrade import internals
from tests.upgrade.comparison import list_key_paths
from tests.upgrade.site_server import WEBHOOK_URL, serve_site

_CRAWLING_COMMANDS = ("run", "source")
_JSON_LINES_COMMANDS = ("categories apply", "events detect", "export", "extract", "score")
_TABLE_COMMANDS = ("events counts", "events table", "skipped")

# Columns whose values the product matches by text.
_STATUS_COLUMNS = {
    "event_detectors": ["variant", "level"],
    "articles": ["corpus", "date_from"],
    "labels": ["name"],
    "pending": ["stage"],
    "removed": ["kind"],
    "scores": ["basis"],
    "sweeps": ["scope"],
    "tags": ["field", "scope"],
    "visits": ["outcome"],
}

# A trigger also sees the rows that a job deletes before it ends, such as those of `pending`.
_CREATE_AUDIT_LOG = """
    CREATE SCHEMA audit;
    CREATE TABLE audit.writes (table_name text, new_row json);
    CREATE FUNCTION audit.log_write() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN INSERT INTO audit.writes VALUES (TG_TABLE_NAME, to_json(NEW)); RETURN NULL; END
    $$
"""
_CREATE_TRIGGER = """
    CREATE TRIGGER audit AFTER INSERT {events} ON "{table}" FOR EACH ROW EXECUTE FUNCTION audit.log_write();
"""


def capture_output(client, release, command_line):
    """Run `command_line` in the release's input directory, and return its parsed output."""
    arguments = shlex.split(command_line.format(output_directory=shlex.quote(str(client.directory))))
    needs_site = arguments[0] in _CRAWLING_COMMANDS or "--send" in arguments
    with (
        serve_site(release.read_json("site")) if needs_site else nullcontext(),
        mock.patch.dict(os.environ, {"PRESSGAUGE_NOTIFY_URLS": WEBHOOK_URL} if "--send" in arguments else {}),
        chdir(release.directory / "inputs"),
    ):
        # The exit code of `doctor` depends on the time since the last nightly run.
        output = client.run_command(*arguments, check=arguments[0] != "doctor")
    if "--json" in arguments:
        return json.loads(output)
    if "--format=csv" in arguments:
        rows = csv.DictReader(io.StringIO(output))
        return [{column: _parse_cell(cell) for column, cell in row.items()} for row in rows]
    if command_line.startswith(_JSON_LINES_COMMANDS):
        return [json.loads(line) for line in output.split("\n") if line]
    if command_line.startswith(_TABLE_COMMANDS):
        header = next(line for line in output.splitlines() if "  " in line)
        return dict.fromkeys(re.split(r"\s{2,}", header.strip()))
    return None


def capture_writes(client, release, command_lines):
    """Run `command_lines` in order. Return the key paths of their outputs and the formats that they stored."""
    client.execute_sql(_CREATE_AUDIT_LOG)
    client.execute_sql(
        "".join(
            # Other updates repeat values that the release wrote. `crawls.health` is set by an update only.
            _CREATE_TRIGGER.format(table=table, events="OR UPDATE" if table == "crawls" else "")
            for table in client.list_columns()
        )
    )
    with internals.record_lock_names() as lock_names:
        outputs = {line: capture_output(client, release, line) for line in command_lines}
    formats = defaultdict(set)
    for table, row in client.execute_sql("SELECT table_name, new_row FROM audit.writes"):
        for column, value in row.items():
            is_status = column in _STATUS_COLUMNS.get(table, ())
            formats[f"{table}.{column}"] |= {str(value)} if is_status else _describe_format(value)
    return {
        "outputs": {line: sorted(list_key_paths(output)) for line, output in outputs.items()},
        "columns": {column: sorted(names) for column, names in sorted(formats.items()) if names},
        "locks": sorted(lock_names),
    }


def _parse_cell(cell):
    return float(cell) if re.fullmatch(r"-?\d+\.\d+(e-\d+)?", cell) else cell


def _describe_format(value):
    """Return the key paths of a JSON value, or the ordered keys of an npz file, whose hash is a model id."""
    if isinstance(value, str) and value.startswith(r"\x" + b"PK\3\4".hex()):
        return {" ".join(zipfile.ZipFile(io.BytesIO(bytes.fromhex(value[2:]))).namelist())}
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            value = json.loads(value)
    # The keys of `cues` are lemmas that training selects.
    return {path for path in list_key_paths(value) if ".cues." not in path}
