import pytest

from pressgauge.store.active_versions import ActiveVersionTable

KEYED_TABLE = ActiveVersionTable[str, int]("keyed_versions", "language", "version")
FLAGGED_TABLE = ActiveVersionTable[str, int](
    "flagged_versions", "language", "version", flag_column="is_active"
)


@pytest.fixture
def database(workspace):
    workspace.database.execute("""
        CREATE TABLE keyed_versions (language text PRIMARY KEY, version integer, note text);
        CREATE TABLE flagged_versions (language text, version integer, is_active boolean DEFAULT false);
        CREATE UNIQUE INDEX ON flagged_versions (language) WHERE is_active;
        INSERT INTO flagged_versions VALUES ('en', 1), ('en', 2), ('ru', 1)
    """)
    return workspace.database


@pytest.mark.parametrize("table", [KEYED_TABLE, FLAGGED_TABLE], ids=["keyed", "flagged"])
def test_activation_rollback_and_deactivation_change_only_their_scope(database, table):
    assert table.load_versions(database) == {}
    table.activate_version(database, "ru", 1)
    for version in (1, 2, 1):  # the last one is a rollback
        table.activate_version(database, "en", version)
        assert list(table.load_versions(database).items()) == [("en", version), ("ru", 1)]
    table.deactivate_scope(database, "en")
    assert table.load_versions(database) == {"ru": 1}


def test_deactivation_keeps_the_versions_of_a_flagged_table(database):
    FLAGGED_TABLE.activate_version(database, "en", 2)
    FLAGGED_TABLE.deactivate_scope(database, "en")
    assert database.fetch_value("SELECT count(*) FROM flagged_versions") == 3


def test_activation_sets_only_the_columns_in_values(database):
    KEYED_TABLE.activate_version(database, "en", 1, {"note": "first"})
    KEYED_TABLE.activate_version(database, "en", 2)
    assert database.fetch_rows("SELECT version, note FROM keyed_versions") == [(2, "first")]
