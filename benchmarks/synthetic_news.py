"""Writes any number of distinct synthetic English articles, built from the words of real ones, as JSON Lines.

    python benchmarks/synthetic_news.py DATA FILE ARTICLES [--night N]

An article consists of spans of two to six words from three real articles of one section, about 3 KB in all. One word
in 70 is a synthetic name drawn from a power law, so the vocabulary keeps growing as that of real text does (Heaps'
law). One article in 20 reprints the previous one, with another ending. There are 40 outlets and two years of dates;
`--night N` writes the Nth day after those two years.
"""

import argparse
import gzip
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import orjson

START_TIME = datetime(2018, 1, 1, tzinfo=UTC)
DAY_COUNT = 730
OUTLET_COUNT = 40
NEIGHBOR_WINDOW_SIZE = 30  # consecutive real articles, which are sorted by section
WORDS_PER_NAME = 70
ARTICLES_PER_REPRINT = 20
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def load_real_articles(data_directory):
    """Return the metadata (title and section) and the words of each real article of more than 100 words."""
    rows = []
    for dataset in ("en_politics", "en_world"):
        with gzip.open(data_directory / f"news/{dataset}.jsonl.gz") as file:
            rows += sorted(map(orjson.loads, file), key=lambda row: row.get("section") or "")
    articles = [
        ({key: row.get(key) for key in ("title", "section")}, row.get("text", "").split()) for row in rows
    ]
    return [(metadata, words) for metadata, words in articles if len(words) > 100]


def generate_name(rank):
    """Return the four-syllable name whose syllables are the digits of the integer `rank`."""
    base = len(SYLLABLES)
    return "".join(SYLLABLES[rank // base**exponent % base] for exponent in range(4)).title()


def generate_article(real_articles, rng):
    """Return the metadata of one of `real_articles`, and a text that mixes its words with two neighbors' words."""
    main_index = rng.integers(len(real_articles) - NEIGHBOR_WINDOW_SIZE)
    metadata, main_words = real_articles[main_index]
    neighbor_indices = main_index + rng.integers(NEIGHBOR_WINDOW_SIZE, size=2)
    word_lists = [main_words, main_words, *(real_articles[index][1] for index in neighbor_indices)]
    span_count = int(rng.lognormal(4.7, 0.4))
    words = []
    for list_index, relative_start, length in zip(
        rng.integers(len(word_lists), size=span_count).tolist(),
        rng.random(span_count).tolist(),
        rng.integers(2, 7, span_count).tolist(),
        strict=True,
    ):
        start = int(relative_start * len(word_lists[list_index]))
        words += word_lists[list_index][start : start + length]
    for index in rng.integers(len(words), size=len(words) // WORDS_PER_NAME).tolist():
        words[index] = generate_name(int(30_000 * rng.pareto(0.75)))
    return metadata, " ".join(words)


def write_articles(output_path, real_articles, article_count, night_number):
    """Write `article_count` articles to `output_path`.

    `night_number` is the random seed too. With 0 the dates span `DAY_COUNT` days, and with N the Nth day after them.
    """
    rng = np.random.default_rng(night_number)
    day_range = (DAY_COUNT + night_number - 1, DAY_COUNT + night_number) if night_number else (0, DAY_COUNT)
    with output_path.open("wb") as file:
        for index in range(article_count):
            row = {"url": f"https://outlet-{rng.integers(OUTLET_COUNT)}.example/{night_number}/{index}"}
            if (index + 1) % ARTICLES_PER_REPRINT:
                metadata, text = generate_article(real_articles, rng)
                published_at = START_TIME + timedelta(days=rng.uniform(*day_range))
            else:
                text += f" {generate_name(index)} contributed."
            file.write(orjson.dumps(row | metadata | {"published_at": published_at, "text": text}) + b"\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("file", type=Path)
    parser.add_argument("articles", type=int)
    parser.add_argument("--night", type=int, default=0)
    options = parser.parse_args()
    write_articles(options.file, load_real_articles(options.data), options.articles, options.night)
