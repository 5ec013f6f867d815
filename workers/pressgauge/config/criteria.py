"""Settings for criteria, and for the score classes that AHP builds from them."""

from itertools import combinations
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, TypeAdapter, ValidationError, model_validator

from pressgauge.config.base_model import StrictModel
from pressgauge.errors import UserError

# A name is also used as an index field and as an export column.
SettingName = Annotated[str, StringConstraints(pattern=r"^[^\W\d_]\w{0,49}$")]
type AhpMethod = Literal["eigenvector", "columns"]
type EngagementCounter = Literal["views", "comments", "shares", "reprints"]
NonEmptyText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def validate_setting_name(name: str) -> str:
    """Return `name` if it is valid for a criterion, class, event or saved search, else raise UserError."""
    try:
        return TypeAdapter(SettingName).validate_python(name)
    except ValidationError:
        raise UserError(
            "A name is up to 50 letters, digits and underscores, starting with a letter; choose another."
        ) from None


class Criterion(StrictModel):
    """A `[criteria.NAME]` table: a scale from 0 to 1, where 1 means that the criterion applies in full.

    Its ratings, reference corpus and labels are stored separately, in Postgres.
    """

    high: list[NonEmptyText] = Field(default=[], max_length=200)  # example sentences of the high end
    low: list[NonEmptyText] = Field(default=[], max_length=200)  # example sentences of the low end
    high_words: list[str] = Field(default=[], max_length=100_000)
    low_words: list[str] = Field(default=[], max_length=100_000)
    high_outlets: str | None = None  # the name of an outlet group
    low_outlets: str | None = None  # the name of an outlet group; None means all the news
    counters: list[EngagementCounter] = Field(default=[])

    @model_validator(mode="after")
    def _validate_high_and_low(self) -> Self:
        if bool(self.high) != bool(self.low):
            raise ValueError("a description needs both ends; give example sentences in `high` and in `low`")
        if self.low_outlets and not self.high_outlets:
            raise ValueError("`low_outlets` has nothing to be compared with; name a group in `high_outlets`")
        return self


class ScoringSettings(StrictModel):
    """The `[scoring]` table."""

    encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # "" disables it
    pure_m4a: bool = False  # True uses only topic evidence


class Judgement(StrictModel):
    """A pairwise comparison: to `expert`, the criterion `more` matters `times` as much as the criterion `less`."""

    more: str
    less: str
    times: float = Field(ge=1, le=9)
    expert: str = ""


class ScoreClass(StrictModel):
    """A `[classes.NAME]` table: a score that combines `criteria`, with AHP weights from `judgements`."""

    criteria: list[str] = Field(min_length=1, max_length=15)
    judgements: list[Judgement] = Field(default=[])  # if empty, the criteria have equal weights
    method: AhpMethod = "eigenvector"

    @model_validator(mode="after")
    def _validate_judgements(self) -> Self:
        if len(set(self.criteria)) < len(self.criteria):
            raise ValueError("a criterion is listed twice; list each once")
        criterion_pairs = {frozenset(pair) for pair in combinations(self.criteria, 2)}
        judged_pairs = set()  # each with its expert
        for judgement in self.judgements:
            pair = frozenset((judgement.more, judgement.less))
            if pair not in criterion_pairs:
                raise ValueError(
                    f"a judgement compares {judgement.more} with {judgement.less}; "
                    f"compare two of {', '.join(self.criteria)}"
                )
            if (pair, judgement.expert) in judged_pairs:
                raise ValueError(
                    f"one expert compares {judgement.more} with {judgement.less} twice; "
                    "remove one judgement, or name its expert"
                )
            judged_pairs.add((pair, judgement.expert))
        if judged_pairs and (missing_pairs := criterion_pairs - {pair for pair, _ in judged_pairs}):
            first_missing_pair = min(map(sorted, missing_pairs))
            raise ValueError(f"no judgement compares {' with '.join(first_missing_pair)}; add one")
        return self
