"""Ranks outlets over any period, from the daily aggregates."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from more_itertools import map_reduce

from pressgauge.analysis.m4a.outlet_impact import OutletImpact, OutletScoreAggregate, rank_outlets
from pressgauge.articles import NEWS_CORPUS, Period
from pressgauge.config.outlets import OutletSettings
from pressgauge.errors import UserError
from pressgauge.jobs.results.reading import require_active_version
from pressgauge.jobs.scoring import aggregates
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import filter_values, outlet_aggregates
from pressgauge.store.scoring_versions import ScoringVersion


@dataclass(frozen=True)
class RankingOptions:
    """The scores and corpora that a ranking can use, and whether outlet groups are configured."""

    score_names: list[str]
    default_score_name: str
    corpora: list[str]
    has_groups: bool


@dataclass(frozen=True)
class OutletRanking:
    """Outlets, or outlet groups, in order of their impact on one score."""

    score_name: str
    corpus: str
    period: Period
    impacts: Sequence[OutletImpact]
    members: dict[str, list[str]]  # the outlets counted under each ranked name


class DailyAggregate(NamedTuple):
    """The sums of one score over one day's articles of an outlet or a group."""

    article_count: int
    score_sum: float
    high_count: int


def ranking(
    workspace: Workspace,
    name: str | None = None,
    period: Period = Period(),
    corpus: str = NEWS_CORPUS,
    *,
    groups: bool = False,
) -> tuple[str, list[OutletImpact]]:
    """Update the aggregates, and rank the outlets of `corpus` by their impact on the score `name` in `period`.

    Return the score's name, which defaults to the default score, and the ranking. `groups` ranks outlet groups instead.
    """
    version = require_active_version(workspace)
    aggregates.update_aggregates(workspace)
    outlet_ranking = _compute_ranking(workspace, version, name, period, corpus, by_group=groups)
    return outlet_ranking.score_name, list(outlet_ranking.impacts)


def load_ranking_options(workspace: Workspace) -> RankingOptions:
    """Return what the outlets of `workspace` can be ranked by. Raise UserError if nothing is scored."""
    version = require_active_version(workspace)
    return RankingOptions(
        version.settings.score_names,
        version.settings.default_score_name,
        filter_values.list_corpora(workspace.database, version.id),
        has_groups=bool(workspace.settings.outlets.groups),
    )


def load_ranking(
    workspace: Workspace, score_name: str, period: Period, corpus: str, *, by_group: bool
) -> OutletRanking:
    """Rank the outlets of `corpus`, or their groups if `by_group`, by their impact on `score_name` in `period`.

    It reads the aggregates of the last run and writes nothing, so it does not wait for a backfill.
    """
    version = require_active_version(workspace)
    return _compute_ranking(workspace, version, score_name, period, corpus, by_group=by_group)


def load_time_series(
    workspace: Workspace, outlet_ranking: OutletRanking, names: Sequence[str]
) -> Mapping[str | None, Mapping[date, DailyAggregate]]:
    """Return daily aggregates for `names`, which are outlets or groups of `outlet_ranking`, and under None for all."""
    version = require_active_version(workspace)
    rows = outlet_aggregates.load_daily_totals(
        workspace.database,
        version.id,
        outlet_ranking.score_name,
        outlet_ranking.corpus,
        outlet_ranking.period,
        {name: outlet_ranking.members[name] for name in names},
    )
    return map_reduce(rows, lambda row: row[0], lambda row: (row[1], DailyAggregate(*row[2:])), dict)


def _compute_ranking(
    workspace: Workspace,
    version: ScoringVersion,
    score_name: str | None,
    period: Period,
    corpus: str,
    *,
    by_group: bool,
) -> OutletRanking:
    score_name = version.settings.validate_score_name(score_name or version.settings.default_score_name)
    rows = outlet_aggregates.load_outlet_totals(workspace.database, version.id, score_name, corpus, period)
    totals_by_outlet = {row[0]: row[1:] for row in rows}
    if by_group:
        members = _resolve_group_members(workspace.settings.outlets, totals_by_outlet)
    else:
        members = {outlet: [outlet] for outlet in totals_by_outlet}
    score_aggregates = []
    for name, outlets in members.items():
        columns = zip(*(totals_by_outlet[outlet] for outlet in outlets), strict=True)
        score_aggregates.append(OutletScoreAggregate._make([name, *map(sum, columns)]))
    return OutletRanking(score_name, corpus, period, _rank_outlets_cached(tuple(score_aggregates)), members)


@lru_cache(maxsize=8)
def _rank_outlets_cached(score_aggregates: tuple[OutletScoreAggregate, ...]) -> list[OutletImpact]:
    """Cached, because sampling the intervals is slow, and paging or comparing outlets repeats the same request."""
    return rank_outlets(score_aggregates)


def _resolve_group_members(settings: OutletSettings, known_outlets: Container[str]) -> dict[str, list[str]]:
    """Return each group's members among `known_outlets`, omitting the groups that have none."""
    if not settings.groups:
        raise UserError(
            "There are no groups of outlets; list them under [outlets.groups] in pressgauge.toml."
        )
    return {
        group: members
        for group in settings.groups
        if (members := [outlet for outlet in settings.list_group_outlets(group) if outlet in known_outlets])
    }
