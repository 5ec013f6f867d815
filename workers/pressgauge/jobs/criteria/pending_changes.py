"""Reports the changes that the active scores do not reflect yet."""

from dataclasses import dataclass, field

from pressgauge.jobs.criteria import weighing
from pressgauge.jobs.preprocessing.evidence import EvidenceReader
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import scoring_versions


@dataclass(frozen=True)
class PendingChanges:
    """The differences between the active scoring version and the current inputs."""

    version_id: int | None = None  # of the active version
    has_changed_inputs: bool = False  # a setting, rating or label has changed, or evidence has doubled
    is_rolled_back: bool = False
    edited_names: list[str] = field(default_factory=list)  # criteria and classes, the removed ones too
    scored_names: list[str] = field(default_factory=list)  # the active version's criteria and classes

    @property
    def in_sync(self) -> bool:
        return self.version_id is not None and not self.has_changed_inputs and not self.is_rolled_back


def is_encoding_pending(workspace: Workspace) -> bool:
    """Return whether `workspace` scores by topics only until a large import is encoded."""
    return scoring_versions.is_topics_only(workspace.database)


def load_pending_changes(workspace: Workspace) -> PendingChanges:
    """Compare the active version of `workspace` with its latest settings, ratings and labels."""
    database = workspace.database
    settings = workspace.settings
    active_version = scoring_versions.find_active_version(database)
    if active_version is None:
        return PendingChanges()
    active_definitions = {**active_version.settings.criteria, **active_version.settings.classes}
    latest_definitions = {**settings.criteria, **settings.classes}
    input_fingerprint = weighing.compute_input_fingerprint(
        EvidenceReader.from_version(database, active_version), settings
    )
    return PendingChanges(
        active_version.id,
        has_changed_inputs=input_fingerprint != scoring_versions.load_active_state(database).fingerprint,
        is_rolled_back=scoring_versions.is_rolled_back(database),
        edited_names=[
            name
            for name in latest_definitions | active_definitions
            if latest_definitions.get(name) != active_definitions.get(name)
        ],
        scored_names=active_version.settings.score_names,
    )
