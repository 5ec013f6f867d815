"""Saving of crawled pages, after deciding which are articles, aliases, notices or worse copies."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import timedelta

from more_itertools import map_reduce

from pressgauge.articles import Article, FetchRecord, StoredPage, list_url_ids, normalize_url
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.store import aliases, fetch_records, notices, skips
from pressgauge.store.articles import SaveCounts, load_articles_until, save_articles_by_id
from pressgauge.store.database import Database
from pressgauge.store.identity import ArticleResolver, Resolution
from pressgauge.store.pages import save_pages
from pressgauge.text.notices import Observation
from pressgauge.text.teasers import find_teasers, may_be_teaser

# Teasers are recognized among this many articles of their source, the last of them this much later.
_TEASER_CONTEXT_SIZE = 200
_TEASER_CONTEXT_MARGIN = timedelta(days=1)


@dataclass(frozen=True)
class SavedPages:
    """The result of `save_crawled_pages`."""

    save_counts: SaveCounts  # without the notices and the worse copies
    withdrawn_count: int  # articles that turned out to be notices
    fetch_records: list[FetchRecord]  # final; includes those of the withdrawn articles


def save_crawled_pages(
    database: Database,
    articles: Sequence[Article],
    records: Sequence[FetchRecord],
    pages: Sequence[StoredPage],
    *,
    may_change_date: Callable[[str], bool] = lambda _: False,
    is_fetched: bool = True,
) -> SavedPages:
    """Save `articles` with their fetch `records` and `pages` in one transaction, after withdrawing stored notices.

    A stored article keeps its date unless `may_change_date` accepts its id. `is_fetched` is false for pages that
    were only extracted again, whose records replace only those of skipped pages.
    """
    observations = list(_pair_with_requests(articles, records))
    with ExitStack() as stack:
        # Two crawls of one outlet would each miss the other's copy of a text.
        for source in sorted({article.source for article in articles}):
            stack.enter_context(database.acquire_lock(f"saving pages of {source}"))
        # Posts have no records: they come from a feed, and may repeat a text.
        findings = notices.find_notices(database, observations if records else [])
        withdrawn_urls = notices.withdraw_notices(database, findings) if findings.observations else []
        stack.enter_context(database.open_transaction())

        real_observations = [item for item in observations if item not in findings.observations]
        resolver = ArticleResolver(
            database,
            [item.article for item in real_observations],
            listed_urls=[item.url for item in real_observations if item.is_redirect],
            match_headlines=True,
        )
        resolutions = {
            item: resolver.resolve_article(item.article, item.url if item.is_redirect else None)
            for item in real_observations
        }
        resolver.save_aliases()
        save_counts = _save_resolutions(database, list(resolutions.values()), may_change_date)
        teaser_ids = _find_teaser_ids(database, list(resolutions.values()) if records else [])
        final_records = _finalize_records(database, records, observations, resolutions, teaser_ids)
        _save_records(database, final_records, is_fetched=is_fetched)
        fetch_records.mark_for_retry(database, sorted(teaser_ids))
        save_pages(database, _select_pages(database, pages, observations, resolutions))
    final_urls = {record.url for record in records}
    withdrawn_records = fetch_records.load_fetch_records(
        database, [url for url in withdrawn_urls if url not in final_urls]
    )
    return SavedPages(save_counts, len(findings.article_ids), [*final_records, *withdrawn_records.values()])


def _pair_with_requests(articles: Sequence[Article], records: Sequence[FetchRecord]) -> Iterator[Observation]:
    """Yield each of `articles` with the URL that was requested for it, according to `records`."""
    redirects_by_target = map_reduce(
        (record for record in records if record.is_stored and record.article_url),
        lambda record: normalize_url(record.article_url or ""),
    )
    last_articles = {}
    for article in articles:
        target = normalize_url(article.url or "")
        last_articles[target] = article
        redirects = redirects_by_target.get(target)
        yield Observation(redirects.pop(0).url if redirects else article.url or "", article)
    for target, article in last_articles.items():
        yield from (Observation(record.url, article) for record in redirects_by_target.get(target, []))


def _save_resolutions(
    database: Database, resolutions: Sequence[Resolution], may_change_date: Callable[[str], bool]
) -> SaveCounts:
    rows_by_code = map_reduce(
        resolutions, lambda item: item.code, lambda item: (item.article_id, _keep_date(item, may_change_date))
    )
    worse_rows = rows_by_code.pop(OutcomeCode.WORSE_COPY, [])
    save_counts = save_articles_by_id(database, [row for rows in rows_by_code.values() for row in rows])
    if worse_rows:  # only for their counters
        save_articles_by_id(database, worse_rows)
    return save_counts


def _keep_date(resolution: Resolution, may_change_date: Callable[[str], bool]) -> Article:
    """An edited page often states the time of the edit as its date."""
    previous = resolution.previous
    if previous and previous.published_at and not may_change_date(resolution.article_id):
        return replace(resolution.article, published_at=None, date_from=None)
    return resolution.article


def _find_teaser_ids(database: Database, resolutions: Sequence[Resolution]) -> set[str]:
    """Return the ids of the undeclared teasers among `resolutions`, and of the earlier ones that they reveal."""
    saved = [item for item in resolutions if item.code is OutcomeCode.STORED]
    teaser_ids = set[str]()
    dates_by_source = map_reduce(
        (item.article for item in saved if may_be_teaser(item.article) and item.article.published_at),
        lambda article: article.source,
        lambda article: article.published_at,
    )
    for source, dates in dates_by_source.items():
        latest = max(filter(None, dates)) + _TEASER_CONTEXT_MARGIN
        nearby = load_articles_until(database, source, latest, _TEASER_CONTEXT_SIZE)
        teasers = set(find_teasers([stored.article for stored in nearby]))
        teaser_ids.update(stored.id for stored in nearby if stored.article in teasers)
    return teaser_ids


def _finalize_records(
    database: Database,
    records: Sequence[FetchRecord],
    observations: Sequence[Observation],
    resolutions: dict[Observation, Resolution],
    teaser_ids: set[str],
) -> list[FetchRecord]:
    """Return `records` with the outcomes in `resolutions`, and a retry for `teaser_ids`.

    An observation without a resolution is a notice.
    """
    observations_by_url = {normalize_url(item.url): item for item in observations}
    target_urls = {normalize_url(item.article.url or "") for item in observations}
    stored_target_urls = {
        normalize_url(item.article.url or "")
        for item, resolution in resolutions.items()
        if resolution.code is OutcomeCode.STORED
    }
    previous_records = fetch_records.load_fetch_records(
        database, [record.url for record in records if record.is_stored]
    )
    final_records = []
    for record in records:
        url = normalize_url(record.url)
        observation = observations_by_url.get(url)
        if not record.is_stored or not observation:
            # A refused redirect target gets no record, so that it is fetched once it is listed itself.
            if not record.is_stored or url in stored_target_urls or url not in target_urls:
                final_records.append(record)
            continue
        resolution = resolutions.get(observation)
        previous_record = previous_records.get(record.url)
        if previous_record and previous_record.is_stored:
            if not resolution:  # the edit that was announced stays due, until the notice is gone
                final_records.append(replace(previous_record, outcome=Outcome(OutcomeCode.WORSE_COPY)))
                continue
            if resolution.previous:
                modified_at = max(
                    filter(None, [record.modified_at, previous_record.modified_at]), default=None
                )
                record = replace(record, day=previous_record.day or record.day, modified_at=modified_at)
        if not resolution:
            # The notice's own date says nothing of the article.
            day = None if observation.article.has_page_date and observation.is_redirect else record.day
            outcome = Outcome(OutcomeCode.SITE_NOTICE)
            final_records.append(
                replace(record, outcome=outcome, day=day, should_retry=True, article_url=None)
            )
        elif resolution.code is OutcomeCode.STORED:
            stored_url = resolution.previous.url if resolution.previous else resolution.article.url
            is_own_url = list_url_ids(stored_url or "")[-1] == list_url_ids(record.url)[-1]
            should_retry = (
                record.should_retry
                or resolution.article_id in teaser_ids
                or _is_same_teaser(resolution, previous_record)
            )
            final_records.append(
                replace(record, article_url=None if is_own_url else stored_url, should_retry=should_retry)
            )
        else:
            # A worse copy leaves the stored article as it was, which may be a teaser.
            should_retry = bool(
                previous_record and previous_record.is_stored and previous_record.should_retry
            )
            final_records.append(
                replace(record, outcome=Outcome(resolution.code), should_retry=should_retry, article_url=None)
            )
    return final_records


def _is_same_teaser(resolution: Resolution, previous_record: FetchRecord | None) -> bool:
    """An undeclared teaser stays one while its text is unchanged, though the others that revealed it are gone."""
    article, previous = resolution.article, resolution.previous
    was_teaser = bool(previous_record and previous_record.is_stored and previous_record.should_retry)
    return was_teaser and not article.is_teaser and previous is not None and previous.text == article.text


def _save_records(database: Database, records: Sequence[FetchRecord], *, is_fetched: bool) -> None:
    """A worse copy's URL still has its article, so its record says STORED, and `skips` holds the refusal."""
    worse_records = [record for record in records if record.outcome.code is OutcomeCode.WORSE_COPY]
    skips.delete_item_skips(database, [(record.source, record.url) for record in records if record.is_stored])
    for record in worse_records:
        skips.save_skips(database, record.source, {record.url: str(record.outcome)})
    fetch_records.save_fetch_records(
        database,
        [
            replace(record, outcome=Outcome(OutcomeCode.STORED)) if record in worse_records else record
            for record in records
        ],
        may_update_stored=is_fetched,
    )


def _select_pages(
    database: Database,
    pages: Sequence[StoredPage],
    observations: Sequence[Observation],
    resolutions: dict[Observation, Resolution],
) -> dict[str, StoredPage]:
    """Return the `pages` to keep, by article id. A page that gave no article never replaces one that did."""
    extracted_urls = {normalize_url(item.article.url or "") for item in observations}
    ids_by_url = {
        normalize_url(item.article.url or ""): resolution.article_id
        for item, resolution in resolutions.items()
        if resolution.code is OutcomeCode.STORED
    }
    pages_by_id = {}
    for page in pages:
        url = normalize_url(page.url)
        if url in ids_by_url:
            pages_by_id[ids_by_url[url]] = page
        elif url not in extracted_urls and not aliases.find_article_id(database, page.url):
            pages_by_id[list_url_ids(page.url)[-1]] = page
    return pages_by_id
