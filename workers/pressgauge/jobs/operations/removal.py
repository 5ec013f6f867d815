"""Permanently deletes an article or an outlet from Postgres and the index, and adds it to the blocklist."""

from more_itertools import chunked, map_reduce

from pressgauge.analysis.m4a.evidence import join_title_and_lead
from pressgauge.articles import hash_strings, list_url_ids
from pressgauge.errors import UserError, suggest_choice
from pressgauge.jobs import indexing
from pressgauge.jobs.preprocessing import reprints
from pressgauge.jobs.preprocessing.evidence import format_distribution_key
from pressgauge.jobs.results.reading import resolve_article_id
from pressgauge.jobs.scoring import aggregates
from pressgauge.jobs.scoring.versions import MODEL_BUILD_LOCK
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import filter_values, removal
from pressgauge.store import reprints as stored_reprints

DELETE_BATCH_SIZE = 5000


def remove_article(workspace: Workspace, reference: str) -> None:
    """Block and delete the article whose id, id prefix or URL is `reference`. Raise UserError if there is none."""
    article_id = resolve_article_id(workspace, reference)
    removal.add_to_blocklist(workspace.database, "article", [article_id])
    _delete_articles(workspace, [article_id])


def remove_outlet(workspace: Workspace, name: str) -> int:
    """Block the outlet `name` and its aliases, and delete its sources and articles. Return the article count.

    Raise UserError if the outlet is unknown.
    """
    database = workspace.database
    settings = workspace.settings
    known_names = {*filter_values.list_sources(database), *(source.name for source in settings.sources)}
    aliases = _get_outlet_aliases(workspace, name)
    # A blocked outlet counts as known, so that an interrupted removal can be repeated.
    if aliases.isdisjoint(known_names | removal.load_blocked_outlets(database)):
        raise UserError(f"There is no outlet {name!r}; {suggest_choice(name, sorted(known_names))}")
    source_urls = [source.url for source in settings.sources if source.name in aliases]
    removal.add_to_blocklist(database, "outlet", aliases)
    removal.delete_crawl_data(database, aliases, source_urls)
    workspace.edit_settings(
        lambda latest_settings: {
            "sources": [source for source in latest_settings.sources if source.name not in aliases]
        }
    )
    article_ids = removal.list_article_ids(database, aliases)
    # Each article is blocked too, because an import could add it again under another outlet name.
    removal.add_to_blocklist(database, "article", article_ids, outlet=settings.outlets.get_outlet(name))
    _delete_articles(workspace, article_ids)
    return len(article_ids)


def undo_removal(workspace: Workspace, reference: str, *, is_outlet: bool) -> None:
    """Unblock `reference`: an outlet name if `is_outlet`, else an article's full id or URL.

    Nothing is restored, but it can be crawled or imported again. Raise UserError if it was not blocked.
    """
    database = workspace.database
    if is_outlet:
        aliases = _get_outlet_aliases(workspace, reference)
        unblocked_count = removal.remove_from_blocklist(database, "outlet", aliases)
    else:
        keys = list_url_ids(reference) if "/" in reference else [reference]
        article_ids = set(removal.load_removed_ids(database, keys).values())
        unblocked_count = removal.remove_from_blocklist(database, "article", article_ids)
    if not unblocked_count:
        raise UserError(
            f"{reference!r} was not removed; give an article's full id or URL, or --outlet and a name."
        )


def _get_outlet_aliases(workspace: Workspace, name: str) -> set[str]:
    """Return the outlet that `name` belongs to, and every name that the settings merge into it."""
    outlet_settings = workspace.settings.outlets
    outlet = outlet_settings.get_outlet(name)
    return {outlet, *outlet_settings.merge.get(outlet, [])}


def _delete_articles(workspace: Workspace, article_ids: list[str]) -> None:
    """Delete `article_ids`, then update their reprint groups, the daily aggregates and the index."""
    database = workspace.database
    outlet_settings = workspace.settings.outlets
    with database.acquire_lock(MODEL_BUILD_LOCK), database.acquire_lock(reprints.REPRINT_LOCK):
        for batch in chunked(article_ids, DELETE_BATCH_SIZE):
            with database.open_transaction():
                removal.block_other_copies(database, batch)
                removal.queue_deletion(database, batch)
                group_ids = set(stored_reprints.load_group_ids(database, batch).values())
                vector_keys = _compute_vector_keys(removal.load_all_revisions(database, batch))
                removal.delete_articles(database, batch, vector_keys)
                remaining_members = stored_reprints.load_group_members(database, group_ids).values()
                groups = map_reduce(remaining_members, lambda member: member.group_id).values()
                reprints.assign_reprint_groups(database, outlet_settings, groups)
    aggregates.update_aggregates(workspace)
    indexing.sync_index_if_built(workspace)


def _compute_vector_keys(revisions: list[tuple[str, int, str, str]]) -> list[str]:
    """Return the keys of the cached topic distribution and the cached embedding of each of `revisions`."""
    return [
        key
        for article_id, revision, title, text in revisions
        for key in (
            format_distribution_key(article_id, revision),
            hash_strings(join_title_and_lead(title, text)),
        )
    ]
