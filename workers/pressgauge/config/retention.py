"""Retention periods for expendable data. Articles, ratings and labels never expire."""

from typing import Annotated

from pydantic import Field

from pressgauge.config.base_model import StrictModel

RetentionDays = Annotated[int, Field(ge=1, le=36_500)]


class RetentionSettings(StrictModel):
    """The `[retention]` table."""

    versions_days: RetentionDays = 180  # for a replaced scoring version and its topic models
    logs_days: RetentionDays = 30  # for the logs of the embedded servers, including Airflow
