"""The embedded search server."""

import json
import shutil
from pathlib import Path

from pressgauge.downloads import ensure_cached_directory
from pressgauge.servers.daemon import Daemon, LaunchSpec
from pressgauge.servers.installation import install_conda_package
from pressgauge.servers.ports import LOOPBACK_HOST, fetch_local_body
from pressgauge.servers.privileges import prepare_privilege_drop

_DISTRIBUTION_PATH = Path("libexec/opensearch")

# The other modules are deleted, because they only slow down startup.
_REQUIRED_MODULES = {
    "analysis-common",
    "lang-painless",
    "mapper-extras",
    "parent-join",
    "reindex",
    "transport-netty4",
}

# Java is run directly: the stock script starts three more JVMs only to compute these options.
_JAVA_OPTIONS = [
    "-Xms512m",
    "-Xmx1g",
    "-XX:+UseParallelGC",
    # With the next five, a newly started server indexes 1.5 times as fast: the JIT compiler uses less CPU,
    # and the in-memory index causes fewer TLB misses.
    "-XX:MaxInlineLevel=3",
    "-XX:FreqInlineSize=60",
    "-XX:InlineSmallCode=800",
    "-XX:LoopUnrollLimit=0",
    "-XX:+UseTransparentHugePages",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "--add-modules=jdk.incubator.vector",
    "--enable-native-access=ALL-UNNAMED",
    "-Djava.awt.headless=true",
    "-Djava.locale.providers=SPI,CLDR",
    "-Djava.net.preferIPv4Stack=true",
    "-Dfile.encoding=UTF-8",
    "-Djna.nosys=true",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dio.netty.recycler.maxCapacityPerThread=0",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
    "-Dopensearch.distribution.type=tar",
]

_OPENSEARCH_SETTINGS = {
    "cluster.name": "pressgauge",
    "node.name": "embedded",
    "discovery.type": "single-node",
    "network.host": LOOPBACK_HOST,
    "transport.port": 0,
    # ParallelGC collects only when the heap is full, so the real-memory circuit breaker would reject every request.
    "indices.breaker.total.use_real_memory": "false",
    # The default percentages make a large, mostly full disk read-only.
    "cluster.routing.allocation.disk.watermark.low": "1gb",
    "cluster.routing.allocation.disk.watermark.high": "500mb",
    "cluster.routing.allocation.disk.watermark.flood_stage": "250mb",
}

_LOG4J_CONFIG = """\
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%p][%c{1.}] %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""


class OpenSearchServer(Daemon):
    """A single OpenSearch node on loopback, installed from conda-forge on first use."""

    name = "search"
    display_name = "OpenSearch"

    def prepare_launch(self, port: int) -> LaunchSpec:
        """Install OpenSearch if needed, write its configuration for `port`, and return the Java command."""
        prefix = ensure_cached_directory("opensearch-3.5", _install_opensearch)
        distribution_directory = prefix / _DISTRIBUTION_PATH
        config_directory = self.working_directory / "config"
        temporary_directory = self.working_directory / "tmp"
        shutil.rmtree(temporary_directory, ignore_errors=True)
        temporary_directory.mkdir()
        config_directory.mkdir(exist_ok=True)
        settings = _OPENSEARCH_SETTINGS | {
            "path.data": str(self.working_directory / "data"),
            "path.logs": str(temporary_directory),
            "http.port": port,
        }
        settings_yaml = json.dumps(settings, ensure_ascii=False)  # JSON is valid YAML
        (config_directory / "opensearch.yml").write_text(settings_yaml, encoding="utf-8")
        (config_directory / "log4j2.properties").write_text(_LOG4J_CONFIG)
        command = [
            *prepare_privilege_drop(self.working_directory),
            str(prefix / "lib/jvm/bin/java"),
            *_JAVA_OPTIONS,
            f"-javaagent:{distribution_directory}/agent/opensearch-agent.jar",
            f"-Djava.io.tmpdir={temporary_directory}",
            f"-Dopensearch.path.home={distribution_directory}",
            f"-Dopensearch.path.conf={config_directory}",
            "-cp",
            f"{distribution_directory}/lib/*",
            "org.opensearch.bootstrap.OpenSearch",
        ]
        # Java reads file names in the locale's encoding.
        return LaunchSpec([command], {"LC_ALL": "C.UTF-8"})

    def is_ready(self, port: int) -> bool:
        """Return whether the node on `port` has recovered its shards."""
        path = "/_cluster/health?wait_for_status=yellow&wait_for_no_initializing_shards=true&timeout=1s"
        return fetch_local_body(port, path) is not None


def _install_opensearch(prefix: Path) -> None:
    install_conda_package("opensearch=3.5", prefix)
    (prefix / _DISTRIBUTION_PATH / "plugins").mkdir(exist_ok=True)
    for module_directory in (prefix / _DISTRIBUTION_PATH / "modules").iterdir():
        if module_directory.name not in _REQUIRED_MODULES:
            shutil.rmtree(module_directory)
