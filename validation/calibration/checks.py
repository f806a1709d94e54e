"""Whether intervals cover, ranks are uniform and probabilities come true."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import fourfold as ff
from validation import generator

FAILS_BELOW = 1e-4
"""Low enough that a run of some 200 checks, all sound, passes 98 times in 100."""

APPROXIMATE_COVERAGE = 0.925
"""What is asked of a CI that does not claim to be exact: one and a half times the stated misses."""


class Cells(NamedTuple):
    """What is checked of a parameter, for answers that do not come as a result."""

    evidence: Any
    posterior: Any = None
    estimate: Any = None


class Study(NamedTuple):
    """One simulated data set, analysed."""

    result: ff.Result | Mapping[str, Cells]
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
    exact: bool
    count: int

    def __str__(self) -> str:
        return f"{self.observed:.1%}{'' if self.exact else ' †'}"

    @property
    def failed(self) -> bool:
        return not self.p >= FAILS_BELOW


def calibrate(name: str, simulate: Simulator, count: int, seed: int = 0) -> list[Check]:
    """Check ``count`` data sets, each of which comes from the null with probability one half."""
    records, refused = defaultdict(list), 0
    has_null = simulate(generator(name, seed, count), False).has_null
    for index in range(count):
        rng = generator(name, seed, index)
        null = has_null and rng.random() < 0.5
        try:
            for key, value in _observe(simulate(rng, null), null):
                records[key].append(value)
        except ff.InputError as error:
            print(f"{name}, data set {index}: {error}", file=sys.stderr)
            refused += 1
    checks = [
        Check(parameter, kind, *_JUDGES[kind, exact](np.array(values, float)), exact, len(values))
        for (parameter, kind, exact), values in records.items()
    ]
    # Data that the model itself made must always be answered.
    return checks + [Check("(refused)", "Answered", 1 - refused / count, 0, True, refused)] * bool(
        refused
    )


def _observe(study: Study, null: bool) -> Iterator[tuple[tuple[str, str, bool], object]]:
    """A posterior is that under H1, so data from the null do not judge it."""
    if study.has_null:
        tested = next(iter(study.truth))
        yield (tested, "P(null)", True), (study.result[tested].evidence.prob_null, null)
    for name, truth in study.truth.items():
        if truth is None:
            continue
        parameter = study.result[name]
        if not null and (posterior := parameter.posterior):
            yield (name, "HDI", True), truth in posterior.hdi()
            yield (name, "Ranks", True), float(posterior.cdf(truth))
        if name not in study.other_model and (estimate := parameter.estimate):
            yield (name, "CI", name not in study.approximate), truth in estimate.ci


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
    ("HDI", True): _coverage(0.95, "two-sided"),
    ("Ranks", True): _uniform,
    ("P(null)", True): _comes_true,
    ("CI", True): _coverage(0.95, "less"),
    ("CI", False): _coverage(APPROXIMATE_COVERAGE, "less"),
}
