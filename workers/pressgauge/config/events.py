"""Settings for the event types that the analyst describes or disables."""

from typing import Self

from pydantic import Field, model_validator

from pressgauge.config.base_model import StrictModel
from pressgauge.config.criteria import NonEmptyText


class EventSettings(StrictModel):
    """An `[events.NAME]` table. For a built-in event, its lists extend the built-in description."""

    on: bool = True
    positive: list[NonEmptyText] = Field(default=[], max_length=2000)  # sentences that report the event
    negative: list[NonEmptyText] = Field(default=[], max_length=2000)  # similar sentences that do not
    cues: list[NonEmptyText] = Field(default=[], max_length=2000)  # words that may indicate the event
    related: list[NonEmptyText] = Field(default=[], max_length=2000)  # words for similar event types

    @model_validator(mode="after")
    def _validate_disjoint_examples(self) -> Self:
        if duplicates := set(self.positive) & set(self.negative):
            raise ValueError(
                f"{min(duplicates)[:60]!r} is both positive and negative; remove it from one list"
            )
        return self
