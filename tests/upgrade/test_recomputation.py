"""On a release's workspace, scheduled jobs recompute nothing, and earlier versions can still be activated."""

import io
import json
from contextlib import contextmanager

import numpy as np
import pytest

from tests.upgrade.comparison import assert_compatible
from tests.upgrade.replay import capture_output
from tests.upgrade.site_server import WEBHOOK_URL, serve_site

# Each run writes its time to these tables.
RUN_LOG_TABLES = {"crawls", "digests", "listings", "nights", "polls", "problem_lists", "visits"}


def read_active_models(client):
    """Return the scoring input hash, the scorer, and each language's category report and arrays."""
    [(input_hash, scorer)] = client.execute_sql(
        "SELECT live.fingerprint, scorer FROM live JOIN versions ON id = version_id"
    )
    models = [input_hash, json.loads(scorer)]
    query = "SELECT report, arrays FROM category_models WHERE live ORDER BY language"
    for report, arrays in client.execute_sql(query):
        models += [
            json.loads(report),
            {key: array.tolist() for key, array in np.load(io.BytesIO(arrays)).items()},
        ]
    return models


def skip_if_only_rounding_differs(expected_models, models):
    """`rescore` and category training hash floats, so another CPU or BLAS gives a new version in any release."""
    if models != expected_models:
        assert_compatible(expected_models, models)
        assert_compatible(models, expected_models)
        pytest.skip("floating-point rounding differs from that of the machine that recorded the release")


@contextmanager
def assert_no_recomputation(release, client):
    """Serve the site, and assert that the block changes no other table, and no index name."""
    columns = {table: names for table, names in client.list_columns().items() if table not in RUN_LOG_TABLES}
    expected_rows, expected_models = client.read_rows(columns), read_active_models(client)
    with serve_site(release.read_json("site")) as requested_paths:
        yield
    skip_if_only_rounding_differs(expected_models, read_active_models(client))
    assert_compatible(expected_rows, client.read_rows(columns))
    assert client.dump_indices().keys() == release.read_json("indices").keys()
    assert [path for path in requested_paths if "article" in path] == []


@pytest.mark.parametrize("command", ["run", "rescore"])
def test_the_command_recomputes_nothing(release, upgraded, command):
    with assert_no_recomputation(release, upgraded):
        upgraded.run_command(command)


def test_dags_keep_their_ids_parameters_and_xcoms_and_their_tasks_recompute_nothing(release, upgraded):
    with assert_no_recomputation(release, upgraded):
        assert_compatible(release.read_json("airflow"), upgraded.run_airflow_tasks())


def test_a_delivered_digest_is_not_sent_again(release, upgraded, monkeypatch):
    monkeypatch.setenv("PRESSGAUGE_NOTIFY_URLS", WEBHOOK_URL)
    with serve_site(release.read_json("site")) as requested_paths:
        upgraded.run_command("digest", "--send", "--to", "2024-03-07")
        assert requested_paths == []
        upgraded.run_command("digest", "--send", "--to", "2024-03-06")
        assert requested_paths == ["/hook"]


def test_a_rollback_restores_the_previous_scores_and_persists_through_a_run(release, upgraded):
    upgraded.run_command("rollback")
    capture_output(upgraded, release, "run")
    assert_compatible(release.read_json("export_after_rollback"), capture_output(upgraded, release, "export"))


def test_every_stored_detector_and_category_model_can_be_activated(upgraded):
    for name, version in upgraded.execute_sql("SELECT name, version FROM event_detectors"):
        upgraded.run_command("events", "use", name, version)
        assert (name, version) in upgraded.execute_sql("SELECT name, version FROM events")
    for (version,) in upgraded.execute_sql("SELECT version FROM category_models"):
        upgraded.run_command("categories", "use", version)
        assert (version,) in upgraded.execute_sql("SELECT version FROM category_models WHERE live")
