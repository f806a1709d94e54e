"""The models of ``anova``, worked out by other means than its own."""

import math
from functools import reduce
from itertools import combinations

import numpy as np
from scipy import linalg, special


def subsets(names):
    return [term for size in range(len(names) + 1) for term in combinations(names, size)]


def balanced_log_evidence(data, between, within, model, scale=0.5):
    """Rouder's marginal likelihood for equal groups without gaps, by nested trapezoid rules.

    Each term's sum of squares is then an independent χ². So given σ² the strata separate, and
    given a stratum's g so do its terms. ``model`` lists terms as tuples of factors.
    """
    rows, cells = len(data), math.prod(within.values())
    factors = between | within
    parts = {}
    for term in subsets(factors):
        means = data.groupby(list(term)).y.transform("mean") if term else data.y * 0 + data.y.mean()
        parts[term] = means - sum(parts[lower] for lower in subsets(term)[:-1])
    errors, strata = {}, {}
    for stratum in subsets(within):
        own = data.groupby(["id", *stratum]).y.transform("mean")
        strata[stratum] = own - sum(strata[lower] for lower in subsets(stratum)[:-1])
        terms = [t for t in parts if tuple(f for f in t if f in within) == stratum]
        kept = [t for t in terms if t in model or not t]
        residuals = strata[stratum] - sum(parts[t] for t in kept)
        df = rows // cells * _df(stratum, factors) - sum(_df(t, factors) for t in kept)
        errors[stratum] = (residuals @ residuals, df, [t for t in kept if t])

    squares, df, _ = errors[tuple(within)]
    width = math.sqrt(2 / df)
    step = min(width / 1.5, 0.25)
    noise = squares / df * np.exp(np.arange(-14 * width - 0.2, 14 * width + 0.2, step))
    total = math.log(step)
    for stratum, (squares, df, terms) in errors.items():
        g, weights = _prior(1.0, min(math.sqrt(2 / df), 0.3), 14)
        if stratum == tuple(within):
            g, weights = np.zeros(1), np.zeros(1)
        variance = np.outer(noise, 1 + g * cells / math.prod(factors[f] for f in stratum))
        logs = weights + _log_likelihood(squares, df, variance)
        for term in terms:
            g, weights = _prior(scale, 0.4, 26)
            added = np.outer(noise, g * rows / math.prod(factors[f] for f in term))
            spread = variance[:, :, None] + added[:, None]
            own = _log_likelihood(parts[term] @ parts[term], _df(term, factors), spread)
            logs += special.logsumexp(own + weights, axis=2)
        total = total + special.logsumexp(logs, axis=1)
    return float(special.logsumexp(total))


def _df(term, factors):
    return math.prod(factors[name] - 1 for name in term)


def _log_likelihood(squares, df, variance):
    return -(df * np.log(variance) + squares / variance) / 2


def _prior(scale, step, highest):
    """Nodes and log weights for g ~ InvGamma(1/2, scale²/2)."""
    g = scale**2 * np.exp(np.arange(-6, highest, step))
    return g, np.log(step * scale / np.sqrt(2 * np.pi * g)) - scale**2 / (2 * g)


def kernel(data, term, centred=()):
    """Z Z' for a term's effects, which sum to zero over the factors in ``centred``."""
    same = [
        (data[name].to_numpy()[:, None] == data[name].to_numpy())
        - (name in centred) / data[name].nunique()
        for name in term
    ]
    return reduce(np.multiply, same)


def dense_log_likelihood(y, covariance):
    """With a flat prior on the intercept and on log σ, given the covariance over σ²."""
    root = np.linalg.cholesky(covariance)
    ones, y = linalg.solve_triangular(root, np.column_stack([np.ones(len(y)), y]), lower=True).T
    residual = y @ y - (ones @ y) ** 2 / (ones @ ones)
    log_det = 2 * np.log(root.diagonal()).sum() + np.log(ones @ ones)
    return -(log_det + (len(y) - 1) * np.log(residual)) / 2
