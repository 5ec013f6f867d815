"""Settings that merge several source names into one outlet, and group outlets."""

from collections import Counter
from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from pressgauge.config.base_model import StrictModel


class OutletSettings(StrictModel):
    """The `[outlets]` table."""

    merge: dict[str, list[str]] = Field(default={})  # maps an outlet's name to its aliases
    groups: dict[str, list[str]] = Field(default={})  # maps a group's name to its outlets

    def get_outlet(self, source: str) -> str:
        """Return the outlet into which the name `source` is merged, or else `source` itself."""
        return self._outlet_by_alias.get(source, source)

    def list_group_outlets(self, group: str) -> list[str]:
        """Return the distinct outlets in `group`, with aliases resolved."""
        return list(dict.fromkeys(map(self.get_outlet, self.groups[group])))

    def list_group_sources(self, group: str) -> list[str]:
        """Return every source name that the articles of `group` may have: its outlets and their aliases."""
        return [
            name
            for outlet in self.list_group_outlets(group)
            for name in (outlet, *self.merge.get(outlet, []))
        ]

    @cached_property
    def _outlet_by_alias(self) -> dict[str, str]:
        return {alias: outlet for outlet, aliases in self.merge.items() for alias in aliases}

    @model_validator(mode="after")
    def _validate_merges(self) -> Self:
        names = [name for outlet, aliases in self.merge.items() for name in {outlet, *aliases}]
        if duplicates := sorted(name for name, count in Counter(names).items() if count > 1):
            raise ValueError(f"{duplicates[0]!r} is part of two merges; keep it in one")
        return self
