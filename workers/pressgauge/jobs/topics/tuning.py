"""Searches for the best topic settings, and exports a model in BigARTM's format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pressgauge.analysis.topics import tuning
from pressgauge.analysis.topics.bigartm import export_bigartm_model
from pressgauge.articles import Period
from pressgauge.errors import UserError
from pressgauge.jobs.preprocessing import lemmatization
from pressgauge.jobs.preprocessing.evidence import load_topic_model
from pressgauge.jobs.results.topics import require_active_models
from pressgauge.jobs.topics import training
from pressgauge.jobs.workspace import Workspace


def tune_topic_settings(
    workspace: Workspace,
    measure: Literal["umass", "npmi"],
    topic_counts: Sequence[int],
    language: str | None,
    *,
    save_best: bool,
) -> list[tuning.TuningTrial]:
    """Return trials of topic settings, best first by the coherence `measure`. No model is stored.

    Empty `topic_counts` selects the default ones, and a `language` of None the largest. `save_best` writes the best
    settings to the workspace.
    """
    lemmatization.preprocess_articles(workspace)
    settings = workspace.settings.topics
    streams, outlets = training.load_training_corpus(
        workspace, training.select_languages(workspace, language)[0], settings, Period()
    )
    trials = tuning.tune_settings(streams, settings, measure, topic_counts or None, outlets)
    if save_best:
        workspace.edit_settings(lambda _: {"topics": trials[0].settings})
    return trials


def export_model(workspace: Workspace, output_path: Path, language: str | None) -> str:
    """Write the active model of `language` to `output_path` in BigARTM's format, and return its id.

    Raise UserError if there is no model, or if `language` is None and there are several.
    """
    _, model_ids = require_active_models(workspace, language)
    if len(model_ids) > 1:
        raise UserError(f"There are models for {', '.join(model_ids)}; choose one with --language.")
    (model_id,) = model_ids.values()
    export_bigartm_model(load_topic_model(workspace.database, model_id), output_path)
    return model_id
