"""Which version of a model is active. Scoring and every feature list, activate and roll back through this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pressgauge.store.database import Database


@dataclass(frozen=True)
class ActiveVersionTable[Scope, Version]:
    """A table that records at most one active version for each scope, such as a language or an event.

    Without `flag_column`, it has one row for each scope that has an active version, and `scope_column` is its key.
    With `flag_column`, it has one row for each stored version, and that boolean column marks the active ones.
    """

    name: str
    scope_column: str
    version_column: str
    flag_column: str | None = None

    def load_versions(self, database: Database) -> dict[Scope, Version]:
        """Return the active version of each scope that has one, in the order of the scopes."""
        return dict(
            database.fetch_rows(
                f"SELECT {self.scope_column}, {self.version_column} FROM {self.name} "
                f"WHERE {self.flag_column or 'true'} AND {self.version_column} IS NOT NULL ORDER BY 1"
            )
        )

    def activate_version(
        self, database: Database, scope: Scope, version: Version, values: Mapping[str, Any] | None = None
    ) -> None:
        """Make `version` the active one of `scope`, atomically. To roll back, activate an earlier version.

        `values` sets other columns of the scope's row, by name. A table with a `flag_column` takes none.
        """
        if self.flag_column is None:
            row = {self.version_column: version, **(values or {})}
            database.upsert_rows(self.name, [self.scope_column], list(row), [(scope, *row.values())])
            return
        with database.open_transaction():
            self.deactivate_scope(database, scope)
            database.execute(
                f"UPDATE {self.name} SET {self.flag_column} = true "
                f"WHERE ({self.scope_column}, {self.version_column}) = (%s, %s)",
                [scope, version],
            )

    def deactivate_scope(self, database: Database, scope: Scope) -> None:
        """Leave `scope` without an active version."""
        if column := self.flag_column:
            statement = f"UPDATE {self.name} SET {column} = false WHERE {column} AND"
        else:
            statement = f"DELETE FROM {self.name} WHERE"
        database.execute(f"{statement} {self.scope_column} = %s", [scope])
