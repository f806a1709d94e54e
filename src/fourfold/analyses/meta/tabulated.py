"""A log likelihood of μ and τ that is costly to work out, tabulated once and then interpolated.

It is far smoother than the likelihood itself, so a few dozen slices of constant τ describe it for
any prior. Each slice spans the values of μ that the data allow at that τ.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.polynomial import chebyshev

from fourfold.errors import AccuracyError
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.grids import ends, interpolate
from fourfold.numerics.mixtures import log_sum

Span = tuple[float, float]

DROP = 28.0
MAX_TAU = 30.0
ATTEMPTS = 40
_END_STEP = 0.05
UNREACHABLE = (
    "The likelihood of these studies could not be integrated accurately. Check the data, and "
    "that the priors neither contradict them nor put tau far beyond any plausible size."
)


@dataclass(frozen=True)
class SlicedModel(ABC):
    """A model that works out its likelihood one τ at a time, perhaps on a grid that it adapts."""

    fineness: float = field(default=1.0, kw_only=True)

    @abstractmethod
    def rough(self) -> tuple[Array, Array]:
        """Approximate effects and their variances."""

    @abstractmethod
    def log_mass(self, mu: Array, tau: float) -> Array:
        """Terms over two axes of nuisance parameters, which sum to the likelihood at each μ."""

    @property
    def unit(self) -> float:
        """The distance in μ over which the log likelihood departs from a parabola."""
        return 1.0

    def review(self, log_mass: Array) -> tuple[bool, Self]:
        """Whether the grid held and resolved these terms, and the model with a better grid."""
        return True, self

    def refined(self) -> Self:
        return replace(self, fineness=1.3 * self.fineness)

    def moved_on_from(self, earlier: Self) -> Self:
        """The model to try at the next τ."""
        return self

    def settled(self, mu: Array, tau: float) -> tuple[Array, Self]:
        """The terms of the likelihood, and the model whose grid was adequate for them."""
        model = self
        for _ in range(ATTEMPTS):
            log_mass = model.log_mass(mu, tau)
            adequate, better = model.review(log_mass)
            if adequate:
                return log_mass, model
            model = better
        raise AccuracyError(UNREACHABLE)


@dataclass(frozen=True)
class Walls:
    """End a slice whose likelihood levels off, as it does when one arm never has an event."""

    middle: float
    distance: float

    def __call__(self, mu: Array, tau: Array | float) -> Array:
        return -np.square(np.square((mu - self.middle) / (self.distance + 2 * tau)))


@dataclass(frozen=True)
class Slice:
    """The log likelihood at evenly spaced values of μ, and the part of them that was asked for."""

    mu: Array
    log_likelihood: Array
    span: Span
    model: SlicedModel

    def __call__(self, mu: Array) -> Array:
        return interpolate(self.log_likelihood, (mu - self.mu[0]) / (self.mu[1] - self.mu[0]), 10)


def find_slice(model: SlicedModel, tau: float, span: Span, drops: Span, walls: Walls) -> Slice:
    """Starting from a guess, the slice over which the likelihood falls by `drops` on each side."""
    for _ in range(ATTEMPTS):
        width = span[1] - span[0]
        count = int(model.fineness * np.clip(2 * width / np.hypot(model.unit, tau), 13, 150))
        mu = span[0] + width * np.linspace(-1.3 / count, 1 + 1.3 / count, count + 2)
        log_mass = model.log_mass(mu, tau)
        log_likelihood = log_sum(log_mass, axis=(0, 1))
        height = log_likelihood + walls(mu, tau)
        span = ends(mu, height[:, None], drops)
        first, last = np.searchsorted(mu, span)
        kept = slice(first, last + 1)
        adequate, model = model.review(log_mass[:, :, kept])
        if adequate and mu[0] <= span[0] and span[1] <= mu[-1] and last - first >= 0.7 * count:
            span = _crossings(mu[kept], height[kept], drops)
            return Slice(mu[kept], log_likelihood[kept], span, model)
    raise AccuracyError(UNREACHABLE)


def _crossings(mu: Array, height: Array, drops: Span) -> Span:
    """Found precisely, because interpolation in τ needs ends that move smoothly."""
    position = np.linspace(0, len(mu) - 1, 40 * len(mu))
    fine = interpolate(height, position)
    peak = int(fine.argmax())
    low = np.interp(fine[peak] - drops[0], fine[: peak + 1], position[: peak + 1])
    high = np.interp(drops[1] - fine[peak], -fine[peak:], position[peak:])
    return mu[0] + low * (mu[1] - mu[0]), mu[0] + high * (mu[1] - mu[0])


@dataclass(frozen=True)
class ChebyshevSections:
    """Polynomials across each slice, which go on past its ends as falling parabolas."""

    middle: Array
    half_width: Array
    coefficients: Array
    centre: Array
    width: Array

    def __call__(self, mu: Array, rows: Index) -> Array:
        across = (mu - self.middle[rows, None]) / self.half_width[rows, None]
        inside = np.clip(across, -1, 1)
        # Clenshaw's recurrence, in place.
        twice, later, latest = 2 * inside, np.zeros(inside.shape), np.zeros(inside.shape)
        for coefficient in self.coefficients[:0:-1, rows, None]:
            np.subtract(coefficient, latest, out=latest)
            latest += twice * later
            later, latest = latest, later
        value: Array = self.coefficients[0, rows, None] + inside * later - latest
        distance = np.minimum(np.abs(across - inside), 1e100) / _END_STEP
        slope, bend = np.where(
            across > 0, self._ends[:, 1, rows, None], self._ends[:, 0, rows, None]
        )
        value += distance * (slope + distance * bend / 2)
        return value

    @cached_property
    def _ends(self) -> Array:
        """The outward slope and curvature at the lower and the upper end of each slice."""
        stencil = np.outer(1 - _END_STEP * np.arange(3), [-1, 1])
        end, near, far = (
            chebyshev.chebvander(stencil, len(self.coefficients) - 1) @ self.coefficients
        )
        bend = np.minimum(end - 2 * near + far, 0)
        return np.stack([np.minimum(end - near + bend / 2, 0), bend])


@dataclass(frozen=True)
class TabulatedSurface:
    """Slices at τ = scale × sinh(0, step, 2 × step, …)."""

    models: tuple[SlicedModel, ...]
    scale: float
    step: float
    drops: Span
    walls: Walls
    columns: Array
    """For each slice: its middle, its log half width, and its Chebyshev coefficients."""

    @property
    def studies(self) -> int:
        return len(self.models[0].rough()[0])

    @property
    def reach(self) -> float:
        return self.scale * float(np.sinh(self.step * (len(self.models) - 1)))

    def at(self, tau: Array) -> ChebyshevSections:
        last = self.columns.shape[1] - 1
        position = np.arcsinh(tau / self.scale) / self.step
        # The likelihood is even in τ, so mirrored slices centre the polynomials near zero.
        mirrored = np.concatenate([self.columns[:, 5:0:-1], self.columns], axis=1)
        values = mirrored @ interpolate(np.eye(last + 6), np.minimum(position, last) + 5, 10)
        # Far out, the slices move and widen, and the likelihood falls, as powers of τ.
        beyond = np.maximum(position - last, 0)
        growth = np.expm1(self.step * beyond) / -np.expm1(-self.step)
        values[0] += (self.columns[0, -1] - self.columns[0, -2]) * growth
        values[1] += self.step * beyond
        values[2] += min(self.columns[2, -1] - self.columns[2, -2], 0) * beyond
        middle, half_width, coefficients = values[0], np.exp(values[1]), values[2:]
        across = np.linspace(-1, 1, 61)
        mu = middle + half_width * across[:, None]
        heights = chebyshev.chebvander(across, len(coefficients) - 1) @ coefficients
        centre = middle + half_width * across[(heights + self.walls(mu, tau)).argmax(axis=0)]
        width = 2 * half_width / np.sqrt(2 * np.array(self.drops)).sum()
        return ChebyshevSections(middle, half_width, coefficients, centre, width)

    def model_near(self, tau: float) -> SlicedModel:
        index = round(float(np.arcsinh(tau / self.scale)) / self.step)
        return self.models[min(index, len(self.models) - 1)]

    def exact(self, mu: Array, tau: float) -> Array:
        """The log likelihood worked out afresh, on finer grids and without interpolation."""
        return log_sum(self.model_near(tau).refined().settled(mu, tau)[0], axis=(0, 1))


def tabulate(
    model: SlicedModel, drops: Span, anchors: Sequence[float], least_tau: float
) -> TabulatedSurface:
    """Raise τ from zero until the likelihood has faded, overall and at each anchor value of μ."""
    # Once glibc has freed a block this large, it keeps smaller ones instead of mapping them
    # afresh for every slice, which would take a quarter of the time.
    np.empty(2**21)
    effects, variances = model.rough()
    scale = min(float(np.sqrt(variances.min())), model.unit / 2)
    step = 0.33 / model.fineness * max(1, len(effects) / 30) ** -0.08
    farthest = np.abs(np.array(anchors) - effects.mean()).max()
    unit = max(model.unit, float(np.sqrt(np.median(variances))) / 2, float(farthest) / 4)
    walls = Walls(float(effects.mean()), 5 * unit + float(effects.std()))
    error = (1 / variances).sum() ** -0.5
    centre = error**2 * (effects / variances).sum()
    span = (centre - error * np.sqrt(2 * drops[0]), centre + error * np.sqrt(2 * drops[1]))
    slices: list[Slice] = []
    heights = []
    while True:
        tau = scale * float(np.sinh(step * len(slices)))
        found = find_slice(model, tau, span, drops, walls)
        slices.append(found)
        heights.append(_heights(found, np.array(anchors)))
        faded = (np.max(heights, axis=0) - heights[-1]).min() > DROP and tau > 3 * least_tau
        past_peak = len(slices) - np.argmax(heights, axis=0).max() > 5
        straight = tau > 8 * unit and np.abs(np.diff(heights[-3:], 2, axis=0)).max() < 0.05
        if tau > MAX_TAU * max(unit, effects.std() / 10) or straight or (faded and past_peak):
            break
        earlier = slices[max(len(slices) - 2, 0)]
        span, model = _next_span(earlier.span, found.span), found.model.moved_on_from(earlier.model)
    nodes = chebyshev.chebpts1(max(len(each.mu) for each in slices))
    middles, halves = np.transpose([(np.mean(each.span), np.ptp(each.span) / 2) for each in slices])
    values = [
        each(at) for each, at in zip(slices, (middles + halves * nodes[:, None]).T, strict=True)
    ]
    coefficients = np.linalg.solve(
        chebyshev.chebvander(nodes, len(nodes) - 1), np.transpose(values)
    )
    needed = np.flatnonzero(np.abs(coefficients).max(axis=1) > 2e-5)[-1] + 1
    columns = np.vstack([middles, np.log(halves), coefficients[: max(needed, 3)]])
    models = tuple(each.model for each in slices)
    return TabulatedSurface(models, scale, step, drops, walls, columns)


def _heights(found: Slice, anchors: Array) -> Array:
    """The log likelihood at its peak and, roughly where they lie outside the slice, at anchors."""
    inside = np.clip(anchors, *found.span)
    outside = 2 * (anchors - inside) / np.ptp(found.span)
    at_anchors = found(inside) - DROP * np.abs(outside) * (2 + np.abs(outside))
    return np.append(at_anchors, found.log_likelihood.max())


def _next_span(earlier: Span, latest: Span) -> Span:
    middle = sum(latest) - sum(earlier) / 2
    half = (latest[1] - latest[0]) ** 2 / (earlier[1] - earlier[0]) / 2
    return middle - half, middle + half
