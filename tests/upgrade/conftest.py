import shutil
import tomllib

import pytest
import tomlkit

from tests.upgrade.client import WorkspaceClient
from tests.upgrade.release import list_releases


@pytest.fixture(scope="session", params=list_releases(), ids=str)
def release(request):
    return request.param


@pytest.fixture(scope="session")
def create_empty_workspace(new_user):
    """A factory of clients for initialized workspaces whose database has no tables yet."""

    def create_client():
        directory = new_user().directory
        servers = tomllib.loads((directory / "pressgauge.toml").read_text())["servers"]
        return WorkspaceClient(
            directory, servers["database_url"], servers["search_url"], servers["index_prefix"]
        )

    return create_client


@pytest.fixture(scope="session")
def load_workspace(release, create_empty_workspace):
    """A factory of clients for the release's files, database and indices, before the current code opens them."""

    def create_client():
        client = create_empty_workspace()
        settings_path = client.directory / "pressgauge.toml"
        servers = tomllib.loads(settings_path.read_text())["servers"]
        shutil.copytree(release.directory / "workspace", client.directory, dirs_exist_ok=True)
        settings = tomlkit.parse(settings_path.read_text())
        settings["servers"].update(servers)
        settings_path.write_text(tomlkit.dumps(settings))
        client.load_database(release.read_compressed("database.sql"))
        client.load_indices(release.read_json("indices"))
        return client

    return create_client


@pytest.fixture
def upgraded(load_workspace):
    return load_workspace()


@pytest.fixture(scope="session")
def shared_upgraded(load_workspace):
    """Tests must not modify it."""
    return load_workspace()
