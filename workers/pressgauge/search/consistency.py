"""Compares an index with the documents that it should hold, a batch at a time."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field

import orjson
from more_itertools import chunked

from pressgauge.search.documents import DocumentsById
from pressgauge.search.index import SearchIndex

_MAX_EXAMPLES = 5
_ID_BATCH_SIZE = 5000


@dataclass
class DocumentMismatches:
    """The number of documents with one kind of mismatch, and the ids of the first few."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add_id(self, id: str) -> None:
        """Count the document `id` as a mismatch."""
        self.count += 1
        if len(self.examples) < _MAX_EXAMPLES:
            self.examples.append(id)


@dataclass
class IndexComparison:
    """How the index behind `alias` differs from Postgres."""

    alias: str
    expected_count: int = field(default=0, metadata={"alias": "expected"})  # documents that it should hold
    missing: DocumentMismatches = field(default_factory=DocumentMismatches)
    extra: DocumentMismatches = field(default_factory=DocumentMismatches)
    stale: DocumentMismatches = field(default_factory=DocumentMismatches)

    @property
    def mismatch_count(self) -> int:
        """The number of missing, extra and stale documents."""
        return self.missing.count + self.extra.count + self.stale.count


def compare_index(
    index: SearchIndex,
    kind: str,
    expected_batches: Iterable[DocumentsById],
    filter_expected_ids: Callable[[list[str]], Container[str]],
) -> IndexComparison:
    """Compare every field of every document in the active index of `kind` with `expected_batches`.

    `filter_expected_ids` takes ids from the index, and returns those that should be there.
    """
    api = index.client.api
    alias = index.get_alias(kind)
    comparison = IndexComparison(alias)
    has_alias = bool(api.indices.exists_alias(name=alias))
    for batch in filter(None, expected_batches):
        hits = api.mget(index=alias, body={"ids": list(batch)})["docs"] if has_alias else []
        actual_documents = {hit["_id"]: hit["_source"] for hit in hits if hit.get("found")}
        comparison.expected_count += len(batch)
        # The JSON round trip turns dates into strings, as the server returns them.
        for id, expected_document in orjson.loads(orjson.dumps(batch)).items():
            if id not in actual_documents:
                comparison.missing.add_id(id)
            elif actual_documents[id] != expected_document:
                comparison.stale.add_id(id)
    if not has_alias:
        return comparison
    api.indices.refresh(index=alias)
    if api.count(index=alias)["count"] != comparison.expected_count - comparison.missing.count:
        for ids in chunked(index.client.scan_ids(alias, {"match_all": {}}), _ID_BATCH_SIZE):
            expected_ids = filter_expected_ids(ids)
            for id in ids:
                if id not in expected_ids:
                    comparison.extra.add_id(id)
    return comparison
