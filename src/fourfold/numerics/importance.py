"""Integrals over many dimensions, by importance sampling on a lattice.

The proposal is a product of the integrand's own profiles through its mode, so that it follows
skewed and heavy-tailed shapes. Where that leaves a second mode or a ridge uncovered, more such
products are laid through the points of highest weight.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fourfold.errors import AccuracyError
from fourfold.numerics.arrays import Array, LogDensity
from fourfold.numerics.lattice import PERIOD, log_mean, uniforms

MAX_POINTS = 2**19

_NODES = 0.8 * np.sinh(np.linspace(-4.2, 4.2, 29))  # in SDs at the mode
_DIFFERENCE_STEP = 0.03
_TAIL_WEIGHT = 25  # as half the df of a t: heavier tails bound the weights
_HEAVY_WEIGHT = 12  # times the mean weight
_NEW_PARTS, _MOST_EXTENSIONS = 3, 3


@dataclass(frozen=True)
class WeightedPoints:
    """A density as points whose weights sum to 1, and the log of its integral."""

    points: Array
    log_weights: Array
    log_integral: float
    standard_error: float


def importance_sample(
    log_density: LogDensity, start: Array, *, coupled: int, tolerance: float, fewest: int
) -> WeightedPoints:
    """Integrate a smooth density whose coordinates are real, and of about unit scale or less.

    The points, `fewest` at first (a power of 2), are doubled until the standard error of the log
    integral is within `tolerance`. Where MAX_POINTS do not suffice, ten times that is accepted.
    """
    product = _Product(log_density, *_find_mode(log_density, start, coupled))
    proposal = _Mixture((product,), np.ones(1))
    batches: list[tuple[Array, Array, Array]] = []
    count = fewest
    while True:
        new, log_proposal = proposal.draw(count // 2 if batches else 0, count)
        batches.append((new, log_density(new), log_proposal))
        points, log_target, log_proposal = map(np.concatenate, zip(*batches, strict=True))
        log_integral, error = log_mean(log_target - log_proposal)
        log_weights = log_target - log_proposal - log_integral
        if error <= (tolerance if count < MAX_POINTS else 10 * tolerance):
            return WeightedPoints(points, log_weights - np.log(len(points)), log_integral, error)
        if count >= MAX_POINTS:
            raise AccuracyError(
                f"An integral over {len(start)} variances has a standard error of {error:.2g} in "
                f"its log after {count:,} points. Fit fewer terms, or collect more data."
            )
        if log_weights.max() > np.log(_HEAVY_WEIGHT) and proposal.extensions < _MOST_EXTENSIONS:
            proposal = proposal.extended(
                log_density, points, log_target - log_integral, log_weights
            )
            batches = []
        count *= 2


def _find_mode(log_density: LogDensity, start: Array, coupled: int) -> tuple[Array, Array]:
    """A point near the mode, and axes (rows) along which the density has about unit SD.

    Only the first `coupled` coordinates are taken to be correlated. The rest keep their own axes,
    since a correlation seen at the mode does not hold far out in a heavy tail.
    """
    size, step = len(start), _DIFFERENCE_STEP
    unit = np.eye(size)
    first, second = np.triu_indices(coupled, 1)
    pairs = unit[first] + unit[second]
    stencil = step * np.concatenate([np.zeros((1, size)), unit, -unit, pairs, -pairs])
    point, move, best = start, np.zeros(size), -np.inf
    for _ in range(200):
        values = log_density(point + move + stencil)
        if values[0] < best and np.abs(move).max() > 1e-4:
            move /= 4
            continue
        point, best = point + move, values[0]
        rises = values[1:] - best
        up, down = rises[: 2 * size].reshape(2, size)
        bend = up + down
        hessian = np.diag(bend)
        both = rises[2 * size :].reshape(2, -1).sum(axis=0)
        hessian[second, first] = (both - bend[first] - bend[second]) / 2
        curvature, directions = np.linalg.eigh(-hessian / step**2)
        covariance = directions / np.maximum(np.abs(curvature), 0.2) @ directions.T
        gradient = (up - down) / (2 * step)
        move = covariance @ gradient
        if move @ gradient < 0.05:
            return point + move, np.linalg.cholesky(covariance).T
        move *= min(1.0, 3 / np.abs(move).max())
    return point, np.linalg.cholesky(covariance).T


class _Product:
    """Independent coordinates along the axes, each with a piecewise exponential density."""

    def __init__(self, log_density: LogDensity, centre: Array, axes: Array) -> None:
        self.centre, self.axes = centre, axes
        size = len(centre)
        lines = centre + _NODES[None, :, None] * axes[:, None, :]
        profiles = log_density(lines.reshape(-1, size)).reshape(size, -1)
        drops = profiles.max(axis=1, keepdims=True) - profiles
        heights = np.maximum(-_TAIL_WEIGHT * np.log1p(drops / _TAIL_WEIGHT), -25.0)
        rises = np.diff(heights)
        rises[np.abs(rises) < 1e-9] = 1e-9
        masses = np.exp(heights[:, :-1]) * np.diff(_NODES) * np.expm1(rises) / rises
        totals = masses.sum(axis=1, keepdims=True)
        masses /= totals
        self.heights = heights - np.log(totals * np.diag(axes)[:, None])
        # The coordinates' distribution functions lie end to end, so one search serves them all.
        self.starts = (np.cumsum(masses, axis=1) - masses + np.arange(size)[:, None]).ravel()
        self.masses, self.growth = masses.ravel(), np.expm1(rises).ravel()
        self.runs = (np.diff(_NODES) / rises).ravel()

    def draw(self, cube: Array) -> tuple[Array, Array]:
        """The points that the rows of `cube` stand for, and the log density at each."""
        size = len(self.centre)
        position = cube + np.arange(size)
        piece = np.searchsorted(self.starts, position, side="right") - 1
        share = np.minimum((position - self.starts[piece]) / self.masses[piece], 1.0)
        rise = np.log1p(share * self.growth[piece])
        coordinates = np.tile(_NODES[:-1], size)[piece] + rise * self.runs[piece]
        log_density = (self.heights[:, :-1].ravel()[piece] + rise) @ np.ones(size)
        return self.centre + coordinates @ self.axes, log_density

    def log_density(self, points: Array) -> Array:
        coordinates = np.linalg.inv(self.axes).T @ (points - self.centre).T
        pairs = zip(coordinates, self.heights, strict=True)
        logs = [np.interp(x, _NODES, heights, -np.inf, -np.inf) for x, heights in pairs]
        return np.asarray(np.sum(logs, axis=0))


@dataclass(frozen=True)
class _Mixture:
    """Each part has a whole lattice to itself, so its share of the points is a power of 2."""

    parts: tuple[_Product, ...]
    shares: Array
    extensions: int = 0

    def draw(self, start: int, stop: int) -> tuple[Array, Array]:
        # Fresh shifts, since a proposal fitted to the very points that it is used on is biased.
        offset = self.extensions * PERIOD
        points, log_densities = [], []
        for part, share in zip(self.parts, self.shares, strict=True):
            rows = offset + int(start * share), offset + int(stop * share)
            new, own = part.draw(uniforms(*rows, len(part.centre)))
            ratios = [
                weight * np.exp(np.minimum(other.log_density(new) - own, 700))
                for other, weight in zip(self.parts, self.shares, strict=True)
                if other is not part
            ]
            points.append(new)
            log_densities.append(own + np.log((share + sum(ratios)) / self.shares.sum()))
        return np.concatenate(points), np.concatenate(log_densities)

    def extended(
        self, log_density: LogDensity, points: Array, log_target: Array, log_weights: Array
    ) -> Self:
        """With new parts where the cover is thinnest, and shares that even out the weights."""
        relevant = log_weights > -10
        points, log_target = points[relevant], log_target[relevant]
        parts = list(self.parts)
        cover = [np.exp(part.log_density(points) - log_target) for part in parts]
        for _ in range(_NEW_PARTS):
            thinnest = points[np.argmin(np.sum(cover, axis=0))]
            parts.append(_Product(log_density, thinnest, parts[0].axes))
            cover.append(np.exp(parts[-1].log_density(points) - log_target))
        covers, weights = np.array(cover), np.exp(log_weights[relevant])
        shares = np.ones(len(parts))
        for _ in range(8):
            shares *= covers @ (weights / (shares @ covers) ** 2)
            shares = np.maximum(shares / shares.sum(), 1 / 32)
        return type(self)(tuple(parts), 2.0 ** np.round(np.log2(shares)), self.extensions + 1)
