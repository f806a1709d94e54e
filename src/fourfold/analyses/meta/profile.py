"""The frequentist cells of the binomial model, which need no continuity correction."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from fourfold.analyses.meta.arms import Arms
from fourfold.analyses.meta.prediction import Prediction
from fourfold.analyses.meta.surface import Sections, Surface
from fourfold.inference.cells import Test
from fourfold.inference.pivots import Pivot, Statistic, StudentPivot
from fourfold.numerics import tails
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.grids import interpolate
from fourfold.numerics.integrals import POSITIVE, Range
from fourfold.numerics.mixtures import log_sum
from fourfold.numerics.roots import crossing

_TAU_NODES = 400
_FARTHEST = 500.0


def _summit(values: Array) -> tuple[Array, Array]:
    """The fractional index and the height of each row's maximum, by a parabola through three."""
    best = np.clip(values.argmax(axis=-1), 1, values.shape[-1] - 2)[..., None]
    before, middle, after = (np.take_along_axis(values, best + k, -1)[..., 0] for k in (-1, 0, 1))
    slope, bend = (after - before) / 2, np.maximum(2 * middle - before - after, 1e-300)
    shift = np.clip(slope, -bend, bend) / bend
    return best[..., 0] + shift, middle + shift * (slope - bend * shift / 2)


@dataclass(frozen=True, eq=False)
class Profile:
    """A likelihood of μ and τ, maximised over one of them at a time."""

    surface: Surface

    @cached_property
    def _stretched(self) -> Array:
        return np.linspace(0, math.asinh(self.surface.reach / self.surface.scale), _TAU_NODES)

    @cached_property
    def _sections(self) -> Sections:
        return self.surface.at(self.surface.scale * np.sinh(self._stretched))

    def _over_mu(self, sections: Sections) -> tuple[Array, Array]:
        centre, step, rows = sections.centre, sections.width / 2, np.arange(len(sections.centre))
        for _ in range(3):
            index, height = _summit(sections(centre[:, None] + np.outer(step, range(-4, 5)), rows))
            centre, step = centre + (index - 4) * step, step / 5
        return centre, height

    @cached_property
    def peak(self) -> tuple[float, float, float]:
        """The most likely μ and τ, and the log likelihood there."""
        centres, heights = self._over_mu(self._sections)
        index, height = _summit(np.append(heights[1], heights))
        position = np.abs(np.atleast_1d(index) - 1)
        tau = self.surface.scale * math.sinh(position[0] * self._stretched[1])
        return float(interpolate(centres, position, 4)[0]), tau, float(height)

    @property
    def width(self) -> float:
        return float(self.surface.at(np.array([self.peak[1]])).width[0])

    def deviance_of_mu(self, mu: float) -> float:
        heights = self._sections(np.array([mu]), np.arange(_TAU_NODES))[:, 0]
        return max(2 * (self.peak[2] - float(_summit(np.append(heights[1], heights))[1])), 0.0)

    def deviance_of_tau(self, tau: float) -> float:
        height = self._over_mu(self.surface.at(np.array([tau])))[1][0]
        return max(2 * (self.peak[2] - float(height)), 0.0)

    def prediction(self) -> Prediction:
        """For a new study, with τ's deviance turned into the Q that large studies would have.

        For k equally precise normal estimates the deviance is Q − k − k log(Q/k).
        """
        (mu, best, top), studies = self.peak, self.surface.studies
        scale = self.width
        tau = scale * np.sinh(np.linspace(0, math.asinh(_FARTHEST / scale), 2 * _TAU_NODES))
        sections = self.surface.at(tau)
        centres, heights = self._over_mu(sections)
        flanks = sections(centres[:, None] + np.outer(sections.width, [-1, 1]), np.arange(len(tau)))
        variances = sections.width**2 / np.maximum(2 * heights - flanks.sum(axis=1), 1e-3)
        excess = np.clip(2 * (top - heights) / studies, 1e-12, 700)
        q = -studies * special.lambertw(-np.exp(-1 - excess), np.where(tau < best, -1, 0)).real
        below = np.maximum.accumulate(special.chdtrc(studies - 1, q))
        masses = np.diff((below[:-1] + below[1:]) / 2, prepend=0, append=1)
        return Prediction(mu, centres, np.sqrt(variances + tau**2), masses, _FARTHEST / 2)


@dataclass(frozen=True)
class MuPivot(Pivot):
    """The likelihood ratio, turned into the t that it would be if all studies were large.

    For k equally precise normal estimates the deviance is k log(1 + t²/(k − 1)), so this is the
    counterpart of Knapp and Hartung's test, and allows as it does for τ being estimated.
    """

    profile: Profile

    @property
    def value(self) -> float:
        return self.profile.peak[0]

    def _as_t(self, parameter: float) -> StudentPivot:
        studies = self.profile.surface.studies
        ratio = math.expm1(min(self.profile.deviance_of_mu(parameter) / studies, 700))
        t = math.copysign(math.sqrt((studies - 1) * ratio), self.value - parameter)
        return StudentPivot(t, 1.0, studies - 1)

    def statistic(self, null: float) -> Statistic:
        return self._as_t(null).statistic(0.0)

    def log_tails(self, parameter: float) -> tuple[float, float]:
        return self._as_t(parameter).log_tails(0.0)

    def interval(self, tail: float) -> Range:
        quantile = -float(special.stdtrit(self.profile.surface.studies - 1, tail))

        def limit(side: int) -> float:
            def excess(distance: float) -> float:
                return abs(self._as_t(self.value + side * distance).centre) - quantile

            distance = crossing(excess, 0.0, 2 * self.profile.width, (0.0, _FARTHEST))
            return self.value + side * (distance if distance < _FARTHEST else math.inf)

        return limit(-1), limit(1)


@dataclass(frozen=True)
class TauPivot(Pivot):
    """The signed root of the likelihood ratio."""

    profile: Profile
    support = POSITIVE

    @property
    def value(self) -> float:
        return self.profile.peak[1]

    def _root(self, tau: float) -> float:
        return math.copysign(math.sqrt(self.profile.deviance_of_tau(tau)), self.value - tau)

    def statistic(self, null: float) -> Statistic:
        return "χ²", self.profile.deviance_of_tau(null), 1

    def log_tails(self, parameter: float) -> tuple[float, float]:
        return StudentPivot(self._root(parameter), 1.0).log_tails(0.0)

    def interval(self, tail: float) -> Range:
        z, step = -float(special.ndtri(tail)), self.profile.surface.scale
        high = crossing(lambda tau: -z - self._root(tau), self.value, step, (0.0, _FARTHEST))
        high = high if high < _FARTHEST else math.inf
        if self._root(0.0) <= z:
            return 0.0, high
        return crossing(lambda tau: z - self._root(tau), self.value, step, POSITIVE), high

    def heterogeneity(self) -> Test:
        """τ = 0 is on the boundary, where the deviance is zero half of the time."""
        deviance = self.profile.deviance_of_tau(0.0) if self.value > 0 else 0.0
        log_p = float(tails.log_chi2_sf(deviance, 1)) - math.log(2) if deviance else 0.0
        return Test(log_p, deviance, 1, "χ²")


def extremes(arms: Arms) -> Index:
    """−1 or 1 for a study that is as far to that side as its margins allow, and otherwise 0.

    If every study is extreme, and not all to one side, the most likely τ may be infinite.
    """
    empty, full = arms.events == 0, arms.events == arms.totals
    sides: Index = (full[0] | empty[1]).astype(np.intp) - (empty[0] | full[1])
    return sides


def separation(arms: Arms) -> int:
    """The side to which every study is extreme, or 0."""
    sides = set(extremes(arms).tolist())
    return int(sides.pop()) if len(sides) == 1 else 0


@dataclass(frozen=True)
class SeparatedPivot(Pivot):
    """The exact conditional test of a common odds ratio, for studies that are all extreme.

    Their most likely log odds ratio is infinite, and they say nothing about τ.
    """

    arms: Arms
    side: int

    @property
    def value(self) -> float:
        return self.side * math.inf

    def statistic(self, null: float) -> Statistic:
        return "treated events", float(self.arms.events[0].sum()), None

    def log_tails(self, parameter: float) -> tuple[float, float]:
        log_p = -sum(
            float(log_sum(log_ways - self.side * parameter * np.arange(len(log_ways))))
            for log_ways in self._log_ways
        )
        return (log_p, 0.0) if self.side < 0 else (0.0, log_p)

    def interval(self, tail: float) -> Range:
        end = crossing(lambda x: min(self.log_tails(self.side * x)) - math.log(tail), 0.0, 1.0)
        return (end, math.inf) if self.side > 0 else (-math.inf, -end)

    @cached_property
    def _log_ways(self) -> list[Array]:
        """For each study, the ways to be 0, 1, … events less extreme, relative to the observed."""
        events, others = self.arms.events, self.arms.totals - self.arms.events
        high, low = (0, 1) if self.side > 0 else (1, 0)
        ways = []
        for cells in zip(events[high], others[low], others[high], events[low], strict=True):
            moved = np.arange(min(cells[:2]))
            ratios = (cells[0] - moved) * (cells[1] - moved)
            ratios /= (cells[2] + moved + 1) * (cells[3] + moved + 1)
            ways.append(np.append(0, np.log(ratios).cumsum()))
        return ways
