"""Settings for fitting topic models."""

from typing import Any, Literal

from pydantic import Field, model_validator

from pressgauge.config.base_model import StrictModel

type TopicEngineName = Literal["native", "bigartm"]

_PAPER_PRESET = {
    "count": 200,
    "theta_smoothing": 0.15,
    "phi_smoothing": 0,
    "decorrelation": 0.5,
    "coherence": 0.2,
}


class TopicSettings(StrictModel):
    """The `[topics]` table."""

    count: int | None = Field(default=None, ge=2, le=2000)  # None derives it from the corpus size
    engine: TopicEngineName = "native"
    seed: int = Field(default=0, ge=0, lt=2**32)
    window_days: int | None = Field(default=None, ge=1, le=36_500)  # None fits on articles of any age
    preset: Literal["paper"] | None = None  # the M4A paper's values, as defaults for the other settings
    # Negative smoothing values make θ or φ sparse.
    theta_smoothing: float = Field(default=0, ge=-10, le=10)  # words added to each topic of an article
    phi_smoothing: float = Field(default=0.02, ge=-1, le=1)  # as a share of the average topic's words
    decorrelation: float = Field(default=1, ge=0, le=20)
    coherence: float = Field(default=0, ge=0, le=1)
    background: int = Field(default=0, ge=0, le=100)  # the number of topics for common words

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, table: Any) -> Any:
        return _PAPER_PRESET | table if isinstance(table, dict) and table.get("preset") == "paper" else table
