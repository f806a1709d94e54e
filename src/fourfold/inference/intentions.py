"""Stopping intentions other than a fixed n: on a count, or when time runs out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from fourfold.errors import InputError
from fourfold.inference.options import Stopping, checked_number
from fourfold.inference.pivots import (
    BinomialPivot,
    Pivot,
    StandardisedPivot,
    Statistic,
    StudentPivot,
)
from fourfold.numerics import tails
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range

_LARGEST_EXPECTED_N = 1e7


@dataclass(frozen=True)
class Resampled(Pivot):
    """The same data and statistic as a fixed-n pivot, with other tails."""

    fixed: Pivot
    tails: Callable[[float], tuple[float, float]]

    @property
    def support(self) -> Range:
        return self.fixed.support

    @property
    def value(self) -> float:
        return self.fixed.value

    def statistic(self, null: float) -> Statistic:
        return self.fixed.statistic(null)

    def log_tails(self, parameter: float) -> tuple[float, float]:
        at_most, at_least = self.tails(parameter)
        return min(at_most, 0.0), min(at_least, 0.0)

    def interval(self, tail: float) -> Range:
        return self.solve_interval(tail, self.fixed.interval(tail))


@dataclass(frozen=True)
class UntilCount(Stopping):
    on_success: bool

    @property
    def label(self) -> str:
        return f"stopping at a fixed number of {'successes' if self.on_success else 'failures'}"

    @property
    def code(self) -> str:
        return "successes()" if self.on_success else "failures()"

    def adapt(self, pivot: Pivot, null: float, sizes: tuple[int, ...]) -> Pivot | None:
        if not isinstance(pivot, BinomialPivot):
            return None
        if pivot.successes == (0 if self.on_success else pivot.trials):
            raise InputError(
                f"{self.label.capitalize()} needs at least one, and the data have none."
            )
        return replace(pivot, last=self.on_success)


@dataclass(frozen=True)
class Duration(Stopping):
    expected_n: float

    @property
    def label(self) -> str:
        return f"stopping after a fixed time, expecting n = {self.expected_n:g}"

    @property
    def code(self) -> str:
        return f"duration({self.expected_n})"

    def adapt(self, pivot: Pivot, null: float, sizes: tuple[int, ...]) -> Pivot | None:
        if isinstance(pivot, BinomialPivot):
            at_size, least, stride = partial(_binomial_tails, pivot), 1, 1
        elif isinstance(pivot, StudentPivot | StandardisedPivot):
            at_size, least = partial(_t_tails, pivot, sizes), len(sizes) + 1
            # A t's tails are smooth in N, so a few terms for each SD of N give the whole sum.
            stride = max(int(math.sqrt(self.expected_n) / 8), 1)
        else:
            return None
        return Resampled(
            pivot, partial(_poisson_average, at_size, self.expected_n * len(sizes), least, stride)
        )


def successes() -> Stopping:
    """Sampling went on until the observed number of successes was reached."""
    return UntilCount(on_success=True)


def failures() -> Stopping:
    """Sampling went on until the observed number of failures was reached."""
    return UntilCount(on_success=False)


def duration(expected_n: float) -> Duration:
    """Sampling went on for a fixed time, so n is Poisson with this mean in each group."""
    return Duration(checked_number("expected_n", expected_n, (0, _LARGEST_EXPECTED_N + 1)))


def _poisson_average(
    at_size: Callable[[Array, float], tuple[Array, Array]],
    expected: float,
    least: int,
    stride: int,
    value: float,
) -> tuple[float, float]:
    """Tails averaged over N, given that N is enough to compute the statistic."""
    reach = 9 * math.sqrt(expected) + 20
    # A remote tail is reached most easily with a small N, however unlikely that N is.
    for start in dict.fromkeys([max(math.floor(expected - reach), least), least]):
        sizes = np.arange(start, math.ceil(expected + reach) + least, stride, dtype=float)
        log_weights = special.log_softmax(sizes * math.log(expected) - special.gammaln(sizes + 1))
        at_most, at_least = special.logsumexp(at_size(sizes, value) + log_weights, axis=1)
        if min(at_most, at_least) > -25:
            break
    return float(at_most), float(at_least)


def _binomial_tails(observed: BinomialPivot, sizes: Array, chance: float) -> tuple[Array, Array]:
    scaled = sizes * observed.successes
    most, fewest = scaled // observed.trials, -(-scaled // observed.trials)
    return (
        np.where(most < sizes, tails.log_beta_sf(most + 1, np.maximum(sizes - most, 1), chance), 0),
        np.where(
            fewest > 0, tails.log_beta_cdf(np.maximum(fewest, 1), sizes - fewest + 1, chance), 0
        ),
    )


def _t_tails(
    observed: StudentPivot | StandardisedPivot, groups: tuple[int, ...], sizes: Array, value: float
) -> tuple[Array, Array]:
    df = observed.df * (sizes - len(groups)) / (sum(groups) - len(groups))
    if isinstance(observed, StudentPivot) or value == 0:
        t = observed.t(value) if isinstance(observed, StudentPivot) else observed.t
        return tails.log_t_tails(t, df)
    t, noncentrality = observed.t, value * np.sqrt(observed.size * sizes / sum(groups))
    sides = special.nctdtr(df, [noncentrality, -noncentrality], [[t], [-t]])
    # SciPy gives NaN where one tail is far below anything that could move an interval.
    sides = np.where(np.isnan(sides), [noncentrality < t, noncentrality >= t], sides)
    at_most, at_least = np.log(np.maximum(sides, 1e-300))
    return at_most, at_least
