"""Sampling distributions, from which the test and the confidence interval both come."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from fourfold.numerics import noncentral_t, tails
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, REAL_LINE, Range, around, integrate
from fourfold.numerics.roots import crossing
from fourfold.numerics.scales import IDENTITY, Scale
from fourfold.numerics.table import Table

Statistic = tuple[str, float | None, float | tuple[float, float] | None]
"""A statistic's symbol, value and degrees of freedom."""


class Pivot(ABC):
    """How surprising the observed statistic is under each value of the parameter."""

    @property
    def support(self) -> Range:
        """The parameter's range. A subclass may set a constant in its place."""
        return REAL_LINE

    @property
    @abstractmethod
    def value(self) -> float:
        """The point estimate."""

    @abstractmethod
    def statistic(self, null: float) -> Statistic: ...

    @abstractmethod
    def log_tails(self, parameter: float) -> tuple[float, float]:
        """The log probabilities of a statistic at most, and at least, the one observed."""

    @abstractmethod
    def interval(self, tail: float) -> Range:
        """The values under which neither tail is below ``tail``. See ``solve_interval``."""

    def solve_interval(self, tail: float, guess: Range) -> Range:
        """The interval by root finding from a rough one, for pivots with no closed form."""
        step, target = (guess[1] - guess[0]) / 4, math.log(tail)

        def limit(sign: int, start: float) -> float:
            def excess(parameter: float) -> float:
                return sign * (max(self.log_tails(parameter)[sign > 0], -1e3) - target)

            return crossing(excess, start, step, self.support)

        return limit(1, guess[0] + step), limit(-1, guess[1] - step)


@dataclass(frozen=True)
class StudentPivot(Pivot):
    """An estimate with a standard error, both in working values. Infinite df makes it a z."""

    centre: float
    se: float
    df: float = math.inf
    scale: Scale = IDENTITY

    @property
    def support(self) -> Range:
        return self.scale.natural_range(REAL_LINE)

    @property
    def value(self) -> float:
        return float(self.scale.natural(self.centre))

    def t(self, parameter: float) -> float:
        return (self.centre - float(self.scale.working(parameter))) / self.se

    def statistic(self, null: float) -> Statistic:
        return ("z", self.t(null), None) if math.isinf(self.df) else ("t", self.t(null), self.df)

    def log_tails(self, parameter: float) -> tuple[float, float]:
        return _t_tails(self.t(parameter), self.df)

    def interval(self, tail: float) -> Range:
        quantile = special.ndtri(tail) if math.isinf(self.df) else special.stdtrit(self.df, tail)
        margin = float(quantile) * self.se
        return self.scale.natural_range((self.centre + margin, self.centre - margin))


@dataclass(frozen=True)
class StandardisedPivot(Pivot):
    """An effect in SDs: ``t`` is noncentral t, with noncentrality the effect times √size."""

    t: float
    df: float
    size: float

    @property
    def value(self) -> float:
        return self.t / math.sqrt(self.size)

    def statistic(self, null: float) -> Statistic:
        return "t", self.t, self.df

    def log_tails(self, parameter: float) -> tuple[float, float]:
        if parameter == 0:
            return _t_tails(self.t, self.df)
        cut = parameter * math.sqrt(self.size)
        at_least = float(self._table.cdf(np.array(cut)))
        if 1e-3 < at_least < 1 - 1e-3:
            return math.log1p(-at_least), math.log(at_least)
        side = (-math.inf, cut) if at_least < 0.5 else (cut, math.inf)
        small = integrate(self._log_density, self._landmarks, side).log - self._table.total.log
        large = math.log1p(-math.exp(small))
        return (large, small) if at_least < 0.5 else (small, large)

    def interval(self, tail: float) -> Range:
        low, high = (self._table.ppf(np.array([tail, 1 - tail])) / math.sqrt(self.size)).tolist()
        return self.solve_interval(tail, (low, high)) if tail < 1e-4 else (low, high)

    def _log_density(self, noncentrality: Array) -> Array:
        return noncentral_t.log_confidence_density(noncentrality, self.t, self.df)

    @property
    def _landmarks(self) -> Array:
        return around(self.t, math.sqrt(1 + self.t**2 / (2 * self.df)))

    @cached_property
    def _table(self) -> Table:
        return Table(self._log_density, self._landmarks, REAL_LINE)


@dataclass(frozen=True)
class BinomialPivot(Pivot):
    """Exact binomial tails. ``last`` is the outcome on which sampling was bound to end, if any."""

    successes: int
    trials: int
    last: bool | None = None
    support = (0.0, 1.0)

    @property
    def value(self) -> float:
        return self.successes / self.trials

    def statistic(self, null: float) -> Statistic:
        return "successes", self.successes, None

    def log_tails(self, parameter: float) -> tuple[float, float]:
        fewer, more = self._shapes()
        return (
            float(tails.log_beta_sf(*fewer, parameter)) if fewer[1] else 0.0,
            float(tails.log_beta_cdf(*more, parameter)) if more[0] else 0.0,
        )

    def interval(self, tail: float) -> Range:
        fewer, more = self._shapes()
        return (
            float(special.betaincinv(*more, tail)) if more[0] else 0.0,
            float(special.betainccinv(*fewer, tail)) if fewer[1] else 1.0,
        )

    def _shapes(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """The two beta distributions whose tails equal the binomial's."""
        failures = self.trials - self.successes
        return (
            (self.successes + (self.last is not True), failures),
            (self.successes, failures + (self.last is not False)),
        )


@dataclass(frozen=True)
class SpreadPivot(Pivot):
    """An SD, by χ², or with ``other_df`` a ratio of two SDs, by F."""

    spread: float
    df: float
    other_df: float | None = None
    support = POSITIVE

    @property
    def value(self) -> float:
        return self.spread

    def statistic(self, null: float) -> Statistic:
        ratio = (self.spread / null) * (self.spread / null)
        if self.other_df is None:
            return "χ²", self.df * ratio, self.df
        return "F", ratio, (self.df, self.other_df)

    def log_tails(self, parameter: float) -> tuple[float, float]:
        ratio = (self.spread / parameter) * (self.spread / parameter)
        if self.other_df is None:
            squares = self.df * ratio
            return (
                float(tails.log_chi2_cdf(squares, self.df)),
                float(tails.log_chi2_sf(squares, self.df)),
            )
        return (
            float(tails.log_f_sf(1 / ratio, self.other_df, self.df)),
            float(tails.log_f_sf(ratio, self.df, self.other_df)),
        )

    def interval(self, tail: float) -> Range:
        if self.other_df is None:
            large = 2 * special.gammainccinv(self.df / 2, tail) / self.df
            small = 2 * special.gammaincinv(self.df / 2, tail) / self.df
        else:
            large = 1 / special.fdtri(self.other_df, self.df, tail)
            small = special.fdtri(self.df, self.other_df, tail)
        return self.spread / math.sqrt(large), self.spread / math.sqrt(small)


@dataclass(frozen=True)
class RescaledPivot(Pivot):
    """The same test and interval, stated in the natural values of a scale."""

    working: Pivot
    scale: Scale

    @property
    def support(self) -> Range:
        return self.scale.natural_range(self.working.support)

    @property
    def value(self) -> float:
        return float(self.scale.natural(self.working.value))

    def statistic(self, null: float) -> Statistic:
        return self.working.statistic(float(self.scale.working(null)))

    def log_tails(self, parameter: float) -> tuple[float, float]:
        return self.working.log_tails(float(self.scale.working(parameter)))

    def interval(self, tail: float) -> Range:
        return self.scale.natural_range(self.working.interval(tail))


def log_p_value(at_most: float | Array, at_least: float | Array, side: int) -> Array:
    """The log p value from the two log tails. Two-sided, it is twice the smaller tail."""
    if side:
        return np.asarray(at_least if side > 0 else at_most)
    return np.asarray(np.minimum(math.log(2) + np.minimum(at_most, at_least), 0.0))


def _t_tails(t: float, df: float) -> tuple[float, float]:
    at_most, at_least = tails.log_t_tails(t, df)
    return float(at_most), float(at_least)
