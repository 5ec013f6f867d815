"""The names of the outlets that have articles."""

from collections.abc import Sequence

from pressgauge.config.settings import Settings
from pressgauge.errors import UserError, suggest_choice
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import filter_values


def list_outlet_names(workspace: Workspace, settings: Settings) -> list[str]:
    """Return the sorted names of the outlets that have articles, with sources merged as `settings` says."""
    return sorted(set(map(settings.outlets.get_outlet, filter_values.list_sources(workspace.database))))


def check_outlets(workspace: Workspace, settings: Settings, names: Sequence[str]) -> None:
    """Raise UserError unless each of `names` is an outlet that has articles."""
    known_names = list_outlet_names(workspace, settings)
    for name in names:
        if name not in known_names:
            raise UserError(f"No article is from {name!r}; {suggest_choice(name, known_names)}")
