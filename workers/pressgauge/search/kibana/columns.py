"""A panel's metrics and groupings, as the columns of a Kibana Lens layer."""

from dataclasses import dataclass
from typing import Literal

from pressgauge.search.kibana.saved_objects import JsonObject, build_kql_query

RECORDS_FIELD = "___records___"  # Lens's name for the documents themselves

_INTEGER_FORMAT = {"id": "number", "params": {"decimals": 0}}
_DECIMAL_FORMAT = {"id": "number", "params": {"decimals": 2}}
_PERCENT_FORMAT = {"id": "percent", "params": {"decimals": 0}}


@dataclass(frozen=True)
class AggregateMetric:
    """One aggregation of `field`, over the documents that match the KQL in `query`."""

    label: str
    operation: Literal["count", "unique_count", "sum", "average"] = "count"
    field: str = RECORDS_FIELD
    query: str = ""

    def build_columns(self, column_id: str) -> JsonObject:
        """Return the metric's Lens column under `column_id`."""
        params = {
            "emptyAsNull": False,
            "format": _DECIMAL_FORMAT if self.operation == "average" else _INTEGER_FORMAT,
        }
        column = _build_lens_column(self.label, self.operation, sourceField=self.field, params=params)
        return {column_id: column | ({"filter": build_kql_query(self.query)} if self.query else {})}


@dataclass(frozen=True)
class RatioMetric:
    """The sum of one field divided by the sum of another. Unlike a mean of daily means, it weights days by volume."""

    label: str
    numerator_field: str
    denominator_field: str
    is_percent: bool = False

    def build_columns(self, column_id: str) -> JsonObject:
        """Return a formula column under `column_id`, and its parts as columns, because Lens does not parse it."""
        formula = f"sum('{self.numerator_field}') / sum('{self.denominator_field}')"
        numerator_id, denominator_id, quotient_id = (f"{column_id}X{index}" for index in range(3))
        part_label = f"Part of {self.label}"
        syntax_tree = {
            "type": "function",
            "name": "divide",
            "args": [numerator_id, denominator_id],
            "location": {"min": 0, "max": len(formula)},
            "text": formula,
        }
        params = {
            "formula": formula,
            "isFormulaBroken": False,
            "format": _PERCENT_FORMAT if self.is_percent else _DECIMAL_FORMAT,
        }
        return {
            column_id: _build_lens_column(self.label, "formula", references=[quotient_id], params=params),
            **AggregateMetric(part_label, "sum", self.numerator_field).build_columns(numerator_id),
            **AggregateMetric(part_label, "sum", self.denominator_field).build_columns(denominator_id),
            quotient_id: _build_lens_column(
                part_label,
                "math",
                references=[numerator_id, denominator_id],
                params={"tinymathAst": syntax_tree},
            ),
        }


@dataclass(frozen=True)
class LastValueMetric:
    """The value of the keyword `field` in the document of the last day, even if that value is missing."""

    label: str
    field: str

    def build_columns(self, column_id: str) -> JsonObject:
        """Return the metric's Lens column under `column_id`."""
        params = {"sortField": "day", "showArrayValues": True}
        column = _build_lens_column(self.label, "last_value", sourceField=self.field, params=params)
        return {column_id: column | {"dataType": "string", "scale": "ordinal"}}


type Metric = AggregateMetric | RatioMetric | LastValueMetric


@dataclass(frozen=True)
class TopValues:
    """A grouping by the top `size` values of the keyword `field`."""

    label: str
    field: str
    size: int = 10

    def build_column(self, sort_column_id: str, sort_metric: Metric) -> JsonObject:
        """Return the Lens column that ranks values by `sort_metric`, whose column is `sort_column_id`.

        Lens cannot rank by a ratio, so any metric but an `AggregateMetric` ranks by document count.
        """
        order_params = (
            {"orderBy": {"type": "column", "columnId": sort_column_id}}
            if isinstance(sort_metric, AggregateMetric)
            else {
                "orderBy": {"type": "custom"},
                "orderAgg": AggregateMetric("Documents").build_columns("order")["order"],
            }
        )
        params = {
            "size": self.size,
            "orderDirection": "desc",
            "otherBucket": False,
            "missingBucket": False,
            "parentFormat": {"id": "terms"},
            **order_params,
        }
        column = _build_lens_column(self.label, "terms", sourceField=self.field, params=params)
        return column | {"dataType": "string", "scale": "ordinal", "isBucketed": True}


def build_day_histogram(field: str) -> JsonObject:
    """Return the Lens column that groups by the day of `field`. Empty days stay on the axis, so gaps are visible."""
    params = {"interval": "d", "includeEmptyRows": True, "dropPartials": False}
    column = _build_lens_column("Day", "date_histogram", sourceField=field, params=params)
    return column | {"dataType": "date", "scale": "interval", "isBucketed": True}


def _build_lens_column(label: str, operation: str, **attributes: object) -> JsonObject:
    return {
        "label": label,
        "customLabel": True,
        "operationType": operation,
        "dataType": "number",
        "scale": "ratio",
        "isBucketed": False,
        **attributes,
    }
