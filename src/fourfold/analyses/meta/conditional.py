"""The likelihood of μ and τ given each study's number of events, which no baseline enters.

This is the hypergeometric-normal model. Estimating the baselines instead, or integrating them over
a flat measure, overstates both μ and τ when the arms are small, however many studies there are.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from fourfold.analyses.meta.arms import Arms, StudyIntegrals, batches
from fourfold.analyses.meta.tabulated import SlicedModel
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.mixtures import log_sum


@dataclass(frozen=True)
class Margins:
    """Tables turned so that the first cell, `count`, can be anything from 0 to a margin."""

    count: Array
    events: Array
    smaller: Array
    larger: Array
    """The sizes of the two arms. `count` is in the smaller."""
    sign: Array
    """−1 where the turning reversed the log odds ratio."""

    @classmethod
    def of(cls, arms: Arms) -> Self:
        common = 2 * arms.events.sum(axis=0) > arms.totals.sum(axis=0)
        rarer = np.where(common, arms.totals - arms.events, arms.events)
        swapped = arms.totals[0] > arms.totals[1]
        count, sign = np.where(swapped, rarer[1], rarer[0]), np.where(common == swapped, 1.0, -1.0)
        return cls(count, rarer.sum(axis=0), arms.totals.min(axis=0), arms.totals.max(axis=0), sign)

    def __getitem__(self, chosen: Index) -> "Margins":
        return Margins(*(column[chosen] for column in vars(self).values()))

    def lattice(self, low: Array, high: Array) -> tuple[Array, Array, Array]:
        """The first, the stride and the number of the counts that matter between two effects.

        Where the count's SD is large, every stride-th term gives the sum to rounding error.
        """
        odds = np.exp(np.clip(np.sort(self.sign * np.stack([low, high]), axis=0), -60, 60))
        rest, both = self.larger - self.events, self.smaller + self.events
        product, gap = self.smaller * self.events, self.smaller - self.events
        root = np.sqrt(rest**2 + 2 * odds * (rest * both + 2 * product) + (odds * gap) ** 2)
        most = np.minimum(self.smaller, self.events)
        modes = np.minimum(2 * odds * product / (rest + odds * both + root), most)
        sds = (1 / (self._cells(modes) + 0.5)).sum(axis=0) ** -0.5
        first = np.floor(np.maximum(modes[0] - 7 * sds[0] - 5, 0))
        last = np.minimum(modes[1] + 7 * sds[1] + 5, most)
        stride = np.maximum(np.floor(sds.min(axis=0) / 1.5), 1)
        return first, stride, (last - first) // stride + 1

    def log_likelihood(self, effects: Array) -> Array:
        """The noncentral hypergeometric log probability of each table, at its row of `effects`."""
        first, stride, terms = self.lattice(effects.min(axis=1), effects.max(axis=1))
        counts = first + stride * np.arange(terms.max())[:, None]
        # Past a margin the factorial is infinite, and the term drops out.
        log_ways = self._log_ways(counts) - self._log_ways(self.count) + np.log(stride)
        excess = self.sign * (counts - self.count)
        return -log_sum(log_ways[:, :, None] + excess[:, :, None] * effects, axis=0)

    def _cells(self, count: Array) -> Array:
        other = self.events - count
        return np.stack([count, self.smaller - count, other, self.larger - other])

    def _log_ways(self, count: Array) -> Array:
        log_factorials: Array = special.gammaln(self._cells(count) + 1).sum(axis=0)
        return -log_factorials


@dataclass(frozen=True)
class ConditionalModel(SlicedModel):
    arms: Arms

    @classmethod
    def of(cls, events: Array, totals: Array) -> Self:
        """Leave out the studies whose conditional likelihood is constant."""
        varied = (events.sum(axis=0) > 0) & (events.sum(axis=0) < totals.sum(axis=0))
        events, totals = events[:, varied], totals[:, varied]
        information = events * (1 - events / totals) + 1e-9
        # The share only guides the grids. This one leaves baseline and effect uncorrelated.
        return cls(Arms(events, totals, information[0] / information.sum(axis=0)))

    @cached_property
    def margins(self) -> Margins:
        return Margins.of(self.arms)

    def rough(self) -> tuple[Array, Array]:
        return self.arms.rough()[1:]

    def log_mass(self, mu: Array, tau: float) -> Array:
        total = np.zeros((1, 1, len(mu)))
        if tau == 0:
            terms = self.margins.lattice(*np.outer(mu[[0, -1]], np.ones(len(self.arms))))[2]
            for studies in batches(terms * len(mu)):
                effects = np.tile(mu, (len(studies), 1))
                total += self.margins[studies].log_likelihood(effects).sum(axis=0)
            return total
        # With flat baselines a study's integrand is nearly the conditional one: its grid serves.
        flat = StudyIntegrals(self.arms, np.zeros((1, 1, 4)), mu, tau, self.fineness)
        _, axis, (_, counts) = flat.axes()
        terms = self.margins.lattice(axis.low, axis.high)[2]
        for studies in batches(counts * (terms + len(mu))):
            effects, log_weights = axis[studies].nodes(int(counts[studies].max()))
            log_weights += self.margins[studies].log_likelihood(effects)
            total += log_sum(log_weights[:, :, None] + flat.log_kernel(effects), 1).sum(axis=0)
        return total
