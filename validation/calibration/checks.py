"""Whether intervals cover, ranks are uniform and probabilities come true."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import stats

import fourfold as ff
from validation import generator

FAILS_BELOW = 1e-4
"""Low enough that a run of some 300 checks, all sound, passes 97 times in 100."""

APPROXIMATE_COVERAGE = 0.925
"""What is asked of a CI that does not claim to be exact: one and a half times the stated misses."""


class Study(NamedTuple):
    """One simulated data set, analysed."""

    result: ff.Result
    truth: Mapping[str, float | None]
    """By parameter. The first is the one whose null may hold. ``None`` checks P(null) alone."""
    approximate: tuple[str, ...] = ()
    """The parameters whose CI is not exact."""
    other_model: tuple[str, ...] = ()
    """The parameters whose CI belongs to a model other than the one simulated."""
    has_null: bool = True
    """False if the simulator has no null hypothesis to draw from."""


Simulator = Callable[[np.random.Generator, bool], Study]
"""Draws the truth from the prior, or from the null hypothesis if told to, and then the data."""


class Check(NamedTuple):
    parameter: str
    kind: str
    observed: float
    p: float

    @property
    def failed(self) -> bool:
        return not self.p >= FAILS_BELOW


def calibrate(name: str, simulate: Simulator, count: int, seed: int = 0) -> list[Check]:
    """Check ``count`` data sets from the prior, mixed with about as many from the null."""
    records = defaultdict(list)
    has_null, left = False, count
    for index in itertools.count():
        rng = generator(name, seed, index)
        null = has_null and rng.random() < 0.5
        study = simulate(rng, null)
        tested = next(iter(study.truth))
        if has_null:
            records[tested, "P(null)"].append((study.result[tested].evidence.prob_null, null))
        has_null = study.has_null
        if not null:
            for key, value in _observe(study):
                records[key].append(value)
            if not (left := left - 1):
                break
    return [
        Check(parameter, kind.split()[-1], *_JUDGES[kind](np.array(values, dtype=float)))
        for (parameter, kind), values in records.items()
    ]


def _observe(study: Study) -> Iterator[tuple[tuple[str, str], float]]:
    for name, truth in study.truth.items():
        if truth is None:
            continue
        parameter = study.result[name]
        if posterior := parameter.posterior:
            yield (name, "HDI"), truth in posterior.hdi()
            yield (name, "Ranks"), float(posterior.cdf(truth))
        if name not in study.other_model and (estimate := parameter.estimate):
            kind = "approximate CI" if name in study.approximate else "CI"
            yield (name, kind), truth in estimate.ci


def _coverage(level: float, alternative: str) -> Callable[[np.ndarray], tuple[float, float]]:
    def judge(hits: np.ndarray) -> tuple[float, float]:
        return hits.mean(), stats.binomtest(int(hits.sum()), len(hits), level, alternative).pvalue

    return judge


def _uniform(ranks: np.ndarray) -> tuple[float, float]:
    fit = stats.kstest(ranks, "uniform")
    return fit.statistic, fit.pvalue


def _comes_true(pairs: np.ndarray) -> tuple[float, float]:
    """In four bands of the stated probability, the count of true nulls against that expected."""
    stated, happened = pairs.T
    bands = np.minimum(4 * stated, 3).astype(int)
    excess = np.bincount(bands, happened - stated)
    variance = np.bincount(bands, stated * (1 - stated))
    # The added unit keeps a nearly empty band from being judged as if its count were normal.
    chi_squared = (excess**2 / (variance + 1)).sum()
    return np.abs(excess).sum() / len(pairs), stats.chi2.sf(chi_squared, np.count_nonzero(variance))


_JUDGES = {
    "HDI": _coverage(0.95, "two-sided"),
    "Ranks": _uniform,
    "P(null)": _comes_true,
    "CI": _coverage(0.95, "less"),
    "approximate CI": _coverage(APPROXIMATE_COVERAGE, "less"),
}
