"""Synthetic corpora with known topics, and a model fitted to one."""

import numpy as np
import pytest
from scipy import sparse

from pressgauge.analysis.topics.fit import fit
from pressgauge.config.topics import TopicSettings


@pytest.fixture(scope="session")
def subjects():
    """The true topics. Each has 30 words, named like `flood_7`."""
    return ["flood", "court", "match", "price"]


@pytest.fixture(scope="session")
def stream_factory(subjects):
    """A function that makes streams in which article `n` draws 90% of its words from subject `n % 4`."""

    def make_streams(article_count, words_per_article):
        rng = np.random.default_rng(1)

        def draw_word(article_index):
            subject = subjects[article_index % 4 if rng.random() < 0.9 else rng.integers(4)]
            return f"{subject}_{rng.integers(30)}"

        return [
            " ".join(draw_word(index) for _ in range(words_per_article)) for index in range(article_count)
        ]

    return make_streams


@pytest.fixture(scope="session")
def streams(stream_factory):
    return stream_factory(400, 60)


@pytest.fixture(scope="session")
def fit_result(streams):
    return fit(streams, TopicSettings(count=4))


@pytest.fixture(scope="session")
def em_input_factory():
    """A function that makes random counts of 80 terms, and a random φ."""

    def make_em_input(seed, article_count, topic_count):
        rng = np.random.default_rng(seed)
        counts = sparse.csr_array(rng.poisson(0.3, (article_count, 80)).astype(np.float32))
        return counts, rng.dirichlet(np.full(80, 0.5), topic_count).T.astype(np.float32)

    return make_em_input
