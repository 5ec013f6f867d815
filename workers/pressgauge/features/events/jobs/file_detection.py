"""Runs a detector on the rows of a file without storing them, and compares the variants on labeled files."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from more_itertools import chunked

from pressgauge.analysis.events import evaluation
from pressgauge.analysis.events.detector import EvidenceSentence
from pressgauge.analysis.events.examples import EventExample, Passage
from pressgauge.analysis.events.variants import DetectorVariant, infer_level
from pressgauge.articles import Article
from pressgauge.errors import UserError
from pressgauge.features.events import store
from pressgauge.features.events.jobs import queries, tagging, training
from pressgauge.features.events.jobs.training import TrainingInputs, UntrainableError
from pressgauge.importers.file_import import read_records
from pressgauge.jobs.annotation.label_import import read_labels
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.results.file_scores import parse_record
from pressgauge.jobs.workspace import Workspace
from pressgauge.text.lemmas import is_installed

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DetectedRow:
    """The result for one row of a file. If the row is unreadable, `error` says why and `probability` is None."""

    id: object  # unchanged from the file
    probability: float | None
    detected: bool
    sentences: Sequence[EvidenceSentence] = ()
    error: str | None = None


def detect_in_file(workspace: Workspace, event_name: str, path: Path) -> Iterator[DetectedRow]:
    """Yield the detection of `event_name` in each row of the file `path`, in order. No row is stored.

    A stale detector is retrained first. If that fails, use the active one, or raise UntrainableError if there is none.
    """
    queries.require_event(workspace, event_name)
    active_detector = store.load_active_detectors(workspace.database).get(event_name)
    try:
        version = training.ensure_current_version(TrainingInputs(workspace, event_name))
    except UntrainableError as error:
        if active_detector is None:
            raise
        log.warning("%s", error)
        version = active_detector.stored_version
    detector, encode = tagging.load_detector(workspace.database, version)
    for records in chunked(read_records(path, ["title", "text"]), lemmatization.PREPROCESSING_BATCH_SIZE):
        rows = list(map(parse_record, records))
        articles = [article for _, article in rows if isinstance(article, Article)]
        languages = iter(lemmatization.detect_article_languages(articles))
        passages_or_errors = [
            _build_passage(article_or_error, next(languages))
            if isinstance(article_or_error, Article)
            else article_or_error
            for _, article_or_error in rows
        ]
        passages = [passage for passage in passages_or_errors if isinstance(passage, Passage)]
        detections = iter(detector.detect(passages, encode))
        for (row_id, _), passage_or_error in zip(rows, passages_or_errors, strict=True):
            if isinstance(passage_or_error, str):
                yield DetectedRow(row_id, None, detected=False, error=passage_or_error)
            else:
                detection = next(detections)
                yield DetectedRow(row_id, detection.probability, detection.detected, detection.sentences)


def compare_variants(
    workspace: Workspace, event_name: str, in_domain_paths: Sequence[Path], cross_domain_paths: Sequence[Path]
) -> list[evaluation.VariantResult]:
    """Return the ProtestNews paper's Table 1, with a task for each of `in_domain_paths`. No label is stored.

    `cross_domain_paths` holds no file, one for all tasks, or one for each. The default variant uses the description
    of `event_name`. Raise UserError if a file has too few labels.
    """
    if len(cross_domain_paths) not in (0, 1, len(in_domain_paths)):
        raise UserError("Give --abroad once for all the files, or once for each in their order.")
    inputs = TrainingInputs(workspace, queries.require_event(workspace, event_name))
    examples_by_path: dict[Path, list[EventExample]] = {}
    for path in dict.fromkeys([*in_domain_paths, *cross_domain_paths]):
        examples = training.to_examples(read_labels(workspace, event_name, path))
        if path in in_domain_paths and not evaluation.can_cross_validate(examples):
            raise UserError(
                f"{path} needs yes labels and no labels from at least {evaluation.FOLD_COUNT} documents each; "
                "label more."
            )
        if len({example.label for example in examples}) < 2:
            raise UserError(f"{path} needs both yes and no labels; label some of each.")
        examples_by_path[path] = examples
    tasks = [
        evaluation.EvaluationTask(
            infer_level(examples_by_path[path]),
            examples_by_path[path],
            examples_by_path[cross_domain_paths[index % len(cross_domain_paths)]]
            if cross_domain_paths
            else (),
        )
        for index, path in enumerate(in_domain_paths)
    ]
    results = []
    for variant in [*DetectorVariant, evaluation.DEFAULT_VARIANT]:
        if variant == DetectorVariant.GENERAL_VECTORS and not inputs.encoder_name:
            log.warning("No encoder is set, so the variant %s is skipped", variant)
        else:
            log.info("Evaluating the variant %s", variant)
            results.append(
                evaluation.evaluate_variant(variant, tasks, inputs.description, inputs.encode_function)
            )
    return results


def _build_passage(article: Article, language: str) -> Passage | str:
    """Return `article` as a passage, or an error message if support for `language` is not installed."""
    if not is_installed(language):
        return f"its language, {language}, needs an extra that is not installed"
    return Passage(article.title, article.text, language)
