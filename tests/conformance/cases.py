"""Every analysis on one ordinary data set, and every kind of prior, shaped to fit each."""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import stats

import fourfold as ff
from fourfold import datasets


class Analysis(NamedTuple):
    run: Callable[..., ff.Result]
    parameter: str
    """The one that takes the prior."""


def _contrast(**options):
    return _trial().contrast(
        {"treatment": ("Medication", "Control"), "time": "Post"},
        **options,
    )


@cache
def _trial():
    data = datasets.anxiety_trial()
    return ff.anova("anxiety ~ treatment * time", data, subject="subject", within=["time"])


_rng = np.random.default_rng(5)
X, Y = _rng.normal(1, 2, 14), _rng.normal(0, 1, 14)
EFFECTS, ERRORS = [0.1, 0.5, 0.3, 0.7, 0.2], [0.2, 0.15, 0.3, 0.25, 0.1]
ARMS = [3, 7, 5, 14], [38, 114, 69, 153], [3, 14, 11, 22], [39, 116, 93, 152]
SUMMARIES = [20, 30, 25], [5.1, 6.0, 5.5], [1.2, 1.5, 1.0], [22, 28, 25], [4.8, 5.1, 5.0], [1.1] * 3

ANALYSES = {
    "proportion": Analysis(partial(ff.proportion, 14, 18), "proportion"),
    "mean": Analysis(partial(ff.mean, X), "d"),
    "mean, raw": Analysis(partial(ff.mean, X), "mean"),
    "mean, SD": Analysis(partial(ff.mean, X, null_sd=1.5), "sd"),
    "paired_means": Analysis(partial(ff.paired_means, X, Y), "d"),
    "two_means": Analysis(partial(ff.two_means, X, Y), "d"),
    "two_means, raw": Analysis(partial(ff.two_means, X, Y), "difference"),
    "two_means, ratio": Analysis(partial(ff.two_means, X, Y), "sd_ratio"),
    "two_means, equal": Analysis(partial(ff.two_means, X, Y, variances="equal"), "d"),
    "two_means, robust": Analysis(partial(ff.two_means, X, Y, robust=True), "d"),
    "from_t": Analysis(partial(ff.from_t, 2.3, n1=30, n2=28), "d"),
    "effect": Analysis(partial(ff.effect, 3.0, 1.4, df=12), "effect"),
    "two_proportions": Analysis(partial(ff.two_proportions, (12, 40), (5, 38)), "log_odds_ratio"),
    "correlation": Analysis(partial(ff.correlation, X, X + 3 * Y), "rho"),
    "from_r": Analysis(partial(ff.from_r, 0.35, 40), "rho"),
    "regression": Analysis(
        lambda **options: ff.regression(
            "rating ~ complaints + learning", datasets.attitude(), **options
        ),
        "learning",
    ),
    "rate": Analysis(partial(ff.rate, 17, 10.0, null=1.0), "rate"),
    "two_rates": Analysis(partial(ff.two_rates, (17, 10.0), (9, 12.0)), "rate_ratio"),
    "contrast": Analysis(_contrast, "d"),
    "meta": Analysis(partial(ff.meta, EFFECTS, ERRORS, measure="smd"), "mu"),
    "meta_means": Analysis(partial(ff.meta_means, *SUMMARIES), "mu"),
    "meta_binary": Analysis(partial(ff.meta_binary, *ARMS), "mu"),
}


class Piece(NamedTuple):
    """One smooth part of a prior: a SciPy distribution between two of its own quantiles."""

    weight: float
    distribution: object
    quantiles: tuple[float, float] = (0.0, 1.0)


class Stated(NamedTuple):
    prior: object
    pieces: list[Piece]


def _cut(distribution, allowed, kinks=()):
    inner = [allowed[0], *kinks, allowed[1]]
    ends = distribution.cdf(inner)
    pieces = [
        Piece((high - low) / (ends[-1] - ends[0]), distribution, (low, high))
        for low, high in pairwise(ends)
    ]
    whole = allowed == (-math.inf, math.inf)
    return Stated(distribution if whole else ff.priors.truncated(distribution, *allowed), pieces)


def _gapped(centre, spread, allowed):
    parts = [
        stats.uniform(centre - 1.2 * spread, spread),
        stats.uniform(centre + spread / 3, spread),
    ]
    return Stated(ff.priors.mixture(parts, [1, 3]), [Piece(0.25, parts[0]), Piece(0.75, parts[1])])


def _far(centre, spread, allowed):
    place = max(centre - 7 * spread, allowed[0] + (centre - max(allowed[0], -1e9)) / 20)
    place = place if math.isfinite(allowed[0]) else centre - 7 * spread
    return _cut(stats.norm(place, spread), allowed)


def _pole(centre, spread, allowed):
    start = max(centre - spread, allowed[0])
    return _cut(stats.gamma(0.4, start, spread), allowed)


PRIORS = {
    "narrow": lambda c, s, allowed: _cut(stats.norm(c + s / 2, s / 1000), allowed),
    "far": _far,
    "gapped": _gapped,
    "kinked": lambda c, s, allowed: _cut(stats.laplace(c + s / 3, s), allowed, [c + s / 3]),
    "heavy-tailed": lambda c, s, allowed: _cut(stats.t(0.7, c, s), allowed),
    "infinite at a bound": _pole,
}


@cache
def default(name):
    return ANALYSES[name].run()


def stated(name, kind):
    """A prior of this kind, placed by where the default posterior lies."""
    parameter = default(name)[ANALYSES[name].parameter]
    curve, posterior = parameter.curve, parameter.posterior
    spread = posterior.eti(0.68).width / 2
    return PRIORS[kind](posterior.median, spread, curve.scale.natural_range(curve.support))
