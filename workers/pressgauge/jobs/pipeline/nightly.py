"""The nightly pipeline without the scheduler. `dags/pressgauge_nightly.py` wires the same steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from pressgauge.articles import Period
from pressgauge.errors import PressgaugeError, ServerError, UserError
from pressgauge.jobs.collecting import crawl
from pressgauge.jobs.digest import notifications
from pressgauge.jobs.pipeline import dag_runs, housekeeping, steps
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import articles


def run_pipeline(workspace: Workspace, period: Period = Period()) -> None:
    """Crawl `period`, then process everything pending, even if the crawl failed.

    An unbounded `period` makes this a nightly run, which sends the digest and, if it succeeds, is recorded. Errors
    of the crawl, the publishing steps and the digest are raised together at the end.
    """
    if not workspace.settings.sources and not articles.has_articles(workspace.database):
        raise UserError(
            "This workspace has nothing to run; `pressgauge source add` a site, or `import` a file."
        )
    is_nightly_run = period == Period()
    yesterday = housekeeping.get_yesterday(workspace)
    if period.first:  # an open end would leave out the past days that no feed lists
        period = dag_runs.resolve_period(period.first, period.last, yesterday + timedelta(days=1))
    errors: list[PressgaugeError] = []
    with _collect_errors(errors):
        if workspace.settings.sources:
            crawl.crawl_all_sources(workspace, period)
    if articles.has_articles(workspace.database):
        steps.run_steps(workspace, steps.SCORING_STEPS)
        with _collect_errors(errors):
            steps.run_steps(workspace, steps.PUBLISHING_STEPS)
    if is_nightly_run:
        with _collect_errors(errors):
            notifications.send_nightly_digest(workspace, yesterday)
    if errors:
        error_type = UserError if all(isinstance(error, UserError) for error in errors) else ServerError
        raise error_type(" ".join(dict.fromkeys(map(str, errors)))) from errors[0]
    if is_nightly_run:
        housekeeping.finish_nightly_run(workspace, yesterday)


@contextmanager
def _collect_errors(errors: list[PressgaugeError]) -> Iterator[None]:
    """Append a PressgaugeError to `errors` instead of raising it, so that the next steps still run."""
    try:
        yield
    except PressgaugeError as error:
        errors.append(error)
