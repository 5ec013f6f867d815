"""Import of many sources from a file or a starter list."""

from dataclasses import dataclass
from pathlib import Path

from pressgauge.config.sources import MAX_SOURCES, SourceSettings
from pressgauge.errors import UserError
from pressgauge.importers.file_import import BadRow
from pressgauge.importers.source_lists import STARTER_LISTS, read_sources
from pressgauge.jobs.collecting.sources import append_sources, build_source
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import removal


@dataclass(frozen=True)
class SourceImportResult:
    """What the import of a source list added."""

    new_count: int
    existing_count: int
    error_messages: list[str]  # one per invalid row


def load_starter_lists() -> dict[str, list[str]]:
    """Return the outlet names in each starter list, by the name of the list."""
    return {
        name: [row.name for row in read_sources(path) if not isinstance(row, BadRow)]
        for name, path in STARTER_LISTS.items()
    }


def import_source_list(workspace: Workspace, name_or_path: str) -> SourceImportResult:
    """Add the sources in `name_or_path`: an OPML file, a table or a starter list. Invalid rows are only reported.

    Raise UserError if there is no such list, or if it has no valid row or more than `MAX_SOURCES` rows.
    """
    is_starter_list = name_or_path.lower() in STARTER_LISTS and not Path(name_or_path).is_file()
    path = STARTER_LISTS[name_or_path.lower()] if is_starter_list else Path(name_or_path)
    if not path.is_file():
        raise UserError(
            f"There is no file {name_or_path}; name one, or a starter list: {', '.join(STARTER_LISTS)}."
        )
    sources: list[SourceSettings] = []
    error_messages: list[str] = []
    blocked_outlets = removal.load_blocked_outlets(workspace.database)
    for row in read_sources(path):
        if len(sources) + len(error_messages) == MAX_SOURCES:
            raise UserError(f"{path} lists over {MAX_SOURCES:,} sources; split them among workspaces.")
        try:
            if isinstance(row, BadRow):
                raise UserError(row.reason)
            fields = row.fields | {"verified": not is_starter_list}
            sources.append(build_source(row.url, row.name, fields, blocked_outlets))
        except UserError as error:
            error_messages.append(f"{row.location}: {error}")
    if not sources:
        first_error = f" ({error_messages[0]})" if error_messages else ""
        raise UserError(f"{path} lists no source that can be used{first_error}; check the file.")
    new_count = append_sources(workspace, sources)
    return SourceImportResult(new_count, len(sources) - new_count, error_messages)
