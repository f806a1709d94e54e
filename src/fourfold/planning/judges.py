"""One goal applied to simulated studies: is it reached, and is what it then says true?"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.planning.criteria import Claim, Goal, Threshold, point_estimate
from fourfold.planning.designs.base import Summarised
from fourfold.planning.screen import Axes, Screen, each
from fourfold.planning.truths import Values
from fourfold.priors.base import Prior
from fourfold.priors.families import Beta

if TYPE_CHECKING:
    from fourfold.planning.trails import Trail

_MARGINS_KEPT = 20_000


class Rate(NamedTuple):
    """A goal's probability, and the parts of it in which the conclusion is false."""

    probability: float
    wrong_sign: float
    misleading: float
    error: float = 0.0
    tooth: float = 0.0
    """With counts, how far one count more or less at each boundary would move the probability."""


def faults(claim: Claim | None, truths: Values, sides: Array) -> Array:
    """Three rows, for studies that reach a goal: one, a wrong sign, and a misleading conclusion.

    ``sides`` are the estimates less the claim's centre. A row is NaN if it has no meaning.
    """
    rows = np.full((3, len(sides)), np.nan)
    rows[0] = 1
    if claim is None or claim.rejects is None or claim.name not in truths:
        return rows
    true = truths[claim.name]
    if claim.centre is not None:
        rows[1] = claim.rejects & (np.sign(true - claim.centre) * np.sign(sides) < 0)
    rows[2] = ((true >= claim.null[0]) & (true <= claim.null[1])) == claim.rejects
    return rows


@dataclass
class Judge:
    """Decides studies that are known by their statistics, as the public analysis would."""

    design: Summarised
    goal: Goal
    claim: Claim | None
    typical: Result
    analyse: Callable[[tuple[float, ...]], Result]
    trail: "Trail | None" = field(default=None, init=False)
    """With one count, the boundaries at the size last asked about."""
    _known: dict[tuple[float, ...], tuple[float, ...]] = field(default_factory=dict, init=False)
    _screens: dict[object, Screen] = field(default_factory=dict, init=False)

    @cached_property
    def is_ragged(self) -> bool:
        """Whether the goal reads an HDI that a prior with several peaks can split at a stroke."""
        if self.claim is None or self.claim.tests_null:
            return False
        return any(_has_valley(parameter.prior) for parameter in self.typical.parameters)

    @cached_property
    def axes(self) -> Axes | None:
        """``None`` if no study's verdict can be told from its neighbours'."""
        return (
            self.design.axes(self.claim, self.typical)
            if self.claim and not self.is_ragged
            else None
        )

    @property
    def _needs_all(self) -> bool:
        return isinstance(self.goal, Threshold) and self.goal.needs_all

    def margin(self, point: Array) -> float:
        """Positive where the goal is reached on either side, and NaN where the analysis fails."""
        return (min if self._needs_all else max)(self._margins(point))

    def _margins(self, point: Array) -> tuple[float, ...]:
        key = tuple(point.tolist())
        if (margins := self._known.get(key)) is None:
            margins = self._measure(key)
            if len(self._known) > _MARGINS_KEPT:
                self._known.clear()
            self._known[key] = margins
        return margins

    def _measure(self, point: tuple[float, ...]) -> tuple[float, ...]:
        try:
            result = self.analyse(point)
            if isinstance(self.goal, Threshold):
                return self.goal.margins(result)
            return (1.0 if self.goal(result) else -1.0,)
        except Exception:
            return (math.nan,)

    def sides(self, points: Array) -> Array:
        """Numbers with the sign of each estimate less the claim's centre."""
        if self.claim is None or self.claim.centre is None:
            return np.zeros(points.shape[1:])
        estimates = self.design.estimate(self.claim.name, points)
        if estimates is not None:
            return estimates - self.claim.centre
        axes = self.design.axes(self.claim, self.typical)
        return self._screens.setdefault("sides", Screen(self._side, axes))(points)

    def _side(self, point: Array) -> tuple[float]:
        assert self.claim is not None
        parameter = self.analyse(tuple(point.tolist()))[self.claim.name]
        return (point_estimate(parameter) - (self.claim.centre or 0.0),)

    def verdicts(self, points: Array, stage: object = None) -> Array:
        """1 where the goal is reached, 0 where it is not, and NaN where the analysis fails.

        Calls with the same ``stage`` should hold studies of about the same sizes.
        """
        if self.axes is None:
            margins = each(self.margin, points)
        else:
            screen = Screen(self._margins, self.axes, self._needs_all)
            margins = self._screens.setdefault(stage, screen)(points)
        verdicts = np.heaviside(margins, 0.0)
        if self.claim and self.claim.direction:
            reached = verdicts == 1
            verdicts[reached] = self.claim.direction * self.sides(points[:, reached]) > 0
        return verdicts


def _has_valley(prior: Prior | None) -> bool:
    # Counts turn any beta, even one with a pole at each end, into a beta with one peak.
    if prior is None or (isinstance(prior, Beta) and prior.support == (0, 1)):
        return False
    marks = np.unique(prior.landmarks)
    heights = prior.pdf(np.sort(np.concatenate([marks, (marks[1:] + marks[:-1]) / 2])))
    rims = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    return bool((heights < 0.99 * rims).any())
