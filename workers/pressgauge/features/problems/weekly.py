"""The weekly hook: detects the social problems again."""

from pressgauge.analysis.problems.datatypes import ProblemList
from pressgauge.features.problems.jobs import detection
from pressgauge.jobs.workspace import Workspace


def run_weekly(workspace: Workspace) -> list[ProblemList]:
    """Replace each language's problem list with one of the last year, and return the new lists."""
    return detection.detect_last_year_problems(workspace)
