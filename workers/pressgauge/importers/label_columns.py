"""Parser for a column of labels: yes and no, 0 to 1, or a Likert scale whose 0 means "cannot tell"."""

import math
from collections.abc import Sequence
from pathlib import Path

from pressgauge.errors import UserError
from pressgauge.importers.file_import import FileRecord
from pressgauge.parsing.scalars import parse_number

BOOLEAN_LABELS = {
    **dict.fromkeys(["yes", "y", "true", "да", "истина"], True),
    **dict.fromkeys(["no", "n", "false", "нет", "ложь"], False),
}
_UNSURE_LABELS = {"?", "cannot tell", "unsure", "не знаю"}
_MIN_LIKERT_OFFSET = 0.3  # minimum distance of a target from 0.5; the strongest answer maps to 0 or 1


def parse_label_targets(records: Sequence[FileRecord], path: Path) -> list[float | None]:
    """Return the `label` of each of `records` as a probability from 0 to 1, or None for "cannot tell".

    A column with a negative value is a Likert scale. Raise UserError, which names `path`, for an invalid label or
    an ambiguous scale.
    """
    labels = [str(record.fields["label"]).strip().lower() for record in records]
    number_by_label = {}
    for record, label in zip(records, labels, strict=True):
        if label not in BOOLEAN_LABELS and label not in _UNSURE_LABELS:
            try:
                number_by_label[label] = parse_number(record.fields["label"])
            except ValueError:
                raise UserError(
                    f"{path}: {record.location} has the label {label[:40]!r}; write yes, no or a number."
                ) from None
    if min(number_by_label.values(), default=0) < 0:
        max_magnitude = max(map(abs, number_by_label.values()))
        target_by_label = {
            label: _convert_likert_value(value, max_magnitude) for label, value in number_by_label.items()
        }
    elif (max_value := max(number_by_label.values(), default=0)) > 1:
        raise UserError(
            f"{path} has labels up to {max_value:g} and none below 0, so the middle of its scale is unknown; "
            "use 0 and 1, or a scale around 0 such as -2 to 2."
        )
    else:
        target_by_label = dict(number_by_label)
    return [
        float(BOOLEAN_LABELS[label]) if label in BOOLEAN_LABELS else target_by_label.get(label)
        for label in labels
    ]


def _convert_likert_value(value: float, max_magnitude: float) -> float | None:
    if not value:
        return None
    offset = _MIN_LIKERT_OFFSET + (0.5 - _MIN_LIKERT_OFFSET) * abs(value) / max_magnitude
    return 0.5 + math.copysign(offset, value)
