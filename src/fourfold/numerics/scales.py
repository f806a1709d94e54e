"""Rising maps between a parameter's natural values and the working values that are integrated."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range


class Scale(ABC):
    @abstractmethod
    def working(self, natural: ArrayLike) -> Array:
        """Working values. Those beyond the natural range become infinite."""

    @abstractmethod
    def natural(self, working: ArrayLike) -> Array: ...

    @abstractmethod
    def log_slope(self, working: Array) -> Array | float:
        """The log derivative of ``natural``."""

    def working_range(self, natural: Range) -> Range:
        low, high = self.working(natural).tolist()
        return low, high

    def natural_range(self, working: Range) -> Range:
        low, high = self.natural(working).tolist()
        return low, high


@dataclass(frozen=True)
class Linear(Scale):
    """Centring and scaling, so that the user's units cannot cost digits."""

    origin: float = 0.0
    unit: float = 1.0

    def working(self, natural: ArrayLike) -> Array:
        working: Array = (np.asarray(natural, dtype=float) - self.origin) / self.unit
        return working

    def natural(self, working: ArrayLike) -> Array:
        natural: Array = np.asarray(working, dtype=float) * self.unit + self.origin
        return natural

    def log_slope(self, working: Array) -> float:
        return math.log(self.unit)


@dataclass(frozen=True)
class Log(Scale):
    """For ratios, whose mode and HDI must not depend on which group comes first."""

    def working(self, natural: ArrayLike) -> Array:
        with np.errstate(divide="ignore"):
            working: Array = np.log(np.maximum(np.asarray(natural, dtype=float), 0))
            return working

    def natural(self, working: ArrayLike) -> Array:
        with np.errstate(over="ignore"):
            natural: Array = np.exp(np.asarray(working, dtype=float))
            return natural

    def log_slope(self, working: Array) -> Array:
        return working


@dataclass(frozen=True)
class Logit(Scale):
    """For a parameter bounded on both sides."""

    low: float = 0.0
    high: float = 1.0

    def working(self, natural: ArrayLike) -> Array:
        share = (np.asarray(natural, dtype=float) - self.low) / (self.high - self.low)
        return np.asarray(special.logit(np.clip(share, 0, 1)))

    def natural(self, working: ArrayLike) -> Array:
        natural: Array = self.low + (self.high - self.low) * special.expit(
            np.asarray(working, dtype=float)
        )
        return natural

    def log_slope(self, working: Array) -> Array:
        width = math.log(self.high - self.low)
        return width + special.log_expit(working) + special.log_expit(-working)


@dataclass(frozen=True)
class FisherZ(Scale):
    def working(self, natural: ArrayLike) -> Array:
        with np.errstate(divide="ignore"):
            z: Array = np.arctanh(np.clip(np.asarray(natural, dtype=float), -1, 1))
        return z

    def natural(self, working: ArrayLike) -> Array:
        r: Array = np.tanh(np.asarray(working, dtype=float))
        return r

    def log_slope(self, working: Array) -> Array:
        return 2 * (math.log(2) - np.logaddexp(working, -working))


@dataclass(frozen=True)
class Sinh(Scale):
    """Linear within `unit` of `origin`, and logarithmic beyond."""

    origin: float
    unit: float

    def working(self, natural: ArrayLike) -> Array:
        offset: Array = (np.asarray(natural, dtype=float) - self.origin) / self.unit
        return np.arcsinh(offset)

    def natural(self, working: ArrayLike) -> Array:
        offset: Array = np.sinh(np.asarray(working, dtype=float))
        return self.origin + self.unit * offset

    def log_slope(self, working: Array) -> Array:
        return np.logaddexp(working, -working) + math.log(self.unit / 2)


@dataclass(frozen=True)
class ShareOfVariance(Scale):
    """An SD's square as a share of itself plus ``rest``: I² from τ, or R² from Cohen's f."""

    rest: float = 1.0

    def working(self, natural: ArrayLike) -> Array:
        share = np.clip(np.asarray(natural, dtype=float), 0, 1)
        with np.errstate(divide="ignore"):
            return np.asarray(np.sqrt(self.rest * share / (1 - share)))

    def natural(self, working: ArrayLike) -> Array:
        ratio = np.clip(np.asarray(working, dtype=float) / math.sqrt(self.rest), 0, 1e100) ** 2
        return np.asarray(ratio / (1 + ratio))

    def log_slope(self, working: Array) -> Array:
        # At zero itself the slope vanishes, which would leave a density of 0 / 0.
        log_rise = np.log(np.maximum(2 * working / self.rest, 1e-300))
        return np.asarray(log_rise - 2 * np.log1p(working**2 / self.rest))


IDENTITY = Linear()
LOG = Log()
