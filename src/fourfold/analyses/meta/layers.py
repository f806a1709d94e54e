"""The posterior of μ at one τ, as a few points over which normal kernels can be averaged."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourfold.numerics.arrays import Array
from fourfold.numerics.grids import Axis, gauss_rule
from fourfold.numerics.table import Table
from fourfold.priors.base import Prior

_LEFT_OUT = 1e-8
"""The posterior mass that a layer may lose in each tail."""
_NARROWEST = 0.15
"""The least width of a kernel, in SDs of μ."""
_WIDEST_GAP = 1.35
"""In kernel widths. Points this far apart leave ripples of 4e-5."""


class Points(NamedTuple):
    """A distribution of μ as a mixture of normals with SD `blur`, which may be zero."""

    mu: Array
    masses: Array
    blur: float


def _gauss_count(sd: float, kernel: float) -> int:
    return round(9 + 4 * min(sd / kernel, 10) ** 2)


@cache
def _hermite(count: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, np.log(weights)


def weigh_normals(
    prior: Prior, centres: Array, widths: Array, count: int
) -> tuple[Array, Array, NDArray[np.bool_]]:
    """A Gauss–Hermite rule for each normal likelihood times a prior.

    It gives the nodes, their log masses, and whether the prior was smooth and level enough.
    """
    scores, log_weights = _hermite(count)
    nodes = centres[..., None] + widths[..., None] * scores
    log_prior = prior.logpdf(nodes)
    fits = (prior.smoothness > 3 * widths) & (np.ptp(log_prior, axis=-1) < 1.5 * scores[-1])
    return nodes, log_prior + log_weights, fits


class NearlyNormal(NamedTuple):
    """A normal likelihood under a prior that hardly bends it, which needs no table."""

    centre: Array
    width: Array
    prior: Prior

    def points(self, kernel: float) -> Points | None:
        if kernel < 0.4 * self.width:
            return None
        count = _gauss_count(float(self.width), kernel)
        mu, log_masses, fits = weigh_normals(self.prior, self.centre, self.width, count)
        masses = np.exp(log_masses - log_masses.max())
        return Points(mu, masses / masses.sum(), 0.0) if fits else None


@dataclass(frozen=True, eq=False)
class Layer:
    tau: float
    weight: float
    tabulate: Callable[[], Table]
    nearly_normal: NearlyNormal | None = None

    @cached_property
    def table(self) -> Table:
        return self.tabulate()

    @property
    def resolved_tau(self) -> float:
        """The SD of a study's effect about one of `points`."""
        return math.hypot(self.tau, self.points.blur)

    @cached_property
    def points(self) -> Points:
        """Points close enough for a kernel of width τ to bridge."""
        if self.nearly_normal and (found := self.nearly_normal.points(self.tau)):
            return found
        kept = self.table.masses > 1e-9
        mu, masses = self.table.nodes[kept], self.table.masses[kept]
        sd = math.sqrt(np.cov(mu, aweights=masses, ddof=0))
        count = _gauss_count(sd, self.tau)
        if self.tau > 0.4 * sd and count < len(mu) / 2:
            mu, masses = gauss_rule(mu, masses, count)
            # Heavy tails draw a Gauss rule's points away from the middle.
            gaps = np.diff(mu)[np.minimum(masses[1:], masses[:-1]) > 0.01]
            if len(gaps) and gaps.max() < _WIDEST_GAP * self.tau:
                kept = masses > min(0.01 * _LEFT_OUT / self.weight, 1e-3)
                return Points(mu[kept], masses[kept] / masses[kept].sum(), 0.0)
        return self._bins(self.tau)

    @cached_property
    def blurred_points(self) -> Points:
        """Points that need no kernel at all."""
        return self._bins(0.0)

    def _bins(self, kernel: float) -> Points:
        tail = min(_LEFT_OUT / self.weight, 0.01)
        shares = np.array([[tail], [0.25], [0.5], [0.75], [1 - tail]])
        low, lower, median, upper, high = self.table.ppf(shares)
        sd = float(upper[0] - lower[0]) / 1.349
        blur = math.sqrt(max((_NARROWEST * sd) ** 2 - kernel**2, 0))
        step = min(1.1 * math.hypot(blur, kernel), 0.4 * sd)
        axis = Axis(low, high, median, np.array([5 * sd]))[0]
        halves = axis.nodes(2 * int(axis.count(np.array(step))) - 1)[0]
        masses = np.diff(self.table.cdf(halves[::2]))
        # Sharpening takes back the variance that the bins and the blur add.
        added = (blur / np.diff(halves[1::2])) ** 2 + 1 / 12
        flow = np.pad(added / 2 * np.diff(masses), 1)
        masses = np.maximum(masses - np.diff(flow), 1e-30)
        return Points(halves[1::2], masses / masses.sum(), blur)
