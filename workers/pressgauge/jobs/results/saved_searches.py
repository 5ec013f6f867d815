"""Adds, edits and removes the saved searches in the settings."""

from typing import Any

from pressgauge.config.criteria import validate_setting_name
from pressgauge.config.saved_searches import SavedSearch
from pressgauge.config.settings import Settings
from pressgauge.errors import UserError, suggest_choice
from pressgauge.jobs.results import filters
from pressgauge.jobs.results.topics import require_active_topic
from pressgauge.jobs.workspace import Workspace
from pressgauge.results import Selection, build_field_condition
from pressgauge.search import queries
from pressgauge.store import alerts, topics


def save_search(
    workspace: Workspace, name: str, query: str, threshold: int = 1, *, replace: bool = False
) -> None:
    """Save `query` as the search `name`, which alerts on a day with at least `threshold` matches.

    Raise UserError if the name or query is invalid, or if a different search has that name and `replace` is false.
    """
    validate_setting_name(name)

    def build_update(settings: Settings) -> dict[str, Any]:
        queries.validate_query(query, settings.score_names)
        if not query.strip():
            raise UserError("The query is empty; give the words to search for.")
        existing = settings.searches.get(name)
        if existing and not replace and (existing.query, existing.threshold) != (query.strip(), threshold):
            raise UserError(f"The saved search {name!r} exists; choose another name, or add --replace.")
        return {"searches": settings.searches | {name: {"query": query, "threshold": threshold}}}

    workspace.edit_settings(build_update)


def save_selection(workspace: Workspace, name: str, selection: Selection, threshold: int) -> None:
    """Save `selection`, without its period, as the search `name` with `threshold`.

    The name of its topic is pinned, as if a user had chosen it, so that the search still matches after a refit.
    """
    if selection.topic:
        version, language, topic_number = require_active_topic(workspace, selection.topic)
        topics.pin_topic_name(workspace.database, version.model_ids[language], topic_number)
    save_search(workspace, name, filters.build_alert_query(workspace, selection), threshold)


def remove_search(workspace: Workspace, name: str) -> None:
    """Remove the saved search `name`. Raise UserError if there is none."""

    def build_update(settings: Settings) -> dict[str, Any]:
        if name not in settings.searches:
            hint = suggest_choice(name, list(settings.searches)) if settings.searches else "none is saved."
            raise UserError(f"There is no saved search {name!r}; {hint}")
        return {"searches": {key: search for key, search in settings.searches.items() if key != name}}

    workspace.edit_settings(build_update)


def rename_topic_in_searches(workspace: Workspace, old_name: str, new_name: str) -> None:
    """Replace the topic name `old_name` with `new_name` in the query of every saved search."""
    old_condition = build_field_condition("topic", old_name)
    new_condition = build_field_condition("topic", new_name)

    def rewrite_query(search: SavedSearch) -> SavedSearch:
        return search.model_copy(update={"query": search.query.replace(old_condition, new_condition)})

    def build_update(settings: Settings) -> dict[str, Any]:
        return {"searches": {name: rewrite_query(search) for name, search in settings.searches.items()}}

    workspace.edit_settings(build_update)
    alerts.rewrite_watch_queries(workspace.database, old_condition, new_condition)
