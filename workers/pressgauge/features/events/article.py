"""The article hook: the events that one article reports."""

from dataclasses import dataclass, field

from pressgauge.features.events import store
from pressgauge.features.events.store import EventQuote
from pressgauge.results import Result
from pressgauge.store.database import Database


@dataclass(frozen=True)
class ArticleEvent:
    """An event that an article reports, with the sentences that are the evidence."""

    name: str = field(metadata={"alias": "event"})
    probability: float
    sentences: list[EventQuote]


def load_article_details(database: Database, article: Result) -> list[ArticleEvent]:
    """Return the events that `article` reports. Omit each sentence that an edit has since moved or changed."""

    def is_unchanged(quote: EventQuote) -> bool:
        return (article.title if quote.in_title else article.text)[quote.start : quote.end] == quote.text

    return [
        ArticleEvent(name, flag.probability, list(filter(is_unchanged, flag.sentences)))
        for name, flag in store.load_flags(database, [article.id])
    ]


def format_article_details(details: list[ArticleEvent]) -> list[str]:
    """Return the lines that name each event of `details` and quote its sentences."""
    return [
        line
        for event in details
        for line in (
            "",
            f"Reports an event: {event.name} ({event.probability:.2f})",
            *(f"> {sentence.text}" for sentence in event.sentences),
        )
    ]
