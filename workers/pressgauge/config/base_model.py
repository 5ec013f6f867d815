"""The base model of every settings table."""

from typing import Any

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from pressgauge.errors import suggest_choice


class StrictModel(BaseModel):
    """A frozen model that rejects unknown keys, so that a typo is an error and not a silent default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict) and (
            unknown_keys := [key for key in table if key not in cls.model_fields]
        ):
            unknown_key = unknown_keys[0][:100]
            hint = suggest_choice(unknown_key, list(cls.model_fields))
            raise ValueError(f"{unknown_key!r} is not a setting; {hint}")
        return table

    @field_validator("*")
    @classmethod
    def _reject_nul_characters(cls, value: Any) -> Any:
        if _has_nul(value):
            raise ValueError("the value contains a NUL character, which Postgres cannot store; remove it")
        return value


def _has_nul(value: object) -> bool:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return any(map(_has_nul, value)) if isinstance(value, list) else isinstance(value, str) and "\0" in value
