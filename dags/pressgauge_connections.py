"""Opens the workspace for a task of any Pressgauge DAG."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from airflow.sdk.exceptions import AirflowFailException

from pressgauge import jobs
from pressgauge.errors import UserError

if TYPE_CHECKING:
    from pressgauge.jobs.workspace import Workspace


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    """Yield the workspace. A `UserError` in the block fails the task without a retry.

    Any other error, including `ServerError` and `BusyError`, propagates, so that Airflow retries the task.
    """
    with jobs.operations.connections.resolve_workspace() as workspace:
        try:
            yield workspace
        except UserError as error:
            raise AirflowFailException(str(error)) from error
