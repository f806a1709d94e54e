"""Simulated counts."""

import math

import numpy as np
from scipy import special, stats

import fourfold as ff
from validation.calibration.checks import Study

_MIDDLING = stats.beta(3, 3)
_RARE = stats.lognorm(1, scale=0.01)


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


def proportion_until_successes(rng, null):
    """Sampling stops at a count of successes, which moves the CI and not the posterior."""
    chance, successes = 0.5 if null else rng.beta(3, 3), int(rng.integers(1, 20))
    n = successes + rng.negative_binomial(successes, chance)
    result = ff.proportion(successes, n, prior=_MIDDLING, stopping=ff.stop.successes())
    return Study(result, {"proportion": chance})


def contingency(rng, null):
    """A table with an empty margin is refused, so those are drawn again, truth and all.

    That selects on the data, which leaves the posterior calibrated. It does not leave the odds
    of the null as they were, so the counts are large enough for it to be rare.
    """
    shape = rng.integers(2, 4, 2)
    if null:
        chances = np.outer(*(rng.dirichlet(np.ones(size)) for size in shape))
    else:
        chances = rng.dirichlet(np.ones(shape.prod())).reshape(shape)
    table = rng.multinomial(rng.integers(200, 600), chances.ravel()).reshape(shape)
    if not (table.any(axis=0).all() and table.any(axis=1).all()):
        return contingency(rng, null)
    independent = np.outer(chances.sum(axis=1), chances.sum(axis=0))
    v = np.sqrt(((chances - independent) ** 2 / independent).sum() / (shape.min() - 1))
    return Study(ff.contingency(table), {"cramers_v": v}, approximate=("cramers_v",))


def contingency_fixed_rows(rng, null):
    chances, sizes = rng.random(1 if null else 2), rng.integers(30, 150, 2)
    events = rng.binomial(sizes, chances)
    if not 0 < events.sum() < sizes.sum():
        return contingency_fixed_rows(rng, null)
    result = ff.contingency(np.column_stack([events, sizes - events]), fixed="rows")
    return Study(result, {"log_odds_ratio": np.subtract(*special.logit(chances[[0, -1]]))})


def rate(rng, null):
    truth, exposure = 0.01 if null else rng.lognormal(math.log(0.01), 1), rng.uniform(50, 5000)
    result = ff.rate(rng.poisson(truth * exposure), exposure, null=0.01, prior=_RARE)
    return Study(result, {"rate": truth})


def two_rates(rng, null):
    """The likelihood is that given the total count, so the total is drawn first."""
    ratio, exposures = 1.0 if null else rng.lognormal(), rng.uniform(50, 500, 2)
    expected = exposures * [ratio, 1]
    events = rng.multinomial(rng.integers(1, 200), expected / expected.sum())
    return Study(ff.two_rates(*zip(events, exposures, strict=True)), {"rate_ratio": ratio})


SIMULATORS = {
    "proportion_until_successes": proportion_until_successes,
    "two_proportions": two_proportions,
    "contingency": contingency,
    "contingency_fixed_rows": contingency_fixed_rows,
    "rate": rate,
    "two_rates": two_rates,
}
