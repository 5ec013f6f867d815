"""SQL for each language's latest list of social problems."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import NamedTuple

from pressgauge.analysis.problems.datatypes import DetectionRun, ProblemTerm, TermLink
from pressgauge.articles import Period
from pressgauge.serialization import dump_json, from_record
from pressgauge.store.active_versions import ActiveVersionTable
from pressgauge.store.database import Database

# Only the latest list of a language is stored. Deactivating it deletes its problems and key nouns.
ACTIVE_VERSIONS = ActiveVersionTable[str, datetime]("problem_lists", "language", "found_at")

_NUMBER_RANGE_SQL = "language = %s AND number >= %s AND number < %s"


class ProblemRow(NamedTuple):
    """A stored problem, without its coverage, which is counted when it is read."""

    number: int  # from 1, by descending article count
    name: str
    topic_count: int
    terms: Sequence[ProblemTerm]
    links: Sequence[TermLink]


class ProblemCoverageRow(NamedTuple):
    """The number of a problem's articles in one outlet on one day."""

    problem_number: int
    outlet: str
    day: date | None
    article_count: int


def replace_problem_list(
    database: Database,
    detection_run: DetectionRun,
    key_nouns: Iterable[ProblemTerm],
    problems: Iterable[ProblemRow],
    memberships: Iterable[tuple[str, int, float]],
) -> None:
    """Replace the list of the language of `detection_run` with `problems` and `key_nouns`.

    `memberships` are (article id, problem number, similarity). Those of removed articles are skipped.
    """
    language = detection_run.language
    membership_columns = ["language", "article_id", "number", "closeness"]
    membership_rows = ((language, *membership) for membership in memberships)
    with database.stage_rows("problem_articles", membership_columns, membership_rows) as staging_table:
        ACTIVE_VERSIONS.deactivate_scope(database, language)
        ACTIVE_VERSIONS.activate_version(
            database,
            language,
            detection_run.found_at,
            {
                "first_day": detection_run.period.first,
                "last_day": detection_run.period.last,
                "articles": detection_run.article_count,
                "negative": detection_run.negative_count,
                "topics": detection_run.topic_count,
                "recent_from": detection_run.recent_from,
                "recent_share": detection_run.recent_share,
            },
        )
        database.execute("DELETE FROM problem_articles WHERE language = %s", [language])
        database.execute(
            f"INSERT INTO problem_articles SELECT s.* FROM {staging_table} s JOIN articles ON id = article_id"
        )
        database.copy_rows(
            "key_nouns",
            ["language", "term", "probability", "articles"],
            ((language, noun.term, noun.probability, noun.article_count) for noun in key_nouns),
        )
        database.copy_rows(
            "problems",
            ["language", "number", "name", "topics", "terms", "links"],
            (
                (language, number, name, topic_count, dump_json(terms).decode(), dump_json(links).decode())
                for number, name, topic_count, terms, links in problems
            ),
        )


def load_detection_runs(database: Database) -> dict[str, DetectionRun]:
    """Return the latest detection run of each language, by descending article count."""
    rows = database.fetch_rows(
        "SELECT language, first_day, last_day, articles, negative, topics, recent_from, recent_share, found_at "
        "FROM problem_lists ORDER BY articles DESC, language"
    )
    return {
        language: DetectionRun(language, Period(first_day, last_day), *values)
        for language, first_day, last_day, *values in rows
    }


def lock_problem_lists(database: Database) -> None:
    """Block the replacement of any list until the current transaction ends."""
    database.execute("LOCK TABLE problem_lists IN SHARE MODE")


def count_problems_by_language(database: Database) -> dict[str, int]:
    """Return the number of problems in each language's list, starting with the language with most articles."""
    return dict(
        database.fetch_rows(
            "SELECT language, count(number) FROM problem_lists LEFT JOIN problems USING (language) "
            "GROUP BY problem_lists.language ORDER BY articles DESC, language"
        )
    )


def load_problem_rows(database: Database, language: str, problem_numbers: range) -> list[ProblemRow]:
    """Return the problems of `language` that are in `problem_numbers`, in order of number."""
    rows = database.fetch_rows(
        f"SELECT number, name, topics, terms, links FROM problems WHERE {_NUMBER_RANGE_SQL} ORDER BY number",
        [language, problem_numbers.start, problem_numbers.stop],
    )
    return [
        ProblemRow(
            number,
            name,
            topic_count,
            [from_record(ProblemTerm, record) for record in term_records],
            [from_record(TermLink, record) for record in link_records],
        )
        for number, name, topic_count, term_records, link_records in rows
    ]


def load_problem_coverage(
    database: Database, language: str, problem_numbers: range, version_id: int
) -> list[ProblemCoverageRow]:
    """Count the articles of `problem_numbers` in `language` by outlet and day, as `version_id` has those."""
    rows = database.fetch_rows(
        "SELECT number, outlet, day, count(*) FROM problem_articles JOIN scores USING (article_id) "
        f"WHERE {_NUMBER_RANGE_SQL} AND version_id = %s GROUP BY 1, 2, 3 ORDER BY 3, 2",
        [language, problem_numbers.start, problem_numbers.stop, version_id],
    )
    return list(map(ProblemCoverageRow._make, rows))


def list_closest_article_ids(database: Database, language: str, problem_number: int, limit: int) -> list[str]:
    """Return up to `limit` article ids of `problem_number` in `language`, by descending similarity to its terms."""
    return database.fetch_column(
        "SELECT article_id FROM problem_articles WHERE (language, number) = (%s, %s) "
        "ORDER BY closeness DESC, article_id LIMIT %s",
        [language, problem_number, limit],
    )


def load_key_nouns(database: Database, language: str) -> list[ProblemTerm]:
    """Return the classified nouns of the list of `language`, by descending article count."""
    rows = database.fetch_rows(
        "SELECT term, probability, articles FROM key_nouns WHERE language = %s ORDER BY articles DESC, term",
        [language],
    )
    return [ProblemTerm(*row) for row in rows]
