"""The demo hook: lists the social problems of the sample news."""

from pressgauge.features.problems.jobs import detection
from pressgauge.features.problems.store import lists
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import lemmas


def seed_demo(workspace: Workspace) -> None:
    """Detect the social problems of `workspace`, unless its lists already cover every article.

    The weekly DAG may have made a list before the demo's backfill ended.
    """
    runs = lists.load_detection_runs(workspace.database)
    article_counts = lemmas.count_articles_by_language(workspace.database)
    if not runs or any(run.article_count < article_counts[language] for language, run in runs.items()):
        detection.detect_last_year_problems(workspace)
