"""Manages the search indices. Readers use aliases, and each rebuild creates a new generation of indices behind them."""

import re
import secrets
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from pressgauge.articles import hash_strings
from pressgauge.search import mappings
from pressgauge.search.client import SearchClient
from pressgauge.search.documents import DocumentsById

_MAPPING_BUILDERS = {
    "articles": mappings.build_article_mapping,
    "outlets": mappings.build_outlet_mapping,
    "crawls": mappings.build_crawl_mapping,
}
_READER_GRACE_SECONDS = 60  # how long a replaced generation is kept for running searches
_POLL_INTERVAL_SECONDS = 0.1


@dataclass(frozen=True)
class SearchIndex:
    """A workspace's indices, named PREFIX-KIND-GENERATION. A kind is "articles", "outlets" or "crawls"."""

    client: SearchClient
    prefix: str

    def get_alias(self, kind: str) -> str:
        """Return the alias through which readers reach the active index of `kind`."""
        return f"{self.prefix}-{kind}"

    def create_generation(self, score_names: Sequence[str]) -> str:
        """Create empty indices with fields for `score_names` and no aliases, and return their generation."""
        # An index without an alias was left by a rebuild that was killed.
        self._drop_indices([name for name, aliases in self._fetch_index_aliases().items() if not aliases])
        generation = secrets.token_hex(4)
        for kind, build_mapping in _MAPPING_BUILDERS.items():
            body = build_mapping(score_names)
            body["mappings"]["_meta"] = {"layout": _hash_mapping(kind, score_names)}
            body["settings"]["refresh_interval"] = -1  # until activation, for fewer segments to merge
            self.client.api.indices.create(index=self._get_index_name(kind, generation), body=body)
        return generation

    def has_active_generation(self) -> bool:
        """Return whether readers have an index to search."""
        return bool(self.client.api.indices.exists_alias(name=self.get_alias("articles")))

    def has_scoring_version(self, version_id: int) -> bool:
        """Return whether every indexed article has the scores of the scoring version `version_id`."""
        other_versions_query = {"bool": {"must_not": {"term": {"scoring_version": version_id}}}}
        response = self.client.api.search(
            index=self.get_alias("articles"),
            body={"query": other_versions_query, "size": 0, "track_total_hits": 1},
            allow_partial_search_results=False,
        )
        return not response["hits"]["total"]["value"]

    def is_generation_current(self, generation: str, score_names: Sequence[str]) -> bool:
        """Return whether `generation` is active and has the fields and analyzers built now for `score_names`."""
        indices = self.client.api.indices.get(
            index=self._join_index_names(generation), ignore_unavailable=True
        )
        return all(
            (name := self._get_index_name(kind, generation)) in indices
            and self.get_alias(kind) in indices[name]["aliases"]
            and indices[name]["mappings"].get("_meta", {}).get("layout") == _hash_mapping(kind, score_names)
            for kind in _MAPPING_BUILDERS
        )

    def activate_generation(self, generation: str) -> None:
        """Move all aliases to `generation` atomically."""
        self.client.api.indices.put_settings(
            index=self._join_index_names(generation), body={"refresh_interval": None}
        )
        self.refresh_generation(generation)
        new_aliases = {
            self._get_index_name(kind, generation): self.get_alias(kind) for kind in _MAPPING_BUILDERS
        }
        actions = [{"add": {"index": name, "alias": alias}} for name, alias in new_aliases.items()]
        actions += [
            {"remove": {"index": name, "alias": alias}}
            for name, aliases in self._fetch_index_aliases().items()
            for alias in aliases
            if name not in new_aliases and alias in new_aliases.values()
        ]
        self.client.api.indices.update_aliases(body={"actions": actions})

    def drop_other_generations(self, generation: str) -> None:
        """Delete all indices but those of `generation`, after a limited wait for their running searches to end."""
        old_names = [name for name in self._fetch_index_aliases() if not name.endswith(generation)]
        deadline = time.monotonic() + _READER_GRACE_SECONDS
        idle_poll_count = 0
        while old_names and idle_poll_count < 2 and time.monotonic() < deadline:
            time.sleep(_POLL_INTERVAL_SECONDS)
            stats = self.client.api.indices.stats(index=",".join(old_names), metric="search")
            open_context_count = stats["_all"]["total"].get("search", {}).get("open_contexts")
            idle_poll_count = 0 if open_context_count else idle_poll_count + 1
        self._drop_indices(old_names)

    def refresh_generation(self, generation: str) -> None:
        """Make all writes to `generation` visible to searches."""
        self.client.api.indices.refresh(index=self._join_index_names(generation))

    def write_documents(
        self, kind: str, generation: str, documents: DocumentsById, ids: Iterable[str]
    ) -> dict[str, str]:
        """Write each of `ids` from `documents`, or delete it if absent there. Return the rejection reasons by id."""
        return self.client.write_documents(
            self._get_index_name(kind, generation), ((id, documents.get(id)) for id in ids)
        )

    def replace_documents(
        self, kind: str, generation: str, documents: DocumentsById, days: Sequence[str] | None = None
    ) -> dict[str, str]:
        """Write `documents` and delete all others, or all others of `days`. Return the rejection reasons by id."""
        index_name = self._get_index_name(kind, generation)
        rejections = self.client.write_documents(index_name, documents.items())
        self.client.api.indices.refresh(index=index_name)
        day_filter: dict[str, Any] = {"match_all": {}} if days is None else {"terms": {"day": days}}
        delete_query = {"bool": {"filter": day_filter, "must_not": {"ids": {"values": list(documents)}}}}
        self.client.api.delete_by_query(index=index_name, body={"query": delete_query}, refresh=True)
        return rejections

    def _fetch_index_aliases(self) -> dict[str, list[str]]:
        """Return the aliases of every index of every generation, by index name."""
        name_pattern = re.compile(rf"{re.escape(self.prefix)}-({'|'.join(_MAPPING_BUILDERS)})-[0-9a-f]{{8}}")
        indices = self.client.api.indices.get_alias(index=f"{self.prefix}-*")
        return {name: list(indices[name]["aliases"]) for name in indices if name_pattern.fullmatch(name)}

    def _drop_indices(self, index_names: Sequence[str]) -> None:
        if index_names:
            self.client.api.indices.delete(index=",".join(index_names))

    def _get_index_name(self, kind: str, generation: str) -> str:
        return f"{self.get_alias(kind)}-{generation}"

    def _join_index_names(self, generation: str) -> str:
        return ",".join(self._get_index_name(kind, generation) for kind in _MAPPING_BUILDERS)


def _hash_mapping(kind: str, score_names: Sequence[str]) -> str:
    return hash_strings(orjson.dumps(_MAPPING_BUILDERS[kind](score_names)).decode())
