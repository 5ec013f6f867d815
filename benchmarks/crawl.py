"""Compares a crawl of loopback sites into Postgres with a baseline: a Scrapy spider that calls trafilatura.

    python benchmarks/crawl.py DATA [SITE_COUNT]

Each site serves the pages of DATA/pages/articles.tar.xz and a sitemap of them. Each run is a new process, timed from
after its imports to its end; Pressgauge's time includes starting its extraction processes. Pressgauge stores articles
and pages in an empty database, and the baseline extracts metadata too and writes JSON Lines. The fastest of three
alternating runs is reported. The pages link to real URLs, but neither crawler follows a link out of its site.
"""

import sys
import tarfile
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import get_context
from pathlib import Path
from threading import Thread

import trafilatura
from scrapy.crawler import CrawlerProcess
from scrapy.spiders import SitemapSpider

from pressgauge.articles import Period
from pressgauge.config.servers import ServerSettings
from pressgauge.config.sources import SourceSettings
from pressgauge.jobs.collecting import crawl
from pressgauge.jobs.workspace import Workspace, create_workspace
from pressgauge.servers.embedded import EmbeddedServers

RUN_COUNT = 3
DEFAULT_SITE_COUNT = 4


class SiteRequestHandler(BaseHTTPRequestHandler):
    """Serves `pages`, which maps a path to its body, and a sitemap of them."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, pages, *handler_arguments):
        self.pages = pages
        super().__init__(*handler_arguments)

    def do_GET(self):
        """Respond with the sitemap, a page or status 404."""
        body = self.pages.get(self.path, b"")
        if self.path == "/sitemap.xml":
            host = self.headers["Host"]
            entries = "".join(f"<url><loc>http://{host}{path}</loc></url>" for path in self.pages)
            body = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'.encode()
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/xml" if self.path.endswith(".xml") else "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Suppress the request log."""


class BaselineSpider(SitemapSpider):
    """Extracts each page of the sitemaps with trafilatura."""

    name = "baseline"
    allowed_domains = ("127.0.0.1",)

    def parse(self, response):
        """Yield the article in `response`, if trafilatura finds one."""
        document = trafilatura.bare_extraction(response.text, url=response.url, with_metadata=True)
        if document:
            yield {"url": response.url, "title": document.title, "text": document.text, "date": document.date}


def run_baseline_crawl(sitemap_urls, output_directory, _database_url):
    """Crawl `sitemap_urls` into a file in `output_directory`. Return the seconds and the article count."""
    start_time = time.perf_counter()
    output_path = output_directory / "articles.jsonl"
    process = CrawlerProcess(
        {
            "LOG_LEVEL": "ERROR",
            "FEEDS": {str(output_path): {"format": "jsonlines"}},
            "DOWNLOAD_DELAY": 0,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
            "METAREFRESH_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    process.crawl(BaselineSpider, sitemap_urls=sitemap_urls)
    process.start()
    return time.perf_counter() - start_time, output_path.read_bytes().count(b"\n")


def run_pressgauge_crawl(sitemap_urls, workspace_directory, database_url):
    """Crawl `sitemap_urls` into the database at `database_url`. Return the seconds and the article count."""
    create_workspace(workspace_directory)
    with Workspace(workspace_directory) as workspace:
        workspace.edit_servers(database_url=database_url)
        sources = [SourceSettings(name=f"Site {index}", url=url) for index, url in enumerate(sitemap_urls)]
        workspace.edit_settings(lambda _: {"sources": sources})
        start_time = time.perf_counter()
        article_count = crawl.crawl_all_sources(workspace, Period())
        return time.perf_counter() - start_time, article_count


def start_site(pages):
    """Serve `pages` on a loopback port in a daemon thread, and return the sitemap's URL."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SiteRequestHandler, pages))
    server.socket.listen(128)
    Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/sitemap.xml"


def main(data_directory, site_count):
    """Crawl `site_count` sites with both crawlers, and print the pages per second of each."""
    with tarfile.open(data_directory / "pages" / "articles.tar.xz") as archive:
        bodies = [archive.extractfile(member).read() for member in archive if member.name.endswith(".html")]
    pages = {f"/news/{index}": body for index, body in enumerate(bodies)}
    sitemap_urls = [start_site(pages) for _ in range(site_count)]
    pressgauge_runs, baseline_runs = [], []
    runs_by_crawler = {run_pressgauge_crawl: pressgauge_runs, run_baseline_crawl: baseline_runs}
    with tempfile.TemporaryDirectory() as temporary_directory:
        servers = EmbeddedServers(Path(temporary_directory) / "state", ServerSettings())
        try:
            for run_index in range(RUN_COUNT):
                database_url = servers.ensure_database(f"run_{run_index}")
                for run_crawl, runs in runs_by_crawler.items():
                    run_directory = Path(tempfile.mkdtemp(dir=temporary_directory))
                    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                        runs.append(
                            pool.submit(run_crawl, sitemap_urls, run_directory, database_url).result()
                        )
        finally:
            servers.stop_servers()
    page_count = len(pages) * site_count
    for name, runs in (("Pressgauge", pressgauge_runs), ("Scrapy with trafilatura", baseline_runs)):
        seconds, article_count = min(runs)
        print(f"{name}: {page_count / seconds:.1f} pages/s, {article_count} articles of {page_count} pages")
    print(f"{min(baseline_runs)[0] / min(pressgauge_runs)[0]:.2f} times as fast")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else DEFAULT_SITE_COUNT)
