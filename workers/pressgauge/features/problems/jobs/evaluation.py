"""Cross-validates classifiers on the labeled key nouns of a corpus, and measures the agreement of their raters."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from more_itertools import map_reduce

from pressgauge.analysis.accuracy import BinaryAccuracy, compute_binary_accuracy
from pressgauge.analysis.problems import evaluation
from pressgauge.analysis.problems.classifier import TermClassifier
from pressgauge.analysis.problems.estimators import ENSEMBLES, LEARNERS
from pressgauge.analysis.problems.evaluation import (
    FOLD_COUNT,
    ClassifierPerformance,
    PairedTest,
    RaterAgreement,
)
from pressgauge.analysis.problems.starter_terms import load_starter_labels
from pressgauge.articles import Period
from pressgauge.errors import UserError
from pressgauge.features.problems.jobs import detection
from pressgauge.features.problems.store.inputs import load_term_labels
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.jobs.results.reading import require_active_version
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EvaluationGrid:
    """The classifier configurations to compare. An empty sequence selects all values."""

    feature_sets: Sequence[str] = ()
    learners: Sequence[str] = ()
    ensembles: Sequence[str] = ()
    repeat_count: int = 2
    include_ablations: bool = False  # also try the full feature set without F1, and without F2


@dataclass(frozen=True)
class ClassifierEvaluation:
    """The result of `pressgauge problems evaluate`. The field names are keys of its `--json` output."""

    language: str
    user_label_count: int = field(metadata={"alias": "own_labels"})
    starter_label_count: int = field(metadata={"alias": "starter_labels"})
    fold_count: int = field(metadata={"alias": "folds"})
    repeat_count: int = field(metadata={"alias": "repeats"})
    default_classifier: BinaryAccuracy  # the one that detection uses
    results: list[ClassifierPerformance]
    tests: list[PairedTest]
    agreement: list[RaterAgreement]


def evaluate_classifiers(
    workspace: Workspace,
    period: Period,
    language: str | None,
    grid: EvaluationGrid,
    *,
    user_labels_only: bool = False,
) -> ClassifierEvaluation:
    """Cross-validate the default classifier and `grid` on the labeled key nouns of `period`. Nothing is stored.

    `language` defaults to the one with most articles. `user_labels_only` excludes the starter terms from the test.
    Raise UserError if either class has fewer than FOLD_COUNT labeled terms.
    """
    reader = EvidenceReader.from_version(workspace.database, require_active_version(workspace))
    language = _resolve_language(workspace, language)
    table = detection.build_term_table(workspace, period, language)
    rater_labels = load_term_labels(workspace.database, language)
    user_labels = detection.compute_majority_labels(rater_labels)
    labels = {**load_starter_labels(language), **user_labels}
    test_labels = user_labels if user_labels_only else labels
    rows = [row for row, term in enumerate(table.terms) if term in test_labels]
    test_terms = [table.terms[row] for row in rows]
    features = table.features[rows]
    is_social = np.array([labels[term] for term in test_terms], dtype=bool)
    if min(is_social.sum(), (~is_social).sum()) < FOLD_COUNT:
        raise UserError(
            f"{is_social.sum():,} social and {(~is_social).sum():,} event terms in {language} have a label, and "
            f"{FOLD_COUNT} of each are needed; label more with `pressgauge problems sheet`, or use a longer period."
        )
    log.info("Validating on %s labelled terms", f"{len(test_terms):,}")
    encode = reader.encoder.encode if reader.scoring.encoder else None
    classifier = TermClassifier.from_terms(test_terms, features, list(labels), encode, language)
    probabilities = classifier.predict_out_of_fold(labels, test_terms, FOLD_COUNT)
    feature_sets = table.feature_sets
    excluded_set_names = feature_sets.keys() - (grid.feature_sets or feature_sets)
    candidate_sets = evaluation.add_ablation_sets(feature_sets) if grid.include_ablations else feature_sets
    comparison = evaluation.compare_classifiers(
        features,
        is_social,
        {name: columns for name, columns in candidate_sets.items() if name not in excluded_set_names},
        [name for name in LEARNERS if name in (grid.learners or LEARNERS)],
        [name for name in ENSEMBLES if name in (grid.ensembles or ENSEMBLES)],
        grid.repeat_count,
    )
    user_label_count = len(user_labels.keys() & test_terms)
    labels_by_rater: dict[str, dict[str, bool]] = map_reduce(
        rater_labels, lambda label: label.rater, lambda label: (label.term, label.is_social), dict
    )
    return ClassifierEvaluation(
        language=language,
        user_label_count=user_label_count,
        starter_label_count=len(test_terms) - user_label_count,
        fold_count=FOLD_COUNT,
        repeat_count=grid.repeat_count,
        default_classifier=compute_binary_accuracy(is_social, probabilities),
        results=comparison.results,
        tests=comparison.tests,
        agreement=evaluation.compute_rater_agreements(labels_by_rater),
    )


def _resolve_language(workspace: Workspace, language: str | None) -> str:
    article_counts = lemmas.count_articles_by_language(workspace.database)
    if not article_counts:
        raise UserError("No article's language is known; import a `language` column.")
    if language and language not in article_counts:
        raise UserError(f"No article is in {language!r}; choose from {', '.join(article_counts)}.")
    return language or max(article_counts, key=article_counts.__getitem__)
