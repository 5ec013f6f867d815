"""Tests of the JSON document reader and its cursor."""

import gzip
import io
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressgauge.errors import UserError
from pressgauge.importers.file_import import BadRow, read_records
from pressgauge.importers.readers.json_cursor import JsonCursor

ROWS = [{"Title": "Цены", "views": float("nan"), "related": [{"title": "no"}]}, {"Title": "b", "views": 2}]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda children: st.lists(children) | st.dictionaries(st.text(), children),
    max_leaves=8,
)


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("serialize", [str.encode, lambda text: gzip.compress(text.encode("utf-16"))])
@pytest.mark.parametrize(
    "document",
    [
        ROWS,
        {"title": "A feed", "tags": ["a", {"b": 1}], "items": ROWS, "next": None},
        {"response": {"meta": {"hits": 2}, "docs": ROWS}},
        {"one outlet": ROWS[:1], "another": ROWS[1:]},
    ],
)
def test_rows_are_found_under_any_keys(file_reader, document, indent, serialize):
    rows = file_reader(serialize(json.dumps(document, indent=indent, ensure_ascii=False)), "news.csv")
    assert [(row.article.title, row.article.views) for row in rows] == [("Цены", None), ("b", 2)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("copy_count", [1, 2])
def test_an_object_with_a_text_is_one_article(file_reader, indent, copy_count):
    article = {"title": "a", "related": [{"title": "no"}], "text": ["b", "c"], "source": {"name": "d"}}
    rows = file_reader((json.dumps(article, indent=indent) + "\n") * copy_count)
    assert [(row.article.title, row.article.text, row.article.source) for row in rows] == [
        ("a", "b\nc", "d")
    ] * copy_count


def test_bad_items_have_a_location_and_valid_items_are_kept(file_reader):
    first, second, article_row = file_reader(
        '{"articles": [\n7, {"title": "a", "views": "x"},\n{"title": "b"}\n]}'
    )
    assert (first.location, second.location, article_row.line) == ("line 2, record 1", "line 2, record 2", 3)


def test_an_array_with_fewer_columns_is_one_bad_row(file_reader):
    article_row, bad_row = file_reader(
        '{"posts": [{"title": "a", "text": "b"}], "sections": [{"title": "Sport"}]}'
    )
    assert (article_row.article.title, type(bad_row)) == ("a", BadRow)


@pytest.mark.parametrize(
    ("build_content", "message"),
    [
        (lambda: '[{"title": "a"},\n{"title": "b', "line 2: the JSON is invalid or truncated"),
        (lambda: '[{"title": "a"}\n\n{"title": "b"}]', "line 3: the JSON is invalid"),
        (lambda: '{"title": {"0": "a"}, "text": {"0": "b"}}', 'orient="records"'),
        (lambda: '{"menu": [{"title": "a"}], "posts": [{"text": "b"}]}', "both 'menu' and 'posts'"),
        (lambda: '[{"title": ' + "[" * 100_000, "nested too deeply"),
        (lambda: '{"a": ' * 100_000, "nest over 10 deep"),
        (lambda: '[{"title": "' + "a" * 21_000_000, "limit of 20,000,000"),
    ],
)
def test_invalid_or_ambiguous_json_is_rejected(file_reader, build_content, message):
    with pytest.raises(UserError, match=message):
        file_reader(build_content())


def test_a_long_array_is_streamed(tmp_path):
    (tmp_path / "news").write_text(json.dumps({"rows": [{"text": "a" * 10_000}] * 5000}))
    tracemalloc.start()
    row_count = sum(1 for _ in read_records(tmp_path / "news", ["text"]))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (row_count, peak_bytes < 20_000_000) == (5000, True)


@settings(derandomize=True, deadline=None)
@given(st.lists(JSON_VALUES, max_size=5), st.sampled_from([None, 1]), st.integers(1, 9))
def test_values_are_parsed_across_any_chunk_boundary(values, indent, read_size):
    class ShortReadStream(io.StringIO):
        def read(self, size):
            return super().read(read_size)

    text = json.dumps(values, indent=indent)
    cursor = JsonCursor(ShortReadStream(text))
    assert [value for _, value in cursor.iter_array_values()] == values
    assert cursor.line == text.count("\n") + 1
