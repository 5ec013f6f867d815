"""Fine-tuning of weights on examples: a logistic regression with a Gaussian prior centered on the existing weights.

The prior lets a weight change only as far as the examples require. Each language has its own topic weights and all
share the direct weights, so labels in one language affect the others.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.special import expit, log_expit, logit
from threadpoolctl import threadpool_limits

from pressgauge.analysis.m4a.direct_evidence import compute_direct_log_odds
from pressgauge.analysis.m4a.evidence import Evidence, compute_cue_strengths
from pressgauge.analysis.m4a.weights import ClassCorrection, CriterionWeights, DirectWeights
from pressgauge.arrays import Array

# The expected size of the delta of each kind of weight, in log-odds.
PRIOR_STANDARD_DEVIATIONS = {
    "gain": 0.5,
    "topic gain": 0.5,
    "topics": 0.7,
    "vector": 1.1,
    "cues": 1.1,
    "bias": 1.0,
}
_MIN_CUE_WEIGHT = 1e-3


@dataclass(frozen=True)
class TrainingExamples:
    """Articles of one language, each with a target: the probability that the criterion applies to it."""

    evidence: Evidence
    targets: Array
    keys: Array  # equal for two copies of one text

    def exclude_keys(self, keys: Array) -> Self:
        """Return the examples whose key is not in `keys`."""
        mask = ~np.isin(self.keys, keys)
        return replace(
            self, evidence=self.evidence.select_rows(mask), targets=self.targets[mask], keys=self.keys[mask]
        )


def fine_tune_criterion(
    prior: CriterionWeights, example_sets: Sequence[TrainingExamples], source: str
) -> CriterionWeights:
    """Return `prior` fine-tuned on `example_sets`, one per language. The topic shifts are recorded under `source`."""
    design = _DesignMatrix(example_sets)
    old_weights = {
        language: np.full(topic_count, 0.5)
        if (weights := prior.compute_topic_weights(language)) is None
        else weights
        for language, topic_count in design.topic_counts.items()
    }
    old_logits = logit(np.concatenate([[], *old_weights.values()]).clip(0.005, 0.995))
    direct_log_odds = np.concatenate(
        [compute_direct_log_odds(prior.direct, examples.evidence)[0] for examples in example_sets]
    )

    def compute_topic_term(deltas: Mapping[str, Array]) -> tuple[Array, Callable[[Array], dict[str, Array]]]:
        weights = expit((1 + deltas["topic gain"]) * old_logits + deltas["topics"])

        def compute_gradients(residuals: Array) -> dict[str, Array]:
            gradient = 4 * (design.topic_distributions.T @ residuals) * weights * (1 - weights)
            return {"topics": gradient, "topic gain": gradient @ old_logits[:, None]}

        # Bayesian aggregation sums logit(v), which is close to 4·θ·(p − 0.5).
        return 4 * design.topic_distributions @ (weights - 0.5), compute_gradients

    deltas = design.fit_weight_deltas(direct_log_odds, compute_topic_term)
    new_weights = design.split_by_language(expit((1 + deltas["topic gain"]) * old_logits + deltas["topics"]))
    shifts = {
        language: {**prior.shifts.get(language, {}), source: new_weights[language] - old_weights[language]}
        for language in new_weights
    }
    return CriterionWeights(
        shifts=prior.shifts | shifts, direct=design.build_direct_weights(prior.direct, deltas)
    )


def fit_class_correction(
    uncorrected_log_odds: Sequence[Array], example_sets: Sequence[TrainingExamples]
) -> ClassCorrection:
    """Return the correction that fits a class to `example_sets`, given its `uncorrected_log_odds` for each set."""
    design = _DesignMatrix(example_sets)
    deltas = design.fit_weight_deltas(
        np.nan_to_num(np.concatenate(uncorrected_log_odds)),
        lambda deltas: (
            design.topic_distributions @ deltas["topics"],
            lambda residuals: {"topics": design.topic_distributions.T @ residuals},
        ),
    )
    return ClassCorrection(
        gain=1 + deltas["gain"][0],
        topics=design.split_by_language(deltas["topics"]),
        direct=design.build_direct_weights(DirectWeights(), deltas),
    )


class _DesignMatrix:
    """The features and targets of all languages' examples, a row each. Each language has its own topic columns."""

    def __init__(self, example_sets: Sequence[TrainingExamples]) -> None:
        evidence_sets = [examples.evidence for examples in example_sets]
        self.targets = np.concatenate([examples.targets for examples in example_sets])
        self.topic_counts = {
            evidence.language: evidence.topic_distributions.shape[1]
            for evidence in evidence_sets
            if evidence.topic_distributions.shape[1]
        }
        topic_blocks = [evidence.topic_distributions for evidence in evidence_sets]
        self.topic_distributions = linalg.block_diag(*topic_blocks).astype(np.float64)
        self.vectors = np.vstack([evidence.vectors for evidence in evidence_sets]).astype(np.float64)
        rows = [cues for evidence in evidence_sets for cues in evidence.cues]
        self.cue_columns: dict[str, int] = {}
        columns = [self.cue_columns.setdefault(cue, len(self.cue_columns)) for cues in rows for cue in cues]
        strengths = [strength for cues in rows for strength in compute_cue_strengths(cues)]
        self.cue_matrix = sparse.csr_array(
            (strengths, columns, np.cumsum([0, *map(len, rows)])), shape=(len(rows), len(self.cue_columns))
        )

    def fit_weight_deltas(
        self,
        prior_log_odds: Array,
        compute_topic_term: Callable[..., tuple[Array, Callable[..., dict[str, Array]]]],
    ) -> dict[str, Array]:
        """Return the maximum a posteriori delta of each kind of weight. The gain multiplies `prior_log_odds`.

        `compute_topic_term` maps deltas to the topics' log-odds and to a function from residuals to their gradients.
        """
        linear_features = {
            "gain": prior_log_odds[:, None],
            "vector": self.vectors,
            "cues": self.cue_matrix,
            "bias": np.ones((len(prior_log_odds), 1)),
        }
        sizes = {kind: features.shape[1] for kind, features in linear_features.items()}
        sizes |= {"topic gain": 1, "topics": self.topic_distributions.shape[1]}
        prior_scales = np.repeat([PRIOR_STANDARD_DEVIATIONS[kind] for kind in sizes], list(sizes.values()))

        def convert_to_deltas(z_scores: Array) -> dict[str, Array]:
            offsets = np.cumsum(list(sizes.values()))[:-1]
            return dict(zip(sizes, np.split(z_scores * prior_scales, offsets), strict=True))

        def compute_loss_and_gradient(z_scores: Array) -> tuple[float, Array]:
            deltas = convert_to_deltas(z_scores)
            topic_log_odds, compute_topic_gradients = compute_topic_term(deltas)
            linear_log_odds = sum(features @ deltas[kind] for kind, features in linear_features.items())
            log_odds = prior_log_odds + topic_log_odds + linear_log_odds
            residuals = expit(log_odds) - self.targets
            gradients = {kind: features.T @ residuals for kind, features in linear_features.items()}
            gradients |= compute_topic_gradients(residuals)
            gradient = np.concatenate([gradients.get(kind, np.zeros(size)) for kind, size in sizes.items()])
            log_likelihood = self.targets @ log_expit(log_odds) + (1 - self.targets) @ log_expit(-log_odds)
            return z_scores @ z_scores / 2 - log_likelihood, z_scores + prior_scales * gradient

        with threadpool_limits(1):  # the same summation order on any machine, and faster at this size
            solution = optimize.minimize(
                compute_loss_and_gradient, np.zeros(len(prior_scales)), jac=True, method="L-BFGS-B", tol=1e-7
            )
        return convert_to_deltas(solution.x)

    def split_by_language(self, topic_weights: Array) -> dict[str, Array]:
        """Return `topic_weights`, which has an element for each topic column, as an array for each language."""
        offsets = np.cumsum(list(self.topic_counts.values()), dtype=int)
        return dict(zip(self.topic_counts, np.split(topic_weights, offsets), strict=False))

    def build_direct_weights(self, prior: DirectWeights, deltas: Mapping[str, Array]) -> DirectWeights:
        """Return `prior` with `deltas` applied, without the cues whose weight is negligible."""
        gain = 1 + float(deltas["gain"][0])
        cue_weights = {cue: gain * weight for cue, weight in prior.cues.items()}
        for cue, delta in zip(self.cue_columns, deltas["cues"].tolist(), strict=True):
            cue_weights[cue] = cue_weights.get(cue, 0.0) + delta
        vector = deltas["vector"] + (0 if prior.vector is None else gain * prior.vector)
        return DirectWeights(
            description=prior.description,
            description_gain=gain * prior.description_gain,
            vector=vector if len(vector) else None,
            cues={
                cue: round(weight, 4) for cue, weight in cue_weights.items() if abs(weight) > _MIN_CUE_WEIGHT
            },
            bias=gain * prior.bias + deltas["bias"][0],
        )
