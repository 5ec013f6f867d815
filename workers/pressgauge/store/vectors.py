"""The cache of computed vectors. A vector's `space` is the topic model or the encoder that produced it."""

from collections.abc import Collection, Mapping

from pressgauge.store.database import Database


def load_vectors(database: Database, space: str, keys: Collection[str]) -> dict[str, bytes]:
    """Return the serialized vectors in `space` by key, for those of `keys` that are stored."""
    rows = database.fetch_rows(
        "SELECT key, vector FROM vectors WHERE space = %s AND key = ANY(%s)", [space, list(keys)]
    )
    return {key: bytes(vector) for key, vector in rows}


def save_vectors(database: Database, space: str, vectors: Mapping[str, bytes]) -> None:
    """Upsert the serialized `vectors`, by key, in `space`."""
    database.upsert_rows(
        "vectors", ["space", "key"], ["vector"], [(space, key, vector) for key, vector in vectors.items()]
    )
