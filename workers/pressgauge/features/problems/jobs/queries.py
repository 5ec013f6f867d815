"""Reads the stored problem lists, and builds a saved search or a GraphML file from their problems."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from more_itertools import map_reduce, unique_everseen

from pressgauge import atomic_files
from pressgauge.analysis.problems import graphml, trend
from pressgauge.analysis.problems.datatypes import DetectionRun, Problem, ProblemList
from pressgauge.errors import UserError
from pressgauge.features.problems.store import lists
from pressgauge.jobs.results import saved_searches
from pressgauge.jobs.results.reading import require_active_version
from pressgauge.jobs.workspace import Workspace
from pressgauge.results import Result, quote_query_value
from pressgauge.store import results, scoring_versions

NO_PROBLEM_LIST_MESSAGE = "No social problems have been detected yet; run `pressgauge problems`."
_MAX_QUERY_TERMS = 5
_ALL_PROBLEM_NUMBERS = range(1, 2**31)


def count_problems_by_language(workspace: Workspace) -> dict[str, int]:
    """Return the number of problems in each language's list, starting with the language with most articles."""
    return lists.count_problems_by_language(workspace.database)


def load_problem_lists(
    workspace: Workspace, language: str | None = None, problem_numbers: range = _ALL_PROBLEM_NUMBERS
) -> list[ProblemList]:
    """Return the stored list of `language`, or of every language. The result is empty if there is none.

    Only the problems in `problem_numbers` are loaded. The largest problem is number 1.
    """
    database = workspace.database
    problem_lists = []
    with database.open_transaction():
        lists.lock_problem_lists(database)
        version_id = scoring_versions.load_active_state(database).version_id or 0
        for detection_run in lists.load_detection_runs(database).values():
            if language in (None, detection_run.language):
                coverage_by_number = map_reduce(
                    lists.load_problem_coverage(
                        database, detection_run.language, problem_numbers, version_id
                    ),
                    lambda row: row.problem_number,
                )
                problems = [
                    _build_problem(detection_run, row, coverage_by_number[row.number])
                    for row in lists.load_problem_rows(database, detection_run.language, problem_numbers)
                    if row.number in coverage_by_number
                ]
                problem_lists.append(ProblemList(detection_run, problems))
    return problem_lists


def load_problem(workspace: Workspace, reference: str) -> Problem:
    """Return the problem whose id, name or social term is `reference`. Raise UserError if there is none.

    A social term selects the largest of the problems in which it ranks highest.
    """
    problems = _load_all_problems(workspace)
    key = reference.strip().lower()
    exact_matches = [problem for problem in problems if key in (problem.id, problem.name)]
    term_matches = [problem for problem in problems if key in problem.social_terms]
    matches = exact_matches or sorted(term_matches, key=lambda problem: problem.social_terms.index(key))
    if not matches:
        raise UserError(f"There is no problem {reference!r}; copy an id from `pressgauge problems --last`.")
    return matches[0]


def load_typical_articles(workspace: Workspace, problem: Problem, limit: int) -> list[Result]:
    """Return up to `limit` articles that are most similar to the social terms of `problem`, without reprints."""
    version = require_active_version(workspace)
    problem_number = int(problem.id.rpartition("-")[2])
    article_ids = lists.list_closest_article_ids(
        workspace.database, problem.language, problem_number, 5 * limit
    )
    articles = results.load_results(workspace.database, version.id, version.settings, article_ids)
    return list(unique_everseen(articles, lambda article: article.story_id))[:limit]


def build_search_query(problem: Problem) -> str:
    """Return a query for the first social term of `problem` in a title, or one of the first two with another.

    A single term anywhere in the text matches too many articles.
    """
    terms = list(map(quote_query_value, problem.social_terms[:_MAX_QUERY_TERMS]))
    pair_clauses = [
        f"({term} AND ({' OR '.join(terms[index + 1 :])}))" for index, term in enumerate(terms[:-1][:2])
    ]
    return " OR ".join([f"title: {terms[0]}", *pair_clauses]) if pair_clauses else terms[0]


def save_problem_search(
    workspace: Workspace,
    reference: str,
    name: str | None = None,
    threshold: int = 1,
    *,
    replace: bool = False,
) -> tuple[str, str]:
    """Save a search for the social terms of the problem `reference`, and return its name and query.

    `name` defaults to the first social term. `threshold` is the daily number of matches that raises an alert.
    `replace` allows overwriting a search of the same name.
    """
    problem = load_problem(workspace, reference)
    name = name or re.sub(r"\W+", "_", problem.social_terms[0])[:50]
    query = build_search_query(problem)
    saved_searches.save_search(workspace, name, query, threshold, replace=replace)
    return name, query


def write_graphml(workspace: Workspace, output_path: Path, references: Sequence[str] = ()) -> int:
    """Write the term network of the problems in `references`, or of all, to `output_path`. Return their count."""
    selection = [load_problem(workspace, reference) for reference in references]
    problems = list(unique_everseen(selection or _load_all_problems(workspace), lambda problem: problem.id))
    with atomic_files.open_atomic(output_path) as file:
        graphml.write_term_graph(problems, file)
    return len(problems)


def _load_all_problems(workspace: Workspace) -> list[Problem]:
    if not (problem_lists := load_problem_lists(workspace)):
        raise UserError(NO_PROBLEM_LIST_MESSAGE)
    return [problem for problem_list in problem_lists for problem in problem_list.problems]


def _build_problem(
    detection_run: DetectionRun, row: lists.ProblemRow, coverage_rows: Sequence[lists.ProblemCoverageRow]
) -> Problem:
    counts_by_outlet: Counter[str] = Counter()
    counts_by_day: Counter[date] = Counter()
    for coverage in coverage_rows:
        counts_by_outlet[coverage.outlet] += coverage.article_count
        if coverage.day:
            counts_by_day[coverage.day] += coverage.article_count
    return Problem(
        id=f"{detection_run.language}-{row.number}",
        language=detection_run.language,
        name=row.name,
        article_count=counts_by_outlet.total(),
        social_terms=[term.term for term in row.terms if term.is_social],
        event_terms=[term.term for term in row.terms if not term.is_social],
        topic_count=row.topic_count,
        outlets=dict(counts_by_outlet.most_common()),
        days={day.isoformat(): count for day, count in counts_by_day.items()},
        trend=trend.classify_trend(counts_by_day, detection_run.recent_from, detection_run.recent_share),
        terms=row.terms,
        links=row.links,
    )
