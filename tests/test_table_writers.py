"""A failure while writing a table never leaves a file that looks complete."""

import io
from zipfile import is_zipfile

import pyarrow.parquet
import pytest

from pressgauge import table_writers
from pressgauge.errors import UserError


def generate_rows(*, should_fail):
    yield from ([index] for index in range(10_001))
    if should_fail:
        raise UserError("Postgres stopped.")


def test_parquet_is_valid_only_once_every_row_is_written():
    complete_file = io.BytesIO()
    partial_file = io.BytesIO()
    table_writers.write_parquet(complete_file, {"views": int}, generate_rows(should_fail=False))
    assert pyarrow.parquet.read_table(complete_file)["views"].to_pylist() == list(range(10_001))
    with pytest.raises(UserError):
        table_writers.write_parquet(partial_file, {"views": int}, generate_rows(should_fail=True))
    with pytest.raises(pyarrow.ArrowInvalid):
        pyarrow.parquet.read_table(partial_file)


def test_a_failure_leaves_no_workbook_and_no_sheet(tmp_path):
    partial_file = io.BytesIO()
    with pytest.raises(UserError):
        table_writers.write_xlsx(partial_file, {"views": int}, generate_rows(should_fail=True))
    assert not is_zipfile(partial_file)
    with pytest.raises(UserError):
        table_writers.write_sheet(tmp_path / "a.csv", {"views": int}, generate_rows(should_fail=True))
    assert list(tmp_path.iterdir()) == []
