"""Detects why a digest may be missing articles, so that a gap in collection is not read as a quiet day."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta

from pressgauge.analysis.volume_drops import detect_low_volume_days
from pressgauge.config.sources import SourceSettings
from pressgauge.jobs.collecting import coverage
from pressgauge.jobs.collecting.health import HealthState, SourceHealth, load_source_health
from pressgauge.jobs.digest.window import Window
from pressgauge.report.datatypes import CoverageGap, DateRange
from pressgauge.report.formatting import UNNAMED_OUTLET_LABEL, format_count, format_day_list
from pressgauge.store import crawls, digests
from pressgauge.store.source_days import DayState

_ONE_DAY = timedelta(days=1)


def detect_gaps(window: Window) -> list[CoverageGap]:
    """Return the coverage gaps of `window`: those of the whole corpus, then one for each affected outlet."""
    settings = window.workspace.settings
    date_range = window.date_range
    sources = [source for source in settings.sources if not source.paused]
    paused_outlets = {
        settings.outlets.get_outlet(source.name) for source in settings.sources if source.paused
    }
    days_by_url = coverage.load_coverage(window.workspace, sources, date_range.first, date_range.last)
    failures_by_url = crawls.load_failures(window.workspace.database, date_range.first, date_range.last)
    causes_by_outlet: dict[str, list[str]] = {}
    for source, health in zip(sources, load_source_health(window.workspace, sources), strict=True):
        source_errors = _describe_source_errors(
            window, source, days_by_url[source.url], health, failures_by_url.get(source.url)
        )
        causes_by_outlet.setdefault(settings.outlets.get_outlet(source.name), []).extend(source_errors)

    # A day whose volume dropped in the whole corpus is reported once, and not again for each outlet.
    days = [day for day in date_range.days if window.counts_by_day[day] and day < window.today]
    has_several_outlets = len(window.counts_by_outlet) > 1
    corpus_drops = _detect_volume_drops(window, window.counts_by_day, days) if has_several_outlets else {}
    normal_days = [day for day in days if day not in corpus_drops]
    for outlet, counts in window.counts_by_outlet.items():
        outlet_drops = _detect_volume_drops(window, counts, normal_days)
        if outlet_drops and (outlet in causes_by_outlet or outlet not in paused_outlets):
            causes_by_outlet.setdefault(outlet, []).append(_format_volume_drop(window, counts, outlet_drops))

    gaps = list(_detect_corpus_gaps(window, sources))
    if corpus_drops:
        cause = _format_volume_drop(window, window.counts_by_day, corpus_drops)
        gaps.append(CoverageGap("All outlets", cause, window.build_selection()))
    for outlet, causes in sorted(causes_by_outlet.items()):
        if causes:
            has_articles = outlet in window.counts_by_outlet
            selection = window.build_selection(sources=[outlet], corpus=None) if has_articles else None
            cause = "; ".join(dict.fromkeys(causes))
            gaps.append(CoverageGap(outlet or UNNAMED_OUTLET_LABEL, cause, selection))
    return gaps


def count_unconfirmed_sources(window: Window) -> int:
    """Return the number of sources for which not every day of `window` is recorded as complete.

    This includes what `detect_gaps` does not report: paused sources, and days before a source's record began.
    """
    sources = [source for source in window.workspace.settings.sources if source.corpus == window.corpus]
    date_range = window.date_range
    days_by_url = coverage.load_coverage(window.workspace, sources, date_range.first, date_range.last)
    return sum(
        sum(day.state is DayState.COMPLETE for day in days_by_url[source.url]) < len(date_range)
        for source in sources
    )


def _detect_corpus_gaps(window: Window, sources: Sequence[SourceSettings]) -> Iterator[CoverageGap]:
    database = window.workspace.database
    date_range = window.date_range
    last_day = date_range.last
    today = window.today
    if empty_days := [day for day in date_range.days if not window.counts_by_day[day] and day < today]:
        yield CoverageGap("All outlets", f"no article {format_day_list(empty_days)}")
    if last_day >= today:
        yield CoverageGap("This day" if len(date_range) == 1 else "This period", "not over yet")
    elif (
        any(source.corpus == window.corpus for source in sources)
        and last_day < today - _ONE_DAY
        and digests.find_last_day(database, window.build_scope(DateRange(last_day, today))) == last_day
    ):
        yield CoverageGap("Collection", "no later day has any article; check `pressgauge source list`")
    if (unscored_count := digests.count_unscored_articles(database, window.build_scope(date_range))) > 0:
        yield CoverageGap("Scoring", f"{format_count(unscored_count, 'article')} still waiting, and left out")


def _describe_source_errors(
    window: Window,
    source: SourceSettings,
    days: Sequence[coverage.SourceDay],
    health: SourceHealth,
    failure: str | None,
) -> Iterator[str]:
    """Yield the reasons why articles of `source` may be absent from `window`, whose recorded days are `days`.

    `health` describes the last crawl, so it is ignored for a window that ends before yesterday. `failure` is the
    error of the window's crawls, which is the only evidence for days from before an upgrade added the record.
    """
    if description := coverage.describe_gaps(day for day in days if day.day < window.today):
        yield description
    elif window.date_range.last >= window.today - _ONE_DAY:
        if not health.crawled_at:
            yield "never crawled"
        # A source that has long been inactive has no baseline volume, so no volume drop would report it.
        elif health.state in (HealthState.BLOCKED, HealthState.BROKEN) or (
            health.state is HealthState.QUIET and _is_source_inactive(window, source)
        ):
            yield f"{health.state}: {health.cause}"
    elif failure and not days:
        yield f"its crawl failed: {failure}"


def _is_source_inactive(window: Window, source: SourceSettings) -> bool:
    """Return whether `source` belongs to the corpus of `window` and has no article in its last week."""
    counts = window.counts_by_outlet.get(window.version.settings.outlets.get_outlet(source.name), Counter())
    cutoff_day = window.date_range.last - timedelta(weeks=1)
    return source.corpus == window.corpus and all(day < cutoff_day for day in counts)


def _detect_volume_drops(window: Window, counts: Counter[date], days: Sequence[date]) -> dict[date, float]:
    """Return the expected article count for each of `days` on which `counts` is abnormally low."""
    first_day = min(counts)
    baseline_days = [
        day for day in window.baseline_range.days if window.counts_by_day[day] and day >= first_day
    ]
    return detect_low_volume_days(counts, baseline_days, days)


def _format_volume_drop(window: Window, counts: Counter[date], expected_counts: Mapping[date, float]) -> str:
    actual_count = sum(counts[day] for day in expected_counts)
    count_text = f"only {format_count(actual_count, 'article')}" if actual_count else "no article"
    days_text = f" {format_day_list(list(expected_counts))}" if len(window.date_range) > 1 else ""
    return f"{count_text}{days_text}, against {sum(expected_counts.values()):,.0f} as a rule"
