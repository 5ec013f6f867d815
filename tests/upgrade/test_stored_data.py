"""A release's workspace opens, and its backup restores, without losing or changing a row."""

import json
import tomllib
import zipfile

import pytest

from tests.upgrade import internals
from tests.upgrade.comparison import assert_compatible, list_key_paths
from tests.upgrade.replay import capture_output


@pytest.fixture(scope="module")
def release_database(release, create_empty_workspace):
    """The release's dump, which the current code never opens."""
    client = create_empty_workspace()
    client.load_database(release.read_compressed("database.sql"))
    return client


@pytest.fixture(scope="module")
def restored(release, create_empty_workspace):
    client = create_empty_workspace()
    client.run_command("restore", release.directory / "backup.zip")
    return client


def read_settings(directory):
    return tomllib.loads((directory / "pressgauge.toml").read_text()) | {"servers": None}


def read_manifest(backup_path):
    with zipfile.ZipFile(backup_path) as archive:
        return json.loads(archive.read("pressgauge.json")), set(archive.namelist())


def index_by_alias(indices):
    return {alias: index for index in indices.values() for alias in index["aliases"]}


def test_opening_the_workspace_preserves_rows_and_settings(release, release_database, upgraded):
    upgraded.run_command("topics")
    columns = release_database.list_columns()
    assert_compatible(release_database.read_rows(columns), upgraded.read_rows(columns))
    assert_compatible(read_settings(release.directory / "workspace"), read_settings(upgraded.directory))


def test_restoring_the_backup_preserves_rows_and_settings(release, release_database, restored):
    columns = release_database.list_columns()
    columns["live"].remove("index_generation")  # a restore builds new indices
    assert_compatible(release_database.read_rows(columns), restored.read_rows(columns))
    assert_compatible(read_settings(release.directory / "workspace"), read_settings(restored.directory))


def test_rebuilt_indices_have_the_same_mappings_and_documents(release, restored):
    assert_compatible(index_by_alias(release.read_json("indices")), index_by_alias(restored.dump_indices()))


def test_passwords_are_still_verified(release, shared_upgraded, restored):
    for client in (shared_upgraded, restored):
        users_path = client.directory / ".pressgauge" / "people.json"
        for name, password in release.read_json("passwords").items():
            assert internals.verify_password(users_path, name, password)
            assert not internals.verify_password(users_path, name, password[:-1])


def test_a_new_backup_has_the_same_manifest_keys_and_members(release, shared_upgraded, tmp_path):
    shared_upgraded.run_command("backup", tmp_path / "backup.zip")
    expected_manifest, expected_members = read_manifest(release.directory / "backup.zip")
    manifest, members = read_manifest(tmp_path / "backup.zip")
    assert list_key_paths(expected_manifest) <= list_key_paths(manifest)
    assert expected_members <= members
    assert manifest["people"] == expected_manifest["people"]


def test_a_backup_with_an_encoder_restores_and_is_not_rescored(release, create_empty_workspace):
    client = create_empty_workspace()
    client.run_command("restore", release.directory / "encoder_backup.zip")
    columns = {
        "versions": ["id", "fingerprint"],
        "live": ["version_id", "fingerprint"],
        "event_detectors": ["name", "version"],
        "vectors": ["space", "key"],
    }
    expected_rows = client.read_rows(columns)
    client.run_command("run")
    assert_compatible(expected_rows, client.read_rows(columns))
    scores = capture_output(client, release, "score late.jsonl")
    assert_compatible(release.read_json("encoder_scores"), scores, tolerance=0.02)  # int8 kernels vary by CPU
