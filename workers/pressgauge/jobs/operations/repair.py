"""Repair of stored articles: restores the texts that worse copies replaced, and withdraws stored notices."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from more_itertools import chunked

from pressgauge.articles import Article
from pressgauge.crawler.page_processing import reextract_pages
from pressgauge.extraction import RejectedPage
from pressgauge.extraction.process_pool import ProcessPool
from pressgauge.jobs import indexing
from pressgauge.jobs.collecting.reextraction import iter_source_pages
from pressgauge.jobs.scoring import aggregates
from pressgauge.jobs.workspace import Workspace
from pressgauge.outcomes import OutcomeCode
from pressgauge.store import aliases, articles, notices, pages
from pressgauge.store.articles import StoredArticle
from pressgauge.store.database import Database
from pressgauge.store.notices import NoticeFindings
from pressgauge.text.notices import choose_best_revision
from pressgauge.text.revisions import is_stub_of

_BATCH_SIZE = 500


class RepairAction(StrEnum):
    """What a repair does to an article."""

    RESTORE_REVISION = "restore an earlier text"
    RESTORE_FROM_PAGE = "take the full text from the stored page"
    WITHDRAW_NOTICE = "drop a notice and fetch again"


@dataclass(frozen=True)
class Repair:
    """One action on the `stored` article."""

    action: RepairAction
    stored: StoredArticle
    replacement: Article | None = None  # None for WITHDRAW_NOTICE


@dataclass(frozen=True)
class RepairPlan:
    """The repairs that a workspace needs, and the evidence for its notices."""

    repairs: list[Repair]
    findings: NoticeFindings


def plan_repairs(workspace: Workspace) -> RepairPlan:
    """Return what `apply_repairs` would do to `workspace`, from its revisions and stored pages. Nothing changes."""
    database = workspace.database
    repairs_by_id = {repair.stored.id: repair for repair in _find_replaced_texts(database)}
    for repair in _check_stored_pages(workspace):
        repairs_by_id.setdefault(repair.stored.id, repair)
    findings = notices.find_notices(database, [], notices.list_suspect_ids(database))
    for stored in articles.load_articles(database, list(findings.article_ids)):
        repairs_by_id.setdefault(stored.id, Repair(RepairAction.WITHDRAW_NOTICE, stored))
    notice_ids = [repair.stored.id for repair in repairs_by_id.values() if not repair.replacement]
    findings.observations.update(notices.load_observations(database, notice_ids))
    return RepairPlan(
        sorted(repairs_by_id.values(), key=lambda repair: (repair.action, repair.stored.id)), findings
    )


def apply_repairs(workspace: Workspace, plan: RepairPlan) -> int:
    """Apply `plan`, except to the articles that have changed since it was made. Return the count of repairs.

    A restored text becomes a new revision. Labels stay.
    """
    database = workspace.database
    current_articles = set(articles.load_articles(database, [repair.stored.id for repair in plan.repairs]))
    repairs = [repair for repair in plan.repairs if repair.stored in current_articles]
    for batch in chunked((repair for repair in repairs if repair.replacement), _BATCH_SIZE):
        articles.save_articles_by_id(
            database, [(repair.stored.id, repair.replacement) for repair in batch if repair.replacement]
        )
    notice_ids = {repair.stored.id for repair in repairs if repair.action is RepairAction.WITHDRAW_NOTICE}
    notices.withdraw_notices(database, replace(plan.findings, article_ids=notice_ids))
    aggregates.update_aggregates(workspace)
    indexing.sync_index_if_built(workspace)
    return len(repairs)


def _find_replaced_texts(database: Database) -> Iterator[Repair]:
    shared_texts = notices.load_shared_revision_texts(database)
    for article_ids in chunked(articles.list_revised_ids(database), _BATCH_SIZE):
        for stored in articles.load_articles(database, article_ids):
            earlier_copies = [
                replace(stored.article, title=revision.title, text=revision.text)
                for revision in articles.load_earlier_revisions(database, stored.id)
            ]
            best = choose_best_revision(
                [*earlier_copies, stored.article], shared_texts[stored.article.source]
            )
            if best.text != stored.article.text:
                yield Repair(RepairAction.RESTORE_REVISION, stored, best)


def _check_stored_pages(workspace: Workspace) -> Iterator[Repair]:
    """Yield a repair for each article whose page, extracted again, is a notice or has far more text.

    A page that was fetched after its article was stored is no evidence against that article.
    """
    database = workspace.database
    settings = workspace.settings
    with ProcessPool() as pool:
        for source in settings.sources:
            for batch in iter_source_pages(workspace, source):
                results = reextract_pages(batch, source, settings.zone_info, pool)
                for page, result in zip(batch, results, strict=True):
                    article_id = aliases.find_article_id(database, page.url)
                    for stored in articles.load_articles(database, [article_id] if article_id else []):
                        if isinstance(result, RejectedPage):
                            is_notice = result.is_blocked or result.outcome.code is OutcomeCode.SITE_NOTICE
                            if is_notice and not pages.has_refetched_page(database, stored.id):
                                yield Repair(RepairAction.WITHDRAW_NOTICE, stored)
                        elif is_stub_of(stored.article.text, result[0].text):
                            replacement = replace(stored.article, title=result[0].title, text=result[0].text)
                            yield Repair(RepairAction.RESTORE_FROM_PAGE, stored, replacement)
