"""Reader for a JSON document whose rows are in an array, in arrays under any keys, or top-level objects."""

from collections.abc import Iterable, Iterator
from itertools import chain, count

from more_itertools import consume, spy

from pressgauge.importers.readers.json_cursor import JsonCursor
from pressgauge.importers.readers.records import (
    BadRow,
    RecordIterator,
    UnreadableFileError,
    match_columns,
    parse_json_record,
)

MAX_NESTING_DEPTH = 10  # of the objects that enclose an array of rows
MAX_OBJECT_KEYS = 100_000  # per enclosing object

_SAMPLE_ROW_COUNT = 20

type NumberedItems = Iterable[tuple[int, object]]  # an array's items, each with its line


def read_json_records(cursor: JsonCursor, columns: frozenset[str]) -> RecordIterator:
    """Yield the rows at `cursor`. Inside an object, the rows are the arrays whose items have some of `columns`.

    Raise UnreadableFileError if the JSON is invalid, or if the rows cannot be identified.
    """
    record_numbers = count(1)
    while character := cursor.peek_character():
        if character == "{":
            yield from _read_object_records(cursor, columns, record_numbers)
        else:
            yield from _parse_array_items(cursor.iter_array_values(), columns, record_numbers)


def _read_object_records(
    cursor: JsonCursor, columns: frozenset[str], record_numbers: Iterator[int]
) -> RecordIterator:
    line = cursor.line
    document = cursor.peek_value()
    # A title alone does not identify the object as an article, since a feed has one too.
    if isinstance(document, dict) and _match_row_columns(document, columns - {"title"}):
        yield parse_json_record(line, cursor.read_value(), columns)
        return
    scalar_fields: dict[str, object] = {}
    first_key = None  # the key of the first array that holds rows
    first_columns = frozenset[str]()
    for key, items in _iter_arrays(cursor, scalar_fields, MAX_NESTING_DEPTH):
        sample_items, items = spy(items, _SAMPLE_ROW_COUNT)
        array_columns = frozenset(
            chain.from_iterable(_match_row_columns(row, columns) for _, row in sample_items)
        )
        if array_columns and first_key is None:
            first_key = key[:40]
            first_columns = array_columns
        if array_columns - first_columns:
            raise UnreadableFileError(
                f"both {first_key!r} and {key[:40]!r} could hold the rows; keep one of them"
            )
        if array_columns and array_columns == first_columns:
            yield from _parse_array_items(items, columns, record_numbers)
        elif array_columns:
            reason = f"it lacks columns of the list {first_key!r}; save it on its own"
            yield BadRow(
                sample_items[0][0], reason, explicit_location=f"line {sample_items[0][0]}, list {key[:40]!r}"
            )
        consume(items)
    if first_key is not None:
        return
    if not (match_columns(scalar_fields, columns) or "id" in scalar_fields):
        expected = " or ".join(f"`{column}`" for column in sorted(columns))
        raise UnreadableFileError(
            f"line {line}: no list of objects with {expected} is in this JSON; "
            'write it as [{"title": ...}, ...], which pandas calls orient="records"'
        )
    yield parse_json_record(line, document or scalar_fields, columns)


def _iter_arrays(
    cursor: JsonCursor, scalar_fields: dict[str, object], remaining_depth: int
) -> Iterator[tuple[str, NumberedItems]]:
    """Yield the key and the items of every array nested in the next object. Put its own scalars in `scalar_fields`."""
    if not remaining_depth:
        raise UnreadableFileError(
            f"line {cursor.line}: objects nest over {MAX_NESTING_DEPTH} deep; save the rows alone"
        )
    for key in cursor.iter_object_keys():
        if cursor.peek_character() == "[":
            yield key, cursor.iter_array_values()
        elif cursor.peek_character() == "{":
            yield from _iter_arrays(cursor, {}, remaining_depth - 1)
        else:
            scalar_fields[key] = cursor.read_value()
            if len(scalar_fields) > MAX_OBJECT_KEYS:
                raise UnreadableFileError(
                    f"line {cursor.line}: an object has over {MAX_OBJECT_KEYS:,} keys; save the rows alone"
                )


def _match_row_columns(row: object, columns: frozenset[str]) -> frozenset[str]:
    if not isinstance(row, dict):
        return frozenset()
    return match_columns((key for key, value in row.items() if not isinstance(value, dict)), columns)


def _parse_array_items(
    items: NumberedItems, columns: frozenset[str], record_numbers: Iterator[int]
) -> RecordIterator:
    """Yield a record for each of `items`. Its location has a record number, since a whole document may be one line."""
    for line, row in items:
        yield parse_json_record(line, row, columns, f"line {line}, record {next(record_numbers)}")
