"""The ProtestNews paper's five variants, and the evaluation that compares them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from pressgauge.analysis.events import evaluation, word_neighbors
from pressgauge.analysis.events.detector import EventDetection
from pressgauge.analysis.events.examples import EventDescription, EventExample, Passage
from pressgauge.analysis.events.variants import (
    DetectionLevel,
    DetectorVariant,
    VariantDetector,
    infer_level,
    train_variant,
)
from pressgauge.errors import UserError

SYNONYM_GROUPS = ["rally demonstration picket", "banquet feast dinner"]


def encode(texts):
    """Return unit vectors: one axis for each group of synonyms, and a third for every other word."""
    axes = [
        next((axis for axis, synonyms in enumerate(SYNONYM_GROUPS) if text in synonyms.split()), 2)
        for text in texts
    ]
    return np.eye(3)[axes]


def make_examples(positive_texts, negative_texts, copy_count=6):
    return [
        EventExample("", text, "en", label, f"{text} {number}")
        for number in range(copy_count)
        for texts, label in ((positive_texts, True), (negative_texts, False))
        for text in texts
    ]


def compute_probability(detector, text):
    return detector.detect([Passage("", text, "en")], encode)[0].probability


def test_the_lemmas_variant_is_logistic_regression_on_counts_of_lemmas_without_stop_words():
    detector = train_variant(
        make_examples(["The workers were striking strikes"], ["A worker was dining"]),
        DetectorVariant.LEMMAS,
        None,
    )
    reference_model = LogisticRegression(solver="liblinear").fit(
        [[0, 2, 1], [1, 0, 1]] * 6, [True, False] * 6
    )
    assert detector.term_weights == pytest.approx(
        dict(zip(["dine", "strike", "worker"], reference_model.coef_[0], strict=True)), abs=1e-3
    )
    assert compute_probability(detector, "Strike!") == pytest.approx(
        reference_model.predict_proba([[0, 1, 0]])[0, 1], abs=1e-3
    )


@pytest.mark.parametrize(
    ("variant", "uses_names"),
    [(DetectorVariant.LEMMAS, True), (DetectorVariant.NO_NAMES, False), (DetectorVariant.COMPOUNDS, False)],
)
def test_a_place_name_affects_only_the_variants_that_keep_names(variant, uses_names):
    detector = train_variant(make_examples(["A rally in Mumbai"], ["A banquet in Chennai"]), variant, None)
    assert (
        compute_probability(detector, "A day in Mumbai") > compute_probability(detector, "A day in Chennai")
    ) == uses_names


def test_compounds_come_from_the_positive_examples_and_separate_texts_with_the_same_words():
    examples = make_examples(["The hunger strike"], ["The strike of hunger", "A flower garden"])
    detector = train_variant(examples, DetectorVariant.COMPOUNDS, None)
    assert [term for term in detector.term_weights if " " in term] == ["hunger strike"]
    assert (
        compute_probability(detector, "hunger strikes")
        > 0.5
        > compute_probability(detector, "strike of hunger")
    )


def test_corpus_vectors_expand_a_word_with_one_from_similar_contexts():
    positive_texts = [f"Angry crowd {word} police square" for word in ("rally", "picket")]
    negative_texts = [f"Tasty soup {word} kitchen table" for word in ("banquet", "feast")]
    detector = train_variant(
        make_examples(positive_texts, negative_texts), DetectorVariant.CORPUS_VECTORS, None
    )
    features = detector.extract_features(
        [Passage("", text, "en") for text in ("rally", "feast", "zebra")], None
    )
    assert features == [["rally", "picket"], ["feast", "banquet"], ["zebra"]]


def test_general_vectors_generalize_to_an_unseen_word():
    examples = make_examples(["A rally"], ["A banquet"])
    lemma_detector = train_variant(examples, DetectorVariant.LEMMAS, encode)
    vector_detector = train_variant(examples, DetectorVariant.GENERAL_VECTORS, encode)
    assert compute_probability(lemma_detector, "A demonstration") == compute_probability(
        lemma_detector, "A feast"
    )
    assert (
        compute_probability(vector_detector, "A demonstration")
        > 0.7
        > 0.3
        > compute_probability(vector_detector, "A feast")
    )
    with pytest.raises(UserError, match="needs an encoder"):
        train_variant(examples, DetectorVariant.GENERAL_VECTORS, None)


@pytest.mark.parametrize("level", DetectionLevel)
@pytest.mark.parametrize("variant", DetectorVariant)
def test_every_variant_at_either_level_finds_the_evidence_sentence_after_deserialization(variant, level):
    examples = make_examples(["Angry workers held a rally"], ["Happy guests enjoyed a banquet"])
    detector = VariantDetector.from_bytes(train_variant(examples, variant, encode, level).to_bytes())
    text = "It was cold. Angry workers held a rally."
    articles = [
        Passage("Monday", text, "en"),
        Passage("Guests enjoyed a banquet", "", "en"),
        Passage("", "", "en"),
    ]
    positive, negative, _ = detector.detect(articles, encode)
    assert positive.detected
    assert text[positive.sentences[0].start : positive.sentences[0].end] == "Angry workers held a rally."
    assert (negative.detected, negative.sentences) == (False, ())


def test_one_sentence_flags_an_article_only_at_sentence_level():
    examples = make_examples(["A rally"], ["A banquet"])
    article = Passage("", "There was a rally. " + "There was a banquet. " * 3, "en")
    detected_by_level = {
        level: train_variant(examples, DetectorVariant.LEMMAS, None, level)
        .detect([article], None)[0]
        .detected
        for level in DetectionLevel
    }
    assert detected_by_level == {DetectionLevel.ARTICLE: False, DetectionLevel.SENTENCE: True}
    assert infer_level(examples) == DetectionLevel.SENTENCE
    assert infer_level([article]) == DetectionLevel.ARTICLE


@given(st.lists(st.lists(st.sampled_from("abcdefg"), max_size=8), min_size=1, max_size=6))
def test_a_neighbor_is_always_another_word_of_the_vocabulary(texts):
    words, vectors = word_neighbors.compute_corpus_vectors(texts)
    nearest_words = word_neighbors.find_nearest_words(list("abcdefgz"), words, vectors, None)
    assert all(neighbor != word and neighbor in {*words, ""} for word, neighbor in nearest_words.items())


def test_cross_validation_never_sees_another_sentence_of_the_document():
    words = "apple brick cloud drum eagle flute grape horse island jacket kettle lemon"
    examples = [
        EventExample("", " ".join([word] * repeat_count), "en", number % 2 == 0, word)
        for number, word in enumerate(words.split())
        for repeat_count in (3, 4, 5)
    ]
    ungrouped_examples = [EventExample("", example.text, "en", example.label) for example in examples]
    grouped_accuracy = evaluation.cross_validate_variant("lemmas", examples, EventDescription(), None)
    ungrouped_accuracy = evaluation.cross_validate_variant(
        "lemmas", ungrouped_examples, EventDescription(), None
    )
    assert grouped_accuracy.roc_auc < 0.6 < 0.8 < ungrouped_accuracy.roc_auc


def test_precision_and_recall_use_the_threshold_of_the_detector():
    examples = make_examples(["a", "b"], ["c"], copy_count=1)
    accuracy = evaluation.measure_detections(
        examples,
        [EventDetection(0.3, True, ()), EventDetection(0.2, False, ()), EventDetection(0.1, False, ())],
    )
    assert (accuracy.precision, accuracy.recall, accuracy.roc_auc) == (1, 0.5, 1)


def test_evaluation_shows_the_cross_domain_drop_and_averages_as_the_paper_does():
    in_domain_examples = make_examples(["Mumbai"], ["Chennai"])
    tasks = [
        evaluation.EvaluationTask(
            DetectionLevel.ARTICLE, in_domain_examples, make_examples(["Chennai"], ["Mumbai"])
        ),
        evaluation.EvaluationTask(DetectionLevel.SENTENCE, in_domain_examples, in_domain_examples),
    ]
    result = evaluation.evaluate_variant("lemmas", tasks, EventDescription(), None)
    f1_scores = [(task.in_domain_f1, task.cross_domain_f1, task.average_f1) for task in result.task_results]
    assert f1_scores == [(1, 0, 0.5), (1, 1, 1)]
    assert result.average_f1 == 0.75
