"""Runs the saved searches for a digest, and decides which digest reports each match."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

from pressgauge.articles import Period
from pressgauge.config.saved_searches import SavedSearch
from pressgauge.errors import PressgaugeError
from pressgauge.jobs import indexing
from pressgauge.jobs.digest.window import BASELINE_DAYS, Window
from pressgauge.jobs.results import filters
from pressgauge.report.datatypes import CoverageGap
from pressgauge.results import Selection
from pressgauge.search import queries
from pressgauge.search.query_translator import list_field_conditions
from pressgauge.store import alerts
from pressgauge.store.alerts import SavedSearchMatch

# An article that is older than this when it is stored comes from an archive, and raises no alert.
MAX_ARTICLE_AGE = timedelta(days=BASELINE_DAYS)


@dataclass(frozen=True)
class SavedSearchResult:
    """A saved search with its matches in a digest's date range and in the days before it."""

    name: str
    search: SavedSearch
    matches: list[SavedSearchMatch]

    def list_alerting_matches(self) -> list[SavedSearchMatch]:
        """Return the matches of the days whose match count reaches the search's threshold."""
        counts_by_day = Counter(match.day for match in self.matches)
        return [match for match in self.matches if counts_by_day[match.day] >= self.search.threshold]

    def list_unreported_matches(self, day: date) -> list[SavedSearchMatch]:
        """Return the matches that the digest of `day` must report: those of that day, and late ones."""
        return [
            match
            for match in self.list_alerting_matches()
            if match.reported_on is None and (match.day == day or match.is_watched)
        ]


def run_saved_searches(window: Window) -> tuple[list[SavedSearchResult], list[CoverageGap]]:
    """Run every saved search for `window`, and return the results and the coverage gaps.

    A search that fails becomes a gap, so it does not block the digest. A later digest reports its matches.
    """
    workspace = window.workspace
    searches = workspace.settings.searches
    score_names = window.version.settings.score_names
    first_day = min(window.baseline_range.first, window.date_range.first - MAX_ARTICLE_AGE)
    period = Period(first_day, window.date_range.last)
    try:
        if searches:
            indexing.sync_index_for_reading(workspace)
    except PressgaugeError as error:
        return [], [CoverageGap("Saved searches", f"not run: {error}")]
    search_results = []
    gaps = []
    for name, search in searches.items():
        gap_subject = f"The saved search {name}"
        try:
            selection = Selection(search.query, period)
            with workspace.index.client.translate_errors():
                if queries.depends_on_scores(selection, score_names):
                    indexing.wait_for_indexed_scores(workspace, timeout_seconds=0)
                ids = queries.fetch_matching_ids(workspace.index, selection, score_names)
        except PressgaugeError as error:
            gaps.append(CoverageGap(gap_subject, f"not run: {error}"))
        else:
            matches = alerts.load_matches(workspace.database, window.version.id, name, search.query, ids)
            search_results.append(SavedSearchResult(name, search, matches))
            gaps += [
                CoverageGap(gap_subject, f"no topic is called {topic!r} any more; save it again")
                for topic in _list_unknown_topics(window, search.query)
            ]
    return search_results, gaps


def finalize_alerts(window: Window) -> None:
    """Record which matches the digest of the last day of `window` reports, unless that is recorded already.

    Matches that arrive afterwards go to the next digest.
    """
    workspace = window.workspace
    day = window.date_range.last
    with workspace.database.acquire_lock("alerts"):
        if alerts.is_digest_finalized(workspace.database, day):
            return
        if workspace.settings.searches:
            indexing.try_sync_index(workspace)  # waits for a rebuild to end
        search_results, _ = run_saved_searches(window)
        reported_ids = {
            search_result.name: [match.id for match in search_result.list_unreported_matches(day)]
            for search_result in search_results
        }
        queries_by_name = {name: search.query for name, search in workspace.settings.searches.items()}
        alerts.finalize_digest(workspace.database, day, window.version.id, queries_by_name, reported_ids)


def _list_unknown_topics(window: Window, query: str) -> list[str]:
    """Return the `topic:` values in `query` that are neither the name nor the id of an active topic."""
    conditions = list_field_conditions(query, window.version.settings.score_names)
    query_topics = [value for field, value in conditions if field == "topic" and not value.endswith("*")]
    if not query_topics:
        return []
    names_by_id = filters.load_topic_names(window.workspace, window.version)
    known_topics = {topic.casefold() for topic in (*names_by_id, *names_by_id.values())}
    return [topic for topic in query_topics if topic.casefold() not in known_topics]
