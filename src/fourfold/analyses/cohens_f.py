"""Cohen's f, the effect size behind an F statistic: its pivot, its likelihood and its prior."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from fourfold.inference.cells import Test
from fourfold.inference.curve import Curve
from fourfold.inference.pivots import Pivot, Statistic
from fourfold.numerics import noncentral_f, tails
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, Range, around
from fourfold.numerics.scales import IDENTITY, Scale
from fourfold.priors.base import Prior


@dataclass(frozen=True)
class CohensF(Pivot):
    """F is noncentral, with noncentrality n times the square of Cohen's f."""

    f: float
    df1: int
    df2: int
    n: int
    support = POSITIVE

    @property
    def value(self) -> float:
        return math.sqrt(self.f * self.df1 / self.df2)

    def statistic(self, null: float) -> Statistic:
        return "F", self.f, (self.df1, self.df2)

    def log_tails(self, parameter: float) -> tuple[float, float]:
        return noncentral_f.log_tails(self.n * parameter**2, self.f, self.df1, self.df2)

    def interval(self, tail: float) -> Range:
        low, high = noncentral_f.interval(self.f, self.df1, self.df2, tail)
        return math.sqrt(low / self.n), math.sqrt(high / self.n)

    def test(self) -> Test:
        log_p = float(tails.log_f_sf(self.f, self.df1, self.df2))
        return Test(log_p, self.f, (self.df1, self.df2), "F")

    def curve(self, scale: Scale = IDENTITY) -> Curve:
        centre = math.sqrt(max(self.f - 1, 0) * self.df1 / self.n)
        width = math.sqrt(1 / self.n + centre**2 / (2 * self.df2))
        return Curve(self._log_likelihood, around(centre, width, 50), POSITIVE, scale, 1e-9)

    def _log_likelihood(self, size: Array) -> Array:
        noncentrality = self.n * np.minimum(size, 1e60) ** 2
        return noncentral_f.log_ratio(noncentrality, self.f, self.df1, self.df2)


@dataclass(frozen=True)
class CauchyLength(Prior):
    """The length of a multivariate Cauchy vector: what a g prior on the effects says of f."""

    dimensions: int
    scale: float
    name: str

    @property
    def label(self) -> str:
        return self.name

    @property
    def support(self) -> Range:
        return POSITIVE

    @property
    def landmarks(self) -> Array:
        return np.multiply([0.15, 0.4, 1.0, 3.0], self.scale * math.sqrt(self.dimensions))

    def logpdf(self, x: Array) -> Array:
        z, k = np.maximum(x, 0) / self.scale, self.dimensions
        constant = math.log(self.scale / 2) + special.betaln(k / 2, 0.5)
        logs = special.xlogy(k - 1, z) - (k + 1) * np.log(np.hypot(1, z)) - constant
        return np.where((x >= 0) & (x < np.inf), logs, -np.inf)
