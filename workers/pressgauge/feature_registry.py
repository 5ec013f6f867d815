"""The list of features, and the only way from shared code to one of them.

A feature is a package under `pressgauge.features`. It implements a hook by having a module of that name.
This module imports nothing of the project, so every layer and every DAG file can read it.
"""

from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from typing import Any


@dataclass(frozen=True)
class Feature:
    """What shared code must know of a feature without importing it."""

    name: str  # its package under `pressgauge.features`, and the id of its weekly task
    tag_fields: tuple[str, ...] = ()  # each becomes a field of the index, of queries and of exports
    article_tables: tuple[str, ...] = ()  # removing an article deletes their rows by `article_id`
    filter_fields: tuple[str, ...] = ()  # the tag fields that the Search page offers as drop-downs

    @property
    def package(self) -> str:
        return f"pressgauge.features.{self.name}"


# Add a feature at the end. The order of the tag fields is part of the hash of the index's mappings.
FEATURES = (
    Feature("problems", ("problem", "social_term"), ("problem_articles",)),
    Feature("perspectives", ("perspective", "perspective_topic"), ("perspective_members",)),
    Feature("categories", ("category",), filter_fields=("category",)),
    Feature("events", ("event",), ("event_articles",), filter_fields=("event",)),
)

TAG_FIELDS = tuple(field for feature in FEATURES for field in feature.tag_fields)


class Hook(StrEnum):
    """A module that a feature may have. The `Protocol` in each comment says what that module exports."""

    ARTICLE = "article"  # jobs.results.reading.ArticleHook
    ARTICLE_PANEL = "article_panel"  # web.article_panels.ArticlePanelHook
    CLI = "cli"  # cli.app.CliHook
    DASHBOARD = "dashboard"  # search.kibana.dashboards.DashboardHook
    DEMO = "demo"  # jobs.operations.demo.DemoHook
    DEMO_SUMMARY = "demo_summary"  # cli.demo.DemoSummaryHook
    DIGEST = "digest"  # jobs.digest.composing.DigestHook
    TAGGER = "tagger"  # jobs.tagging.incremental.TaggerHook
    WEB = "web"  # web.rendering.WebHook
    WEEKLY = "weekly"  # jobs.pipeline.weekly.WeeklyHook


def list_features(hook: Hook) -> list[Feature]:
    """Return the features that implement `hook`, without importing their hook modules."""
    return [feature for feature in FEATURES if find_spec(f"{feature.package}.{hook}")]


def load_hooks(hook: Hook) -> dict[str, Any]:
    """Import the `hook` module of each feature that has one, and return the modules by feature name.

    Call it inside a function, never at import time: the hook modules import the shared code.
    """
    return {feature.name: import_module(f"{feature.package}.{hook}") for feature in list_features(hook)}
