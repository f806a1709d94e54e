"""The plain values that a result's cells hold."""

import math
from dataclasses import dataclass

from scipy import special


@dataclass(frozen=True)
class Interval:
    """An interval, or the span of several. An HDI around two modes has two ``pieces``."""

    low: float
    high: float
    gaps: tuple[tuple[float, float], ...] = ()

    @classmethod
    def joining(cls, pieces: list[tuple[float, float]]) -> "Interval":
        ends = [end for piece in pieces for end in piece]
        return cls(ends[0], ends[-1], tuple(zip(ends[1:-1:2], ends[2:-1:2], strict=True)))

    @property
    def ends(self) -> list[float]:
        """Both ends of every piece, in order."""
        return [self.low, *(end for gap in self.gaps for end in gap), self.high]

    @property
    def pieces(self) -> tuple["Interval", ...]:
        ends = self.ends
        return tuple(map(Interval, ends[::2], ends[1::2]))

    @property
    def width(self) -> float:
        """The summed length of the pieces."""
        return self.high - self.low - sum(high - low for low, high in self.gaps)

    def __contains__(self, value: float) -> bool:
        return any(piece.low <= value <= piece.high for piece in self.pieces)

    def __repr__(self) -> str:
        gaps = f", gaps={self.gaps}" if self.gaps else ""
        return f"Interval(low={self.low}, high={self.high}{gaps})"


@dataclass(frozen=True)
class Test:
    """The frequentist test. ``p`` underflows to 0 below about 1e-308; ``log_p`` never does."""

    log_p: float
    statistic: float | None
    df: float | tuple[float, float] | None
    symbol: str
    """The statistic's name, such as t."""

    @property
    def p(self) -> float:
        return math.exp(self.log_p)


@dataclass(frozen=True)
class Estimate:
    """The frequentist estimate, and the values that the two-sided test does not reject."""

    value: float
    ci: Interval


@dataclass(frozen=True)
class Evidence:
    """The Bayes factor, with the probability of the null that it leads to."""

    log_bf10: float
    error: float
    """A bound on the numerical error of ``log_bf10``."""
    prior_prob_null: float

    @property
    def bf10(self) -> float:
        """Infinite beyond about 1e308, where ``log_bf10`` still holds."""
        return _exp(self.log_bf10)

    @property
    def bf01(self) -> float:
        return _exp(-self.log_bf10)

    @property
    def log_odds_null(self) -> float:
        """The log posterior odds of the null."""
        return float(special.logit(self.prior_prob_null)) - self.log_bf10

    @property
    def prob_null(self) -> float:
        return float(special.expit(self.log_odds_null))


def _exp(log_value: float) -> float:
    return math.exp(log_value) if log_value < 709.78 else math.inf
