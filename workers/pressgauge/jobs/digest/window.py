"""The date range that a digest covers, its baseline, and the counts that its sections share."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from more_itertools import unique_everseen

from pressgauge.analysis.spikes import DailyCounts
from pressgauge.arrays import Array
from pressgauge.jobs.workspace import Workspace
from pressgauge.report.datatypes import DateRange, DigestArticle, LinkedCount, ShareChange
from pressgauge.report.formatting import format_single_line
from pressgauge.results import OutletDayAggregate, Selection
from pressgauge.store import digests, outlet_aggregates, results
from pressgauge.store.digests import DigestScope
from pressgauge.store.scoring_versions import ScoringVersion

BASELINE_DAYS = 14
# New outlets are excluded only if both they and the established ones have more than this share of the articles.
_MIN_OUTLET_GROUP_SHARE = 0.1


@dataclass(frozen=True)
class ShareComparison:
    """Daily counts in a digest's date range and in its baseline, with a column for each item, such as a topic."""

    current: DailyCounts
    baseline: DailyCounts

    def count_hits(self, column: int) -> int:
        """Return the number of articles in the digest's date range that have the item in `column`."""
        return int(self.current.hits[:, column].sum())

    def compute_share(self, column: int) -> float:
        """Return the share of the item in `column` in the digest's date range, or 0 if that has no articles."""
        return _compute_column_share(self.current, column) or 0.0

    def compute_baseline_share(self, column: int) -> float | None:
        """Return the share of the item in `column` in the baseline, or None if that has no articles."""
        return _compute_column_share(self.baseline, column)

    def build_change(
        self, column: int, label: str, kind: str, selection: Selection, example: DigestArticle | None = None
    ) -> ShareChange:
        """Return the digest entry of the item in `column`. `selection` must find the articles that it counts."""
        articles = LinkedCount(self.count_hits(column), selection)
        return ShareChange(
            label, kind, articles, self.compute_share(column), self.compute_baseline_share(column), example
        )


@dataclass(frozen=True)
class Window:
    """The articles of `corpus` that a digest covers, with cached counts over `date_range` and its baseline."""

    workspace: Workspace
    version: ScoringVersion
    corpus: str
    date_range: DateRange
    outlets: Sequence[str] = ()  # empty means all

    @cached_property
    def today(self) -> date:
        """The current date in the workspace's time zone."""
        return datetime.now(self.version.settings.zone_info).date()

    @property
    def baseline_range(self) -> DateRange:
        """The days just before `date_range`: two weeks if it is one day, else as many days as it has."""
        day_count = BASELINE_DAYS if len(self.date_range) == 1 else len(self.date_range)
        first_day = self.date_range.first
        return DateRange(first_day - timedelta(days=day_count), first_day - timedelta(days=1))

    @property
    def full_range(self) -> DateRange:
        """`baseline_range` and `date_range` together."""
        return DateRange(self.baseline_range.first, self.date_range.last)

    @cached_property
    def established_outlet_window(self) -> Window:
        """This window without recently added outlets, if they publish enough to look like a change in the news."""
        baseline_days = [day for day in self.baseline_range.days if self.counts_by_day[day]]
        if not baseline_days:
            return self
        middle_day = baseline_days[(len(baseline_days) - 1) // 2]
        established_outlets = [
            outlet for outlet, counts in self.counts_by_outlet.items() if min(counts) <= middle_day
        ]
        days = self.date_range.days
        established_count = sum(
            self.counts_by_outlet[outlet][day] for outlet in established_outlets for day in days
        )
        established_share = established_count / max(sum(self.counts_by_day[day] for day in days), 1)
        if _MIN_OUTLET_GROUP_SHARE < established_share < 1 - _MIN_OUTLET_GROUP_SHARE:
            return replace(self, outlets=established_outlets)
        return self

    def includes_outlet(self, corpus: str, outlet: str) -> bool:
        """Return whether this window counts the articles of `outlet` in `corpus`."""
        return corpus == self.corpus and (not self.outlets or outlet in self.outlets)

    def build_scope(self, date_range: DateRange) -> DigestScope:
        """Return the SQL filter for this window's corpus and outlets over `date_range`."""
        return DigestScope(self.version, self.corpus, date_range.period, self.outlets)

    def build_selection(self, **conditions: Any) -> Selection:
        """Return the selection of this window's articles. `conditions` override fields of `Selection`."""
        selection = Selection(period=self.date_range.period, sources=self.outlets, corpus=self.corpus)
        return replace(selection, **conditions)

    @cached_property
    def volume_rows(self) -> list[tuple[date, str | None, str | None, int | None, int]]:
        """The daily article counts by outlet and by topic over `full_range`, as `load_volumes` returns them."""
        return digests.load_volumes(self.workspace.database, self.build_scope(self.full_range))

    @cached_property
    def counts_by_outlet(self) -> dict[str, Counter[date]]:
        """Each outlet's daily article counts over `full_range`, sorted by outlet."""
        counts: dict[str, Counter[date]] = defaultdict(Counter)
        for day, outlet, _, _, article_count in self.volume_rows:
            if outlet is not None:
                counts[outlet][day] = article_count
        return dict(sorted(counts.items()))

    @cached_property
    def counts_by_day(self) -> Counter[date]:
        """The daily article counts of all outlets together over `full_range`."""
        return sum(self.counts_by_outlet.values(), Counter[date]())

    @cached_property
    def daily_aggregates(self) -> list[OutletDayAggregate]:
        """The score aggregates of this window's outlets over `full_range`."""
        aggregates = outlet_aggregates.load_outlet_days(
            self.workspace.database, self.version.id, list(map(str, self.full_range.days))
        )
        return [
            aggregate for aggregate in aggregates if self.includes_outlet(aggregate.corpus, aggregate.outlet)
        ]

    def compute_shares(
        self, hits: Sequence[Mapping[date, int]], totals: Sequence[Mapping[date, int]] | None = None
    ) -> ShareComparison:
        """Return a comparison with a column for each item's daily counts in `hits`.

        `totals` holds the denominators, one for each item or one for all. It defaults to `counts_by_day`.
        """
        hit_matrix = self._build_count_matrix(hits)
        total_matrix = self._build_count_matrix([self.counts_by_day] if totals is None else totals)
        split_row = len(self.baseline_range)
        return ShareComparison(
            current=DailyCounts(hit_matrix[split_row:], total_matrix[split_row:]),
            baseline=DailyCounts(hit_matrix[:split_row], total_matrix[:split_row]),
        )

    def compute_high_score_shares(
        self, score_names: Sequence[str], outlets: Sequence[str] | None = None
    ) -> ShareComparison:
        """Return the shares of articles with a high score, with a column for each of `score_names`.

        With `outlets`, there is a column for each outlet instead, and `score_names` must hold one name.
        """
        keys = score_names if outlets is None else outlets
        hits = {key: Counter[date]() for key in keys}
        totals = {key: Counter[date]() for key in keys}
        for aggregate in self.daily_aggregates:
            key = aggregate.score_name if outlets is None else aggregate.outlet
            if aggregate.score_name in score_names and key in hits:
                hits[key][aggregate.day] += aggregate.high_count
                totals[key][aggregate.day] += aggregate.article_count
        return self.compute_shares(list(hits.values()), list(totals.values()))

    def load_digest_articles(
        self, ids: Sequence[str], limit: int, score_name: str | None = None
    ) -> list[DigestArticle]:
        """Return up to `limit` articles in the order of `ids`, each with its `score_name` or default score.

        Reprints and articles with the same headline are collapsed into the first of them.
        """
        database = self.workspace.database
        settings = self.version.settings
        candidates = results.load_results(database, self.version.id, settings, ids)
        group_heads = unique_everseen(candidates, lambda article: article.story_id)
        articles = list(unique_everseen(group_heads, lambda article: article.headline.casefold()))[:limit]
        outlets_by_story = digests.load_reprint_outlets(
            database, self.version, [article.story_id for article in articles]
        )
        digest_articles = []
        for article in articles:
            outlets = {
                candidate.source
                for candidate in candidates
                if candidate.headline.casefold() == article.headline.casefold()
            }
            outlets.update(outlets_by_story.get(article.story_id, []))
            digest_articles.append(
                DigestArticle(
                    id=article.id,
                    headline=article.title or format_single_line(article.text[:1000], 120),
                    url=article.url,
                    outlet=article.source,
                    day=article.day,
                    score=article.scores.get(score_name or settings.default_score_name),
                    reprint_outlets=sorted(outlets - {article.source}),
                )
            )
        return digest_articles

    def find_example_article(self, ids: Sequence[str]) -> DigestArticle | None:
        """Return the article with the first of `ids`, or None if there is none."""
        return next(iter(self.load_digest_articles(ids[:1], 1)), None)

    def _build_count_matrix(self, columns: Sequence[Mapping[date, int]]) -> Array:
        """Return `columns` as a matrix with a row for each day of `full_range`."""
        first_day = self.full_range.first
        matrix = np.zeros((len(self.full_range), len(columns)))
        for column, counts in enumerate(columns):
            for day, count in counts.items():
                matrix[(day - first_day).days, column] = count
        return matrix


def _compute_column_share(counts: DailyCounts, column: int) -> float | None:
    total = np.broadcast_to(counts.totals, counts.hits.shape)[:, column].sum()
    return float(counts.hits[:, column].sum() / total) if total else None
