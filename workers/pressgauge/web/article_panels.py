"""The hook by which a feature adds a panel to the article page, and the responses to its label buttons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from fastapi import Response

from pressgauge import jobs
from pressgauge.web.visit import Visit


@dataclass(frozen=True)
class ArticlePanel:
    """A feature's part of the article page.

    The page imports the template `template_name`, and calls its macros with `context`.
    `render_banner(context)` goes above the text, and `render_labels(context)` under the label buttons.
    """

    template_name: str
    context: object
    title_spans: Sequence[tuple[int, int]] = ()  # (start, end) character offsets to highlight
    text_spans: Sequence[tuple[int, int]] = ()


class ArticlePanelHook(Protocol):
    """A feature's `article_panel` module."""

    def build_article_panel(self, visit: Visit, details: jobs.results.reading.ArticleDetails) -> ArticlePanel:
        """Return the feature's part of the page of `details.article`."""


def redirect_to_labels(visit: Visit, article_id: str, score_name: str, message: str) -> Response:
    """Redirect to the label buttons of the article's page, which explains `score_name` and shows `message`."""
    full_id = jobs.results.reading.resolve_article_id(visit.workspace, article_id)
    response = visit.redirect_with_message(message, f"/articles/{full_id}", score=score_name)
    response.headers["location"] += "#labels"
    return response


def format_label_message(name: str, answer: str, next_step: str) -> str:
    """Return the confirmation of `answer` for the score or event `name`. `next_step` says when it takes effect."""
    if answer == "none":
        return f"Took back the label of {name}."
    return f"Labelled {name}: {'cannot tell' if answer == 'unsure' else answer}. {next_step}"
