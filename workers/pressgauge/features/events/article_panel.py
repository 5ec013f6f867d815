"""The hook of the article page: the events that the article reports, and buttons to label them."""

from pressgauge.features.events.jobs import labels
from pressgauge.jobs.results.reading import ArticleDetails
from pressgauge.web.article_panels import ArticlePanel
from pressgauge.web.visit import Visit


def build_article_panel(visit: Visit, details: ArticleDetails) -> ArticlePanel:
    """Return the panel for `details.article`, which highlights the sentences that report an event."""
    events = details.feature_details["events"]
    quotes = [quote for event in events for quote in event.sentences]
    event_names, label_by_event = labels.load_article_labels(visit.workspace, details.article.id)
    return ArticlePanel(
        "event_panel.html",
        {"events": events, "event_names": event_names, "label_by_event": label_by_event},
        title_spans=[(quote.start, quote.end) for quote in quotes if quote.in_title],
        text_spans=[(quote.start, quote.end) for quote in quotes if not quote.in_title],
    )
