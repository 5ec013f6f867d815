"""The web hook: the pages of a perspective and of one topic, following the prototype in the R&D paper."""

from functools import partial

from fastapi import APIRouter, Response

from pressgauge.features.perspectives import jobs as perspective_jobs
from pressgauge.features.perspectives.charts import NO_SECTION_LABEL, build_section_pie_chart
from pressgauge.features.perspectives.jobs.queries import SectionShare
from pressgauge.results import quote_query_value
from pressgauge.web import links
from pressgauge.web.links import PageNumber, PeriodQuery
from pressgauge.web.visit import Viewing

router = APIRouter()

MENU_ITEMS = {"/perspectives": "Perspectives"}

_PAGE_SIZE = 15


@router.get("/perspectives")
def show_perspective(visit: Viewing, period: PeriodQuery, name: str = "") -> Response:
    """Render the topics and latest articles in `period` of the perspective `name`, by default the first."""
    workspace = visit.workspace
    names = [perspective.name for perspective in perspective_jobs.queries.list_perspectives(workspace)]
    if not names:
        return visit.page("perspectives.html", perspective_names=[])
    name = name or names[0]
    return visit.page(
        "perspectives.html",
        perspective_names=names,
        perspective_name=name,
        period=period,
        topics=perspective_jobs.queries.list_topic_coverage(workspace, name, period),
        latest_articles=perspective_jobs.queries.load_latest_articles(workspace, name, period),
    )


@router.get("/perspectives/topic")
def show_perspective_topic(
    visit: Viewing,
    period: PeriodQuery,
    name: str,
    topic: int,
    section: str | None = None,
    unsectioned: bool = False,
    issue: str | None = None,
    page: PageNumber = 1,
) -> Response:
    """Render the sections, related issues and one `page` of articles of a `topic` of the perspective `name`.

    `section` and `issue` restrict the articles. `unsectioned` selects those without a section.
    """
    workspace = visit.workspace
    section = "" if unsectioned else section or None
    breakdown = perspective_jobs.queries.load_topic_breakdown(workspace, name, topic, period)
    offset = (page - 1) * _PAGE_SIZE
    article_page = perspective_jobs.queries.load_topic_articles(
        workspace, name, topic, period, section=section, issue=issue or None, limit=_PAGE_SIZE, offset=offset
    )
    build_topic_url = partial(
        visit.build_url, "/perspectives/topic", name=name, topic=topic, **links.encode_period(period)
    )

    def build_section_url(share: SectionShare) -> str:
        return build_topic_url(section=share.name) if share.name else build_topic_url(unsectioned=1)

    return visit.page(
        "perspective_topic.html",
        perspective_name=name,
        period=period,
        breakdown=breakdown,
        article_page=article_page,
        selected_section=section,
        selected_issue_id=issue,
        build_topic_url=build_topic_url,
        build_section_url=build_section_url,
        no_section_label=NO_SECTION_LABEL,
        section_chart=build_section_pie_chart(breakdown.sections, build_section_url),
        quoted_topic_tag=quote_query_value(f"{name}: {breakdown.topic.name}"),
        page=page,
        has_more=offset + _PAGE_SIZE < article_page.total_count,
    )
