"""A Postgres connection: queries, transactions, locks and bulk writes."""

import io
from binascii import hexlify
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import orjson
import psycopg2
import psycopg2.errors
import psycopg2.extensions

from pressgauge.errors import ServerError, UserError

type DatabaseRow = tuple[Any, ...]

# A lost connection has no exception class of its own, so these match by exact type.
_CONNECTION_ERROR_TYPES = (psycopg2.DatabaseError, psycopg2.InterfaceError)
_DISCONNECT_SQLSTATE_PREFIXES = ("08", "57P")  # a connection exception, or a server shutdown
# The framing of a binary COPY of a single value. A four-byte length precedes the value.
_BINARY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8) + b"\0\1"
_BINARY_TRAILER = b"\xff\xff"
_BINARY_VALUE_SLICE = slice(len(_BINARY_HEADER) + 4, -len(_BINARY_TRAILER))
# JIT compilation, or starting parallel workers, takes longer than the query for a batch of articles does.
_SESSION_SETTINGS_SQL = (
    "SET timezone = 'UTC'; SET jit = off; SET parallel_setup_cost = 10000; SET temp_buffers = '64MB'"
)


class Database:
    """A connection to the database at `url`. Outside `open_transaction`, each statement commits at once.

    A malformed `url` raises UserError. An unreachable server, a full disk, a deadlock or a timeout raises
    ServerError.
    """

    def __init__(self, url: str) -> None:
        try:
            dsn = psycopg2.extensions.parse_dsn(url)
        except psycopg2.ProgrammingError:
            # The library's message would repeat the URL, password included.
            raise UserError(
                "The database URL is malformed; write database_url as postgresql://user:password@host/name."
            ) from None
        self._url = url
        self._host_and_port = f"{dsn.get('host', 'localhost')}:{dsn.get('port', 5432)}"
        with self._translate_errors():
            self._connection = psycopg2.connect(
                url, connect_timeout=10, client_encoding="utf8", application_name="pressgauge"
            )
        self._connection.autocommit = True
        self._deferred_statements: dict[str, set[str]] = {}
        self.execute(_SESSION_SETTINGS_SQL)

    def open_new_connection(self) -> Database:
        """Return a new connection to the same database, for another thread."""
        return Database(self._url)

    def close(self) -> None:
        """Close the connection, which releases its locks."""
        self._connection.close()

    def cancel_statement(self) -> None:
        """Cancel the running statement, which then raises ServerError. Any thread may call this."""
        if not self._connection.closed:
            with self._translate_errors():
                self._connection.cancel()

    def execute(self, sql: str, parameters: Any = None) -> None:
        """Run `sql` with `parameters`, and discard any result."""
        with self._translate_errors(), self._connection.cursor() as cursor:
            cursor.execute(sql, parameters)

    def fetch_rows(self, sql: str, parameters: Any = None) -> list[DatabaseRow]:
        """Run `sql` with `parameters`, and return every row."""
        with self._translate_errors(), self._connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            return cursor.fetchall()

    def fetch_column(self, sql: str, parameters: Any = None) -> list[Any]:
        """Run `sql` with `parameters`, and return the first column of every row."""
        return [row[0] for row in self.fetch_rows(sql, parameters)]

    def fetch_value(self, sql: str, parameters: Any = None) -> Any:
        """Run `sql` with `parameters`, and return the first column of the first row, or None without a row."""
        return next(iter(self.fetch_column(sql, parameters)), None)

    def fetch_blob(self, sql: str, parameters: Any) -> bytes:
        """Return the single bytea that `sql` selects with `parameters`. Binary COPY avoids a query's hex encoding."""
        buffer = io.BytesIO()
        with self._translate_errors(), self._connection.cursor() as cursor:
            cursor.copy_expert(b"COPY (%b) TO STDOUT BINARY" % cursor.mogrify(sql, parameters), buffer)
        return bytes(buffer.getbuffer()[_BINARY_VALUE_SLICE])

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        """Commit on success and roll back on error. Inside another transaction, join that one."""
        if self._connection.get_transaction_status() != psycopg2.extensions.TRANSACTION_STATUS_IDLE:
            yield
            return
        self.execute("BEGIN")
        try:
            yield
            for sql, keys in self._deferred_statements.items():
                self.execute(sql, [sorted(keys)])
        except BaseException:
            self._execute_if_open("ROLLBACK")
            raise
        finally:
            self._deferred_statements.clear()
        self.execute("COMMIT")

    def execute_before_commit(self, sql: str, keys: Iterable[str]) -> None:
        """Run `sql` once, just before the commit, on the sorted union of all `keys` passed for it.

        The rows of those keys are thus locked in one order, so two transactions cannot deadlock over them.
        """
        with self.open_transaction():
            self._deferred_statements.setdefault(sql, set()).update(keys)

    @contextmanager
    def acquire_lock(self, name: str) -> Iterator[None]:
        """Wait for the advisory lock `name` and hold it across transactions. It is released if the process dies."""
        self.execute("SELECT pg_advisory_lock(hashtext('pressgauge'), hashtext(%s))", [name])
        try:
            yield
        finally:
            self._execute_if_open("SELECT pg_advisory_unlock(hashtext('pressgauge'), hashtext(%s))", [name])

    def is_locked(self, name: str) -> bool:
        """Return whether another connection holds the advisory lock `name`."""
        return not self.fetch_value(
            "SELECT pg_try_advisory_xact_lock(hashtext('pressgauge'), hashtext(%s))", [name]
        )

    def copy_rows(self, table: str, columns: Sequence[str], rows: Iterable[DatabaseRow]) -> None:
        """Append `rows` to the `columns` of `table` with COPY."""
        lines = b"\n".join([b"\t".join(map(_encode_copy_field, row)) for row in rows])
        with self._translate_errors(), self._connection.cursor() as cursor:
            statement = f"COPY {table} ({', '.join(columns)}) FROM STDIN"
            cursor.copy_expert(statement, io.BytesIO(lines), size=1 << 26)

    @contextmanager
    def stage_rows(self, table: str, columns: Sequence[str], rows: Iterable[DatabaseRow]) -> Iterator[str]:
        """Open a transaction, copy `rows` into a temporary table shaped like `table`, and yield its name."""
        staging_table = f"staged_{table}"
        with self.open_transaction():
            self.execute(
                f"CREATE TEMPORARY TABLE IF NOT EXISTS {staging_table} (LIKE {table} INCLUDING DEFAULTS);"
                f"TRUNCATE {staging_table}"
            )
            self.copy_rows(staging_table, columns, rows)
            yield staging_table

    @contextmanager
    def stage_blob(self, blob: bytes) -> Iterator[str]:
        """Open a transaction, copy the large `blob` in binary into a one-cell temporary table, and yield its name."""
        buffer = io.BytesIO(b"".join([_BINARY_HEADER, len(blob).to_bytes(4), blob, _BINARY_TRAILER]))
        with self.open_transaction():
            self.execute("CREATE TEMPORARY TABLE staged_blob (blob bytea)")
            with self._translate_errors(), self._connection.cursor() as cursor:
                cursor.copy_expert("COPY staged_blob FROM STDIN BINARY", buffer, size=1 << 20)
            yield "staged_blob"
            self.execute("DROP TABLE staged_blob")

    def upsert_rows(
        self,
        table: str,
        key_columns: Sequence[str],
        value_columns: Sequence[str],
        rows: Iterable[DatabaseRow],
    ) -> None:
        """Insert or update `rows` in `table`. Each holds its `key_columns`, then its `value_columns`.

        Of two rows with the same key, the later one wins.
        """
        rows_by_key = {row[: len(key_columns)]: row for row in rows}
        if not rows_by_key:
            return
        key_list = ", ".join(key_columns)
        column_list = ", ".join([*key_columns, *value_columns])
        assignments = ", ".join(f"{column} = excluded.{column}" for column in value_columns)
        with self.stage_rows(table, [*key_columns, *value_columns], rows_by_key.values()) as staging_table:
            # Writers that lock rows in one order cannot deadlock.
            self.execute(
                f"INSERT INTO {table} ({column_list}) SELECT {column_list} FROM {staging_table} ORDER BY {key_list} "
                f"ON CONFLICT ({key_list}) DO UPDATE SET {assignments}"
            )

    def _execute_if_open(self, sql: str, parameters: Any = None) -> None:
        if not self._connection.closed:
            self.execute(sql, parameters)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Convert operational errors to ServerError. Other errors are bugs, and propagate unchanged."""
        try:
            yield
        except psycopg2.Error as error:
            if "No space left" in str(error) or isinstance(error, psycopg2.errors.DiskFull):
                raise ServerError(
                    f"The disk of Postgres at {self._host_and_port} is full; free disk space, then try again. "
                    "Nothing is lost."
                ) from error
            is_connection_error = type(error) in _CONNECTION_ERROR_TYPES
            if not is_connection_error and not isinstance(error, psycopg2.OperationalError):
                raise
            cause = str(error).strip().partition("\n")[0].rpartition("failed: ")[2]
            # The server is up after a deadlock or a statement timeout, for example.
            is_server_up = error.pgcode and not error.pgcode.startswith(_DISCONNECT_SQLSTATE_PREFIXES)
            hint = (
                "see its log" if is_server_up else "check that it is running and that database_url is right"
            )
            raise ServerError(
                f"Cannot use Postgres at {self._host_and_port} ({cause}); {hint}, then try again."
            ) from error


def _encode_copy_field(value: Any) -> bytes:
    """Return `value` in COPY's text format."""
    value_type = type(value)  # `match` is slower, and this runs for every value stored
    if value_type is str:
        encoded_text = value.encode()
        return (
            encoded_text.replace(b"\\", rb"\\")
            .replace(b"\n", rb"\n")
            .replace(b"\t", rb"\t")
            .replace(b"\r", rb"\r")
        )
    if value is None:
        return rb"\N"
    if value_type is bytes:
        return rb"\\x" + hexlify(value)
    if value_type is list:
        return b"{%b}" % orjson.dumps(value)[1:-1]  # an array of numbers; Postgres accepts JSON's "null"
    return _encode_copy_field(str(value))
