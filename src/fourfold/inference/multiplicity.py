"""The intention to run other tests, which inflates each tail."""

import math
from dataclasses import dataclass

from fourfold.inference.pivots import Pivot, Statistic
from fourfold.numerics.integrals import Range


def log_any(log_tail: float, tests: int) -> float:
    """The log probability that at least one of several independent tests is as extreme."""
    if log_tail < -50:
        return log_tail + math.log(tests)
    tail = math.exp(log_tail)
    return math.log(-math.expm1(tests * math.log1p(-tail))) if tail < 1 else 0.0


@dataclass(frozen=True)
class OneOfMany(Pivot):
    single: Pivot
    tests: int

    @property
    def support(self) -> Range:
        return self.single.support

    @property
    def value(self) -> float:
        return self.single.value

    def statistic(self, null: float) -> Statistic:
        return self.single.statistic(null)

    def log_tails(self, parameter: float) -> tuple[float, float]:
        at_most, at_least = self.single.log_tails(parameter)
        return log_any(at_most, self.tests), log_any(at_least, self.tests)

    def interval(self, tail: float) -> Range:
        return self.single.interval(-math.expm1(math.log1p(-tail) / self.tests))
