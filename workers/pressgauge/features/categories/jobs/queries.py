"""Read-only queries about the active categories. They read stored results, and run no model."""

from dataclasses import dataclass, field

from pressgauge.analysis.categories.sections import normalize_section_name
from pressgauge.analysis.categories.training import TrainingRound
from pressgauge.errors import UserError, suggest_choice
from pressgauge.features.categories import store
from pressgauge.features.categories.jobs import tagging
from pressgauge.features.categories.jobs.training import require_active_versions
from pressgauge.features.categories.store import CategoryMember, CategoryVersion
from pressgauge.jobs.workspace import Workspace


@dataclass(frozen=True)
class CategorySummary:
    """One category's member counts, its keywords after the last round, and its new terms from all rounds."""

    name: str
    article_count: int = field(metadata={"alias": "articles"})
    post_count: int = field(metadata={"alias": "posts"})
    keywords: list[str]
    new_words: list[str]
    new_hashtags: list[str]


@dataclass(frozen=True)
class CategoryOverview:
    """One language's active categories, and the record of their training."""

    language: str
    version: int
    method: str
    categories: list[CategorySummary]
    uncategorized_article_count: int = field(metadata={"alias": "articles_without"})
    uncategorized_post_count: int = field(metadata={"alias": "posts_without"})
    rounds: list[TrainingRound]
    stop_message: str = field(metadata={"alias": "stopped"})


def list_languages(workspace: Workspace) -> list[str]:
    """Return the languages of `workspace` that have active categories."""
    return list(store.ACTIVE_VERSIONS.load_versions(workspace.database))


def load_overviews(workspace: Workspace, language: str | None = None) -> list[CategoryOverview]:
    """Return the overview of `language`, or of each language with active categories, which may be none.

    Raise UserError if `language` is given and has no active categories.
    """
    if language:
        active_versions = require_active_versions(workspace.database, language)
    else:
        active_versions = store.ACTIVE_VERSIONS.load_versions(workspace.database)
    return [
        _load_overview(workspace, *language_and_version) for language_and_version in active_versions.items()
    ]


def list_members(
    workspace: Workspace, language: str, category: str, limit: int = 20, offset: int = 0
) -> list[CategoryMember]:
    """Return `limit` members of `category` in `language` from `offset`: posts before articles, the latest first."""
    return store.list_members(workspace.database, language, category, limit, offset)


def load_matching_categories(
    workspace: Workspace, name: str, language: str | None = None
) -> list[tuple[CategoryOverview, CategorySummary]]:
    """Return the category `name` with its overview, in `language` or in each language that has it.

    Names are compared after `normalize_section_name`. Raise UserError if none matches.
    """
    require_active_versions(workspace.database, language)
    candidates = [
        (overview, category)
        for overview in load_overviews(workspace, language)
        for category in overview.categories
    ]
    key = normalize_section_name(name)
    matches = [
        (overview, category)
        for overview, category in candidates
        if normalize_section_name(category.name) == key
    ]
    if not matches:
        category_names = [category.name for _, category in candidates]
        raise UserError(f"There is no category {name!r}; {suggest_choice(name, category_names)}")
    return matches


def list_versions(workspace: Workspace) -> list[CategoryVersion]:
    """Return the stored versions of `workspace`, ordered by language and then by version."""
    return store.list_versions(workspace.database)


def _load_overview(workspace: Workspace, language: str, version: int) -> CategoryOverview:
    metadata = tagging.load_model_metadata(workspace.database, version)
    member_counts = store.count_members(workspace.database, language)
    summaries = []
    for index, name in enumerate(metadata.category_names):
        updates = [training_round.category_updates[index] for training_round in metadata.rounds]
        summaries.append(
            CategorySummary(
                name,
                *member_counts.get(name, (0, 0)),
                updates[-1].keywords,
                [word for update in updates for word in update.new_words],
                [hashtag for update in updates for hashtag in update.new_hashtags],
            )
        )
    uncategorized_counts = member_counts.get(None, (0, 0))
    return CategoryOverview(
        language,
        version,
        metadata.settings.method,
        summaries,
        *uncategorized_counts,
        metadata.rounds,
        metadata.stop_message,
    )
