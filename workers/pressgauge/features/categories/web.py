"""The web hook: pages of posts and articles by category, with the new words that each category learned from posts."""

from zoneinfo import ZoneInfo

from fastapi import APIRouter, Response

from pressgauge.articles import POSTS_CORPUS
from pressgauge.features.categories import jobs as category_jobs
from pressgauge.results import Selection, build_field_condition, quote_query_value
from pressgauge.web.links import PageNumber
from pressgauge.web.visit import Viewing

router = APIRouter()

MENU_ITEMS = {"/categories": "Categories"}

_PAGE_SIZE = 20


@router.get("/categories")
def show_categories(visit: Viewing, language: str = "") -> Response:
    """Render the categories of `language`, by default of the first language that has any."""
    if not (languages := category_jobs.queries.list_languages(visit.workspace)):
        return visit.page("categories.html", languages=[])
    (overview,) = category_jobs.queries.load_overviews(visit.workspace, language or languages[0])
    return visit.page(
        "categories.html", languages=languages, overview=overview, build_selection=_build_selection
    )


@router.get("/categories/posts")
def show_category_posts(visit: Viewing, name: str, language: str = "", page: PageNumber = 1) -> Response:
    """Render one `page` of the members of the category `name` in `language`, by default the first that has it."""
    matches = category_jobs.queries.load_matching_categories(visit.workspace, name, language or None)
    overview, category = matches[0]
    offset = (page - 1) * _PAGE_SIZE
    return visit.page(
        "category.html",
        overview=overview,
        category=category,
        members=category_jobs.queries.list_members(
            visit.workspace, overview.language, category.name, _PAGE_SIZE, offset
        ),
        build_selection=_build_selection,
        zone=ZoneInfo(visit.workspace.settings.timezone),
        page=page,
        has_more=offset + _PAGE_SIZE < category.post_count + category.article_count,
    )


def _build_selection(
    language: str, category: str | None, *, is_post: bool | None = None, term: str = ""
) -> Selection:
    """Return the search for the members of `category` that contain `term`.

    A `category` of None selects the uncategorized. An `is_post` of None selects both posts and articles.
    """
    conditions = [
        "NOT category: *" if category is None else build_field_condition("category", category),
        *([f"NOT corpus: {POSTS_CORPUS}"] if is_post is False else []),
        *([quote_query_value(term)] if term else []),
    ]
    return Selection(" AND ".join(conditions), corpus=POSTS_CORPUS if is_post else None, language=language)
