"""Likelihood × prior integrated by mpmath, with no code from fourfold."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mpmath import mp

Range = tuple[float, float]
REAL_LINE = (-math.inf, math.inf)
POSITIVE = (0.0, math.inf)
DIGITS = 60
_NEGLIGIBLE = 32


class Bump(NamedTuple):
    """A smooth log density or log likelihood on a range, and roughly where its peak lies."""

    log: Callable[[Any], Any]
    centre: float
    width: float
    support: Range = REAL_LINE


FLAT = Bump(lambda x: mp.zero, 0.0, 1.0)


@dataclass(frozen=True)
class Exact:
    """One parameter's model. The prior is the sum of its bumps, and need not be normalised."""

    likelihood: Bump
    prior: Sequence[Bump]
    null: float
    side: int = 0
    log_tails: Callable[[], tuple[Any, Any]] | None = None
    """Of a statistic at most, and at least, the one observed."""
    posterior: bool = True
    """Whether this prior is also the posterior's."""

    def log_bf10(self) -> float:
        within = (REAL_LINE, (self.null, math.inf), (-math.inf, self.null))[self.side]
        with mp.workdps(DIGITS):
            flat = self.likelihood._replace(log=FLAT.log)
            marginal = self._log_mass(self.likelihood, within) - self._log_mass(flat, within)
            return float(marginal - self.likelihood.log(mp.mpf(self.null)))

    def log_p(self) -> float:
        with mp.workdps(DIGITS):
            at_most, at_least = self.log_tails()
            return float((min(mp.log(2) + min(at_most, at_least), 0), at_least, at_most)[self.side])

    def cdf(self, points: Sequence[float]) -> list[float]:
        with mp.workdps(DIGITS):
            ranges = itertools.pairwise([-math.inf, *points, math.inf])
            masses = [mp.exp(self._log_mass(self.likelihood, within)) for within in ranges]
            return [float(below / sum(masses)) for below in itertools.accumulate(masses[:-1])]

    def _log_mass(self, likelihood: Bump, within: Range) -> Any:
        logs = [log_integral([likelihood, bump], within) for bump in self.prior]
        return mp.log(sum(map(mp.exp, logs)))


def log_integral(factors: Sequence[Bump], within: Range = REAL_LINE) -> Any:
    """The log integral of a product, on panels that grow away from every peak and finite end."""
    low = mp.mpf(max(within[0], *(factor.support[0] for factor in factors)))
    high = mp.mpf(min(within[1], *(factor.support[1] for factor in factors)))
    if not low < high:
        return mp.ninf

    def log_product(x: Any) -> Any:
        return sum(factor.log(x) for factor in factors)

    heights: dict[Any, Any] = {}

    def cut_around(centre: Any, width: Any) -> None:
        for sign, power in itertools.product((-1, 1), [*range(24), *range(24, 90, 3)]):
            x = centre + sign * width * (3**power - 1) / 2
            if low < x < high and x not in heights:
                heights[x] = log_product(x)

    ends = [end for end in (low, high) if mp.isfinite(end)]
    finest = min(high - low, *(factor.width for factor in factors)) / 8
    for factor in factors:
        cut_around(mp.mpf(factor.centre), factor.width)
    for end in ends:
        cut_around(end, finest)
    peak, width = _climb(log_product, heights, low, high)
    cut_around(peak, width)
    cuts = sorted(heights)
    sizes = {
        (a, b): max(heights[a], heights[b]) + mp.log(b - a) for a, b in itertools.pairwise(cuts)
    }
    top = max(sizes.values())
    panels = [(a, b, 1) for (a, b), size in sizes.items() if size > top - _NEGLIGIBLE]
    # A high power of the distance from an end takes away a pole there.
    panels += [(end, cuts[0] if end == low else cuts[-1], 10) for end in ends]
    return top + mp.log(sum(_panel(log_product, top, *panel) for panel in panels))


def _climb(log_density: Callable[[Any], Any], heights: dict, low: Any, high: Any) -> tuple:
    """The highest point near the highest cut, and a distance within which it is nearly level."""
    cuts = sorted(heights)
    best = max(range(len(cuts)), key=lambda index: heights[cuts[index]])
    around = [low, *cuts, high][best : best + 3]
    left, right = (x if mp.isfinite(x) else cuts[best] for x in around[::2])
    for _ in range(60):
        step = (right - left) / 6
        logs = [log_density(left + step * index) for index in range(1, 6)]
        peak = left + step * (1 + logs.index(max(logs)))
        if max(logs) - min(logs) < 2:
            break
        left, right = peak - step, peak + step
    return peak, step


def _panel(log_density: Callable[[Any], Any], top: Any, start: Any, end: Any, power: int) -> Any:
    def height(u: Any) -> Any:
        with mp.workdps(DIGITS):
            stretch = abs(end - start) * power * u ** (power - 1)
            return stretch * mp.exp(log_density(start + (end - start) * u**power) - top)

    with mp.workdps(11):
        return mp.quad(height, [0, 1], method="gauss-legendre", maxdegree=6)
