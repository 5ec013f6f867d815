"""Loads, saves and deletes one article's event labels. The next training or nightly run learns from them."""

from pressgauge.features.events.jobs import queries
from pressgauge.jobs.annotation.article_labels import load_stored_article
from pressgauge.jobs.results.reading import resolve_article_id
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import labels


def load_article_labels(workspace: Workspace, article_id: str) -> tuple[list[str], dict[str, float | None]]:
    """Return the names of the enabled events, and by event name the labels that `article_id` has for them."""
    event_names = [name for name, is_enabled in queries.load_enabled_states(workspace).items() if is_enabled]
    label_names = [labels.EVENT_PREFIX + name for name in event_names]
    targets = labels.load_article_labels(
        workspace.database, label_names, load_stored_article(workspace, article_id)
    )
    return event_names, {name.removeprefix(labels.EVENT_PREFIX): target for name, target in targets.items()}


def save_article_label(
    workspace: Workspace, event_name: str, article_reference: str, *, reports_event: bool
) -> None:
    """Save whether a stored article reports `event_name`. `article_reference` is its id, an id prefix or its URL."""
    label_name = labels.EVENT_PREFIX + queries.require_event(workspace, event_name)
    article = load_stored_article(workspace, article_reference)
    labels.save_article_label(workspace.database, label_name, article, float(reports_event))


def delete_article_label(workspace: Workspace, event_name: str, article_id: str) -> None:
    """Delete the labels that `article_id` has for `event_name`."""
    label_name = labels.EVENT_PREFIX + queries.require_event(workspace, event_name)
    labels.delete_document_labels(workspace.database, label_name, resolve_article_id(workspace, article_id))
