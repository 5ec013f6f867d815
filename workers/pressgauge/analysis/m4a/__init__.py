"""The M4A method: Bayesian aggregation of topic weights, with classes weighted by AHP."""
