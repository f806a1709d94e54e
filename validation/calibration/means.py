"""Simulated studies of one proportion, estimates and means.

A flat prior on a mean or on log σ cannot be drawn from. It need not be: shifting or scaling the
data does the same to the posterior, so any value gives the same ranks and coverage.
"""

import math
from functools import partial

import numpy as np
from scipy import stats

import fourfold as ff
from validation.calibration.checks import Cells, Study

INFORMED = stats.t(3, 0.35, 0.2)


def cauchy(rng, null):
    return 0.0 if null else math.sqrt(0.5) * rng.standard_cauchy()


def proportion(rng, null):
    chance, n = 0.5 if null else rng.random(), int(rng.integers(1, 200))
    return Study(ff.proportion(rng.binomial(n, chance), n), {"proportion": chance})


def effect(rng, null):
    truth, se = 0.0 if null else INFORMED.rvs(random_state=rng), rng.uniform(0.05, 0.5)
    return Study(
        ff.effect(truth + se * rng.standard_t(8), se, 8, prior=INFORMED), {"effect": truth}
    )


def from_draws(rng, null):
    """Draws from the exact posterior of a Poisson rate, which is skewed and bounded."""
    rate = rng.gamma(2)
    draws = rng.gamma(2 + rng.poisson(3 * rate), 1 / 4, 2000)
    return Study(ff.from_draws({"rate": draws}), {"rate": rate}, has_null=False)


def _reported(rng, d):
    n1, n2 = rng.integers(2, 60, 2)
    df, size = n1 + n2 - 2, n1 * n2 / (n1 + n2)
    t = rng.normal(d * math.sqrt(size)) / math.sqrt(rng.chisquare(df) / df)
    return {"t": t, "n1": n1, "n2": n2}


def from_t(rng, null):
    d = cauchy(rng, null)
    return Study(ff.from_t(**_reported(rng, d)), {"d": d})


def from_t_one_sided(rng, null):
    study = _reported(rng, abs(cauchy(rng, null)))
    return Study(ff.from_t(**study, alternative="greater"), {"d": None})


def batch(rng, null):
    (row,) = ff.batch.from_t(**_reported(rng, cauchy(rng, null))).itertuples()
    return Study({"d": Cells(evidence=row)}, {"d": None})


def _noise(rng, robust):
    """The truth about the noise, and a sampler of it at unit scale."""
    if not robust:
        return {}, rng.standard_normal
    nu = 1 + rng.exponential(29)
    return {"nu": nu}, partial(rng.standard_t, nu)


def mean(rng, null, robust=False):
    d, sd, n = cauchy(rng, null), 15.0, rng.integers(8 if robust else 2, 60)
    truth, noise = _noise(rng, robust)
    result = ff.mean(100 + sd * (d + noise(n)), null=100, robust=robust)
    truth = {"d": d, "mean": 100 + d * sd, "sd": sd} | truth
    return Study(result, truth, *((("mean",), ("d", "sd")) if robust else ()))


def mean_sd(rng, null):
    sd = 15.0 if null else rng.lognormal(math.log(15), 0.5)
    values = rng.normal(100, sd, rng.integers(2, 60))
    return Study(ff.mean(values, null_sd=15, prior={"sd": stats.lognorm(0.5, 0, 15)}), {"sd": sd})


def paired_means(rng, null, robust=False):
    d, before = cauchy(rng, null), rng.normal(50, 10, rng.integers(8 if robust else 2, 60))
    after = before + 3 * (d + _noise(rng, robust)[1](len(before)))
    result = ff.paired_means(after, before, robust=robust)
    return Study(result, {"d": d, "difference": 3 * d}, *((("difference",), ("d",)) * robust))


def two_means(rng, null, equal=False, robust=False):
    d, share = cauchy(rng, null), 0.5 if equal else rng.beta(1.5, 1.5)
    sizes, sds = rng.integers(8 if robust else 3, 60, 2), 4 * np.sqrt([2 * share, 2 - 2 * share])
    truth, noise = _noise(rng, robust)
    groups = 4 * d + sds[0] * noise(sizes[0]), sds[1] * noise(sizes[1])
    result = ff.two_means(*groups, variances="equal" if equal else "unequal", robust=robust)
    truth = {"d": d, "difference": 4 * d} | truth
    if equal:
        return Study(result, truth)
    truth["sd_ratio"] = sds[0] / sds[1]
    return Study(result, truth, ("difference", "d"), ("d", "sd_ratio") if robust else ())


def two_means_informed(rng, null):
    d = 0.0 if null else INFORMED.rvs(random_state=rng)
    share, sizes = rng.beta(1.5, 1.5), rng.integers(3, 60, 2)
    groups = map(rng.normal, (d, 0), np.sqrt([2 * share, 2 - 2 * share]), sizes)
    result = ff.two_means(*groups, prior={"d": INFORMED})
    return Study(result, {"d": d, "difference": d}, ("difference", "d"))


def two_means_sd_ratio(rng, null):
    d, share = cauchy(rng, False), 0.5 if null else rng.beta(1.5, 1.5)
    sds = np.sqrt([2 * share, 2 - 2 * share])
    result = ff.two_means(*map(rng.normal, (d, 0), sds, rng.integers(3, 60, 2)))
    return Study(result, {"sd_ratio": sds[0] / sds[1]})


SIMULATORS = {
    "proportion": proportion,
    "effect": effect,
    "from_draws": from_draws,
    "from_t": from_t,
    "from_t_one_sided": from_t_one_sided,
    "batch": batch,
    "mean": mean,
    "mean_sd": mean_sd,
    "paired_means": paired_means,
    "two_means": two_means,
    "two_means_equal": partial(two_means, equal=True),
    "two_means_informed": two_means_informed,
    "two_means_sd_ratio": two_means_sd_ratio,
    "mean_robust": partial(mean, robust=True),
    "paired_means_robust": partial(paired_means, robust=True),
    "two_means_robust": partial(two_means, robust=True),
}
