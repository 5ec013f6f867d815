"""Measures each workbench page on a scored workspace: the first request, and the median of five more.

    python -m benchmarks.workbench WORKSPACE [PATTERN] [--limit SECONDS]

PATTERN is a regular expression that selects pages. Airflow's authentication is not included. The first request
includes importing the page's code.
"""

import argparse
import re
import time
from pathlib import Path
from statistics import median

from pressgauge import jobs
from tests.conftest import CliUser
from tests.web.client import WorkbenchClient

# Each request uses another word, so that no search is cached.
SEARCH_WORDS = ["police", "election", "court", "trade", "school", "attack"]

# {month} is the last 30 days that have articles. "A > B" is the first link on page A that starts with B.
PAGE_SPECS = """
    /
    /?{month}
    /search
    /search?q={word}
    /search?q={word}&by=negativity&{month}
    /search?topic=en-1
    /search?headline={word}&{month}
    /search > /articles/
    /outlets
    /outlets?{month}
    /topics
    /topics?{month}
    /topics/en-1
    /topics/en-1?{month}
    /rate
    /label
    /criteria
    /criteria/edit?name=negativity
    /criteria/class?name=acute_negativity
    /sources
    /sources/add
    /problems
    /problems > /problems/
    /perspectives
    /perspectives > /perspectives/topic
    /categories
    /categories > /categories/posts
"""


def find_page_path(client: WorkbenchClient, page_spec: str) -> str | None:
    """Return the path for `page_spec`, a line of `PAGE_SPECS`, or None if its link does not exist."""
    path, _, link_prefix = page_spec.partition(" > ")
    if not link_prefix:
        return path
    links = client.load_page(path).xpath(f"//a[starts-with(@href, '/pressgauge{link_prefix}')]/@href")
    return links[0].removeprefix("/pressgauge") if links else None


def measure_page(client: WorkbenchClient, path_template: str, month_query: str, max_seconds: float) -> str:
    """Request `path_template` once per search word, and return the formatted durations or the error status.

    From the second request on, stop when the total exceeds `max_seconds`.
    """
    durations = []
    for word in SEARCH_WORDS:
        start_time = time.perf_counter()
        status_code = client.get(path_template.format(word=word, month=month_query)).status_code
        durations.append(time.perf_counter() - start_time)
        if status_code != 200:
            return f"HTTP {status_code}"
        if len(durations) > 1 and sum(durations) > max_seconds:
            break
    return f"{1000 * durations[0]:6,.0f} ms, then {1000 * median(durations[1:]):6,.0f} ms"


def main(workspace_directory: Path, pattern: str, max_seconds: float) -> None:
    """Print the durations of each page that matches `pattern`, repeating its request for up to `max_seconds`."""
    user = CliUser(workspace_directory)
    with user.open_workspace() as workspace:
        days = jobs.results.topics.build_topic_report(workspace, "en-1").by_day[-30:]
    client = WorkbenchClient(user)
    month_query = f"from={days[0].day_or_outlet}&to={days[-1].day_or_outlet}"
    for page_spec in filter(re.compile(pattern).search, map(str.strip, PAGE_SPECS.strip().splitlines())):
        path = find_page_path(client, page_spec)
        result = measure_page(client, path, month_query, max_seconds) if path else "link not found"
        print(f"{page_spec:42}{result}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--limit", type=float, default=20, help="seconds after which a page is not repeated")
    options = parser.parse_args()
    main(options.workspace, options.pattern, options.limit)
