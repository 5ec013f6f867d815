"""Entry points for reading records and articles from a file.

Commands import this module at startup, so it loads neither Scrapy nor trafilatura.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from zoneinfo import ZoneInfo

from pressgauge.articles import MAX_NAME_LENGTH, Article
from pressgauge.errors import UserError
from pressgauge.importers.readers.format_detection import read_file_records
from pressgauge.importers.readers.records import BadRow, FileRecord, ReadOptions
from pressgauge.importers.row_mapping import get_exported_corpus, to_article
from pressgauge.parsing.timestamps import infer_day_first, parse_day_month_pair

__all__ = ["ArticleRow", "BadRow", "FileRecord", "read_articles", "read_records"]

_ARTICLE_COLUMNS = frozenset({"title", "text"})


@dataclass(frozen=True, slots=True)
class ArticleRow:
    """An article, with the line and the fields that it was parsed from."""

    line: int
    article: Article
    fields: Mapping[str, object]  # the raw values, under normalized column names


def read_records(
    path: Path, columns: Collection[str], *, encoding: str | None = None
) -> Iterator[FileRecord | BadRow]:
    """Yield every row of the file or directory at `path`, in order. Raise UserError if it cannot be read.

    A table's header is the first row that has one of `columns`. A name in `columns` is never treated as a synonym
    of another column. `encoding` overrides detection.
    """
    return read_file_records(path, ReadOptions(frozenset(columns), encoding))


def read_articles(
    path: Path,
    zone: ZoneInfo,
    corpus: str | None = None,
    *,
    encoding: str | None = None,
    day_first: bool | None = None,
) -> Iterator[ArticleRow | BadRow]:
    """Yield an ArticleRow or a BadRow for every row at `path`, in order. Raise UserError if it cannot be read.

    Times without a UTC offset are in `zone`. `corpus`, `encoding` and `day_first` are taken from the file when they
    are None. Memory use is constant, except for workbooks.
    """
    if corpus and not (len(corpus) <= MAX_NAME_LENGTH and corpus.isprintable()):
        raise UserError(
            f"A corpus name must be printable and at most {MAX_NAME_LENGTH} characters long; choose another."
        )
    options = ReadOptions(_ARTICLE_COLUMNS, encoding, zone)
    # Detection reads the file a second time, so it runs only when a row needs it.
    detect_day_first = cache(partial(_detect_file_day_first, path, options))
    for record in read_file_records(path, options):
        if isinstance(record, BadRow):
            yield record
            continue
        fields = record.fields
        row_day_first = None
        if parse_day_month_pair(fields.get("published_at")):
            row_day_first = detect_day_first() if day_first is None else day_first
        try:
            article = to_article(
                fields,
                zone,
                corpus or get_exported_corpus(fields) or record.corpus,
                day_first=row_day_first,
                date_from=record.date_from,
            )
        except ValueError as error:
            yield BadRow(record.line, str(error), fields.get("id"), record.explicit_location)
        else:
            yield ArticleRow(record.line, article, fields)


def _detect_file_day_first(path: Path, options: ReadOptions) -> bool | None:
    """Infer the order of day and month in a separate pass over `path`.

    Return None for a pipe, which allows one pass.
    """
    records = read_file_records(path, options) if path.is_file() else ()
    return infer_day_first(
        record.fields.get("published_at") for record in records if isinstance(record, FileRecord)
    )
