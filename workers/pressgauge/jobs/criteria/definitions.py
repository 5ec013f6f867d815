"""Adds, changes and removes criteria, without overwriting another user's concurrent edit."""

from collections.abc import Mapping
from typing import Any

from pressgauge.articles import hash_strings
from pressgauge.config import settings_file
from pressgauge.config.criteria import Criterion, validate_setting_name
from pressgauge.config.settings import Settings
from pressgauge.errors import UserError
from pressgauge.jobs.workspace import Workspace


def compute_etag(setting: object) -> str:
    """Return a hash of `setting`, or "" for None. A form sends it back, so that a concurrent edit is detected."""
    return "" if setting is None else hash_strings(repr(setting))


def check_etag(name: str, setting: object, expected_etag: str) -> None:
    """Raise UserError unless the `setting` called `name` has `expected_etag`.

    An empty `expected_etag` means that the setting must not exist.
    """
    if compute_etag(setting) == expected_etag:
        return
    if not expected_etag:
        raise UserError(f"The name {name!r} already exists; choose another name.")
    raise UserError(
        f"Somebody {'removed' if setting is None else 'changed'} {name} after you opened it, so nothing was saved; "
        "open it again in another tab, and repeat your change there."
    )


def normalize_name(raw_name: str) -> str:
    """Return `raw_name` with its words joined by underscores, validated as the name of a setting."""
    return validate_setting_name("_".join(raw_name.split()))


def build_criterion(workspace: Workspace, name: str, fields: Mapping[str, Any]) -> Criterion:
    """Return the criterion `name` with `fields` replaced, without saving it. Raise UserError if it is invalid.

    The other fields keep their stored values, so a form need not send them all.
    """
    stored_criterion = workspace.settings.criteria.get(name, Criterion())
    return settings_file.validate_document(Criterion, {**dict(stored_criterion), **fields}, "The criterion")


def save_criterion(workspace: Workspace, name: str, criterion: Criterion, expected_etag: str = "") -> None:
    """Store `criterion` as `name`. Raise UserError unless the stored one has `expected_etag` (empty if new)."""

    def compute_changes(settings: Settings) -> dict[str, Any]:
        check_etag(name, settings.criteria.get(name), expected_etag)
        return {"criteria": settings.criteria | {name: criterion}}

    workspace.edit_settings(compute_changes)


def remove_criterion(workspace: Workspace, name: str, expected_etag: str) -> None:
    """Remove the criterion `name`. Its ratings and labels stay, and apply again if the name returns.

    Raise UserError if it does not have `expected_etag`, is part of a class, or is the only criterion.
    """

    def compute_changes(settings: Settings) -> dict[str, Any]:
        check_etag(name, settings.criteria.get(name), expected_etag)
        if class_names := [
            class_name for class_name, score_class in settings.classes.items() if name in score_class.criteria
        ]:
            raise UserError(f"{name} is part of the class {class_names[0]}; take it out of that class first.")
        if list(settings.criteria) == [name]:
            raise UserError(f"{name} is the only criterion; add another first.")
        return {
            "criteria": {
                criterion_name: criterion
                for criterion_name, criterion in settings.criteria.items()
                if criterion_name != name
            }
        }

    workspace.edit_settings(compute_changes)
