"""The embedded search server."""

import json

import httpx
import psutil
import pytest

pytestmark = pytest.mark.servers


def test_documents_are_searchable_immediately_after_kill_and_restart(servers_factory, state_directory):
    servers = servers_factory(state_directory)
    url = servers.start_search_server()
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        mappings = {"properties": {"text": {"type": "text", "analyzer": "russian"}}}
        client.put("/news", json={"mappings": mappings}).raise_for_status()
        client.put("/news/_doc/1", json={"text": "свежие новости"}).raise_for_status()
        [pid] = json.loads((state_directory / "search.json").read_text())["births"]
        java_process = psutil.Process(int(pid))
        connections = java_process.net_connections()
        listen_ips = {connection.laddr.ip for connection in connections if connection.status == "LISTEN"}
        assert listen_ips == {"127.0.0.1"}
        java_process.kill()
        java_process.wait()
        assert servers.get_server_addresses()["search"] is None

        assert servers.start_search_server() == url
        assert client.get("/news/_count", params={"q": "text:новость"}).json()["count"] == 1
