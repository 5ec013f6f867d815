"""The dashboard hook: the Kibana dashboard of perspectives."""

from collections.abc import Sequence

from pressgauge.search.kibana.columns import AggregateMetric, TopValues
from pressgauge.search.kibana.data_views import ARTICLES_VIEW, DashboardScore
from pressgauge.search.kibana.layout import Dashboard
from pressgauge.search.kibana.panels import build_bar_panel, build_table_panel, build_time_series_panel
from pressgauge.search.kibana.saved_objects import DiscoverSearch

_HAS_PERSPECTIVE_QUERY = "perspective: *"
_TOPIC_FIELD = "perspective_topic"


def build_dashboard(scores: Sequence[DashboardScore]) -> Dashboard:
    """Return the dashboard. It shows each topic's mean of all `scores`, and sorts the articles by the first."""
    article_count = AggregateMetric("Articles")
    main_score_field = scores[0].field
    columns = ["title", "source", _TOPIC_FIELD, "topic", main_score_field, "url"]
    return Dashboard(
        "perspectives",
        "Perspectives",
        "The news regrouped by a specialist's terms. Choose a topic to see its sections, issues and articles.",
        day_count=30,
        view=ARTICLES_VIEW,
        filter_fields={
            "Perspective": "perspective",
            "Topic": _TOPIC_FIELD,
            "Issue": "topic",
            "Outlet": "source",
        },
        rows=[
            [
                build_time_series_panel(
                    "The largest topics",
                    ARTICLES_VIEW,
                    [article_count],
                    TopValues("Topic", _TOPIC_FIELD),
                    "bar_stacked",
                )
            ],
            [
                build_table_panel(
                    "Topics and their scores",
                    ARTICLES_VIEW,
                    TopValues("Topic", _TOPIC_FIELD, 200),
                    [article_count, *(score.mean_metric for score in scores)],
                )
            ],
            [
                build_bar_panel(
                    "Sections",
                    ARTICLES_VIEW,
                    TopValues("Section", "section"),
                    [article_count],
                    _HAS_PERSPECTIVE_QUERY,
                ),
                build_bar_panel(
                    "Main issues",
                    ARTICLES_VIEW,
                    TopValues("Issue", "topic"),
                    [article_count],
                    _HAS_PERSPECTIVE_QUERY,
                ),
            ],
            [
                DiscoverSearch(
                    "in-perspectives",
                    "Articles in perspectives",
                    ARTICLES_VIEW,
                    _HAS_PERSPECTIVE_QUERY,
                    columns,
                    main_score_field,
                )
            ],
        ],
    )
