"""Measures how stable topics and scores are across a refit, and the accuracy of topic forecasts.

    python benchmarks/refit.py DATA WORKSPACE

The first model is fitted on the earliest nine tenths of DATA/news/en_politics. The second is fitted on the latest
nine tenths, with another seed.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from pressgauge import jobs
from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.scorer import Scorer
from pressgauge.analysis.m4a.weights import CriterionWeights
from pressgauge.analysis.topics import trends
from pressgauge.analysis.topics.lineage import compute_lineage
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.articles import Period
from pressgauge.jobs.topics.training import TopicTrainingResult, refit_models
from pressgauge.jobs.workspace import Workspace, create_workspace
from pressgauge.results import Selection
from pressgauge.store import scoring_versions

TOPIC_COUNTS = (50, None, 200)  # None selects the default
MIN_CONTINUED_SIMILARITY = 0.6
MIN_HISTORY_DAYS = 70


@dataclass(frozen=True)
class FittedVersion:
    """A topic model, the scorer built on it, and the evidence and publication day of every English article."""

    training_result: TopicTrainingResult
    topic_model: TopicModel
    scorer: Scorer
    evidence: Evidence
    day_ordinals: np.ndarray

    def compute_topic_weights(self) -> dict:
        """Return the topic weights of each criterion, by name."""
        return {name: weights.compute_topic_weights("en") for name, weights in self.scorer.criteria.items()}


def fit_version(workspace: Workspace, period: Period, seed: int, topic_count: int | None) -> FittedVersion:
    """Fit and activate an English model of `topic_count` topics on the articles of `period`."""
    (training_result,) = refit_models(workspace, "en", period, force=True, seed=seed, count=topic_count)
    version = scoring_versions.find_active_version(workspace.database)
    version_scorer = jobs.scoring.scorers.VersionScorer(workspace.database, version)
    _, results = jobs.results.reading.every_match(workspace, Selection(language="en"))
    ((articles, evidence),) = version_scorer.reader.load_evidence([result.id for result in results])
    topic_model = version_scorer.reader.load_model(training_result.model_id)
    day_ordinals = np.array([article.published_at.toordinal() for article in articles])
    return FittedVersion(training_result, topic_model, version_scorer.scorer, evidence, day_ordinals)


def build_pure_m4a_scorer(scorer: Scorer, weights_by_criterion: dict) -> Scorer:
    """Return a scorer with the classes of `scorer` that uses only the topic weights `weights_by_criterion`."""
    criteria = {
        name: CriterionWeights(shifts={"en": {"": topic_weights - 0.5}})
        for name, topic_weights in weights_by_criterion.items()
    }
    return Scorer(criteria=criteria, classes=scorer.classes)


def print_stability(old_version: FittedVersion, new_version: FittedVersion) -> None:
    """Print the topic mass that `new_version` continues from `old_version`, and their scores' rank correlations."""
    lineage = compute_lineage(old_version.topic_model, new_version.topic_model)
    is_continued = lineage.parent_weights[lineage.similarity >= MIN_CONTINUED_SIMILARITY].sum(axis=0) > 0
    training_result = new_version.training_result
    print(
        f"{training_result.topic_count} topics: {training_result.continued_share:.1%} of the new model's mass is "
        f"continued, from {old_version.topic_model.shares @ is_continued:.1%} of the old model's"
    )
    old_weights = old_version.compute_topic_weights()
    # The old model's weights substitute for an expert's ratings, and the new model has no other input.
    inherited_weights = {
        name: np.nan_to_num(lineage.inherit_values(topic_weights), nan=0.5)
        for name, topic_weights in old_weights.items()
    }
    old_m4a_scorer = build_pure_m4a_scorer(old_version.scorer, old_weights)
    new_m4a_scorer = build_pure_m4a_scorer(new_version.scorer, new_version.compute_topic_weights())
    inherited_m4a_scorer = build_pure_m4a_scorer(new_version.scorer, inherited_weights)
    for method, old_scorer, new_scorer in (
        ("default scores", old_version.scorer, new_version.scorer),
        ("pure M4A", old_m4a_scorer, new_m4a_scorer),
        ("pure M4A from inherited ratings alone", old_m4a_scorer, inherited_m4a_scorer),
    ):
        old_scores = old_scorer.compute_scores(old_version.evidence)
        new_scores = new_scorer.compute_scores(new_version.evidence)
        correlations = [
            spearmanr(old_column, new_column, nan_policy="omit").statistic
            for old_column, new_column in zip(old_scores.T, new_scores.T, strict=True)
        ]
        print(f"  rank correlation, {method}:", *(f"{correlation:.3f}" for correlation in correlations))


def print_forecast_errors(version: FittedVersion) -> None:
    """Backtest the weekly forecasts of the topic shares of `version`. Print their errors and interval coverage."""
    day_indices = version.day_ordinals - version.day_ordinals.min()
    daily_mass = np.zeros((day_indices.max() + 1, version.evidence.topic_distributions.shape[1]))
    main_topics = version.evidence.compute_main_topics()
    for day_index, (topic_numbers, shares) in zip(day_indices, main_topics, strict=True):
        daily_mass[day_index, np.array(topic_numbers, int) - 1] += shares
    errors, coverage_flags = [], []
    for week_start in range(MIN_HISTORY_DAYS, len(daily_mass) - 7, 7):
        topic_trends = trends.compute_trends(daily_mass[:week_start][-7 * trends.HISTORY_WEEKS :])
        week_mass = daily_mass[week_start : week_start + 7].sum(axis=0)
        if not topic_trends or not week_mass.any():
            continue
        for trend, actual_share in zip(topic_trends, week_mass / week_mass.sum(), strict=True):
            predictions = (trend.forecast, trend.recent, trend.baseline)
            errors.append([abs(prediction - actual_share) for prediction in predictions])
            coverage_flags.append(trend.forecast_interval[0] <= actual_share <= trend.forecast_interval[1])
    forecast_error, last_week_error, baseline_error = 100 * np.mean(errors, axis=0)
    print(
        f"  forecast error {forecast_error:.3f} points; last week's share {last_week_error:.3f}; "
        f"the baseline share {baseline_error:.3f}; interval coverage {np.mean(coverage_flags):.0%}"
    )


def main(data_directory: Path, workspace_directory: Path) -> None:
    """Import the news into `workspace_directory`, and compare two fits for each of `TOPIC_COUNTS`."""
    create_workspace(workspace_directory)
    with Workspace(workspace_directory) as workspace:
        jobs.collecting.file_import.import_file(workspace, data_directory / "news/en_politics.jsonl.gz")
        _, results = jobs.results.reading.every_match(workspace, Selection())
        days = [result.day for result in results]
        decile_size = len(days) // 10
        for topic_count in TOPIC_COUNTS:
            old_version = fit_version(workspace, Period(last=days[-decile_size]), 0, topic_count)
            new_version = fit_version(workspace, Period(first=days[decile_size]), 1, topic_count)
            print_stability(old_version, new_version)
            print_forecast_errors(new_version)
        jobs.operations.servers.stop_servers(workspace)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
