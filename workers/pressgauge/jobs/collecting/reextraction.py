"""Re-extraction of stored pages with a source's current rules, without fetching them."""

from collections import Counter
from collections.abc import Iterator

from pressgauge.articles import StoredPage
from pressgauge.config.sources import SourceSettings
from pressgauge.crawler.page_processing import reextract_pages
from pressgauge.errors import UserError
from pressgauge.extraction import RejectedPage
from pressgauge.extraction.process_pool import ProcessPool
from pressgauge.jobs.collecting import sources
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import pages
from pressgauge.store.articles import SaveCounts
from pressgauge.store.crawled_pages import save_crawled_pages


def reextract_source(workspace: Workspace, name_or_url: str) -> tuple[SaveCounts, Counter[str]]:
    """Extract the stored pages of the sources with `name_or_url` again, and save their articles.

    Return the save counts, and the number of rejected pages by reason. An article whose page is now rejected, or gives
    a worse copy, stays unchanged, and an edited one keeps its date.
    Raise UserError if there is no such source, or it has no stored page.
    """
    database = workspace.database
    settings = workspace.settings
    save_counts = SaveCounts()
    skip_counts = Counter[str]()
    with ProcessPool() as pool:
        for source in sources.require_sources(settings.sources, name_or_url):
            for batch in iter_source_pages(workspace, source):
                results = list(reextract_pages(batch, source, settings.zone_info, pool))
                skip_counts.update(result.reason for result in results if isinstance(result, RejectedPage))
                successes = [result for result in results if not isinstance(result, RejectedPage)]
                saved = save_crawled_pages(
                    database,
                    [article for article, _ in successes],
                    [record for _, record in successes],
                    [],
                    may_change_date=lambda article_id: not pages.has_refetched_page(database, article_id),
                    is_fetched=False,
                )
                save_counts += saved.save_counts
                skip_counts.update(
                    str(record.outcome) for record in saved.fetch_records if not record.is_stored
                )
    if save_counts == SaveCounts() and not skip_counts:
        raise UserError(
            f"No page of {name_or_url} is stored (keep_pages_days is {settings.crawling.keep_pages_days}); "
            "`pressgauge run` fetches again the pages that a rule failed on."
        )
    return save_counts, skip_counts


def iter_source_pages(workspace: Workspace, source: SourceSettings) -> Iterator[list[StoredPage]]:
    """Yield batches of the stored pages of `source`."""
    # An outlet's other sources share its name, but have their own rules.
    sibling_urls = [
        sibling.url
        for sibling in workspace.settings.sources
        if sibling.name == source.name and sibling != source
    ]
    return pages.iter_page_batches(workspace.database, source.name, source.url, sibling_urls)
