"""The noise in a difference between means: one variance, or two.

Given the first group's share of the variance, two variances are one variance again. So every
likelihood is written for a "slice" of known share, and the noise averages it over the shares.
"""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from fourfold.errors import AccuracyError
from fourfold.numerics import nuisance
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import integrate_rows

SHARE_PRIOR = 1.5
"""Both shapes of the beta prior on the first group's share of the variance."""


class Slices(NamedTuple):
    """Given each share: the difference has variance σ²/size, and the residuals sum to squares."""

    log_weight: float | Array
    size: float | Array
    squares: float | Array


Given = Callable[[Array, Slices], Array]
"""Maps a column of effects, and slices along the last axis, to log values."""

_MOST_SHARED_NODES = 400


@dataclass(frozen=True)
class OneVariance:
    """The sample variance is the unit, so the residual sum of squares is ``residual_df``."""

    size: float | Array
    residual_df: float | Array
    df: float | Array
    """The residual df, less one if the prior is flat on σ instead of on log σ."""

    def log_average(self, given: Given, effects: Array, gaps: Array, costly: bool = False) -> Array:
        return given(effects[:, None], Slices(0.0, self.size, self.residual_df))[:, 0]


@dataclass(frozen=True)
class TwoVariances:
    """Two groups, or arrays of many pairs of groups. The mean of the two variances is the unit."""

    n1: float | Array
    n2: float | Array
    log_ratio: float | Array
    """The log of the first sample variance over the second."""
    flat_sds: bool = False

    @property
    def df(self) -> float | Array:
        return self.n1 + self.n2 - (4 if self.flat_sds else 2)

    @property
    def share_prior(self) -> float:
        return 0.5 if self.flat_sds else SHARE_PRIOR

    def log_average(self, given: Given, effects: Array, gaps: Array, costly: bool = False) -> Array:
        """``gaps`` says how far each effect is from the observed one.

        A ``costly`` density gives up on a shared grid sooner, since each failed grid is wasted.
        """
        most = _MOST_SHARED_NODES // 3 if costly else _MOST_SHARED_NODES
        log_density, gap = partial(given, effects[:, None]), float(gaps.max(initial=0))
        with contextlib.suppress(AccuracyError):
            return self.grid(log_density, gap, most=most).log_integral

        # Remote effects have narrow peaks in many places, which one grid cannot afford to cover.
        def log_term(log_ratio: Array, row: Index) -> Array:
            return self._weighted(partial(given, effects[row, None]), log_ratio)

        landmarks = np.column_stack([np.full_like(gaps, self.log_ratio), *self._ends(gaps)])
        return integrate_rows(log_term, landmarks)[0]

    def grid(
        self,
        log_density: Callable[[Slices], Array],
        gap: float | Array,
        finer: float = 1,
        most: int = nuisance.MOST_NODES,
    ) -> nuisance.Grid:
        step = 1 / math.sqrt(2.5 / np.asarray(self._variance).min() + 4)
        log_term = partial(self._weighted, log_density)
        return nuisance.settle(log_term, *self._ends(gap), step / finer, most)

    @property
    def _variance(self) -> float | Array:
        """Roughly, that of the log of the variances' ratio."""
        return 2 / (self.n1 + 2) + 2 / (self.n2 + 2)

    def _ends(self, gap: float | Array) -> tuple[Array, Array]:
        first, second, width = (self.n1 + 2) / 2, (self.n2 + 2) / 2, self._variance**0.5
        ends = []
        # A gap can be explained by inflating either variance, so there may be two distant peaks.
        for sign, own, other in ((-1, second, first), (1, first, second)):
            reach = 6.4 * width + (14 * other / (own + other) + 2) / own
            far_peak = np.log1p(gap * gap * (1 + math.e ** (-sign * self.log_ratio)) / 2)
            ends.append(
                self.log_ratio + sign * np.maximum(reach + far_peak / 2, far_peak + 0.8 * reach)
            )
        return ends[0], ends[1]

    def _weighted(self, log_density: Callable[[Slices], Array], log_ratio: Array) -> Array:
        slices = self.slices(log_ratio, self.share_prior)
        return slices.log_weight + log_density(slices)

    def slices(self, log_ratio: Array, share_prior: float) -> Slices:
        """The slices at these logs of σ₁²/σ₂², weighted by a symmetric beta prior on the share."""
        n1, n2, observed = _column(self.n1), _column(self.n2), _column(self.log_ratio)
        share, rest = 1 / (1 + math.e**-observed), 1 / (1 + math.e**observed)
        # Measured from the sample's own ratio, so that large n does not cost digits.
        excess = log_ratio - observed
        ratio = np.exp(excess)
        total = share * ratio + rest
        size = total / (2 * share / n1 * ratio + 2 * rest / n2)
        squares = total * ((n1 - 1) / ratio + (n2 - 1))
        log_weight = (
            (share_prior - (n1 - 1) / 2) * excess
            + ((n1 + n2) / 2 - 1 - 2 * share_prior) * np.log(total)
            + 0.5 * np.log(size)
            - (_column(self.df) + 1) / 2 * np.log(squares / (n1 + n2 - 2))
        )
        return Slices(log_weight, size, squares)


def _column(value: float | Array) -> float | Array:
    return value[..., None] if isinstance(value, np.ndarray) else value
