"""Settings for training categories from the publishers' sections."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from pressgauge.config.base_model import StrictModel

SectionName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]

# These sections describe an article's format, or are catch-alls.
_NON_TOPICAL_SECTIONS = [
    *("news", "latest", "top stories", "home", "general", "other", "uncategorized"),
    *("video", "photo", "gallery", "podcast", "live", "opinion", "blog", "sponsored"),
    *("новости", "главное", "разное", "без рубрики", "видео", "фото", "мнения"),
]


class CategorySettings(StrictModel):
    """The `[categories]` table."""

    method: Literal["blended", "published"] = "blended"
    rounds: int = Field(default=3, ge=0, le=10)  # maximum rounds of training on posts
    least_articles: int = Field(default=20, ge=2)  # a category with fewer articles is excluded
    least_fit: float = Field(default=0.07, ge=0, le=1)  # below it, "blended" assigns no category
    leave_out: list[SectionName] = Field(default=_NON_TOPICAL_SECTIONS, max_length=1000)
    # Maps a category to the sections that it combines.
    merge: dict[SectionName, list[SectionName]] = Field(default={}, max_length=200)
