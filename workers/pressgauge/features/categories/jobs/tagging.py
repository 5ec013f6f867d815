"""Classifies texts with a stored category model: all articles on activation, and new ones in each nightly run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from pressgauge.analysis.categories.model import NO_CATEGORY, CategoryModel
from pressgauge.analysis.categories.sections import normalize_section_name
from pressgauge.analysis.categories.texts import (
    MAX_TEXT_LENGTH,
    Texts,
    build_term_stream,
    normalize_for_encoder,
)
from pressgauge.analysis.categories.training import TrainingRound
from pressgauge.analysis.m4a.evidence import join_title_and_lead
from pressgauge.articles import POSTS_CORPUS
from pressgauge.config.categories import CategorySettings
from pressgauge.config.criteria import ScoringSettings
from pressgauge.errors import UserError
from pressgauge.features.categories import store
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.jobs.tagging.retag import Tagger
from pressgauge.store import lemmas, tags
from pressgauge.store.database import Database
from pressgauge.store.lemmas import PreprocessedArticle


@dataclass(frozen=True)
class CategoryModelMetadata:
    """All of a version except its arrays. Its JSON is stored and hashed, so the keys and order must not change."""

    settings: CategorySettings
    encoder_name: str = field(metadata={"alias": "encoder"})  # empty if the model uses terms only
    encoder_id: str | None
    category_names: list[str] = field(metadata={"alias": "names"})
    category_by_section: dict[str, str] = field(metadata={"alias": "sections"})  # by normalized name
    article_count: int = field(metadata={"alias": "articles"})
    post_count: int = field(metadata={"alias": "posts"})
    rounds: list[TrainingRound]
    stop_message: str = field(metadata={"alias": "stopped"})


@dataclass(frozen=True)
class ClassifierInput:
    """A text to classify, with its lemma stream and the section that its publisher gave it."""

    title: str
    text: str
    lemmas: str
    section: str | None = None


class PredictionBasis(StrEnum):
    """What decided a prediction. `categories apply` prints the values, so they must not change."""

    SECTION = "section"
    TEXT = "text"
    NO_FIT = "fits no category"


@dataclass(frozen=True)
class CategoryPrediction:
    """A classifier's result for one text."""

    category: str | None
    fit: float | None  # the best category's score; None if the section decided
    basis: PredictionBasis


class CategoryTag(NamedTuple):
    """The category of one stored article."""

    article_id: str
    category: str


METADATA_ADAPTER = TypeAdapter(CategoryModelMetadata)
_TAGS_ADAPTER = TypeAdapter(list[CategoryTag])


def load_model_metadata(database: Database, version: int) -> CategoryModelMetadata:
    """Return the metadata of the stored `version`."""
    return METADATA_ADAPTER.validate_json(store.load_metadata_json(database, version))


def to_classifier_input(article: PreprocessedArticle) -> ClassifierInput:
    """Return the title and lead of `article` as a classifier's input. The section of a post is ignored."""
    section = None if article.corpus == POSTS_CORPUS else article.section
    return ClassifierInput(article.title, article.lead, article.lead_lemmas, section)


def extract_features(
    reader: EvidenceReader, inputs: Sequence[ClassifierInput], *, save_vectors: bool
) -> Texts:
    """Return the terms of `inputs`, and their vectors if `reader` has an encoder.

    `save_vectors` stores only the vectors that scoring also uses, since removing an article deletes only those.
    """
    term_streams = [
        build_term_stream(f"{passage.title} {passage.text[:MAX_TEXT_LENGTH]}", passage.lemmas)
        for passage in inputs
    ]
    if not (inputs and reader.scoring.encoder):
        return Texts.of(term_streams)
    scoring_texts = [join_title_and_lead(passage.title, passage.text) for passage in inputs]
    normalized_texts = list(map(normalize_for_encoder, scoring_texts))
    shared_texts = [
        text
        for text, scoring_text in zip(normalized_texts, scoring_texts, strict=True)
        if text == scoring_text
    ]
    if save_vectors and shared_texts:
        reader.encode_texts(shared_texts)
    return Texts(term_streams, reader.encode_texts(normalized_texts, save_vectors=False))


class CategoryClassifier:
    """The stored category model `version`, loaded with its metadata."""

    def __init__(self, database: Database, version: int) -> None:
        self.database = database
        self.metadata = load_model_metadata(database, version)
        self.model = CategoryModel.from_bytes(store.load_model_bytes(database, version))

    @cached_property
    def evidence_reader(self) -> EvidenceReader:
        """The reader with the model's encoder. Raises UserError if the encoder's files changed after training."""
        reader = EvidenceReader(self.database, ScoringSettings(encoder=self.metadata.encoder_name), {})
        if reader.encoder_id != self.metadata.encoder_id:
            raise UserError(
                f"The files of the encoder {self.metadata.encoder_name} have changed since the categories "
                "were trained; run `pressgauge categories train`."
            )
        return reader

    def find_section_category(self, section: str | None) -> str | None:
        """Return the category that `section` belongs to, or None if it belongs to none."""
        return self.metadata.category_by_section.get(normalize_section_name(section)) if section else None

    def classify_texts(
        self, inputs: Sequence[ClassifierInput], *, save_vectors: bool = False
    ) -> list[CategoryPrediction]:
        """Return a prediction for each of `inputs`: by its section if that has a category, and otherwise by its text.

        `save_vectors` is as in `extract_features`.
        """
        section_categories = [self.find_section_category(passage.section) for passage in inputs]
        undecided_inputs = [
            passage for passage, category in zip(inputs, section_categories, strict=True) if not category
        ]
        content_predictions = iter(
            self._classify_by_content(undecided_inputs, save_vectors=save_vectors) if undecided_inputs else []
        )
        return [
            CategoryPrediction(category, None, PredictionBasis.SECTION)
            if category
            else next(content_predictions)
            for category in section_categories
        ]

    def compute_tags(self, language: str, article_ids: Sequence[str]) -> list[CategoryTag]:
        """Return a tag for each of `article_ids` that is in `language` and gets a category."""
        articles = [
            article
            for article in lemmas.load_preprocessed_articles(self.database, article_ids, MAX_TEXT_LENGTH)
            if article.language == language
        ]
        predictions = self.classify_texts(list(map(to_classifier_input, articles)), save_vectors=True)
        return [
            CategoryTag(article.id, prediction.category)
            for article, prediction in zip(articles, predictions, strict=True)
            if prediction.category
        ]

    def _classify_by_content(
        self, inputs: Sequence[ClassifierInput], *, save_vectors: bool
    ) -> list[CategoryPrediction]:
        texts = extract_features(self.evidence_reader, inputs, save_vectors=save_vectors)
        category_indices, fits = self.model.classify(texts)
        rounded_fits = fits.astype(np.float64).round(3)
        return [
            CategoryPrediction(None, fit, PredictionBasis.NO_FIT)
            if index == NO_CATEGORY
            else CategoryPrediction(self.metadata.category_names[index], fit, PredictionBasis.TEXT)
            for index, fit in zip(category_indices.tolist(), rounded_fits.tolist(), strict=True)
        ]


def create_version_tagger(database: Database, language: str, version: int) -> Tagger[CategoryTag]:
    """Return the tagger that applies the stored `version` to the articles in `language`."""
    compute_tags = partial(CategoryClassifier(database, version).compute_tags, language)
    return Tagger(
        _TAGS_ADAPTER, compute_tags, partial(tags.replace_tags, database, store.TAG_FIELD, language)
    )
