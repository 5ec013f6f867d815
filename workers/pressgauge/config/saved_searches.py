"""Settings for saved searches, which raise alerts in the digest."""

from typing import Annotated

from pydantic import Field, StringConstraints

from pressgauge.config.base_model import StrictModel

MAX_QUERY_LENGTH = 4000  # characters


class SavedSearch(StrictModel):
    """A `[searches.NAME]` table."""

    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUERY_LENGTH)]
    threshold: int = Field(default=1, ge=1)  # the minimum number of matches that raises an alert
