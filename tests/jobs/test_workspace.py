import pytest

from pressgauge.config import settings_file
from pressgauge.jobs.workspace import Workspace


@pytest.fixture
def remote_workspace(user, workspace, tmp_path, monkeypatch):
    """The same workspace on a host that has no copy of the settings file."""
    user.run_command("source", "list")
    monkeypatch.setenv("PRESSGAUGE_DATABASE_URL", workspace.servers.database_url)
    with Workspace(tmp_path) as second_workspace:
        yield second_workspace


def test_a_command_applies_an_edited_file_for_every_worker(user, remote_workspace):
    user.edit_settings('"UTC"', '"Asia/Almaty"')
    user.run_command("source", "list")
    assert remote_workspace.settings.timezone == "Asia/Almaty"


def test_a_remote_edit_is_written_to_the_file(user, remote_workspace):
    remote_workspace.edit_settings(lambda _: {"timezone": "Asia/Seoul"})
    user.run_command("source", "list")
    settings_path = user.directory / settings_file.SETTINGS_FILE_NAME
    assert settings_file.read_settings_file(settings_path).timezone == "Asia/Seoul"


def test_a_stale_edited_file_is_refused_and_the_suggested_fix_works(user, remote_workspace):
    remote_workspace.edit_settings(lambda _: {"timezone": "Asia/Seoul"})
    user.edit_settings('"UTC"', '"Asia/Almaty"')
    assert "set `revision = 2`" in user.expect_error("source", "list")
    assert remote_workspace.settings.timezone == "Asia/Seoul"
    user.edit_settings("revision = 1", "revision = 2")
    user.run_command("source", "list")
    assert remote_workspace.settings.timezone == "Asia/Almaty"
