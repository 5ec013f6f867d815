"""The embedded server of the demo's news sites."""

import sys

from pressgauge.servers.daemon import Daemon, LaunchSpec
from pressgauge.servers.ports import fetch_local_body
from pressgauge.servers.sample_news import SAMPLE_OUTLETS, ensure_sample_file


class SampleSitesServer(Daemon):
    """One process that serves each sample outlet on its own port."""

    name = "sample_sites"
    display_name = "the sample news server"
    port_count = len(SAMPLE_OUTLETS)

    def prepare_launch(self, port: int) -> LaunchSpec:
        """Download the sample if needed, and return the command that serves it on the ports from `port`."""
        ensure_sample_file()  # in this process, so that the user sees the download and any error
        return LaunchSpec([[sys.executable, "-P", "-m", "pressgauge.servers.sample_http", str(port)]])

    def is_ready(self, port: int) -> bool:
        """Return whether the last of the sites that start at `port` responds."""
        return fetch_local_body(port + self.port_count - 1, "/robots.txt") is not None
