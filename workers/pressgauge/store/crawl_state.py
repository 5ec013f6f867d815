"""The crawler's persistent state: fetch records in the `visits` table, and cached link sources in `listings`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pressgauge.articles import Article, CachedLinkSource, FetchRecord, SavedBatch, StoredPage, hash_strings
from pressgauge.store.crawled_pages import save_crawled_pages
from pressgauge.store.database import Database
from pressgauge.store.fetch_records import list_retry_urls, load_fetch_records


@dataclass(frozen=True)
class PostgresCrawlState:
    """The implementation of `crawler.state.CrawlState` for a workspace's database."""

    database: Database

    def load_fetch_records(self, urls: Sequence[str]) -> dict[str, FetchRecord]:
        """Return the record of each of `urls` that has one, keyed by the URL as passed."""
        return load_fetch_records(self.database, urls)

    def save_batch(
        self, articles: Sequence[Article], fetch_records: Sequence[FetchRecord], pages: Sequence[StoredPage]
    ) -> SavedBatch:
        """Save `articles`, `fetch_records` and `pages` in one transaction, except notices and worse copies.

        Return what was saved. Its `new_count` is net of the articles that were withdrawn as notices.
        """
        saved = save_crawled_pages(self.database, articles, fetch_records, pages)
        return SavedBatch(max(0, saved.save_counts.new_count - saved.withdrawn_count), saved.fetch_records)

    def cancel_operation(self) -> None:
        """Cancel the running statement, so that the method that waits for it raises. Any thread may call this."""
        self.database.cancel_statement()

    def load_cached_link_source(self, source_url: str, url: str) -> CachedLinkSource | None:
        """Return the response from `url` that was cached for the source at `source_url`, or None."""
        query = "SELECT etag, last_modified, packed FROM listings WHERE home = %s AND id = %s"
        rows = self.database.fetch_rows(query, [source_url, hash_strings(url)])
        if not rows:
            return None
        etag, last_modified, compressed_body = rows[0]
        return CachedLinkSource(etag, last_modified, bytes(compressed_body))

    def cache_link_source(self, source_url: str, url: str, link_source: CachedLinkSource) -> None:
        """Cache `link_source` as the response from `url` for the source at `source_url`."""
        row = (
            source_url,
            hash_strings(url),
            link_source.etag,
            link_source.last_modified,
            link_source.compressed_body,
            datetime.now(UTC),
        )
        self.database.upsert_rows(
            "listings", ["home", "id"], ["etag", "last_modified", "packed", "read_at"], [row]
        )

    def list_retry_urls(self, source_url: str) -> list[str]:
        """Return the URLs of `source_url`, dated or not, that are marked for a retry and have not expired."""
        return list_retry_urls(self.database, source_url)

    def list_engagement_refresh_urls(self, source_url: str) -> list[str]:
        """Return the article URLs of `source_url` that turned 7 or 30 days old since their last fetch.

        Articles older than 60 days are no longer refreshed.
        """
        return self.database.fetch_column(
            """
            SELECT articles.url FROM articles JOIN visits USING (id)
            WHERE home = %s AND published_at > now() - interval '60 days' AND EXISTS (
                SELECT FROM unnest(ARRAY[interval '7 days', interval '30 days']) age
                WHERE published_at + age BETWEEN visited_at AND now()
            ) ORDER BY published_at
            """,
            [source_url],
        )
