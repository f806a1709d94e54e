"""Corrections for running several tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fourfold.inference.pivots import Pivot, Statistic
from fourfold.numerics.integrals import Range


def log_any(log_tail: float, tests: int) -> float:
    """The log probability that at least one of several independent tests is as extreme."""
    if log_tail < -50:
        return log_tail + math.log(tests)
    tail = math.exp(log_tail)
    return math.log(-math.expm1(tests * math.log1p(-tail))) if tail < 1 else 0.0


def tail_of_each(tail: float, tests: int) -> float:
    """The tail that each of several independent tests may have, for ``tail`` among them all."""
    return -math.expm1(math.log1p(-tail) / tests)


def holm(log_ps: Sequence[float]) -> list[float]:
    """Holm's step-down log p values, in the order given."""
    order, adjusted = np.argsort(log_ps), np.empty(len(log_ps))
    stepped = np.array(log_ps)[order] + np.log(np.arange(len(order), 0, -1))
    adjusted[order] = np.minimum(np.maximum.accumulate(stepped), 0)
    return [float(log_p) for log_p in adjusted]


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
        return self.single.interval(tail_of_each(tail, self.tests))
