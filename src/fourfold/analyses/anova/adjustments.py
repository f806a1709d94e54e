"""Corrections of p and the CI for a family of contrasts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from fourfold.analyses.anova.standard_errors import Reduced
from fourfold.analyses.anova.weights import Weights
from fourfold.errors import InputError
from fourfold.inference.pivots import Pivot, Statistic, StudentPivot
from fourfold.numerics import simultaneous, tails
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, Range
from fourfold.numerics.roots import crossing

ADJUSTMENTS = ("none", "bonferroni", "holm", "tukey", "scheffe", "dunnett")


class Adjustment(ABC):
    """The distribution of the largest |t| in the family, or a bound on it."""

    @abstractmethod
    def log_two_sided(self, t: float, df: float) -> float:
        """The log of the adjusted p, for t ≥ 0."""

    def log_one_sided(self, t: float, df: float) -> float:
        """The same for the largest t in the predicted direction."""
        return self.log_tail(t, df)

    def log_tail(self, t: float, df: float) -> float:
        """One of the two tails that make up the two-sided p."""
        half = self.log_two_sided(abs(t), df) - math.log(2)
        return half if t >= 0 else math.log1p(-math.exp(half))

    def critical(self, tail: float, df: float) -> float:
        single, target = -float(special.stdtrit(df, tail)), math.log(tail)
        return crossing(lambda t: target - self.log_tail(t, df), single, single / 2, POSITIVE)


@dataclass(frozen=True)
class Bonferroni(Adjustment):
    tests: int

    def log_two_sided(self, t: float, df: float) -> float:
        return min(math.log(2) + self.log_tail(t, df), 0.0)

    def log_tail(self, t: float, df: float) -> float:
        return min(math.log(self.tests) + float(tails.log_t_cdf(-t, df)), 0.0)

    def critical(self, tail: float, df: float) -> float:
        return -float(special.stdtrit(df, tail / self.tests))


@dataclass(frozen=True)
class Scheffe(Adjustment):
    rank: int

    def log_two_sided(self, t: float, df: float) -> float:
        return float(tails.log_f_sf(t * t / self.rank, self.rank, df))


@dataclass(frozen=True)
class Tukey(Adjustment):
    means: int

    def log_two_sided(self, t: float, df: float) -> float:
        return simultaneous.tukey(self.means).log_sf(t, df)


@dataclass(frozen=True, eq=False)
class Dunnett(Adjustment):
    loadings: Array

    def log_two_sided(self, t: float, df: float) -> float:
        return self._both_sides.log_sf(t, df)

    def log_one_sided(self, t: float, df: float) -> float:
        return self._one_side.log_sf(t, df)

    @cached_property
    def _both_sides(self) -> simultaneous.Largest:
        return simultaneous.dunnett(self.loadings, two_sided=True)

    @cached_property
    def _one_side(self) -> simultaneous.Largest:
        return simultaneous.dunnett(self.loadings, two_sided=False)


@dataclass(frozen=True)
class AdjustedPivot(Pivot):
    single: StudentPivot
    adjustment: Adjustment

    @property
    def value(self) -> float:
        return self.single.value

    def statistic(self, null: float) -> Statistic:
        return self.single.statistic(null)

    def log_tails(self, parameter: float) -> tuple[float, float]:
        t, df = self.single.t(parameter), self.single.df
        return self.adjustment.log_tail(-t, df), self.adjustment.log_tail(t, df)

    def interval(self, tail: float) -> Range:
        margin = self.adjustment.critical(tail, self.single.df) * self.single.se
        return self.value - margin, self.value + margin


def adjustment_for(name: str, family: Sequence[Weights], reduced: Sequence[Reduced]) -> Adjustment:
    """Holm's intervals are Bonferroni's, since a stepwise test has no simultaneous ones."""
    if name in ("bonferroni", "holm"):
        return Bonferroni(len(family))
    cells = np.array([weights.cells / np.abs(weights.cells).max() for weights in family])
    rank = int(np.linalg.matrix_rank(cells))
    if name == "scheffe":
        return Scheffe(rank)
    pairs = [weights.pair(family) for weights in family]
    if None in pairs:
        raise InputError(
            f'adjust="{name}" is for differences between two levels that treat the other factors '
            f'alike, and {family[pairs.index(None)].label} does not fit such a family. Use "holm" '
            'or "scheffe".'
        )
    if name == "tukey":
        # All the pairs among k means span k − 1 dimensions.
        return Tukey(rank + 1)
    if not frozenset.intersection(*filter(None, pairs)):
        raise InputError(
            'adjust="dunnett" is for comparisons with one control, and these share none. Give '
            'pairwise a control, or use "tukey" or "holm".'
        )
    influences = np.array([one.influence / np.linalg.norm(one.influence) for one in reduced])
    return Dunnett(simultaneous.one_factor(influences @ influences.T))
