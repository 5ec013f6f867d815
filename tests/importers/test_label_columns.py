"""Tests of parsing a column of labels."""

from pathlib import Path

import pytest

from pressgauge.errors import UserError
from pressgauge.importers.file_import import FileRecord
from pressgauge.importers.label_columns import parse_label_targets


def parse_labels(*labels):
    return parse_label_targets(
        [FileRecord(line, {"label": label}) for line, label in enumerate(labels, 2)], Path("a.csv")
    )


def test_zero_is_no_unless_the_column_has_negative_values():
    assert parse_labels(0, 1, "1.0") == [0, 1, 1]
    assert parse_labels(-2, "−1", 0, 1, "+2") == [0, pytest.approx(0.1), None, pytest.approx(0.9), 1]


def test_word_labels_ignore_case_and_whitespace():
    assert parse_labels(" Yes", "NO", True, False, "да", "?") == [1, 0, 1, 0, 1, None]


@pytest.mark.parametrize(
    ("labels", "message"), [((1, 5), "middle of its scale is unknown"), ((1, "maybe"), "line 3 .*'maybe'")]
)
def test_an_ambiguous_scale_or_invalid_label_is_rejected(labels, message):
    with pytest.raises(UserError, match=message):
        parse_labels(*labels)
