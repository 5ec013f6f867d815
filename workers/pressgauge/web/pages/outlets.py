"""The Outlets page: the impact ranking, the shares of high and low scores, and a comparison over time."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from pressgauge import jobs
from pressgauge.articles import NEWS_CORPUS, Period
from pressgauge.errors import UserError
from pressgauge.web.charts import outlets as outlet_charts
from pressgauge.web.charts import time_buckets
from pressgauge.web.charts.outlets import LinkedRanking, OutletMetric
from pressgauge.web.links import PageNumber, PeriodQuery
from pressgauge.web.visit import Viewing

router = APIRouter()

_PAGE_SIZE = 20
_DEFAULT_COMPARED_OUTLET_COUNT = 3
_MAX_COMPARED_OUTLETS = len(outlet_charts.MARKER_SYMBOLS)
_METRIC_LABELS = {"mean": "Mean score", "high": "Share of high scores", "articles": "Articles"}


@router.get("/outlets")
def show_outlets(
    visit: Viewing,
    period: PeriodQuery,
    compare: Annotated[list[str], Query(default_factory=list)],
    by: str = "",
    shares: str = "",
    corpus: str = "",
    groups: bool = False,
    measure: OutletMetric = "mean",
    page: PageNumber = 1,
) -> Response:
    """Show one `page` of the outlets of `corpus`, ranked by their impact on the score `by` in `period`.

    `shares` names the score of the shares chart. The time series shows `measure` for the outlets in `compare`.
    With `groups`, outlet groups replace outlets.
    """
    workspace = visit.workspace
    render_page = partial(visit.page, "outlets.html")
    try:
        options = jobs.results.outlets.load_ranking_options(workspace)
    except UserError as error:  # nothing is scored yet
        return render_page(options=None, error_message=str(error))
    ranking_score_name = by or options.default_score_name
    shares_score_name = shares or (
        "negativity" if "negativity" in options.score_names else ranking_score_name
    )
    corpus = corpus or (
        NEWS_CORPUS if NEWS_CORPUS in options.corpora else next(iter(options.corpora), NEWS_CORPUS)
    )
    render_page = partial(
        render_page,
        options=options,
        period=period,
        ranking_score_name=ranking_score_name,
        shares_score_name=shares_score_name,
        corpus=corpus,
        by_group=groups,
    )
    try:
        rankings = {
            score_name: jobs.results.outlets.load_ranking(
                workspace, score_name, period, corpus, by_group=groups
            )
            for score_name in {ranking_score_name, shares_score_name}
        }
    except UserError as error:
        return render_page(400, error_message=str(error))
    ranking = rankings[ranking_score_name]
    if not ranking.impacts:
        return render_page(
            error_message="No dated article has this score here. Widen the period, or choose another score."
        )

    page = min(page, (len(ranking.impacts) - 1) // _PAGE_SIZE + 1)
    page_impacts = ranking.impacts[(page - 1) * _PAGE_SIZE :][:_PAGE_SIZE]
    page_outlets = [impact.outlet for impact in page_impacts]
    share_impacts = sorted(
        (impact for impact in rankings[shares_score_name].impacts if impact.outlet in page_outlets),
        key=lambda impact: -impact.high_share,
    )

    requested_outlets = [outlet for outlet in dict.fromkeys(compare) if outlet in ranking.members]
    compared_outlets = (
        requested_outlets[:_MAX_COMPARED_OUTLETS] or page_outlets[:_DEFAULT_COMPARED_OUTLET_COUNT]
    )
    time_series = jobs.results.outlets.load_time_series(workspace, ranking, compared_outlets)
    all_days = time_series[None].keys()  # the key None stands for all outlets
    first_day = min(min(time_series[outlet]) for outlet in compared_outlets)
    last_day = max(max(time_series[outlet]) for outlet in compared_outlets)
    unit, buckets = time_buckets.group_into_buckets([day for day in all_days if first_day <= day <= last_day])
    # The article count of all outlets would flatten the line of each single outlet.
    plotted_outlets = compared_outlets if measure == "articles" else [*compared_outlets, None]
    values_by_outlet = {
        outlet: [outlet_charts.compute_metric(time_series[outlet], bucket, measure) for bucket in buckets]
        for outlet in plotted_outlets
    }

    closed_period = Period(period.first or min(all_days), period.last or max(all_days))
    impact_ranking = LinkedRanking(visit, ranking, closed_period)
    shares_ranking = LinkedRanking(visit, rankings[shares_score_name], closed_period)
    return render_page(
        error_message=None,
        page_number=page,
        has_more=page * _PAGE_SIZE < len(ranking.impacts),
        impact_ranking=impact_ranking,
        shares_ranking=shares_ranking,
        page_outlets=page_outlets,
        share_impacts=share_impacts,
        get_band_share=outlet_charts.get_band_share,
        compared_outlets=compared_outlets,
        is_comparison_truncated=len(requested_outlets) > _MAX_COMPARED_OUTLETS,
        metric=measure,
        metric_labels=_METRIC_LABELS,
        unit=unit,
        buckets=buckets,
        values_by_outlet=values_by_outlet,
        ranking_chart=outlet_charts.build_ranking_chart(impact_ranking, page_impacts),
        shares_chart=outlet_charts.build_shares_chart(shares_ranking, share_impacts),
        time_series_chart=outlet_charts.build_time_series_chart(
            impact_ranking, values_by_outlet, buckets, measure, f"{_METRIC_LABELS[measure]} by {unit}"
        ),
    )
