"""Converts rows from Postgres to search documents, keyed by document id."""

from collections.abc import Iterable, Mapping
from typing import Any

from pressgauge.articles import hash_strings
from pressgauge.results import OutletDayAggregate, Result, SourceDayAggregate
from pressgauge.search.mappings import LEMMAS_FIELD, THAI_FIELDS

type DocumentsById = dict[str, dict[str, Any]]


def build_article_documents(
    results: Iterable[Result], lemmas_by_id: Mapping[str, str], version_id: int
) -> DocumentsById:
    """Return a document for each of `results`, with its stream from `lemmas_by_id` and the scoring `version_id`."""
    documents: DocumentsById = {}
    for result in results:
        document = result.to_dict()
        # Each tag field is a top-level field.
        document.update(document.pop("tags"), scoring_version=version_id)
        if result.id in lemmas_by_id:
            document[LEMMAS_FIELD] = lemmas_by_id[result.id]
        if result.language == "th":
            document.update({thai_field: document[field] for field, thai_field in THAI_FIELDS.items()})
        documents[result.id] = document
    return documents


def build_outlet_documents(aggregates: Iterable[OutletDayAggregate]) -> DocumentsById:
    """Return a document for each day, corpus and outlet in `aggregates`, holding all of its scores."""
    documents: DocumentsById = {}
    for aggregate in aggregates:
        document = documents.setdefault(
            hash_strings(str(aggregate.day), aggregate.corpus, aggregate.outlet),
            {"day": aggregate.day, "corpus": aggregate.corpus, "source": aggregate.outlet, "scores": {}},
        )
        document["scores"][aggregate.score_name] = {
            "articles": aggregate.article_count,
            "total": aggregate.score_sum,
            "mean": aggregate.score_sum / aggregate.article_count,
            "low": aggregate.low_count,
            "high": aggregate.high_count,
        }
    return documents


def build_crawl_documents(aggregates: Iterable[SourceDayAggregate]) -> DocumentsById:
    """Return a document for each day and source in `aggregates`."""
    return {
        hash_strings(str(aggregate.day), aggregate.url): {
            "day": aggregate.day,
            "source": aggregate.source,
            "url": aggregate.url,
            "state": aggregate.state,
            "cause": aggregate.cause,
            "listed": aggregate.listed_count,
            "stored": aggregate.stored_count,
            "skipped": aggregate.skipped_count,
            "gaps": aggregate.gap_count,
            "failures": aggregate.failure_count,
        }
        for aggregate in aggregates
    }
