"""Every feature is registered, and every hook module matches the protocol that its caller declares."""

import inspect
import subprocess
import sys
import typing
from pkgutil import iter_modules

import pytest

from pressgauge import features
from pressgauge.cli.app import CliHook
from pressgauge.cli.demo import DemoSummaryHook
from pressgauge.feature_registry import FEATURES, TAG_FIELDS, Hook, load_hooks
from pressgauge.jobs.digest.composing import DigestHook
from pressgauge.jobs.operations.demo import DemoHook
from pressgauge.jobs.pipeline.weekly import WeeklyHook
from pressgauge.jobs.results.reading import ArticleHook
from pressgauge.jobs.tagging.incremental import TaggerHook
from pressgauge.search.kibana.dashboards import DashboardHook
from pressgauge.store import removal
from pressgauge.web.article_panels import ArticlePanelHook
from pressgauge.web.rendering import WebHook

PROTOCOL_BY_HOOK = {
    Hook.ARTICLE: ArticleHook,
    Hook.ARTICLE_PANEL: ArticlePanelHook,
    Hook.CLI: CliHook,
    Hook.DASHBOARD: DashboardHook,
    Hook.DEMO: DemoHook,
    Hook.DEMO_SUMMARY: DemoSummaryHook,
    Hook.DIGEST: DigestHook,
    Hook.TAGGER: TaggerHook,
    Hook.WEB: WebHook,
    Hook.WEEKLY: WeeklyHook,
}


def test_every_feature_package_is_registered():
    assert {feature.name for feature in FEATURES} == {
        module.name for module in iter_modules(features.__path__)
    }


def test_no_two_features_share_a_tag_field():
    assert len(set(TAG_FIELDS)) == len(TAG_FIELDS)


@pytest.mark.parametrize("hook", Hook)
def test_every_hook_module_matches_its_protocol(hook):
    protocol, modules = PROTOCOL_BY_HOOK[hook], load_hooks(hook)
    assert modules
    for module in modules.values():
        for name in typing.get_protocol_members(protocol):
            export = getattr(module, name)
            if method := getattr(protocol, name, None):
                _, *parameter_names = inspect.signature(method).parameters
                inspect.signature(export).bind(*parameter_names)


def test_listing_the_commands_imports_no_job():
    script = (
        "import sys; from pressgauge.cli import main; print(*main.list_commands(None)); "
        "assert not {'numba', 'psycopg2', 'scrapy', 'pressgauge.jobs.workspace'} & sys.modules.keys()"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert {"search", "problems", "perspective", "categories", "events"} <= set(process.stdout.split())


def test_removal_covers_every_table_with_an_article_id(workspace):
    tables = workspace.database.fetch_column(
        "SELECT table_name FROM information_schema.columns WHERE column_name = 'article_id' AND table_schema = 'public'"
    )
    # `alerts` holds only the id, which the blocklist keeps too.
    assert set(tables) - {"alerts"} == set(removal._ARTICLE_TABLES)
