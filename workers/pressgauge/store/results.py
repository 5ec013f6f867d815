"""Reads articles together with their scores."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from more_itertools import map_reduce

from pressgauge.config.settings import Settings
from pressgauge.results import Result, Selection
from pressgauge.store.database import Database, DatabaseRow
from pressgauge.store.scores import ScoreBasis

HEADLINE_LEMMAS_SQL = "split_part(substr(lemmas, 1, 200), ' . ', 1)"

_JOINED_TABLES_SQL = """articles a
    LEFT JOIN scores s ON s.version_id = %(version_id)s AND s.article_id = a.id
    LEFT JOIN topics ON (topics.model_id, topics.number) = (s.model_id, s.topics[1])
    LEFT JOIN stories ON stories.article_id = a.id
    LEFT JOIN terms t ON t.article_id = a.id"""
_DAY_SQL = "coalesce(s.day, (a.published_at AT TIME ZONE %(timezone)s)::date)"
_TOPIC_ID_SQL = "t.language || '-' || s.topics[1]"
_OUTLET_SQL = "coalesce(s.outlet, a.source)"
_LANGUAGE_SQL = "coalesce(t.language, a.language)"


def load_results(
    database: Database, version_id: int | None, settings: Settings, ids: Sequence[str]
) -> list[Result]:
    """Return the articles in the order of `ids`, with their scores in `version_id`. Unknown ids are skipped."""
    # The columns are in the order of the fields of `Result`.
    rows = database.fetch_rows(
        f"""
        SELECT a.id, url, {_OUTLET_SQL}, title, text, published_at, date_from, {_DAY_SQL}, {_LANGUAGE_SQL}, section,
            a.corpus, given_id, views, comments, shares, coalesce(story_id, a.id), coalesce(outlets, 1),
            {_TOPIC_ID_SQL}, topics.name, coalesce(basis, '{ScoreBasis.NOT_SCORED}'), scores,
            ARRAY(SELECT DISTINCT ARRAY[field, value] FROM tags WHERE tags.article_id = a.id ORDER BY 1)
        FROM {_JOINED_TABLES_SQL} WHERE a.id = ANY(%(ids)s)
        """,
        {"version_id": version_id, "timezone": settings.timezone, "ids": list(ids)},
    )
    score_names = settings.score_names
    results_by_id = {row[0]: _build_result(row, score_names) for row in rows}
    return [results_by_id[id] for id in ids if id in results_by_id]


def _build_result(row: DatabaseRow, score_names: list[str]) -> Result:
    *scalar_values, score_array, tag_pairs = row
    scores = {
        name: score for name, score in zip(score_names, score_array or [], strict=False) if score is not None
    }
    tags = dict(map_reduce(tag_pairs, itemgetter(0), itemgetter(1)))
    field_values: list[Any] = [*scalar_values, scores, tags]
    return Result(*field_values)


def load_non_english_lemmas(database: Database, ids: Sequence[str]) -> dict[str, str]:
    """Return the lemma streams of `ids` by id, except English ones, which the search server stems well enough."""
    return dict(
        database.fetch_rows(
            "SELECT article_id, lemmas FROM terms WHERE article_id = ANY(%s) AND language <> 'en' AND lemmas <> ''",
            [list(ids)],
        )
    )


def iter_id_batches(database: Database, batch_size: int) -> Iterator[list[str]]:
    """Yield all article ids in order, in lists of up to `batch_size`. Only one list is in memory at a time."""
    last_id = ""
    while ids := database.fetch_column(
        "SELECT id FROM articles WHERE id > %s ORDER BY id LIMIT %s", [last_id, batch_size]
    ):
        yield ids
        last_id = ids[-1]


def filter_stored_ids(database: Database, ids: Sequence[str]) -> set[str]:
    """Return those of `ids` that belong to a stored article."""
    return set(database.fetch_column("SELECT id FROM articles WHERE id = ANY(%s)", [list(ids)]))


def select_article_ids(
    database: Database, version_id: int | None, settings: Settings, selection: Selection
) -> list[str]:
    """Return the ids of the articles in `selection` by publication time, undated ones last.

    `selection.query` is ignored, because only the search index can evaluate it.
    """
    topic_suffix = (selection.topic or "").rpartition("-")[2]
    parameters: dict[str, Any] = {
        "version_id": version_id,
        "timezone": settings.timezone,
        "first_day": selection.period.first,
        "last_day": selection.period.last,
        "outlets": list(selection.sources),
        "corpus": selection.corpus,
        "language": selection.language,
        "source_names": [
            name for outlet in selection.sources for name in (outlet, *settings.outlets.merge.get(outlet, []))
        ],
        "topic_id": selection.topic,
        "topic_number": int(topic_suffix) if topic_suffix.isdecimal() else 0,
        "ids": selection.ids,
        "headline_lemma": selection.headline,
    }
    # Each applies only if the parameter named by its key is set.
    optional_conditions = {
        "first_day": "published_at >= %(first_day)s::timestamp AT TIME ZONE %(timezone)s",
        "last_day": "published_at < (%(last_day)s + 1)::timestamp AT TIME ZONE %(timezone)s",
        "outlets": f"a.source = ANY(%(source_names)s) AND {_OUTLET_SQL} = ANY(%(outlets)s)",
        "corpus": "a.corpus = %(corpus)s",
        "topic_id": f"s.topics[1] = %(topic_number)s AND {_TOPIC_ID_SQL} = %(topic_id)s",
        "language": f"{_LANGUAGE_SQL} = %(language)s",
        "headline_lemma": f"%(headline_lemma)s = ANY(string_to_array({HEADLINE_LEMMAS_SQL}, ' '))",
    }
    conditions = ["true", *(condition for key, condition in optional_conditions.items() if parameters[key])]
    if selection.ids is not None:
        conditions.append("a.id = ANY(%(ids)s)")
    for score_name, min_score in selection.at_least.items():
        position = settings.score_names.index(score_name) + 1
        conditions.append(f"scores[{position}] >= %(min_score_{position})s")
        parameters[f"min_score_{position}"] = min_score
    return database.fetch_column(
        f"SELECT a.id FROM {_JOINED_TABLES_SQL} WHERE {' AND '.join(conditions)} ORDER BY published_at, a.id",
        parameters,
    )
