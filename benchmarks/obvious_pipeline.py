"""A straightforward pipeline of standard libraries: the baseline that `benchmarks.scale` compares Pressgauge with.

    python -m benchmarks.obvious_pipeline FILE SEARCH_URL

It uses `CountVectorizer` with a cached lemmatizer, BigARTM at 10 × 10 passes on every core, M4A in NumPy, and the
search client's bulk helper. It stores nothing in Postgres, and detects no languages, phrases or reprints.
"""

import json
import math
import re
import sys
import time
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import simplemma
from opensearchpy import OpenSearch, helpers
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from pressgauge.analysis.topics import bigartm
from pressgauge.analysis.topics.vocabulary import MAX_VOCABULARY_SIZE

TOPIC_COUNT = 200
PASS_COUNT = 10
DOCUMENT_BATCH_SIZE = 1000
SCORE_NAMES = ["negativity", "significance", "resonance", "acute_negativity"]
INDEX_NAME = "obvious"


@cache
def lemmatize_word(word):
    """Return the lowercase English lemma of `word`."""
    return simplemma.lemmatize(word, lang="en").lower()


def lemmatize_text(text):
    """Return the lemmas of the words of `text`, except stop words."""
    words = re.findall(r"[a-z]{2,}", text.lower())
    return [lemmatize_word(word) for word in words if word not in ENGLISH_STOP_WORDS]


def fit_topic_distributions(term_counts, rng):
    """Fit BigARTM to `term_counts` from a random φ, and return θ with one row per article."""
    article_count, term_count = term_counts.shape
    phi = rng.random((term_count, TOPIC_COUNT), np.float32)
    with bigartm.open_artm_model(phi / phi.sum(axis=0)) as model:
        model.cache_theta = True  # avoids an additional inference pass
        batches = bigartm.add_batches(model, term_counts, math.ceil(article_count / DOCUMENT_BATCH_SIZE))
        model.master.fit_offline(batches, [1.0] * len(batches), PASS_COUNT)
        theta_metadata, theta = model.master.get_theta_matrix()
    return theta[np.argsort(list(theta_metadata.item_id))]


def compute_m4a_scores(theta, topic_weights):
    """Return each article's score: the Bayesian combination of `topic_weights`, each shrunk toward 0.5 by `theta`."""
    probabilities = (topic_weights - 0.5) * theta + 0.5
    return 1 / (1 + np.exp(np.log((1 - probabilities) / probabilities).sum(axis=1)))


def run_steps(articles_path, search_client):
    """Process the articles in `articles_path`, and yield the name of each step when it ends."""
    with articles_path.open() as file:
        rows = [json.loads(line) for line in file]
    vectorizer = CountVectorizer(
        analyzer=lemmatize_text, min_df=5, max_df=0.8, max_features=MAX_VOCABULARY_SIZE, dtype=np.float32
    )
    term_counts = vectorizer.fit_transform(f"{row['title']}\n{row['text']}" for row in rows)
    yield "terms"

    rng = np.random.default_rng(0)
    theta = fit_topic_distributions(term_counts, rng)
    yield "fit"

    scores = np.column_stack([compute_m4a_scores(theta, rng.random(TOPIC_COUNT)) for _ in SCORE_NAMES])
    yield "scores"

    search_client.indices.create(
        index=INDEX_NAME,
        body={"settings": {"analysis.analyzer.default.type": "english", "number_of_replicas": 0}},
    )
    documents = (
        {"_index": INDEX_NAME, "_id": row["url"], **row, **dict(zip(SCORE_NAMES, row_scores, strict=True))}
        for row, row_scores in zip(rows, scores.tolist(), strict=True)
    )
    helpers.bulk(search_client, documents)
    search_client.indices.refresh(index=INDEX_NAME)
    yield "index"

    outlets, outlet_indices = np.unique([urlsplit(row["url"]).hostname for row in rows], return_inverse=True)
    outlet_impacts = np.bincount(outlet_indices, scores[:, -1])
    print("The outlet with the highest impact is", outlets[outlet_impacts.argmax()], file=sys.stderr)
    yield "outlets"


def main(articles_path, search_url):
    """Print the duration of each step on `articles_path`, and then delete the index at `search_url`."""
    search_client = OpenSearch(search_url, timeout=120)
    start_time = time.perf_counter()
    for step_name in run_steps(articles_path, search_client):
        print(f"  obvious {step_name}: {time.perf_counter() - start_time:.1f} s", flush=True)
        start_time = time.perf_counter()
    search_client.indices.delete(index=INDEX_NAME)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
