"""The exact sampling distribution of Pearson's r in a bivariate normal sample.

On Fisher's scale, with z = atanh r and ζ = atanh ρ, the density of r is proportional to
sech(ζ)^½ sech(z − ζ)^(n − 3/2) ₂F₁(½, ½; n − ½; (1 + ρr)/2). With (3/2, −½) in place of (½, ½),
the same product is the derivative in ζ of the tail probability of r, which gives the interval.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special

from fourfold.inference.curve import Curve
from fourfold.inference.pivots import Pivot, Statistic, StudentPivot
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range, around, integrate
from fourfold.numerics.scales import IDENTITY, Linear

_DENSITY, _CONFIDENCE = (0.5, 0.5), (1.5, -0.5)
# Within 1e-13 of 1, SciPy's ₂F₁ turns to a ratio of gamma functions that overflows.
_LARGEST_ARGUMENT = 1 - 1e-12
_REMOTE = 1e-4


def correlation_curve(r: float, n: int) -> Curve:
    """The likelihood of ρ. For a partial correlation, ``n`` is less one for each covariate."""
    # Measured from the nearer bound, an almost perfect correlation keeps its digits.
    origin = math.copysign(1.0, r) if abs(r) > 0.999 else 0.0
    marks = _landmarks(r, n)
    landmarks = -2 * origin * special.expit(-2 * origin * marks) if origin else np.tanh(marks)
    scale = Linear(origin) if origin else IDENTITY
    support = -1 - origin, 1 - origin
    return Curve(partial(_log_likelihood, r, n, support), landmarks, support, scale, 1e-11)


@dataclass(frozen=True)
class CorrelationPivot(Pivot):
    r: float
    n: int
    support = (-1.0, 1.0)

    @property
    def value(self) -> float:
        return self.r

    def statistic(self, null: float) -> Statistic:
        return ("r", self.r, self.n - 2) if null else self._t.statistic(0.0)

    def log_tails(self, parameter: float) -> tuple[float, float]:
        if parameter == 0:
            return self._t.log_tails(0.0)
        cut, landmarks = math.atanh(parameter), _landmarks(self.r, self.n)
        at_most, at_least = (
            integrate(self._log_density, landmarks, side).log
            for side in ((cut, math.inf), (-math.inf, cut))
        )
        total = float(np.logaddexp(at_most, at_least))
        return at_most - total, at_least - total

    def interval(self, tail: float) -> Range:
        low, high = np.tanh(self._quantiles(max(tail, _REMOTE))).tolist()
        remote = tail < _REMOTE and -1 < low < high < 1
        return self.solve_interval(tail, (low, high)) if remote else (low, high)

    def _quantiles(self, tail: float) -> Array:
        """The density is analytic, so its sinc series on an even grid gives the tails to 1e-9.

        That takes a quarter of the time of a ``Table``, which would be the costliest cell.
        """
        step = 0.42 / math.sqrt(self.n + 3)
        reach = math.ceil((6.5 / math.sqrt(self.n) + 22 / (self.n - 2)) / step)
        grid, centre = np.arange(-reach, reach + 1.0), math.atanh(self.r)
        logs = self._log_density(centre + step * grid)
        masses = np.exp(logs - logs[reach])
        masses /= masses.sum()
        wanted = np.array([tail - 0.5, 0.5 - tail])
        ends = np.interp(wanted, masses.cumsum() - 0.5, grid + 0.5)
        for _ in range(4):
            angles = np.pi * (ends[:, None] - grid) + 1e-300
            excess = special.sici(angles)[0] @ masses / np.pi - wanted
            change = excess / ((np.sin(angles) / angles) @ masses)
            ends -= change
            if np.abs(change).max() < 1e-4:
                break
        quantiles: Array = centre + step * ends
        return quantiles

    @cached_property
    def _t(self) -> StudentPivot:
        df = self.n - 2
        return StudentPivot(self.r, math.sqrt((1 - self.r) * (1 + self.r) / df), df)

    def _log_density(self, fisher: Array) -> Array:
        return _log_kernel(self.r, self.n, _CONFIDENCE, fisher)


def _landmarks(r: float, n: int) -> Array:
    return around(math.atanh(r), 1 / math.sqrt(n), df=n)


def _log_likelihood(r: float, n: int, support: Range, working: Array) -> Array:
    fisher = 0.5 * np.log((working - support[0]) / (support[1] - working))
    return _log_kernel(r, n, _DENSITY, fisher)


def _log_kernel(r: float, n: int, shapes: tuple[float, float], fisher: Array) -> Array:
    argument = np.minimum(0.5 + 0.5 * r * np.tanh(fisher), _LARGEST_ARGUMENT)
    # log cosh x, in a form that keeps its digits when n magnifies a small x.
    log_cosh = np.log1p(2 * np.sinh(0.5 * (fisher - math.atanh(r))) ** 2)
    series = special.hyp2f1(*shapes, n - 0.5, argument)
    logs: Array = np.log(series / np.sqrt(np.cosh(fisher))) - (n - 1.5) * log_cosh
    return logs
