"""The ground truth of a simulation: what each site publishes, and what happens to it and when.

Nothing here depends on Pressgauge. The same arguments always give the same scenario.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum, auto
from random import Random

from tests.simulation.prose import ArticleWriter, generate_name

ONE_DAY = timedelta(days=1)
START_TIME = datetime(2025, 1, 6, tzinfo=UTC)
SECTIONS = ("politics", "business", "culture")
FEED_ITEM_COUNT = 20
ARCHIVE_DAY_COUNT = 10  # days of articles that a site has before `START_TIME`
MAX_DAILY_ARTICLE_COUNT = 3
MAX_EVENT_DAY_COUNT = 5
RECOVERY_DAY_COUNT = 2  # the minimum between the end of an event and the site's next one, or the last night
MULTI_PAGE_SHARE = 0.05


class SiteKind(StrEnum):
    """How a site lists and serves its articles."""

    WORDPRESS = auto()  # a paged feed, sections, and sitemaps that also list tag, author and static pages
    FEED_ONLY = auto()
    DATED_SITEMAP = auto()
    UNDATED_SITEMAP = auto()  # oldest first, with no date in the sitemap or the URLs
    LINKS_ONLY = auto()  # a home page and paged sections, with no canonical URLs
    RENDERED = auto()  # a feed, and pages whose text a script loads


class EventKind(StrEnum):
    """What happens to a site. Edits, removals and moves are permanent, and the others end."""

    OUTAGE = auto()  # 503 for every URL
    DROPPED_CONNECTIONS = auto()
    BLOCK = auto()  # 403 for every URL
    RATE_LIMIT = auto()  # 429 for every URL, with a Retry-After of an hour
    ARTICLE_ERRORS = auto()  # `Event.http_status` for every article
    LISTING_ERRORS = auto()  # 500 for feeds, sitemaps and sections
    ROBOTS_ERRORS = auto()  # 503 for robots.txt
    HOME_PAGE_BLOCK = auto()  # 403 for the home page
    CONSENT_WALL = auto()  # a long consent page, with status 200, under each article's URL
    CONSENT_REDIRECT = auto()  # each article redirects to the consent page
    MAINTENANCE = auto()  # a notice, with status 200, for every URL
    PAYWALL = auto()  # each article is its first paragraph and an offer; recent ones are listed as modified
    UNMARKED_PAYWALL = auto()  # the same, but the offer is a plain paragraph and no metadata declares it
    FROZEN_FEED = auto()
    BURST = auto()  # more articles in an hour than the feed holds, with an old item pinned in the feed
    SESSION_IDS = auto()  # each listed URL has a session id, which differs from response to response
    EDIT = auto()  # recent articles are corrected and extended
    REMOVAL_STUB = auto()  # recent articles become a notice with status 200, and are listed as modified
    REMOVAL_REDIRECT = auto()  # recent articles redirect to another article, and are listed as modified
    REMOVAL_GONE = auto()  # recent articles answer 410, and are no longer listed
    URL_REUSE = auto()  # a new article takes the URL of a recent one
    PATH_MOVE = auto()  # /news/x becomes /story/x, with redirects
    HOST_MOVE = auto()  # the site moves to another port, with redirects


FEED_SITE_KINDS = {SiteKind.WORDPRESS, SiteKind.FEED_ONLY, SiteKind.RENDERED}
_REMOVAL_KINDS = {EventKind.REMOVAL_STUB, EventKind.REMOVAL_REDIRECT, EventKind.REMOVAL_GONE}
_MOVE_KINDS = {EventKind.PATH_MOVE, EventKind.HOST_MOVE}
_ARTICLE_ERROR_STATUSES = (202, 401, 402, 404, 405, 406)
# Chromium takes seconds to start, so only one site is rendered.
_REPEATED_SITE_KINDS = [kind for kind in SiteKind if kind is not SiteKind.RENDERED]


@dataclass(frozen=True)
class Event:
    """An event that lasts from `start` until `end`."""

    kind: EventKind
    start: datetime
    end: datetime
    http_status: int = 404


@dataclass(eq=False)
class PublishedArticle:
    """An article as its site published it. `change` is the event that edited, removed or relisted it."""

    slug: str
    title: str
    paragraphs: list[str]
    published_at: datetime
    section: str
    author: str
    tag: str
    page_count: int
    edited_paragraphs: list[str]  # the text after an edit
    change: Event | None = None

    def get_change_kind(self, now):
        """Return the kind of the event that changed the article before `now`, or None."""
        return self.change.kind if self.change and self.change.start <= now else None

    def get_modification_time(self, now):
        """Return the modification time that the site states at `now`."""
        return self.change.start if self.get_change_kind(now) else self.published_at

    def get_paragraphs(self, now):
        """Return the full text at `now`."""
        return self.edited_paragraphs if self.get_change_kind(now) is EventKind.EDIT else self.paragraphs


@dataclass(eq=False)
class Site:
    """A site with its `articles`, oldest first, and its `events`."""

    name: str
    kind: SiteKind
    articles: list[PublishedArticle] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    def find_active_event(self, now):
        """Return the event that is in progress at `now`, or None."""
        return next((event for event in self.events if event.start <= now < event.end), None)

    def has_event_started(self, kind, now):
        """Return whether an event of `kind` began before `now`."""
        return any(event.kind is kind and event.start <= now for event in self.events)


def generate_scenario(day_count, site_count, seed, event_interval_days=14, has_rendered_site=False):
    """Return `site_count` sites that publish for `day_count` days, each with an event every `event_interval_days`.

    Each event is of the kind that has been used least, so that a short scenario has as many kinds as it can.
    """
    rng = Random(seed)
    kinds = [_REPEATED_SITE_KINDS[index % len(_REPEATED_SITE_KINDS)] for index in range(site_count)]
    if has_rendered_site:
        kinds[-1] = SiteKind.RENDERED
    sites = [generate_site(kind, day_count, rng) for kind in kinds]
    usage_counts = Counter()  # by event kind, and by pair of event kind and site kind
    for first_day in range(2, day_count - RECOVERY_DAY_COUNT - 1, event_interval_days):
        available_day_count = min(event_interval_days, day_count - first_day) - RECOVERY_DAY_COUNT
        for site in sites:
            kind = min(
                _list_possible_event_kinds(site),
                key=lambda kind: (usage_counts[kind, site.kind], usage_counts[kind], rng.random()),
            )
            usage_counts.update([kind, (kind, site.kind)])
            duration_days = rng.randint(1, min(MAX_EVENT_DAY_COUNT, available_day_count))
            start_day = first_day + rng.randint(0, available_day_count - duration_days)
            start = START_TIME + timedelta(days=start_day, hours=rng.randint(1, 10))
            status = rng.choice(_ARTICLE_ERROR_STATUSES)
            add_event(site, Event(kind, start, start + duration_days * ONE_DAY, status), rng)
    return sites


def generate_site(kind, day_count, rng):
    """Return a site of `kind` with no events, which has an archive and then publishes for `day_count` days."""
    site = Site(f"The {generate_name(rng)} Herald", kind)
    for day in range(-ARCHIVE_DAY_COUNT, day_count):
        for second in sorted(rng.sample(range(86_400), rng.randint(1, MAX_DAILY_ARTICLE_COUNT))):
            site.articles.append(_generate_article(site, START_TIME + timedelta(day, second), rng))
    return site


def add_event(site, event, rng):
    """Add `event` to `site`, with the articles that it publishes or changes."""
    site.events.append(event)
    # These were online for a night after the previous event ended, so a crawler could have stored them.
    recent_articles = [
        article
        for article in site.articles
        if article.published_at.date() < event.start.date() and not article.change
    ]
    if event.kind is EventKind.BURST:
        times = [event.start + timedelta(minutes=minute) for minute in range(FEED_ITEM_COUNT + 3)]
        site.articles += [_generate_article(site, time, rng) for time in times]
    elif event.kind is EventKind.URL_REUSE:
        recent_articles[-1].change = event
        site.articles.append(
            replace(_generate_article(site, event.start, rng), slug=recent_articles[-1].slug)
        )
    elif event.kind in {EventKind.EDIT, EventKind.PAYWALL, EventKind.UNMARKED_PAYWALL, *_REMOVAL_KINDS}:
        for article in recent_articles[-2:]:
            article.change = event
    site.articles.sort(key=lambda article: article.published_at)


def _list_possible_event_kinds(site):
    excluded_kinds = _MOVE_KINDS & {event.kind for event in site.events}
    if site.kind not in FEED_SITE_KINDS:
        excluded_kinds |= {EventKind.FROZEN_FEED, EventKind.BURST}
    if site.kind in (SiteKind.UNDATED_SITEMAP, SiteKind.LINKS_ONLY):  # no feed or sitemap would announce it
        excluded_kinds.add(EventKind.URL_REUSE)
    return [kind for kind in EventKind if kind not in excluded_kinds]


def _generate_article(site, published_at, rng):
    writer = ArticleWriter(rng)
    title = writer.generate_title()
    paragraphs = [writer.generate_paragraph() for _ in range(rng.randint(3, 9))]
    has_pages = site.kind is SiteKind.WORDPRESS and len(paragraphs) >= 6 and rng.random() < MULTI_PAGE_SHARE
    return PublishedArticle(
        slug=title.lower().replace(" ", "-"),
        title=title,
        paragraphs=paragraphs,
        published_at=published_at,
        section=rng.choice(SECTIONS),
        author=rng.choice(["Ann Reed", "Tom Hale", "Eva Marsh"]),
        tag=f"{rng.choice(['city', 'county', 'state'])}-{rng.choice(['planning', 'money', 'people'])}",
        page_count=2 if has_pages else 1,
        edited_paragraphs=[*paragraphs[:-1], writer.generate_paragraph(), writer.generate_paragraph()],
    )
