"""Fits a detector's vocabulary, scorer and calibration to a description, to labeled examples, or to both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.model_selection import GroupKFold

from pressgauge.analysis.events.calibration import Calibration
from pressgauge.analysis.events.examples import (
    EventDescription,
    EventExample,
    Passage,
    load_background_sentences,
)
from pressgauge.analysis.events.pooling import pool_log_odds
from pressgauge.analysis.events.scoring import MAX_EVIDENCE_SENTENCES, SentenceBatch, SentenceScorer
from pressgauge.analysis.events.tokenization import (
    CUE_FEATURES,
    RELATED_FEATURES,
    DetectorVocabulary,
    TokenizedText,
    tokenize_articles,
)
from pressgauge.arrays import Array, TextEncoderFunction
from pressgauge.errors import UserError
from pressgauge.text import languages

# Related events rank between the event itself and other news.
_PRIOR_COEFFICIENTS = {CUE_FEATURES[0]: 0.5, **dict.fromkeys(RELATED_FEATURES, 0.2)}
_MIN_DESCRIPTION_CLASS_WEIGHT = 50  # each class of a description weighs at least as much as this many labels
_HALF_WEIGHT_LABEL_COUNT = 50  # this many labels halve the description's weight
_MIN_DESCRIPTION_WEIGHT_FACTOR = 0.25
_CALIBRATION_FOLD_COUNT = 5


def fit_detector_components(
    examples: Sequence[EventExample], description: EventDescription, encode: TextEncoderFunction | None
) -> tuple[DetectorVocabulary, SentenceScorer, Calibration, int]:
    """Return the vocabulary, scorer, calibration and pooled sentence count that fit `examples` and `description`.

    Examples without a sentence are ignored. Raise UserError unless there are positive and negative texts.
    """
    description_texts, description_labels = _tokenize_description(description)
    labeled_texts = tokenize_articles(examples, description.word_lists)
    examples = [example for example, text in zip(examples, labeled_texts, strict=True) if text]
    labeled_texts = [text for text in labeled_texts if text]
    example_labels = np.array([example.label for example in examples], bool)
    labels = np.append(example_labels, description_labels)
    if labels.all() or not labels.any():
        verb = "do not report" if labels.any() else "report"
        raise UserError(
            f"A detector needs positive and negative examples; add some texts that {verb} the event."
        )

    vocabulary = DetectorVocabulary.from_texts(description_texts, labeled_texts)
    batch = SentenceBatch.from_texts(labeled_texts + description_texts, vocabulary)
    prior = np.array([*(_PRIOR_COEFFICIENTS.get(term, 0.0) for term in vocabulary.terms), 0.0])
    description_factor = max(
        _MIN_DESCRIPTION_WEIGHT_FACTOR, _HALF_WEIGHT_LABEL_COUNT / (_HALF_WEIGHT_LABEL_COUNT + len(examples))
    )
    class_sizes = np.where(description_labels, description_labels.sum(), (~description_labels).sum())
    description_weights = description_factor * np.maximum(1, _MIN_DESCRIPTION_CLASS_WEIGHT / class_sizes)
    sample_weights = np.append(np.ones(len(examples)), description_weights)

    held_out_scores = np.full(len(examples), np.nan)
    for held_out_indices in split_folds(examples, _CALIBRATION_FOLD_COUNT):
        is_held_out = np.isin(batch.text_indices, held_out_indices)
        training_batch = batch.select_rows(np.flatnonzero(~is_held_out))
        held_out_batch = batch.select_rows(np.flatnonzero(is_held_out))
        fold_scorer = SentenceScorer.fit_scorer(training_batch, labels, sample_weights, prior, encode)
        top_batch, sentence_scores = fold_scorer.score_top_sentences(held_out_batch, encode)
        text_scores = pool_log_odds(sentence_scores, top_batch.text_indices, len(examples))
        held_out_scores[held_out_indices] = text_scores[held_out_indices]
    calibration = Calibration()
    if np.isfinite(held_out_scores).any():
        calibration = Calibration.fit_calibration(held_out_scores, example_labels)
    # If the threshold was fitted on single sentences, the sum of any three weak ones would exceed it.
    has_sentence_labels = bool(labeled_texts) and np.median([len(text) for text in labeled_texts]) == 1
    pooled_sentence_count = 1 if has_sentence_labels else MAX_EVIDENCE_SENTENCES
    scorer = SentenceScorer.fit_scorer(batch, labels, sample_weights, prior, encode)
    return vocabulary, scorer, calibration, pooled_sentence_count


def split_folds(examples: Sequence[EventExample], fold_count: int) -> list[Array]:
    """Return the indices of `examples` in each of at most `fold_count` folds; no folds for fewer than two documents.

    A document stays in one fold, and so do identical texts that have no `document_id`.
    """
    document_keys = [example.document_id or f"{example.title}\n{example.text}" for example in examples]
    group_by_key = {key: group for group, key in enumerate(sorted(set(document_keys)))}
    if len(group_by_key) < 2:
        return []
    splitter = GroupKFold(min(fold_count, len(group_by_key)), shuffle=True, random_state=0)
    groups = [group_by_key[key] for key in document_keys]
    return [held_out_indices for _, held_out_indices in splitter.split(document_keys, groups=groups)]


def memoize_encoder(encode: TextEncoderFunction | None) -> TextEncoderFunction | None:
    """Return `encode` with an unbounded cache, or None for None. Folds encode mostly the same sentences."""
    if encode is None:
        return None
    vector_by_text: dict[str, Array] = {}

    def encode_with_cache(texts: Sequence[str]) -> Array:
        if uncached_texts := [text for text in dict.fromkeys(texts) if text not in vector_by_text]:
            vector_by_text.update(zip(uncached_texts, encode(uncached_texts), strict=True))
        return np.array([vector_by_text[text] for text in texts])

    return encode_with_cache


def _tokenize_description(description: EventDescription) -> tuple[list[TokenizedText], Array]:
    """Return the texts of `description` and their labels. Background sentences without a cue are added as negatives."""
    # Only labels may set the weight of the related words.
    word_lists = replace(description, related=()).word_lists

    def tokenize_texts(texts: Sequence[str]) -> list[TokenizedText]:
        passages = [
            Passage("", text, language) for text, language in zip(texts, languages.detect(texts), strict=True)
        ]
        return [sentences for sentences in tokenize_articles(passages, word_lists) if sentences]

    cues, *_ = word_lists
    positive_texts = tokenize_texts(description.positive or cues)
    negative_texts = tokenize_texts(description.negative)
    if positive_texts:
        background_texts = tokenize_texts(load_background_sentences())
        negative_texts += [text for text in background_texts if CUE_FEATURES[0] not in text[0].terms]
    all_texts = positive_texts + negative_texts
    return all_texts, np.arange(len(all_texts)) < len(positive_texts)
