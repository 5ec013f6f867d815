"""Raters' labels of terms as social terms or event terms, entered directly or imported from a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from more_itertools import map_reduce

from pressgauge import table_writers
from pressgauge.analysis.problems.datatypes import Problem
from pressgauge.errors import UserError
from pressgauge.features.problems.jobs import detection
from pressgauge.features.problems.jobs.queries import NO_PROBLEM_LIST_MESSAGE
from pressgauge.features.problems.store import inputs, lists
from pressgauge.features.problems.store.inputs import TermLabel
from pressgauge.importers.file_import import BadRow, FileRecord, read_records
from pressgauge.importers.label_columns import BOOLEAN_LABELS
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas
from pressgauge.text.languages import detect
from pressgauge.text.lemmas import lemmatize

DEFAULT_RATER = "analyst"

_MAX_INPUT_LENGTH = 100  # characters in a term or in a rater's name
_MAX_TERM_WORDS = 2
_IS_SOCIAL_BY_LABEL = {
    **BOOLEAN_LABELS,
    **dict.fromkeys(["social", "s", "1", "1.0"], True),
    **dict.fromkeys(["event", "e", "0", "0.0"], False),
}
_SHEET_COLUMNS = {"term": str, "label": str, "language": str, "articles": int}


@dataclass(frozen=True)
class LabeledTerm:
    """A term with all its labels. The field names are keys of `--json` output."""

    language: str
    term: str
    is_social: bool  # by the majority of the raters
    raters: dict[str, bool]  # whether each rater labeled it as social


@dataclass(frozen=True)
class TermCorrections:
    """One language's labels, compared with its stored problem list."""

    labeled_terms: dict[str, LabeledTerm]
    pending_terms: list[str]  # those whose kind in the list still differs from their label

    def apply_labels(self, problem: Problem) -> Problem:
        """Return `problem` with its terms reclassified. Its name and articles change only in the next detection run."""
        terms = [
            replace(term, probability=float(labeled_term.is_social))
            if (labeled_term := self.labeled_terms.get(term.term))
            else term
            for term in problem.terms
        ]
        return replace(
            problem,
            terms=terms,
            social_terms=[term.term for term in terms if term.is_social],
            event_terms=[term.term for term in terms if not term.is_social],
        )


def label_terms(
    workspace: Workspace,
    raw_terms: Sequence[str],
    is_social: bool,
    language: str | None = None,
    rater: str = DEFAULT_RATER,
    *,
    refresh_list: bool = True,
) -> list[str]:
    """Save the label `is_social` of `rater` for each of `raw_terms`, and return the normalized terms.

    `language` is inferred if omitted. `refresh_list` detects the problems again, which can take minutes.
    Raise UserError for an invalid term, language or rater name.
    """
    language, terms = _TermNormalizer(workspace).normalize_terms(raw_terms, language)
    labels = [TermLabel(term, _parse_rater_name(rater), is_social) for term in terms]
    _save_labels(workspace, {language: labels})
    if refresh_list:
        detection.refresh_problem_list(workspace, language)
    return terms


def unlabel_terms(
    workspace: Workspace,
    raw_terms: Sequence[str],
    language: str | None = None,
    rater: str = DEFAULT_RATER,
    *,
    refresh_list: bool = True,
) -> list[str]:
    """Delete the labels of `rater` for `raw_terms`, and return the normalized terms that had one.

    `language` and `refresh_list` are as in `label_terms`. Raise UserError if no term had a label.
    """
    language, terms = _TermNormalizer(workspace).normalize_terms(raw_terms, language)
    deleted_terms = inputs.delete_term_labels(workspace.database, language, terms, _parse_rater_name(rater))
    if not deleted_terms:
        raise UserError(
            f"{rater} has not labelled {terms[0]!r} in {language}; see `pressgauge problems labels`."
        )
    if refresh_list:
        detection.refresh_problem_list(workspace, language)
    return deleted_terms


def list_labeled_terms(workspace: Workspace) -> list[LabeledTerm]:
    """Return every labeled term, sorted by language and term."""
    labeled_terms = []
    for language in inputs.list_labeled_languages(workspace.database):
        labels = inputs.load_term_labels(workspace.database, language)
        votes_by_term = map_reduce(
            labels, lambda label: label.term, lambda label: (label.rater, label.is_social)
        )
        labeled_terms += [
            LabeledTerm(language, term, is_social, dict(votes_by_term[term]))
            for term, is_social in sorted(detection.compute_majority_labels(labels).items())
        ]
    return labeled_terms


def load_corrections(workspace: Workspace, language: str) -> TermCorrections:
    """Return the labels of `language`, and the terms whose label its problem list does not reflect yet."""
    labeled_terms = {term.term: term for term in list_labeled_terms(workspace) if term.language == language}
    pending_terms = [
        noun.term
        for noun in lists.load_key_nouns(workspace.database, language)
        if noun.term in labeled_terms and labeled_terms[noun.term].is_social != noun.is_social
    ]
    return TermCorrections(labeled_terms, pending_terms)


def write_label_sheet(
    workspace: Workspace,
    output_path: Path,
    limit: int,
    language: str | None = None,
    *,
    include_labeled: bool = False,
) -> int:
    """Write the `limit` most frequent key nouns of `language`, or of all, to `output_path`. Return the row count.

    Labeled terms are skipped unless `include_labeled`. The sheet omits the predictions, which would bias the rater.
    Raise UserError if there is no problem list, or no term to write.
    """
    database = workspace.database
    languages = [code for code in lists.load_detection_runs(database) if language in (None, code)]
    if not languages:
        raise UserError(NO_PROBLEM_LIST_MESSAGE)
    excluded_terms = (
        set() if include_labeled else {(term.language, term.term) for term in list_labeled_terms(workspace)}
    )
    rows = [
        (noun.term, None, code, noun.article_count)
        for code in languages
        for noun in lists.load_key_nouns(database, code)
        if (code, noun.term) not in excluded_terms
    ]
    if not rows:
        raise UserError("Every key noun has a label; add --all to write a sheet for another rater.")
    rows = sorted(rows, key=lambda row: -row[-1])[:limit]
    table_writers.write_sheet(output_path, _SHEET_COLUMNS, rows)
    return len(rows)


def import_label_sheet(workspace: Workspace, path: Path, rater: str, language: str | None = None) -> int:
    """Save the labels in the sheet at `path`, refresh the problem lists, and return the number of labels.

    The columns `rater` and `language` override those parameters. Raise UserError, and save nothing,
    if a row is invalid or the sheet has no label.
    """
    normalizer = _TermNormalizer(workspace)
    entries: list[tuple[str, TermLabel]] = []
    for record in read_records(path, ["term"]):
        try:
            entries += _parse_label_record(record, normalizer, rater, language)
        except UserError as error:
            raise UserError(f"{path}: {record.location}: {error} Nothing was stored.") from None
    if not entries:
        raise UserError(f"{path} has no label; write social or event in a column `label`, next to `term`.")
    labels_by_language = map_reduce(entries, lambda entry: entry[0], lambda entry: entry[1])
    _save_labels(workspace, labels_by_language)
    for code in labels_by_language:
        detection.refresh_problem_list(workspace, code)
    return len(entries)


class _TermNormalizer:
    """Converts user input to the stored form of a term: "Shootings" becomes the key noun "shooting"."""

    def __init__(self, workspace: Workspace) -> None:
        database = workspace.database
        # These are normalized already. They must not be lemmatized again, since a lemma's lemma can be another word.
        self._known_terms = {
            language: {noun.term for noun in lists.load_key_nouns(database, language)}
            | {label.term for label in inputs.load_term_labels(database, language)}
            for language in lemmas.count_articles_by_language(database)
        }
        if not self._known_terms:
            raise UserError(NO_PROBLEM_LIST_MESSAGE)

    def normalize_terms(self, raw_terms: Sequence[str], language: str | None) -> tuple[str, list[str]]:
        """Return `language`, which is inferred if it is None, and the stored form of each of `raw_terms`."""
        language = self._resolve_language(language, raw_terms)
        return language, [self._normalize_term(raw_term, language) for raw_term in raw_terms]

    def _resolve_language(self, language: str | None, raw_terms: Sequence[str]) -> str:
        """Return `language` if it is set, or else the language in which most of `raw_terms` are known.

        A tie goes to the detected language, and then to the one with most articles.
        """
        languages = list(self._known_terms)
        if language and language not in languages:
            raise UserError(f"No article is in {language!r}; choose from {', '.join(languages)}.")
        if language or len(languages) == 1:
            return language or languages[0]
        (detected_language,) = detect([" ".join(raw_terms)])

        def rank_language(code: str) -> tuple[int, bool]:
            return sum(
                self._is_known_term(raw_term, code) for raw_term in raw_terms
            ), code == detected_language

        return max(languages, key=rank_language)

    def _is_known_term(self, raw_term: str, language: str) -> bool:
        known_terms = self._known_terms[language]
        try:
            return bool(known_terms) and self._normalize_term(raw_term, language) in known_terms
        except UserError:
            return False

    def _normalize_term(self, raw_term: str, language: str) -> str:
        if (lowercase_term := " ".join(raw_term.lower().split())) in self._known_terms[language]:
            return lowercase_term
        # A stop word between two words leaves a gap marker, which counts as a word.
        words = lemmatize([raw_term[:_MAX_INPUT_LENGTH]], language)[0].split()
        if len(raw_term) > _MAX_INPUT_LENGTH or not 1 <= len(words) <= _MAX_TERM_WORDS:
            raise UserError(
                f"{raw_term[:_MAX_INPUT_LENGTH]!r} cannot be a term; give a noun, or a phrase of two words."
            )
        return " ".join(words)


def _parse_label_record(
    record: FileRecord | BadRow, normalizer: _TermNormalizer, default_rater: str, default_language: str | None
) -> list[tuple[str, TermLabel]]:
    """Return the (language, label) of `record` as a list, which is empty if its `label` cell is."""
    if isinstance(record, BadRow):
        raise UserError(f"{record.reason}.")
    cells = {column: str(value).strip() for column, value in record.fields.items() if value is not None}
    if not (raw_label := cells.get("label", "").lower()):
        return []
    if raw_label not in _IS_SOCIAL_BY_LABEL:
        raise UserError(
            f"{raw_label[:_MAX_INPUT_LENGTH]!r} is not a label; write social or event, or leave it empty."
        )
    language, (term,) = normalizer.normalize_terms(
        [cells.get("term", "")], cells.get("language", "").lower() or default_language
    )
    rater = _parse_rater_name(cells.get("rater") or default_rater)
    return [(language, TermLabel(term, rater, _IS_SOCIAL_BY_LABEL[raw_label]))]


def _parse_rater_name(name: str) -> str:
    if not 0 < len(name.strip()) <= _MAX_INPUT_LENGTH or not name.isprintable():
        raise UserError(
            f"A rater's name must have 1 to {_MAX_INPUT_LENGTH} printable characters; give one with --rater."
        )
    return name.strip()


def _save_labels(workspace: Workspace, labels_by_language: dict[str, list[TermLabel]]) -> None:
    with workspace.database.open_transaction():
        for language, labels in labels_by_language.items():
            inputs.save_term_labels(workspace.database, language, labels)
