"""Commands that write a file to a full disk."""

import shutil
from contextlib import closing

import pytest

from pressgauge.config.settings_file import SETTINGS_FILE_NAME, read_settings_file
from tests.faults.disks import can_mount_tmpfs, mount_small_disk
from tests.faults.harness import CommandProcess

pytestmark = pytest.mark.skipif(not can_mount_tmpfs(), reason="needs a mount namespace")


@pytest.fixture
def disk(tmp_path):
    with mount_small_disk(tmp_path / "disk", 1) as disk:
        yield disk


def expect_disk_full_error(disk, workspace_directory, *arguments):
    """Fill `disk`, run a command that must fail without changing its files, and return the error line."""
    disk.exhaust_space()
    original_files = {path.name: path.read_bytes() for path in disk.host_path.iterdir()}
    with closing(
        CommandProcess(workspace_directory, arguments, command_prefix=disk.command_prefix)
    ) as command:
        error_line = command.expect_error()
    assert {path.name: path.read_bytes() for path in disk.host_path.iterdir()} == original_files
    assert "free disk space" in error_line
    return error_line


@pytest.mark.parametrize(
    ("command", "file_name"),
    [
        ("export --output", "a.jsonl"),
        ("export --output", "a.xlsx"),
        ("export --output", "a.parquet"),
        ("backup", "a.zip"),
    ],
)
def test_existing_output_file_is_preserved(read_only_user, disk, tmp_path, command, file_name):
    read_only_user.run_command(*command.split(), tmp_path / file_name)
    shutil.copy(tmp_path / file_name, disk.host_path)
    arguments = [*command.split(), disk.mount_point / file_name]
    assert file_name in expect_disk_full_error(disk, read_only_user.directory, *arguments)


def test_settings_file_is_preserved_and_synced_once_space_is_free(user, disk):
    user.run_command("source", "list")
    shutil.copy(user.directory / SETTINGS_FILE_NAME, disk.host_path)
    error_line = expect_disk_full_error(disk, disk.mount_point, "searches", "add", "floods", "flood")
    assert SETTINGS_FILE_NAME in error_line
    shutil.copy(disk.host_path / SETTINGS_FILE_NAME, user.directory)
    assert [search["name"] for search in user.run_json("searches", "list")] == ["floods"]
    assert "floods" in read_settings_file(user.directory / SETTINGS_FILE_NAME).searches
