"""The weights of a scoring version. They are stored and hashed as JSON, with the field names as keys."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator

from pressgauge.arrays import Array

SerializableArray = Annotated[
    Array,
    PlainValidator(lambda value: np.asarray(value, np.float64)),
    PlainSerializer(lambda array: array.tolist()),
]


class FrozenModel(BaseModel):
    """An immutable pydantic model."""

    model_config = ConfigDict(frozen=True)


class DescriptionVectors(FrozenModel):
    """The embeddings of a criterion's example sentences for high and for low scores."""

    high: SerializableArray
    low: SerializableArray


class DirectWeights(FrozenModel):
    """The weights by which an article's title and lead add to the log-odds."""

    description: DescriptionVectors | None = None
    description_gain: float = 1.0
    vector: SerializableArray | None = None  # learned weights of the embedding dimensions
    cues: dict[str, float] = Field(default={})
    bias: float = 0.0


class CriterionWeights(FrozenModel):
    """A criterion's weights. `shifts` holds, by language and then by source, each topic weight's offset from 0.5."""

    shifts: dict[str, dict[str, SerializableArray]] = Field(default={})
    direct: DirectWeights = DirectWeights()

    def compute_topic_weights(self, language: str) -> Array | None:
        """Return this criterion's weight for each topic (its column of P1), or None if `language` has no shifts."""
        shifts = self.shifts.get(language)
        return np.clip(0.5 + np.sum(list(shifts.values()), axis=0), 0, 1) if shifts else None


class ScorerCriteria(FrozenModel):
    """The part of a scorer that can be read without the scoring code, which is slow to import."""

    criteria: dict[str, CriterionWeights]


class ClassCorrection(FrozenModel):
    """The result of fine-tuning a class on its labels: a `gain` on its uncorrected log-odds, and additive terms."""

    gain: float
    topics: dict[str, SerializableArray]  # log-odds per unit of topic share, by language
    direct: DirectWeights


class ClassWeights(FrozenModel):
    """A class's AHP weight for each of its criteria (its column of P3), and its correction if it has labels."""

    criteria: dict[str, float]
    correction: ClassCorrection | None = None
