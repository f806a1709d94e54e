"""Bayes factors under a Cauchy prior on standardised effects, as one short sum.

A Cauchy is a normal whose variance g is inverse gamma, and given g the Bayes factor of a linear
model has a closed form (Zellner & Siow, 1980; Rouder et al., 2009). In log g the integrand is
analytic with a peak about one unit wide, so the trapezoid rule needs some 35 nodes.
"""

import math
from functools import lru_cache

import numpy as np

from fourfold.numerics.arrays import Array
from fourfold.numerics.tails import log_t_cdf

ERROR = 2e-8
"""A bound on the error of each log Bayes factor, apart from rounding."""

_FIRST_NODE = -3.9
_PAST_THE_PEAK = 9.5
_VALUES_AT_ONCE = 30_000


def log_bayes_factor(
    explained: float | Array,
    df: float | Array,
    prior_variance: float | Array,
    rank: int = 1,
    sign: float | Array | None = None,
) -> Array:
    """Log BF10 for effects that explain ``explained`` times the residual sum of squares.

    For a t test ``explained`` is t²/df, and ``prior_variance`` is the effective sample size times
    the prior's squared scale. For a regression on ``rank`` predictors they are R²/(1 − R²) and
    twice the scale of g's inverse gamma, and ``df`` is the residual one. Arrays broadcast.

    ``sign`` makes a t test one-sided: +1 where t is on the side predicted, −1 where it is not.
    """
    if isinstance(explained + df + prior_variance, float):
        reach = explained * df / prior_variance
        return _sum(explained, df, prior_variance, rank, sign, _rule(float(reach), rank))
    columns = np.broadcast_arrays(explained, df, prior_variance, 1.0 if sign is None else sign)
    flat = [column.ravel() for column in columns]
    logs = np.empty(columns[0].size)
    rows = _VALUES_AT_ONCE // 40
    for start in range(0, len(logs), rows):
        explained, df, prior_variance, signs = (c[start : start + rows, None] for c in flat)
        rule = _rule(float(np.max(explained * df / prior_variance)), rank)
        logs[start : start + rows] = _sum(
            explained, df, prior_variance, rank, None if sign is None else signs, rule
        )
    return logs.reshape(columns[0].shape)


def _sum(
    explained: float | Array,
    df: float | Array,
    prior_variance: float | Array,
    rank: int,
    sign: float | Array | None,
    rule: tuple[Array, Array],
) -> Array:
    multiples, log_weights = rule
    g = prior_variance * multiples
    inflation = 1 + g
    # The explained sum of squares that survives shrinkage, over all that is left.
    kept = explained * g / (inflation + explained)
    terms = (0.5 * (df + rank)) * np.log1p(kept) - (0.5 * rank) * np.log(inflation) + log_weights
    if sign is not None:
        terms += log_t_cdf(sign * np.sqrt((df + 1) * kept), df + 1) + math.log(2)
    if terms.ndim == 1:
        return np.logaddexp.reduce(terms)  # type: ignore[no-any-return]
    top = terms.max(axis=1)
    terms -= top[:, None]
    return top + np.log(np.exp(terms, out=terms).sum(axis=1))  # type: ignore[no-any-return]


def _rule(reach: float, rank: int) -> tuple[Array, Array]:
    """Nodes up to well past the peak, which lies below ``1 + reach`` times the prior variance."""
    return _nodes(math.ceil(math.log1p(reach)), rank)


@lru_cache(maxsize=512)
def _nodes(peak: int, rank: int) -> tuple[Array, Array]:
    step = 1 / math.sqrt(4.4 + 0.85 * rank)
    log_g = np.arange(_FIRST_NODE - math.log(rank), peak + _PAST_THE_PEAK, step)
    log_weights = math.log(step / math.sqrt(2 * math.pi)) - 0.5 * (log_g + np.exp(-log_g))
    # Beyond the last node the terms fall geometrically, and are summed in its weight.
    log_weights[-1] -= math.log1p(-math.exp(-step * (rank + 1) / 2))
    return np.exp(log_g), log_weights
