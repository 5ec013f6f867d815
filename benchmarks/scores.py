"""Measures the accuracy of scores against published labels, compared with pure M4A and the paper's baseline.

    python benchmarks/scores.py DATA WORKSPACE

The workspace is built on first use, with the starter criteria. No labels are stored in it.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from pressgauge import jobs
from pressgauge.analysis.m4a.cross_validation import compute_held_out_scores
from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.fine_tuning import TrainingExamples
from pressgauge.analysis.m4a.scorer_builder import ScorerBuilder, TrainingSet
from pressgauge.importers.file_import import read_articles
from pressgauge.jobs.workspace import Workspace, create_workspace
from pressgauge.store import scoring_versions
from pressgauge.store.articles import ArticleEngagement
from pressgauge.store.labels import Label

SCORING_OVERRIDES_BY_VARIANT = {"default": {}, "pure M4A": {"pure_m4a": True}, "no encoder": {"encoder": ""}}


class ScoringVariant:
    """Scores examples with the topic models of `workspace`, and its scoring settings with `scoring_overrides`."""

    def __init__(self, workspace: Workspace, **scoring_overrides):
        settings = workspace.settings
        # Engagement counters in the imported news would train resonance, and these figures exclude that.
        criteria = {
            name: criterion.model_copy(update={"counters": []})
            for name, criterion in settings.criteria.items()
        }
        scoring = settings.scoring.model_copy(update=scoring_overrides)
        settings = settings.model_copy(update={"scoring": scoring, "criteria": criteria})
        model_ids = scoring_versions.find_active_version(workspace.database).model_ids
        self.reader = jobs.preprocessing.evidence.EvidenceReader(workspace.database, scoring, model_ids)
        builder = jobs.criteria.weighing.create_scorer_builder(self.reader, settings)
        self.untrained_builder = replace(builder, samples={})

    def build_examples(self, labels: list[Label]) -> TrainingExamples:
        """Return the examples for `labels`, whose articles must all be in one language."""
        (examples,) = jobs.criteria.training_sets.build_label_examples(self.reader, labels)
        return examples

    def create_builder(self, score_name: str, examples: TrainingExamples | None) -> ScorerBuilder:
        """Return a builder that trains `score_name` on `examples` only, or on nothing if that is None."""
        training_sets = [TrainingSet(score_name, "labels", [examples])] if examples else []
        return replace(self.untrained_builder, training_sets=training_sets)

    def predict_scores(
        self,
        score_name: str,
        test_examples: TrainingExamples,
        training_examples: TrainingExamples | None = None,
    ):
        """Return `score_name` of `test_examples` after training on `training_examples`. A missing score is 0.5."""
        scorer = self.create_builder(score_name, training_examples).build_scorer()
        scores = scorer.compute_scores(test_examples.evidence)[:, scorer.score_names.index(score_name)]
        return np.nan_to_num(scores, nan=0.5)

    def predict_out_of_fold(self, score_name: str, examples: TrainingExamples):
        """Return the cross-validated `score_name` of `examples`. A missing score is 0.5."""
        builder = self.create_builder(score_name, examples)
        untrained_scorer = self.untrained_builder.build_scorer()
        scores, _ = compute_held_out_scores(builder, untrained_scorer, score_name, [examples])
        return np.nan_to_num(scores, nan=0.5)


def format_auc(is_positive, scores) -> str:
    """Return the ROC AUC of `scores` against `is_positive`, to three decimals."""
    return f"{roc_auc_score(is_positive, scores):.3f}"


def format_learning_curve(
    variant: ScoringVariant, score_name: str, examples: TrainingExamples, sizes=(30, 100, 300), draw_count=20
) -> str:
    """Return the mean and the worst gain in AUC from training on `draw_count` samples of each of `sizes`.

    A gain is relative to the untrained scorer, on the `examples` outside the sample.
    """
    untrained_scores = variant.predict_scores(score_name, examples)
    is_positive = examples.targets > 0.5
    summaries = []
    for size in sizes:
        gains = []
        for seed in range(draw_count):
            training_keys = np.random.default_rng(seed).permutation(examples.keys)[:size]
            is_test = ~np.isin(examples.keys, training_keys)
            training_examples = examples.exclude_keys(examples.keys[is_test])
            trained_scores = variant.predict_scores(score_name, examples, training_examples)
            trained_auc = roc_auc_score(is_positive[is_test], trained_scores[is_test])
            gains.append(trained_auc - roc_auc_score(is_positive[is_test], untrained_scores[is_test]))
        summaries.append(f"{size}: {np.mean(gains):+.3f} (worst {min(gains):+.3f})")
    return "; ".join(summaries)


def evaluate_expert_labels(
    workspace: Workspace, variants: dict[str, ScoringVariant], data_directory: Path
) -> None:
    """Print the AUC of each of `variants`, and of the paper's methods, against the paper's expert labels."""
    for score_name in ("negativity", "significance", "acute_negativity"):
        labels_path = data_directory / f"labels/kz_{score_name}.jsonl.gz"
        labels = jobs.annotation.label_import.read_labels(workspace, score_name, labels_path)
        labels = [label for label in labels if label.target is not None]
        is_positive = np.array([label.target > 0.5 for label in labels])
        # The starter descriptions were written against this half.
        is_development = np.arange(len(labels)) < len(labels) // 2
        rows = read_articles(labels_path, workspace.settings.zone_info)
        paper_scores = [row.fields["paper_score"] for row in rows if row.fields["label"]]
        print(
            f"\n{score_name}: {len(labels)} labels; the paper's scores {format_auc(is_positive, paper_scores)}"
        )
        for variant_name, variant in variants.items():
            examples = variant.build_examples(labels)
            for training_state, scores in (
                ("untrained", variant.predict_scores(score_name, examples)),
                ("trained", variant.predict_out_of_fold(score_name, examples)),
            ):
                development_auc = format_auc(is_positive[is_development], scores[is_development])
                held_out_auc = format_auc(is_positive[~is_development], scores[~is_development])
                print(
                    f"  {variant_name}, {training_state}: {format_auc(is_positive, scores)} "
                    f"(development half {development_auc}, held-out half {held_out_auc})"
                )
        examples = variants["default"].build_examples(labels)
        baseline_probabilities = cross_val_predict(
            HistGradientBoostingClassifier(),
            examples.evidence.vectors,
            is_positive,
            cv=StratifiedKFold(10, shuffle=True, random_state=0),
            method="predict_proba",
        )
        print(f"  gradient boosting on vectors: {format_auc(is_positive, baseline_probabilities[:, 1])}")
        print(
            "  change in AUC with labels,", format_learning_curve(variants["default"], score_name, examples)
        )


def evaluate_resonance(
    workspace: Workspace, variants: dict[str, ScoringVariant], data_directory: Path
) -> None:
    """Train resonance on the earliest four fifths of each dataset, and print the AUC of `variants` on the rest."""
    for dataset in ("ru_views", "en_comments"):
        rows = sorted(
            read_articles(data_directory / f"labels/{dataset}.jsonl.gz", workspace.settings.zone_info),
            key=lambda row: row.article.published_at,
        )
        articles = [row.article for row in rows]
        training_count = len(rows) * 4 // 5
        if dataset == "ru_views":
            engagements = [
                ArticleEngagement(
                    str(index), article.source, article.published_at, article.views, None, None, None
                )
                for index, article in enumerate(articles[:training_count])
            ]
            targets = jobs.criteria.training_sets.compute_engagement_targets(
                engagements, workspace.settings, ["views"]
            ).values()
            views = np.array([article.views for article in articles])
            test_views = views[training_count:]
            labels_by_definition = {
                "top quarter of all": test_views >= np.quantile(views, 0.75),
                "top quarter of the last fifth": test_views >= np.quantile(test_views, 0.75),
            }
        else:
            targets = [row.fields["label"] for row in rows[:training_count]]
            labels_by_definition = {"25 comments": [row.fields["label"] for row in rows[training_count:]]}
        training_labels = [Label(article, target) for article, target in zip(articles, targets, strict=False)]
        placeholder_labels = [Label(article, 0.5) for article in articles[training_count:]]
        scores_by_method = {}
        # The default variant comes last, because the baseline below uses its vectors.
        for variant_name, variant in reversed(variants.items()):
            training_examples = variant.build_examples(training_labels)
            test_examples = variant.build_examples(placeholder_labels)
            scores_by_method |= {
                f"{variant_name}, untrained": variant.predict_scores("resonance", test_examples),
                f"{variant_name}, trained": variant.predict_scores(
                    "resonance", test_examples, training_examples
                ),
            }
        baseline = HistGradientBoostingClassifier(random_state=0)
        baseline.fit(training_examples.evidence.vectors, training_examples.targets > 0.5)
        baseline_probabilities = baseline.predict_proba(test_examples.evidence.vectors)
        scores_by_method["gradient boosting on vectors"] = baseline_probabilities[:, 1]
        print(f"\n{dataset} ({'; '.join(labels_by_definition)})")
        for method, scores in scores_by_method.items():
            print(
                f"  {method}:",
                "; ".join(format_auc(labels, scores) for labels in labels_by_definition.values()),
            )


def measure_aggregation(variant: ScoringVariant, article_count=800_000, topic_count=200) -> None:
    """Print the time to score `article_count` random distributions of `topic_count` topics (the paper's P5, P6)."""
    rng = np.random.default_rng(0)
    prior = variant.untrained_builder.prior
    criteria = {
        name: weights.model_copy(update={"shifts": {"en": {"ratings": rng.uniform(-0.5, 0.5, topic_count)}}})
        for name, weights in prior.criteria.items()
    }
    distinct_distributions = rng.dirichlet(np.full(topic_count, 0.05), article_count // 100)
    topic_distributions = np.tile(distinct_distributions.astype(np.float32), (100, 1))
    evidence = Evidence("en", topic_distributions, np.zeros((article_count, 0)), [()] * article_count)
    start_time = time.perf_counter()
    prior.model_copy(update={"criteria": criteria}).compute_scores(evidence)
    seconds = time.perf_counter() - start_time
    print(f"\nP5 and P6 of {article_count:,} articles × {topic_count} topics: {seconds:.1f} s")


def main(data_directory: Path, workspace_directory: Path) -> None:
    """Import and score the news of `data_directory` in `workspace_directory`, and run all evaluations."""
    create_workspace(workspace_directory)
    with Workspace(workspace_directory) as workspace:
        for path in [*sorted(data_directory.glob("news/ru_*")), data_directory / "news/en_world.jsonl.gz"]:
            jobs.collecting.file_import.import_file(workspace, path)
        jobs.pipeline.steps.apply_changes(workspace)
        variants = {
            name: ScoringVariant(workspace, **overrides)
            for name, overrides in SCORING_OVERRIDES_BY_VARIANT.items()
        }
        evaluate_expert_labels(workspace, variants, data_directory)
        evaluate_resonance(workspace, variants, data_directory)
        measure_aggregation(variants["pure M4A"])
        jobs.operations.servers.stop_servers(workspace)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
