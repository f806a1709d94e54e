"""The frequentist prediction of a new study's true effect, allowing for the doubt about τ."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from fourfold.inference.pivots import Pivot, Statistic
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range
from fourfold.numerics.mixtures import log_sum
from fourfold.numerics.roots import newton


@dataclass(frozen=True, eq=False)
class Prediction(Pivot):
    """The normal prediction at each τ, averaged over the confidence distribution of τ.

    The idea is Nagashima, Noma and Furukawa's (2019). An estimate in place of τ is often 0, and
    gives intervals that are much too short.
    """

    estimate: float
    centres: Array
    sds: Array
    masses: Array
    farthest: float = math.inf
    """A limit farther than this from the estimate is beyond what is known of τ, so infinite."""

    @property
    def value(self) -> float:
        return self.estimate

    def statistic(self, null: float) -> Statistic:
        return "", None, None

    def log_tails(self, parameter: float) -> tuple[float, float]:
        held = self.masses > 0
        scores, logs = ((self.centres - parameter) / self.sds)[held], np.log(self.masses[held])
        at_most, at_least = (log_sum(logs + special.log_ndtr(z)) for z in (scores, -scores))
        return min(float(at_most), 0.0), min(float(at_least), 0.0)

    def interval(self, tail: float) -> Range:
        return self.estimate - self._distance(-1, tail), self.estimate + self._distance(1, tail)

    def _distance(self, side: int, tail: float) -> float:
        offsets = side * (self.centres - self.estimate)

        def excess(distance: float) -> tuple[float, float]:
            scores = (offsets - distance) / self.sds
            density = self.masses @ (np.exp(-(scores**2) / 2) / self.sds) / math.sqrt(2 * math.pi)
            return tail - float(self.masses @ special.ndtr(scores)), float(density)

        limits = offsets - special.ndtri(tail) * self.sds
        low, high = float(limits.min()), float(limits.max())
        distance = newton(excess, low, low, high, 1e-10 * float(self.sds.min()))
        return distance if distance < self.farthest else math.inf
