"""Measures how accurately categories trained on news classify posts, and the speed of the published method.

    python benchmarks/categories.py accuracy DATA en|ru|ko|th NEW_WORKSPACE
    python benchmarks/categories.py speed DATA

DATA contains news/ and posts/. Posts are stored without their labels, which only the evaluation reads.
"""

import gzip
import json
import sys
import time
import zlib
from pathlib import Path

import numpy as np

from pressgauge import cli
from pressgauge.analysis.categories import training
from pressgauge.analysis.categories.texts import Texts, build_term_stream
from pressgauge.config.categories import CategorySettings
from pressgauge.features.categories.jobs.file_classification import evaluate_file
from pressgauge.jobs.workspace import Workspace
from pressgauge.text.lemmas import lemmatize

SAMPLE_SIZE = 1500  # of the Russian and Korean posts, and of the Russian and Thai articles
MAX_POST_LENGTH = 280
NEWS_AND_POST_DATASETS = {
    "en": ("en_world", "en_tweets"),
    "ru": ("ru_world", "ru_telegram"),
    "ko": ("ko_leads", "ko_headlines"),
    "th": ("th_government", None),
}
# By language and category: the news sections and post labels that are merged into the category.
SECTION_MERGES = {
    "en": {
        "economy": ["business_&_entrepreneurs"],
        "technology": ["science", "science_&_technology"],
        "entertainment": ["celebrity_&_pop_culture", "film_tv_&_video", "music"],
    },
    "ru": {"economy": ["business", "finances"], "technology": ["it"], "entertainment": ["gaming"]},
    "ko": {
        "경제": ["증권", "산업", "부동산", "생활경제", "금융", "Economic"],
        "IT": ["블록체인"],
        "정치": ["Politics"],
        "사회": ["Social"],
        "국제": ["World"],
        "문화": ["Culture"],
    },
    "th": {},
}
# No label of the Korean headlines matches these.
EXCLUDED_SECTIONS = {"ko": ["의학·과학", "피플", "사설·칼럼", "교육"]}


def load_shuffled_rows(data_directory: str, dataset: str) -> list[dict]:
    """Return the rows of `dataset`, ordered by a hash of their ids, so independently of their content."""

    def hash_row_id(row: dict) -> int:
        return zlib.adler32(row["id"].encode()[::-1]) * 2654435761 % 2**32

    with gzip.open(Path(data_directory) / f"{dataset}.jsonl.gz") as file:
        return sorted(map(json.loads, file), key=hash_row_id)


def measure_accuracy(data_directory: str, language: str, workspace_directory: str) -> None:
    """Train both methods on `language` in the new `workspace_directory`, and print each round's macro-F1."""

    def run_command(*arguments: object) -> None:
        cli.main([*map(str, arguments), "--workspace", workspace_directory])

    def write_rows(name: str, rows: list[dict]) -> Path:
        path = Path(workspace_directory) / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    news_dataset, post_dataset = NEWS_AND_POST_DATASETS[language]
    news = [row for row in load_shuffled_rows(data_directory, f"news/{news_dataset}") if row.get("section")]
    if post_dataset:
        posts = load_shuffled_rows(data_directory, f"posts/{post_dataset}")[:SAMPLE_SIZE]
    else:  # the headlines of the press releases outside the sample substitute for posts
        headline_keys = ("id", "title", "section", "language")
        posts = [{key: row[key] for key in headline_keys} for row in news[SAMPLE_SIZE:]]
    if language in ("ru", "th"):
        news = news[:SAMPLE_SIZE]
    posts_by_split = {"all": posts}
    if language == "en":
        for parity, split in enumerate(["even", "odd"]):
            posts_by_split[split] = [row for row in posts if zlib.crc32(row["id"].encode()) % 2 == parity]
    unlabeled_posts = [{key: row.get(key) for key in ("id", "title", "text", "language")} for row in posts]
    run_command("init")
    try:
        run_command("import", write_rows("news", news))
        run_command("import", write_rows("posts", unlabeled_posts), "--corpus", "posts")
        for category, sections in SECTION_MERGES[language].items():
            run_command("categories", "merge", category, *sections)
        for section in EXCLUDED_SECTIONS.get(language, []):
            run_command("categories", "leave-out", section)
        for method in ("published", "blended"):
            run_command("categories", "train", "--method", method)
            with Workspace(Path(workspace_directory)) as workspace:
                for split, rows in posts_by_split.items():
                    round_accuracies = evaluate_file(workspace, write_rows(split, rows)).languages[language]
                    f1_scores = " ".join(f"{accuracy.f1:.3f}" for accuracy in round_accuracies)
                    print(
                        f"{language}, {method}, {split}, {round_accuracies[0].label_count} posts: "
                        f"macro-F1 by round {f1_scores}",
                        flush=True,
                    )
    finally:
        run_command("down")


def measure_speed(data_directory: str) -> None:
    """Print the posts per second from text to category, with a cold and then a warm lemma cache.

    The cold figure matters, because the product reads each post only once.
    """
    for language, dataset in (("en", "news/en_politics"), ("ru", "posts/ru_telegram")):
        news = load_shuffled_rows(data_directory, f"news/{language}_world")
        news = [row for row in news if row.get("section")]
        sections, labels = np.unique([row["section"] for row in news], return_inverse=True)
        news_texts = Texts.of(lemmatize([f"{row.get('title')}\n{row.get('text')}" for row in news], language))
        settings = CategorySettings(method="published")
        model = training.train(news_texts, labels, Texts.of([]), Texts.of(sections.tolist()), settings).model
        posts = [row.get("text", "")[:MAX_POST_LENGTH] for row in load_shuffled_rows(data_directory, dataset)]
        for cache_state in ("cold", "warm"):
            start_time = time.perf_counter()
            start_cpu_time = time.process_time()
            term_streams = list(map(build_term_stream, posts, lemmatize(posts, language), strict=True))
            model.classify(Texts.of(term_streams))
            seconds = time.perf_counter() - start_time
            cpu_seconds = time.process_time() - start_cpu_time
            print(
                f"{dataset}, {cache_state} cache: {len(posts) / seconds:,.0f} posts/s, "
                f"{len(posts) / cpu_seconds:,.0f} per CPU second"
            )


if __name__ == "__main__":
    {"accuracy": measure_accuracy, "speed": measure_speed}[sys.argv[1]](*sys.argv[2:])
