"""A posterior known only by its draws."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from fourfold.analyses.draws.density import Smoothed
from fourfold.inference.cells import Interval
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range
from fourfold.numerics.scales import Linear

_CLEAR_GAP = 4.0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DrawnPosterior(DensityPosterior):
    """Probabilities, quantiles and moments are those of the draws themselves.

    Smoothing gives only the density, the mode and any gaps in the HDI.
    """

    ordered: Array
    effective_size: float

    @classmethod
    def of(cls, draws: Array, effective_size: float, name: str, level: float) -> "DrawnPosterior":
        ordered = np.sort(draws, axis=None)
        count, low, high = len(ordered), ordered[len(ordered) // 4], ordered[-len(ordered) // 4]
        scale, size = Linear(float(low), float(high - low)), min(effective_size, count)
        density = Smoothed.of(scale.working(ordered), np.full(count, 1 / count), size)
        parts = density, density.landmarks, density.support, scale
        return cls(*parts, name=name, level=level, ordered=ordered, effective_size=size)

    @cached_property
    def mean(self) -> float:
        return float(self.ordered.mean())

    @cached_property
    def sd(self) -> float:
        return float(self.ordered.std(ddof=1))

    def cdf(self, x: ArrayLike) -> Array:
        return np.asarray(self.ordered.searchsorted(np.asarray(x), "right") / len(self.ordered))[()]

    def _quantiles(self, probability: Array) -> Array:
        ranks = np.arange(len(self.ordered))
        return np.asarray(np.interp(probability * ranks[-1], ranks, self.ordered))

    def _between(self, low: float, high: float) -> float:
        inside = self.ordered.searchsorted(high, "right") - self.ordered.searchsorted(low)
        return int(inside) / len(self.ordered)

    def _densest(self, level: float) -> Interval:
        count = math.ceil(level * len(self.ordered))
        pieces = self._highest(count)
        # Smoothing blurs a steep flank, so a single interval is placed by the draws alone.
        return Interval.joining(pieces if len(pieces) > 1 else [_shortest(self.ordered, count)])

    def _highest(self, count: int) -> list[Range]:
        """The draws at which the density is highest, with any gap closed that chance explains."""
        nodes, first = np.unique(self.table.nodes, return_index=True)
        values, outline = self.scale.natural(nodes), self.table.density.ravel()[first]
        heights = np.interp(self.ordered, values, outline)
        height = float(np.sort(heights)[-count])
        kept = self.ordered[heights >= height]
        # An empty gap holds no draw to mark it, so gaps are read off the density.
        cuts = np.union1d(kept.searchsorted(values[outline < height]), [0, len(kept)])
        pieces = [(float(kept[start]), float(kept[end - 1])) for start, end in pairwise(cuts)]
        while len(pieces) > 1:
            depths = [self._depth(*pair) for pair in pairwise(pieces)]
            place = int(np.argmin(depths))
            if depths[place] > _CLEAR_GAP:
                break
            pieces[place : place + 2] = [(pieces[place][0], pieces[place + 1][1])]
        return pieces

    def _depth(self, left: Range, right: Range) -> float:
        """By how many standard errors the draws between two pieces are sparser than in either."""
        gap = left[1], right[0]
        between, depths = self._between(*gap) * self.effective_size, []
        for low, high in (left, right):
            inside = self._between(low, high) * self.effective_size
            share = (high - low) / (high - low + gap[1] - gap[0])
            # The larger of the two binomial variances, so that a few draws never suffice.
            by_chance = (inside + between) * share * (1 - share)
            as_seen = inside * (1 - share) ** 2 + between * share**2
            depths.append(
                (inside - share * (inside + between)) / math.sqrt(max(by_chance, as_seen))
            )
        return min(depths)


def _shortest(ordered: Array, count: int) -> Range:
    """The narrowest run of ``count`` draws, judged by ends that are averaged with their neighbours.

    The bare minimum of the widths would follow their noise, at nearly twice the error.
    """
    outside = np.arange(len(ordered) - count + 1)
    reach = np.minimum(outside // 2, count // 4)
    ends = []
    for inward in (ordered, ordered[::-1]):
        sums = np.append(0.0, (inward - ordered[len(ordered) // 2]).cumsum())
        ends.append((sums[outside + reach + 1] - sums[outside - reach]) / (2 * reach + 1))
    start = int((ends[1][::-1] - ends[0]).argmin())
    return float(ordered[start]), float(ordered[start + count - 1])
