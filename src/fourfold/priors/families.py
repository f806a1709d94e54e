"""The default priors' families, built on ``scipy.special``, which is quick to import and call."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, Range, around
from fourfold.priors.base import Prior, spell

LANDMARK_QUANTILES = np.array([1e-3, 0.1, 0.5, 0.9, 1 - 1e-3])


@dataclass(frozen=True)
class LocationScale(Prior):
    """A symmetric prior on the real line."""

    location: float = 0.0
    scale: float = 1.0

    @abstractmethod
    def _standard_logpdf(self, z: Array) -> Array: ...

    @property
    def label(self) -> str:
        return spell(type(self).__name__, self.location, self.scale)

    @cached_property
    def landmarks(self) -> Array:
        points: Array = self.location + self.scale * np.array([-1.0, 0.0, 1.0])
        return points

    @property
    def median(self) -> float:
        return self.location

    @property
    def smoothness(self) -> float:
        return self.scale if isinstance(self, Normal | Cauchy | Logistic | StudentT) else 0.0

    def logpdf(self, x: Array) -> Array:
        return self._standard_logpdf((x - self.location) / self.scale) - math.log(self.scale)


class Normal(LocationScale):
    @cached_property
    def landmarks(self) -> Array:
        return around(self.location, self.scale)

    def _standard_logpdf(self, z: Array) -> Array:
        return -0.5 * (z * z + math.log(2 * math.pi))

    def ppf(self, probability: ArrayLike) -> Array:
        quantiles: Array = self.location + self.scale * special.ndtri(
            np.asarray(probability, dtype=float)
        )
        return quantiles


class Cauchy(LocationScale):
    def _standard_logpdf(self, z: Array) -> Array:
        return -np.log1p(z * z) - math.log(math.pi)

    def log_mass(self, low: float, high: float) -> float:
        # The angle between the two ends, found without subtracting arctangents.
        a, b = (low - self.location) / self.scale, (high - self.location) / self.scale
        if math.isinf(a) or math.isinf(b):
            angle = math.atan2(1, a if math.isinf(b) else -b)
        else:
            angle = math.atan2((high - low) / self.scale, 1 + a * b)
        return math.log(angle / math.pi) if low < high and angle > 0 else -math.inf


class Laplace(LocationScale):
    def _standard_logpdf(self, z: Array) -> Array:
        return -np.abs(z) - math.log(2)


class Logistic(LocationScale):
    def _standard_logpdf(self, z: Array) -> Array:
        return special.log_expit(z) + special.log_expit(-z)


@dataclass(frozen=True)
class StudentT(LocationScale):
    df: float = 3.0

    @property
    def label(self) -> str:
        return spell("t", self.df, self.location, self.scale)

    def _standard_logpdf(self, z: Array) -> Array:
        log_constant = -0.5 * math.log(self.df) - float(special.betaln(self.df / 2, 0.5))
        return log_constant - (self.df + 1) / 2 * np.log1p(z * z / self.df)


@dataclass(frozen=True)
class Moment(LocationScale):
    """A normal density times the squared distance from its centre, so zero at the centre."""

    @cached_property
    def landmarks(self) -> Array:
        points: Array = self.location + self.scale * np.array([-8, -4, -1.4, 0, 1.4, 4, 8])
        return points

    def _standard_logpdf(self, z: Array) -> Array:
        return special.xlogy(2, np.abs(z)) - 0.5 * (z * z + math.log(2 * math.pi))


@dataclass(frozen=True)
class Beta(Prior):
    """A beta distribution, stretched over ``low`` to ``high``."""

    a: float = 1.0
    b: float = 1.0
    low: float = 0.0
    high: float = 1.0

    @property
    def label(self) -> str:
        if self.support == (0, 1):
            return spell("Beta", self.a, self.b)
        if self.a == self.b == 1:
            return spell("Uniform", *self.support)
        return f"{spell('Beta', self.a, self.b)} on {spell('', *self.support)}"

    @property
    def support(self) -> Range:
        return self.low, self.high

    @cached_property
    def landmarks(self) -> Array:
        return self.ppf(0.5 if max(self.a, self.b) <= 1 else LANDMARK_QUANTILES).reshape(-1)

    def logpdf(self, x: Array) -> Array:
        width = self.high - self.low
        above, below = (x - self.low) / width, (self.high - x) / width
        log_density = special.xlogy(self.a - 1, above) + special.xlogy(self.b - 1, below)
        log_constant = special.betaln(self.a, self.b) + math.log(width)
        return np.where((above >= 0) & (below >= 0), log_density - log_constant, -np.inf)

    def ppf(self, probability: ArrayLike) -> Array:
        share = special.betaincinv(self.a, self.b, np.asarray(probability, dtype=float))
        quantiles: Array = self.low + (self.high - self.low) * share
        return quantiles


@dataclass(frozen=True)
class Gamma(Prior):
    shape: float
    rate: float

    @property
    def label(self) -> str:
        return f"Gamma({self.shape:.4g}, rate {self.rate:.4g})"

    @property
    def support(self) -> Range:
        return POSITIVE

    @cached_property
    def landmarks(self) -> Array:
        return self.ppf(LANDMARK_QUANTILES)

    def logpdf(self, x: Array) -> Array:
        z = self.rate * x
        log_density = special.xlogy(self.shape - 1, z) - z - math.lgamma(self.shape)
        return np.where((x >= 0) & (x < np.inf), log_density + math.log(self.rate), -np.inf)

    def ppf(self, probability: ArrayLike) -> Array:
        return special.gammaincinv(self.shape, np.asarray(probability, dtype=float)) / self.rate


@dataclass(frozen=True)
class InverseGamma(Prior):
    shape: float
    scale: float

    @property
    def label(self) -> str:
        return spell("InvGamma", self.shape, self.scale)

    @property
    def support(self) -> Range:
        return POSITIVE

    @cached_property
    def landmarks(self) -> Array:
        return self.ppf(LANDMARK_QUANTILES[:-1])

    def logpdf(self, x: Array) -> Array:
        z = self.scale / np.maximum(x, 1e-300 * self.scale)
        log_density = special.xlogy(self.shape + 1, z) - z - math.lgamma(self.shape)
        return np.where(x > 0, log_density - math.log(self.scale), -np.inf)

    def ppf(self, probability: ArrayLike) -> Array:
        inverses = special.gammainccinv(self.shape, np.asarray(probability, dtype=float))
        return self.scale / np.maximum(inverses, 1e-300 * self.scale)
