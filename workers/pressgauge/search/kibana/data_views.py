"""The data views that dashboards query, and the fields and metrics of a score in them."""

from dataclasses import dataclass

from pressgauge.search.kibana.columns import AggregateMetric, RatioMetric
from pressgauge.search.kibana.saved_objects import DataView

# Discover opens on the last 15 minutes, which would hide nearly every article, so its view has no time field.
ALL_ARTICLES_VIEW = DataView("all-articles", "All articles", "articles", None)
ARTICLES_VIEW = DataView("articles", "Articles by date", "articles", "published_at")
OUTLETS_VIEW = DataView("outlet-days", "Outlets by day", "outlets", "day")
CRAWLS_VIEW = DataView("crawls", "Crawls by day", "crawls", "day")


@dataclass(frozen=True)
class DashboardScore:
    """A criterion or score class. A score above `high_threshold` is high, not neutral."""

    name: str
    high_threshold: float

    @property
    def field(self) -> str:
        """The score's field in the articles index, and the prefix of its fields in the outlets index."""
        return f"scores.{self.name}"

    @property
    def high_filter(self) -> str:
        """The KQL that matches articles with a high score."""
        return f"{self.field} > {self.high_threshold}"

    @property
    def high_count_metric(self) -> AggregateMetric:
        """The number of articles with a high score, in `ARTICLES_VIEW`."""
        return AggregateMetric(f"High on {self.name}", query=self.high_filter)

    @property
    def mean_metric(self) -> AggregateMetric:
        """The mean score, in `ARTICLES_VIEW`."""
        return AggregateMetric(f"Mean {self.name}", "average", self.field)

    @property
    def outlet_mean_metric(self) -> RatioMetric:
        """The mean score per article, in `OUTLETS_VIEW`."""
        return RatioMetric(f"Mean {self.name}", f"{self.field}.total", f"{self.field}.articles")

    def build_share_metric(self, level: str) -> RatioMetric:
        """Return the share of articles whose score is at `level`, "high" or "low", in `OUTLETS_VIEW`."""
        return RatioMetric(
            f"Share {level}", f"{self.field}.{level}", f"{self.field}.articles", is_percent=True
        )
