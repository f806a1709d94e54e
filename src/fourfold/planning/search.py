"""The smallest n at which a probability reaches a target, in few evaluations."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from scipy import special

from fourfold.planning.judges import Rate

_SECOND_RUNG = 16
_STEEPEST_RUNG = 6
_EXACT_ENOUGH = 6e-4
_PEAK_STEPS = 10
_DOUBLINGS = 9
# A probability rises by about 0.4 for each unit of log n, and is stepped both ways.
_SIZES_PER_TOOTH = 2 / 0.4


class OutOfReach(Exception):
    def __init__(self, n: int, probability: float) -> None:
        self.n, self.probability = n, probability


@dataclass(frozen=True)
class Search:
    """Both functions remember their answers. Probabilities are near a line in √n, as probits."""

    rough: Callable[[int], Rate]
    fine: Callable[[int], Rate]
    least: int
    largest: int
    target: float
    steady: bool = True
    """Whether the probability can be trusted not to fall on its way to the target."""

    def crossing(self) -> int:
        """An n that reaches the target while n − 1 does not, or within its Monte Carlo error."""
        low, high = self._ladder()
        if low is None:
            return self._refine(high, 1.0)
        slope = self._slope(self.rough, low, high)
        stalls = 0
        while high - low > 1:
            n = self._between(self.rough, low, high, stalls)
            rate, width = self.rough(n), high - low
            low, high = (low, n) if rate.probability >= self.target else (n, high)
            stalls = stalls + 1 if high - low > width / 2 else 0
            if self.rough(high).probability - self.rough(low).probability > 0.25:
                slope = self._slope(self.rough, low, high)
            noisy = rate.error > _EXACT_ENOUGH
            if noisy and (abs(rate.probability - self.target) < rate.error or high < 1.05 * low):
                return self._refine(n, slope)
        return self._refine(high, slope)

    def relapse(self, n: int) -> int | None:
        """A larger n at which the target is lost again, as when a prior alone reached it."""
        later = sorted({min(n * 2**k, self.largest) for k in range(1, _DOUBLINGS)} - {n})
        lost = [
            m for m in later if self.rough(m).probability + 2 * self.rough(m).error < self.target
        ]
        return max(lost, default=None)

    def sawtooth(self, n: int, affordable: float) -> tuple[int, int | None]:
        """With counts: the first n that reaches the target, and the first from which all do.

        Each way from a crossing, n is stepped until the target is more than a tooth away. If that
        would take more sums than are ``affordable``, as with rare events, the steps are longer.
        """
        reached = {n: True}
        stride = max(math.ceil(_SIZES_PER_TOOTH * self.fine(n).tooth * n / affordable), 1)
        for step, end in ((-1, self.least), (1, self.largest)):
            tooth, clear = self.fine(n).tooth, 0
            for other in range(n + step * stride, end + step, step * stride):
                rate = self.fine(other)
                reached[other] = rate.probability >= self.target
                # With no boundary among the counts there is no tooth to measure, yet one may come.
                tooth = rate.tooth or tooth
                clear = (
                    clear + 1
                    if step * (rate.probability - self.target) > min(tooth, self._room(step))
                    else 0
                )
                if clear == 2 or (step > 0 and other > 4 * n + 50):
                    break
        sizes = sorted(reached)
        rises = [pair for pair in itertools.pairwise(sizes) if reached[pair[1]] > reached[pair[0]]]
        first = sizes[0] if reached[sizes[0]] else self._rise(*rises[0])
        if not reached[sizes[-1]]:
            return first, None
        return first, self._rise(*rises[-1]) if rises else first

    def _rise(self, low: int, high: int) -> int:
        """Between an n that falls short and one that does not."""
        sizes = range(low + 1, high)
        return (
            low
            + 1
            + bisect_left(sizes, True, key=lambda n: self.fine(n).probability >= self.target)
        )

    def _room(self, step: int) -> float:
        return 0.999 * (1 - self.target if step > 0 else self.target)

    def _ladder(self) -> tuple[int | None, int]:
        """An n that falls short, unless the least will do, and a larger one that does not."""
        # The smallest studies are the dearest to analyse, and seldom the answer.
        rungs = [min(max(self.least, _SECOND_RUNG), self.largest) if self.steady else self.least]
        if self.rough(rungs[0]).probability >= self.target:
            short = self.rough(self.least).probability < self.target
            return (self.least, rungs[0]) if short else (None, self.least)
        while self.rough(rungs[-1]).probability < self.target:
            n = rungs[-1]
            if n == self.largest:
                return self._over_the_peak(sorted({self.least, *rungs}))
            guess: float = max(_SECOND_RUNG, 4 * n)
            if len(rungs) > 1:
                guess = 1.1 * self._aim(self.rough, n, self._slope(self.rough, rungs[-2], n))
            guess = min(max(guess, 1.3 * n), max(_STEEPEST_RUNG * n, _SECOND_RUNG))
            rungs.append(min(math.ceil(guess), self.largest))
        return rungs[-2], rungs[-1]

    def _over_the_peak(self, rungs: list[int]) -> tuple[int | None, int]:
        """Evidence for a null that is nearly true rises and falls, perhaps between two rungs."""
        for _ in range(_PEAK_STEPS):
            best = max(rungs, key=lambda n: (round(self.rough(n).probability, 4), n))
            place, top = rungs.index(best), self.rough(best)
            if top.probability >= self.target:
                return rungs[place - 1] if place else None, best
            sides = [rungs[i] for i in (place - 1, place + 1) if 0 <= i < len(rungs)]
            fall = top.probability - min((self.rough(n).probability for n in sides), default=1)
            middles = {round(math.sqrt(best * side)) for side in sides} - set(rungs)
            if best == self.largest or not middles or fall < 3 * top.error + 1e-3:
                break
            rungs = sorted({*rungs, *middles})
        raise OutOfReach(best, top.probability)

    def _refine(self, n: int, slope: float) -> int:
        low: int | None = None
        high: int | None = None
        stride, stalls = 1, 0
        while True:
            rate, width = self.fine(n), (high or math.inf) - (low or 0)
            if rate.probability >= self.target:
                high = n
                close = rate.error > _EXACT_ENOUGH and rate.probability - self.target <= rate.error
                if n == self.least or close:
                    return n
            elif n == self.largest:
                raise OutOfReach(n, rate.probability)
            else:
                low = n
            if low and high:
                if high - low == 1:
                    return high
                stalls = stalls + 1 if high - low > width / 2 else 0
                n = self._between(self.fine, low, high, stalls)
                continue
            aim = min(max(round(self._aim(self.fine, n, slope)), n // 2), 2 * n)
            n = (
                max(min(aim, n - stride), self.least)
                if high
                else min(max(aim, n + stride), self.largest)
            )
            stride *= 2

    def _aim(self, rate: Callable[[int], Rate], n: int, slope: float) -> float:
        """Where a line through n's probit reaches the target, or half an error above it."""
        error = rate(n).error
        wanted = special.ndtri(min(self.target + error / 2, (1 + self.target) / 2))
        shortfall = float(wanted) - _probit(rate(n))
        return max(math.sqrt(n) + shortfall / max(slope, 1e-9), 0) ** 2

    def _between(self, rate: Callable[[int], Rate], low: int, high: int, stalls: int) -> int:
        aim = self._aim(rate, low, self._slope(rate, low, high))
        n = math.ceil(aim) if stalls < 2 else (low + high) // 2
        return min(max(n, low + 1), high - 1)

    def _slope(self, rate: Callable[[int], Rate], low: int, high: int) -> float:
        return (_probit(rate(high)) - _probit(rate(low))) / (math.sqrt(high) - math.sqrt(low))


def _probit(rate: Rate) -> float:
    edge = max(rate.error / 2, 1e-6)
    return float(special.ndtri(min(max(rate.probability, edge), 1 - edge)))
