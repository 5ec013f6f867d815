"""Reads the input files of a perspective: specialist documents and term lists."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from more_itertools import chunked

from pressgauge.analysis.perspectives import lexicon
from pressgauge.analysis.perspectives.lexicon import LexiconTerm
from pressgauge.articles import Article
from pressgauge.errors import UserError
from pressgauge.importers.file_import import BadRow, read_articles
from pressgauge.importers.term_lists import read_terms
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas
from pressgauge.text.languages import detect

log = logging.getLogger(__name__)

STARTER_LIST_PATHS = {
    path.stem: path for path in sorted(Path(lexicon.__file__).with_name("starters").glob("*.txt"))
}


def get_starter_path(name: str) -> Path:
    """Return the path of the bundled term list `name`. Raise UserError if there is none."""
    if name not in STARTER_LIST_PATHS:
        raise UserError(
            "Name a specialist corpus, or a list with --terms; "
            f"or use a starter's name: {', '.join(STARTER_LIST_PATHS)}."
        )
    return STARTER_LIST_PATHS[name]


def read_candidate_terms(
    workspace: Workspace, corpus_paths: Sequence[Path], term_list_paths: Sequence[Path], language: str | None
) -> tuple[str, list[LexiconTerm]]:
    """Return `language`, detected if it is None, and the lexicon candidates in `corpus_paths` and `term_list_paths`.

    Raise UserError if there are no terms, or if no article is in the documents' language.
    """
    news_languages = list(lemmas.count_articles_by_language(workspace.database))
    surface_forms = [surface_form for path in term_list_paths for surface_form, _ in read_terms(path)]
    candidates: list[LexiconTerm] = []
    if corpus_paths:
        language, streams = lemmatize_documents(workspace, corpus_paths, language)
        if language not in news_languages:
            raise UserError(
                f"The documents are in {language!r} and no article is; use some in {', '.join(news_languages)}."
            )
        candidates = lexicon.extract_candidate_terms(streams, language)
    elif not language:
        (detected_language,) = detect([" ".join(surface_forms)])
        language = detected_language if detected_language in news_languages else news_languages[0]
    list_terms = lexicon.build_terms_from_list(surface_forms, language)
    if skipped_forms := [term.surface_form for term in list_terms if not term.key]:
        log.warning(
            "Skipped %d terms that are only stop words or numbers: %r", len(skipped_forms), skipped_forms[:10]
        )
    # The last candidate with a key wins, so reversing makes a term's first surface form the displayed one.
    candidates += [term for term in reversed(list_terms) if term.key]
    if not candidates:
        raise UserError("No terms were found; give more documents, or a list with one term on each line.")
    return language, candidates


def lemmatize_documents(
    workspace: Workspace, paths: Sequence[Path], language: str | None, section: str | None = None
) -> tuple[str, list[str]]:
    """Return `language`, by default the most frequent at `paths`, and the lemma streams of the documents in it.

    If `section` is set, only its documents are read. Raise UserError if no document matches.
    """
    streams_by_language = defaultdict(list)
    documents = (
        document
        for path in paths
        for document in _read_valid_articles(workspace, path)
        if section in (None, document.section)
    )
    for batch in chunked(documents, lemmatization.PREPROCESSING_BATCH_SIZE):
        codes, streams = lemmatization.lemmatize_articles(batch, [language] if language else None)
        for code, stream in zip(codes, streams, strict=True):
            streams_by_language[code].append(stream)
    language = language or max(
        streams_by_language, key=lambda code: len(streams_by_language[code]), default=None
    )
    if language is None or language not in streams_by_language:
        language_clause = f" in {language!r}" if language else ""
        section_clause = f" of the section {section!r}" if section else ""
        raise UserError(
            f"{', '.join(map(str, paths))}: there is no document{language_clause}{section_clause}; "
            "each needs a `title` or a `text`."
        )
    if skipped_count := sum(
        len(streams) for code, streams in streams_by_language.items() if code != language
    ):
        log.warning("Skipped %s documents that are not in %r", f"{skipped_count:,}", language)
    return language, streams_by_language[language]


def _read_valid_articles(workspace: Workspace, path: Path) -> Iterator[Article]:
    row_errors = []
    for row in read_articles(path, workspace.settings.zone_info):
        if isinstance(row, BadRow):
            row_errors.append(f"{row.location}: {row.reason}")
        else:
            yield row.article
    if row_errors:
        log.warning(
            "%s: skipped %s invalid rows, the first at %s", path, f"{len(row_errors):,}", row_errors[0]
        )
