"""The classifier of social terms, and its starter labels."""

import zlib

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from pressgauge.analysis.problems.classifier import TermClassifier, predict_social_probabilities
from pressgauge.analysis.problems.starter_terms import STARTER_LANGUAGES, load_starter_labels
from pressgauge.config.criteria import ScoringSettings
from pressgauge.text.encoder import load_encoder

pytestmark = pytest.mark.slow


def encode_randomly(texts):
    """Return a unit vector for each of `texts` that is deterministic but unrelated to its meaning."""
    vectors = np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=16) for text in texts])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def predict_without_features(terms, user_labels=None, encode=None, language="en"):
    features = np.zeros((len(terms), 52))
    probabilities = predict_social_probabilities(terms, features, user_labels or {}, encode, language)
    return dict(zip(terms, probabilities, strict=True))


@pytest.mark.parametrize("language", STARTER_LANGUAGES)
def test_starter_terms_are_normalized_and_cover_both_classes(language):
    labels = load_starter_labels(language)
    assert 200 < sum(labels.values()) < len(labels) - 200
    assert all(term == term.lower() and "_" not in term and len(term.split()) <= 2 for term in labels)


def test_user_labels_override_starter_labels():
    terms = ["suicide", "police"]
    assert predict_without_features(terms) == {"suicide": 1, "police": 0}
    assert predict_without_features(terms, {"suicide": False, "police": True}) == {"suicide": 0, "police": 1}


def test_no_terms_give_no_probabilities():
    assert predict_without_features([]) == {}


def test_without_an_encoder_character_ngrams_and_proper_nouns_decide():
    probabilities = predict_without_features(["gang violence", "daegu"])
    assert probabilities["gang violence"] > 0.5 > probabilities["daegu"]


def test_embeddings_generalize_to_a_language_without_starter_terms():
    social_terms = ["arbeitslosigkeit", "armut", "korruption"]
    event_terms = ["hamburg", "sprecher", "sitzung"]
    encode = load_encoder(ScoringSettings().encoder).encode
    probabilities = predict_without_features(social_terms + event_terms, encode=encode, language="de")
    min_social_probability = min(probabilities[term] for term in social_terms)
    assert min_social_probability > max(0.5, *(probabilities[term] for term in event_terms))


def test_the_trees_learn_a_discriminative_feature_deterministically():
    terms = [f"term{number}" for number in range(400)]
    is_social = np.arange(400) % 2 == 0
    features = np.random.default_rng(0).normal(size=(400, 3)) + [4, 0, 0] * is_social[:, None]
    features[0, 1] = np.nan
    labels = dict(zip(terms[:300], is_social[:300], strict=True))
    arguments = terms, features, labels, encode_randomly, "en"
    probabilities = predict_social_probabilities(*arguments)
    assert roc_auc_score(is_social[300:], probabilities[300:]) > 0.8
    assert np.array_equal(probabilities, predict_social_probabilities(*arguments))


def test_out_of_fold_predictions_do_not_leak_the_label():
    labels = {f"term{number}": number % 2 == 0 for number in range(200)}
    terms = list(labels)
    classifier = TermClassifier.from_terms(terms, np.zeros((200, 1)), terms, encode_randomly, "en")
    assert roc_auc_score(list(labels.values()), classifier.predict_out_of_fold(labels, terms, 4)) < 0.62


def test_labels_of_a_single_class_give_a_probability_of_one_half():
    labels = dict.fromkeys(load_starter_labels("en"), False)
    assert predict_without_features(["puddle"], labels) == {"puddle": 0.5}
