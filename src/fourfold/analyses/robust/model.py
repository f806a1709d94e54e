"""The Student-t model's joint density, in coordinates that make it nearly normal.

A point has up to five coordinates: ν, the overall scale, the ratio of the two scales, the groups'
shared level, and the effect (the difference, or one mean, less its null value). Locations are
measured in scales, which straightens the funnel that small samples make.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from fourfold.analyses.robust.group import Group
from fourfold.numerics.arrays import Array, LogDensity

Axis = Literal["nu", "scale", "ratio", "level", "effect"]
Target = Literal["d", "effect", "nu", "scale", "ratio"]
"""What a slice holds fixed. The last three are held as logs."""

MEAN_EXCESS = 29.0
VAGUE_RANGE = 1000.0
SHARE_SHAPE = 1.5
NU_SCORES = np.linspace(-8, 8, 4001)


def log_constant(nu: Array) -> Array:
    """The log of the Student-t density at zero over the normal's, to 1e-8 and without noise.

    A difference of log gammas is slower, and its rounding, times a large n, hides ν's peak.
    """
    steps = np.prod([1 - 1 / np.square(nu + odd) for odd in (1, 3, 5)], axis=0)
    inverse = 1 / (nu + 6)
    square = inverse * inverse
    series = -1 / 4 + square * (
        1 / 24 + square * (-1 / 20 + square * (17 / 112 - square * 31 / 36))
    )
    logs: Array = np.log(steps) / 2 + inverse * series
    return logs


class Point(NamedTuple):
    """Parameter values in the model's unit. Each group's location is an offset from its median."""

    nu: Array
    variance: Array
    variances: tuple[Array, ...]
    offsets: tuple[Array, ...]
    effect: Array

    def value(self, target: Target) -> Array:
        match target:
            case "d":
                return self.effect / np.sqrt(self.variance)
            case "effect":
                return self.effect
            case "nu":
                return np.log(self.nu)
            case "scale":
                return np.log(self.variance) / 2
            case "ratio":
                return np.log(self.variances[0] / self.variances[1]) / 2


class Vague(NamedTuple):
    """Kruschke's priors: the SD of all the data, and each group's median less their mean."""

    spread: float
    medians: tuple[float, ...]


class SpreadPrior(NamedTuple):
    """A user's prior on the scale or the ratio, with a smooth stand-in for Newton's method."""

    target: Target
    log_density: LogDensity
    centre: float
    slope: float
    precision: float
    marks: Array
    """Values spread through the prior's mass."""

    def guide(self, value: Array) -> Array:
        return (value - self.centre) * (self.slope - self.precision / 2 * (value - self.centre))


@dataclass(frozen=True, eq=False)
class Model:
    """One or two groups, the larger first, and the priors that are integrated out.

    ``gap`` is the effect that the medians show, and ``widths`` are rough scales of the groups.
    The effect's prior is stated on d if ``standardised``, and is flat unless it is ``prior_on_d``,
    which must be smooth.
    """

    groups: tuple[Group, ...]
    gap: float
    widths: tuple[float, ...]
    unequal: bool
    standardised: bool = False
    prior_on_d: LogDensity | None = None
    vague: Vague | None = None
    nu_quantiles: Array | None = None
    """A user's prior on ν, as its quantiles at ``NU_SCORES``."""
    spread_prior: SpreadPrior | None = None

    @cached_property
    def n(self) -> int:
        return sum(group.n for group in self.groups)

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        if len(self.groups) == 1:
            return "nu", "scale", "effect"
        if self.unequal:
            return "nu", "scale", "ratio", "level", "effect"
        return "nu", "scale", "level", "effect"

    def free_axes(self, target: Target | None) -> list[Axis]:
        return [axis for axis in self.axes if axis != ("effect" if target == "d" else target)]

    def _by_group(self, target: Target | None) -> bool:
        """Whether the two scale coordinates are the groups' own, which are nearly independent.

        A fixed ratio, or a large fixed d, pins a mix of them, which must then be an axis.
        """
        if target == "d":
            larger, smaller = self.groups[0].n, self.groups[-1].n
            rough_square = self.gap**2 / np.mean(np.square(self.widths))
            return self.unequal and larger > 4 * smaller and rough_square * smaller < 4 * self.n
        return self.unequal and target != "ratio"

    def _scale_line(self, target: Target | None, held: Array, nu: Array) -> tuple[Array, Array]:
        """The intercept and slope that take a scale's coordinate to its log."""
        # Heavier tails fit the same data with a smaller scale, unless a prior holds it in place.
        pinned = self.spread_prior and self.spread_prior.target == "scale"
        shrinkage = (0.0 if pinned else 0.7) / nu
        if target != "d":
            return -shrinkage, np.ones(())
        growth, stiffness = self.growth_at(held, self.gap, np.square(self.widths))
        return np.log(growth) - shrinkage / stiffness, stiffness**-0.5

    def growth_at(self, d: Array, seen: Array | float, variances: Array) -> tuple[Array, Array]:
        """For normal data, by how much a fixed d multiplies the best scale, and its precision."""
        error = variances @ [self.n / group.n for group in self.groups]
        root = np.sqrt(1 + seen**2 / error)
        pull = seen * d * np.sqrt(variances.mean(axis=-1)) / error
        growth = root * np.exp(-np.arcsinh(pull / (2 * root)))
        return growth, np.maximum((1 + (root / growth) ** 2) / 2, 1)

    def nu_at(self, score: Array) -> Array:
        """ν from its normal score under its prior."""
        if self.nu_quantiles is None:
            beyond: Array = special.ndtr(-score) + 1e-300
            return 1 - MEAN_EXCESS * np.log(beyond)
        return np.interp(score, NU_SCORES, self.nu_quantiles)

    def locate(self, target: Target | None, held: Array, free: Array) -> tuple[Point, Array]:
        """Parameters at rows × dimensions × points, and the log Jacobian with ν's prior."""
        x = dict(zip(self.free_axes(target), free.swapaxes(0, 1), strict=True))
        if target == "nu":
            log_weight: Array = np.zeros(free[:, 0].shape)
            nu = np.exp(held) + log_weight
        else:
            nu, log_weight = self.nu_at(x["nu"]), -0.5 * x["nu"] ** 2
        intercept, slope = self._scale_line(target, held, nu)
        log_weight += np.log(slope) * (1 + self._by_group(target))
        variance = np.exp(2 * (intercept + slope * x["scale"] if "scale" in x else held + 0 * nu))
        if self._by_group(target):
            variances: tuple[Array, ...] = variance, np.exp(2 * (intercept + slope * x["ratio"]))
            variance = (variances[0] + variances[1]) / 2
        elif self.unequal:
            odds = np.exp(2 * x.get("ratio", held))
            second = 2 * variance / (1 + odds)
            variances = odds * second, second
        else:
            variances = (variance,) * len(self.groups)
        errors = [v * (self.n / g.n) for v, g in zip(variances, self.groups, strict=True)]
        error = sum(errors[1:], errors[0])
        if "effect" in x:
            stretch = np.sqrt(error)
            effect = self.gap + stretch * x["effect"]
        else:
            stretch = np.sqrt(variance) if target == "d" else np.ones(nu.shape)
            effect = stretch * held
        excess = effect - self.gap
        offsets: tuple[Array, ...] = (excess,)
        if len(self.groups) == 2:
            share = errors[0] / error
            width = np.sqrt(share * errors[1])
            if not self.unequal:
                # Far apart, one scale cannot fit both: the smaller group becomes the outliers.
                share = share / (1 + excess**2 / (30 * variance))
            first = share * excess + width * x["level"]
            offsets, stretch = (first, first - excess), stretch * width
        return Point(nu, variance, variances, offsets, effect), log_weight + np.log(stretch)

    def coordinates(
        self, target: Target | None, held: Array, like: Array, variances: Array
    ) -> Array:
        """Free coordinates (rows × dimensions) with the groups' variances replaced.

        ``like`` gives the others, as rows of coordinates for no target.
        """
        x = dict(zip(self.axes, like.T, strict=True))
        intercept, slope = self._scale_line(target, held, self.nu_at(x["nu"]))
        logs = np.log(variances) / 2
        if self._by_group(target):
            x["scale"], x["ratio"] = (logs.T - intercept) / slope
        else:
            x["scale"] = (np.log(variances.mean(axis=1)) / 2 - intercept) / slope
            x["ratio"] = logs[:, 0] - logs[:, -1]
        return np.stack([x[axis] for axis in self.free_axes(target)], axis=1)

    def log_joint(self, target: Target | None, held: Array, free: Array, smooth: bool) -> Array:
        """The log density of the data and the free coordinates, up to one constant.

        The target's own prior is left out, so that a slice's integral is its likelihood.
        ``smooth`` swaps priors that may have jumps for ones that Newton's method can follow.
        """
        point, total = self.locate(target, held, free)
        nu = point.nu
        log_variances = [np.log(variance) for variance in point.variances]
        misfit = np.zeros(nu.shape)
        for index, group in enumerate(self.groups):
            misfit += group.misfit(point.offsets[index], nu * point.variances[index])
            total -= group.n / 2 * log_variances[index]
        total += self.n * log_constant(nu) - (nu + 1) / 2 * misfit
        total += self._log_prior(point, log_variances, target, smooth)
        return np.fmax(total, -np.inf)

    def _log_prior(
        self, point: Point, log_variances: list[Array], target: Target | None, smooth: bool
    ) -> Array:
        total = np.zeros(point.nu.shape)
        log_variance = np.log(point.variance)
        if self.vague:
            spread, medians = self.vague
            widest = (VAGUE_RANGE * spread) ** 2
            for index, variance in enumerate(point.variances):
                total -= (point.offsets[index] + medians[index]) ** 2 / (2 * widest)
                if index == 0 or self.unequal:
                    inside = (variance < widest) & (variance > (spread / VAGUE_RANGE) ** 2)
                    wall = -variance / widest if smooth else np.where(inside, 0, -np.inf)
                    total += log_variances[index] / 2 + wall
        elif self.unequal and target != "ratio" and not self.spread_prior:
            total += SHARE_SHAPE * (log_variances[0] + log_variances[1] - 2 * log_variance)
        if self.standardised:
            total -= log_variance / 2
        if self.prior_on_d and target != "d":
            total += self.prior_on_d(point.value("d"))
        if prior := self.spread_prior:
            value = point.value(prior.target)
            total += prior.guide(value) if smooth else prior.log_density(value)
        return total
