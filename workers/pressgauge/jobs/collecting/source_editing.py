"""Edits of a source's settings that keep its history and its articles together."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from pressgauge.articles import hash_strings, normalize_url
from pressgauge.config.outlets import OutletSettings
from pressgauge.config.settings import Settings
from pressgauge.config.sources import SourceSettings
from pressgauge.errors import BusyError, UserError
from pressgauge.jobs.collecting import coverage, sources
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import articles, polls, removal, source_history


def compute_fingerprint(source: SourceSettings) -> str:
    """Return a hash of the settings of `source` for `edit_source`. Pausing the source does not change it."""
    return hash_strings(source.model_dump_json(exclude={"paused"}))


def edit_source(
    workspace: Workspace, url: str, fingerprint: str, changes: Mapping[str, Any]
) -> SourceSettings:
    """Set the fields in `changes` on the source at `url`, and return it. None restores a field's default.

    Its history follows a changed URL, and its articles a changed name. Its incomplete days are tried
    again. Raise UserError if a value is invalid or `fingerprint` is stale, and BusyError if the URL changes during
    a crawl.
    """
    database = workspace.database
    old_source = _require_unchanged_source(workspace.settings.sources, url, fingerprint)
    fields = {**dict(old_source), **changes}
    new_source = sources.build_source(
        fields.pop("url"), fields.pop("name"), fields, removal.load_blocked_outlets(database)
    )
    has_moved = new_source.url != old_source.url
    if has_moved and database.is_locked(sources.get_host_lock_name(old_source)):
        raise BusyError(f"{old_source.name} is being crawled; change its URL when that crawl has ended.")
    outlets = workspace.settings.outlets
    other_outlets = {
        outlets.get_outlet(source.name) for source in workspace.settings.sources if source != old_source
    }
    # A name that another source uses stays that outlet's, so that an edit never joins or empties an outlet.
    should_rename_outlet = (
        new_source.name != old_source.name
        and other_outlets.isdisjoint(map(outlets.get_outlet, (old_source.name, new_source.name)))
        and old_source.name in articles.count_articles_by_source(database)
    )

    def build_changes(settings: Settings) -> dict[str, Any]:
        current_source = _require_unchanged_source(settings.sources, url, fingerprint)
        other_sources = [source for source in settings.sources if source != current_source]
        for source in other_sources if has_moved else []:
            if normalize_url(source.url) == normalize_url(new_source.url):
                raise UserError(f"{new_source.url} is monitored already, as {source.name}; give another URL.")
        replacement = new_source.model_copy(update={"paused": current_source.paused})
        outlets = settings.outlets
        if should_rename_outlet:  # groups and saved searches may still have the former name
            outlets = _rename_outlet(outlets, old_source.name, new_source.name)
        return {
            "sources": [replacement if source == current_source else source for source in settings.sources],
            "outlets": outlets,
        }

    workspace.edit_settings(build_changes)
    if has_moved:
        source_history.move_source_history(database, old_source.url, new_source.url)
    if should_rename_outlet:
        source_history.rename_source(database, old_source.name, new_source.name)
    coverage.reopen_days(workspace, new_source)
    polls.schedule_polls(database, {new_source.url: datetime.now(UTC)})
    return new_source


def _require_unchanged_source(
    all_sources: Sequence[SourceSettings], url: str, fingerprint: str
) -> SourceSettings:
    for source in all_sources:
        if source.url == url and compute_fingerprint(source) == fingerprint:
            return source
    raise UserError(
        "The source was changed or removed after this form was opened; open it again, then redo the edit."
    )


def _rename_outlet(outlets: OutletSettings, old_name: str, new_name: str) -> OutletSettings:
    """Return `outlets` with every name of the outlets of `old_name` and `new_name` merged into `new_name`."""
    merge = dict(outlets.merge)
    names = [
        name
        for outlet in dict.fromkeys(map(outlets.get_outlet, (old_name, new_name)))
        for name in (outlet, *merge.pop(outlet, []))
    ]
    merge[new_name] = [name for name in names if name != new_name]
    return OutletSettings(merge=merge, groups=outlets.groups)
