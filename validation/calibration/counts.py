"""Simulated counts."""

import numpy as np
from scipy import special

import fourfold as ff
from validation.calibration.checks import Study


def two_proportions(rng, null):
    effect, sizes = 0.0 if null else rng.normal(), rng.integers(3, 150, 2)
    chances = special.expit(rng.logistic() + np.array([effect, -effect]) / 2)
    result = ff.two_proportions(*zip(rng.binomial(sizes, chances), sizes, strict=True))
    truth = {
        "log_odds_ratio": effect,
        "difference": chances[0] - chances[1],
        "risk_ratio": chances[0] / chances[1],
    }
    return Study(result, truth, approximate=("difference", "risk_ratio"))


SIMULATORS = {"two_proportions": two_proportions}
