"""Lists the values that articles can be filtered by. No query here scans every article."""

from pressgauge.store.database import Database


def list_sources(database: Database) -> list[str]:
    """Return the sorted source names of the stored articles, before outlets are merged."""
    return _select_distinct_values(database, "articles", "source")


def list_languages(database: Database) -> list[str]:
    """Return the sorted language codes of the lemmatized articles."""
    return _select_distinct_values(database, "terms", "language")


def list_tag_values(database: Database, field: str) -> list[str]:
    """Return the sorted values that any article has in the tag field `field`."""
    field_condition = "field = %(field)s"
    scope_condition = f"{field_condition} AND scope = %(scope)s"
    values = {
        value
        for scope in _select_distinct_values(database, "tags", "scope", field_condition, field=field)
        for value in _select_distinct_values(
            database, "tags", "value", scope_condition, field=field, scope=scope
        )
    }
    return sorted(values)


def list_corpora(database: Database, version_id: int) -> list[str]:
    """Return the sorted corpora that have a dated article scored in `version_id`."""
    # A loose index scan over (day, corpus), which skips the rows of each day's outlets and scores.
    select_sql = "SELECT day, corpus FROM outlet_days WHERE version_id = %(version_id)s"
    return database.fetch_column(
        f"""
        WITH RECURSIVE pairs AS (
            ({select_sql} ORDER BY 1, 2 LIMIT 1)
            UNION ALL SELECT next_pair.* FROM pairs, LATERAL (
                {select_sql} AND (day, corpus) > (pairs.day, pairs.corpus) ORDER BY 1, 2 LIMIT 1
            ) AS next_pair
        ) SELECT DISTINCT corpus FROM pairs ORDER BY 1
        """,
        {"version_id": version_id},
    )


def _select_distinct_values(
    database: Database, table: str, column: str, condition: str = "true", **parameters: str
) -> list[str]:
    """Return the values of `column` by a loose index scan, because DISTINCT would read every row."""
    min_value_sql = f"SELECT min({column}) FROM {table} WHERE {condition}"
    return database.fetch_column(
        f"""
        WITH RECURSIVE distinct_values (current_value) AS (
            {min_value_sql}
            UNION ALL SELECT ({min_value_sql} AND {column} > current_value)
            FROM distinct_values WHERE current_value IS NOT NULL
        ) SELECT current_value FROM distinct_values WHERE current_value IS NOT NULL
        """,
        parameters,
    )
