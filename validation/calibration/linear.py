"""Simulated correlations, regressions and factorial designs."""

import itertools
import math
from functools import partial, reduce

import numpy as np
import pandas as pd
from scipy import linalg

import fourfold as ff
from validation.calibration.checks import Study

_REGRESSION_SCALE = math.sqrt(2) / 4


def _cauchy_vector(rng, length, scale):
    """Normal effects that share one g ~ InvGamma(1/2, scale²/2)."""
    return scale * rng.normal(size=length) / abs(rng.normal())


def correlation(rng, null, partial_out=False):
    rho, n = 0.0 if null else rng.uniform(-1, 1), rng.integers(5, 80)
    x, other, z = rng.normal(size=(3, n))
    y = rho * x + math.sqrt(1 - rho**2) * other
    if partial_out:
        return Study(ff.correlation(x + z, y - 2 * z, covariates=[z]), {"rho": rho})
    return Study(ff.correlation(x, y), {"rho": rho})


def from_r(rng, null):
    """With a null other than zero."""
    rho, n = 0.5 if null else rng.uniform(-1, 1), rng.integers(4, 80)
    r = np.corrcoef(rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], n).T)[0, 1]
    return Study(ff.from_r(r, n, null=0.5), {"rho": rho})


def _regression(rng, included):
    """Correlated predictors, with Zellner–Siow coefficients for those included."""
    n = rng.integers(8, 80)
    x = rng.normal(size=(n, len(included))) + rng.normal(size=(n, 1)) + 1
    centred, slopes = x - x.mean(axis=0), np.zeros(len(included))
    if included.any():
        projections = _cauchy_vector(rng, included.sum(), _REGRESSION_SCALE * math.sqrt(n))
        slopes[included] = np.linalg.solve(np.linalg.qr(centred[:, included]).R, projections)
    table = pd.DataFrame(x, columns=["a", "b", "c"]).assign(y=5 + x @ slopes + rng.normal(size=n))
    explained = np.mean((centred @ slopes) ** 2)
    return ff.regression("y ~ a + b + c", table), slopes, explained / (1 + explained)


def regression(rng, null):
    result, slopes, share = _regression(rng, np.full(3, not null))
    return Study(result, {"r_squared": share, "a": slopes[0], "intercept": 5.0})


def regression_inclusion(rng, null):
    chance = rng.beta(2 - null, 1 + null)
    return Study(_regression(rng, np.append(not null, rng.random(2) < chance))[0], {"a": None})


def from_f(rng, null):
    groups, n = rng.integers(2, 6), rng.integers(2, 30)
    size = 0.0 if null else np.linalg.norm(_cauchy_vector(rng, groups - 1, 0.5)) / groups**0.5
    df1, df2 = groups - 1, groups * (n - 1)
    f = rng.noncentral_f(df1, df2, groups * n * size**2)
    return Study(ff.from_f(f, df1, df2), {"cohens_f": size})


def _effects(rng, shape, term, scale=0.5):
    """A term's orthonormal sum-to-zero effects, spread over the cells."""
    bases = [linalg.helmert(k).T if i in term else np.ones((k, 1)) for i, k in enumerate(shape)]
    basis = reduce(np.kron, bases)
    return (basis @ _cauchy_vector(rng, basis.shape[1], scale)).reshape(shape)


def _trial(rng, terms, repeated):
    """Three unequal arms at three times, with dropouts if the times are repeated measures."""
    means = sum((_effects(rng, (3, 3), term) for term in terms), np.zeros((3, 3)))
    arms = np.repeat(range(3), rng.integers(4, 12, 3))
    table = pd.DataFrame(itertools.product(range(len(arms)), range(3)), columns=["id", "time"])
    table["arm"] = arms[table.id]
    table["y"] = means[table.arm, table.time] + rng.normal(size=len(table))
    if not repeated:
        return ff.anova("y ~ arm * time", table), means
    table["y"] += _cauchy_vector(rng, len(arms), 1.0)[table.id]
    seen = table[(table.time < 2) | (table.id % 4 > 0)]
    return ff.anova("y ~ arm * time", seen, subject="id", within=["time"]), means


def anova_main_effect(rng, null):
    terms = [(0,)] * (not null) + [(1,)] * int(rng.integers(2))
    return Study(_trial(rng, terms, repeated=False)[0], {"arm": None})


def anova_interaction(rng, null):
    return Study(
        _trial(rng, [(0,), (1,)] + [(0, 1)] * (not null), repeated=True)[0], {"arm:time": None}
    )


def anova_pooled_contrast(rng, null):
    result, means = _trial(rng, [(0,), (1,), (0, 1)], repeated=True)
    contrast = result.contrast({"arm": (0, 1), "time": (0, 1)}, error="pooled")
    truth = means[0, 0] - means[0, 1] - means[1, 0] + means[1, 1]
    return Study(contrast, {contrast.main.name: truth}, has_null=False)


def anova_specific_contrast(rng, null):
    """Changes over time whose variance differs by arm, so that sphericity fails.

    The posterior's prior is flat, so any truth will do. It is a Welch approximation, like the CI.
    """
    arms = np.repeat(range(3), rng.integers(8, 25, 3))
    table = pd.DataFrame(itertools.product(range(len(arms)), range(3)), columns=["id", "time"])
    table["arm"] = arms[table.id]
    changes = (1 + table.arm) * rng.normal(0.5, 1, len(arms))[table.id] * table.time
    table["y"] = changes + rng.normal(size=len(arms))[table.id] + rng.normal(size=len(table))
    result = ff.anova("y ~ arm * time", table, subject="id", within=["time"])
    contrast = result.contrast({"arm": (2, 0), "time": (2, 0)})
    return Study(contrast, {"contrast": 2.0}, approximate=("contrast",), has_null=False)


SIMULATORS = {
    "from_r": from_r,
    "correlation": correlation,
    "correlation_partial": partial(correlation, partial_out=True),
    "regression": regression,
    "regression_inclusion": regression_inclusion,
    "from_f": from_f,
    "anova_main_effect": anova_main_effect,
    "anova_interaction": anova_interaction,
    "anova_specific_contrast": anova_specific_contrast,
    "anova_pooled_contrast": anova_pooled_contrast,
}
