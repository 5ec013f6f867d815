"""Explains how the evidence of one article produced its scores."""

from dataclasses import dataclass

from pressgauge.analysis.m4a.explanation import ScoreExplanation as ScoreExplanation
from pressgauge.analysis.m4a.explanation import explain_scores
from pressgauge.errors import UserError
from pressgauge.jobs.results.reading import require_active_version, resolve_article_id
from pressgauge.jobs.scoring.scorers import VersionScorer
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import topics


@dataclass(frozen=True)
class ArticleExplanation:
    """An article's scores and their explanations, both by score name."""

    id: str
    title: str
    source: str
    version: int  # the scoring version's id
    basis: str  # which evidence the scores are based on
    scores: dict[str, float]
    explanations: dict[str, ScoreExplanation]


def explain_article(workspace: Workspace, reference: str) -> ArticleExplanation:
    """Explain the active scores of the article whose id, id prefix or URL is `reference`.

    Raise UserError if there is no such article, or if it is not scored yet.
    """
    database = workspace.database
    version = require_active_version(workspace)
    version_scorer = VersionScorer(database, version)
    article_id = resolve_article_id(workspace, reference)
    for (article,), evidence in version_scorer.reader.load_evidence([article_id]):
        model_id = version.model_ids.get(article.language)
        topic_names = [topic.name for topic in topics.load_topics(database, model_id)] if model_id else []
        explanations = explain_scores(version_scorer.scorer, evidence, topic_names)
        return ArticleExplanation(
            id=article.id,
            title=article.title or article.lead[:100],
            source=version.settings.outlets.get_outlet(article.source),
            version=version.id,
            basis=version_scorer.score_evidence(evidence)[0].basis,
            scores={score_name: explanation.score for score_name, explanation in explanations.items()},
            explanations=explanations,
        )
    raise UserError("That article is not scored yet; run `pressgauge run`.")
