"""Searches the articles index. Throughout, `score_names` are the scores that a query may refer to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from pressgauge.errors import UserError
from pressgauge.results import DailyMatchCount, Selection
from pressgauge.search.index import SearchIndex
from pressgauge.search.query_translator import list_field_conditions, translate_query
from pressgauge.search.term_queries import QueryClause

MAX_RESULT_WINDOW = 10_000  # the server's limit on offset plus size

_VERSIONED_FIELD_PREFIXES = ("scores.", "topic", "basis", "scoring_version")
_CARDINALITY_PRECISION_THRESHOLD = 40_000  # the server's maximum; larger counts are less accurate
# A language that reaches neither minimum is mostly misdetected text.
_MIN_LANGUAGE_SHARE = 0.01
_MIN_LANGUAGE_ARTICLES = 50


@dataclass(frozen=True)
class SearchHits:
    """The article ids on one page of a search, and the totals of all pages."""

    article_count: int
    entry_count: int  # reprint groups if reprints are collapsed, else articles
    ids: list[str]


def validate_query(query: str, score_names: Sequence[str]) -> None:
    """Raise UserError if `query` is invalid. It needs no server."""
    translate_query(query, score_names)


def depends_on_scores(selection: Selection, score_names: Sequence[str]) -> bool:
    """Return whether another scoring version could change which articles match `selection`."""
    conditions = list_field_conditions(selection.query, score_names)
    return bool(selection.topic or selection.at_least) or any(
        field.startswith(_VERSIONED_FIELD_PREFIXES) for field, _ in conditions
    )


def search_articles(
    index: SearchIndex,
    selection: Selection,
    score_names: Sequence[str],
    sort_score_name: str | None,
    limit: int,
    offset: int = 0,
    *,
    collapse_reprints: bool = False,
) -> SearchHits:
    """Return up to `limit` hits of `selection` from `offset`, sorted by `sort_score_name`, or by relevance if None.

    `collapse_reprints` keeps the first article of each reprint group. Raise UserError beyond `MAX_RESULT_WINDOW`.
    """
    if offset < 0 or offset + limit > MAX_RESULT_WINDOW:
        raise UserError(
            f"A search shows its first {MAX_RESULT_WINDOW:,} results only; narrow it, or use `export`."
        )
    query = _build_query(index, selection, score_names)
    primary_sort = {f"scores.{sort_score_name}": "desc"} if sort_score_name else "_score"
    body: dict[str, Any] = {
        "query": query,
        "sort": [primary_sort, {"published_at": "desc"}, {"id": "asc"}],
        "from": offset,
        "size": limit,
        "track_total_hits": True,
        "_source": False,
    }
    if collapse_reprints:
        body["collapse"] = {"field": "story_id"}
    hits = _execute_search(index, body)["hits"]
    article_count = hits["total"]["value"]
    entry_count = (
        min(_count_reprint_groups(index, query), article_count) if collapse_reprints else article_count
    )
    return SearchHits(article_count, entry_count, [hit["_id"] for hit in hits["hits"]])


def fetch_matching_ids(index: SearchIndex, selection: Selection, score_names: Sequence[str]) -> set[str]:
    """Return the ids of all articles in `index` that match `selection`."""
    query = _build_query(index, selection, score_names)
    return set(index.client.scan_ids(index.get_alias("articles"), query))


def count_matches_by_day(
    index: SearchIndex, selection: Selection, score_names: Sequence[str]
) -> list[DailyMatchCount]:
    """Return each day's matches of `selection`, out of all articles of its period, outlets, corpus and language."""
    histogram = {"field": "day", "calendar_interval": "day", "format": "strict_date", "min_doc_count": 1}
    match_aggregation = {"matches": {"filter": _build_query(index, selection, score_names)}}
    base_selection = replace(selection, query="", topic=None, at_least={}, ids=None)
    body = {
        "query": _build_query(index, base_selection, score_names),
        "aggs": {"days": {"date_histogram": histogram, "aggs": match_aggregation}},
        "size": 0,
    }
    return [
        DailyMatchCount(
            date.fromisoformat(bucket["key_as_string"]), bucket["matches"]["doc_count"], bucket["doc_count"]
        )
        for bucket in _execute_search(index, body)["aggregations"]["days"]["buckets"]
    ]


def _count_reprint_groups(index: SearchIndex, query: QueryClause) -> int:
    """Count in a separate request, because the server caches only responses without hits."""
    aggregation = {
        "cardinality": {"field": "story_id", "precision_threshold": _CARDINALITY_PRECISION_THRESHOLD}
    }
    response = _execute_search(index, {"query": query, "size": 0, "aggs": {"stories": aggregation}})
    return int(response["aggregations"]["stories"]["value"])


def _execute_search(index: SearchIndex, body: dict[str, Any]) -> Any:
    return index.client.api.search(
        index=index.get_alias("articles"), body=body, allow_partial_search_results=False
    )


def _build_query(index: SearchIndex, selection: Selection, score_names: Sequence[str]) -> QueryClause:
    period_bounds = {"gte": selection.period.first, "lte": selection.period.last}
    day_range = {operator: str(day) for operator, day in period_bounds.items() if day}
    optional_filters = [
        (day_range, {"range": {"day": day_range}}),
        (selection.sources, {"terms": {"source": list(selection.sources)}}),
        (selection.corpus, {"term": {"corpus": selection.corpus}}),
        (selection.topic, {"term": {"topic_id": selection.topic}}),
        (selection.language, {"term": {"language": selection.language}}),
        (selection.ids is not None, {"ids": {"values": selection.ids}}),
    ]
    filters = [clause for is_set, clause in optional_filters if is_set]
    filters += [
        {"range": {f"scores.{score_name}": {"gte": min_score}}}
        for score_name, min_score in selection.at_least.items()
    ]
    languages = _list_query_languages(index, selection.language) if selection.query else []
    return {"bool": {"must": translate_query(selection.query, score_names, languages), "filter": filters}}


def _list_query_languages(index: SearchIndex, selected_language: str | None) -> list[str]:
    """Return the languages in which to lemmatize a query, the most frequent in `index` first."""
    if selected_language:
        return [selected_language] if selected_language != "en" else []
    body = {"size": 0, "aggs": {"languages": {"terms": {"field": "language", "size": 20}}}}
    buckets = _execute_search(index, body)["aggregations"]["languages"]["buckets"]
    counts = {bucket["key"]: bucket["doc_count"] for bucket in buckets}
    min_count = min(_MIN_LANGUAGE_ARTICLES, _MIN_LANGUAGE_SHARE * sum(counts.values()))
    return [
        language for language, count in counts.items() if count >= min_count and language not in ("en", "und")
    ]
