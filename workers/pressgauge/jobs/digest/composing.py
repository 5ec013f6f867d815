"""Computes the digest of a day against the two weeks before it, or of a longer period against the previous one."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta
from math import ceil
from statistics import median
from typing import Protocol

from more_itertools import chunked

from pressgauge.analysis.spikes import MIN_DAYS
from pressgauge.articles import NEWS_CORPUS, Period
from pressgauge.errors import UserError
from pressgauge.feature_registry import Hook, load_hooks
from pressgauge.jobs.digest import changes, gaps
from pressgauge.jobs.digest.alerts import SavedSearchResult, run_saved_searches
from pressgauge.jobs.digest.changes import HIGH_SCORE_THRESHOLD
from pressgauge.jobs.digest.window import Window
from pressgauge.jobs.results.reading import require_active_version
from pressgauge.jobs.scoring import aggregates
from pressgauge.jobs.workspace import Workspace
from pressgauge.report.datatypes import (
    DateRange,
    Digest,
    DigestRanking,
    LinkedCount,
    SearchAlert,
    Section,
    VolumeBar,
)
from pressgauge.report.rendering import render_page as render_page
from pressgauge.report.rendering import render_summary as render_summary
from pressgauge.store import digests, filter_values
from pressgauge.store.digests import DigestScope

# The features' sections come before these.
SECTIONS: list[Callable[[Window], Section]] = [
    changes.build_rising_topics_section,
    changes.build_outlet_changes_section,
]

MAX_DIGEST_DAYS = 3660
_MAX_RANKING_ARTICLES = 7
_MAX_ALERT_ARTICLES = 5
_REPRINT_OVERFETCH_FACTOR = 20  # articles loaded for each one shown, because reprints are collapsed
_MAX_BARS_PER_RANGE = 20  # applies to the baseline and to the digest's date range separately


class DigestHook(Protocol):
    """A feature's `digest` module."""

    def build_section(self, window: Window) -> Section:
        """Return the feature's section of the digest of `window`."""


def compute_digest(workspace: Workspace, period: Period = Period(), corpus: str = NEWS_CORPUS) -> Digest:
    """Return the digest of `corpus` for `period`. `create_window` describes the defaults and the errors."""
    return build_digest(create_window(workspace, period, corpus))


def list_corpora(workspace: Workspace) -> list[str]:
    """Return the corpora that a digest can cover, the news corpus first."""
    version = require_active_version(workspace)
    aggregates.update_aggregates(workspace)
    corpora = filter_values.list_corpora(workspace.database, version.id)
    return sorted(corpora, key=lambda corpus: corpus != NEWS_CORPUS)


def create_window(workspace: Workspace, period: Period = Period(), corpus: str = NEWS_CORPUS) -> Window:
    """Update the daily aggregates, and return the window of `corpus` for `period`.

    `period.last` defaults to the last complete day that has articles, and `period.first` to that last day.
    Raise UserError if no last day can be found, or if the period is too long or its year is implausible.
    """
    version = require_active_version(workspace)
    today = datetime.now(version.settings.zone_info).date()

    def find_last_day(max_day: date) -> date | None:
        scope = DigestScope(version, corpus, Period(period.first, max_day))
        return digests.find_last_day(workspace.database, scope)

    last_day = period.last or find_last_day(today - timedelta(days=1)) or find_last_day(today) or period.first
    if last_day is None:
        raise UserError(
            f"The corpus {corpus!r} has no dated article; name another with --corpus, or import some with dates."
        )
    date_range = DateRange(period.first or last_day, last_day)
    if len(date_range) > MAX_DIGEST_DAYS or not 1000 <= last_day.year < 9000:
        raise UserError(
            f"A digest covers up to {MAX_DIGEST_DAYS:,} days; check the years of its first and last day."
        )
    aggregates.update_aggregates(workspace)
    return Window(workspace, version, corpus, date_range)


def build_digest(window: Window, *, finalized_only: bool = False) -> Digest:
    """Return the digest of `window`. `finalized_only` omits the matches that arrived after `finalize_alerts`."""
    date_range = window.date_range
    settings = window.version.settings
    search_results, search_gaps = run_saved_searches(window)
    counts_by_day = window.counts_by_day
    baseline_counts = [counts_by_day[day] for day in window.baseline_range.days if counts_by_day[day]]
    article_count = sum(counts_by_day[day] for day in date_range.days)
    hooks: dict[str, DigestHook] = load_hooks(Hook.DIGEST)
    sections = [
        changes.build_spikes_section(window, search_results),
        *(hook.build_section(window) for hook in hooks.values()),
        *(build_section(window) for build_section in SECTIONS),
    ]
    if not (article_count and baseline_counts) or sum(map(bool, counts_by_day.values())) <= MIN_DAYS:
        message = "Too few days have articles to compare."
        sections = [
            replace(section, empty_message=message) if section.needs_baseline else section
            for section in sections
        ]
    baseline_article_count = None
    if baseline_counts:
        baseline_article_count = median(baseline_counts) if len(date_range) == 1 else sum(baseline_counts)
    return Digest(
        date_range=date_range,
        baseline_range=window.baseline_range,
        timezone=settings.timezone,
        version_id=window.version.id,
        version_created_at=window.version.created_at.astimezone(settings.zone_info),
        gaps=[*gaps.detect_gaps(window), *search_gaps],
        unconfirmed_source_count=gaps.count_unconfirmed_sources(window),
        articles=LinkedCount(article_count, window.build_selection()),
        baseline_article_count=baseline_article_count,
        empty_baseline_day_count=len(window.baseline_range) - len(baseline_counts),
        outlet_count=sum(max(counts) >= date_range.first for counts in window.counts_by_outlet.values()),
        volume_bars=_build_volume_bars(window),
        search_count=len(search_results),
        alerts=[
            alert
            for search_result in search_results
            if (alert := _build_alert(window, search_result, finalized_only))
        ],
        rankings=[_build_ranking(window, score_name) for score_name in settings.classes or settings.criteria],
        sections=sections,
    )


def _build_ranking(window: Window, score_name: str) -> DigestRanking:
    shares = window.compute_high_score_shares([score_name])
    top_ids = digests.list_top_article_ids(
        window.workspace.database,
        window.build_scope(window.date_range),
        score_name,
        _MAX_RANKING_ARTICLES * _REPRINT_OVERFETCH_FACTOR,
    )
    selection = window.build_selection(at_least={score_name: HIGH_SCORE_THRESHOLD})
    return DigestRanking(
        score_name=score_name,
        high_articles=LinkedCount(shares.count_hits(0), selection),
        high_share=shares.compute_share(0),
        baseline_high_share=shares.compute_baseline_share(0),
        top_articles=window.load_digest_articles(top_ids, _MAX_RANKING_ARTICLES, score_name),
    )


def _build_alert(
    window: Window, search_result: SavedSearchResult, finalized_only: bool
) -> SearchAlert | None:
    """Return the alert of one saved search, or None if it has no match to report."""
    period = window.date_range.period
    reported_matches = [
        match for match in search_result.matches if match.reported_on and match.reported_on in period
    ]
    alerting_matches = reported_matches if finalized_only else search_result.list_alerting_matches()
    current_ids = [match.id for match in alerting_matches if match.day in period]
    if current_ids and not finalized_only:
        # The count must agree with its link, which also finds the matches of days below the threshold.
        current_ids = [match.id for match in search_result.matches if match.day in period]
    late_ids = [match.id for match in reported_matches if match.day not in period]
    if not (current_ids or late_ids):
        return None
    # Late matches are ranked separately, because the link to the period's matches does not show them.
    top_articles = []
    for ids in (current_ids, late_ids):
        top_ids = digests.rank_article_ids(
            window.workspace.database, window.version, ids, _MAX_ALERT_ARTICLES * _REPRINT_OVERFETCH_FACTOR
        )
        top_articles += window.load_digest_articles(top_ids, _MAX_ALERT_ARTICLES)
    selection = window.build_selection(query=search_result.search.query, corpus=None)
    matches = LinkedCount(len(current_ids), selection)
    return SearchAlert(search_result.name, matches, len(late_ids), top_articles)


def _build_volume_bars(window: Window) -> list[VolumeBar]:
    high_counts = Counter[date]()
    for aggregate in window.daily_aggregates:
        if aggregate.score_name == window.version.settings.default_score_name:
            high_counts[aggregate.day] += aggregate.high_count
    bars = []
    for date_range in (window.baseline_range, window.date_range):
        for days in chunked(date_range.days, ceil(len(date_range) / _MAX_BARS_PER_RANGE)):
            bar_range = DateRange(days[0], days[-1])
            article_count = sum(window.counts_by_day[day] for day in days)
            articles = LinkedCount(article_count, window.build_selection(period=bar_range.period))
            bars.append(VolumeBar(bar_range, articles, sum(high_counts[day] for day in days)))
    return bars
