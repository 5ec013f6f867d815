"""Lists the filters that a search offers, and converts chosen filters to query text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pressgauge.errors import UserError
from pressgauge.feature_registry import FEATURES
from pressgauge.jobs.results import outlet_names, reading
from pressgauge.jobs.workspace import Workspace
from pressgauge.results import Selection, build_field_condition, combine_conditions
from pressgauge.search import queries
from pressgauge.search.query_translator import get_score_field
from pressgauge.store import filter_values, topics
from pressgauge.store.scoring_versions import ScoringVersion

FILTER_TAG_FIELDS = [field for feature in FEATURES for field in feature.filter_fields]


@dataclass(frozen=True)
class FilterOptions:
    """The values that each search filter offers."""

    score_names: list[str]
    outlets: list[str]
    topics: dict[str, str]  # names by id
    languages: list[str]
    corpora: list[str]
    tags: dict[str, list[str]]  # values by tag field


def load_filter_options(workspace: Workspace) -> FilterOptions:
    """Return the filter values of `workspace`. Raise UserError if nothing is scored."""
    database = workspace.database
    version = reading.require_active_version(workspace)
    topic_names = load_topic_names(workspace, version)
    outlets = filter(None, outlet_names.list_outlet_names(workspace, version.settings))
    return FilterOptions(
        score_names=version.settings.score_names,
        outlets=sorted(outlets, key=str.casefold),
        topics=dict(sorted(topic_names.items(), key=lambda id_and_name: id_and_name[1].casefold())),
        languages=filter_values.list_languages(database),
        corpora=filter_values.list_corpora(database, version.id),
        tags={field: filter_values.list_tag_values(database, field) for field in FILTER_TAG_FIELDS},
    )


def load_topic_names(workspace: Workspace, version: ScoringVersion) -> dict[str, str]:
    """Return the names of the topics of `version` by topic id, such as `en-12`."""
    return {
        f"{language}-{topic.number}": topic.name
        for language, model_id in version.model_ids.items()
        for topic in topics.load_topics(workspace.database, model_id)
    }


def format_score_condition(score_name: str, operator: str, score: float) -> str:
    """Return the query text that compares `score_name` with `score` by `operator`, as in `negativity > 0.6`."""
    return f"{get_score_field(score_name)} {operator} {score}"


def apply_filters(
    selection: Selection,
    score_names: Sequence[str],
    tags: Mapping[str, str],
    score_ranges: Mapping[str, tuple[str, str]],
) -> Selection:
    """Return `selection` with conditions for `tags` and `score_ranges` added to its query.

    A range is the raw (minimum, maximum) input, in which an empty bound is open. Raise UserError for invalid input.
    """
    # Validated before it is combined, so that an error's position refers to the text that the user typed.
    queries.validate_query(selection.query, score_names)
    conditions = [build_field_condition(field, value) for field, value in tags.items() if value]
    for score_name, (raw_min, raw_max) in score_ranges.items():
        if _parse_score(score_name, raw_min or "0") > _parse_score(score_name, raw_max or "1"):
            raise UserError(
                f"The range of {score_name} runs from {raw_min} down to {raw_max}; swap its ends."
            )
        conditions += [
            format_score_condition(score_name, operator, _parse_score(score_name, raw_bound))
            for operator, raw_bound in ((">=", raw_min), ("<=", raw_max))
            if raw_bound
        ]
    return replace(selection, query=combine_conditions(selection.query, conditions))


def build_alert_query(workspace: Workspace, selection: Selection) -> str:
    """Return `selection` as the query of a saved search, which has no period.

    The query holds a topic's name, because a refit assigns its id to another topic.
    """
    topic_name = None
    if selection.topic:
        topic_name = load_filter_options(workspace).topics.get(selection.topic, selection.topic)
    values_by_field = {
        "corpus": selection.corpus,
        "language": selection.language,
        "topic": topic_name,
        "title": selection.headline,
    }
    conditions = [build_field_condition(field, value) for field, value in values_by_field.items() if value]
    if selection.sources:
        conditions.append(build_field_condition("source", *selection.sources))
    conditions += [
        format_score_condition(score_name, ">=", min_score)
        for score_name, min_score in selection.at_least.items()
    ]
    return combine_conditions(selection.query, conditions)


def _parse_score(score_name: str, raw_value: str) -> float:
    try:
        if 0 <= (score := float(raw_value)) <= 1:
            return abs(round(score, 4))  # a smaller value would be formatted with an exponent
    except ValueError:
        pass
    raise UserError(f"{raw_value[:40]!r} is not a score of {score_name}; write a number from 0 to 1, as 0.7.")
