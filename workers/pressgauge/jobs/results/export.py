"""Exports articles with their scores and tags as JSON Lines or as a table."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from typing import IO, Any
from zoneinfo import ZoneInfo

import orjson
from more_itertools import countable

from pressgauge.config.settings import Settings
from pressgauge.feature_registry import TAG_FIELDS
from pressgauge.results import Result
from pressgauge.table_writers import TABLE_WRITERS

_CHUNK_BYTES = 1 << 18

# Keys of `Result.to_dict`. Scores and tags go between the two groups, where they are visible without scrolling.
_LEADING_COLUMNS = {"id": str, "day": date, "source": str, "title": str}
_TRAILING_COLUMNS = {
    "topic": str,
    "url": str,
    "published_at": datetime,
    "date_from": str,
    "story_id": str,
    "carried_by": int,
    "language": str,
    "section": str,
    "corpus": str,
    "given_id": str,
    "views": int,
    "comments": int,
    "shares": int,
    "basis": str,
    "text": str,
}


def write_export(file: IO[bytes], file_format: str, settings: Settings, matches: Iterable[Result]) -> int:
    """Write `matches` to `file`, and return their count. `file_format` is "jsonl" or a key of `TABLE_WRITERS`."""
    results = countable(matches)
    if file_format == "jsonl":
        for result in results:
            file.write(orjson.dumps(result.to_dict(), option=orjson.OPT_APPEND_NEWLINE))
    else:
        score_names = settings.score_names
        timezone = settings.zone_info
        columns: dict[str, type] = {**_LEADING_COLUMNS, **{f"scores.{name}": float for name in score_names}}
        columns |= dict.fromkeys(TAG_FIELDS, str) | _TRAILING_COLUMNS
        rows = (_build_row(result, score_names, timezone) for result in results)
        TABLE_WRITERS[file_format](file, columns, rows)
    return results.items_seen


def stream_export(file_format: str, settings: Settings, matches: Iterable[Result]) -> Iterator[bytes]:
    """Yield in chunks what `write_export` writes for `file_format`, `settings` and `matches`.

    The writer thread blocks until the chunks are consumed, and stops if the iterator is closed.
    """
    read_descriptor, write_descriptor = os.pipe()

    def write_to_pipe() -> None:
        with os.fdopen(write_descriptor, "wb") as file:
            write_export(file, file_format, settings, matches)

    with ThreadPoolExecutor(1) as pool, os.fdopen(read_descriptor, "rb") as pipe:
        write_future = pool.submit(write_to_pipe)
        while chunk := pipe.read(_CHUNK_BYTES):
            yield chunk
        write_future.result()


def _build_row(result: Result, score_names: list[str], timezone: ZoneInfo) -> list[Any]:
    values = result.to_dict()
    if result.published_at:
        values["published_at"] = result.published_at.astimezone(timezone)
    return [
        *(values[column] for column in _LEADING_COLUMNS),
        *map(result.scores.get, score_names),
        *("; ".join(result.tags.get(field, ())) or None for field in TAG_FIELDS),
        *(values[column] for column in _TRAILING_COLUMNS),
    ]
