"""Compares a workspace's stored articles and day records with what the simulated sites published.

A stored row is matched to an article by its text alone, never by its URL or id.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum, auto

from pressgauge.jobs.collecting import coverage
from pressgauge.store.source_days import DayState
from tests.simulation.scenario import ONE_DAY, START_TIME, EventKind, SiteKind

MAX_EXTRA_CHARACTERS = 100  # beyond the title and the paragraphs: enough for a byline, too few for a notice


class FailureKind(StrEnum):
    """How the corpus differs from what was published."""

    MISSING = auto()
    TRUNCATED = auto()  # stored without some of its paragraphs
    POLLUTED = auto()  # stored in full, with text that is not its own
    WRONG_OUTLET = auto()
    DUPLICATE = auto()  # a further row of an article
    NOT_AN_ARTICLE = auto()


@dataclass(frozen=True)
class Failure:
    """One article or row that is wrong. `event_kinds` are those of its site that were near it in time."""

    kind: FailureKind
    site_kind: SiteKind
    event_kinds: tuple[EventKind, ...]
    day: date
    detail: str
    is_on_complete_day: bool = False

    @property
    def cause(self):
        """The failure's kind, site kind and events, as text."""
        return f"{self.kind}, {self.site_kind}, {'+'.join(self.event_kinds) or 'no event'}"

    def __repr__(self):
        flag = ", on a day recorded as complete" if self.is_on_complete_day else ""
        return f"{self.cause}: {self.day}{flag}, {self.detail}"


@dataclass
class Measurement:
    """The result of a simulation. Articles from before its first day may be stored, and are not required."""

    published_count: int = 0
    correct_count: int = 0  # stored exactly once, with the full text of one of its versions
    misdated_count: int = 0  # of the correct ones
    late_count: int = 0  # of the correct ones, those stored only after their day was recorded as complete
    edited_count: int = 0
    updated_count: int = 0  # of the edited ones, those stored with the edit
    intact_day_count: int = 0  # days of a source that lost no article
    confirmed_day_count: int = 0  # of the intact days, those recorded as complete
    failures: list[Failure] = field(default_factory=list)

    @property
    def correct_share(self):
        return self.correct_count / self.published_count

    @property
    def extra_rows(self):
        """The failures for rows that should not have been stored."""
        kinds = (FailureKind.DUPLICATE, FailureKind.NOT_AN_ARTICLE)
        return [failure for failure in self.failures if failure.kind in kinds]

    @property
    def unreported_losses(self):
        """The failures for missing or truncated articles on days that are recorded as complete."""
        return [failure for failure in self.failures if failure.is_on_complete_day]


@dataclass(frozen=True)
class StoredRow:
    """A row of the `articles` table, with whitespace in `text` collapsed."""

    outlet: str
    url: str
    text: str
    published_day: date | None
    stored_day: date


def measure_corpus(workspace, sites, day_count, completion_days):
    """Return the `Measurement` of `workspace` after it collected from `sites` for `day_count` days.

    `completion_days` maps a source's name and a day to the day on which that was first recorded as complete.
    """
    days = [START_TIME.date() + index * ONE_DAY for index in range(day_count)]
    sites_by_name = {site.name: site for site in sites}
    rows_by_site = defaultdict(list)
    for outlet, url, text, *row_days in workspace.database.fetch_rows(
        "SELECT source, url, text, published_at::date, stored_at::date FROM articles ORDER BY stored_at, id"
    ):
        row = StoredRow(outlet, url, " ".join(text.split()), *row_days)
        # A row that neither its outlet nor its text ties to a site is still a failure, of the first site.
        matching_sites = (site for site in sites if _find_article(site, row.text))
        rows_by_site[sites_by_name.get(outlet) or next(matching_sites, sites[0])].append(row)
    measurement = Measurement()
    for site, source in zip(sites, workspace.settings.sources, strict=True):
        complete_days = load_complete_days(workspace, source, days[0], days[-1])
        measure_site(measurement, site, rows_by_site[site], days, complete_days, completion_days)
    return measurement


def measure_site(measurement, site, rows, days, complete_days, completion_days):
    """Add to `measurement` the comparison of `site` with its stored `rows` and its `complete_days` among `days`."""

    def add_failure(kind, day, detail, change=None, is_on_complete_day=False):
        event_kinds = _list_nearby_event_kinds(site, day, change)
        measurement.failures.append(Failure(kind, site.kind, event_kinds, day, detail, is_on_complete_day))

    rows_by_article = defaultdict(list)
    for row in rows:
        if article := _find_article(site, row.text):
            rows_by_article[article].append(row)
        else:
            add_failure(FailureKind.NOT_AN_ARTICLE, row.stored_day, f"{row.url} {row.text[:60]!r}")
    intact_days = set(days)
    for article in site.articles:
        day = article.published_at.date()
        article_rows = rows_by_article[article]
        for row in article_rows[1:]:
            detail = f"{row.url} repeats {article_rows[0].url}"
            add_failure(FailureKind.DUPLICATE, row.stored_day, detail, article.change)
        is_required = day >= days[0]
        measurement.published_count += is_required
        text_failures = [_find_text_failure(article, row.text) for row in article_rows]
        if None not in text_failures and (is_required or article_rows):
            kind = text_failures[0] if article_rows else FailureKind.MISSING
            is_lost = kind is not FailureKind.POLLUTED
            detail = f"{site.name}: {article.slug}" + (
                f", {article.page_count} pages" * (article.page_count > 1)
            )
            add_failure(kind, day, detail, article.change, is_lost and day in complete_days)
            intact_days -= {day} if is_lost else set()
        elif len(article_rows) == 1 and article_rows[0].outlet != site.name:
            add_failure(
                FailureKind.WRONG_OUTLET, day, f"{article_rows[0].url} is under {article_rows[0].outlet}"
            )
        elif is_required and len(article_rows) == 1:
            measurement.correct_count += 1
            measurement.misdated_count += article_rows[0].published_day != day
            measurement.late_count += article_rows[0].stored_day > completion_days.get(
                (site.name, day), date.max
            )
            if article.change and article.change.kind is EventKind.EDIT:
                measurement.edited_count += 1
                measurement.updated_count += article.edited_paragraphs[-1] in article_rows[0].text
    measurement.intact_day_count += len(intact_days)
    measurement.confirmed_day_count += len(intact_days & complete_days)


def load_complete_days(workspace, source, first_day, last_day):
    """Return the days from `first_day` to `last_day` that `workspace` records as complete for `source`."""
    source_days = coverage.load_source_days(workspace, source, first_day, last_day)
    return {source_day.day for source_day in source_days if source_day.state is DayState.COMPLETE}


def _find_article(site, text):
    """Return the article of `site` that has its first or last paragraph in `text`, or None."""
    for article in site.articles:
        if article.paragraphs[0] in text or article.paragraphs[-1] in text:
            return article
    return None


def _find_text_failure(article, text):
    """Return the `FailureKind` of `text` as a copy of `article`, or None if it is one of its versions in full."""
    for paragraphs in (article.paragraphs, article.edited_paragraphs):
        if all(paragraph in text for paragraph in paragraphs):
            extra_character_count = len(text.replace(article.title, "")) - len(" ".join(paragraphs))
            return FailureKind.POLLUTED if extra_character_count > MAX_EXTRA_CHARACTERS else None
    return FailureKind.TRUNCATED


def _list_nearby_event_kinds(site, day, change):
    margin = timedelta(days=1)
    return tuple(
        event.kind
        for event in site.events
        if event is change or event.start.date() - margin <= day <= event.end.date() + margin
    )
