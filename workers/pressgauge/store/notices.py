"""The notices of each source: the evidence for them in stored articles, and the `notices` table of known ones."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from more_itertools import map_reduce

from pressgauge.articles import Article, compute_url_id, list_url_ids, remove_session_id
from pressgauge.outcomes import OutcomeCode
from pressgauge.store import aliases, removal
from pressgauge.store.aliases import AliasKind
from pressgauge.store.articles import load_articles
from pressgauge.store.database import Database
from pressgauge.text.aliases import compute_text_hash
from pressgauge.text.notices import Observation, find_real_articles, is_notice

type NoticeKey = tuple[str, str]  # a source name, and the hash of a text or the id of a redirect target


@dataclass
class NoticeFindings:
    """What the evidence shows to be notices."""

    observations: set[Observation] = field(default_factory=set)  # new and stored ones
    article_ids: set[str] = field(default_factory=set)  # stored articles to withdraw
    alias_ids: set[str] = field(default_factory=set)  # stored aliases to withdraw
    # The notices to remember, each with the ids of the URLs under which it is a real article.
    real_ids_by_key: dict[NoticeKey, set[str]] = field(default_factory=dict)


def find_notices(
    database: Database, observations: Sequence[Observation], article_ids: Collection[str] = ()
) -> NoticeFindings:
    """Return the notices among `observations`, `article_ids`, and the articles with an observed text or target."""
    texts_by_hash = {compute_text_hash(item.article.text): item.article.text for item in observations}
    candidate_ids = {
        *article_ids,
        *(article_id for article_id, _ in aliases.load_articles_by_text(database, texts_by_hash)),
        *(_compute_target_id(item.article) for item in observations if item.is_redirect),
    }
    ids_by_observation = load_observations(database, candidate_ids)
    groups = _group_observations([*ids_by_observation, *observations])
    findings = NoticeFindings(real_ids_by_key=_load_known_notices(database, groups.keys()))
    kept_ids: set[str] = set()
    for key, group in groups.items():
        if key not in findings.real_ids_by_key:
            if not is_notice(group):
                continue
            findings.real_ids_by_key[key] = set(map(_compute_target_id, find_real_articles(group)))
        for item in group:
            is_real = _compute_target_id(item.article) in findings.real_ids_by_key[key]
            if item.is_redirect or not is_real:
                findings.observations.add(item)
            if article_id := ids_by_observation.get(item):
                (kept_ids if is_real else findings.article_ids).add(article_id)
                if item in findings.observations:
                    findings.alias_ids.add(list_url_ids(item.url)[-1])
    findings.article_ids -= kept_ids
    # An article whose own URL once had a longer text must get it back, and not be deleted.
    findings.article_ids -= set(
        database.fetch_column(
            "SELECT id FROM articles JOIN revisions ON article_id = id "
            "WHERE id = ANY(%s) AND length(revisions.text) > length(articles.text) "
            "AND NOT EXISTS (SELECT FROM aliases WHERE aliases.article_id = articles.id AND kind = %s)",
            [list(findings.article_ids), AliasKind.ORIGIN.value],
        )
    )
    return findings


def load_observations(database: Database, article_ids: Collection[str]) -> dict[Observation, str]:
    """Return the requests that gave those of `article_ids` that were crawled, each with its article's id."""
    crawled_ids = database.fetch_column(
        "SELECT id FROM visits WHERE id = ANY(%s) AND outcome = %s",
        [list(article_ids), OutcomeCode.STORED.value],
    )
    aliases_by_article = map_reduce(
        aliases.load_aliases(database, crawled_ids), lambda alias: alias.article_id
    )
    ids_by_observation = {}
    for stored in load_articles(database, crawled_ids):
        article_aliases = aliases_by_article.get(stored.id, [])
        if all(alias.kind is not AliasKind.ORIGIN for alias in article_aliases):
            ids_by_observation[Observation(stored.article.url or "", stored.article)] = stored.id
        for alias in article_aliases:
            if alias.kind is AliasKind.COPY:
                ids_by_observation[Observation(alias.url, replace(stored.article, url=alias.url))] = stored.id
            elif alias.kind is not AliasKind.TARGET:
                ids_by_observation[Observation(alias.url, stored.article)] = stored.id
    return ids_by_observation


def withdraw_notices(database: Database, findings: NoticeFindings) -> list[str]:
    """Remember the notices in `findings`, delete their stored copies, and mark the URLs that gave them for a retry.

    Return those URLs. Call this outside a transaction, since it may wait for a model to be built.
    """
    with removal.open_withdrawal(database, sorted(findings.article_ids)) as url_ids:
        for (source, key), real_ids in sorted(findings.real_ids_by_key.items()):
            database.execute(
                "INSERT INTO notices VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
                [source, key, sorted(real_ids)],
            )
        url_ids += database.fetch_column(
            "DELETE FROM aliases WHERE id = ANY(%s) RETURNING id", [list(findings.alias_ids)]
        )
        # The record of a target that no link source lists would be retried for nothing.
        database.execute(
            "DELETE FROM visits WHERE id = ANY(%s) AND id <> ALL(%s)",
            [url_ids, [url_id for item in findings.observations for url_id in list_url_ids(item.url)]],
        )
        return database.fetch_column(
            "UPDATE visits SET outcome = %s, retry = true, stored_as = NULL, failed_since = now()::date "
            "WHERE id = ANY(%s) AND outcome = %s RETURNING url",
            [OutcomeCode.SITE_NOTICE.value, url_ids, OutcomeCode.STORED.value],
        )


def list_suspect_ids(database: Database) -> list[str]:
    """Return the ids of the crawled articles that share a text within their source, or have several aliases."""
    return database.fetch_column(
        "SELECT unnest(array_agg(id)) FROM articles JOIN visits USING (id) WHERE text <> '' "
        "GROUP BY articles.source, md5(text) HAVING count(*) > 1 "
        "UNION SELECT article_id FROM aliases GROUP BY article_id HAVING count(*) > 1"
    )


def load_shared_revision_texts(database: Database) -> defaultdict[str, set[str]]:
    """Return, by source, the texts that are a revision of an edited article, and also a notice or another article's."""
    rows = database.fetch_rows("""
        WITH copies AS (
            SELECT id, source, revisions.text FROM revisions JOIN articles ON id = article_id
            UNION ALL SELECT id, source, text FROM articles WHERE revision > 1
        )
        SELECT source, min(text) FROM copies GROUP BY source, md5(text) HAVING count(DISTINCT id) > 1
        UNION SELECT source, text FROM copies WHERE EXISTS (
            SELECT FROM articles WHERE md5(articles.text)::uuid = md5(copies.text)::uuid AND articles.text <> ''
            AND articles.source = copies.source AND articles.id <> copies.id
        ) OR (source, md5(text)) IN (SELECT source, key FROM notices)
    """)
    texts_by_source = defaultdict[str, set[str]](set)
    for source, text in rows:
        texts_by_source[source].add(text)
    return texts_by_source


def _group_observations(observations: Sequence[Observation]) -> dict[NoticeKey, list[Observation]]:
    groups = map_reduce(
        observations, lambda item: (item.article.source, compute_text_hash(item.article.text))
    )
    target_keys = {_get_target_key(item) for item in observations if item.is_redirect}
    return groups | map_reduce(
        (item for item in observations if _get_target_key(item) in target_keys), _get_target_key
    )


def _load_known_notices(database: Database, keys: Collection[NoticeKey]) -> dict[NoticeKey, set[str]]:
    rows = database.fetch_rows(
        "SELECT source, key, real_ids FROM notices WHERE key = ANY(%s)", [[key for _, key in keys]]
    )
    return {(source, key): set(real_ids) for source, key, real_ids in rows}


def _get_target_key(observation: Observation) -> NoticeKey:
    return observation.article.source, _compute_target_id(observation.article)


def _compute_target_id(article: Article) -> str:
    return compute_url_id(remove_session_id(article.url or ""))
