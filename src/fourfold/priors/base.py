"""What the engine needs of a prior."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import REAL_LINE, Range, integrate, integrate_rows, intersect
from fourfold.numerics.panels import RowLogDensity
from fourfold.numerics.table import Table

Seed = np.random.Generator | int | None
DEFAULT_SEED = 20180207


def generator(rng: Seed) -> np.random.Generator:
    """The caller's generator, or one with a fixed seed, so that every run gives the same digits."""
    return np.random.default_rng(DEFAULT_SEED if rng is None else rng)


class Prior(ABC):
    """A proper continuous distribution. A subclass gives its density and where its features lie."""

    @property
    @abstractmethod
    def label(self) -> str:
        """How the prior is printed."""

    @property
    def support(self) -> Range:
        return REAL_LINE

    @property
    @abstractmethod
    def landmarks(self) -> Array:
        """Every peak, kink and jump, and a point or two on each flank."""

    @abstractmethod
    def logpdf(self, x: Array) -> Array:
        """The log density of an array of any shape, minus infinity outside the support."""

    @property
    def smoothness(self) -> float:
        """The width of the narrowest feature, if the density is analytic everywhere; else 0."""
        return 0.0

    def pdf(self, x: ArrayLike) -> Array:
        with np.errstate(all="ignore"):
            return np.exp(self.logpdf(np.asarray(x, dtype=float)))

    def cdf(self, x: ArrayLike) -> Array:
        return self._table.cdf(np.asarray(x, dtype=float))[()]

    def ppf(self, probability: ArrayLike) -> Array:
        return self._table.ppf(np.asarray(probability, dtype=float))

    def sample(self, n: int, rng: Seed = None) -> Array:
        return self.ppf(generator(rng).random(n))

    @property
    def median(self) -> float:
        return float(self.ppf(0.5))

    def log_mass(self, low: float, high: float) -> float:
        """The log probability of a range, integrated directly so that remote ranges are exact."""
        if low <= self.support[0] and high >= self.support[1]:
            return 0.0
        return integrate(self.logpdf, self.landmarks, intersect(self.support, (low, high))).log

    def log_averages(self, log_likelihood: RowLogDensity, landmarks: Array) -> Array:
        """The log marginal likelihood of many curves, one for each row of ``landmarks``."""
        own = np.broadcast_to(self.landmarks, (len(landmarks), len(self.landmarks)))
        return integrate_rows(
            lambda x, row: log_likelihood(x, row) + self.logpdf(x),
            np.concatenate([landmarks, own], axis=1),
            self.support,
        )[0]

    def __str__(self) -> str:
        return self.label

    @cached_property
    def _table(self) -> Table:
        return Table(self.logpdf, self.landmarks, self.support)


def spell(name: str, *numbers: float) -> str:
    """A distribution's name with its parameters, to four digits."""
    return f"{name}({', '.join(spell_number(number) for number in numbers)})"


def spell_number(number: float) -> str:
    if math.isinf(number):
        return "inf" if number > 0 else "-inf"
    return f"{number:.4g}" if abs(number) < 1e4 else f"{number:.10g}"
