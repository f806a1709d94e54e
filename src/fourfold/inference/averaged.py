"""A posterior averaged over hypotheses: spikes at the point hypotheses, and a slab for the rest."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fourfold.inference.cells import Interval
from fourfold.inference.posterior import Posterior
from fourfold.numerics.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class AveragedPosterior(Posterior):
    spikes: Mapping[float, float]
    """The probability of each single value."""
    slab: Posterior | None
    slab_probability: float

    @property
    def mode(self) -> float:
        """The likeliest spike, unless the slab as a whole is likelier."""
        value = max(self.spikes, key=self.spikes.__getitem__, default=math.nan)
        if self.slab and self.slab_probability > self.spikes.get(value, 0):
            return self.slab.mode
        return value

    @property
    def mean(self) -> float | None:
        slab_mean = self.slab.mean if self.slab else 0.0
        if slab_mean is None:
            return None
        return self.slab_probability * slab_mean + sum(v * p for v, p in self.spikes.items())

    @property
    def sd(self) -> float | None:
        mean = self.mean
        slab_mean, slab_sd = (self.slab.mean, self.slab.sd) if self.slab else (0.0, 0.0)
        if mean is None or slab_mean is None or slab_sd is None:
            return None
        between = sum(p * (value - mean) ** 2 for value, p in self.spikes.items())
        return math.sqrt(between + self.slab_probability * (slab_sd**2 + (slab_mean - mean) ** 2))

    def pdf(self, x: ArrayLike) -> Array:
        """The density of the slab alone, which integrates to its probability."""
        return self.slab_probability * self.slab.pdf(x) if self.slab else np.zeros(np.shape(x))

    def cdf(self, x: ArrayLike) -> Array:
        points = np.asarray(x, dtype=float)
        total = self.slab_probability * self.slab.cdf(points) if self.slab else 0 * points
        for value, probability in self.spikes.items():
            total = total + probability * (points >= value)
        return total

    def _quantiles(self, probability: Array) -> Array:
        values = np.full(probability.shape, np.nan)
        in_spikes = np.zeros(probability.shape)
        for value, mass in sorted(self.spikes.items(), reverse=True):
            top = self.cdf(value)
            reached = (probability <= top + 1e-15) & (probability >= top - mass - 1e-15)
            values = np.where(reached & (mass > 0), value, values)
            in_spikes += mass * (probability > top)
        if self.slab is None:
            return values
        within = np.clip((probability - in_spikes) / self.slab_probability, 0, 1)
        return np.where(np.isnan(values), self.slab.ppf(within), values)

    def _densest(self, level: float) -> Interval:
        pieces, held = [], 0.0
        for value, mass in sorted(self.spikes.items(), key=lambda spike: -spike[1]):
            # A spike is infinitely dense, but one with next to no probability would only mislead.
            if held < level and (mass > (1 - level) / 10 or level - held >= self.slab_probability):
                pieces.append((value, value))
                held += mass
        if self.slab and held < level:
            parts = self.slab.hdi(min((level - held) / self.slab_probability, 1 - 1e-9))
            pieces = [piece for piece in pieces if piece[0] not in parts]
            pieces += [(part.low, part.high) for part in parts.pieces]
        return Interval.joining(sorted(pieces))

    def _between(self, low: float, high: float) -> float:
        slab = self.slab_probability * self.slab.prob(low, high) if self.slab else 0.0
        return slab + sum(p for value, p in self.spikes.items() if low <= value <= high)
