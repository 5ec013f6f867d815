"""The article page: its text, the explanation of its scores, its revisions and its labels."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from pressgauge import jobs
from pressgauge.errors import UserError
from pressgauge.feature_registry import Hook, load_hooks
from pressgauge.report.rendering import sanitize_url
from pressgauge.results import Selection, build_field_condition
from pressgauge.store.scores import ScoreBasis
from pressgauge.web.article_panels import ArticlePanelHook, format_label_message, redirect_to_labels
from pressgauge.web.charts.explanation import build_contribution_chart, list_contributions
from pressgauge.web.rendering import render_error_page
from pressgauge.web.text_segments import TextSegment, diff_words, highlight_spans
from pressgauge.web.visit import Rating, Viewing

router = APIRouter()

LabelAnswer = Annotated[Literal["yes", "no", "unsure", "none"], Form()]

_MAX_REVISIONS_SHOWN = 10


@dataclass(frozen=True)
class RevisionDiff:
    """The word diff between one revision of an article and the revision that replaced it."""

    replaced_at: datetime
    title: list[TextSegment]
    text: list[TextSegment]


@router.get("/articles/{article_id}")
def show_article(visit: Viewing, article_id: str, score: str = "") -> Response:
    """Show the article `article_id`, and explain the score named `score` or else the default score.

    Respond with 404 if there is no such article.
    """
    workspace = visit.workspace
    settings = workspace.settings
    try:
        article_id = jobs.results.reading.resolve_article_id(workspace, article_id)
    except UserError:
        message = "There is no such article. It may have been removed; look for it under Search."
        return render_error_page(visit.request, 404, message)
    details = jobs.results.reading.load_article_details(workspace, article_id)
    article = details.article
    explanations = (
        jobs.results.explanations.explain_article(workspace, article_id).explanations
        if article.scores
        else {}
    )
    candidate_names = (score, settings.default_score_name, *explanations)
    score_name = next((name for name in candidate_names if name in explanations), "")

    def build_topic_url(topic_number: int) -> str:
        return visit.build_url(f"/topics/{article.language}-{topic_number}")

    def build_score_url(criterion_name: str) -> str:
        return visit.build_url(f"/articles/{article_id}", score=criterion_name) + "#why"

    contributions = (
        list_contributions(explanations[score_name], build_topic_url, build_score_url) if score_name else []
    )
    hooks: dict[str, ArticlePanelHook] = load_hooks(Hook.ARTICLE_PANEL)
    panels = [hook.build_article_panel(visit, details) for hook in hooks.values()]
    title_spans = [span for panel in panels for span in panel.title_spans]
    text_spans = [span for panel in panels for span in panel.text_spans]
    return visit.page(
        "article.html",
        details=details,
        is_unscored=article.basis == ScoreBasis.NOT_SCORED,
        settings=settings,
        original_url=sanitize_url(article.url),
        title_segments=highlight_spans(article.title, title_spans),
        text_segments=highlight_spans(article.text, text_spans),
        build_field_selection=lambda field, value: Selection(build_field_condition(field, value)),
        score_name=score_name,
        explanation=explanations.get(score_name),
        contributions=contributions,
        chart=contributions and build_contribution_chart(score_name, contributions),
        revision_diffs=_diff_revisions(details),
        labels=jobs.annotation.article_labels.load_article_labels(workspace, article_id),
        panels=panels,
    )


@router.post("/articles/{article_id}/label")
def label_article(
    visit: Rating, article_id: str, name: Annotated[str, Form()], answer: LabelAnswer, score: str = ""
) -> Response:
    """Save `answer` as the article's label for the score `name`. The answer "none" deletes the label.

    Redirect to the article's page, which explains the score named `score`.
    """
    if answer == "none":
        jobs.annotation.article_labels.delete_article_label(visit.workspace, name, article_id)
    else:
        target = jobs.annotation.article_labels.TARGET_BY_ANSWER[answer]
        jobs.annotation.article_labels.label_article(visit.workspace, name, article_id, target)
    message = format_label_message(name, answer, "It counts once you apply.")
    return redirect_to_labels(visit, article_id, score, message)


def _diff_revisions(details: jobs.results.reading.ArticleDetails) -> list[RevisionDiff]:
    """Return the diffs of the last `_MAX_REVISIONS_SHOWN` edits, newest first."""
    revisions = details.revisions[-_MAX_REVISIONS_SHOWN:]
    successors = [(revision.title, revision.text) for revision in revisions[1:]]
    successors.append((details.article.title, details.article.text))
    return [
        RevisionDiff(
            revision.replaced_at, diff_words(revision.title, new_title), diff_words(revision.text, new_text)
        )
        for revision, (new_title, new_text) in zip(revisions, successors, strict=False)
    ][::-1]
