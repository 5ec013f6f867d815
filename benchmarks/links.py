"""Measures how often `looks_like_article` agrees with people's labels of the links on outlets' home pages.

    python benchmarks/links.py LINKS.jsonl.gz

Each line has a link's `url`, and a `label` that is 1 if it leads to a story. A hash of the link's host splits the links
in two: the rules were developed on the first split, which has all relative links, and the second was held out.
"""

import argparse
import gzip
import json
import zlib
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from pressgauge.parsing.urls import looks_like_article

PARITIES_BY_SPLIT = {"development": {0}, "held out": {1}, "all": {0, 1}}


def compute_parity(url: str) -> int:
    """Return 0 or 1 for the host of `url`."""
    return zlib.crc32((urlsplit(url).hostname or "").encode()) % 2


def main() -> None:
    """Print the accuracy, precision and recall on each split."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("links", type=Path)
    with gzip.open(parser.parse_args().links) as file:
        links = [json.loads(line) for line in file]
    for split, parities in PARITIES_BY_SPLIT.items():
        counts = Counter(
            (looks_like_article(link["url"]), bool(int(link["label"])))
            for link in links
            if compute_parity(link["url"]) in parities
        )
        true_positive_count = counts[True, True]
        accuracy = (true_positive_count + counts[False, False]) / counts.total()
        precision = true_positive_count / (true_positive_count + counts[True, False])
        recall = true_positive_count / (true_positive_count + counts[False, True])
        print(f"{split}: {counts.total()} links, {accuracy=:.1%}, {precision=:.1%}, {recall=:.1%}")


if __name__ == "__main__":
    main()
