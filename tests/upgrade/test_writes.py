"""Commands that write or train use the same keys and names as in a release."""

import pytest

from tests.upgrade.replay import capture_writes


@pytest.fixture(scope="module")
def expected(release):
    return release.read_json("writes")


@pytest.fixture(scope="module")
def actual(release, load_workspace, expected):
    client = load_workspace()
    client.run_command("rollback")
    return capture_writes(client, release, expected["outputs"])


def find_missing_names(expected_names, actual_names):
    missing = {key: set(names) - set(actual_names.get(key, ())) for key, names in expected_names.items()}
    return {key: names for key, names in missing.items() if names}


def test_outputs_have_the_same_keys(expected, actual):
    assert find_missing_names(expected["outputs"], actual["outputs"]) == {}


def test_new_rows_have_the_same_json_keys_npz_keys_and_status_values(expected, actual):
    assert find_missing_names(expected["columns"], actual["columns"]) == {}


def test_advisory_locks_have_the_same_names(expected, actual):
    assert set(expected["locks"]) <= set(actual["locks"])
