"""Applies the numbered migration scripts in `sql/` to a database."""

from pressgauge.errors import UserError
from pressgauge.shipped import shipped
from pressgauge.store.database import Database


def load_migration_scripts() -> dict[int, str]:
    """Return each migration's SQL by its number."""
    return {
        int(path.name.partition("_")[0]): path.read_text(encoding="utf-8")
        for path in shipped("sql").glob("*.sql")
    }


def migrate_database(database: Database) -> None:
    """Apply each missing migration in its own transaction. Raise UserError if `database` has an unknown one."""
    scripts = load_migration_scripts()
    if load_applied_migrations(database) == scripts.keys():
        return
    with database.acquire_lock("migrations"):
        database.execute("CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY)")
        applied_numbers = load_applied_migrations(database)
        if applied_numbers - scripts.keys():
            raise UserError("A newer Pressgauge wrote this database; upgrade Pressgauge to open it.")
        for number in sorted(scripts.keys() - applied_numbers):
            apply_migration(database, number, scripts[number])


def apply_migration(database: Database, number: int, script: str) -> None:
    """Run `script` and record it as migration `number`, atomically."""
    with database.open_transaction():
        database.execute(script)
        database.execute("INSERT INTO migrations VALUES (%s)", [number])


def load_applied_migrations(database: Database) -> set[int]:
    """Return the numbers of the applied migrations, which are none for a new database."""
    if database.fetch_value("SELECT to_regclass('migrations')") is None:
        return set()
    return set(database.fetch_column("SELECT number FROM migrations"))
