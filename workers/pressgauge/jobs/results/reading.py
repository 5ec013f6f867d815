"""Finds and reads scored articles."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Protocol

from more_itertools import chunked

from pressgauge.config.settings import Settings
from pressgauge.errors import UserError, suggest_choice
from pressgauge.feature_registry import Hook, load_hooks
from pressgauge.jobs import indexing
from pressgauge.jobs.results.outlet_names import check_outlets
from pressgauge.jobs.workspace import Workspace
from pressgauge.results import DailyMatchCount, Result, Selection
from pressgauge.search import queries
from pressgauge.search.index import SearchIndex
from pressgauge.store import aliases, articles, reprints, results, scoring_versions
from pressgauge.store.database import Database
from pressgauge.store.scoring_versions import ScoringVersion

log = logging.getLogger(__name__)

RESULT_BATCH_SIZE = 2000
MIN_ID_PREFIX_LENGTH = 4
INDEX_TIMEOUT_SECONDS = 15  # how long a search waits for new scores to be indexed
NO_ARTICLES_MESSAGE = (
    "This workspace has no articles; `pressgauge import` a file, or `pressgauge source add` a site and `run`."
)


class WorkspaceStatus(StrEnum):
    """Whether a workspace has scored articles to show."""

    EMPTY = "empty"  # it has no articles
    UNSCORED = "unscored"  # it has articles, but no active scoring version
    READY = "ready"


@dataclass(frozen=True)
class SearchResults:
    """One page of the results of a search."""

    total_count: int  # entries on all pages: articles, or reprint groups if reprints are collapsed
    score_name: str  # the score to show beside each result
    results: list[Result]
    article_count: int  # all matching articles, including reprints


@dataclass(frozen=True)
class ArticleDetails:
    """An article with its earlier revisions, its reprints, and what each feature has found in it."""

    article: Result
    revisions: list[articles.ArticleRevision]
    reprints: list[Result]
    feature_details: dict[str, Any]  # by feature name


class ArticleHook(Protocol):
    """A feature's `article` module."""

    def load_article_details(self, database: Database, article: Result) -> Any:
        """Return what the feature has found in `article`. `show --json` prints it under the feature's name."""

    def format_article_details(self, details: Any) -> list[str]:
        """Return the lines that `show` prints for `details`."""


def require_active_version(workspace: Workspace) -> ScoringVersion:
    """Return the active scoring version of `workspace`, and log a warning if it is provisional or stale.

    Raise UserError if the workspace has no articles, or if nothing is scored.
    """
    if not articles.has_articles(workspace.database):
        raise UserError(NO_ARTICLES_MESSAGE)
    version = scoring_versions.find_active_version(workspace.database)
    if version is None:
        raise UserError("Nothing is scored yet; run `pressgauge run`.")
    if version.topics_only:
        log.warning("These scores are by topics only, until `pressgauge run` has encoded a large import")
    elif version.settings.serialize_scoring_settings() != workspace.settings.serialize_scoring_settings():
        log.warning("These scores are from before the settings changed; `pressgauge rescore` applies them")
    return version


def search_articles(
    workspace: Workspace,
    selection: Selection,
    score_name: str | None = None,
    limit: int = 20,
    offset: int = 0,
    *,
    collapse_reprints: bool = False,
) -> SearchResults:
    """Return up to `limit` articles of `selection`, starting at `offset`, the highest on `score_name` first.

    Without `score_name`, sort by relevance, or by the default score if there is no query. With `collapse_reprints`,
    the best match of a reprint group represents it. Raise UserError for an invalid selection or score name.
    """
    version = require_active_version(workspace)
    settings = version.settings
    displayed_score_name = settings.validate_score_name(score_name or settings.default_score_name)
    sort_score_name = score_name if selection.query.strip() else displayed_score_name
    _check_selection(workspace, settings, selection)
    selection = resolve_headline_filter(workspace, selection)
    with _open_synced_index(workspace, selection, settings, needs_scores=bool(sort_score_name)) as index:
        hits = queries.search_articles(
            index,
            selection,
            settings.score_names,
            sort_score_name,
            limit,
            offset,
            collapse_reprints=collapse_reprints,
        )
    page_results = results.load_results(workspace.database, version.id, settings, hits.ids)
    return SearchResults(hits.entry_count, displayed_score_name, page_results, hits.article_count)


def count_matches_by_day(workspace: Workspace, selection: Selection) -> list[DailyMatchCount]:
    """Return the daily match counts of `selection`, oldest first.

    A day without any article is omitted, so that a gap in collection is not read as a day without matches.
    """
    version = require_active_version(workspace)
    _check_selection(workspace, version.settings, selection)
    with _open_synced_index(workspace, selection, version.settings) as index:
        return queries.count_matches_by_day(
            index, resolve_headline_filter(workspace, selection), version.settings.score_names
        )


def apply_saved_search(workspace: Workspace, selection: Selection, name: str) -> Selection:
    """Return `selection` narrowed to the matches of the saved search `name`.

    Raise UserError if there is no such search, or if either query is invalid.
    """
    searches = workspace.settings.searches
    _, active_settings = workspace.load_active_settings()
    if name not in searches:
        hint = suggest_choice(name, list(searches)) if searches else "add [searches.NAME] to pressgauge.toml."
        raise UserError(f"There is no saved search {name!r}; {hint}")
    saved_query = searches[name].query
    # Validated separately, so that an error's position refers to the text that the user typed.
    try:
        queries.validate_query(saved_query, active_settings.score_names)
    except UserError as error:
        raise UserError(f"The saved search {name} cannot be run. {error}") from None
    queries.validate_query(selection.query, active_settings.score_names)
    query = f"({saved_query}) AND ({selection.query})" if selection.query.strip() else saved_query
    return replace(selection, query=query)


def every_match(workspace: Workspace, selection: Selection) -> tuple[Settings, Iterator[Result]]:
    """Return the settings of the active scores, and an iterator over all articles of `selection`, oldest first.

    The search index is used only if `selection` has a query. Raise UserError for an invalid selection.
    """
    database = workspace.database
    if not articles.has_articles(database):
        raise UserError(NO_ARTICLES_MESSAGE)
    if selection.query:
        require_active_version(workspace)
    version_id, settings = workspace.load_active_settings()
    _check_selection(workspace, settings, selection)
    if selection.query:
        with _open_synced_index(workspace, selection, settings) as index:
            matching_ids = queries.fetch_matching_ids(index, selection, settings.score_names)
        selection = replace(selection, ids=list(matching_ids))
    ids = results.select_article_ids(database, version_id, settings, selection)
    result_batches = (
        results.load_results(database, version_id, settings, id_batch)
        for id_batch in chunked(ids, RESULT_BATCH_SIZE)
    )
    return settings, (result for batch in result_batches for result in batch)


def resolve_article_id(workspace: Workspace, reference: str) -> str:
    """Return the id of the article whose id, id prefix or URL is `reference`. Raise UserError unless there is one."""
    if "/" in reference:
        prefix = aliases.find_article_id(workspace.database, reference) or ""
    else:
        prefix = reference.strip().lower()
    ids = (
        articles.find_ids_by_prefix(workspace.database, prefix) if len(prefix) >= MIN_ID_PREFIX_LENGTH else []
    )
    if len(ids) != 1:
        cause = "More than one article's id starts with" if ids else "No article has the id or URL"
        raise UserError(f"{cause} {reference!r}; copy an id from `pressgauge search`.")
    return ids[0]


def load_article_details(workspace: Workspace, reference: str) -> ArticleDetails:
    """Return the details of the article whose id, id prefix or URL is `reference`, or raise UserError."""
    database = workspace.database
    article_id = resolve_article_id(workspace, reference)
    version_id, settings = workspace.load_active_settings()
    (article,) = results.load_results(database, version_id, settings, [article_id])
    reprint_ids = sorted(reprints.load_group_members(database, [article.story_id]).keys() - {article_id})
    hooks: dict[str, ArticleHook] = load_hooks(Hook.ARTICLE)
    return ArticleDetails(
        article,
        articles.load_earlier_revisions(database, article_id),
        results.load_results(database, version_id, settings, reprint_ids),
        {name: hook.load_article_details(database, article) for name, hook in hooks.items()},
    )


def resolve_headline_filter(workspace: Workspace, selection: Selection) -> Selection:
    """Return `selection` with `ids` set to the articles that have its `headline` lemma, if it has one.

    Call it before several searches with one selection, so that the ids are loaded only once.
    """
    if not selection.headline or selection.ids is not None:
        return selection
    version_id, settings = workspace.load_active_settings()
    ids = results.select_article_ids(workspace.database, version_id, settings, selection)
    return replace(selection, ids=ids)


def load_workspace_status(workspace: Workspace) -> WorkspaceStatus:
    """Return whether `workspace` has articles, and whether they are scored."""
    if not articles.has_articles(workspace.database):
        return WorkspaceStatus.EMPTY
    has_scores = scoring_versions.load_active_state(workspace.database).version_id
    return WorkspaceStatus.READY if has_scores else WorkspaceStatus.UNSCORED


@contextmanager
def _open_synced_index(
    workspace: Workspace, selection: Selection, settings: Settings, *, needs_scores: bool = False
) -> Iterator[SearchIndex]:
    """Yield the synced index. Wait for the active scores first if `needs_scores`, or if `selection` uses them."""
    indexing.sync_index_for_reading(workspace)
    with workspace.index.client.translate_errors():
        if needs_scores or queries.depends_on_scores(selection, settings.score_names):
            indexing.wait_for_indexed_scores(workspace, INDEX_TIMEOUT_SECONDS)
        yield workspace.index


def _check_selection(workspace: Workspace, settings: Settings, selection: Selection) -> None:
    """Raise UserError for an invalid query, score name or outlet, so that a typo does not give an empty result."""
    queries.validate_query(selection.query, settings.score_names)
    for score_name in selection.at_least:
        settings.validate_score_name(score_name)
    if selection.sources:
        check_outlets(workspace, settings, selection.sources)
