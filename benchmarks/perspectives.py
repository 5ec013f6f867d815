"""Runs the paper's evaluation of perspectives, and measures the speed of their queries.

    python benchmarks/perspectives.py evaluate en|ru CORPUS NEWS...
    python benchmarks/perspectives.py speed WORKSPACE

The topic count, the domains and the threshold below were fixed before the first run. `speed` permanently copies the
workspace's articles up to 100,000, so run it on a disposable copy of the demo.
"""

import re
import sys
import timeit
from datetime import date
from pathlib import Path
from statistics import median
from zoneinfo import ZoneInfo

from pressgauge.analysis.perspectives import domains, lexicon
from pressgauge.analysis.perspectives.model import fit_perspective_model
from pressgauge.analysis.topics.fit import fit
from pressgauge.analysis.topics.topic_names import build_topic_name
from pressgauge.articles import Article, Period
from pressgauge.config.topics import TopicSettings
from pressgauge.features.perspectives.demo import seed_demo
from pressgauge.features.perspectives.jobs import queries
from pressgauge.importers.file_import import ArticleRow, read_articles
from pressgauge.jobs.workspace import Workspace
from pressgauge.store.database import Database
from pressgauge.text.lemmas import lemmatize

TOPIC_COUNT = 100
MIN_TERM_OCCURRENCES = 2
# By language and domain: whether a document of the specialized corpus belongs to the domain.
DOMAIN_PREDICATES = {
    "en": {
        "baseball": lambda document: document.section == "baseball",
        "neural networks": lambda document: document.section == "neural_network",
    },
    "ru": {  # the state programs have no sections
        "health": lambda document: len(re.findall("здравоохран|медицин", document.text.lower())) >= 5,
        "transport": lambda document: len(re.findall("транспорт|дорог|дорож", document.text.lower())) >= 5,
    },
}
MIN_ARTICLE_COUNT = 100_000
ID_COLUMN_BY_TABLE = {
    "articles": "id",
    "terms": "article_id",
    "scores": "article_id",
    "perspective_members": "article_id",
}


def load_lemmatized_articles(paths: list[str], language: str) -> tuple[list[Article], list[str]]:
    """Return the articles in the files `paths`, and their lemma streams in `language`."""
    rows = (row for path in paths for row in read_articles(Path(path), ZoneInfo("UTC")))
    articles = [row.article for row in rows if isinstance(row, ArticleRow)]
    return articles, lemmatize([f"{article.title}\n{article.text}" for article in articles], language)


def evaluate_domains(language: str, corpus_path: str, *news_paths: str) -> None:
    """Fit a perspective from `corpus_path` and a general model to `news_paths`, and print each domain's metrics."""
    documents, document_streams = load_lemmatized_articles([corpus_path], language)
    articles, news_streams = load_lemmatized_articles(list(news_paths), language)
    settings = TopicSettings(count=TOPIC_COUNT)
    general_model = fit(news_streams, settings, [article.source for article in articles]).model
    boilerplate_keys = general_model.vocabulary.boilerplate_keys
    candidate_terms = lexicon.extract_candidate_terms(document_streams, language)
    terms = lexicon.classify_terms(candidate_terms, [], news_streams, boilerplate_keys)
    included_keys = [term.key for term in terms if term.is_included]
    perspective = fit_perspective_model(included_keys, news_streams, settings, boilerplate_keys)
    print(
        f"{len(news_streams):,} articles; {len(included_keys):,} terms, "
        f"{len(perspective.topic_model.vocabulary.terms):,} in the news"
    )
    variants = {
        "perspective": (perspective.topic_model, perspective.compute_memberships(news_streams)),
        "perspective, by θ alone": (
            perspective.topic_model,
            domains.compute_general_memberships(perspective.topic_model, news_streams),
        ),
        "general": (general_model, domains.compute_general_memberships(general_model, news_streams)),
    }
    for domain, is_in_domain in DOMAIN_PREDICATES[language].items():
        domain_streams = [
            stream
            for document, stream in zip(documents, document_streams, strict=True)
            if is_in_domain(document)
        ]
        domain_terms = domains.select_domain_terms(terms, domain_streams)
        top_terms = ", ".join(term.key for term in domain_terms[:12])
        print(f"{domain}: {len(domain_streams)} documents, {len(domain_terms)} terms: {top_terms}")
        occurrence_counts = domains.count_term_occurrences(domain_terms, news_streams, boilerplate_keys)
        for variant, (topic_model, memberships) in variants.items():
            evaluation = domains.evaluate_topics(memberships, occurrence_counts, MIN_TERM_OCCURRENCES)
            top_words = topic_model.top_words(10)
            top_topics = "; ".join(
                build_topic_name(top_words[usage.topic_number - 1]) for usage in evaluation.topics[:3]
            )
            print(
                f"  {variant}: inter {evaluation.inter_topic_std:.3f}, intra {evaluation.intra_topic_std:.3f}, "
                f"{len(evaluation.topics)} topics, {memberships.nnz:,} memberships; {top_topics}"
            )


def duplicate_articles(database: Database) -> int:
    """Copy the articles in `database` until there are at least `MIN_ARTICLE_COUNT`. Return the new count."""
    copy_count = MIN_ARTICLE_COUNT // database.fetch_value("SELECT count(*) FROM articles")
    for table, id_column in ID_COLUMN_BY_TABLE.items():
        database.execute(
            f"INSERT INTO {table} SELECT (jsonb_populate_record(original, jsonb_build_object("
            f"'{id_column}', left(md5({id_column} || copy), 16)))).* "
            f"FROM {table} original, generate_series(1, {copy_count}) copy"
        )
        database.execute(f"VACUUM ANALYZE {table}")
    return database.fetch_value("SELECT count(*) FROM articles")


def measure_speed(workspace_directory: str) -> None:
    """Enlarge the demo in `workspace_directory`, and print the median duration of each query on its perspective."""
    with Workspace(Path(workspace_directory)) as workspace:
        seed_demo(workspace)
        name = queries.list_perspectives(workspace)[0].name
        article_count = duplicate_articles(workspace.database)
        week = Period(date(2017, 3, 1), date(2017, 3, 7))
        largest_topic = queries.list_topic_coverage(workspace, name)[0]
        issue_id = queries.load_topic_breakdown(workspace, name, largest_topic.number).issues[0].id
        print(f"{article_count:,} articles, {largest_topic.article_count:,} in the topic")
        query_by_label = {
            "index": lambda: queries.list_topic_coverage(workspace, name),
            "index of a week": lambda: queries.list_topic_coverage(workspace, name, week),
            "package": lambda: queries.load_topic_breakdown(workspace, name, largest_topic.number),
            "articles of a pair": lambda: queries.load_topic_articles(
                workspace, name, largest_topic.number, issue=issue_id
            ),
            "whole map": lambda: queries.list_topic_issues(workspace, name),
        }
        for label, run_query in query_by_label.items():
            print(f"{label}: {1000 * median(timeit.repeat(run_query, number=1, repeat=7)):.0f} ms")


if __name__ == "__main__":
    {"evaluate": evaluate_domains, "speed": measure_speed}[sys.argv[1]](*sys.argv[2:])
