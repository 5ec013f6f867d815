import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pressgauge.errors import ServerError, UserError
from pressgauge.store.migrations import migrate_database

CLEAN_TEXT = st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0") | st.sampled_from("\\N\t\n\r.%'")
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.none() | CLEAN_TEXT, st.binary(), st.lists(st.none() | st.floats(0, 1)))
def test_values_round_trip_through_copy(workspace, text, blob, numbers):
    database = workspace.database
    database.execute(
        "CREATE TABLE IF NOT EXISTS samples (id int PRIMARY KEY, text text, blob bytea, numbers float8[])"
    )
    rows = [(1, "replaced", b"", []), (1, text, blob, numbers)]
    database.upsert_rows("samples", ["id"], ["text", "blob", "numbers"], rows)
    ((stored_text, stored_blob, stored_numbers),) = database.fetch_rows(
        "SELECT text, blob, numbers FROM samples"
    )
    assert (stored_text, bytes(stored_blob), stored_numbers) == (text, blob, numbers)
    assert database.fetch_blob("SELECT blob FROM samples WHERE id = %s", [1]) == blob


def test_a_database_from_a_later_release_is_refused(workspace):
    workspace.database.execute("INSERT INTO migrations VALUES (999)")
    with pytest.raises(UserError, match="upgrade Pressgauge"):
        migrate_database(workspace.database)


def test_a_statement_timeout_is_not_reported_as_an_outage(workspace):
    with pytest.raises(ServerError, match=r"statement timeout\); see its log"):
        workspace.database.execute("SET statement_timeout = 1; SELECT pg_sleep(1)")
