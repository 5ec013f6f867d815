"""The five runs of the ProtestNews paper: logistic regression on unweighted counts of lemmas."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import chain, pairwise
from statistics import median
from typing import Self

import numpy as np
from more_itertools import split_into
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from pressgauge.analysis.events import word_neighbors
from pressgauge.analysis.events.detector import EventDetection, EvidenceSentence
from pressgauge.analysis.events.examples import (
    DetectorInput,
    EventExample,
    Passage,
    group_indices_by_language,
)
from pressgauge.arrays import Array, TextEncoderFunction, deserialize_arrays, serialize_arrays
from pressgauge.errors import UserError
from pressgauge.text.language import Part
from pressgauge.text.lemmas import lemmatize, tag_parts_of_speech
from pressgauge.text.sentences import list_sentence_spans
from pressgauge.text.streams import GAP, SEPARATOR_TOKENS

_MAX_EVIDENCE_SENTENCES = 3
_DETECTION_THRESHOLD = 0.5


class DetectorVariant(StrEnum):
    """The paper's runs, in order. The values are stored and hashed."""

    LEMMAS = "lemmas"
    NO_NAMES = "no-names"
    CORPUS_VECTORS = "corpus-vectors"
    GENERAL_VECTORS = "general-vectors"
    COMPOUNDS = "compounds"


class DetectionLevel(StrEnum):
    """The unit that a variant classifies: the paper's tasks 1 and 2. The values are stored and hashed."""

    ARTICLE = "article"
    SENTENCE = "sentence"


@dataclass(frozen=True)
class VariantDetector:
    """A trained variant. At sentence level, an article's probability is that of its most probable sentence."""

    variant: DetectorVariant
    level: DetectionLevel
    term_weights: dict[str, float]  # by lemma or compound
    intercept: float
    expansion_words: list[str]  # each lemma of a text adds its nearest neighbor among these as a feature
    expansion_vectors: Array  # a row for each of `expansion_words`

    @property
    def needs_encoder(self) -> bool:
        """Whether the variant takes its word vectors from the encoder."""
        return self.variant == DetectorVariant.GENERAL_VECTORS

    def prefilter_articles(
        self, articles: Sequence[DetectorInput], _lemma_streams: Sequence[str]
    ) -> list[bool]:
        """Return True for each of `articles`, since the paper has no prefilter."""
        return [True] * len(articles)

    def detect(
        self, articles: Sequence[DetectorInput], encode: TextEncoderFunction | None
    ) -> list[EventDetection]:
        """Return a detection for each of `articles`. `encode` is used only if `needs_encoder`."""
        if self.level == DetectionLevel.SENTENCE:
            sentences_by_article = self._score_sentences(articles, encode)
            probabilities = [
                max((sentence.probability for sentence in sentences), default=0.0)
                for sentences in sentences_by_article
            ]
        else:
            probabilities = self._compute_probabilities(articles, encode)
            detected_articles = [
                article
                for article, probability in zip(articles, probabilities, strict=True)
                if probability > _DETECTION_THRESHOLD
            ]
            evidence = iter(self._score_sentences(detected_articles, encode))
            sentences_by_article = [
                next(evidence) if probability > _DETECTION_THRESHOLD else [] for probability in probabilities
            ]
        return list(map(_build_detection, probabilities, sentences_by_article, strict=True))

    def to_bytes(self) -> bytes:
        """Return the detector as an npz archive. Its keys and JSON keys are stored, so they must not change."""
        record = {
            "variant": self.variant,
            "level": self.level,
            "weights": self.term_weights,
            "intercept": self.intercept,
            "words": self.expansion_words,
        }
        return serialize_arrays(
            {
                "fields": np.frombuffer(json.dumps(record).encode(), np.uint8),
                "vectors": self.expansion_vectors,
            }
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Return the detector that `to_bytes` serialized as `data`."""
        arrays = deserialize_arrays(data)
        record = json.loads(arrays["fields"].tobytes())
        return cls(
            variant=DetectorVariant(record["variant"]),
            level=DetectionLevel(record["level"]),
            term_weights=record["weights"],
            intercept=record["intercept"],
            expansion_words=record["words"],
            expansion_vectors=arrays["vectors"],
        )

    @cached_property
    def _nearest_word_cache(self) -> dict[str, str]:
        return {}

    def extract_features(
        self, texts: Sequence[DetectorInput], encode: TextEncoderFunction | None
    ) -> list[list[str]]:
        """Return the lemmas, compounds and nearest neighbors of each of `texts`.

        Every compound is included, but only those of the positive examples have a weight.
        """
        return self._expand_terms(_extract_terms(texts, self.variant), encode)

    def _expand_terms(
        self, terms_by_text: Sequence[_TextTerms], encode: TextEncoderFunction | None
    ) -> list[list[str]]:
        nearest_words = self._nearest_word_cache
        if self.expansion_words:
            lemmas = {lemma for terms in terms_by_text for lemma in terms.lemmas}
            nearest_words.update(
                word_neighbors.find_nearest_words(
                    sorted(lemmas - nearest_words.keys()),
                    self.expansion_words,
                    self.expansion_vectors,
                    encode if self.needs_encoder else None,
                )
            )
        return [
            [*terms.lemmas, *terms.compounds, *filter(None, map(nearest_words.get, terms.lemmas))]
            for terms in terms_by_text
        ]

    def _compute_probabilities(
        self, texts: Sequence[DetectorInput], encode: TextEncoderFunction | None
    ) -> list[float]:
        weight_sums = [
            sum(self.term_weights.get(term, 0.0) for term in terms)
            for terms in self.extract_features(texts, encode)
        ]
        return [float(expit(self.intercept + weight_sum)) for weight_sum in weight_sums]

    def _score_sentences(
        self, articles: Sequence[DetectorInput], encode: TextEncoderFunction | None
    ) -> list[list[EvidenceSentence]]:
        spans_by_article = [
            [
                (Passage("", title_or_text[start:end], article.language), start, end, in_title)
                for title_or_text, in_title in ((article.title, True), (article.text, False))
                for start, end in list_sentence_spans(title_or_text, article.language)
            ]
            for article in articles
        ]
        spans = list(chain.from_iterable(spans_by_article))
        probabilities = self._compute_probabilities([passage for passage, *_ in spans], encode)
        sentences = [
            EvidenceSentence(passage.text, start, end, probability, in_title)
            for (passage, start, end, in_title), probability in zip(spans, probabilities, strict=True)
        ]
        return list(split_into(sentences, map(len, spans_by_article)))


def infer_level(examples: Sequence[DetectorInput]) -> DetectionLevel:
    """Return sentence level if the median of `examples` has at most one sentence, and otherwise article level."""
    sentence_counts = [
        len(list_sentence_spans(example.text, example.language)) + bool(example.title) for example in examples
    ]
    if sentence_counts and median(sentence_counts) <= 1:
        return DetectionLevel.SENTENCE
    return DetectionLevel.ARTICLE


def train_variant(
    examples: Sequence[EventExample],
    variant: DetectorVariant,
    encode: TextEncoderFunction | None,
    level: DetectionLevel | None = None,
) -> VariantDetector:
    """Train `variant` on `examples`. If `level` is None, infer it from the examples.

    Raise UserError if the examples lack a class or have no words, or if the variant needs `encode` and it is None.
    """
    if len({example.label for example in examples}) < 2:
        raise UserError(
            f"The variant {variant} learns from labels alone, and needs both yes and no; add some."
        )
    level = level or infer_level(examples)
    terms_by_text = _extract_terms(examples, variant)
    lemmas_by_text = [terms.lemmas for terms in terms_by_text]
    if not any(lemmas_by_text):
        raise UserError("The labelled texts have no words to learn from; check the `text` column.")
    words: list[str] = []
    vectors = np.zeros((0, 0), np.float32)
    if variant == DetectorVariant.CORPUS_VECTORS:
        words, vectors = word_neighbors.compute_corpus_vectors(lemmas_by_text)
    elif variant == DetectorVariant.GENERAL_VECTORS:
        if encode is None:
            raise UserError(
                f"The variant {variant} needs an encoder; set one in pressgauge.toml, or choose another variant."
            )
        words, vectors = word_neighbors.compute_encoder_vectors(lemmas_by_text, encode)
    positive_compounds = {
        compound
        for example, terms in zip(examples, terms_by_text, strict=True)
        if example.label
        for compound in terms.compounds
    }
    untrained_detector = VariantDetector(variant, level, {}, 0.0, words, vectors)
    features = [
        [term for term in expanded_terms if " " not in term or term in positive_compounds]
        for expanded_terms in untrained_detector._expand_terms(terms_by_text, encode)
    ]
    vectorizer = CountVectorizer(analyzer=list)
    model = LogisticRegression(solver="liblinear", random_state=0)
    model.fit(vectorizer.fit_transform(features), [example.label for example in examples])
    term_weights = dict(
        zip(vectorizer.get_feature_names_out().tolist(), model.coef_[0].tolist(), strict=True)
    )
    return VariantDetector(variant, level, term_weights, float(model.intercept_[0]), words, vectors)


@dataclass(frozen=True)
class _TextTerms:
    lemmas: list[str]
    compounds: list[str]  # each is a noun or an adjective, followed by a noun


def _extract_terms(texts: Sequence[DetectorInput], variant: DetectorVariant) -> list[_TextTerms]:
    terms_by_index = {}
    for language, indices in group_indices_by_language(texts).items():
        full_texts = [f"{texts[index].title}\n{texts[index].text}" for index in indices]
        token_lists = [stream.split() for stream in lemmatize(full_texts, language)]
        parts_of_speech = {}
        if variant in (DetectorVariant.NO_NAMES, DetectorVariant.COMPOUNDS):
            lemmas = sorted(set(chain.from_iterable(token_lists)) - SEPARATOR_TOKENS)
            parts_of_speech = dict(zip(lemmas, tag_parts_of_speech(lemmas, language), strict=True))
        for index, tokens in zip(indices, token_lists, strict=True):
            masked_tokens = [
                GAP if parts_of_speech.get(token) == Part.PROPER_NOUN else token for token in tokens
            ]
            compounds = [
                f"{modifier} {head}"
                for modifier, head in pairwise(masked_tokens if variant == DetectorVariant.COMPOUNDS else [])
                if parts_of_speech.get(modifier) in (Part.NOUN, Part.ADJECTIVE)
                and parts_of_speech.get(head) == Part.NOUN
            ]
            terms_by_index[index] = _TextTerms(
                [token for token in masked_tokens if token not in SEPARATOR_TOKENS], compounds
            )
    return [terms_by_index[index] for index in range(len(texts))]


def _build_detection(probability: float, sentences: Sequence[EvidenceSentence]) -> EventDetection:
    """Return an article's detection. Its most probable sentence is evidence even when below the threshold."""
    ranked_sentences = sorted(sentences, key=lambda sentence: -sentence.probability)
    further_evidence = [
        sentence
        for sentence in ranked_sentences[1:_MAX_EVIDENCE_SENTENCES]
        if sentence.probability > _DETECTION_THRESHOLD
    ]
    is_detected = probability > _DETECTION_THRESHOLD
    evidence = (*ranked_sentences[:1], *further_evidence) if is_detected else ()
    return EventDetection(probability, is_detected, evidence)
