"""Training, detection, prefiltering and cross-validation of the default event detector."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

from pressgauge.analysis.events.detector import (
    EventDescription,
    EventDetector,
    EventExample,
    Passage,
    cross_validate_detector,
    starter,
    train,
)
from pressgauge.analysis.events.training import split_folds
from pressgauge.config.criteria import ScoringSettings
from pressgauge.errors import UserError
from pressgauge.text.encoder import load_encoder
from pressgauge.text.lemmas import lemmatize

pytestmark = pytest.mark.slow

FILLER_TEXT = "The orchard yields pears in autumn. Its owner sells them at a fair price. "
PROTEST_SENTENCE = "Hundreds of bakers protested outside the town hall, demanding cheaper flour."
LOCATIONS = [
    "valley",
    "harbour",
    "suburb",
    "village",
    "market",
    "station",
    "school",
    "bridge",
    "farm",
    "mine",
]


def make_passage(text, title=""):
    return Passage(title, text, "en")


def make_examples(positive_prefix, negative_prefix):
    """Return a positive and a negative article for each location. Its last sentence starts with that prefix."""
    return [
        EventExample("", f"{FILLER_TEXT}{prefix} the {location}.", "en", label, location)
        for location in LOCATIONS
        for prefix, label in ((positive_prefix, True), (negative_prefix, False))
    ]


def detect_texts(detector, texts):
    return [detection.detected for detection in detector.detect(list(map(make_passage, texts)), None)]


@pytest.fixture(scope="module")
def encode():
    return load_encoder(ScoringSettings().encoder).encode


@pytest.fixture(scope="module")
def protest_detector(encode):
    return train([], starter("protest"), encode)


@pytest.mark.parametrize("has_encoder", [True, False])
@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        (PROTEST_SENTENCE, "en", True),
        ("Ferry crews are on strike, demanding shorter shifts.", "en", True),
        ("Студенты вышли на митинг против закрытия общежития.", "ru", True),
        ("Bank shares rallied as oil prices rose.", "en", False),
        ("An air strike destroyed a rebel depot.", "en", False),
        ("Militants killed four soldiers in a bomb attack.", "en", False),
        ("Акции банка подорожали на бирже.", "ru", False),
        ("", "en", False),
        ("— !!! 123", "und", False),
    ],
)
def test_the_starter_needs_no_labels(protest_detector, encode, has_encoder, text, language, expected):
    [detection] = protest_detector.detect([Passage("", text, language)], encode if has_encoder else None)
    assert detection.detected is expected
    assert bool(detection.sentences) is expected
    assert 0 <= detection.probability <= 1


def test_evidence_is_found_deep_in_the_text_and_in_the_title(protest_detector, encode):
    article = make_passage(
        f"{FILLER_TEXT * 300}{PROTEST_SENTENCE} {FILLER_TEXT * 300}", "Bakers march in protest"
    )
    [detection] = protest_detector.detect([article], encode)
    assert {(sentence.text, sentence.in_title) for sentence in detection.sentences} == {
        (PROTEST_SENTENCE, False),
        (article.title, True),
    }
    for sentence in detection.sentences:
        assert (article.title if sentence.in_title else article.text)[
            sentence.start : sentence.end
        ] == sentence.text


def test_repetition_does_not_raise_the_probability(protest_detector, encode):
    text = f"{FILLER_TEXT}An air strike hit a depot. "
    short_detection, long_detection = protest_detector.detect(
        [make_passage(text * 3), make_passage(text * 500)], encode
    )
    assert long_detection.probability == pytest.approx(short_detection.probability)


def test_proper_names_do_not_affect_the_probability(encode):
    detector = train(make_examples("People in Durban protested at", "People in Oslo sang at"), None, encode)
    texts = [make_passage(f"People in {city} protested at the zoo.") for city in ("Durban", "Oslo")]
    durban, oslo = detector.detect(texts, encode)
    assert durban.detected
    assert durban.probability == oslo.probability


def test_only_high_scoring_sentences_are_encoded(protest_detector, encode):
    encoded_texts = []
    articles = [make_passage(FILLER_TEXT * 20), make_passage(f"{PROTEST_SENTENCE} " * 50)]
    protest_detector.detect(articles, lambda texts: encoded_texts.extend(texts) or encode(texts))
    assert encoded_texts == [PROTEST_SENTENCE] * 3


def test_the_prefilter_keeps_only_texts_with_a_cue_a_bigram_or_a_literal_phrase(protest_detector):
    cue_texts = [PROTEST_SENTENCE, "Police used tear gas", "They began a Sit-In."]
    texts = [
        FILLER_TEXT,
        *(f"{FILLER_TEXT}{text}" for text in cue_texts),
        "",
        "A tear fell. Gas is dear.",
        FILLER_TEXT * 500,
    ]
    candidate_flags = protest_detector.prefilter_articles(
        list(map(make_passage, texts)), lemmatize(texts, "en")
    )
    assert candidate_flags == [False, True, True, True, False, False, False]
    assert protest_detector.prefilter_articles([], []) == []


def test_a_deserialized_detector_gives_the_same_detections(protest_detector, encode):
    articles = [make_passage(PROTEST_SENTENCE), make_passage(FILLER_TEXT)]
    restored_detector = EventDetector.from_bytes(protest_detector.to_bytes())
    assert restored_detector.detect(articles, encode) == protest_detector.detect(articles, encode)
    assert protest_detector.detect([], encode) == []


def test_article_labels_suffice_to_identify_the_evidence_sentence():
    detector = train(make_examples("A flood submerged", "A painter visited"), None, None)
    positive, negative = detector.detect(
        [make_passage(f"{FILLER_TEXT * 9}Floods submerged a zoo."), make_passage(FILLER_TEXT * 9)], None
    )
    assert [sentence.text for sentence in positive.sentences] == ["Floods submerged a zoo."]
    assert not negative.detected


@pytest.mark.parametrize(
    "positive_sentences", [(), ("The river flooded the town.", "Floods forced families to leave.")]
)
def test_a_few_words_describe_another_kind_of_event(positive_sentences):
    detector = train([], EventDescription(positive_sentences, cues=("flood", "washed out")), None)
    texts = ["Rain flooded the cellars.", "The lane was washed out.", "She washed the car.", PROTEST_SENTENCE]
    assert detect_texts(detector, texts) == [True, True, False, False]


def test_labels_decide_whether_related_events_count():
    detector = train(make_examples("Militants ambushed", "A painter visited") * 3, starter("protest"), None)
    assert detect_texts(detector, ["Insurgents took hostages.", PROTEST_SENTENCE, FILLER_TEXT]) == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize("label", [True, False])
def test_a_few_labels_of_one_class_do_not_override_the_description(label):
    examples = [
        example for example in make_examples("Crews picketed", "A painter visited") if example.label == label
    ]
    detector = train([*examples, EventExample("", " ", "en", True)], starter("protest"), None)
    assert detect_texts(detector, [PROTEST_SENTENCE, FILLER_TEXT]) == [True, False]


def test_cross_validation_cannot_learn_a_label_from_its_own_document():
    texts = [f"{adjective} {location}" for adjective in ("old", "red", "big") for location in LOCATIONS]
    examples = [EventExample("", text, "en", zlib.crc32(text.encode()) % 2 == 0, text) for text in texts] * 4

    def compute_accuracy(detections):
        return np.mean(
            [
                detection.detected == example.label
                for detection, example in zip(detections, examples, strict=True)
            ]
        )

    assert compute_accuracy(train(examples, None, None).detect(examples, None)) > 0.85
    assert compute_accuracy(cross_validate_detector(examples, None, None, fold_count=3)) < 0.7


def test_duplicates_without_a_document_id_share_a_fold():
    examples = [replace(example, document_id="") for example in make_examples("Yes", "No")] * 2
    assert all(set(fold[fold < 20] + 20) == set(fold[fold >= 20]) for fold in split_folds(examples, 5))


def test_insufficient_training_data_raises_user_error():
    positive_examples = [EventExample("", PROTEST_SENTENCE, "en", True)]
    for examples in ([], positive_examples):
        with pytest.raises(UserError, match="positive and negative examples"):
            train(examples, None, None)
    with pytest.raises(UserError, match="two documents"):
        cross_validate_detector(positive_examples, starter("protest"), None)
    with pytest.raises(UserError, match="did you mean 'protest'"):
        starter("protests")


def test_a_long_cue_does_not_match_by_its_suffix():
    detector = train([], EventDescription(cues=("power plant fire",)), None)
    texts = [make_passage(f"A {kind} plant fire halted work.") for kind in ("power", "car")]
    full_match, suffix_match = detector.detect(texts, None)
    assert full_match.probability > suffix_match.probability + 0.1
