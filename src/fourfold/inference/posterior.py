"""Posterior distributions."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from fourfold.errors import AccuracyError, InputError
from fourfold.inference.cells import Interval
from fourfold.numerics.arrays import Array, LogDensity
from fourfold.numerics.integrals import REAL_LINE, Integral, Range, integrate, intersect
from fourfold.numerics.interpolation import evaluate_smooth
from fourfold.numerics.scales import IDENTITY, Linear, Scale
from fourfold.numerics.table import Table
from fourfold.priors.adapters import Foreign
from fourfold.priors.base import Prior, Seed, generator
from fourfold.priors.derived import Transformed

_SMALL_PROBABILITY = 1e-3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Posterior(ABC):
    """What is believed about one parameter after the data."""

    name: str = ""
    level: float = 0.95
    """The mass of ``hdi()`` and ``eti()`` unless they are given another."""

    @property
    @abstractmethod
    def mode(self) -> float: ...

    @property
    @abstractmethod
    def mean(self) -> float | None:
        """``None`` if the tails are too heavy for it to exist."""

    @property
    @abstractmethod
    def sd(self) -> float | None:
        """``None`` if the tails are too heavy for it to exist."""

    @abstractmethod
    def pdf(self, x: ArrayLike) -> Array: ...

    @abstractmethod
    def cdf(self, x: ArrayLike) -> Array: ...

    @abstractmethod
    def _quantiles(self, probability: Array) -> Array: ...

    @abstractmethod
    def _densest(self, level: float) -> Interval: ...

    @abstractmethod
    def _between(self, low: float, high: float) -> float: ...

    @property
    def median(self) -> float:
        return float(self.ppf(0.5))

    def hdi(self, level: float | None = None) -> Interval:
        """The highest density interval. It may come in several pieces, or end on a bound."""
        level = self.level if level is None else checked_level(level)
        if level not in self._hdis:
            self._hdis[level] = self._densest(level)
        return self._hdis[level]

    def eti(self, level: float | None = None) -> Interval:
        """The interval with equal probability in each tail."""
        tail = (1 - (self.level if level is None else checked_level(level))) / 2
        return Interval(*self.ppf([tail, 1 - tail]).tolist())

    def prob(self, low: float = -math.inf, high: float = math.inf) -> float:
        """The probability that the parameter lies between two values."""
        if not low <= high:
            raise InputError(f"prob() needs the low end first; got {low} and {high}.")
        return self._between(low, high)

    def ppf(self, probability: ArrayLike) -> Array:
        chances = np.asarray(probability, dtype=float)
        if not ((chances >= 0) & (chances <= 1)).all():
            raise InputError(f"ppf() needs probabilities from 0 to 1; got {probability!r:.60}.")
        return self._quantiles(chances)[()]

    def sample(self, n: int, rng: Seed = None) -> Array:
        """Independent draws: the same ones each time, unless ``rng`` is a generator or a seed."""
        return self._quantiles(generator(rng).random(n))

    def __repr__(self) -> str:
        hdi = self.hdi()
        return (
            f"<Posterior of {self.name}: mode {self.mode:.4g}, "
            f"{100 * self.level:g}% HDI {hdi.low:.4g} to {hdi.high:.4g}>"
        )

    @cached_property
    def _hdis(self) -> dict[float, Interval]:
        return {}


@dataclass(frozen=True, eq=False, repr=False)
class DensityPosterior(Posterior):
    """A posterior from an unnormalised log density over the working values of a scale.

    The mode and HDI are taken on that scale, and everything is reported in natural values.
    """

    log_density: LogDensity
    landmarks: Array
    support: Range = REAL_LINE
    scale: Scale = IDENTITY

    @cached_property
    def table(self) -> Table:
        return Table(self.log_density, self.landmarks, self.support)

    @cached_property
    def mode(self) -> float:
        return float(self.scale.natural(self.table.mode))

    @cached_property
    def mean(self) -> float | None:
        shift = self._moment(self.median, 1)
        return None if shift is None else self.median + shift

    @cached_property
    def sd(self) -> float | None:
        variance = None if self.mean is None else self._moment(self.mean, 2)
        return None if variance is None else math.sqrt(variance)

    def pdf(self, x: ArrayLike) -> Array:
        return self.as_prior().pdf(x)[()]

    def cdf(self, x: ArrayLike) -> Array:
        return self.table.cdf(self.scale.working(x))[()]

    def log_prob(self, low: float = -math.inf, high: float = math.inf) -> Integral:
        """The log probability of a range, integrated directly so that a remote one is exact."""
        within = intersect(self.scale.working_range((low, high)), self.support)
        part, total = integrate(self.log_density, self.landmarks, within), self.table.total
        return Integral(part.log - total.log, part.error + total.error)

    def as_prior(self) -> Prior:
        """This posterior as the prior for the next study."""
        label = f"earlier posterior of {self.name}"
        points = np.unique(self.table.ppf(np.array([1e-9, 1e-4, 0.05, 0.5, 0.95, 1 - 1e-4])))
        points = np.union1d(points, np.clip(self.landmarks, *self.support))
        # The next study asks for it inside its own integrals, so it must be cheap in bulk.
        log_density = partial(evaluate_smooth, self.log_density)
        working = Foreign(log_density, label, self.support, points, self.table.total.log)
        return working if self.scale == IDENTITY else Transformed(working, self.scale, label)

    def _quantiles(self, probability: Array) -> Array:
        inner = self.table.ppf(probability)
        ends = np.where(probability == 0, self.support[0], self.support[1])
        return self.scale.natural(np.where((probability == 0) | (probability == 1), ends, inner))

    def _densest(self, level: float) -> Interval:
        if not (pieces := self.table.densest(level)):
            raise AccuracyError(
                "The posterior is too narrow for floating-point numbers. Widen the prior."
            )
        return Interval.joining(self.scale.natural(pieces).tolist())

    def _between(self, low: float, high: float) -> float:
        within = intersect(self.scale.working_range((low, high)), self.support)
        below, up_to = self.table.cdf(np.array(within)).tolist()
        if up_to - below > _SMALL_PROBABILITY:
            return float(up_to - below)
        # A small probability would lose its digits in the subtraction.
        try:
            return math.exp(self.log_prob(low, high).log)
        except AccuracyError:
            # The range is so remote that rounding swamps the density there.
            return max(float(up_to - below), 0.0)

    def _moment(self, centre: float, order: int) -> float | None:
        table = self.table
        with np.errstate(all="ignore"):
            powers = (self.scale.natural(table.nodes) - centre) ** order
            terms = np.where(table.masses > 0, table.masses * powers, 0)
        open_ends = [side for side in (0, -1) if math.isinf(self.support[side])]
        size = np.abs(terms).sum()
        if math.isfinite(size) and all(abs(terms[i, i]) < 1e-11 * size for i in open_ends):
            return float(terms.sum())
        return self._heavy_tailed_moment(centre, order)

    def _heavy_tailed_moment(self, centre: float, order: int) -> float | None:
        def log_term(working: Array) -> Array:
            distance = np.abs(self.scale.natural(working) - centre)
            logs: Array = self.log_density(working) + order * np.log(distance)
            return logs

        middle = float(self.scale.working(centre))
        sides = (self.support[0], middle), (middle, self.support[1])
        try:
            if not all(self._falls_fast_enough(log_term, middle, end) for end in self.support):
                return None
            logs = [integrate(log_term, self.landmarks, side).log for side in sides]
            below, above = (math.exp(log - self.table.total.log) for log in logs)
        except (AccuracyError, OverflowError):
            return None
        return above + (-1.0) ** order * below

    def _falls_fast_enough(self, log_term: LogDensity, middle: float, end: float) -> bool:
        """Whether a remote tail falls faster than 1/x, the rate at which its integral diverges."""
        if math.isfinite(end):
            return True
        span = float(np.ptp(self.landmarks)) * 1e7 if isinstance(self.scale, Linear) else 100.0
        with np.errstate(all="ignore"):
            near, far = log_term(middle + math.copysign(span, end) * np.array([1.0, 2.0]))
            return bool(far == -np.inf or far - near < -1.05 * math.log(2))


def checked_level(level: float) -> float:
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95; got {level!r}.")
    return float(level)
