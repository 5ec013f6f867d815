"""Converts articles to the evidence that a scorer reads. A stored article's vectors are computed once and cached."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from more_itertools import chunked

from pressgauge.analysis.m4a.evidence import MAX_LEAD_CHARACTERS, Evidence, extract_cues, join_title_and_lead
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.arrays import Array
from pressgauge.articles import Article, hash_strings
from pressgauge.config.criteria import ScoringSettings
from pressgauge.errors import UserError
from pressgauge.jobs.preprocessing.lemmatization import group_rows_by_language, lemmatize_articles
from pressgauge.store import lemmas, topic_models, vectors
from pressgauge.store.database import Database
from pressgauge.store.lemmas import PreprocessedArticle
from pressgauge.store.scoring_versions import ScoringVersion
from pressgauge.text.encoder import SentenceEncoder, load_encoder

log = logging.getLogger(__name__)

_VECTOR_BATCH_SIZE = 2000
_LOG_THRESHOLD_TEXTS = 1000  # encoding this many takes ten seconds
_MODEL_CACHE_SIZE = 2  # a model takes up to 40 MB

type _ArticleFields = tuple[str, str, str, str | None]  # title, text, lemma stream, section


@cached(LRUCache(_MODEL_CACHE_SIZE), key=lambda _, model_id: model_id, lock=Lock())
def load_topic_model(database: Database, model_id: str) -> TopicModel:
    """Return the topic model `model_id`. An id is a hash of the model, so the cache is valid for any `database`."""
    return TopicModel.from_bytes(topic_models.load_model_bytes(database, model_id))


class EvidenceReader:
    """Computes evidence under the settings `scoring` and the topic models `model_ids`, which are by language.

    With `encoder_id`, the encoder's files must have that id. Vectors are rounded to float16 whether or not they are
    stored, so that both paths give the same score.
    """

    def __init__(
        self,
        database: Database,
        scoring: ScoringSettings,
        model_ids: Mapping[str, str],
        encoder_id: str | None = None,
    ) -> None:
        self.database = database
        self.scoring = scoring
        self.model_ids = model_ids
        self._expected_encoder_id = encoder_id
        self._models: dict[str, TopicModel] = {}

    @classmethod
    def from_version(cls, database: Database, version: ScoringVersion) -> EvidenceReader:
        """Return a reader with the settings, topic models and encoder of `version`."""
        return cls(database, version.settings.scoring, version.model_ids, version.encoder_id)

    @cached_property
    def encoder(self) -> SentenceEncoder:
        """The sentence encoder, loaded on first use. Raise UserError if its id is not the expected one."""
        encoder = load_encoder(self.scoring.encoder)
        if self._expected_encoder_id not in (None, encoder.id):
            raise UserError(
                f"The files of the encoder {self.scoring.encoder} differ from those used for the scores; "
                "restore them, or run `pressgauge rescore` to use the new ones."
            )
        return encoder

    @property
    def encoder_id(self) -> str | None:
        """The encoder's id, or None if no encoder is set. It loads the encoder only if no id is expected."""
        return (self._expected_encoder_id or self.encoder.id) if self.scoring.encoder else None

    def load_model(self, model_id: str) -> TopicModel:
        """Return the topic model `model_id`, which stays in memory as long as this reader does."""
        if model_id not in self._models:
            self._models[model_id] = load_topic_model(self.database, model_id)
        return self._models[model_id]

    def encode_texts(self, texts: Sequence[str], *, save_vectors: bool = True) -> Array:
        """Return one vector for each of `texts`. Stored vectors are reused, and `save_vectors` stores the new ones."""
        texts_by_key = {hash_strings(text): text for text in texts}

        def encode_missing_texts(keys: list[str]) -> Array:
            if len(keys) > _LOG_THRESHOLD_TEXTS:
                log.info("Encoding %s texts", f"{len(keys):,}")
            return self.encoder.encode([texts_by_key[key] for key in keys])

        return self._load_or_compute_vectors(
            f"encoder-{self.encoder_id}",
            [hash_strings(text) for text in texts],
            encode_missing_texts,
            save_vectors=save_vectors,
        )

    def compute_evidence(
        self, articles: Sequence[Article], *, save_vectors: bool = False
    ) -> Iterator[tuple[list[int], Evidence]]:
        """Yield, for each language, the indices of the `articles` in it and their evidence.

        The articles need not be stored. `save_vectors` stores their new sentence vectors.
        """
        languages, streams = lemmatize_articles(articles, self.model_ids)
        for language, rows in group_rows_by_language(languages).items():
            topic_distributions = None
            if model_id := self.model_ids.get(language):
                topic_distributions = (
                    self.load_model(model_id).infer([streams[row] for row in rows]).astype(np.float16)
                )
            article_fields = [
                (articles[row].title, articles[row].text, streams[row], articles[row].section) for row in rows
            ]
            yield (
                rows,
                self._build_evidence(
                    language, topic_distributions, article_fields, save_vectors=save_vectors
                ),
            )

    def load_evidence(
        self, article_ids: Sequence[str]
    ) -> Iterator[tuple[list[PreprocessedArticle], Evidence]]:
        """Yield, for each language, the preprocessed articles among `article_ids` and their evidence.

        Missing vectors are computed and stored.
        """
        lead_length = 0 if self.scoring.pure_m4a else MAX_LEAD_CHARACTERS
        all_articles = lemmas.load_preprocessed_articles(self.database, article_ids, lead_length)
        for language, rows in group_rows_by_language([article.language for article in all_articles]).items():
            articles = [all_articles[row] for row in rows]
            model_id = self.model_ids.get(language)
            topic_distributions = self._load_topic_distributions(model_id, articles) if model_id else None
            article_fields = [
                (article.title, article.lead, article.lead_lemmas, article.section) for article in articles
            ]
            yield (
                articles,
                self._build_evidence(language, topic_distributions, article_fields, save_vectors=True),
            )

    def _load_topic_distributions(self, model_id: str, articles: Sequence[PreprocessedArticle]) -> Array:
        ids_by_key = {
            format_distribution_key(article.id, article.revision): article.id for article in articles
        }

        def infer_distributions(keys: list[str]) -> Array:
            return self.load_model(model_id).infer(
                lemmas.load_lemma_streams(self.database, [ids_by_key[key] for key in keys])
            )

        return self._load_or_compute_vectors(
            model_id, list(ids_by_key), infer_distributions, save_vectors=True
        )

    def _build_evidence(
        self,
        language: str,
        topic_distributions: Array | None,
        article_fields: Sequence[_ArticleFields],
        *,
        save_vectors: bool,
    ) -> Evidence:
        """Return the evidence of one language. A matrix that does not apply has no columns."""
        distributions = text_vectors = np.zeros((len(article_fields), 0), np.float32)
        has_direct_evidence = not self.scoring.pure_m4a
        if topic_distributions is not None:
            distributions = topic_distributions.astype(np.float32)
        if has_direct_evidence and self.scoring.encoder:
            texts = [join_title_and_lead(title, text) for title, text, *_ in article_fields]
            text_vectors = self.encode_texts(texts, save_vectors=save_vectors)
        cues = [
            extract_cues(title, stream, section) if has_direct_evidence else []
            for title, _, stream, section in article_fields
        ]
        return Evidence(language, distributions, text_vectors, cues)

    def _load_or_compute_vectors(
        self,
        space: str,
        keys: Sequence[str],
        compute_vectors: Callable[[list[str]], Array],
        *,
        save_vectors: bool,
    ) -> Array:
        """Return one row for each of `keys` in `space`, calling `compute_vectors` on the keys that are not stored."""
        vectors_by_key = vectors.load_vectors(self.database, space, set(keys))
        for missing_keys in chunked(sorted(set(keys) - vectors_by_key.keys()), _VECTOR_BATCH_SIZE):
            matrix = compute_vectors(missing_keys).astype("<f2")
            new_vectors = {key: row.tobytes() for key, row in zip(missing_keys, matrix, strict=True)}
            if save_vectors:
                vectors.save_vectors(self.database, space, new_vectors)
            vectors_by_key |= new_vectors
        buffer = b"".join([vectors_by_key[key] for key in keys])
        return np.frombuffer(buffer, "<f2").reshape(len(keys), -1).astype(np.float32)


def format_distribution_key(article_id: str, revision: int) -> str:
    """Return the key in `vectors` of the topic distribution of `article_id` at `revision`."""
    return f"{article_id}.{revision}"


def compute_text_key(title: str, text: str) -> str:
    """Return a hash of `title`, or of the start of `text` if the title is blank.

    Two copies of an article get the same key, whatever their ids and however long their texts are.
    """
    return hash_strings((title.strip() or text.strip()[:100]).casefold())
