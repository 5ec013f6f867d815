"""Dumps of a workspace's state after a run, and snapshots of what a concurrent reader sees during it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

import httpx

from pressgauge.errors import ServerError
from pressgauge.store.database import Database

# Write timestamps and the random index generation differ between runs, so they are excluded.
_COMPARABLE_COLUMNS_SQL = """
    SELECT table_name, string_agg(quote_ident(column_name), ', ' ORDER BY column_name)
    FROM information_schema.columns WHERE table_schema = 'public' AND column_name <> 'index_generation'
    AND (data_type NOT LIKE 'timestamp%' OR column_name IN ('published_at', 'changed')) GROUP BY 1
"""
_CRAWL_LOG_NAME = (
    "crawls"  # the table and the index that log every attempt, so a retry is expected to change them
)

_ACTIVE_VERSION_SQL = """
    SELECT version_id,
        (SELECT json_object_agg(article_id, scores::text) FROM scores WHERE version_id = live.version_id),
        (SELECT json_object_agg(day, checksum) FROM (
            SELECT day, md5(string_agg(d::text, '' ORDER BY d::text)) AS checksum
            FROM outlet_days d WHERE version_id = live.version_id GROUP BY day
        ) days)
    FROM live
"""


@dataclass(frozen=True)
class ReadSnapshot:
    """One read of a server: its scoring `versions`, and `entries` with scores by article id and aggregates by day."""

    server_name: str
    versions: frozenset
    entries: dict

    def find_inconsistency(self, initial, final):
        """Return why this snapshot cannot lie between the snapshots `initial` and `final`, or None if it can.

        A new version must appear atomically. Within a version, entries may change one by one, but each must be
        present and have its initial or its final value.
        """
        if self.versions != initial.versions:
            return None if self == final else f"{self.server_name} showed part of a version"
        if initial.entries.keys() - self.entries.keys():
            return f"{self.server_name} lacked entries that it had shown before"
        # New articles may be scored under a version that is about to be replaced.
        final_entries = (
            final.entries if final.versions == initial.versions else self.entries | initial.entries
        )
        if any(
            value not in (initial.entries.get(key), final_entries.get(key))
            for key, value in self.entries.items()
        ):
            return f"{self.server_name} showed values that were neither the old nor the new"
        return None


@dataclass(frozen=True)
class ResultInspector:
    """Reads a workspace's database and indices directly."""

    database_url: str
    search_client: httpx.Client
    index_prefix: str

    def dump_state(self):
        """Return the rows of each table and the documents of each index, by the name of the table or index."""
        with closing(Database(self.database_url)) as database:
            state = {
                table: database.fetch_column(f"SELECT ROW({columns})::text FROM {table} ORDER BY 1")
                for table, columns in database.fetch_rows(_COMPARABLE_COLUMNS_SQL)
                if table != _CRAWL_LOG_NAME
            }
        indices = self.search_client.get(f"/{self.index_prefix}-*/_alias").json().values()
        state["the list of indices"] = sorted(list(index["aliases"]) for index in indices)
        state["the index of crawls"] = sorted(self._load_documents(_CRAWL_LOG_NAME, fields=["day"]))
        return state | {
            f"the index of {kind}": self._load_documents(kind) for kind in ("articles", "outlets")
        }

    def load_snapshots(self):
        """Return a `ReadSnapshot` of each server that responds, by server name."""
        snapshots = []
        with suppress(ServerError), closing(Database(self.database_url)) as database:
            ((version_id, scores, day_checksums),) = database.fetch_rows(_ACTIVE_VERSION_SQL)
            entries = (scores or {}) | (day_checksums or {})
            snapshots.append(ReadSnapshot("Postgres", frozenset([version_id]), entries))
        with suppress(httpx.HTTPError):
            documents = self._load_documents("articles", fields=["scores", "scoring_version"])
            versions = frozenset(document["scoring_version"] for document in documents.values())
            entries = {article_id: document.get("scores") for article_id, document in documents.items()}
            snapshots.append(ReadSnapshot("The index", versions, entries))
        return {snapshot.server_name: snapshot for snapshot in snapshots}

    @contextmanager
    def poll_snapshots(self):
        """Yield a list that a thread extends with each distinct snapshot, and a function that polls immediately."""
        snapshots = []
        stop_event = threading.Event()

        def record_snapshots():
            snapshots.extend(
                snapshot for snapshot in self.load_snapshots().values() if snapshot not in snapshots
            )

        def poll_until_stopped():
            while not stop_event.wait(0.3):
                record_snapshots()

        with ThreadPoolExecutor(1) as pool:
            poll_future = pool.submit(poll_until_stopped)
            try:
                yield snapshots, record_snapshots
            finally:
                stop_event.set()
            poll_future.result()

    def _load_documents(self, index_kind, fields=True):
        query = {"size": 10_000, "_source": fields}
        response = self.search_client.post(f"/{self.index_prefix}-{index_kind}/_search", json=query)
        if response.status_code == httpx.codes.NOT_FOUND:
            return {}
        return {hit["_id"]: hit["_source"] for hit in response.raise_for_status().json()["hits"]["hits"]}
