"""The published and blended category methods, checked against the paper's worked examples where it has them."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import cosine_similarity

from pressgauge.analysis.accuracy import compute_multiclass_accuracy
from pressgauge.analysis.categories import blended_method, published_method, sections, texts
from pressgauge.analysis.categories.corpus import CategoryCorpus, TrainingStep
from pressgauge.analysis.categories.model import NO_CATEGORY, CategoryMatrix, CategoryModel, normalize_rows
from pressgauge.analysis.categories.texts import Texts
from pressgauge.analysis.categories.training import StopReason, train
from pressgauge.config.categories import CategorySettings

CATEGORY_NAMES = Texts.of(["foreign", "sports"])
NEWS = Texts.of(["refugee border", "refugee camp"] * 10 + ["karate medal", "karate coach"] * 10)
LABELS = np.repeat([0, 1], 20)
# As in the paper's Tables 3 to 5, each new term leads to the next.
POSTS = Texts.of(
    ["refugee tier3"] * 5 + ["tier3 xinjiang"] * 3 + ["karate #teamthailand"] * 4 + ["lunch"] * 9
)
PUBLISHED_SETTINGS = CategorySettings(method="published")


def test_normalized_frequencies_match_the_paper():
    assert normalize_rows(np.array([[40, 10, 20]]))[0] == pytest.approx(
        [0.8729, 10 / 45.826, 20 / 45.826], abs=5e-5
    )


@pytest.mark.parametrize("corpus_size", [1, 1000])
def test_merging_matches_the_paper_for_any_corpus_size(corpus_size):
    tweet_counts = corpus_size * np.array([[36, (1000**2 - 36**2) ** 0.5]])
    assert published_method.merge_frequencies(np.array([[0.872, 0.0]]), tweet_counts)[0, 0] == pytest.approx(
        0.908
    )


def test_idf_matches_the_paper():
    """Table 2's 2.23044 is that of a word in one document of 170."""
    counts = csr_array(np.eye(1700)[:, :9].sum(axis=1, keepdims=True))
    assert published_method.compute_idf(counts)[0] == pytest.approx(2.23044, abs=1e-5)


def test_the_example_query_of_the_paper_gets_the_category_it():
    news = Texts.of(
        ["business " * 4 + "currency " * 3 + "stock " * 9, "intelligence " * 9 + "business wizard"]
    )
    model = train(
        news, np.array([0, 1]), Texts.of([]), Texts.of(["Economic", "IT"]), PUBLISHED_SETTINGS
    ).model
    query = Texts.of(["run business intelligence wizard create currency conversion calculation"])
    (category_index,), (fit,) = model.classify(query)
    assert (category_index, fit) == (1, pytest.approx(11 / (2 * 83**0.5)))


@given(st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=9), min_size=4, max_size=9))
def test_the_initial_matrix_gives_the_cosine_of_the_counts(rows):
    news = Texts.of([" ".join(row) for row in rows])
    labels = np.arange(len(rows)) % 2
    counts = np.array([[Counter(row)[term] for term in "abcdef"] for row in rows])
    expected = cosine_similarity(counts, [counts[labels == label].sum(axis=0) for label in (0, 1)])
    model = train(news, labels, Texts.of([]), CATEGORY_NAMES, PUBLISHED_SETTINGS).model
    assert model.classify(news)[1] == pytest.approx(expected.max(axis=1), abs=1e-5)


def test_the_initial_step_has_six_keywords_and_later_steps_have_five():
    news_counts = csr_array(np.kron(np.eye(4), np.arange(1, 9)))
    post_counts = csr_array(np.eye(32)[[1, 2]])
    no_vectors = np.zeros((4, 0))
    corpus = CategoryCorpus(
        news_counts, no_vectors, np.eye(4, dtype=bool), post_counts, no_vectors[:2], no_vectors
    )
    initial_step, next_step = islice(published_method.iterate_steps(corpus), 2)
    assert initial_step.keyword_columns[0].tolist() == [7, 6, 5, 4, 3, 2]
    assert next_step.selected_post_mask[:, 0].tolist() == [False, True]
    assert next_step.keyword_columns[0].tolist() == [2, 7, 6, 5, 4]


def test_each_round_finds_new_terms_through_those_of_the_previous_round():
    result = train(NEWS, LABELS, POSTS, CATEGORY_NAMES, PUBLISHED_SETTINGS)
    new_words = [training_round.category_updates[0].new_words for training_round in result.rounds]
    assert new_words == [[], ["tier3"], ["xinjiang"], []]
    assert result.rounds[1].category_updates[1].new_hashtags == ["#teamthailand"]
    queries = Texts.of(["tier3", "xinjiang", "#teamthailand", "lunch", ""])
    predictions = [result.model.classify(queries, round_number)[0].tolist() for round_number in range(3)]
    assert predictions == [
        [NO_CATEGORY] * 5,
        [0, NO_CATEGORY, 1, NO_CATEGORY, NO_CATEGORY],
        [0, 0, 1, NO_CATEGORY, NO_CATEGORY],
    ]


def test_terms_of_a_single_outlet_are_not_new_when_articles_substitute_for_posts():
    outlets = ["wire"] * 11 + ["daily"] * 10
    foreign, sports = (
        train(NEWS, LABELS, POSTS, CATEGORY_NAMES, PUBLISHED_SETTINGS, outlets).rounds[1].category_updates
    )
    assert (foreign.new_words, sports.new_hashtags) == ([], ["#teamthailand"])


def test_the_blended_method_learns_new_terms_and_stops_on_convergence():
    result = train(NEWS, LABELS, POSTS, CATEGORY_NAMES, CategorySettings(rounds=10))
    assert result.stop_reason is StopReason.CONVERGED
    assert result.stop_message == "the posts kept their categories"
    predictions, _ = result.model.classify(Texts.of(["tier3", "#teamthailand", "lunch"]))
    assert predictions.tolist() == [0, 1, NO_CATEGORY]


def test_a_round_that_lowers_held_out_accuracy_is_discarded(monkeypatch):
    original_iterate_steps = blended_method.iterate_steps

    def iterate_degrading_steps(corpus):
        initial_step = next(original_iterate_steps(corpus))
        yield initial_step
        yield TrainingStep(
            CategoryMatrix(-initial_step.matrix.term_weights, initial_step.matrix.directions, np.zeros(2)),
            initial_step.selected_post_mask,
            initial_step.keyword_columns,
        )

    monkeypatch.setattr(blended_method, "iterate_steps", iterate_degrading_steps)
    result = train(NEWS, LABELS, POSTS, CATEGORY_NAMES, CategorySettings())
    assert (len(result.rounds), len(result.model.matrices)) == (1, 1)
    assert result.stop_reason is StopReason.ACCURACY_DROPPED
    assert result.stop_message == "round 1 made held-out articles worse, and was dropped"


def test_a_post_without_vocabulary_terms_is_classified_by_its_vector_if_the_fit_is_high():
    vectors = normalize_rows(np.eye(3)[LABELS] + np.random.default_rng(0).normal(0, 0.05, (40, 3)))
    no_posts = Texts([], np.zeros((0, 3)))
    model = train(
        Texts(NEWS.terms, vectors),
        LABELS,
        no_posts,
        Texts(CATEGORY_NAMES.terms, np.eye(3)[:2]),
        CategorySettings(),
    ).model
    for model_under_test in (model, CategoryModel.from_bytes(model.to_bytes())):
        assert model_under_test.classify(Texts(["asylum", "judo", "lunch"], np.eye(3)))[0].tolist() == [
            0,
            1,
            NO_CATEGORY,
        ]


def test_hashtags_are_kept_intact_in_any_script():
    term_stream = texts.build_term_stream("Go #TeamThailand! #ทีมชาติไทย, #1 C# x.example/#top #2026Cup", "go")
    assert term_stream.split() == ["go", "#teamthailand", "#ทีมชาติไทย", "#2026cup"]
    assert (
        texts.normalize_for_encoder("#NBAFinals2026 by @big_fan https://x.example/a")
        == "NBA Finals 2026 by big fan"
    )


def test_sections_merge_by_spelling_and_by_the_settings():
    article_counts = {
        "Sport": 15,
        "SPORTS ": 6,
        "business": 12,
        "Markets": 9,
        "Videos": 99,
        "Pets": 3,
        "—": 50,
    }
    assignments = sections.assign_sections(
        article_counts, CategorySettings(merge={"Economy": ["Business", "markets"]})
    )
    assert {section.name: section.category for section in assignments if not section.exclusion_reason} == {
        "Sport": "Sport",
        "SPORTS ": "Sport",
        "business": "Economy",
        "Markets": "Economy",
    }


def test_no_category_counts_as_a_false_negative_and_not_as_a_false_positive():
    metrics = compute_multiclass_accuracy(
        np.array([0, 0, 1, 1]), np.array([0, NO_CATEGORY, 1, 0]), ["a", "b", "unused"]
    )
    assert (metrics.precision, metrics.recall, metrics.accuracy) == (0.75, 0.5, 0.5)
    assert metrics.unclassified_count == 1
    assert metrics.f1 == pytest.approx((1 / 2 + 2 / 3) / 2)
