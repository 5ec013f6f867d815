"""The digest hook: how many stories reported each event, in which outlets and on which days."""

from collections import Counter
from datetime import date

from pressgauge.articles import Period
from pressgauge.features.events import store
from pressgauge.features.events.jobs import queries
from pressgauge.jobs.digest.window import Window
from pressgauge.report.datatypes import LinkedCount, Section, ShareChange
from pressgauge.report.formatting import UNNAMED_OUTLET_LABEL, format_count, format_short_date

_MAX_OUTLETS_SHOWN = 5
_MAX_DAYS_SHOWN = 3


def build_section(window: Window) -> Section:
    """Return the section on the enabled events that articles reported in `window`."""
    active_detectors = store.load_active_detectors(window.workspace.database)
    settings = window.workspace.settings.events
    event_names = [
        name
        for name in sorted(active_detectors)
        if active_detectors[name].is_applied and (name not in settings or settings[name].on)
    ]
    changes_by_event = [_build_event_changes(window, name) for name in event_names]
    # Every event's total comes first, since a chat message shows only the first few lines.
    totals = [change for changes in changes_by_event for change in changes[:1]]
    breakdowns = [change for changes in changes_by_event for change in changes[1:]]
    empty_message = (
        f"No article was flagged as {' or '.join(event_names)}."
        if event_names
        else "No event is being looked for."
    )
    return Section("Events", totals + breakdowns, empty_message, needs_baseline=False)


def _build_event_changes(window: Window, event_name: str) -> list[ShareChange]:
    """Return the event's total in `window`, then its top outlets and its top days; nothing if it has no article."""
    workspace = window.workspace
    date_range = window.date_range
    query = f"event: {event_name}"
    statistics = queries.compute_event_statistics(workspace, event_name, date_range.period, window.corpus)
    if not statistics.article_count:
        return []
    mentions = queries.load_event_mentions(workspace, event_name, window.full_range.period, window.corpus)
    label = event_name.replace("_", " ")

    def count_mentions_by_day(outlet: str | None = None) -> Counter[date]:
        return Counter(
            mention.day for mention in mentions if mention.day and outlet in (None, mention.source)
        )

    shares = window.compute_shares([count_mentions_by_day()])
    top_mention = max(
        (mention for mention in mentions if mention.day and mention.day >= date_range.first),
        key=lambda mention: mention.probability,
    )
    outlet_count = len(statistics.by_outlet)
    summary = f"{_format_story_count(statistics.story_count)} in {format_count(outlet_count, 'outlet')}"
    total_change = shares.build_change(
        0,
        label,
        summary,
        window.build_selection(query=query),
        window.find_example_article([top_mention.article_id]),
    )
    changes = [total_change]
    if outlet_count > 1:
        for counts in statistics.by_outlet[:_MAX_OUTLETS_SHOWN]:
            outlet = counts.outlet or ""
            outlet_shares = window.compute_shares(
                [count_mentions_by_day(outlet)], [window.counts_by_outlet.get(outlet, {})]
            )
            changes.append(
                outlet_shares.build_change(
                    0,
                    f"{label} in {outlet or UNNAMED_OUTLET_LABEL}",
                    _format_story_count(counts.story_count),
                    window.build_selection(query=query, sources=[outlet]),
                )
            )
    if len(date_range) > 1:
        for counts in sorted(statistics.by_day, key=lambda counts: -counts.story_count)[:_MAX_DAYS_SHOWN]:
            day = counts.day or date_range.first
            selection = window.build_selection(query=query, period=Period(day, day))
            share = counts.article_count / max(counts.article_count, window.counts_by_day[day])
            changes.append(
                ShareChange(
                    f"{label} on {format_short_date(day)}",
                    _format_story_count(counts.story_count),
                    LinkedCount(counts.article_count, selection),
                    share,
                    total_change.baseline_share,
                )
            )
    return changes


def _format_story_count(story_count: int) -> str:
    return format_count(story_count, "new story", "new stories")
