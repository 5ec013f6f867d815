"""The data views, saved searches and dashboards. To add a dashboard, write a function and list it in `build`."""

from collections.abc import Sequence
from typing import Protocol

from pressgauge.feature_registry import Hook, load_hooks
from pressgauge.search.kibana.columns import AggregateMetric, LastValueMetric, Metric, TopValues
from pressgauge.search.kibana.data_views import (
    ALL_ARTICLES_VIEW,
    ARTICLES_VIEW,
    CRAWLS_VIEW,
    OUTLETS_VIEW,
    DashboardScore,
)
from pressgauge.search.kibana.layout import Dashboard, collect_saved_objects
from pressgauge.search.kibana.panels import (
    LensPanel,
    build_bar_panel,
    build_heatmap_panel,
    build_metric_panel,
    build_table_panel,
    build_time_series_panel,
)
from pressgauge.search.kibana.saved_objects import DiscoverSearch, JsonObject

MAX_DISPLAYED_SCORES = 6  # on a dashboard; every score still gets a saved search

_ARTICLE_COUNT_METRIC = AggregateMetric("Articles")
_UNHEALTHY_FILTER = "state: (broken or blocked or incomplete or quiet)"
_STATE_METRICS = [LastValueMetric("State", "state"), LastValueMetric("Cause", "cause")]
_STORED_METRIC = AggregateMetric("Articles stored", "sum", "stored")
_FAILURES_METRIC = AggregateMetric("Failed crawls", "sum", "failures")
_GAPS_METRIC = AggregateMetric("Gaps", "sum", "gaps")


class DashboardHook(Protocol):
    """A feature's `dashboard` module."""

    def build_dashboard(self, scores: Sequence[DashboardScore], /) -> Dashboard:
        """Return the feature's Kibana dashboard. The first of `scores` is the default score."""


def build(prefix: str, scores: Sequence[DashboardScore]) -> list[JsonObject]:
    """Return all saved objects for the indices with `prefix`. Rankings use the first of `scores`."""
    hooks: dict[str, DashboardHook] = load_hooks(Hook.DASHBOARD)
    displayed_scores = scores[:MAX_DISPLAYED_SCORES]
    dashboards = [
        build_dashboard(displayed_scores)
        for build_dashboard in (
            build_nightly_dashboard,
            build_outlets_dashboard,
            build_topics_dashboard,
            build_collection_dashboard,
            *(hook.build_dashboard for hook in hooks.values()),
        )
    ]
    searches = [build_high_score_search(score, displayed_scores) for score in scores]
    return collect_saved_objects(prefix, dashboards, [ALL_ARTICLES_VIEW, *searches])


def build_high_score_search(
    score: DashboardScore, displayed_scores: Sequence[DashboardScore]
) -> DiscoverSearch:
    """Return the saved search of the articles that are high on `score`, with columns for `displayed_scores` too."""
    score_fields = dict.fromkeys(column_score.field for column_score in (score, *displayed_scores))
    columns = ["title", "source", *score_fields, "topic", "url"]
    return DiscoverSearch(
        f"high-{score.name}", f"High on {score.name}", ARTICLES_VIEW, score.high_filter, columns, score.field
    )


def build_nightly_dashboard(scores: Sequence[DashboardScore]) -> Dashboard:
    """Return the dashboard of the latest articles and crawls, ranked by the first of `scores`."""
    default_score = scores[0]
    outlet_count_metric = AggregateMetric("Outlets", "unique_count", "source")
    failed_sources_metric = AggregateMetric(
        "Sources that failed", "unique_count", "url", "state: (broken or blocked)"
    )
    mean_metrics = [score.mean_metric for score in scores]
    return Dashboard(
        "last-night",
        "Last night",
        "What was published since yesterday began, what scored highest, and which sources failed.",
        day_count=1,
        view=ARTICLES_VIEW,
        filter_fields={"Outlet": "source"},
        rows=[
            [
                *(
                    build_metric_panel(ARTICLES_VIEW, metric)
                    for metric in (
                        _ARTICLE_COUNT_METRIC,
                        default_score.high_count_metric,
                        outlet_count_metric,
                    )
                ),
                build_metric_panel(CRAWLS_VIEW, failed_sources_metric),
            ],
            [build_high_score_search(default_score, scores)],
            [
                build_bar_panel(
                    "Topics", ARTICLES_VIEW, TopValues("Topic", "topic"), [default_score.high_count_metric]
                ),
                build_table_panel(
                    "Outlets",
                    ARTICLES_VIEW,
                    TopValues("Outlet", "source", 50),
                    [default_score.high_count_metric, _ARTICLE_COUNT_METRIC, *mean_metrics],
                ),
            ],
            [
                build_table_panel(
                    "Sources in trouble",
                    CRAWLS_VIEW,
                    TopValues("Source", "source", 100),
                    [_FAILURES_METRIC, *_STATE_METRICS],
                    _UNHEALTHY_FILTER,
                )
            ],
        ],
    )


def build_outlets_dashboard(scores: Sequence[DashboardScore]) -> Dashboard:
    """Return the dashboard that ranks and charts the outlets, with a row for each of `scores`."""

    def build_score_row(score: DashboardScore) -> list[LensPanel]:
        metrics: list[Metric] = [
            AggregateMetric("Sum of scores", "sum", f"{score.field}.total"),
            AggregateMetric("Articles", "sum", f"{score.field}.articles"),
            score.outlet_mean_metric,
            *map(score.build_share_metric, ("high", "low")),
        ]
        return [
            build_table_panel(
                f"Outlets by {score.name}", OUTLETS_VIEW, TopValues("Outlet", "source", 100), metrics
            ),
            build_time_series_panel(
                f"{score.name} by outlet",
                OUTLETS_VIEW,
                [score.outlet_mean_metric],
                TopValues("Outlet", "source"),
            ),
        ]

    return Dashboard(
        "outlets",
        "Outlets",
        "Which outlets drive each score, by volume and by concentration.",
        day_count=30,
        view=OUTLETS_VIEW,
        filter_fields={"Outlet": "source", "Corpus": "corpus"},
        rows=[
            [
                build_time_series_panel(
                    "All outlets together", OUTLETS_VIEW, [score.outlet_mean_metric for score in scores]
                )
            ],
            *map(build_score_row, scores),
        ],
    )


def build_topics_dashboard(scores: Sequence[DashboardScore]) -> Dashboard:
    """Return the dashboard of topic volumes over time, and of each topic's mean `scores`."""
    default_score = scores[0]
    mean_metrics = [score.mean_metric for score in scores]
    return Dashboard(
        "topics",
        "Topics over time",
        "What the news was about. Each article counts under its main topic.",
        day_count=30,
        view=ARTICLES_VIEW,
        filter_fields={"Topic": "topic", "Outlet": "source", "Language": "language", "Corpus": "corpus"},
        rows=[
            [
                build_time_series_panel(
                    "The largest topics",
                    ARTICLES_VIEW,
                    [_ARTICLE_COUNT_METRIC],
                    TopValues("Topic", "topic"),
                    "bar_stacked",
                )
            ],
            [
                build_heatmap_panel(
                    f"Articles high on {default_score.name}",
                    ARTICLES_VIEW,
                    TopValues("Topic", "topic", 25),
                    default_score.high_count_metric,
                )
            ],
            [
                build_table_panel(
                    "Topics and their scores",
                    ARTICLES_VIEW,
                    TopValues("Topic", "topic", 200),
                    [_ARTICLE_COUNT_METRIC, *mean_metrics],
                )
            ],
            [build_high_score_search(default_score, scores)],
        ],
    )


def build_collection_dashboard(_scores: Sequence[DashboardScore]) -> Dashboard:
    """Return the dashboard of crawl results and source health."""
    count_metrics = [
        _FAILURES_METRIC,
        _GAPS_METRIC,
        AggregateMetric("Listed", "sum", "listed"),
        AggregateMetric("Skipped", "sum", "skipped"),
    ]
    columns = ["source", "state", "cause", "stored", "failures", "gaps", "url"]
    source_count_metric = AggregateMetric("Sources", "unique_count", "url")
    return Dashboard(
        "collection",
        "Collection health",
        "Whether each source still gives articles, so that a gap is not read as a quiet day.",
        day_count=14,
        view=CRAWLS_VIEW,
        filter_fields={"Source": "source", "State": "state"},
        rows=[
            [
                build_metric_panel(CRAWLS_VIEW, metric)
                for metric in (source_count_metric, _STORED_METRIC, _FAILURES_METRIC, _GAPS_METRIC)
            ],
            [
                build_table_panel(
                    "Sources",
                    CRAWLS_VIEW,
                    TopValues("Source", "source", 500),
                    [*count_metrics, _STORED_METRIC, *_STATE_METRICS],
                )
            ],
            [
                build_time_series_panel(
                    "Sources by state",
                    CRAWLS_VIEW,
                    [source_count_metric],
                    TopValues("State", "state"),
                    "bar_stacked",
                ),
                build_heatmap_panel(
                    "Articles stored", CRAWLS_VIEW, TopValues("Source", "source", 40), _STORED_METRIC
                ),
            ],
            [
                DiscoverSearch(
                    "trouble",
                    "Crawls in trouble",
                    CRAWLS_VIEW,
                    f"{_UNHEALTHY_FILTER} or gaps > 0",
                    columns,
                    "day",
                )
            ],
        ],
    )
