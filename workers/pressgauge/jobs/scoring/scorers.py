"""Scores articles under one scoring version."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.scorer import Scorer
from pressgauge.articles import Article
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import scores, scoring_versions, work_queue
from pressgauge.store.database import Database
from pressgauge.store.scores import MissingTopicsReason, ScoreBasis
from pressgauge.store.scoring_versions import ScoringVersion
from pressgauge.store.work_queue import Stage

log = logging.getLogger(__name__)

SCORING_BATCH_SIZE = 2000


@dataclass(frozen=True, slots=True)
class ArticleScores:
    """One article's scores and main topics."""

    scores: list[float | None]  # in the order of the version's `score_names`
    basis: str  # built from a `ScoreBasis`
    topics: list[int]  # topic numbers, the main one first
    topic_shares: list[float]


class VersionScorer:
    """The scorer and the evidence reader of `version`, on the connection `database`."""

    def __init__(self, database: Database, version: ScoringVersion) -> None:
        self.database = database
        self.version = version
        self.reader = EvidenceReader.from_version(database, version)
        self.scorer = Scorer.model_validate_json(scoring_versions.load_scorer_json(database, version.id))

    def score_articles(self, articles: Sequence[Article]) -> list[ArticleScores]:
        """Return the scores of `articles` in their order, and store nothing."""
        scores_by_row: dict[int, ArticleScores] = {}
        for rows, evidence in self.reader.compute_evidence(articles):
            scores_by_row.update(zip(rows, self.score_evidence(evidence), strict=True))
        return [scores_by_row[row] for row in range(len(articles))]

    def score_stored_articles(self, article_ids: Sequence[str]) -> None:
        """Compute and store the scores of the preprocessed articles among `article_ids`."""
        settings = self.version.settings
        timezone = settings.zone_info
        rows = [
            scores.ScoreRow(
                version_id=self.version.id,
                article_id=article.id,
                row_version=article.row_version,
                corpus=article.corpus,
                outlet=settings.outlets.get_outlet(article.source),
                day=article.published_at.astimezone(timezone).date() if article.published_at else None,
                scores=result.scores,
                basis=result.basis,
                model_id=self.version.model_ids.get(article.language),
                topics=result.topics,
                topic_shares=result.topic_shares,
            )
            for articles, evidence in self.reader.load_evidence(article_ids)
            for article, result in zip(articles, self.score_evidence(evidence), strict=True)
        ]
        scores.save_scores(self.database, rows)

    def score_and_list_days(self, article_ids: Sequence[str]) -> list[str]:
        """Run `score_stored_articles` on `article_ids`, and return the ISO dates that gained or lost a score."""
        previous_days = scores.load_article_days(self.database, self.version.id, article_ids)
        self.score_stored_articles(article_ids)
        return sorted(
            map(str, previous_days | scores.load_article_days(self.database, self.version.id, article_ids))
        )

    def score_evidence(self, evidence: Evidence) -> list[ArticleScores]:
        """Return the scores, basis and main topics of each article in `evidence`."""
        scoring_basis = self._get_scoring_basis()
        if evidence.topic_distributions.shape[1] > 0:
            no_topics_reason = MissingTopicsReason.UNKNOWN_WORDS.value
        else:
            no_topics_reason = MissingTopicsReason.NO_MODEL.format(language=evidence.language)
        results = []
        for row, (topics, topic_shares) in zip(
            self.scorer.compute_scores(evidence).tolist(), evidence.compute_main_topics(), strict=True
        ):
            values = [None if math.isnan(value) else value for value in row]
            if all(value is None for value in values):
                reason = MissingTopicsReason.NO_WEIGHTS if topics else no_topics_reason
                basis = f"{ScoreBasis.NO_EVIDENCE}: {reason}"
            elif topics:
                basis = scoring_basis.value
            else:
                basis = f"{ScoreBasis.DIRECT_EVIDENCE_ONLY}: {no_topics_reason}"
            results.append(ArticleScores(values, basis, topics, topic_shares))
        return results

    def _get_scoring_basis(self) -> ScoreBasis:
        """Return the basis of an article that has both topics and scores."""
        if self.version.topics_only:
            return ScoreBasis.TOPICS_UNTIL_ENCODED
        if self.version.settings.scoring.pure_m4a:
            return ScoreBasis.TOPICS
        return ScoreBasis.TOPICS_AND_DIRECT_EVIDENCE


class ScorerCache(dict[tuple[Database, int], VersionScorer]):
    """One `VersionScorer` for each connection and version id."""

    def get_or_create_scorer(self, database: Database, version: ScoringVersion) -> VersionScorer:
        """Return the scorer of `version` on `database`, creating it on first use."""
        if (database, version.id) not in self:
            self[database, version.id] = VersionScorer(database, version)
        return self[database, version.id]


def score_pending_articles(workspace: Workspace) -> None:
    """Score the queued articles under the active version, then queue them for indexing and aggregation."""
    scorer_cache = ScorerCache()

    def score_batch(database: Database, queued_ids: list[str]) -> None:
        version = scoring_versions.pin_active_version(database)
        outdated_ids = scores.list_outdated_ids(database, version.id, queued_ids)
        if not outdated_ids:
            return
        days = scorer_cache.get_or_create_scorer(database, version).score_and_list_days(outdated_ids)
        work_queue.enqueue_keys(database, Stage.INDEX, outdated_ids)
        work_queue.enqueue_keys(database, Stage.AGGREGATE, days)
        log.info("Scored %s articles", f"{len(outdated_ids):,}")

    work_queue.drain_queue_in_parallel(workspace.database, Stage.SCORE, SCORING_BATCH_SIZE, score_batch)
