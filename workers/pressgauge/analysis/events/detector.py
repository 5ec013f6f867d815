"""The default event detector, with its training, serialization and cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import orjson
from more_itertools import constrained_batches
from threadpoolctl import threadpool_limits

from pressgauge.analysis.events.calibration import Calibration
from pressgauge.analysis.events.examples import (
    DetectorInput,
    EventDescription,
    EventExample,
    Passage,
    WordLists,
    group_indices_by_language,
    starter,
)
from pressgauge.analysis.events.pooling import pool_log_odds, select_top_rows
from pressgauge.analysis.events.prefilter import estimate_sentence_scores
from pressgauge.analysis.events.scoring import MIN_LOG_ODDS_TO_ENCODE, SentenceBatch, SentenceScorer
from pressgauge.analysis.events.tokenization import DetectorVocabulary, tokenize_articles
from pressgauge.analysis.events.training import fit_detector_components, memoize_encoder, split_folds
from pressgauge.arrays import TextEncoderFunction, deserialize_arrays, serialize_arrays
from pressgauge.errors import UserError

__all__ = [
    "EventDescription",
    "EventDetection",
    "EventDetector",
    "EventExample",
    "EvidenceSentence",
    "Passage",
    "TextEncoderFunction",
    "cross_validate_detector",
    "starter",
    "train",
]

_MAX_BATCH_CHARACTERS = 2_000_000
_DISCRIMINATIVE_TERM_COUNT = 100
_PREFILTER_TOLERANCE = 0.5  # in log-odds, since a lemma stream splits some sentences differently


@dataclass(frozen=True)
class EvidenceSentence:
    """A sentence that reports the event: `text[start:end]` of the article, or of its title if `in_title`."""

    text: str
    start: int
    end: int
    probability: float
    in_title: bool = False


@dataclass(frozen=True)
class EventDetection:
    """A detector's result for one article."""

    probability: float
    detected: bool
    sentences: tuple[EvidenceSentence, ...]  # the most probable first; empty unless `detected`


@dataclass(frozen=True)
class EventDetector:
    """Scores each sentence of an article, and pools the highest scores into the article's probability."""

    word_lists: WordLists
    vocabulary: DetectorVocabulary
    scorer: SentenceScorer
    calibration: Calibration
    pooled_sentence_count: int  # how many sentences of an article have their odds summed

    @property
    def threshold(self) -> float:
        """The probability above which an article is detected."""
        return self.calibration.threshold

    @property
    def needs_encoder(self) -> bool:
        """Whether the detector was trained with an encoder. Given none, it uses lexical features only."""
        return len(self.scorer.semantic_coefficients) > 0

    def detect(
        self, articles: Sequence[DetectorInput], encode: TextEncoderFunction | None
    ) -> list[EventDetection]:
        """Return a detection for each of `articles`. If `encode` is None, use lexical features only.

        An article is any object with a title, a text and a language, such as a `Passage`.
        """
        batches = constrained_batches(
            articles, _MAX_BATCH_CHARACTERS, get_len=lambda article: len(article.text), strict=False
        )
        return [detection for batch in batches for detection in self._detect_batch(batch, encode)]

    def prefilter_articles(
        self, articles: Sequence[DetectorInput], lemma_streams: Sequence[str]
    ) -> list[bool]:
        """Return whether each of `articles` could be detected. Scoring `lemma_streams` is far faster than `detect`."""
        is_candidate = np.zeros(len(articles), bool)
        for language, indices in group_indices_by_language(articles).items():
            term_weights, phrases = self.vocabulary.estimate_term_weights(
                self.scorer.lexical_coefficients[:-1], self.word_lists, language
            )
            scores, text_indices = estimate_sentence_scores(
                [lemma_streams[index] for index in indices], term_weights
            )
            top_rows = select_top_rows(scores, text_indices, self.pooled_sentence_count)
            log_odds = (
                pool_log_odds(scores[top_rows], text_indices[top_rows], len(indices))
                + self.scorer.intercept
                + _PREFILTER_TOLERANCE
            )
            is_candidate[indices] = self.calibration.compute_probabilities(log_odds) > self.threshold
            if self.needs_encoder:
                is_candidate[indices] |= log_odds > MIN_LOG_ODDS_TO_ENCODE
            for index in indices:
                if phrases and not is_candidate[index]:
                    lowercase_text = f"{articles[index].title}\n{articles[index].text}".lower()
                    is_candidate[index] = any(phrase in lowercase_text for phrase in phrases)
        return list(is_candidate.tolist())

    @cached_property
    def _discriminative_terms(self) -> frozenset[str]:
        """The terms with the largest coefficients. A sentence with none of them and no cue is not scored."""
        top_columns = np.argsort(-self.scorer.lexical_coefficients[:-1])[:_DISCRIMINATIVE_TERM_COUNT]
        return frozenset(self.vocabulary.terms[column] for column in top_columns)

    def _detect_batch(
        self, articles: Sequence[DetectorInput], encode: TextEncoderFunction | None
    ) -> list[EventDetection]:
        batch = SentenceBatch.from_texts(
            tokenize_articles(articles, self.word_lists, self._discriminative_terms), self.vocabulary
        )
        top_batch, scores = self.scorer.score_top_sentences(batch, encode)
        pooled_rows = select_top_rows(scores, top_batch.text_indices, self.pooled_sentence_count)
        log_odds = pool_log_odds(scores[pooled_rows], top_batch.text_indices[pooled_rows], len(articles))
        article_probabilities = self.calibration.compute_probabilities(log_odds)
        sentence_probabilities = self.calibration.compute_probabilities(scores)
        evidence_by_article: list[list[EvidenceSentence]] = [[] for _ in articles]
        for row in np.argsort(-sentence_probabilities, kind="stable"):
            sentence = top_batch.sentences[row]
            probability = float(sentence_probabilities[row])
            article_index = top_batch.text_indices[row]
            evidence = evidence_by_article[article_index]
            is_detected = article_probabilities[article_index] > self.threshold
            if is_detected and (probability > self.threshold or not evidence):
                end = sentence.start + len(sentence.text)
                evidence.append(
                    EvidenceSentence(sentence.text, sentence.start, end, probability, sentence.in_title)
                )
        return [
            EventDetection(float(probability), bool(evidence), tuple(evidence))
            for probability, evidence in zip(article_probabilities, evidence_by_article, strict=True)
        ]

    def to_bytes(self) -> bytes:
        """Return the detector as an npz archive. Its keys are stored, so they must not change."""
        words_json = orjson.dumps([*self.word_lists, self.vocabulary.terms])
        calibration = self.calibration
        return serialize_arrays(
            {
                "words": np.frombuffer(words_json, np.uint8),
                "by_words": self.scorer.lexical_coefficients,
                "by_meaning": self.scorer.semantic_coefficients,
                "calibration": np.array([calibration.slope, calibration.intercept, calibration.threshold]),
                "pooled": np.array([self.pooled_sentence_count]),
            }
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Return the detector that `to_bytes` serialized as `data`."""
        arrays = deserialize_arrays(data)
        *word_lists, terms = map(tuple, orjson.loads(arrays["words"].tobytes()))
        scorer = SentenceScorer(arrays["by_words"], arrays["by_meaning"])
        slope, intercept, threshold = arrays["calibration"].tolist()
        calibration = Calibration(slope=slope, intercept=intercept, threshold=threshold)
        return cls(tuple(word_lists), DetectorVocabulary(terms), scorer, calibration, arrays["pooled"].item())


def train(
    examples: Sequence[EventExample], description: EventDescription | None, encode: TextEncoderFunction | None
) -> EventDetector:
    """Train a detector on `examples`, `description` or both. The more examples, the less the description weighs.

    If `encode` is None, use lexical features only. Raise UserError unless there are positive and negative texts.
    """
    description = description or EventDescription()
    with threadpool_limits(1, "blas"):  # on matrices this small, more threads only add synchronization
        components = fit_detector_components(examples, description, memoize_encoder(encode))
    return EventDetector(description.word_lists, *components)


def cross_validate_detector(
    examples: Sequence[EventExample],
    description: EventDescription | None,
    encode: TextEncoderFunction | None,
    fold_count: int = 5,
) -> list[EventDetection]:
    """Return the out-of-fold detection of each of `examples`, over `fold_count` folds grouped by document.

    Each fold fits its threshold too. Raise UserError if the examples come from fewer than two documents.
    """
    if not (folds := split_folds(examples, fold_count)):
        raise UserError("Cross-validation needs labels from two documents or more; label some more.")
    encode = memoize_encoder(encode)
    detection_by_index: dict[int, EventDetection] = {}
    for held_out_indices in folds:
        training_indices = np.delete(np.arange(len(examples)), held_out_indices).tolist()
        detector = train([examples[index] for index in training_indices], description, encode)
        detections = detector.detect([examples[index] for index in held_out_indices], encode)
        detection_by_index.update(zip(held_out_indices, detections, strict=True))
    return [detection_by_index[index] for index in range(len(examples))]
