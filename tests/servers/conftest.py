"""Fixtures for tests that start their own embedded servers."""

import pytest

from pressgauge.config.servers import ServerSettings
from pressgauge.servers.embedded import EmbeddedServers


@pytest.fixture
def state_directory(tmp_path):
    return tmp_path / "my workspace" / ".pressgauge"


@pytest.fixture
def servers_factory():
    """A factory of `EmbeddedServers`, all of which are stopped after the test."""
    instances = []

    def create_servers(state_directory, **port_settings):
        instances.append(EmbeddedServers(state_directory, ServerSettings(**port_settings)))
        return instances[-1]

    yield create_servers
    for servers in instances:
        servers.stop_servers()
