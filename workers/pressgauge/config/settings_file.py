"""Reads and rewrites `pressgauge.toml`, keeping the analyst's comments and layout."""

import re
import tomllib
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence
from difflib import SequenceMatcher
from functools import lru_cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel, TypeAdapter, ValidationError

from pressgauge.atomic_files import write_private_file
from pressgauge.config.servers import ServerSettings
from pressgauge.config.settings import Settings
from pressgauge.errors import UserError

SETTINGS_FILE_NAME = "pressgauge.toml"
MAX_SETTINGS_FILE_BYTES = 10_000_000  # 20,000 sources take a fifth of it

_SERVERS_TABLE_PATTERN = re.compile(r"(?ms)^\[servers\](.*?)(?=^\[|\Z)")

# A table is looked up again for each edit: an edit invalidates tomlkit's proxy for a non-contiguous table.
type _TableGetter = Callable[[], MutableMapping[str, Any]]


class SettingsFile(Settings):
    """The contents of `pressgauge.toml`: the shared settings, and those of this machine."""

    revision: int = 0  # of the settings in Postgres that this copy started from
    servers: ServerSettings = ServerSettings()

    @property
    def settings(self) -> Settings:
        """The settings that Postgres stores: all but `revision` and `servers`."""
        return Settings(**{key: getattr(self, key) for key in Settings.model_fields})


def create_settings_file(path: Path) -> None:
    """Write the starter settings to `path`, with mode 0600, since a database password may be added later."""
    write_private_file(path, files(__package__).joinpath("starter.toml").read_text(encoding="utf-8"))


def read_settings_file(path: Path) -> SettingsFile:
    """Return the validated contents of `path`. Raise UserError if it is too large, malformed or invalid."""
    if path.stat().st_size > MAX_SETTINGS_FILE_BYTES:
        raise UserError(
            f"{path} is over {MAX_SETTINGS_FILE_BYTES:,} bytes, too large for settings; shorten its lists."
        )
    try:
        return _parse_settings(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}; correct that line.") from None
    except RecursionError, ValueError:
        raise UserError(
            f"{path} has a value nested too deeply, or a number that is too long; remove it."
        ) from None


def read_server_settings(path: Path) -> ServerSettings:
    """Return the `[servers]` table of `path`, even if the rest of the file is invalid."""
    table_match = _SERVERS_TABLE_PATTERN.search(path.read_text(encoding="utf-8-sig", errors="replace"))
    return validate_document(ServerSettings, tomllib.loads(table_match[1] if table_match else ""), str(path))


@lru_cache(maxsize=4)  # the workbench reads the file for every page
def _parse_settings(text: str, origin: str) -> SettingsFile:
    return validate_document(SettingsFile, tomllib.loads(text), origin)


def validate_document[Model: BaseModel](
    model_type: type[Model], document: Mapping[str, Any], origin: str
) -> Model:
    """Return `document` as an instance of `model_type`.

    Raise UserError for the first validation error, in one line that names `origin` and the path of the key.
    """
    try:
        return model_type.model_validate(document)
    except ValidationError as error:
        first_error = error.errors()[0]
    key_path = ".".join(
        str(part + 1 if isinstance(part, int) else part) for part in first_error["loc"] if part != "[key]"
    )
    if first_error["type"] == "value_error":
        message = str(first_error["ctx"]["error"])
    elif "[key]" in first_error["loc"]:
        message = "a name is letters, digits and underscores, starting with a letter; rename it"
    else:
        message = f"{first_error['msg'].replace('Input', 'the value')}; correct it"
    location = f"{origin}: {key_path}" if key_path else origin
    raise UserError(f"{location}: {message}{'' if message[-1] in '.?' else '.'}")


def update_settings_file(path: Path, **changes: Any) -> None:
    """Set the top-level keys in `changes` in the file at `path`, rewriting only the lines that differ."""
    old_settings = read_settings_file(path)
    new_settings = old_settings.model_copy(update=changes)
    old_text = path.read_text(encoding="utf-8-sig")
    document = tomlkit.parse(old_text)
    _merge_table(lambda: document, dict(old_settings), dict(new_settings))
    write_private_file(path, _restore_comments(tomlkit.dumps(document), old_text))


def _merge_table(
    get_table: _TableGetter, old_values: Mapping[str, Any], new_values: Mapping[str, Any]
) -> None:
    """Apply the differences between `old_values` and `new_values` to the TOML table that `get_table` returns."""
    for key in {**old_values, **new_values}:
        old_value = old_values.get(key)
        new_value = new_values.get(key)
        if new_value == old_value:
            continue
        if new_value is None:
            get_table().pop(key, None)
        elif isinstance(new_value, dict | BaseModel) and old_value is not None and key in get_table():
            get_subtable = partial(_get_subtable, get_table, key)
            _merge_table(get_subtable, dict(old_value), dict(new_value))
            # The order of the keys is significant, as for criteria.
            if isinstance(new_value, dict) and key in get_table() and list(get_subtable()) != list(new_value):
                get_table()[key] = {name: get_subtable()[name] for name in new_value}
        elif isinstance(new_value, list) and key in get_table() and old_value and new_value:
            _merge_list(get_table()[key], old_value, new_value)
        else:
            get_table()[key] = _serialize_value(new_value)


def _get_subtable(get_table: _TableGetter, key: str) -> Any:
    return get_table()[key]


def _merge_list(toml_array: MutableSequence[Any], old_items: list[Any], new_items: list[Any]) -> None:
    """Apply the differences between `old_items` and `new_items` to `toml_array`."""
    opcodes = SequenceMatcher(None, list(map(repr, old_items)), list(map(repr, new_items))).get_opcodes()
    for operation, old_start, old_end, new_start, new_end in reversed(opcodes):
        if operation == "equal":
            continue
        if old_end - old_start == new_end - new_start == 1 and isinstance(new_items[new_start], BaseModel):
            get_table = partial(toml_array.__getitem__, old_start)
            _merge_table(get_table, dict(old_items[old_start]), dict(new_items[new_start]))
            continue
        for index, item in enumerate(new_items[new_start:new_end], start=old_end):
            toml_array.insert(index, _serialize_value(item))
        for index in reversed(range(old_start, old_end)):
            del toml_array[index]


def _restore_comments(new_text: str, old_text: str) -> str:
    """Return `new_text` with the comment lines of `old_text` that it lost, unless that would change a value.

    tomlkit treats the comments below a table as part of it, and deletes them with it.
    """
    old_lines = old_text.splitlines()
    new_lines = new_text.splitlines()
    if {line for line in old_lines if line.startswith("#")} <= set(new_lines):
        return new_text
    merged_lines = []
    opcodes = SequenceMatcher(None, old_lines, new_lines).get_opcodes()
    for operation, old_start, old_end, new_start, new_end in opcodes:
        merged_lines += new_lines[new_start:new_end]
        if operation != "equal":
            merged_lines += [line for line in old_lines[old_start:old_end] if line.startswith("#")]
    merged_text = "\n".join(merged_lines) + "\n"
    return merged_text if tomllib.loads(merged_text) == tomllib.loads(new_text) else new_text


def _serialize_value(value: Any) -> Any:
    return TypeAdapter(Any).dump_python(value, mode="json", exclude_defaults=True)
