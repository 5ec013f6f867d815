"""Tests of the Parquet reader."""

import io
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pressgauge.errors import UserError

TIMESTAMP = datetime(2020, 8, 5, 18, tzinfo=UTC)


def build_parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, row_group_size=200)
    return file.getvalue()


@pytest.mark.parametrize(
    "dates",
    [
        pa.array([TIMESTAMP], pa.timestamp("ns", "Europe/Paris")),
        pa.array([datetime.fromisoformat("2020-08-06")], pa.timestamp("ns")),
        [date(2020, 8, 6)],
        ["06.08.2020"],
        [1596650400],
    ],
)
def test_columns_of_any_arrow_type_are_converted(file_reader, dates):
    content = build_parquet(
        Headline=["Цены".encode()], date=dates, views=[12.0], source=pa.array(["a"]).dictionary_encode()
    )
    article = file_reader(content, "news.csv")[0].article
    assert (article.title, article.published_at, article.views, article.source) == (
        "Цены",
        TIMESTAMP,
        12,
        "a",
    )


def test_a_bad_row_has_its_number_across_row_groups(file_reader):
    rows = file_reader(build_parquet(title=["a"] * 450 + [None, "b"]))
    assert (len(rows), rows[450].location, rows[451].article.title) == (452, "row 451", "b")


@pytest.mark.parametrize(
    ("content", "message"),
    [(build_parquet(title=["a"])[:-9], "damaged"), (build_parquet(story=["a"]), "found 'story'")],
    ids=["truncated", "columns"],
)
def test_an_unreadable_file_is_rejected_with_the_cause(file_reader, content, message):
    with pytest.raises(UserError, match=message):
        file_reader(content)
