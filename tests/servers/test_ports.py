"""Port selection."""

import socket

import pytest

from pressgauge.errors import UserError
from pressgauge.servers.ports import choose_port, find_free_port


def test_port_range_is_rejected_if_any_port_is_in_use():
    first_port = find_free_port(9)
    assert choose_port("sample_sites_port", None, first_port, 9) == first_port
    with socket.create_server(("127.0.0.1", first_port + 8)):
        assert choose_port("sample_sites_port", None, first_port, 9) != first_port
        with pytest.raises(UserError, match=f"{first_port} to {first_port + 8} is in use.*sample_sites_port"):
            choose_port("sample_sites_port", first_port, None, 9)
