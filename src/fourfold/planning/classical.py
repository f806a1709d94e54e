"""Closed forms for the t and F tests of a linear model, whose Bayesian cells need simulation."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from fourfold.inference.options import Settings
from fourfold.numerics import noncentral_f
from fourfold.numerics.arrays import Array
from fourfold.planning import regions
from fourfold.planning.criteria import Claim
from fourfold.planning.judges import Rate, faults
from fourfold.planning.truths import Values

_SCORES, _WEIGHTS = special.roots_hermitenorm(32)


def is_plain(settings: Settings) -> bool:
    """Whether no intention moves the test."""
    return not (settings.stopping or settings.other_tests)


def critical_t(alpha: float, df: float, side: int) -> float:
    return -float(special.stdtrit(df, alpha if side else alpha / 2))


def slope_cdf(t: float, df: float, slopes: Array) -> Array:
    """The distribution of a slope's t when its predictor is normal too, and both have SD 1.

    Given the predictor's sum of squares, which is a χ² with one more df, t is a noncentral t.
    """
    lengths = np.sqrt(special.chdtri(df + 1, special.ndtr(_SCORES).clip(1e-15, 1 - 1e-15)))
    return np.asarray(regions.t_cdf(t, df, np.outer(slopes, lengths)) @ _WEIGHTS / _WEIGHTS.sum())


def t_test(
    claim: Claim,
    side: int,
    critical: float,
    cdf: Callable[[float], Array],
    truths: Values,
    weights: Array,
) -> Rate:
    """``cdf`` gives the probability of at most a t under each of the weighted truths."""
    total = np.zeros(3)
    for sign in (-1, 1):
        if sign * side >= 0 and sign * claim.direction >= 0:
            beyond = (sign > 0) - sign * cdf(sign * critical)
            total += faults(claim, truths, np.full(len(weights), sign)) @ (weights * beyond)
    probability, wrong_sign, misleading = np.clip(total, 0, 1).tolist()
    return Rate(probability, wrong_sign, misleading, regions.ERROR)


def f_test(alpha: float, df1: int, df2: int, noncentrality: float) -> Rate:
    if not noncentrality:
        return Rate(alpha, math.nan, alpha, regions.ERROR)
    critical = 1 / float(special.fdtri(df2, df1, alpha))
    log_power = noncentral_f.log_tails(noncentrality, critical, df1, df2)[1]
    return Rate(math.exp(log_power), math.nan, 0.0, regions.ERROR)
