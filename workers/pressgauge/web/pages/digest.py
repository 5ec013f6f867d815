"""The Today page: the digest of any day or period."""

from datetime import timedelta
from functools import partial

from fastapi import APIRouter, Response

from pressgauge import jobs
from pressgauge.articles import NEWS_CORPUS
from pressgauge.errors import UserError
from pressgauge.report import rendering
from pressgauge.web import links
from pressgauge.web.links import PeriodQuery
from pressgauge.web.visit import Viewing

router = APIRouter()


@router.get("/")
def show_digest(visit: Viewing, period: PeriodQuery, corpus: str = "") -> Response:
    """Show the digest of `corpus` for `period`, or the first-run page if no article has a date and a score."""
    render_first_run_page = partial(visit.page, "first_run.html", title="Today")
    workspace_status = jobs.results.reading.load_workspace_status(visit.workspace)
    if workspace_status is not jobs.results.reading.WorkspaceStatus.READY:
        return render_first_run_page(workspace_status=workspace_status)
    corpora = jobs.digest.composing.list_corpora(visit.workspace)
    render_digest_page = partial(visit.page, "today.html", corpora=corpora, corpus=corpus)
    try:
        digest = jobs.digest.composing.compute_digest(
            visit.workspace, period, corpus or next(iter(corpora), NEWS_CORPUS)
        )
    except UserError as error:
        if not corpora:
            return render_first_run_page(workspace_status="undated")
        return render_digest_page(400, period=period, error_message=str(error))
    digest_html = rendering.render_body(
        digest,
        build_selection_url=lambda selection: visit.build_url("/search", **links.encode_selection(selection)),
        build_article_url=lambda article: visit.build_url(f"/articles/{article.id}"),
    )
    return render_digest_page(
        period=digest.date_range.period,
        error_message="",
        digest_html=digest_html,
        period_length=timedelta(days=len(digest.date_range)),
    )
