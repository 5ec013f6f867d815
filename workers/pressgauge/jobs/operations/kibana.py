"""Installs or exports Kibana's data views, saved searches and dashboards for a workspace's criteria."""

import logging
from pathlib import Path
from urllib.parse import quote

from pressgauge.analysis.m4a.outlet_impact import NEUTRAL_RANGE
from pressgauge.atomic_files import open_atomic
from pressgauge.jobs.workspace import Workspace
from pressgauge.search.kibana import dashboards
from pressgauge.search.kibana.api import KibanaClient
from pressgauge.search.kibana.data_views import ALL_ARTICLES_VIEW, DashboardScore
from pressgauge.search.kibana.saved_objects import JsonObject, ObjectNamespace, serialize_ndjson
from pressgauge.store import scoring_versions

log = logging.getLogger(__name__)


def install_dashboards(workspace: Workspace) -> dict[str, str]:
    """Import the saved objects of `workspace` into Kibana, replacing earlier ones. Return dashboard URLs by title."""
    kibana = KibanaClient(workspace.servers, workspace.directory)
    saved_objects = build_saved_objects(workspace)
    imported_ids = kibana.import_objects(saved_objects)
    default_view_id = ObjectNamespace(workspace.servers.index_prefix).format_id(ALL_ARTICLES_VIEW.key)
    kibana.set_default_view_if_unset(imported_ids[default_view_id])
    url_prefix = f"{kibana.url}/app/dashboards#/view/"
    return {
        saved_object["attributes"]["title"]: url_prefix + quote(imported_ids[saved_object["id"]])
        for saved_object in saved_objects
        if saved_object["type"] == "dashboard"
    }


def export_dashboards(workspace: Workspace, output_path: Path) -> int:
    """Write the saved objects of `workspace` to `output_path` as NDJSON, and return their count."""
    saved_objects = build_saved_objects(workspace)
    with open_atomic(output_path) as file:
        file.write(serialize_ndjson(saved_objects))
    return len(saved_objects)


def build_saved_objects(workspace: Workspace) -> list[JsonObject]:
    """Return the saved objects for the active scoring version of `workspace`, or without one for its latest settings.

    The active version takes precedence, because a panel on a field that the index lacks shows an error.
    """
    settings = workspace.settings
    active_version_id = scoring_versions.load_active_state(workspace.database).version_id
    if active_version_id is None:
        log.warning("Nothing is scored yet, so the panels will show errors until the first run has ended.")
    else:
        active_settings = scoring_versions.load_version(workspace.database, active_version_id).settings
        if active_settings.score_names != settings.score_names:
            log.warning(
                "The criteria have changed; to see that in Kibana, `pressgauge rescore` and repeat this."
            )
        settings = active_settings
    scores = [DashboardScore(name, NEUTRAL_RANGE[1]) for name in (*settings.classes, *settings.criteria)]
    return dashboards.build(workspace.servers.index_prefix, scores)
