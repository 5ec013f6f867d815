"""Import of a criterion's reference corpus from a file. Unlike an import of articles, it loads the lemmatizers."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pressgauge.articles import Article
from pressgauge.errors import UserError, suggest_choice
from pressgauge.jobs.collecting.file_import import FileImportResult, import_rows
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import reference_corpora
from pressgauge.store.articles import SaveCounts


def import_reference_corpus(
    workspace: Workspace, path: Path, criterion: str, **options: Any
) -> FileImportResult:
    """Add the valid rows of `path` to the reference corpus of `criterion`.

    `options` are those of `read_articles`. Raise UserError if `criterion` does not exist or no row is valid.
    """
    if criterion not in (criteria := list(workspace.settings.criteria)):
        raise UserError(f"There is no criterion {criterion!r}; {suggest_choice(criterion, criteria)}")

    def save_batches(batches: Iterable[list[Article]]) -> Iterator[SaveCounts]:
        for documents in batches:
            yield reference_corpora.save_documents(
                workspace.database, criterion, documents, *lemmatization.lemmatize_articles(documents)
            )

    return import_rows(workspace, path, options, save_batches)
