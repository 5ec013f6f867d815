"""Classifies the rows of a file without storing them, and evaluates each training round against a file's labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import numpy as np
from more_itertools import chunked

from pressgauge.analysis.accuracy import MulticlassAccuracy, compute_multiclass_accuracy
from pressgauge.articles import Article
from pressgauge.errors import UserError
from pressgauge.features.categories.jobs.tagging import (
    CategoryClassifier,
    CategoryPrediction,
    ClassifierInput,
    PredictionBasis,
    extract_features,
)
from pressgauge.features.categories.jobs.training import require_active_versions
from pressgauge.importers.file_import import BadRow, read_records
from pressgauge.jobs.preprocessing.lemmatization import group_rows_by_language
from pressgauge.jobs.results.file_scores import parse_record
from pressgauge.jobs.workspace import Workspace
from pressgauge.text.languages import UNDETERMINED, detect
from pressgauge.text.lemmas import lemmatize

_CLASSIFICATION_BATCH_SIZE = 10_000
_LABEL_COLUMNS = ["label", "labels", "category", "section"]  # the first non-empty one is a row's label


@dataclass(frozen=True)
class ClassifiedRow:
    """The result for one row of a file."""

    id: object  # unchanged from the file
    category: str | None
    fit: float | None
    basis: PredictionBasis | str  # or the error message, if the row could not be classified


@dataclass(frozen=True)
class CategoryEvaluation:
    """The accuracy of the active models on a labeled file."""

    # By language: of the initial matrix, and then of each round.
    languages: dict[str, list[MulticlassAccuracy]]
    skip_counts: dict[str, int] = field(metadata={"alias": "skipped"})  # rows by reason


def classify_file(
    workspace: Workspace, path: Path, default_language: str | None = None
) -> Iterator[ClassifiedRow]:
    """Yield a result for each row of the file `path`, in order. `default_language` applies to rows that name none.

    Raise UserError if there are no active categories, or none in `default_language`.
    """
    database = workspace.database
    active_versions = require_active_versions(database, default_language) | require_active_versions(database)
    load_classifier = cache(partial(CategoryClassifier, database))
    for records in chunked(read_records(path, ["title", "text"]), _CLASSIFICATION_BATCH_SIZE):
        rows = list(map(parse_record, records))
        articles = [article for _, article in rows if isinstance(article, Article)]
        languages = _resolve_languages(articles, default_language, active_versions)
        outcome_by_index: dict[int, CategoryPrediction | str] = {}
        for language, indices in group_rows_by_language(languages).items():
            if language in active_versions:
                inputs = _build_classifier_inputs([articles[index] for index in indices], language)
                predictions = load_classifier(active_versions[language]).classify_texts(inputs)
                outcome_by_index.update(zip(indices, predictions, strict=True))
            else:
                outcome_by_index.update(dict.fromkeys(indices, f"no categories in {language!r}"))
        outcomes = (outcome_by_index[index] for index in range(len(articles)))
        for row_id, article_or_error in rows:
            outcome = next(outcomes) if isinstance(article_or_error, Article) else article_or_error
            if isinstance(outcome, CategoryPrediction):
                yield ClassifiedRow(row_id, outcome.category, outcome.fit, outcome.basis)
            else:
                yield ClassifiedRow(row_id, None, None, outcome)


def evaluate_file(workspace: Workspace, path: Path, language: str | None = None) -> CategoryEvaluation:
    """Return each round's accuracy on the labeled rows of the file `path`, in `language` or in every language.

    A label names a category or one of its sections. Rows are classified by their text alone, and nothing is trained.
    Raise UserError if no row has a label that names exactly one category.
    """
    active_versions = require_active_versions(workspace.database, language)
    skip_counts: Counter[str] = Counter()
    articles = []
    labels_by_article = []
    for record in read_records(path, ["title", "text"]):
        _, article = parse_record(record)
        if isinstance(record, BadRow) or isinstance(article, str):
            skip_counts["unreadable"] += 1
            continue
        raw_label = next((value for column in _LABEL_COLUMNS if (value := record.fields.get(column))), [])
        articles.append(article)
        labels_by_article.append(raw_label if isinstance(raw_label, list) else [raw_label])
    accuracies_by_language = {}
    article_languages = _resolve_languages(articles, None, active_versions)
    for row_language, indices in group_rows_by_language(article_languages).items():
        if row_language not in active_versions:
            reason = f"not in {language!r}" if language else f"no categories in {row_language!r}"
            skip_counts[reason] += len(indices)
            continue
        classifier = CategoryClassifier(workspace.database, active_versions[row_language])
        true_category_by_index = {}
        for index in indices:
            categories = {
                category
                for label in labels_by_article[index]
                if (category := classifier.find_section_category(str(label)))
            }
            if len(categories) == 1:
                true_category_by_index[index] = classifier.metadata.category_names.index(categories.pop())
            else:
                reason = (
                    "labelled with several categories" if categories else "labelled with no known category"
                )
                skip_counts[reason] += 1
        if true_category_by_index:
            inputs = _build_classifier_inputs(
                [articles[index] for index in true_category_by_index], row_language
            )
            labels = list(true_category_by_index.values())
            accuracies_by_language[row_language] = _measure_rounds(classifier, inputs, labels)
    if not accuracies_by_language:
        raise UserError(
            f"No row of {path} has a `label` that names one category of its language; "
            "see `pressgauge categories list`, or merge the file's labels into those and train again."
        )
    return CategoryEvaluation(accuracies_by_language, dict(skip_counts))


def _measure_rounds(
    classifier: CategoryClassifier, inputs: Sequence[ClassifierInput], labels: Sequence[int]
) -> list[MulticlassAccuracy]:
    texts = extract_features(classifier.evidence_reader, inputs, save_vectors=False)
    model = classifier.model
    return [
        compute_multiclass_accuracy(
            np.array(labels), model.classify(texts, round_number)[0], classifier.metadata.category_names
        )
        for round_number in range(len(model.matrices))
    ]


def _resolve_languages(
    articles: Sequence[Article], default_language: str | None, active_versions: Mapping[str, int]
) -> list[str]:
    """Return each article's declared language, or else `default_language`, or else the detected one.

    A post is often too short for detection. If only one language has categories, such a post gets that language.
    """
    declared_languages = [article.language or default_language for article in articles]
    texts_to_detect = [
        f"{article.title}\n{article.text}"
        for article, language in zip(articles, declared_languages, strict=True)
        if not language
    ]
    fallbacks = {UNDETERMINED: next(iter(active_versions))} if len(active_versions) == 1 else {}
    detected_languages = (fallbacks.get(language, language) for language in detect(texts_to_detect))
    return [language or next(detected_languages) for language in declared_languages]


def _build_classifier_inputs(articles: Sequence[Article], language: str) -> list[ClassifierInput]:
    streams = lemmatize([f"{article.title}\n{article.text}" for article in articles], language)
    return [
        ClassifierInput(article.title, article.text, stream, article.section)
        for article, stream in zip(articles, streams, strict=True)
    ]
