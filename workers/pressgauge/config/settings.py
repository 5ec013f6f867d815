"""The root model of the settings that the analyst edits."""

from typing import Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from pressgauge.config.base_model import StrictModel
from pressgauge.config.categories import CategorySettings
from pressgauge.config.criteria import Criterion, ScoreClass, ScoringSettings, SettingName
from pressgauge.config.events import EventSettings
from pressgauge.config.outlets import OutletSettings
from pressgauge.config.problems import ProblemSettings
from pressgauge.config.retention import RetentionSettings
from pressgauge.config.saved_searches import SavedSearch
from pressgauge.config.sources import MAX_SOURCES, CrawlSettings, SourceSettings, TimezoneName
from pressgauge.config.topics import TopicSettings
from pressgauge.errors import UserError, suggest_choice


class Settings(StrictModel):
    """The contents of `pressgauge.toml`, except `[servers]` and `revision`. Postgres stores each revision."""

    timezone: TimezoneName = "UTC"
    crawling: CrawlSettings = CrawlSettings()
    topics: TopicSettings = TopicSettings()
    scoring: ScoringSettings = ScoringSettings()
    outlets: OutletSettings = OutletSettings()
    retention: RetentionSettings = RetentionSettings()
    problems: ProblemSettings = ProblemSettings()
    categories: CategorySettings = CategorySettings()
    criteria: dict[SettingName, Criterion] = Field(min_length=1, max_length=100)
    classes: dict[SettingName, ScoreClass] = Field(default={}, max_length=50)
    events: dict[SettingName, EventSettings] = Field(default={}, max_length=50)
    searches: dict[SettingName, SavedSearch] = Field(default={}, max_length=100)
    sources: list[SourceSettings] = Field(default=[], max_length=MAX_SOURCES)

    @property
    def zone_info(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def score_names(self) -> list[str]:
        """The names of the criteria, then those of the classes."""
        return [*self.criteria, *self.classes]

    @property
    def default_score_name(self) -> str:
        """The score that rankings use by default: the first class, or else the first criterion."""
        return next(iter(self.classes or self.criteria))

    def serialize_scoring_settings(self) -> str:
        """Return the settings that scores depend on, as JSON.

        The text is hashed, so a change to its keys or their order rescores every article.
        """
        return self.model_dump_json(include={"timezone", "scoring", "outlets", "criteria", "classes"})

    def validate_score_name(self, name: str) -> str:
        """Return `name` if it is a criterion or a class, else raise UserError."""
        if name not in self.score_names:
            raise UserError(
                f"There is no criterion or class {name!r}; {suggest_choice(name, self.score_names)}"
            )
        return name

    @model_validator(mode="after")
    def _validate_class_criteria(self) -> Self:
        for name, score_class in self.classes.items():
            if name in self.criteria:
                raise ValueError(f"{name} is both a criterion and a class; rename one")
            for criterion in score_class.criteria:
                if criterion not in self.criteria:
                    raise ValueError(
                        f"the class {name} uses {criterion!r}, which is not a criterion; "
                        f"{suggest_choice(criterion, list(self.criteria))}"
                    )
        return self

    @model_validator(mode="after")
    def _validate_outlet_groups(self) -> Self:
        for name, criterion in self.criteria.items():
            for group in (criterion.high_outlets, criterion.low_outlets):
                if group and group not in self.outlets.groups:
                    raise ValueError(
                        f"the criterion {name} uses the group {group!r}; list its outlets under [outlets.groups]"
                    )
        return self
