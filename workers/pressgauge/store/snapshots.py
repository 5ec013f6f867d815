"""Dumps and restores every table in COPY's text format, which all Postgres versions share."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import IO

from pressgauge.errors import UserError
from pressgauge.store import migrations
from pressgauge.store.database import Database

log = logging.getLogger(__name__)

_TABLE_NAME_PATTERN = re.compile(
    r'(?i)(?:CREATE\s+(?:UNLOGGED\s+)?TABLE(?: IF NOT EXISTS)?|RENAME TO)\s+"?(\w+)'
)
# A new workspace has rows in these: a scheduler records nightly runs even with nothing to do.
_TABLES_EXEMPT_FROM_EMPTY_CHECK = {"live", "settings", "nights"}

# So that neither server's own defaults change a value or cut a long copy short.
_COPY_SETTINGS_SQL = """
    SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0
"""


@dataclass(frozen=True)
class DatabaseSchema:
    """The applied migrations and the tables that result. A backup stores it as JSON."""

    migrations: list[int]
    tables: dict[str, list[str]]  # column names by table; a table follows those that it references


class SnapshotDatabase(Database):
    """A connection that neither migrates nor applies settings when it opens."""

    @contextmanager
    def open_snapshot(self) -> Iterator[DatabaseSchema]:
        """Open a read-only transaction in which every table reads as of one moment, and yield the schema.

        Jobs can keep writing meanwhile.
        """
        application_tables = self._list_application_tables()
        if unknown_tables := sorted(
            set(self._load_table_dependencies()) - {*application_tables, "migrations"}
        ):
            log.warning("Skipped the tables that do not belong to Pressgauge: %s", ", ".join(unknown_tables))
        with self.open_transaction():
            self.execute(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {_COPY_SETTINGS_SQL}")
            self.execute(f"LOCK TABLE {_quote_identifiers(application_tables)} IN ACCESS SHARE MODE")
            yield self._load_schema()

    @contextmanager
    def open_restore_transaction(self, schema: DatabaseSchema) -> Iterator[None]:
        """Open a transaction in which the tables are empty and match `schema`. On exit, migrate them and commit.

        Raise UserError if the workspace is not empty, or if `schema` is newer or unknown. Any error rolls
        everything back.
        """
        scripts = migrations.load_migration_scripts()
        if set(schema.migrations) - scripts.keys():
            raise UserError("A newer Pressgauge wrote this backup; upgrade Pressgauge to restore it.")
        with self.open_transaction():
            self.execute(_COPY_SETTINGS_SQL)
            self._drop_tables()
            for number in sorted(schema.migrations):
                migrations.apply_migration(self, number, scripts[number])
            if self._load_schema() != schema:
                raise UserError("This backup's tables are not those of any Pressgauge; restore another file.")
            self.execute(f"TRUNCATE {_quote_identifiers(schema.tables)}")
            yield
            self._advance_sequences(schema)
            migrations.migrate_database(self)
            self.execute(f"ANALYZE {_quote_identifiers(self._list_application_tables())}")

    def count_articles(self) -> int:
        """Return the count of stored articles."""
        return int(self.fetch_value("SELECT count(*) FROM articles"))

    def dump_table(self, table: str, columns: list[str], output_file: IO[bytes]) -> None:
        """Write the `columns` of every row of `table` to `output_file`."""
        self._execute_copy(
            f'COPY (SELECT {_quote_identifiers(columns)} FROM "{table}") TO STDOUT', output_file
        )

    def restore_table(self, table: str, columns: list[str], input_file: IO[bytes]) -> None:
        """Append the rows in `input_file`, as `dump_table` wrote them, to the `columns` of `table`."""
        self._execute_copy(f'COPY "{table}" ({_quote_identifiers(columns)}) FROM STDIN', input_file)

    def _execute_copy(self, statement: str, file: IO[bytes]) -> None:
        with self._translate_errors(), self._connection.cursor() as cursor:
            cursor.copy_expert(statement, file, size=1 << 20)

    def _drop_tables(self) -> None:
        # This refuses the database of a newer Pressgauge, which may have unknown tables.
        migrations.migrate_database(self)
        tables = self._list_application_tables()
        self._require_empty_tables(tables)  # also before the lock, which would block a workspace in use
        self.execute(f"LOCK TABLE {_quote_identifiers(tables)}")
        self._require_empty_tables(tables)
        self.execute(f"DROP TABLE {_quote_identifiers(tables)} CASCADE; DELETE FROM migrations")

    def _require_empty_tables(self, tables: list[str]) -> None:
        nonempty_tables = [
            table
            for table in sorted(set(tables) - _TABLES_EXEMPT_FROM_EMPTY_CHECK)
            if self.fetch_value(f'SELECT EXISTS (SELECT FROM "{table}")')
        ]
        if self.fetch_value(
            "SELECT json_array_length(document -> 'sources') FROM settings ORDER BY revision DESC"
        ):
            nonempty_tables.insert(0, "sources")
        if nonempty_tables:
            raise UserError(
                f"This workspace is not empty (it has {', '.join(nonempty_tables[:3])}), so nothing was changed; "
                "restore into a new directory with --workspace, or into a new database."
            )

    def _advance_sequences(self, schema: DatabaseSchema) -> None:
        for table, columns in schema.tables.items():
            for column in columns:
                if sequence := self.fetch_value("SELECT pg_get_serial_sequence(%s, %s)", [table, column]):
                    self.execute(f'SELECT setval(%s, max("{column}")) FROM "{table}"', [sequence])

    def _load_schema(self) -> DatabaseSchema:
        columns_query = (
            "SELECT attname::text FROM pg_attribute WHERE attrelid = %s::regclass "
            "AND attnum > 0 AND NOT attisdropped AND attgenerated = ''"
        )
        return DatabaseSchema(
            sorted(migrations.load_applied_migrations(self)),
            {
                table: sorted(self.fetch_column(columns_query, [table]))
                for table in self._list_application_tables()
            },
        )

    def _list_application_tables(self) -> list[str]:
        """Return the tables that the migrations name, in dependency order. Another program may share the database."""
        migration_tables = {
            name.lower()
            for script in migrations.load_migration_scripts().values()
            for name in _TABLE_NAME_PATTERN.findall(script)
        }
        dependencies = self._load_table_dependencies()
        graph = {
            table: migration_tables & set(dependencies[table])
            for table in sorted(migration_tables & dependencies.keys())
        }
        return list(TopologicalSorter(graph).static_order())

    def _load_table_dependencies(self) -> dict[str, list[str]]:
        """Return each table of the current schema with the other tables that its foreign keys reference."""
        return dict(
            self.fetch_rows("""
                SELECT relname, ARRAY(
                    SELECT confrelid::regclass::text FROM pg_constraint
                    WHERE conrelid = pg_class.oid AND contype = 'f' AND confrelid <> conrelid
                ) FROM pg_class WHERE relkind IN ('r', 'p') AND NOT relispartition
                AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
            """)
        )


def _quote_identifiers(names: Collection[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
