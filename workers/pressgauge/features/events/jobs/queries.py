"""Read-only queries about events: the flagged articles, their evidence sentences, and their counts.

A story, in these results and in the commands' output, is a reprint group: one article with its reprints.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache

from more_itertools import map_reduce, unique_everseen

from pressgauge.analysis.events.examples import STARTER_NAMES
from pressgauge.articles import NEWS_CORPUS, Period
from pressgauge.errors import UserError, suggest_choice
from pressgauge.features.events import store
from pressgauge.features.events.store import DetectorVersion, EventMention, EventQuote
from pressgauge.jobs.results import outlet_names
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import articles, labels, results


@dataclass(frozen=True)
class EventSummary:
    """The state of one event. `active_version` is None until it is trained."""

    name: str
    is_enabled: bool = field(metadata={"alias": "on"})
    label_count: int = field(metadata={"alias": "labels"})
    flagged_article_count: int = field(metadata={"alias": "articles"})
    active_version: DetectorVersion | None = field(metadata={"alias": "detector"})


@dataclass(frozen=True)
class FlaggedArticle:
    """The article of a story that has the highest probability."""

    id: str
    day: date | None
    outlet: str
    headline: str
    url: str | None
    probability: float
    sentences: list[EventQuote]
    reprint_count: int = field(metadata={"alias": "reprints"})


@dataclass(frozen=True)
class FlaggedArticlePage:
    """One page of flagged stories."""

    total_story_count: int = field(metadata={"alias": "stories"})
    articles: list[FlaggedArticle] = field(metadata={"alias": "results"})


@dataclass(frozen=True)
class EventCount:
    """The flagged stories and articles of one day, one outlet, or one outlet on one day."""

    day: date | None  # None in a count of all days
    outlet: str | None  # None in a count of all outlets
    story_count: int = field(metadata={"alias": "stories"})
    article_count: int = field(metadata={"alias": "articles"})


@dataclass(frozen=True)
class EventStatistics:
    """One event's counts in a period. Undated articles are excluded from all but `undated_article_count`."""

    name: str
    story_count: int = field(metadata={"alias": "stories"})
    article_count: int = field(metadata={"alias": "articles"})
    undated_article_count: int = field(metadata={"alias": "undated"})
    by_day: list[EventCount]
    by_outlet: list[EventCount]  # the most stories first
    by_day_and_outlet: list[EventCount]


def load_enabled_states(workspace: Workspace) -> dict[str, bool]:
    """Return whether each event of `workspace` is enabled, by name in alphabetical order.

    An event exists if it has a starter, settings, labels or an active detector.
    """
    database = workspace.database
    settings = workspace.settings.events
    event_names = {
        *STARTER_NAMES,
        *settings,
        *labels.count_event_labels(database),
        *store.load_active_detectors(database),
    }
    return {name: name not in settings or settings[name].on for name in sorted(event_names)}


def require_event(workspace: Workspace, event_name: str) -> str:
    """Return `event_name`. Raise UserError if `workspace` has no such event."""
    if event_name not in (enabled_states := load_enabled_states(workspace)):
        raise UserError(
            f"There is no event {event_name!r}; create it with `pressgauge events train NAME FILE`, "
            f"or {suggest_choice(event_name, list(enabled_states))}"
        )
    return event_name


def list_events(workspace: Workspace) -> list[EventSummary]:
    """Return a summary of each event of `workspace`, in alphabetical order."""
    database = workspace.database
    active_versions = {
        name: active_detector.stored_version
        for name, active_detector in store.load_active_detectors(database).items()
    }
    label_counts = labels.count_event_labels(database)
    flag_counts = store.count_flags(database)
    return [
        EventSummary(
            name, is_enabled, label_counts.get(name, 0), flag_counts.get(name, 0), active_versions.get(name)
        )
        for name, is_enabled in load_enabled_states(workspace).items()
    ]


def list_detector_versions(workspace: Workspace, event_name: str) -> list[DetectorVersion]:
    """Return the stored versions of `event_name`, the oldest first. Raise UserError if there is no such event."""
    return store.list_versions(workspace.database, require_event(workspace, event_name))


def load_flagged_page(
    workspace: Workspace,
    event_name: str,
    period: Period = Period(),
    corpus: str = NEWS_CORPUS,
    *,
    outlet: str | None = None,
    limit: int = 20,
    offset: int = 0,
) -> FlaggedArticlePage:
    """Return `limit` stories from `offset` that report `event_name`, the most probable first.

    `period`, `corpus` and `outlet` filter the articles. Raise UserError unless the detector has been applied.
    """
    _check_detector_applied(workspace, event_name)
    database = workspace.database
    if outlet is not None:
        outlet_names.check_outlets(workspace, workspace.settings, [outlet])
    mentions = [
        mention
        for mention in load_event_mentions(workspace, event_name, period, corpus)
        if outlet in (None, mention.source)
    ]
    mentions.sort(key=lambda mention: -mention.probability)
    groups = list(map_reduce(mentions, _get_group_id).values())
    group_sizes = {group[0].article_id: len(group) for group in groups[offset : offset + limit]}
    flags = {
        flag.article_id: flag for name, flag in store.load_flags(database, group_sizes) if name == event_name
    }
    article_ids = [article_id for article_id in group_sizes if article_id in flags]
    flagged_articles = [
        FlaggedArticle(
            result.id,
            result.day,
            result.source,
            result.headline,
            result.url,
            flags[result.id].probability,
            flags[result.id].sentences,
            group_sizes[result.id] - 1,
        )
        for result in results.load_results(database, *workspace.load_active_settings(), article_ids)
    ]
    return FlaggedArticlePage(len(groups), flagged_articles)


def compute_event_statistics(
    workspace: Workspace, event_name: str, period: Period = Period(), corpus: str = NEWS_CORPUS
) -> EventStatistics:
    """Return the counts of `event_name` in `period` and `corpus`. Raise UserError unless the detector has been applied.

    A story counts on the day of its first flagged article; for an outlet, on the day of that outlet's first.
    """
    _check_detector_applied(workspace, event_name)
    settings = workspace.settings
    mentions = load_event_mentions(workspace, event_name, period, corpus)
    dated_mentions = [mention for mention in mentions if mention.day]
    earlier_groups_and_outlets: set[tuple[str, str]] = set()
    if period.first:
        group_ids = set(map(_get_group_id, mentions))
        earlier_mentions = store.load_earlier_mentions(
            workspace.database, event_name, corpus, settings.timezone, period.first, group_ids
        )
        earlier_groups_and_outlets = {
            (group_id, settings.outlets.get_outlet(source)) for group_id, source in earlier_mentions
        }
    earlier_group_ids = {group_id for group_id, _ in earlier_groups_and_outlets}
    first_in_group_ids = {
        mention.article_id
        for mention in unique_everseen(dated_mentions, _get_group_id)
        if mention.reprint_group_id not in earlier_group_ids
    }
    first_in_outlet_ids = {
        mention.article_id
        for mention in unique_everseen(dated_mentions, _get_group_and_outlet)
        if _get_group_and_outlet(mention) not in earlier_groups_and_outlets
    }

    def count_by_key(
        keys: Sequence[tuple[date | None, str | None]], first_article_ids: set[str]
    ) -> list[EventCount]:
        """Group the dated mentions by their (day, outlet) `keys`. Each of `first_article_ids` counts as a story."""
        story_counts = Counter(
            key
            for key, mention in zip(keys, dated_mentions, strict=True)
            if mention.article_id in first_article_ids
        )
        return [
            EventCount(*key, story_counts[key], article_count)
            for key, article_count in sorted(Counter(keys).items())
        ]

    outlet_counts = count_by_key([(None, mention.source) for mention in dated_mentions], first_in_outlet_ids)
    return EventStatistics(
        event_name,
        story_count=len(first_in_group_ids),
        article_count=len(dated_mentions),
        undated_article_count=len(mentions) - len(dated_mentions),
        by_day=count_by_key([(mention.day, None) for mention in dated_mentions], first_in_group_ids),
        by_outlet=sorted(outlet_counts, key=lambda counts: (-counts.story_count, -counts.article_count)),
        by_day_and_outlet=count_by_key(
            [(mention.day, mention.source) for mention in dated_mentions], first_in_outlet_ids
        ),
    )


def load_event_mentions(
    workspace: Workspace, event_name: str, period: Period, corpus: str
) -> list[EventMention]:
    """Return the articles of `corpus` in `period` that are flagged for `event_name`, the earliest first.

    Each `source` is replaced by the name of the outlet that it is merged into.
    """
    settings = workspace.settings
    mentions = store.load_mentions(workspace.database, event_name, corpus, settings.timezone, period)
    get_outlet = cache(settings.outlets.get_outlet)
    return [
        mention
        if (outlet := get_outlet(mention.source)) == mention.source
        else mention._replace(source=outlet)
        for mention in mentions
    ]


def _get_group_id(mention: EventMention) -> str:
    return mention.reprint_group_id


def _get_group_and_outlet(mention: EventMention) -> tuple[str, str]:
    return mention.reprint_group_id, mention.source


def _check_detector_applied(workspace: Workspace, event_name: str) -> None:
    """Raise UserError unless the detector has been applied, since an empty result would imply that nothing happened."""
    active_detector = store.load_active_detectors(workspace.database).get(
        require_event(workspace, event_name)
    )
    if not load_enabled_states(workspace)[event_name]:
        raise UserError(f"The event {event_name} is switched off; run `pressgauge events on {event_name}`.")
    if not articles.has_articles(workspace.database):
        raise UserError("This workspace has no articles; `pressgauge import` some, or try `events detect`.")
    if not (active_detector and active_detector.is_applied):
        raise UserError(f"The articles have not been searched for {event_name} yet; run `pressgauge run`.")
