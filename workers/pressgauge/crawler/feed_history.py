"""The items of a feed's consecutive readings. While readings overlap, the feed has dropped no item unseen."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from pressgauge.articles import normalize_url
from pressgauge.crawler.link_sources import LinkEntry, LinkSource
from pressgauge.crawler.listing_coverage import MIN_TRUNCATED_ITEM_COUNT, Listing, find_run_start

_MAX_DROPPED_ITEMS = 2000
_MAX_DROPPED_ITEM_AGE = timedelta(days=7)  # relative to the newest item


def select_run(items: Sequence[LinkEntry]) -> list[LinkEntry]:
    """Return the `items` of a feed without those that their dates show to be pinned."""
    timestamps = [item.effective_date.at for item in items if item.effective_date]
    if not timestamps:
        return list(items)
    run_start = find_run_start(timestamps)
    return [item for item in items if not item.effective_date or item.effective_date.at >= run_start]


def find_start_day(items: Sequence[LinkEntry]) -> date | None:
    """Return the day on which the run of `items` ends, or None if they have no dates."""
    return min((item.effective_date.day for item in select_run(items) if item.effective_date), default=None)


@dataclass(frozen=True)
class FeedHistory:
    """A feed's last reading and what it has dropped. It is stored as JSON, with the field names as keys."""

    items: tuple[LinkEntry, ...]  # of the last reading, in document order
    dropped_items: tuple[LinkEntry, ...]  # most recently dropped first
    start_day: date  # every item after this day is in `items` or `dropped_items`

    def overlaps_items(self, items: Sequence[LinkEntry]) -> bool:
        """Return whether `items`, a later reading, continue this one. A pinned item is no evidence of that."""
        old_urls, new_urls = _list_urls(self.items), _list_urls(items)
        if set(old_urls) <= set(new_urls) or not new_urls:
            return True
        shared_urls = set(old_urls).intersection(_list_urls(select_run(items)))
        # When a feed drops items, those that it keeps move to another index, unless they are pinned.
        unmoved_urls = {old for old, new in zip(old_urls, new_urls, strict=False) if old == new}
        return bool(shared_urls - unmoved_urls) or len(unmoved_urls) > len(new_urls) / 2


def extend_history(history: FeedHistory | None, items: Sequence[LinkEntry], today: date) -> FeedHistory:
    """Return `history`, None for a first reading, with the reading of `items` on `today` added."""
    start_day = find_start_day(items) or (today if items else date.min)
    current_items = tuple(replace(item, title="", html="") for item in items)
    if history and not items:  # the next reading is compared with the last one that had items
        return history
    if not history or (not history.items and len(items) >= MIN_TRUNCATED_ITEM_COUNT):
        return FeedHistory(current_items, (), start_day)
    current_urls = set(_list_urls(items))
    dropped_items = [
        item for item in history.items + history.dropped_items if normalize_url(item.url) not in current_urls
    ]
    if history.overlaps_items(items):
        is_unchanged = current_urls == set(_list_urls(history.items))
        start_day = history.start_day if is_unchanged else min(start_day, history.start_day)
    newest_day = max((item.effective_date.day for item in items if item.effective_date), default=today)
    retained_items: list[LinkEntry] = []
    for item in dropped_items:
        day = item.effective_date.day if item.effective_date else None
        if len(retained_items) < _MAX_DROPPED_ITEMS and (
            not day or newest_day - day <= _MAX_DROPPED_ITEM_AGE
        ):
            retained_items.append(item)
        else:
            start_day = max(start_day, day or today - _MAX_DROPPED_ITEM_AGE)
    return FeedHistory(current_items, tuple(retained_items), start_day)


@dataclass
class Feed:
    """The feed at `url` in a crawl on `today`."""

    url: str
    previous_history: FeedHistory | None
    today: date
    items: list[LinkEntry] = field(default_factory=list)  # of all pages that were read
    next_page: LinkEntry | None = None
    listing: Listing = field(default_factory=Listing)

    @property
    def history(self) -> FeedHistory:
        """The history that includes this reading."""
        return extend_history(self.previous_history, self.items, self.today)

    @property
    def gap_day(self) -> date | None:
        """The day from which the feed may have dropped items since its last reading, or None if the two overlap."""
        history = self.previous_history
        if not history or history.overlaps_items(self.items):
            return None
        return max(
            (item.effective_date.day for item in history.items if item.effective_date), default=self.today
        )

    def mark_late_items(self, items: Sequence[LinkEntry], first_day: date | None) -> list[LinkEntry]:
        """Return `items`, with `is_late` set on those before `first_day` that are newer than the last reading."""
        previous_items = self.previous_history.items if self.previous_history else ()
        newest_at = max(
            (item.effective_date.at for item in previous_items if item.effective_date), default=None
        )
        if not (newest_at and first_day):
            return list(items)
        return [
            replace(item, is_late=item.published.at > newest_at and item.published.day < first_day)
            if item.published
            else item
            for item in items
        ]

    def add_page(self, page: LinkSource) -> None:
        """Add `page`, the feed's first or next page, to `items` and `listing`."""
        self.items += page.pages
        self.next_page = page.next_page
        history = self.history
        listed_items = history.items + history.dropped_items
        self.listing.urls.update(_list_urls(listed_items))
        self.listing.update_newest_date(listed_items)
        self.listing.start_day = history.start_day
        self.listing.is_short = len(listed_items) < MIN_TRUNCATED_ITEM_COUNT and not history.dropped_items


def _list_urls(items: Sequence[LinkEntry]) -> list[str]:
    return [normalize_url(item.url) for item in items]
