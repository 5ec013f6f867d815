"""The mappings and settings of the indices. Mappings are strict: topic and outlet names are values, never fields.

Each mapping is hashed, so any change to it, even to the order of its keys, rebuilds the indices.
"""

from collections.abc import Sequence
from typing import Any

from pressgauge.feature_registry import TAG_FIELDS
from pressgauge.search.analyzers import ANALYSIS_SETTINGS

# Each is a key of `Result.to_dict` or a tag field. Listing it here maps it, and lets queries filter by it.
KEYWORD_FIELDS = [
    "source",
    "language",
    "section",
    "corpus",
    "topic",
    "topic_id",
    "story_id",
    "id",
    "url",
    "given_id",
    "date_from",
    "basis",
    *TAG_FIELDS,
]
COUNT_FIELDS = ["views", "comments", "shares", "carried_by", "scoring_version"]
TEXT_FIELDS = ["title", "text"]
# Thai has no spaces and needs a tokenizer of its own, so only Thai articles fill these copies.
THAI_FIELDS = {field: f"{field}_th" for field in TEXT_FIELDS}
LEMMAS_FIELD = "lemmas"  # Pressgauge's lemma stream, for every language but English

_KEYWORD_MAPPING = {"type": "keyword", "ignore_above": 2000}
_COUNT_MAPPING = {"type": "long"}
_SCORE_MAPPING = {"type": "double"}
_DATE_MAPPING = {"type": "date"}
_INDEX_SETTINGS = {"number_of_shards": 1, "auto_expand_replicas": "0-1"}


def build_article_mapping(score_names: Sequence[str]) -> dict[str, Any]:
    """Return the request body that creates the articles index, with a field for each of `score_names`."""
    text_properties = {
        **{
            field: {"type": "text", "analyzer": "news", "search_analyzer": "news_query"}
            for field in TEXT_FIELDS
        },
        **{field: {"type": "text", "analyzer": "thai_words"} for field in THAI_FIELDS.values()},
        LEMMAS_FIELD: {"type": "text", "analyzer": "lemmas"},
    }
    properties = {
        **dict.fromkeys(KEYWORD_FIELDS, _KEYWORD_MAPPING),
        **text_properties,
        **dict.fromkeys(["published_at", "day"], _DATE_MAPPING),
        **dict.fromkeys(COUNT_FIELDS, _COUNT_MAPPING),
        "scores": {"properties": dict.fromkeys(score_names, _SCORE_MAPPING)},
    }
    # Kibana searches the default fields for a word that names no field.
    settings = {"analysis": ANALYSIS_SETTINGS, "query.default_field": list(text_properties)}
    return _build_strict_mapping(properties, settings)


def build_outlet_mapping(score_names: Sequence[str]) -> dict[str, Any]:
    """Return the request body that creates the outlets index, with aggregates for each of `score_names`."""
    aggregate_mapping = {
        "properties": {
            "articles": _COUNT_MAPPING,
            "total": _SCORE_MAPPING,
            "mean": _SCORE_MAPPING,
            "low": _COUNT_MAPPING,
            "high": _COUNT_MAPPING,
        }
    }
    properties = {
        "day": _DATE_MAPPING,
        "corpus": _KEYWORD_MAPPING,
        "source": _KEYWORD_MAPPING,
        "scores": {"properties": dict.fromkeys(score_names, aggregate_mapping)},
    }
    return _build_strict_mapping(properties, {})


def build_crawl_mapping(_score_names: Sequence[str] = ()) -> dict[str, Any]:
    """Return the request body that creates the crawls index, which has no scores."""
    properties = {
        "day": _DATE_MAPPING,
        **dict.fromkeys(["source", "url", "state", "cause"], _KEYWORD_MAPPING),
        **dict.fromkeys(["listed", "stored", "skipped", "gaps", "failures"], _COUNT_MAPPING),
    }
    return _build_strict_mapping(properties, {})


def _build_strict_mapping(properties: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    return {
        "settings": _INDEX_SETTINGS | settings,
        "mappings": {"dynamic": "strict", "properties": properties},
    }
