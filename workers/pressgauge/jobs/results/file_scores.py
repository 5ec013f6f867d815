"""Scores the rows of a file without storing them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from more_itertools import chunked

from pressgauge.articles import Article
from pressgauge.importers.file_import import BadRow, FileRecord, read_records
from pressgauge.importers.row_mapping import to_scorable_article
from pressgauge.jobs.scoring import scorers, versions
from pressgauge.jobs.workspace import Workspace


@dataclass(frozen=True)
class ScoredRow:
    """The scores of one row of a file, by score name."""

    id: object  # the row's `id` value, unchanged
    scores: dict[str, float]
    basis: str  # which evidence the scores are based on, or why there are none


def score_file(workspace: Workspace, path: Path) -> Iterator[ScoredRow]:
    """Yield a result for each row of the file at `path`, in order. An invalid row gets its error as `basis`."""
    version = versions.ensure_current_version(workspace)
    scorer = scorers.VersionScorer(workspace.database, version)
    score_names = version.settings.score_names
    for records in chunked(read_records(path, ["title", "text"]), scorers.SCORING_BATCH_SIZE):
        rows = [parse_record(record) for record in records]
        articles = [article for _, article in rows if isinstance(article, Article)]
        results = iter(scorer.score_articles(articles))
        for row_id, article_or_error in rows:
            if isinstance(article_or_error, str):
                yield ScoredRow(row_id, {}, article_or_error)
                continue
            result = next(results)
            scores = {
                name: score
                for name, score in zip(score_names, result.scores, strict=True)
                if score is not None
            }
            yield ScoredRow(row_id, scores, result.basis)


def parse_record(record: FileRecord | BadRow) -> tuple[object, Article | str]:
    """Return the id of `record`, and either its article or an error message with its location in the file."""
    if isinstance(record, BadRow):
        return record.id, f"{record.location}: {record.reason}"
    try:
        return record.fields.get("id"), to_scorable_article(record.fields)
    except ValueError as error:
        return record.fields.get("id"), f"{record.location}: {error}"
