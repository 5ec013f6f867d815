"""Builds the demo workspace from real sample news. The last days are backfilled through Airflow."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from typing import Protocol

from pressgauge.articles import Period
from pressgauge.config.sources import SourceSettings
from pressgauge.errors import UserError
from pressgauge.feature_registry import Hook, load_hooks
from pressgauge.jobs.collecting import crawl
from pressgauge.jobs.operations import servers
from pressgauge.jobs.pipeline import steps
from pressgauge.jobs.workspace import Workspace
from pressgauge.servers import sample_news
from pressgauge.servers.airflow_api import AirflowClient
from pressgauge.servers.ports import find_free_port
from pressgauge.store import articles, polls

log = logging.getLogger(__name__)

BACKFILL_DAY_COUNT = 3
_FAR_FUTURE = datetime(9999, 1, 1, tzinfo=UTC)


class DemoHook(Protocol):
    """A feature's `demo` module."""

    def seed_demo(self, workspace: Workspace) -> None:
        """Compute the feature's results on the scored sample news, unless an earlier demo run did."""


def build_demo(workspace: Workspace) -> date:
    """Crawl and analyze the sample news in `workspace`, and return the sample's last day.

    The work of an earlier call is not repeated. Raise UserError if `workspace` has other sources or articles.
    """
    last_day = max(
        article.published_at.date() for article in sample_news.load_sample_articles() if article.published_at
    )
    first_backfill_day = last_day - timedelta(days=BACKFILL_DAY_COUNT - 1)
    last_crawl_day = first_backfill_day - timedelta(days=1)
    _add_sample_sites(workspace)
    with ThreadPoolExecutor() as pool:
        index_future = pool.submit(lambda: workspace.index)  # starts the search server during the crawl
        workspace.embedded_servers.start_sample_sites()
        log.info("Crawling the sample sites up to %s", last_crawl_day)
        crawl.crawl_all_sources(workspace, Period(last=last_crawl_day))
        index_future.result()
    steps.run_steps(workspace)
    airflow_url = servers.start_servers(workspace)
    airflow = AirflowClient(airflow_url, *workspace.embedded_servers.get_airflow_credentials())
    log.info("Backfilling %s to %s through the nightly DAG", first_backfill_day, last_day)
    airflow.run_backfill("pressgauge_nightly", first_backfill_day, last_day)
    hooks: dict[str, DemoHook] = load_hooks(Hook.DEMO)
    for hook in hooks.values():
        hook.seed_demo(workspace)
    return last_day


def _add_sample_sites(workspace: Workspace) -> None:
    first_port = workspace.servers.sample_sites_port
    if first_port is None:
        if workspace.settings.sources or articles.has_articles(workspace.database):
            raise UserError(
                f"{workspace.directory} has news of its own, which the demo would mix with sample news; "
                "name an empty directory with --workspace."
            )
        # The port is part of each article's URL, so it is chosen once and saved.
        first_port = find_free_port(len(sample_news.SAMPLE_OUTLETS))
        workspace.edit_servers(sample_sites_port=first_port)
    sources = [
        SourceSettings(name=outlet, url=f"http://127.0.0.1:{port}/")
        for port, outlet in enumerate(sample_news.SAMPLE_OUTLETS, first_port)
    ]
    workspace.edit_settings(lambda settings: {"sources": settings.sources or sources})
    # The sample sites never publish anything new, and polling them would delay the backfill.
    polls.schedule_polls(workspace.database, {source.url: _FAR_FUTURE for source in sources})
