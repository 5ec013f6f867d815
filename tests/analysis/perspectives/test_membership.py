"""The perspective model's topic memberships, and their evaluation on a domain."""

import random
from statistics import mean, pstdev

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pressgauge.analysis.perspectives import domains, model
from pressgauge.analysis.perspectives.lexicon import LexiconTerm
from pressgauge.config.topics import TopicSettings
from pressgauge.errors import UserError

KEYS_BY_FIELD = [[f"{field}{number}" for number in range(8)] for field in ("engine", "organ")]
TERM_KEYS = [*KEYS_BY_FIELD[0], *KEYS_BY_FIELD[1]]


def make_stream(number):
    """Return a lemma stream. Each field has a fifth of the articles; most words are unrelated to the fields."""
    rng = random.Random(number)
    field_terms = rng.choices(KEYS_BY_FIELD[number % 5], k=8) if number % 5 < 2 else []
    return " , ".join(field_terms + [f"issue{number % 3}w{rng.randrange(20)}" for _ in range(40)])


NEWS_STREAMS = [make_stream(number) for number in range(200)]


@pytest.fixture(scope="module")
def perspective_model():
    return model.fit_perspective_model(TERM_KEYS, NEWS_STREAMS, TopicSettings(count=2))


def test_articles_are_grouped_only_by_lexicon_terms(perspective_model):
    memberships = perspective_model.compute_memberships(NEWS_STREAMS)
    groups = {frozenset(np.flatnonzero(column).tolist()) for column in memberships.toarray().T}
    assert groups == {frozenset(range(start, 200, 5)) for start in (0, 1)}


def test_thresholds_are_the_mean_plus_one_deviation_and_are_fixed_at_training(perspective_model):
    weights = perspective_model.compute_weights(NEWS_STREAMS)
    expected = [mean(column) + pstdev(column) for column in weights.T.tolist()]
    assert perspective_model.thresholds == pytest.approx(expected)
    restored_model = model.PerspectiveModel.from_bytes(perspective_model.to_bytes())
    first_row = restored_model.compute_memberships(NEWS_STREAMS[:1])
    assert first_row.nnz == 1
    assert (first_row != perspective_model.compute_memberships(NEWS_STREAMS)[:1]).nnz == 0


def test_few_occurrences_or_a_single_repeated_term_give_no_membership(perspective_model):
    streams = ["engine1 , engine2", " , ".join(["engine1"] * 30), ""]
    assert perspective_model.compute_memberships(streams).nnz == 0


def test_input_order_and_duplicates_do_not_change_the_model(perspective_model):
    streams = NEWS_STREAMS[::-1] + NEWS_STREAMS[:1] * 50
    second_model = model.fit_perspective_model(TERM_KEYS[::-1], streams, TopicSettings(count=2))
    assert np.array_equal(second_model.topic_model.phi, perspective_model.topic_model.phi)


@pytest.mark.parametrize("term_keys", [[], ["absent"], TERM_KEYS[:3]])
def test_a_lexicon_with_too_few_terms_in_the_news_is_rejected(term_keys):
    with pytest.raises(UserError, match="give more terms"):
        model.fit_perspective_model(term_keys, NEWS_STREAMS, TopicSettings())


def test_the_evaluation_matches_a_worked_example():
    memberships = sparse.csr_array(np.array([[0, 1, 0], [0, 1, 0], [1, 0, 0], [1, 0, 0]]))
    result = domains.evaluate_topics(memberships, np.array([2.0, 6, 0, 2]), min_occurrences=2)
    assert result.topics == [domains.TopicTermUsage(2, 2, 4, 2, 1), domains.TopicTermUsage(1, 2, 1, 1, 0.5)]
    assert (result.inter_topic_std, result.intra_topic_std) == (0.25, 1.5)


@given(st.lists(st.tuples(st.integers(0, 9), st.sets(st.integers(0, 3), min_size=1)), min_size=1))
def test_the_evaluation_matches_a_loop_implementation(articles):
    """Each of `articles` is its number of term occurrences and its set of topics."""
    memberships = sparse.csr_array(
        np.array([[topic in topics for topic in range(4)] for _, topics in articles])
    )
    counts_by_topic = [[count for count, topics in articles if topic in topics] for topic in range(4)]
    counts_by_topic = list(filter(None, counts_by_topic))
    valid_ratios = [mean(count >= 3 for count in counts) for counts in counts_by_topic]
    result = domains.evaluate_topics(memberships, np.array([count for count, _ in articles]), 3)
    assert result.inter_topic_std == pytest.approx(pstdev(valid_ratios))
    assert result.intra_topic_std == pytest.approx(mean(map(pstdev, counts_by_topic)))


def test_domain_terms_are_included_lexicon_terms_sorted_by_keyness():
    terms = [
        LexiconTerm("method", "method", 0.1, corpus_share=0.9),
        LexiconTerm("bat", "bat", 0.1, corpus_share=0.1),
        LexiconTerm("neuron", "neuron", 0.1, corpus_share=0.1),
        LexiconTerm("ball", "ball", 0.1, reviewer_decision=False),
    ]
    domain_terms = domains.select_domain_terms(terms, ["method , bat , ball , glove"])
    assert [term.key for term in domain_terms] == ["bat", "method"]
