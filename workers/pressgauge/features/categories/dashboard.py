"""The dashboard hook: the Kibana dashboard of categories."""

from collections.abc import Sequence

from pressgauge.search.kibana.columns import AggregateMetric, TopValues
from pressgauge.search.kibana.data_views import ARTICLES_VIEW, DashboardScore
from pressgauge.search.kibana.layout import Dashboard
from pressgauge.search.kibana.panels import build_bar_panel, build_table_panel, build_time_series_panel
from pressgauge.search.kibana.saved_objects import DiscoverSearch

_HAS_CATEGORY_QUERY = "category: *"


def build_dashboard(scores: Sequence[DashboardScore]) -> Dashboard:
    """Return the dashboard, with each category's mean of each of `scores`. The first score sorts the articles."""
    count_metric = AggregateMetric("Articles and posts")
    main_score_field = scores[0].field
    table_metrics = [
        count_metric,
        AggregateMetric("Posts", query="corpus: posts"),
        *(score.mean_metric for score in scores),
    ]
    columns = ["title", "text", "source", "category", main_score_field, "url"]
    return Dashboard(
        "categories",
        "Categories",
        "Posts and articles under the categories learnt from the publishers' sections.",
        day_count=30,
        view=ARTICLES_VIEW,
        filter_fields={
            "Category": "category",
            "Corpus": "corpus",
            "Outlet": "source",
            "Language": "language",
        },
        rows=[
            [
                build_time_series_panel(
                    "The largest categories",
                    ARTICLES_VIEW,
                    [count_metric],
                    TopValues("Category", "category"),
                    "bar_stacked",
                )
            ],
            [
                build_table_panel(
                    "Categories and their scores",
                    ARTICLES_VIEW,
                    TopValues("Category", "category", 100),
                    table_metrics,
                ),
                build_bar_panel(
                    "Outlets and channels",
                    ARTICLES_VIEW,
                    TopValues("Outlet", "source"),
                    [count_metric],
                    _HAS_CATEGORY_QUERY,
                ),
            ],
            [
                DiscoverSearch(
                    "in-categories",
                    "Posts and articles in categories",
                    ARTICLES_VIEW,
                    _HAS_CATEGORY_QUERY,
                    columns,
                    main_score_field,
                )
            ],
        ],
    )
