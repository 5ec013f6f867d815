"""The dashboard hook: the Kibana dashboard of events."""

from collections.abc import Sequence

from pressgauge.search.kibana.columns import AggregateMetric, TopValues
from pressgauge.search.kibana.data_views import ARTICLES_VIEW, DashboardScore
from pressgauge.search.kibana.layout import Dashboard
from pressgauge.search.kibana.panels import (
    build_bar_panel,
    build_metric_panel,
    build_table_panel,
    build_time_series_panel,
)
from pressgauge.search.kibana.saved_objects import DiscoverSearch

_HAS_EVENT_QUERY = "event: *"


def build_dashboard(scores: Sequence[DashboardScore]) -> Dashboard:
    """Return the dashboard. The first of `scores` sorts its list of articles."""
    story_metric = AggregateMetric("Stories", "unique_count", "story_id", _HAS_EVENT_QUERY)
    article_metric = AggregateMetric("Articles", query=_HAS_EVENT_QUERY)
    outlet_metric = AggregateMetric("Outlets", "unique_count", "source", _HAS_EVENT_QUERY)
    columns = ["title", "source", "event", "topic", scores[0].field, "url"]
    return Dashboard(
        "events",
        "Events",
        "The articles that report a protest, or another event that you trained. A story takes in its reprints.",
        day_count=30,
        view=ARTICLES_VIEW,
        filter_fields={"Event": "event", "Outlet": "source", "Language": "language", "Corpus": "corpus"},
        rows=[
            [
                build_metric_panel(ARTICLES_VIEW, metric)
                for metric in (story_metric, article_metric, outlet_metric)
            ],
            [
                build_time_series_panel(
                    "Stories by day",
                    ARTICLES_VIEW,
                    [story_metric],
                    TopValues("Event", "event"),
                    "bar_stacked",
                )
            ],
            [
                build_table_panel(
                    "Stories by outlet",
                    ARTICLES_VIEW,
                    TopValues("Outlet", "source", 100),
                    [story_metric, article_metric],
                    _HAS_EVENT_QUERY,
                ),
                build_bar_panel(
                    "Topics", ARTICLES_VIEW, TopValues("Topic", "topic"), [story_metric], _HAS_EVENT_QUERY
                ),
            ],
            [
                DiscoverSearch(
                    "with-events",
                    "Articles that report an event",
                    ARTICLES_VIEW,
                    _HAS_EVENT_QUERY,
                    columns,
                    scores[0].field,
                )
            ],
        ],
    )
