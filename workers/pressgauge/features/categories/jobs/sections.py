"""Lists the publishers' sections, and edits the settings that merge them into categories or exclude them."""

from collections.abc import Sequence
from typing import Any

from pressgauge.analysis.categories.sections import SectionAssignment, assign_sections, normalize_section_name
from pressgauge.config.categories import CategorySettings
from pressgauge.config.settings import Settings
from pressgauge.errors import UserError
from pressgauge.features.categories import store
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas

_DEMO_MERGES = {
    "World": ["international", "europe", "asia", "middleeast", "africa", "americas"],
    "Economy": ["business"],
    "Science and technology": ["science", "technology", "tech"],
    "Politics": [],
    "Sport": ["football", "golf", "tennis", "motorsport"],
    "Entertainment": ["arts"],
    "Health": [],
}
_DEMO_EXCLUDED_SECTIONS = ["uk", "us", "society", "defense"]


def list_sections(workspace: Workspace) -> dict[str, list[SectionAssignment]]:
    """Return by language each section of `workspace`, with the category that the next training would give it.

    Preprocess any pending articles first.
    """
    lemmatization.preprocess_articles(workspace)
    database = workspace.database
    settings = workspace.settings.categories
    return {
        language: assignments
        for language in lemmas.count_articles_by_language(database)
        if (assignments := assign_sections(store.count_section_articles(database, language), settings))
    }


def merge_sections(workspace: Workspace, category: str, names: Sequence[str]) -> None:
    """Merge `names` into `category`, from the next training on. A name is a section or a merged category."""
    _reassign_sections(workspace, names, category.strip())


def exclude_sections(workspace: Workspace, names: Sequence[str]) -> None:
    """Exclude `names` from the categories, from the next training on. A name is a section or a merged category."""
    _reassign_sections(workspace, names, None)


def merge_demo_sections(workspace: Workspace) -> None:
    """Merge and exclude the sections of the demo's outlets, if `workspace` has the default category settings."""
    if (settings := workspace.settings.categories) == CategorySettings():
        _update_category_settings(
            workspace, merge=_DEMO_MERGES, leave_out=_DEMO_EXCLUDED_SECTIONS + settings.leave_out
        )


def _reassign_sections(workspace: Workspace, names: Sequence[str], category: str | None) -> None:
    """Move `names` to `category`, or to `leave_out` if it is None. A merged category moves with its sections."""
    settings = workspace.settings.categories
    moved_keys = set(map(normalize_section_name, [*names, category] if category else names))
    moved_categories = [name for name in settings.merge if normalize_section_name(name) in moved_keys]
    moved_names = [*names, *(section for name in moved_categories for section in settings.merge[name])]
    moved_keys |= set(map(normalize_section_name, moved_names))
    if "" in moved_keys:
        raise UserError("A section's or category's name needs a letter or a digit; correct it.")

    def drop_moved_sections(sections: Sequence[str]) -> list[str]:
        return [section for section in sections if normalize_section_name(section) not in moved_keys]

    merges = {
        name: drop_moved_sections(sections)
        for name, sections in settings.merge.items()
        if name not in moved_categories
    }
    excluded_sections = drop_moved_sections(settings.leave_out)
    if category is None:
        excluded_sections = moved_names + excluded_sections
    else:
        merges[category] = sorted(set(moved_names))
    _update_category_settings(workspace, merge=merges, leave_out=excluded_sections)


def _update_category_settings(workspace: Workspace, **changes: Any) -> None:
    def build_changes(settings: Settings) -> dict[str, Any]:
        return {"categories": dict(settings.categories) | changes}

    workspace.edit_settings(build_changes)
