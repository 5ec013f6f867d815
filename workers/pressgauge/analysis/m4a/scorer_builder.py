"""The inputs of a scorer, prior weights and training sets, kept so that it can be rebuilt with examples held out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import expit

from pressgauge.analysis.m4a.evidence import Evidence
from pressgauge.analysis.m4a.fine_tuning import TrainingExamples, fine_tune_criterion, fit_class_correction
from pressgauge.analysis.m4a.scale import find_bounds
from pressgauge.analysis.m4a.scorer import Scorer
from pressgauge.analysis.m4a.unlabeled_samples import add_unlabeled_samples
from pressgauge.arrays import Array


@dataclass(frozen=True)
class TrainingSet:
    """The examples for one criterion or class from one source."""

    score_name: str
    source: str  # "labels" or "counters"
    examples: Sequence[TrainingExamples]  # one element per language
    is_interactive: bool = False  # most labels were entered one at a time, not imported from a file


@dataclass(frozen=True)
class ScorerBuilder:
    """Everything that is needed to build a `Scorer`."""

    prior: Scorer
    # A criterion's sets are applied in order, each to the previous result.
    training_sets: Sequence[TrainingSet]
    samples: Mapping[str, Evidence]  # articles by language, which determine the rescaling bounds
    # Articles of the languages that have labels but no topic model, and therefore no bounds.
    unscaled_samples: Mapping[str, Evidence] = field(default_factory=dict)

    def build_scorer(self) -> Scorer:
        """Return `prior` with its criteria fine-tuned, then its classes corrected, then its bounds computed."""
        criteria = dict(self.prior.criteria)
        classes = dict(self.prior.classes)
        for training_set in self.training_sets:
            name = training_set.score_name
            if name in criteria:
                example_sets = self._prepare_examples(training_set, Scorer(criteria={name: criteria[name]}))
                criteria[name] = fine_tune_criterion(criteria[name], example_sets, training_set.source)
        uncorrected_scorer = Scorer(criteria=criteria, classes=classes)
        for training_set in self.training_sets:
            name = training_set.score_name
            if name in classes:
                column = uncorrected_scorer.score_names.index(name)
                example_sets = self._prepare_examples(training_set, uncorrected_scorer)
                log_odds = [
                    uncorrected_scorer.compute_log_odds(examples.evidence)[:, column]
                    for examples in example_sets
                ]
                correction = fit_class_correction(log_odds, example_sets)
                classes[name] = classes[name].model_copy(update={"correction": correction})
        unscaled_scorer = Scorer(criteria=criteria, classes=classes)
        bounds = {
            language: find_bounds(expit(unscaled_scorer.compute_log_odds(sample)))
            for language, sample in self.samples.items()
        }
        return Scorer(criteria=criteria, classes=classes, bounds=bounds)

    def restrict_to_score(self, score_name: str) -> Self:
        """Return a builder without the training sets that cannot affect the score `score_name`."""
        criteria = self.prior.classes[score_name].criteria if score_name in self.prior.classes else ()
        relevant_names = {score_name, *criteria}
        training_sets = [
            training_set for training_set in self.training_sets if training_set.score_name in relevant_names
        ]
        return replace(self, training_sets=training_sets)

    def list_example_keys(self) -> Array:
        """Return the keys of the examples in all training sets, including duplicates."""
        example_sets = [examples for training_set in self.training_sets for examples in training_set.examples]
        return np.array([key for examples in example_sets for key in examples.keys], str)

    def exclude_examples(self, keys: Array) -> Self:
        """Return a builder without the examples that have `keys`, and without training sets that become empty."""
        training_sets = []
        for training_set in self.training_sets:
            example_sets = [examples.exclude_keys(keys) for examples in training_set.examples]
            if nonempty_sets := [examples for examples in example_sets if len(examples.keys)]:
                training_sets.append(replace(training_set, examples=nonempty_sets))
        return replace(self, training_sets=training_sets)

    def _prepare_examples(
        self, training_set: TrainingSet, prior_scorer: Scorer
    ) -> Sequence[TrainingExamples]:
        """Return the examples of `training_set`. Labels are supplemented with samples scored by `prior_scorer`."""
        if training_set.source != "labels":  # every article has counters, so they have no selection bias
            return training_set.examples
        column = prior_scorer.score_names.index(training_set.score_name)
        return add_unlabeled_samples(
            training_set.examples,
            {**self.samples, **self.unscaled_samples},
            lambda evidence: prior_scorer.compute_log_odds(evidence)[:, column],
            is_interactive=training_set.is_interactive,
        )
