"""Selects a period's negative articles, and computes their key nouns and topics."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import sparse

from pressgauge.analysis.problems import features
from pressgauge.analysis.problems.clustering import TopicClusters, cluster_vectors
from pressgauge.analysis.problems.noun_counts import NounCounts, assign_time_steps
from pressgauge.analysis.problems.sentiment_lexicon import SentimentLexicon, load_english_lexicon
from pressgauge.articles import Period
from pressgauge.config.problems import ProblemSettings
from pressgauge.config.settings import Settings
from pressgauge.errors import UserError, suggest_choice
from pressgauge.features.problems.store import inputs
from pressgauge.features.problems.store.inputs import CandidateArticle
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas
from pressgauge.store.scoring_versions import ScoringVersion
from pressgauge.text.lemmas import lemmatize

log = logging.getLogger(__name__)

MAX_ARTICLES = 150_000  # a little more than the paper had; time and memory grow faster than linearly


class TooFewArticlesError(UserError):
    """One language has too few negative articles in the period. Other languages may have enough."""


class NoArticlesError(TooFewArticlesError):
    """No article matches the language, period and sections, which usually means that the input is wrong."""


@dataclass(frozen=True, eq=False)
class NegativeTopics:
    """The negative articles of one language and period, clustered into topics."""

    period: Period  # the requested one, shortened if it had more than MAX_ARTICLES
    candidates: Sequence[CandidateArticle]  # negative or not
    negative_articles: Sequence[CandidateArticle]  # the rows of the matrices
    noun_counts: NounCounts
    key_nouns: sparse.csr_array  # articles × nouns
    topics: TopicClusters  # of any size
    article_count_cutoff: int  # a large topic has more articles than this (β)
    lexicon: SentimentLexicon

    @property
    def large_topics(self) -> TopicClusters:
        """The paper's social-problem-related topics."""
        return self.topics.filter_topics(self.topics.sizes > self.article_count_cutoff)

    def build_term_table(self) -> features.TermFeatureTable:
        """Return the key nouns of the large topics, with their features."""
        return features.compute_term_features(
            self.noun_counts, self.key_nouns, self.large_topics, self.lexicon
        )


def detect_negative_topics(
    workspace: Workspace, version: ScoringVersion, period: Period, language: str
) -> NegativeTopics:
    """Cluster the articles of `period` and `language` that are negative by their score in `version` or by lexicon.

    Raise TooFewArticlesError if too few are negative, and UserError if the configured criterion has no score.
    """
    database = workspace.database
    settings = workspace.settings.problems
    score_names = version.settings.score_names
    if settings.negative_by == "score" and settings.criterion not in score_names:
        raise UserError(
            f"No article has a score for {settings.criterion!r}; "
            f"set `criterion` under [problems]: {suggest_choice(settings.criterion, score_names)}"
        )
    score_index = score_names.index(settings.criterion) if settings.criterion in score_names else None
    latest_articles = inputs.load_candidate_articles(
        database, version.id, score_index, language, period, MAX_ARTICLES
    )
    if len(latest_articles) == MAX_ARTICLES:
        period = Period(latest_articles[0].day, period.last)
        log.info(
            "Reading only the latest %s articles in %s; use --to to select earlier ones",
            f"{len(latest_articles):,}",
            language,
        )
    candidates = _filter_by_section(latest_articles, settings)
    if not candidates:
        raise NoArticlesError(f"No article in {language} is in this period; widen --from and --to.")
    lexicon = _load_lexicon(workspace.settings, language)
    if settings.negative_by == "score":
        negative_articles = [
            article
            for article in candidates
            if article.score is not None and article.score >= settings.least_score
        ]
    else:
        streams = lemmas.load_lemma_streams(database, [article.id for article in candidates])
        negative_articles = list(
            compress(candidates, lexicon.score_articles(streams, negative_only=True) < 0)
        )
    article_count_cutoff = settings.get_topic_size_threshold(len(negative_articles))
    if len(negative_articles) <= article_count_cutoff:
        raise TooFewArticlesError(
            f"Only {len(negative_articles):,} of {len(candidates):,} articles in {language} are negative by the "
            f"{settings.negative_by}; collect more, or relax the settings under [problems] in pressgauge.toml."
        )
    negative_ids = [article.id for article in negative_articles]
    noun_counts = _build_noun_counts(
        negative_articles, lemmas.load_lemma_streams(database, negative_ids), lexicon, settings
    )
    key_nouns = noun_counts.select_key_nouns()
    topics = cluster_vectors(
        key_nouns, settings.similarity, settings.centroid_terms, move_halfway=settings.halving
    )
    return NegativeTopics(
        period, candidates, negative_articles, noun_counts, key_nouns, topics, article_count_cutoff, lexicon
    )


def _filter_by_section(articles: list[CandidateArticle], settings: ProblemSettings) -> list[CandidateArticle]:
    sections = {section.casefold() for section in settings.sections}
    matches = [
        article for article in articles if not sections or (article.section or "").casefold() in sections
    ]
    if articles and not matches:
        if existing_sections := sorted({article.section for article in articles if article.section}):
            hint = suggest_choice(settings.sections[0], existing_sections)
        else:
            hint = "the articles have no sections, so empty that list."
        raise NoArticlesError(f"No article is in the `sections` under [problems]; {hint}")
    return matches


def _load_lexicon(settings: Settings, language: str) -> SentimentLexicon:
    if language == "en":
        return load_english_lexicon()
    if criterion := settings.criteria.get(settings.problems.criterion):
        return SentimentLexicon.from_words(criterion.high_words, criterion.low_words, language)
    return SentimentLexicon(language, {})


def _build_noun_counts(
    articles: list[CandidateArticle], streams: list[str], lexicon: SentimentLexicon, settings: ProblemSettings
) -> NounCounts:
    scores = np.array([article.score for article in articles], dtype=float)
    # Most articles contain none of a criterion's few words, so outside English the score replaces the lexicon.
    uses_lexicon = lexicon.language == "en" or np.isnan(scores).any()
    return NounCounts.from_streams(
        streams,
        lemmatize([article.title for article in articles], lexicon.language),
        [article.outlet for article in articles],
        assign_time_steps([article.day for article in articles], settings.step_articles),
        lexicon.score_articles(streams) if uses_lexicon else 1 - 2 * scores,
        lexicon.language,
    )
