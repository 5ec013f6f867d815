"""Labels stored articles one at a time. A label takes effect at the next rescore, and counts as one from `teach`."""

from pressgauge.errors import UserError
from pressgauge.jobs.results.reading import resolve_article_id
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import articles, labels
from pressgauge.store.articles import StoredArticle

TARGET_BY_ANSWER = {"yes": 1.0, "no": 0.0, "unsure": None}  # the answers that pages offer


def label_article(workspace: Workspace, name: str, reference: str, target: float | None) -> None:
    """Set the label under the score `name` of the article that `reference`, an id or a URL, names.

    `target` runs from 0 (no) to 1 (yes), and None is "cannot tell". Raise UserError for a `target` out of range, or
    an unknown score or article.
    """
    if target is not None and not 0 <= target <= 1:
        raise UserError(f"{target:g} is not a label; give 0 for no, 1 for yes, or something between.")
    labels.save_article_label(
        workspace.database,
        workspace.settings.validate_score_name(name),
        load_stored_article(workspace, reference),
        target,
    )


def delete_article_label(workspace: Workspace, name: str, reference: str) -> None:
    """Delete the label under the score `name` of the article that `reference` names."""
    labels.delete_document_labels(
        workspace.database,
        workspace.settings.validate_score_name(name),
        resolve_article_id(workspace, reference),
    )


def load_article_labels(workspace: Workspace, reference: str) -> dict[str, float | None]:
    """Return the targets of the article that `reference` names, by criterion or class, for those with a label."""
    return labels.load_article_labels(
        workspace.database, workspace.settings.score_names, load_stored_article(workspace, reference)
    )


def load_stored_article(workspace: Workspace, reference: str) -> StoredArticle:
    """Return the article that `reference`, an id, an id prefix or a URL, names. Raise UserError if there is none."""
    return articles.load_articles(workspace.database, [resolve_article_id(workspace, reference)])[0]
