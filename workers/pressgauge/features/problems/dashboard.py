"""The dashboard hook: the Kibana dashboard of social problems."""

from collections.abc import Sequence

from pressgauge.search.kibana.columns import AggregateMetric, TopValues
from pressgauge.search.kibana.data_views import ARTICLES_VIEW, DashboardScore
from pressgauge.search.kibana.layout import Dashboard
from pressgauge.search.kibana.panels import (
    build_bar_panel,
    build_heatmap_panel,
    build_table_panel,
    build_time_series_panel,
)
from pressgauge.search.kibana.saved_objects import DiscoverSearch

_HAS_PROBLEM_QUERY = "problem: *"


def build_dashboard(scores: Sequence[DashboardScore]) -> Dashboard:
    """Return the dashboard. Its article table shows the first of `scores`, and is sorted by it."""
    article_count = AggregateMetric("Articles")
    outlet_count = AggregateMetric("Outlets", "unique_count", "source")
    columns = ["title", "source", "problem", "social_term", scores[0].field, "url"]
    return Dashboard(
        "problems",
        "Social problems",
        "The problems of the latest list, their lasting terms, and who covers them.",
        day_count=90,
        view=ARTICLES_VIEW,
        filter_fields={
            "Problem": "problem",
            "Social term": "social_term",
            "Outlet": "source",
            "Language": "language",
        },
        rows=[
            [
                build_time_series_panel(
                    "The largest problems",
                    ARTICLES_VIEW,
                    [article_count],
                    TopValues("Problem", "problem"),
                    "bar_stacked",
                )
            ],
            [
                build_table_panel(
                    "Problems",
                    ARTICLES_VIEW,
                    TopValues("Problem", "problem", 100),
                    [article_count, outlet_count],
                ),
                build_bar_panel(
                    "Who covers them",
                    ARTICLES_VIEW,
                    TopValues("Outlet", "source"),
                    [article_count],
                    _HAS_PROBLEM_QUERY,
                ),
            ],
            [
                build_heatmap_panel(
                    "Social terms", ARTICLES_VIEW, TopValues("Social term", "social_term", 25), article_count
                )
            ],
            [
                DiscoverSearch(
                    "on-problems",
                    "Articles on social problems",
                    ARTICLES_VIEW,
                    _HAS_PROBLEM_QUERY,
                    columns,
                    scores[0].field,
                )
            ],
        ],
    )
