"""Lists a perspective's lexicon, and writes and imports the sheet on which specialists review it."""

from pathlib import Path

from pressgauge import table_writers
from pressgauge.analysis.perspectives import lexicon
from pressgauge.analysis.perspectives.lexicon import LexiconTerm
from pressgauge.errors import PressgaugeError, UserError
from pressgauge.features.perspectives.jobs import training
from pressgauge.features.perspectives.store import models
from pressgauge.importers.file_import import FileRecord
from pressgauge.importers.label_columns import parse_label_targets
from pressgauge.importers.term_lists import read_terms
from pressgauge.jobs.workspace import Workspace

_SHEET_COLUMNS = {"term": str, "keep": str, "proposed": str, "% of news": float, "% of corpus": float}
_CELL_TEXT_BY_DECISION = {True: "yes", False: "no", None: None}


def list_lexicon_terms(workspace: Workspace, name: str) -> list[LexiconTerm]:
    """Return the included terms of the perspective `name`, then the excluded ones, each by descending news share."""
    training.load_perspective(workspace.database, name)
    terms = training.load_lexicon_terms(workspace.database, name)
    return sorted(terms, key=lambda term: (not term.is_included, -term.news_share))


def write_review_sheet(workspace: Workspace, name: str, output_path: Path) -> int:
    """Write the terms of the perspective `name` to `output_path`, and return the row count.

    Unreviewed corpus terms that the news never uses are omitted, since they do not affect the model.
    """
    rows = [
        [
            term.surface_form,
            _CELL_TEXT_BY_DECISION[term.reviewer_decision],
            _CELL_TEXT_BY_DECISION[term.is_proposed],
            round(100 * term.news_share, 2),
            round(100 * term.corpus_share, 2) if term.corpus_rate else None,
        ]
        for term in list_lexicon_terms(workspace, name)
        if term.news_share or not term.corpus_rate or term.reviewer_decision is not None
    ]
    table_writers.write_sheet(output_path, _SHEET_COLUMNS, rows)
    return len(rows)


def import_review_sheet(workspace: Workspace, name: str, path: Path) -> int:
    """Save the decisions in the sheet at `path`, rebuild the perspective `name`, and return their count.

    Raise UserError, and save nothing, if a row is invalid or the sheet has no decision.
    If the rebuild fails, the decisions stay saved.
    """
    database = workspace.database
    language = training.load_perspective(database, name).language
    # A lemma's lemma can be another word, so a term from the written sheet is looked up by its surface form.
    key_by_surface_form = {
        term.surface_form: term.key for term in training.load_lexicon_terms(database, name)
    }
    existing_keys = set(key_by_surface_form.values())
    rows = list(read_terms(path))
    sheet_terms = lexicon.build_terms_from_list([surface_form for surface_form, _ in rows], language)
    decisions = []
    for term, (surface_form, record) in zip(sheet_terms, rows, strict=True):
        key = key_by_surface_form.get(surface_form, term.key)
        decision = _parse_decision(record, path)
        if not key:
            raise UserError(
                f"{path}: {record.location}: {surface_form!r} is only stop words or numbers; delete that row."
            )
        # An unknown term with a `proposed` cell comes from an earlier lexicon, not from the reviewer.
        is_added = key not in existing_keys and not record.fields.get("proposed")
        if decision is not None or is_added:
            decisions.append((key, surface_form, decision is not False))
    if not decisions:
        raise UserError(f"{path} has no decision; write yes or no under `keep`, or add rows with new terms.")
    models.save_decisions(database, name, decisions)
    try:
        training.rebuild_perspective(workspace, name)
    except PressgaugeError as error:
        raise type(error)(f"The decisions are saved, but rebuilding failed. {error}") from error
    return len(decisions)


def _parse_decision(record: FileRecord, path: Path) -> bool | None:
    raw_value = record.fields.get("keep")
    if raw_value in (None, ""):
        return None
    try:
        (target,) = parse_label_targets([FileRecord(record.line, {"label": raw_value})], path)
    except UserError:
        raise UserError(
            f"{path}: {record.location} has {str(raw_value)[:40]!r} under `keep`; write yes or no. Nothing was stored."
        ) from None
    return None if target is None else target > 0.5
