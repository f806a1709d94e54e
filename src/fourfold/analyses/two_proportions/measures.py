"""Three ways to describe a pair of rates by an effect and a baseline.

Each baseline runs over the real line, and is the logit of the common rate when the effect is
zero. So one prior on the baseline serves all three, and they share one null hypothesis.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import REAL_LINE, Range
from fourfold.numerics.scales import IDENTITY, LOG, Scale

# With no events at all, the density of the difference has a pole at zero itself.
_SMALLEST_EFFECT = 1e-30


class Counts(NamedTuple):
    events1: int
    n1: int
    events2: int
    n2: int

    def swapped(self) -> "Counts":
        return Counts(self.events2, self.n2, self.events1, self.n1)

    def smoothed(self) -> tuple[float, float]:
        """The two rates, moved off 0 and 1. For starting values only."""
        return (self.events1 + 0.5) / (self.n1 + 1), (self.events2 + 0.5) / (self.n2 + 1)


class Rates(NamedTuple):
    """The logs of the higher rate, the lower rate and their complements."""

    high: Array
    not_high: Array
    low: Array
    not_low: Array

    @classmethod
    def of(cls, first: float, second: float) -> "Rates":
        high, low = max(first, second), min(first, second)
        with np.errstate(divide="ignore"):
            return cls(*np.log([high, 1 - high, low, 1 - low]))


class Measure(ABC):
    """Effects are working values of ``scale``, and change sign when the groups are swapped."""

    name: str
    scale: Scale = IDENTITY
    support: Range = REAL_LINE

    @abstractmethod
    def rates(self, size: Array, baseline: Array) -> Rates:
        """The rates, for an effect of this absolute size."""

    @abstractmethod
    def coordinates(self, rates: Rates) -> tuple[Array, Array]:
        """The absolute effect and the baseline."""

    @abstractmethod
    def log_area(self, rates: Rates) -> Array:
        """The log Jacobian of the two rates with respect to effect and baseline."""

    def between(self, first: float, second: float) -> float:
        """The signed effect. Equal rates have none, even where both are 0 or 1."""
        if first == second:
            return 0.0
        with np.errstate(all="ignore"):
            return float(np.copysign(self.coordinates(Rates.of(first, second))[0], first - second))


class LogOddsRatio(Measure):
    """The baseline is the mean of the two logits."""

    name = "log_odds_ratio"

    def rates(self, size: Array, baseline: Array) -> Rates:
        return Rates(*_log_shares(baseline + size / 2), *_log_shares(baseline - size / 2))

    def coordinates(self, rates: Rates) -> tuple[Array, Array]:
        high, low = rates.high - rates.not_high, rates.low - rates.not_low
        return high - low, (high + low) / 2

    def log_area(self, rates: Rates) -> Array:
        return rates.high + rates.not_high + rates.low + rates.not_low


class Difference(Measure):
    """The baseline is the logit of the pair's position in the room that the difference leaves."""

    name = "difference"
    support = (-1.0, 1.0)

    def rates(self, size: Array, baseline: Array) -> Rates:
        size = np.clip(size, _SMALLEST_EFFECT, np.nextafter(1, 0))
        log_low, log_not_high = (share + np.log1p(-size) for share in _log_shares(baseline))
        low, not_high = np.exp(log_low), np.exp(log_not_high)
        return Rates(
            _log_rest(not_high, size + low), log_not_high, log_low, _log_rest(low, size + not_high)
        )

    def coordinates(self, rates: Rates) -> tuple[Array, Array]:
        return -np.exp(rates.high) * np.expm1(rates.low - rates.high), rates.low - rates.not_high

    def log_area(self, rates: Rates) -> Array:
        return -np.logaddexp(-rates.low, -rates.not_high)


class RiskRatio(Measure):
    """The baseline is the logit of the higher rate."""

    name = "risk_ratio"
    scale = LOG

    def rates(self, size: Array, baseline: Array) -> Rates:
        size = np.maximum(size, _SMALLEST_EFFECT)
        high, not_high = _log_shares(baseline)
        not_low = np.exp(not_high) - np.exp(high) * np.expm1(-size)
        return Rates(high, not_high, high - size, _log_rest(np.exp(high - size), not_low))

    def coordinates(self, rates: Rates) -> tuple[Array, Array]:
        return rates.high - rates.low, rates.high - rates.not_high

    def log_area(self, rates: Rates) -> Array:
        return rates.high + rates.not_high + rates.low


LOG_ODDS_RATIO = LogOddsRatio()
MEASURES = LOG_ODDS_RATIO, Difference(), RiskRatio()


def _log_shares(logit: Array) -> tuple[Array, Array]:
    """``log_expit`` of both signs, for the price of one."""
    shared = np.log1p(np.exp(-np.abs(logit)))
    return np.minimum(logit, 0) - shared, -np.maximum(logit, 0) - shared


def _log_rest(share: Array, rest: Array) -> Array:
    """The log of ``rest``, which is 1 − share, from whichever of the two holds more digits."""
    return np.where(share < 0.5, np.log1p(-np.minimum(share, 0.5)), np.log(rest))
